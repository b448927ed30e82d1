/*
 * A sweep counts the busy CPUs, from the window's end to its start.
 *
 * A serial stretch is a maximum subarray, by Kadane's algorithm: a thread scores the time that it
 * runs alone, and loses a multiple of any other time. Its stretch runs from where the score left 0
 * to where it peaked.
 */
#include "lib/analysis/cpus/parallelism.h"

#include "lib/analysis/caveats.h"
#include "lib/analysis/cpus/sweep.h"

/* Who ran is known for up to this many threads at once, as each takes a time for every thread. */
#define MAX_NAMED 8
#define INTERRUPTION_WEIGHT 4

#define TYPES_BY_CPU (TYPE(SPAN_RUN) | TYPE(SPAN_BUSY) | TYPE(SPAN_NO_DATA))
#define TYPES_BY_THREAD (TYPE(SPAN_RUN) | TYPE(STATE_RUNNING) | TYPE(STATE_UNKNOWN))
#define TYPES_UNKNOWN (TYPE(SPAN_NO_DATA) | TYPE(STATE_UNKNOWN))

static const struct column columns[] = {
	{ "running", "threads running", COLUMN_NUMBER, COLUMN_JOINS },
	{ "time", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "share_percent", "share", COLUMN_PERCENT, COLUMN_COMPARED },
	{ "name", "ran most", COLUMN_TEXT, 0 },
	{ "id", NULL, COLUMN_ID, 0 },
	{ "run", "for", COLUMN_DURATION, 0 },
};

struct parallelism {
	struct analysis_run run;
	struct serial_stretches serial;
};

/* A point of the sweep, and the sums from there to the window's end. */
struct position {
	ticks time, unknown, idle;
	double run; /* of all the threads, which may not fit in 64 bits */
};

/* The stretch that a thread may be in. */
struct candidate {
	struct position end, peak;
	ticks reached; /* where the thread last ran alone */
	ticks score, peak_score;
	ticks alone, alone_at_peak;
};

struct runner {
	ticks run_among[MAX_NAMED]; /* by the number of threads that ran, less 1 */
};

/* A stretch whose surroundings are not yet known. */
struct found_stretch {
	struct position begin, end;
	ticks alone;
	uint32_t thread;
};

struct running_count {
	const struct query *query;
	struct range window;
	bool by_thread; /* the CPUs' slices do not tell, as in a recording of one program */
	bool counts_cpu[MAX_CPUS];

	struct position now;
	size_t running, unknown; /* how many spans of each sort are open */
	uint32_t running_sum;	 /* of the threads' indexes: the one, when there is only one */

	size_t threads;
	ticks *time_with; /* by the number of threads that ran */
	struct runner *runners;
	struct candidate *candidates;
	struct found_stretch longest[SERIAL_STRETCHES + 1];
};

static ticks
length_of(const struct found_stretch *stretch)
{
	return stretch->end.time - stretch->begin.time;
}

static void
rank_candidate(struct running_count *counter, uint32_t thread)
{
	const struct candidate *candidate = &counter->candidates[thread];
	const struct found_stretch found = { candidate->peak, candidate->end,
					     candidate->alone_at_peak, thread };
	size_t rank = SERIAL_STRETCHES;

	for (; rank && length_of(&counter->longest[rank - 1]) < length_of(&found); rank--)
		counter->longest[rank] = counter->longest[rank - 1];
	counter->longest[rank] = found;
}

/* One thread ran alone from `counter->now` to `end`. */
static void
add_time_alone(struct running_count *counter, struct position end)
{
	struct candidate *candidate = &counter->candidates[counter->running_sum];
	const ticks length = end.time - counter->now.time;
	const ticks interruption = candidate->reached - end.time;

	if (candidate->score && candidate->end.unknown == end.unknown &&
	    interruption <= candidate->score / INTERRUPTION_WEIGHT) {
		candidate->score -= interruption * INTERRUPTION_WEIGHT;
	} else {
		rank_candidate(counter, counter->running_sum);
		*candidate = (struct candidate){ .end = end };
	}
	candidate->reached = counter->now.time;
	candidate->score += length;
	candidate->alone += length;
	if (candidate->score > candidate->peak_score) {
		candidate->peak = counter->now;
		candidate->peak_score = candidate->score;
		candidate->alone_at_peak = candidate->alone;
	}
}

static inline void
move_back_to(struct running_count *counter, ticks time)
{
	const struct position from = counter->now;
	const ticks passed = from.time - time;

	counter->now.time = time;
	if (G_UNLIKELY(counter->unknown || counter->running > counter->threads)) {
		counter->now.unknown += passed;
		return;
	}
	counter->time_with[counter->running] += passed;
	counter->now.idle = counter->time_with[0];
	counter->now.run += (double)passed * (double)counter->running;
	if (counter->running == 1 && passed)
		add_time_alone(counter, from);
}

static inline bool
counts(const struct running_count *counter, struct edge edge)
{
	if (!counter->by_thread)
		return edge.cpu != CPU_NONE && counter->counts_cpu[edge.cpu];
	if (edge.type != STATE_UNKNOWN)
		return selects_cpu(&counter->query->selection, edge.cpu);

	/* Such a trace also mentions threads that it does not follow. */
	const struct thread *thread = sched_thread(counter->query->sched, edge.thread);

	return thread->run_overall && !thread->pid_filter.filtered_out;
}

static void
on_edges(void *self, const struct edge *edges, size_t count)
{
	struct running_count *counter = self;
	const size_t named =
		counter->by_thread ? MAX_NAMED : MIN(query_cpu_count(counter->query), MAX_NAMED);

	for (const struct edge *edge = edges; edge < edges + count; edge++) {
		if (!counts(counter, *edge))
			continue;
		move_back_to(counter, MIN(edge->time, counter->now.time));
		if (G_UNLIKELY(TYPES_UNKNOWN & TYPE(edge->type) ||
			       edge->thread >= counter->threads)) {
			counter->unknown += (size_t)edge->step;
			continue;
		}
		counter->running += (size_t)edge->step;
		counter->running_sum += edge->step > 0 ? edge->thread : -edge->thread;

		/* A slice's part of each time is what that grew by between the slice's edges. */
		ticks *restrict run_among = counter->runners[edge->thread].run_among;
		const ticks *restrict so_far = counter->time_with + 1;
		const ticks negates = edge->step > 0 ? TICKS_MAX : 0;

		for (size_t i = 0; i < named; i++)
			run_among[i] += (so_far[i] ^ negates) - negates;
	}
}

/* Decides what is counted. Returns the number of selected CPUs that never switch. */
static size_t
choose_cpus(struct running_count *counter)
{
	const struct query *query = counter->query;
	size_t shown = 0, silent = 0;
	bool knows_busy = true;

	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++) {
		const bool switches =
			query->has_events[cpu] && sched_has_switched(query->sched, cpu);

		counter->counts_cpu[cpu] = switches && query_shows_cpu(query, cpu);
		shown += counter->counts_cpu[cpu];
		silent += !switches && selects_cpu(&query->selection, (uint16_t)cpu);
		knows_busy &= !counter->counts_cpu[cpu] || query_knows_busy(query, cpu);
	}
	counter->by_thread = !query->caps->has_idle || !shown;
	counter->unknown = (!knows_busy && !filter_picks_threads(query->filter)) ||
			   (silent && query->caps->partial && !counter->by_thread);
	return counter->by_thread ? 0 : silent;
}

static struct surroundings
between(struct position begin, struct position end)
{
	const ticks known = end.time - begin.time - (begin.unknown - end.unknown);

	return (struct surroundings){ known, begin.idle - end.idle,
				      known ? (begin.run - end.run) / (double)known : 0 };
}

static void
list_stretches(struct running_count *counter, struct serial_stretches *serial)
{
	for (uint32_t thread = 0; thread < counter->threads; thread++)
		rank_candidate(counter, thread);
	for (const struct found_stretch *found = counter->longest;
	     serial->count < SERIAL_STRETCHES && length_of(found); found++)
		serial->longest[serial->count++] = (struct serial_stretch){
			.range = { found->begin.time, found->end.time },
			.thread = sched_thread(counter->query->sched, found->thread),
			.alone = found->alone,
			.before = between(counter->now, found->begin),
			.after = between(found->end,
					 (struct position){ .time = counter->window.end }),
		};
}

static void
put_row(struct table *table, const struct running_count *counter, size_t running)
{
	const struct thread *most = NULL;
	ticks longest = 0;

	for (size_t i = 0; running && running <= MAX_NAMED && i < counter->threads; i++) {
		if (counter->runners[i].run_among[running - 1] > longest) {
			longest = counter->runners[i].run_among[running - 1];
			most = sched_thread(counter->query->sched, i);
		}
	}
	table_put_count(table, running);
	table_put_duration(table, counter->time_with[running]);
	table_put_percent(table, counter->time_with[running],
			  range_length(counter->window) - counter->now.unknown);
	table_put_text(table, most ? query_thread_name(counter->query, most) : NULL);
	table_put_thread_id(table, counter->query, most);
	table_put_duration_if(table, most, longest);
}

/* One CPU that is unknown makes all that time unknown. */
static void
note_least_known_cpu(struct table *table, const struct running_count *counter)
{
	ticks longest = range_length(counter->window) / 10;
	size_t least_known = CPU_NONE;

	if (counter->by_thread || counter->now.unknown <= longest)
		return;
	for (size_t cpu = 0; cpu < query_cpu_count(counter->query); cpu++) {
		const ticks unknown = counter->query->totals.cpus[cpu].time[CPU_UNKNOWN];

		if (counter->counts_cpu[cpu] && unknown > longest) {
			longest = unknown;
			least_known = cpu;
		}
	}
	if (least_known != CPU_NONE)
		table_note(table, "CPU %zu is unknown for longest; --cpu can leave it out.",
			   least_known);
}

static struct table *
table_of(const struct running_count *counter, size_t silent_cpus)
{
	const struct query *query = counter->query;
	struct table *table = table_new(columns, G_N_ELEMENTS(columns), query->hz);
	g_autofree char *unknown = duration_text(counter->now.unknown, query->hz);

	for (size_t running = 0; running <= counter->threads; running++)
		if (counter->time_with[running])
			put_row(table, counter, running);
	table->lacks_time = counter->now.unknown > range_length(counter->window) / 2;
	if (counter->now.unknown)
		table_note(table, "For %s it is unknown how many ran; that time is in no row.",
			   unknown);
	note_least_known_cpu(table, counter);
	if (counter->by_thread)
		table_note(table, "Only the threads whose switches were recorded count.");
	if (silent_cpus)
		table_note(table, "%zu of the CPUs had no switches%s.", silent_cpus,
			   query->caps->partial ? "; choose the others with --cpu"
						: ", and only the others count");
	note_gaps(table, query);
	note_idle(table, query);
	return table;
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	const struct query *query = run->query;

	if (!query_need_switches(query, err))
		return NULL;

	const size_t threads = sched_thread_count(query->sched);
	g_autofree ticks *time_with = g_new0(ticks, threads + MAX_NAMED + 1);
	g_autofree struct runner *runners = g_new0(struct runner, threads);
	g_autofree struct candidate *candidates = g_new0(struct candidate, threads);
	const struct range window = range_clip(query_window(query), query->selection.window);
	struct running_count counter = { .query = query,
					 .window = window,
					 .now.time = window.end,
					 .threads = threads,
					 .time_with = time_with,
					 .runners = runners,
					 .candidates = candidates };
	const size_t silent_cpus = choose_cpus(&counter);
	const type_set types = counter.by_thread ? TYPES_BY_THREAD : TYPES_BY_CPU;
	const struct sweeper sweeper = { &counter, types, types & ~TYPE(SPAN_NO_DATA), 0,
					 on_edges };

	if (!sweep_backwards(query, &sweeper, err))
		return NULL;
	move_back_to(&counter, MIN(window.begin, counter.now.time));
	list_stretches(&counter, &((struct parallelism *)run)->serial);
	return table_of(&counter, silent_cpus);
}

const struct serial_stretches *
parallelism_serial_stretches(const struct analysis_run *run)
{
	return &((const struct parallelism *)run)->serial;
}

const struct analysis parallelism_analysis = {
	.name = "parallelism",
	.purpose = "how many threads ran at once, and who ran most",
	.size = sizeof(struct parallelism),
	.observer = { .log = { .types = TYPES_BY_CPU | TYPE(STATE_RUNNING) | TYPE(STATE_UNKNOWN),
			       .required = true } },
	.finish = finish,
};
