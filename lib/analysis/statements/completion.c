/* The time from each `Open args` assigned to an evtr variable to the next `Close args`. */
#include <string.h>

#include "lib/analysis/statements/statements.h"
#include "lib/base/error.h"
#include "lib/base/wide.h"

#define MAX_IN_FLIGHT 400000
/* Arguments tend to come again, so this many queues are kept even when they are empty. */
#define KEPT_QUEUES 4096

static const struct column columns[] = {
	{ "variable", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "completed", NULL, COLUMN_AMOUNT, 0 },
	{ "never_started", NULL, COLUMN_AMOUNT, 0 },
	{ "never_completed", NULL, COLUMN_AMOUNT, 0 },
	{ "total", NULL, COLUMN_DURATION, 0 },
	{ "min", NULL, COLUMN_DURATION, 0 },
	{ "mean", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "median", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "max", NULL, COLUMN_DURATION, COLUMN_COMPARED },
};

struct opening {
	ticks time;
	bool selected;
	struct opening *next;
};

/* The openings that have equal arguments. The oldest is closed first. */
struct queue {
	struct opening *oldest, *newest;
	char arguments[];
};

struct completions {
	struct variable_watch watch;
	const char *open, *close;
	GHashTable *queues; /* by their arguments */
	uint64_t in_flight, never_completed, never_started, matched;
	ticks total, min, max;
};

static void
queue_free(void *self)
{
	struct queue *queue = self;

	for (struct opening *next; queue->oldest; queue->oldest = next) {
		next = queue->oldest->next;
		g_free(queue->oldest);
	}
	g_free(queue);
}

static void
start(void *self)
{
	struct completions *all = self;

	g_hash_table_remove_all(all->queues);
	watch_start(&all->watch);
	*all = (struct completions){ all->watch, all->open, all->close, all->queues,
				     .min = TICKS_MAX };
}

static void
take_opening(struct completions *all, const char *arguments, ticks time, bool selected)
{
	struct queue *queue = g_hash_table_lookup(all->queues, arguments);
	struct opening *opening = g_new(struct opening, 1);

	if (!queue) {
		const size_t size = strlen(arguments) + 1;

		queue = g_malloc0(sizeof(*queue) + size);
		g_hash_table_insert(all->queues, memcpy(queue->arguments, arguments, size), queue);
	}
	*opening = (struct opening){ time, selected, NULL };
	*(queue->oldest ? &queue->newest->next : &queue->oldest) = opening;
	queue->newest = opening;
	all->in_flight++;
	all->never_completed += selected;
}

/* Removes the oldest opening with these arguments. Returns false if there is none. */
static bool
take_oldest(struct completions *all, const char *arguments, struct opening *taken)
{
	struct queue *queue = g_hash_table_lookup(all->queues, arguments);
	g_autofree struct opening *oldest = queue ? queue->oldest : NULL;

	if (!oldest)
		return false;
	*taken = *oldest;
	queue->oldest = oldest->next;
	if (!queue->oldest && g_hash_table_size(all->queues) > KEPT_QUEUES)
		g_hash_table_remove(all->queues, arguments);
	all->in_flight--;
	return true;
}

/* A pair counts where it ends. What was open across a gap may have been closed in it. */
static void
take_closing(struct completions *all, const char *arguments, ticks time, bool selected)
{
	const struct gaps *gaps = sched_gaps(all->watch.run.query->sched);
	struct opening oldest;

	do {
		if (!take_oldest(all, arguments, &oldest)) {
			all->never_started += selected;
			return;
		}
	} while (gaps_overlap(gaps, (struct range){ oldest.time, time }));

	const ticks duration = time - oldest.time;

	all->never_completed -= oldest.selected;
	if (!selected)
		return;
	all->total += duration;
	all->min = MIN(all->min, duration);
	all->max = MAX(all->max, duration);
	series_add(all->watch.run.points.series, time, duration);
}

static void
on_assignment(void *self, const struct value *value, const struct event *event, bool selected)
{
	struct completions *all = self;

	if (value->kind != VALUE_CONSTRUCTOR || event->flags & EVENT_TIMELESS ||
	    all->in_flight > MAX_IN_FLIGHT)
		return;
	if (strcmp(value->constructor->str, all->open) == 0)
		take_opening(all, value->text->str, event->time, selected);
	else if (strcmp(value->constructor->str, all->close) == 0)
		take_closing(all, value->text->str, event->time, selected);
	else
		return;
	all->matched++;
}

static bool
begin(struct analysis_run *run, GError **err)
{
	struct completions *all = (struct completions *)run;

	all->open = run->options.operands[1];
	all->close = run->options.operands[2];
	all->queues = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, queue_free);
	run->points = (struct points){ series_new(), .are_durations = true };
	return watch_begin(&all->watch, on_assignment, err);
}

static void
clear(struct analysis_run *run)
{
	g_hash_table_unref(((struct completions *)run)->queues);
	watch_clear(run);
}

static bool
check_pairs(const struct completions *all, GError **err)
{
	const char *path = all->watch.run.query->path,
		   *variable = all->watch.run.options.operands[0];

	if (all->in_flight > MAX_IN_FLIGHT)
		return fail(err,
			    "%s: more than 400,000 of %s are open at once; does %s close them?",
			    path, all->open, all->close);
	return all->matched ||
	       fail(err, "%s: %s is never assigned %s or %s; `show -f '#%s*'` lists what it is",
		    path, variable, all->open, all->close, variable);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	const struct completions *all = (struct completions *)run;
	struct series *durations = run->points.series;
	struct wide middles;

	if (!watch_check(&all->watch, err) || !check_pairs(all, err) ||
	    !series_middles(durations, false, &middles, err))
		return NULL;

	const uint64_t count = series_count(durations);
	struct table *table = table_new(columns, G_N_ELEMENTS(columns), run->query->hz);

	table_put_text(table, run->options.operands[0]);
	table_put_count(table, count);
	table_put_count(table, all->never_started);
	table_put_count(table, all->never_completed);
	table_put_duration(table, all->total);
	table_put_duration_if(table, count, all->min);
	table_put_mean(table, all->total, count);
	table_put_duration_if(table, count, wide_shift(middles, 1));
	table_put_duration_if(table, count, all->max);
	if (count) {
		run->points.notable[0] = (struct notable_value){ "median", wide_shift(middles, 1) };
		run->points.notable[1] = (struct notable_value){ "max", all->max };
	}
	return table;
}

const struct analysis completion_analysis = {
	.name = "completion",
	.operands = "VAR OPEN CLOSE",
	.purpose = "the time from each OPEN assigned to VAR to the CLOSE with equal arguments",
	.operand_count = 3,
	.plots = { 1U << PLOT_VALUES | 1U << PLOT_HISTOGRAM, "duration", "completion",
		   "completions", NULL },
	.size = sizeof(struct completions),
	.begin = begin,
	.observer = { .payloads = KINDS_STATEMENT, .start = start },
	.finish = finish,
	.clear = clear,
};
