/* How long threads waited for a CPU: after a wake-up, after preemption, and both together. */
#include "lib/analysis/aggregate/distribution.h"
#include "lib/analysis/analysis.h"
#include "lib/analysis/caveats.h"
#include "lib/base/put.h"
#include "lib/base/text.h"

#define BAR_WIDTH 40
/* The histogram's bars start at 1, 2 and 5 times each power of ten. */
#define STEPS_PER_DECADE 3
#define MAX_STEPS (19 * STEPS_PER_DECADE)

static const struct column columns[] = {
	{ "kind", "after", COLUMN_TEXT, COLUMN_JOINS },
	{ "count", NULL, COLUMN_AMOUNT, COLUMN_COMPARED },
	{ "total", NULL, COLUMN_DURATION, COLUMN_DETAIL },
	{ "mean", NULL, COLUMN_DURATION, 0 },
	{ "p50", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "p90", NULL, COLUMN_DURATION, 0 },
	{ "p99", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "p999", "p99.9", COLUMN_DURATION, 0 },
	{ "max", NULL, COLUMN_DURATION, COLUMN_COMPARED },
};

struct waits {
	struct distribution woken, preempted;
};

struct latency {
	struct analysis_run run;
	GArray *of_subject;
	ticks step_starts[MAX_STEPS + 3];
	uint8_t step_of_length[65]; /* the step that holds the least value with so many bits */
	uint64_t step_counts[MAX_STEPS];
};

static void
waits_clear(void *self)
{
	struct waits *waits = self;

	distribution_clear(&waits->woken);
	distribution_clear(&waits->preempted);
}

static uint64_t
step_ns(size_t step)
{
	static const uint64_t factors[STEPS_PER_DECADE] = { 1, 2, 5 };
	uint64_t ns = factors[step % STEPS_PER_DECADE];

	for (size_t decade = 0; decade < step / STEPS_PER_DECADE; decade++)
		ns *= 10;
	return step ? ns : 0;
}

static void
lay_out_steps(struct latency *latency, uint64_t hz)
{
	size_t step = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(latency->step_starts); i++)
		latency->step_starts[i] = i < MAX_STEPS ? ticks_from_ns(step_ns(i), hz) : TICKS_MAX;
	for (size_t bits = 0; bits <= 64; bits++) {
		while (latency->step_starts[step + 1] <= (bits ? UINT64_C(1) << (bits - 1) : 0))
			step++;
		latency->step_of_length[bits] = (uint8_t)step;
	}
}

/* Each step is at least twice the one before, so only the next one can hold the value instead. */
static size_t
step_of(const struct latency *latency, ticks value)
{
	const size_t step = latency->step_of_length[value ? 64 - __builtin_clzll(value) : 0];

	return MIN(step + (value >= latency->step_starts[step + 1]), MAX_STEPS - 1);
}

static void
start(void *self)
{
	struct latency *latency = self;

	/* A first pass goes by thread, and a second by cgroup needs far less. */
	g_array_set_size(latency->of_subject, 0);
	g_free(g_array_steal(latency->of_subject, NULL));
	memset(latency->step_counts, 0, sizeof(latency->step_counts));
}

static void
on_span(void *self, const struct span *span)
{
	struct latency *latency = self;

	if (!span->counted && !(latency->run.options.has_limits && range_length(span->seen)))
		return;

	const uint32_t subject = analysis_subject(&latency->run, span->thread, span->cpu);
	const ticks length = range_length(span->whole);

	if (subject >= latency->of_subject->len)
		g_array_set_size(latency->of_subject, subject + 1);

	struct waits *waits = &g_array_index(latency->of_subject, struct waits, subject);

	distribution_add(span->flags & SPAN_WOKEN ? &waits->woken : &waits->preempted, length);
	latency->step_counts[step_of(latency, length)]++;
	if (latency->run.points.series)
		series_add(latency->run.points.series, span->whole.end, length);
}

static void
append_padded(GString *out, const char *text, size_t width)
{
	g_string_append_printf(out, "%*s%s", (int)(width - MIN(text_width(text), width)), "", text);
}

static GString *
draw_histogram(const struct latency *latency, uint64_t hz)
{
	size_t first = MAX_STEPS, last = 0;
	uint64_t most = 0;

	for (size_t step = 0; step < MAX_STEPS; step++) {
		first = latency->step_counts[step] ? MIN(first, step) : first;
		last = latency->step_counts[step] ? step : last;
		most = MAX(most, latency->step_counts[step]);
	}
	if (!most)
		return NULL;

	GString *out = g_string_new("    at least       waits\n");

	for (size_t step = first; step <= last; step++) {
		const uint64_t count = latency->step_counts[step];
		g_autofree char *from = duration_text(step_ns(step), hz ? NS_PER_SECOND : 0);
		g_autoptr(GString) number = g_string_new(NULL);
		g_autofree char *bar = g_strnfill((count * BAR_WIDTH + most - 1) / most, '#');

		append_grouped(number, count);
		append_padded(out, from, 12);
		append_padded(out, number->str, 12);
		g_string_append_printf(out, "%s%s\n", count ? "  " : "", bar);
	}
	return out;
}

static void
put_row(struct table *table, const char *kind, struct distribution *waits, bool known)
{
	static const unsigned thousandths[] = { 500, 900, 990, 999, 1000 };

	table_put_name(table, kind);
	table_put_count_if(table, known, waits->count);
	table_put_duration_if(table, known, waits->total);
	table_put_mean(table, waits->total, waits->count);
	for (size_t i = 0; i < G_N_ELEMENTS(thousandths); i++)
		table_put_duration_if(table, waits->count,
				      distribution_percentile(waits, thousandths[i]));
}

/* Gives a plot the percentiles to point out, if `all` holds every wait. */
static void
set_notable(struct points *points, struct distribution *all)
{
	if (!points->series || !all->count || all->count != series_count(points->series))
		return;
	points->notable[0] = (struct notable_value){ "p50", distribution_percentile(all, 500) };
	points->notable[1] = (struct notable_value){ "p99", distribution_percentile(all, 990) };
	points->notable[2] = (struct notable_value){ "max", all->max };
}

/* The system has all three rows; a group, only those with waits. */
static void
put_rows(struct table *table, const struct groups *groups, uint32_t group, struct waits *waits,
	 struct points *points)
{
	const struct trace_caps *caps = groups->query->caps;
	struct distribution all = { 0 };
	const struct {
		const char *kind;
		struct distribution *waits;
		bool known;
	} rows[] = {
		{ "all", &all, true },
		{ "wakeup", &waits->woken, caps->has_wakeups },
		{ "preemption", &waits->preempted, caps->has_preemption },
	};

	distribution_add_all(&all, &waits->woken);
	distribution_add_all(&all, &waits->preempted);
	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		if (rows[i].waits->count || groups->by == BY_SYSTEM) {
			groups_put(groups, group, table);
			put_row(table, rows[i].kind, rows[i].waits, rows[i].known);
		}
	}
	set_notable(points, &all);
	distribution_clear(&all);
}

/* Returns the waits of all of a group's members, and empties each member's own. */
static struct waits
take_waits(const struct latency *latency, const struct groups *groups, uint32_t group)
{
	struct waits sum = { 0 };

	for (uint32_t member = group_first_member(groups, group); member != NO_SUBJECT;
	     member = groups->next_member[member]) {
		if (member >= latency->of_subject->len)
			continue;

		struct waits *part = &g_array_index(latency->of_subject, struct waits, member);

		distribution_add_all(&sum.woken, &part->woken);
		distribution_add_all(&sum.preempted, &part->preempted);
		waits_clear(part);
	}
	return sum;
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	const struct latency *latency = (struct latency *)run;
	g_autoptr(Groups) groups = NULL;

	if (!need_waits(run->query, err) ||
	    !(groups = groups_new(run->query, run->options.by, NULL, err)))
		return NULL;

	struct table *table = groups_table(groups, columns, G_N_ELEMENTS(columns));

	for (uint32_t group = 0; group < groups->all->len; group++) {
		struct waits waits = take_waits(latency, groups, group);

		put_rows(table, groups, group, &waits, &run->points);
		waits_clear(&waits);
	}
	table->sort = GROUPING(groups->by) & GROUPINGS_OF_THREADS ? "max" : NULL;
	table->figure = draw_histogram(latency, table->hz);
	if (!latency->run.options.has_limits)
		note_unfinished_wait(table, groups->query);
	note_waits(table, groups->query);
	note_gaps(table, groups->query);
	return table;
}

static bool
begin(struct analysis_run *run, GError **err G_GNUC_UNUSED)
{
	struct latency *latency = (struct latency *)run;

	latency->of_subject = g_array_new(FALSE, TRUE, sizeof(struct waits));
	g_array_set_clear_func(latency->of_subject, waits_clear);
	lay_out_steps(latency, run->query->hz);
	run->points = (struct points){ run->options.keeps_points ? series_new() : NULL,
				       .are_durations = true };
	return true;
}

static void
clear(struct analysis_run *run)
{
	g_array_unref(((struct latency *)run)->of_subject);
}

const struct analysis latency_analysis = {
	.name = "latency",
	.purpose = "waits for a CPU: count, mean and percentiles",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_SYSTEM,
	.plots = { 1U << PLOT_HISTOGRAM | 1U << PLOT_HEAT_MAP, "wait", "wait", "waits",
		   "waits for a CPU" },
	.measures = MEASURES_WAITS,
	.cut = { "a wait", "waits" },
	.size = sizeof(struct latency),
	.begin = begin,
	.observer = { .types = TYPE(STATE_RUNNABLE), .start = start, .on_span = on_span },
	.finish = finish,
	.clear = clear,
};
