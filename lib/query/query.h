/*
 * A trace and a filter. A pass feeds the events to the scheduler model, adds up its output into
 * totals for each thread and CPU, and gives the details to any number of observers.
 */
#pragma once

#include "lib/query/filter.h"
#include "lib/query/observer.h"
#include "lib/query/totals.h"
#include "lib/query/trace.h"

/* Events without a CPU number are tallied after the last CPU. */
#define TALLY_SLOTS (MAX_CPUS + 1)

/* The selected events of one CPU, or of all. */
struct tally {
	uint64_t events;
	ticks first, last;
};

/* Others may read a query's members, and may free its totals once they are done with them. */
typedef struct query {
	char *path, *name; /* for messages; and its last part, for titles */
	const struct filter *filter;
	struct trace *trace;
	const struct trace_info *info; /* what the trace says of itself */
	uint64_t hz;	     /* the clock's frequency, from the user or the trace; 0 if unknown */
	struct sched *sched; /* the model, which has the threads */
	bool first_pass_done;

	/* These may be read during a pass. */
	struct range bounds; /* the interval as asked for, whose ends may lie outside the trace */
	struct selection selection;

	/* These are the results of the last pass. */
	const struct trace_caps *caps; /* what the trace can tell */
	struct totals totals;
	struct tally tallies[TALLY_SLOTS]; /* of each CPU's selected events */
	uint64_t switches;		   /* among the selected events */
	struct span_log *log;		   /* of the last pass that kept one; may be NULL */

	/* The rest is for lib/query alone. */
	struct interval interval;
	bool is_zoomed, borrows_log; /* see query_zoom() */
	unsigned standing_needs;     /* enum model_needs: what every later pass must learn again */
	bool totals_are_final;	     /* and the tallies, so later passes leave them alone */
	bool picks_threads;	     /* so every event must be taken, to learn whose it is */
	bool *threads_picked, *entities_picked, *members_picked;
	struct extent extent;
	bool window_resolved, model_has_first;
	size_t covered_cpus; /* how many of an excerpt's CPUs are in `cpus_selected` */
	bool cpus_selected[MAX_CPUS];
	kind_set kinds;
	size_t slots_used;
	bool has_events[TALLY_SLOTS];
} Query;

/* Counts an event. Returns true if it is the first. */
static inline bool
tally_event(struct tally *tally, const struct event *event)
{
	const bool is_first = G_UNLIKELY(!tally->events);

	tally->events++;
	tally->last = event->time;
	if (is_first)
		tally->first = event->time;
	return is_first;
}

/* Adds one tally to another. */
void tally_add(struct tally *sum, struct tally part);

/* Opens a trace. The filter must outlive the query. `payloads` has all that any pass will want. */
struct query *query_open(const char *path, const struct filter *filter, kind_set payloads,
			 GError **err);
/* Frees the query. */
void query_close(struct query *query);
/* Frees the reader and the threads, once only the path, the notice and the damage are wanted. */
void query_retire(struct query *query);

/*
 * Runs a pass for all the observers, and more if the first one learns that it was wrong. Fails if
 * the filter selects no part of the trace, but not for damage: see query_check().
 */
bool query_run(struct query *query, const struct observer *observers, size_t count, GError **err);
/* Runs a pass unless one has been run. No later one starts over, so its observers may write. */
bool query_run_once(struct query *query, GError **err);
/* Gives an observer the last pass again: from the log, or by a new pass if that lacks its needs. */
bool query_replay(struct query *query, const struct observer *observer, GError **err);

/* Adds to an observer's needs what spares query_zoom() a pass. */
void query_prepare_zoom(struct observer *observer);
/*
 * Makes a query of all the threads in another window, whose log has what the observer needs there.
 * It runs a pass only if this query's log is not enough. Close it before this one.
 */
struct query *query_zoom(const struct query *query, struct range window,
			 const struct observer *observer, GError **err);
/* Fails, and says where, if the trace is damaged. Call it once the output is written. */
bool query_check(const struct query *query, GError **err);

/* These may be asked during a pass. */

/* Returns the part of `bounds` that the trace holds, which is less only in an excerpt. */
struct range query_held_bounds(const struct query *query);
/* Whether --cpu selects this CPU. */
bool query_selects_cpu(const struct query *query, uint16_t cpu);
/* Whether --thread, --pid and --cgroup select this thread, which may be NULL, at any time. */
bool query_selects_thread(const struct query *query, const struct thread *thread);
/* Whether they select it at this time. */
bool query_selects_thread_at(const struct query *query, const struct thread *thread, ticks time);
/* Whether they select all of this entity of a statemap. */
bool query_picks_entity(const struct query *query, uint32_t entity);

/* These give the results of the last pass. */

/* Returns the time from the trace's first event to its last. */
struct range query_extent(const struct query *query);
/* Returns the part of that which is selected. */
struct range query_window(const struct query *query);
/* Returns a thread's totals. */
const struct thread_totals *query_thread_totals(const struct query *query,
						const struct thread *thread);
/* Fails if a pattern of a filter's --thread matches nothing, even though another does. */
bool query_check_patterns(const struct query *query, const struct filter *filter, GError **err);
/* Whether the thread is selected, is not idle, and did anything that the selection shows. */
bool query_lists_thread(const struct query *query, const struct thread *thread);
/* Returns how long the machine was suspended in the window. */
ticks query_suspended(const struct query *query);
/* Returns one more than the highest CPU that is declared or has events. */
size_t query_cpu_count(const struct query *query);
/* Whether the CPU is selected, and has events anywhere in the trace. */
bool query_shows_cpu(const struct query *query, size_t cpu);
/* Counts all the selected events. */
struct tally query_tally(const struct query *query);
/* Whether the CPU's busy and idle time can be told apart. */
bool query_knows_busy(const struct query *query, size_t cpu);

/* Room for a thread's id: a tid in decimal, or an address. */
#define ID_TEXT_SIZE 40

/* Writes an id as the trace spells it, and returns `text`. */
const char *query_id_text(const struct query *query, task_id id, char text[ID_TEXT_SIZE]);
/* Returns a thread's last name, or else its id. It is interned, and not yet safe to print. */
const char *query_thread_name(const struct query *query, const struct thread *thread);
/* Spells an interval for -i that is exactly this time, as far as the trace holds it. */
char *interval_exactly(struct range range, const struct query *query);
/* Spells an interval for -i around a wait, with a margin and as few digits as it needs. */
char *interval_around(struct range wait, const struct query *query);
/* Fails with advice on what to record, unless the trace has context switches. */
bool query_need_switches(const struct query *query, GError **err);
/* Does the same for cgroups. The message does not name the trace. */
bool query_need_cgroups(const struct query *query, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_close)
