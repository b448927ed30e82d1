/* Who wakes whom, how often, and how long the woken thread then waits for a CPU. */
#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"

/* A key is a thread's subject, or this bit and an interrupt's key, or unknown. */
#define INTERRUPT_KEY (UINT32_C(1) << 31)
#define UNKNOWN_KEY UINT32_MAX

static const struct column columns[] = {
	{ "waker", "woken by", COLUMN_TEXT, COLUMN_JOINS | COLUMN_CGROUP },
	{ "waker_id", "its id", COLUMN_ID, 0 },
	{ "count", NULL, COLUMN_AMOUNT, COLUMN_COMPARED },
	{ "wait_mean", "mean wait", COLUMN_DURATION, COLUMN_COMPARED },
	{ "wait_max", "longest", COLUMN_DURATION, 0 },
};

struct wakers {
	struct analysis_run run;
	struct idmap alike; /* for first_of_group() */
};

static uint32_t
key_of_waker(struct wakers *all, const struct waker *waker)
{
	if (waker->is_interrupt)
		return INTERRUPT_KEY |
		       key_of_value(&all->run.keys, interrupt_value(waker->interrupt));
	/* An idle thread wakes nobody: that was an interrupt, in a trace that does not say so. */
	return waker->thread && !waker->thread->idle
		       ? subject_at(all->run.query, all->run.options.by, waker->thread, CPU_NONE,
				    waker->time)
		       : UNKNOWN_KEY;
}

/* A wake-up counts if the filter selects either the waker or the wakee. */
static void
on_span(void *self, const struct span *span)
{
	struct wakers *all = self;
	const struct waker *waker = span_waker(span);
	const bool has_limits = all->run.options.has_limits;

	if (!waker || !(has_limits ? span->in_selection : span->ends_here) ||
	    !(span->thread_selected ||
	      query_selects_thread_at(all->run.query, waker->thread, waker->time)))
		return;

	struct agg_entry *entry =
		analysis_entry(&all->run, span->thread, span->cpu, key_of_waker(all, waker));

	agg_entry_add(entry, span->whole, span->seen, !(span->flags & SPAN_OPEN) || has_limits);
	entry->own_sum++;
}

static uint32_t
rekey(void *self, uint32_t key)
{
	struct wakers *all = self;

	return key & INTERRUPT_KEY
		       ? key
		       : first_of_group(&all->alike, all->run.query, all->run.options.by, key);
}

static void
put_waker(const struct wakers *all, uint32_t key, struct table *table)
{
	if (!(key & INTERRUPT_KEY)) {
		table_put_group_of(table, all->run.query, all->run.options.by, key);
		return;
	}

	g_autofree char *text =
		key == UNKNOWN_KEY ? NULL
				   : interrupt_text(interrupt_of_value(
					     value_of_key(&all->run.keys, key & ~INTERRUPT_KEY)));

	table_put_text(table, text);
	table_put_text(table, NULL);
}

static void
put_row(void *self, const struct agg_entry *entry, struct table *table)
{
	put_waker(self, entry->key, table);
	table_put_count(table, entry->own_sum);
	table_put_mean(table, entry->whole, entry->count);
	table_put_duration_if(table, entry->count, entry->max);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	static const struct agg_layout layout = { columns, G_N_ELEMENTS(columns), put_row, rekey,
						  "count" };

	if (!query_need_switches(run->query, err) || !need_wakeups(run->query, err))
		return NULL;
	/* The filter picks wake-ups here, and not the members of groups. */
	for (uint32_t i = 0; i < subject_count(run->query, run->options.by); i++) {
		const struct member_activity activity =
			subject_activity(run->query, run->options.by, i);

		if (activity.any || activity.any_unselected)
			agg_map_include(&run->agg_map, i);
	}

	struct table *table = agg_table(run, &layout, err);

	if (table)
		note_wakers(table, run->query);
	return table;
}

static void
clear(struct analysis_run *run)
{
	idmap_clear(&((struct wakers *)run)->alike, NULL);
}

const struct analysis wakers_analysis = {
	.name = "wakers",
	.purpose = "who wakes whom, and how often",
	.groupings = GROUPINGS_OF_THREADS,
	.usual_grouping = BY_THREAD,
	.measures = MEASURES_WAITS,
	.size = sizeof(struct wakers),
	.observer = { .types = TYPE(STATE_RUNNABLE),
		      .starts_at = KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP) | KIND(EVENT_SNAPSHOT),
		      .scope = ANY_THREAD,
		      .needs = NEEDS_WAKERS,
		      .on_span = on_span },
	.finish = finish,
	.clear = clear,
};
