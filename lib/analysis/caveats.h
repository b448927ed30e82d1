/* Footnotes and errors that say what a trace lacks. */
#pragma once

#include "lib/analysis/table/table.h"
#include "lib/analysis/threads/syscall_names.h"
#include "lib/query/query.h"

/* The words for what a table's totals add up. */
struct cut_words {
	const char *what;      /* such as "a sleep" */
	const char *listed_by; /* a table that lists them; may be NULL */
};

/* Tells whether any wait for a CPU can be seen. */
static inline bool
has_waits(const struct trace_caps *caps)
{
	return caps->has_wakeups || caps->has_preemption;
}

/* Tells whether any thread's priority is known. */
bool has_priorities(const struct query *query);
/* Returns "905 events" or "at least 906 events"; NULL if none were lost. */
char *lost_text(const struct query *query);
/* Returns "905 events lost", "events missing" or "no events lost". */
char *missing_text(const struct query *query);
/* Tells whether a trace with wake-ups lacks them for over a tenth of the time off the CPU. */
bool lacks_wakeups(const struct query *query);
/* Tells whether most of the listed threads' time is unknown. */
bool lacks_thread_time(const struct query *query);
/* Notes that the longest wait is in no figure, as it does not end in the window. */
void note_unfinished_wait(struct table *table, const struct query *query);
/* Notes why a total under -i exceeds its count times its maximum, if one does. */
void note_cut_totals(struct table *table, const struct query *query, struct cut_words cut);
/* Notes lost events, and switches that are missing. */
void note_gaps(struct table *table, const struct query *query);
/* Notes that there are no wake-ups, and so only some waits or none. */
void note_waits(struct table *table, const struct query *query);
/* Notes that a waker may be only the thread that an interrupt came on top of. */
void note_wakers(struct table *table, const struct query *query);
/* Notes what to record, where the reasons of waits are unknown. */
void note_unknown_reasons(struct table *table, const struct query *query);
/* Notes that time in interrupts passes for that of the thread beneath, if none are recorded. */
void note_untraced_interrupts(struct table *table, const struct query *query);
/* Notes that idle threads have no names. */
void note_idle(struct table *table, const struct query *query);
/* Notes that system calls go by number, as the trace does not say what machine it is from. */
void note_unnamed_syscalls(struct table *table, const struct query *query,
			   const struct syscall_names *names);

/* Fails, and says what to record, if the trace has no event of these kinds. */
bool need_events(const struct query *query, kind_set kinds, const char *what, const char *advice,
		 GError **err);
/* Fails in the same way if the trace has no wake-ups. */
bool need_wakeups(const struct query *query, GError **err);
/* Fails in the same way if the trace cannot show waits for a CPU. */
bool need_waits(const struct query *query, GError **err);
