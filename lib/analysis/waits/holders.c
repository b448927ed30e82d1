#include "lib/analysis/waits/holders.h"

#include "lib/base/idmap.h"

/* If some waits have more holders than this in all, half of them are looked into at a time. */
#define MAX_SUMS 250000

/* The others are threads, by index, and then each CPU's idle time elsewhere. */
enum {
	HOLDER_UNKNOWN,
	HOLDER_IDLE,
	FIRST_THREAD,
	FIRST_OTHER_CPU = FIRST_THREAD + 2 * MAX_THREADS,
};

/* A part of a wait, among those in the order of their starts. */
struct part {
	struct queued queued;
	ticks latest_end; /* of this one and all before it */
	ticks block_end;  /* the latest of this one and the others of its block */
	uint32_t wait;
};

struct sum {
	uint32_t wait, holder;
	ticks time;
};

struct sweep {
	GArray *parts;
	size_t begun; /* how many of them start before the slice in hand ends */
	GArray *sums;
	size_t most_sums;
	struct idmap places; /* in `sums`, plus 1 */
};

/*
 * As in a Fenwick tree, the Nth part is the last of a block of this many. Blocks let a search pass
 * over the short waits that lie under a long one.
 */
static size_t
block_size(size_t n)
{
	return n & -n;
}

static void
add_time(struct sweep *sweep, struct sum part)
{
	const uint64_t key = (uint64_t)part.wait << 32 | part.holder;
	const guint place = GPOINTER_TO_UINT(idmap_get(&sweep->places, key));

	if (place) {
		g_array_index(sweep->sums, struct sum, place - 1).time += part.time;
		return;
	}
	g_array_append_val(sweep->sums, part);
	idmap_set(&sweep->places, key, GUINT_TO_POINTER(sweep->sums->len));
}

static void
add_slice(struct sweep *sweep, struct range slice, uint16_t cpu, uint32_t holder)
{
	const struct part *parts = &g_array_index(sweep->parts, struct part, 0);

	while (sweep->begun < sweep->parts->len &&
	       parts[sweep->begun].queued.range.begin < slice.end)
		sweep->begun++;
	for (size_t i = sweep->begun; i > 0 && parts[i - 1].latest_end > slice.begin; i--) {
		const struct part *part = &parts[i - 1];

		if (part->block_end <= slice.begin) {
			i -= block_size(i) - 1;
			continue;
		}

		const bool own = part->queued.cpu == cpu;
		const ticks shared = own || holder == HOLDER_IDLE
					     ? range_length(range_clip(slice, part->queued.range))
					     : 0;

		if (shared)
			add_time(sweep,
				 (struct sum){ part->wait,
					       own ? holder : FIRST_OTHER_CPU + (uint32_t)cpu,
					       shared });
	}
}

static void
add_slices(void *self, const struct span_batch *batch, ticks latest_before G_GNUC_UNUSED)
{
	struct sweep *sweep = self;

	for (size_t i = 0; i < batch->count && sweep->sums->len <= sweep->most_sums; i++) {
		const struct raw_span *span = &batch->spans[i];

		if (span->type == SPAN_RUN || span->type == SPAN_BUSY)
			add_slice(sweep, span->whole, span->cpu, FIRST_THREAD + span->thread);
		else if (span->type == SPAN_IDLE || span->type == SPAN_NO_DATA)
			add_slice(sweep, span->whole, span->cpu,
				  span->type == SPAN_IDLE ? HOLDER_IDLE : HOLDER_UNKNOWN);
	}
}

static bool
touches_a_wait(void *self, struct range covered)
{
	const GArray *parts = ((const struct sweep *)self)->parts;
	size_t begun = 0;

	for (size_t end = parts->len; begun < end;) {
		const size_t middle = (begun + end) / 2;

		if (g_array_index(parts, struct part, middle).queued.range.begin < covered.end)
			begun = middle + 1;
		else
			end = middle;
	}
	return begun && g_array_index(parts, struct part, begun - 1).latest_end > covered.begin;
}

static int
compare_starts(const void *left, const void *right)
{
	const ticks a = ((const struct part *)left)->queued.range.begin;
	const ticks b = ((const struct part *)right)->queued.range.begin;

	return (a > b) - (a < b);
}

static GArray *
parts_in_order(const struct wait *waits, size_t count)
{
	GArray *parts = g_array_sized_new(FALSE, FALSE, sizeof(struct part), 1);
	ticks latest_end = 0;

	for (uint32_t wait = 0; wait < count; wait++)
		for (size_t i = 0; i < waits[wait].queues->len; i++)
			g_array_append_vals(
				parts,
				&(struct part){ g_array_index(waits[wait].queues, struct queued, i),
						.wait = wait },
				1);
	g_array_sort(parts, compare_starts);
	for (size_t i = 0; i < parts->len; i++) {
		struct part *part = &g_array_index(parts, struct part, i);

		part->latest_end = latest_end = MAX(latest_end, part->queued.range.end);
		part->block_end = part->queued.range.end;
		for (size_t back = 1; back < block_size(i + 1); back *= 2)
			part->block_end = MAX(part->block_end, (part - back)->block_end);
	}
	return parts;
}

/* Of equals, the first to come stays first. */
static void
add_holder(struct holders *holders, const struct sched *sched, struct sum sum)
{
	if (sum.holder >= FIRST_OTHER_CPU) {
		holders->other_cpu_idle = MAX(holders->other_cpu_idle, sum.time);
		return;
	}

	size_t rank = MIN(holders->count, HOLDERS_NAMED);

	holders->count++;
	for (; rank && holders->longest[rank - 1].time < sum.time; rank--)
		if (rank < HOLDERS_NAMED)
			holders->longest[rank] = holders->longest[rank - 1];
	if (rank < HOLDERS_NAMED)
		holders->longest[rank] = (struct holder_time){
			sum.holder >= FIRST_THREAD ? sched_thread(sched, sum.holder - FIRST_THREAD)
						   : NULL,
			sum.holder == HOLDER_IDLE, sum.time
		};
}

/* Sets *fits, and if they did fills in the holders. */
static bool
sweep_log(const struct query *query, const struct wait *waits, size_t count,
	  struct holders *holders, bool *fits, GError **err)
{
	g_autoptr(GArray) parts = parts_in_order(waits, count);
	g_autoptr(GArray) sums = g_array_new(FALSE, FALSE, sizeof(struct sum));
	struct sweep sweep = { parts, 0, sums, count > 1 ? MAX_SUMS : SIZE_MAX, { 0 } };
	const bool read =
		span_log_read(query->log,
			      &(struct log_reader){ &sweep, TYPES_OF_HOLDERS, touches_a_wait,
						    add_slices, .backwards = false },
			      err);

	idmap_clear(&sweep.places, NULL);
	*fits = sums->len <= sweep.most_sums;
	for (size_t i = 0; *fits && i < sums->len; i++) {
		const struct sum sum = g_array_index(sums, struct sum, i);

		add_holder(&holders[sum.wait], query->sched, sum);
	}
	return read;
}

struct holders *
holders_find(const struct query *query, const struct wait *waits, size_t count, GError **err)
{
	g_autofree struct holders *holders = g_new0(struct holders, count + 1);

	for (size_t done = 0, step = count; done < count;) {
		bool fits;

		step = MIN(step, count - done);
		if (!sweep_log(query, waits + done, step, holders + done, &fits, err))
			return NULL;
		if (fits)
			done += step;
		else
			step /= 2;
	}
	return g_steal_pointer(&holders);
}
