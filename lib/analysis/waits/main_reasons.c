#include "lib/analysis/waits/main_reasons.h"

/* A reason with all but one part in this many is given as the whole wait's. */
#define NEGLIGIBLE_DIVISOR 100

struct search {
	struct reason_sweep *sweep;
	struct gaps times; /* in which any of the waits lies */
	const struct wait *waits;
	struct main_reason *mains;
	/* Each wait's time by reason is kept only while the sweep is in it. */
	struct progress {
		struct idmap times;
		ticks done;
	} * progress;
	struct keys keys;
};

static void
on_reason(void *self, const struct waiter *waiter, struct range range, struct reason reason,
	  size_t count G_GNUC_UNUSED)
{
	struct search *search = self;
	struct progress *progress = &search->progress[waiter->tag];
	ticks *time =
		idmap_ensure(&progress->times, reason_key(&search->keys, reason), sizeof(*time));

	*time += range_length(range);
	if (*time >= search->mains[waiter->tag].time)
		search->mains[waiter->tag] = (struct main_reason){ reason, *time };
	progress->done += range_length(range);
	if (progress->done == range_length(search->waits[waiter->tag].range))
		idmap_clear(&progress->times, g_free);
}

static bool
touches_a_wait(void *self, struct range covered)
{
	return gaps_overlap(&((const struct search *)self)->times, covered);
}

__attribute__((flatten)) static void
on_block(void *self, const struct span_batch *batch, ticks latest_before G_GNUC_UNUSED)
{
	const struct search *search = self;

	for (const struct raw_span *span = batch->spans + batch->count; span-- > batch->spans;)
		reason_sweep_take(search->sweep, batch, span);
}

static int
compare_ends(const void *left, const void *right)
{
	const ticks a = ((const struct range *)left)->end, b = ((const struct range *)right)->end;

	return (a > b) - (a < b);
}

static void
add_wait(const struct search *search, uint32_t index)
{
	const struct wait *wait = &search->waits[index];
	struct waiter waiter = { wait->range, wait->thread, index, wait->prio, CPU_NONE };

	search->mains[index].reason.kind = REASON_UNKNOWN;
	if (!wait->queues || !wait->queues->len) {
		reason_sweep_add(search->sweep, waiter, wait->throttled_until);
		return;
	}
	for (size_t i = 0; i < wait->queues->len; i++) {
		waiter.range = g_array_index(wait->queues, struct queued, i).range;
		waiter.cpu = g_array_index(wait->queues, struct queued, i).cpu;
		reason_sweep_add(search->sweep, waiter, wait->throttled_until);
	}
}

struct main_reason *
main_reasons_find(const struct query *query, const struct wait *waits, size_t count, GError **err)
{
	g_autofree struct main_reason *mains = g_new0(struct main_reason, count + 1);
	g_autofree struct progress *progress = g_new0(struct progress, count + 1);
	g_autofree struct range *ranges = g_new(struct range, count + 1);
	struct search search = { .waits = waits, mains, progress };
	g_autoptr(ReasonSweep) sweep = search.sweep =
		reason_sweep_new(query, (struct reason_sink){ &search, on_reason, false });

	for (uint32_t i = 0; i < count; i++) {
		add_wait(&search, i);
		ranges[i] = waits[i].range;
	}
	qsort(ranges, count, sizeof(*ranges), compare_ends);
	for (size_t i = 0; i < count; i++)
		gaps_add(&search.times, ranges[i]);

	const bool read = span_log_read(
		query->log,
		&(struct log_reader){ &search, TYPES_OF_REASONS | TYPE(SPAN_EVENT), touches_a_wait,
				      on_block, .backwards = true, .kinds = KINDS_OF_REASONS },
		err);

	reason_sweep_finish(sweep);
	gaps_clear(&search.times);
	keys_clear(&search.keys);
	return read ? g_steal_pointer(&mains) : NULL;
}

void
append_main_reason(GString *out, const struct query *query, struct main_reason main, ticks length)
{
	if (main.reason.kind == REASON_UNKNOWN && !main.reason.by)
		return;
	g_string_append(out, ", ");
	if (length - main.time > length / NEGLIGIBLE_DIVISOR) {
		append_duration(out, main.time, query->hz);
		g_string_append(out, " of it ");
	}
	append_reason(out, query, main.reason);
}
