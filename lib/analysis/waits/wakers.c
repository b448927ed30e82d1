/* Who wakes whom, how often, and how long the woken thread then waits for a CPU. */
#include "lib/analysis/aggregate/keys.h"
#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"

/* A key is a thread's index, or this bit and an interrupt's key, or unknown. */
#define INTERRUPT_KEY (UINT32_C(1) << 31)
#define UNKNOWN_KEY UINT32_MAX

static const struct column columns[] = {
	{ "waker", "woken by", COLUMN_TEXT, COLUMN_JOINS },
	{ "waker_id", "its id", COLUMN_ID, 0 },
	{ "count", NULL, COLUMN_AMOUNT, COLUMN_COMPARED },
	{ "wait_mean", "mean wait", COLUMN_DURATION, COLUMN_COMPARED },
	{ "wait_max", "longest", COLUMN_DURATION, 0 },
};

struct wakers {
	struct agg_map agg_map;
	struct keys interrupts;
	const struct query *query;
	enum grouping by;
	bool gated;
	struct idmap alike; /* the first waker of each name or process */
};

static uint32_t
key_of_waker(struct wakers *all, const struct waker *waker)
{
	if (waker->is_interrupt)
		return INTERRUPT_KEY |
		       key_of_value(&all->interrupts, interrupt_value(waker->interrupt));
	/* An idle thread wakes nobody: that was an interrupt, in a trace that does not say so. */
	return waker->thread && !waker->thread->idle ? waker->thread->index : UNKNOWN_KEY;
}

/* A selected thread's wake-ups are those that it gives as well as those that it gets. */
static void
hear(void *self, const struct span *span)
{
	struct wakers *all = self;
	const struct waker *waker = span->waker;

	if (!waker || !(all->gated ? span_is_selected : span_ends_here)(span, all->query) ||
	    !(span->thread->selected || (waker->thread && waker->thread->selected)))
		return;

	struct agg_entry *agg_entry =
		agg_map_agg_entry(&all->agg_map, span->thread->index, key_of_waker(all, waker));

	agg_entry_add(agg_entry, span->whole, span->seen, !span->open || all->gated);
	agg_entry->extra++;
}

static const struct thread *
thread_of_key(const struct wakers *all, uint32_t key)
{
	return key & INTERRUPT_KEY ? NULL : sched_thread(query_sched(all->query), key);
}

static uint32_t
rekey(void *self, uint32_t key)
{
	struct wakers *all = self;
	const struct thread *thread = thread_of_key(all, key);

	if (!thread)
		return key;

	const uint64_t group = grouping_key(all->query, all->by, thread);
	const struct thread *first = idmap_get(&all->alike, group);

	if (!first)
		idmap_set(&all->alike, group, (void *)thread);
	return first ? first->index : key;
}

static void
put_waker(const struct wakers *all, uint32_t key, struct table *table)
{
	const struct thread *thread = thread_of_key(all, key);
	const bool has_id = thread && (all->by == BY_THREAD ||
				       (all->by == BY_PROCESS && thread->pid != PID_NONE));
	char id[ID_TEXT_SIZE];

	if (thread || key == UNKNOWN_KEY) {
		table_put_text(table, thread ? query_thread_name(all->query, thread) : NULL);
	} else {
		g_autofree char *text = interrupt_text(
			interrupt_of_value(value_of_key(&all->interrupts, key & ~INTERRUPT_KEY)));

		table_put_text(table, text);
	}
	table_put_text(
		table,
		has_id ? query_id_text(all->query,
				       all->by == BY_THREAD ? thread->id : (task_id)thread->pid, id)
		       : NULL);
}

static void
put_row(void *self, const struct agg_entry *agg_entry, struct table *table)
{
	put_waker(self, agg_entry->key, table);
	table_put_count(table, agg_entry->extra);
	table_put_mean(table, agg_entry->whole, agg_entry->count);
	table_put_duration_if(table, agg_entry->count, agg_entry->max);
}

static struct table *
answer(struct query *query, const struct analysis_options *options, GError **err)
{
	struct wakers all = { .query = query, .by = options->by, .gated = options->gated };
	const struct observer observer = {
		.self = &all,
		.start = agg_map_clear,
		.span = hear,
		.states = STATE(STATE_RUNNABLE),
		.wakers = true,
		.every_thread = true,
	};
	const struct agg_map_layout layout = { columns, G_N_ELEMENTS(columns), &all, put_row, rekey,
					       "count" };
	struct table *table = NULL;

	if (query_run(query, &observer, err) && query_need_switches(query, err) &&
	    need_wakeups(query, err)) {
		query_select_all_threads(query);
		table = agg_map_table(&all.agg_map, query, options, &layout, err);
		query_select_threads_again(query);
	}
	if (table)
		note_wakers(table, query);
	agg_map_clear(&all.agg_map);
	keys_clear(&all.interrupts);
	idmap_clear(&all.alike, NULL);
	return table;
}

const struct analysis wakers_analysis = {
	.name = "wakers",
	.purpose = "who wakes whom, and how often",
	.groupings = GROUPINGS_OF_THREADS,
	.usual_grouping = BY_THREAD,
	.measures = MEASURES_WAITS,
	.answer = answer,
};
