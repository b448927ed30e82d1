#include "lib/analysis/analysis.h"

#include <string.h>

#include "lib/analysis/caveats.h"
#include "lib/symbols/symbolizer.h"

const struct analysis *const analyses[] = {
	&threads_analysis,    &processes_analysis,
	&cpus_analysis,	      &parallelism_analysis,
	&latency_analysis,    &waits_analysis,
	&reasons_analysis,    &sleeps_analysis,
	&causes_analysis,     &locks_analysis,
	&wakers_analysis,     &sections_analysis,
	&timers_analysis,     &power_analysis,
	&irqs_analysis,	      &syscalls_analysis,
	&counters_analysis,   &events_analysis,
	&states_analysis,     &integer_analysis,
	&completion_analysis, NULL,
};

const struct analysis *
analysis_find(const char *name)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		if (strcmp((*analysis)->name, name) == 0)
			return *analysis;
	return NULL;
}

/* Tells whether most of the time that the table is about is unknown. */
static bool
lacks_time(const struct analysis *analysis, const struct query *query)
{
	double known = 0, unknown = 0;

	if (analysis->measures == MEASURES_THREADS || analysis->measures == MEASURES_WAITS)
		return lacks_thread_time(query) ||
		       (analysis->measures == MEASURES_WAITS && lacks_wakeups(query));
	for (size_t cpu = 0; analysis->measures == MEASURES_CPUS && cpu < query_cpu_count(query);
	     cpu++) {
		const ticks *time = query->totals.cpus[cpu].time;

		if (query_shows_cpu(query, cpu)) {
			known += (double)(time[CPU_BUSY] + time[CPU_IDLE]);
			unknown += (double)time[CPU_UNKNOWN] - (double)query_suspended(query);
		}
	}
	return unknown > known;
}

static void
start(void *self)
{
	struct analysis_run *run = self;

	agg_map_clear(&run->agg_map);
	if (run->points.series)
		series_clear(run->points.series);
	if (run->analysis->observer.start)
		run->analysis->observer.start(run);
}

struct analysis_run *
analysis_begin(const struct analysis *analysis, const struct query *query,
	       const struct analysis_options *options, GError **err)
{
	g_autoptr(AnalysisRun) run = g_malloc0(MAX(analysis->size, sizeof(*run)));

	*run = (struct analysis_run){ analysis, query, *options, .observer = analysis->observer };
	run->observer.self = run;
	run->observer.start = start;
	run->observer.scope |= options->has_limits ? ANY_QUEUE : 0;
	run->observer.needs |= options->by == BY_PROCESS ? NEEDS_PROCESSES : 0;
	run->observer.cgroup_time = options->by == BY_CGROUP ? &run->now : NULL;
	symbolizer_use(query->info->symbolizer, options->symbols, options->symfs);
	if ((analysis->begin && !analysis->begin(run, err)) ||
	    (analysis->names_syscalls &&
	     !syscall_names_init(&run->syscalls, query, options->machine, err)))
		return NULL;
	return g_steal_pointer(&run);
}

struct table *
analysis_finish(struct analysis_run *run, GError **err)
{
	struct table *table = run->analysis->finish(run, err);

	if (table && run->analysis->cut.what)
		note_cut_totals(table, run->query, run->analysis->cut);
	if (table && run->options.has_limits)
		table->lacks_time |= lacks_time(run->analysis, run->query);
	return table;
}

void
analysis_free(struct analysis_run *run)
{
	if (!run)
		return;
	if (run->analysis->clear)
		run->analysis->clear(run);
	agg_map_clear(&run->agg_map);
	keys_clear(&run->keys);
	syscall_names_clear(&run->syscalls);
	g_clear_pointer(&run->points.series, series_free);
	g_free(run);
}

GPtrArray *
analysis_runs_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)analysis_free);
}

struct analysis_run *
analysis_runs_add(GPtrArray *runs, const struct analysis *analysis, const struct query *query,
		  struct analysis_options options, GError **err)
{
	struct analysis_run *run = analysis_begin(analysis, query, &options, err);

	if (run)
		g_ptr_array_add(runs, run);
	return run;
}

bool
analysis_runs_observe(const GPtrArray *runs, struct query *query, const struct observer *other,
		      GError **err)
{
	g_autofree struct observer *observers = g_new0(struct observer, runs->len + 1);

	for (size_t i = 0; i < runs->len; i++)
		observers[i] = ((const struct analysis_run *)runs->pdata[i])->observer;
	if (other)
		observers[runs->len] = *other;
	return query_run(query, observers, runs->len + 1, err);
}
