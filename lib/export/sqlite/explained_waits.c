#include "lib/export/sqlite/explained_waits.h"

#include "lib/analysis/waits/selected_waits.h"
#include "lib/base/error.h"

/* Of an open wait and a reason. These take about 35 MB. */
#define MAX_PAIRS 500000

/* A wait that the sweep is in. Its place among them is its tag, and is used again. */
struct open_wait {
	struct explained_wait wait;
	ticks left, longest;
	GHashTable
		*times; /* by the key of a reason; may be NULL. An idmap is five times as large. */
};

struct explainer {
	const struct query *query;
	void (*on_wait)(void *, const struct explained_wait *);
	void *self;
	GArray *open, *free_tags;
	struct keys keys;
	size_t pairs; /* in all the open waits; it stays put once there are too many */
};

/* Returns how much of a wait the sweep will give reasons for, and sets where that lies. */
static ticks
selected_part(const struct selection *selection, const struct raw_span *wait, struct range *seen)
{
	ticks length = 0;

	*seen = range_clip(wait->whole, selection->window);
	if (!selection_moves(selection, wait->thread))
		return range_length(*seen);
	for (struct span_parts parts = span_parts_start(selection, wait, true);
	     span_parts_next(&parts);) {
		const struct range part = range_clip(wait->whole, parts.selection.window);

		if (!parts.selected)
			continue;
		*seen = (struct range){ length ? seen->begin : part.begin, part.end };
		length += range_length(part);
	}
	return length;
}

static uint32_t
open_wait(void *self, const struct raw_span *wait, const struct span_detail *detail)
{
	struct explainer *explainer = self;
	struct open_wait open = { .wait = { .thread = sched_thread(explainer->query->sched,
								   wait->thread),
					    .cpu = wait->cpu,
					    .is_woken = wait->flags & SPAN_WOKEN } };
	GArray *free_tags = explainer->free_tags;

	open.left = selected_part(&explainer->query->selection, wait, &open.wait.seen);
	if (!open.left || explainer->pairs > MAX_PAIRS)
		return 0;
	if (open.wait.is_woken)
		open.wait.waker = detail->of.waker;
	if (!free_tags->len)
		return g_array_append_val(explainer->open, open)->len - 1;

	const uint32_t tag = g_array_index(free_tags, uint32_t, --free_tags->len);

	g_array_index(explainer->open, struct open_wait, tag) = open;
	return tag;
}

static ticks *
time_for(struct explainer *explainer, struct open_wait *open, struct reason reason)
{
	void *const key = GUINT_TO_POINTER(reason_key(&explainer->keys, reason));

	if (!open->times)
		open->times = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	ticks *time = g_hash_table_lookup(open->times, key);

	if (!time) {
		g_hash_table_insert(open->times, key, time = g_new0(ticks, 1));
		explainer->pairs++;
	}
	return time;
}

static void
on_reason(void *self, const struct waiter *waiter, struct range range, struct reason reason,
	  size_t count G_GNUC_UNUSED)
{
	struct explainer *explainer = self;
	ticks time = range_length(range);

	if (!time || explainer->pairs > MAX_PAIRS)
		return;

	struct open_wait *open = &g_array_index(explainer->open, struct open_wait, waiter->tag);

	open->left -= time;
	/* Most waits have one reason, which needs no map. */
	if (open->left || open->longest)
		time = *time_for(explainer, open, reason) += time;
	if (time >= open->longest) {
		open->longest = time;
		open->wait.reason = reason;
	}
	if (open->left || explainer->pairs > MAX_PAIRS)
		return;
	explainer->pairs -= open->times ? g_hash_table_size(open->times) : 0;
	g_clear_pointer(&open->times, g_hash_table_unref);
	explainer->on_wait(explainer->self, &open->wait);
	g_array_append_val(explainer->free_tags, waiter->tag);
}

bool
explain_waits(const struct query *query, void (*on_wait)(void *, const struct explained_wait *),
	      void *self, GError **err)
{
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(struct open_wait));
	g_autoptr(GArray) free_tags = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct explainer explainer = { query, on_wait, self, open, .free_tags = free_tags };
	const bool swept = sweep_selected_waits(
		query, (struct reason_sink){ &explainer, on_reason, false }, open_wait, err);

	for (size_t i = 0; i < open->len; i++)
		g_clear_pointer(&g_array_index(open, struct open_wait, i).times,
				g_hash_table_unref);
	keys_clear(&explainer.keys);
	return swept && (explainer.pairs <= MAX_PAIRS ||
			 fail(err, "the run queues are too long; choose fewer threads with "
				   "--thread, --pid or --cgroup"));
}
