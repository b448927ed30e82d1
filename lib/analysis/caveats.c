#include "lib/analysis/caveats.h"

#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/base/put.h"

char *
lost_text(const struct sched_facts *facts)
{
	if (!facts->losses)
		return NULL;

	GString *text = g_string_new(facts->uncounted_losses ? "at least " : "");

	append_counted(text, facts->lost_events, "event", "events");
	return g_string_free(text, FALSE);
}

static bool
lacks_a_pid(const struct sched *sched)
{
	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread *thread = sched_thread(sched, i);

		if (thread->pid == PID_NONE && thread->run_overall && !thread->idle)
			return true;
	}
	return false;
}

void
note_gaps(struct table *table, const struct query *query)
{
	const struct sched_facts *facts = sched_facts(query_sched(query));
	g_autofree char *lost = lost_text(facts);

	if (lost)
		table_note(table,
			   "The trace lost %s; waits and sleeps across a loss count as unknown.",
			   lost);
	if (query_filter(query)->pids && lacks_a_pid(query_sched(query)))
		table_note(table,
			   "The process of some threads is unknown, and --pid leaves them out.");
	if (facts->broken_switches)
		table_note(table, "Switches are missing in %" PRIu64 " place%s; %s.",
			   facts->broken_switches, facts->broken_switches == 1 ? "" : "s",
			   facts->filtered ? "the trace was filtered, so idle time is unknown too"
					   : "the time there counts as unknown");
}

void
note_waits(struct table *table, const struct query *query)
{
	const struct sched_facts *facts = sched_facts(query_sched(query));

	if (facts->garbled_states)
		table_note(table, "This kernel misreported why threads left their CPUs, as some "
				  "from 4.14 did, so that time is off.");
	if (!tells_waits(facts))
		table_note(table, "The trace has no wake-ups and does not mark preemption, so "
				  "waits are unknown.");
	else if (!facts->has_wakeups)
		table_note(table, "The trace has no wake-ups: waits are after preemption only, and "
				  "other time away from the CPU is called off.");
}

void
note_wakers(struct table *table, const struct query *query)
{
	if (sched_facts(query_sched(query))->hides_interrupts)
		table_note(table, "The trace does not mark every interrupt, so a waker may be only "
				  "the thread that a timer interrupted.");
}

void
note_idle(struct table *table, const struct query *query)
{
	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++) {
		if (query_shows_cpu(query, cpu) && !query_knows_busy(query, cpu)) {
			table_note(table,
				   "Idle threads have no names here, so busy time is unknown; name "
				   "them with --idle ID,...");
			return;
		}
	}
}

void
note_unnamed_syscalls(struct table *table, const struct query *query,
		      const struct syscall_names *names)
{
	if (!names->architecture && names->by_number.count &&
	    !trace_info(query_trace(query))->ids_are_addresses)
		table_note(
			table,
			"The trace does not say which machine it is from; without --machine x86_64 "
			"or the like, system calls go by number and futexes are not found.");
}

bool
need_events(const struct query *query, kind_set kinds, const char *what, const char *advice,
	    GError **err)
{
	return sched_facts(query_sched(query))->kinds & kinds ||
	       fail(err, "%s: no %s in this trace; on Linux, record %s", query_path(query), what,
		    advice);
}

bool
need_wakeups(const struct query *query, GError **err)
{
	return need_events(query, KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP), "wake-ups",
			   "sched:sched_waking, sched_wakeup and sched_wakeup_new (-e sched)", err);
}

bool
need_waits(const struct query *query, GError **err)
{
	return query_need_switches(query, err) &&
	       (tells_waits(sched_facts(query_sched(query))) || need_wakeups(query, err));
}
