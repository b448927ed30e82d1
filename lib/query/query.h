/*
 * A trace and a filter, to be run as passes. A pass feeds the events to the scheduler model, which
 * keeps totals for each thread and CPU and tells an observer the details.
 */
#pragma once

#include "lib/query/filter.h"
#include "lib/query/trace.h"
#include "lib/sched/sched.h"

typedef struct query Query;

/* The selected events of one CPU, or of all. */
struct tally {
	uint64_t events;
	ticks first, last;
};

/* True if it is the first. */
static inline bool
tally_event(struct tally *tally, const struct event *event)
{
	tally->last = event->time;
	if (G_LIKELY(tally->events++))
		return false;
	tally->first = tally->last;
	return true;
}

void tally_add(struct tally *sum, struct tally part);

/* The filter must outlive the query. `payloads` has every kind whose payload a pass will want. */
struct query *query_open(const char *path, const struct filter *filter, kind_set payloads,
			 GError **err);
void query_close(struct query *query);
/* Frees the reader and the threads, once only the path, the notice and the damage are wanted. */
void query_retire(struct query *query);

/*
 * Runs a pass, and more if the first one learns that it was wrong. The observer may be NULL.
 * Fails if the filter selects no part of the trace, but not for damage: see query_check().
 */
bool query_run(struct query *query, const struct observer *observer, GError **err);
/*
 * Runs a pass unless one has been run. After it everything below is known, and a pass never
 * starts over, so an observer may write as it hears.
 */
bool query_survey(struct query *query, GError **err);
bool query_is_surveyed(const struct query *query);
/* Whether the filter selects the event in hand, for an observer that hears a replay. */
bool query_selects(const struct query *query, const struct event *event);
/* Whether --thread and --pid leave all of this entity of a statemap. */
bool query_picks_entity(const struct query *query, uint32_t entity);
/* During a pass: the interval as asked for, whose ends may lie outside the trace. */
struct range query_bounds(const struct query *query);
bool query_selects_cpu(const struct query *query, uint16_t cpu);
/* Whether a span ends in the selected time and place, or the trace does while it is open. */
bool span_ends_here(const struct span *span, const struct query *query);
/* Whether it does, or else has any part there. */
bool span_is_selected(const struct span *span, const struct query *query);
/* Replaces the filter's interval, for the passes that follow. */
void query_set_window(struct query *query, struct range window);
/* Has the passes that follow learn each thread's process, where that takes extra work. */
void query_want_processes(struct query *query);
/* Drops --thread and --pid, for the passes that follow; and restores them. */
void query_select_all_threads(struct query *query);
void query_select_threads_again(struct query *query);
/* Fails, and says where, if the trace is damaged. Call it once the output is written. */
bool query_check(const struct query *query, GError **err);

const char *query_path(const struct query *query);
/* The last part of the path, for titles. */
const char *query_name(const struct query *query);
const struct filter *query_filter(const struct query *query);
struct trace *query_trace(const struct query *query);
/* The clock's frequency, from the user or the trace; 0 if unknown. */
uint64_t query_hz(const struct query *query);

/* The results of the last pass. */
const struct sched *query_sched(const struct query *query);
/* From the trace's first event to its last. */
struct range query_extent(const struct query *query);
/* The part of that which is selected. */
struct range query_window(const struct query *query);
/* One more than the highest CPU that is declared or has events. */
size_t query_cpu_count(const struct query *query);
/* Whether the CPU is selected, and has events anywhere in the trace. */
bool query_shows_cpu(const struct query *query, size_t cpu);
struct tally query_cpu_tally(const struct query *query, size_t cpu);
struct tally query_tally(const struct query *query);
/* The context switches among the selected events. */
uint64_t query_switches(const struct query *query);
/* Whether the CPU's busy and idle time can be told apart. */
bool query_knows_busy(const struct query *query, size_t cpu);

/* Room for a thread's id: a tid in decimal, or an address. */
#define ID_TEXT_SIZE 40

const char *query_id_text(const struct query *query, task_id id, char text[ID_TEXT_SIZE]);
/* What a thread goes by: its last name, or else its id. Interned, and not yet safe to print. */
const char *query_thread_name(const struct query *query, const struct thread *thread);
/* Fails with advice on what to record, unless the trace has context switches. */
bool query_need_switches(const struct query *query, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_close)
