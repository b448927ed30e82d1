/* sched_switch, and the halves of a switch that perf records: who leaves a CPU, and who comes. */
#include "lib/sched/model.h"

/* Puts a thread's part in a switch on its span that has just ended, or else on one of its own. */
static inline void
count_switch(struct sched *sched, struct raw_span *ended, const struct thread *thread,
	     unsigned part, uint16_t cpu, ticks now)
{
	if (G_UNLIKELY(!ended))
		ended = emit(sched, SPAN_NOTHING, (struct range){ now, now }, thread, cpu);
	ended->ends_with = (uint8_t)part;
	ended->switch_cpu = cpu;
}

/* Either thread is NULL where it is not known. */
struct context_switch {
	struct thread *prev, *next;
	enum prev_state prev_state;
	uint16_t cpu;
	ticks time;
	bool counts_out, counts_in; /* the trace has an event for this half */
	bool is_expected;	    /* see leaves_as_expected() */
};

/* Whether the thread has run since the CPU's last switch, and nothing casts doubt on that. */
static inline bool
leaves_as_expected(const struct sched *sched, const struct thread *prev, uint16_t number)
{
	const struct cpu *cpu = &sched->cpus[number];

	return G_LIKELY(!cpu->lost && !cpu->seen_elsewhere) && G_LIKELY(!sched->has_gaps) &&
	       G_LIKELY(thread_runs_on(prev, number)) && G_LIKELY(prev->status.since == cpu->since);
}

static inline void
context_switch(struct sched *sched, struct context_switch sw)
{
	static const uint8_t parts[] = {
		[PREV_UNKNOWN] = SWITCH_OUT_UNKNOWN,	   [PREV_VOLUNTARY] = SWITCH_OUT_VOLUNTARY,
		[PREV_PREEMPTED] = SWITCH_OUT_INVOLUNTARY, [PREV_SLEEPING] = SWITCH_OUT_VOLUNTARY,
		[PREV_BLOCKED] = SWITCH_OUT_VOLUNTARY,	   [PREV_STOPPED] = SWITCH_OUT_VOLUNTARY,
		[PREV_DEAD] = SWITCH_OUT_VOLUNTARY,
	};
	struct raw_span *ended = NULL;

	if (sw.cpu == CPU_NONE && sw.prev && thread_runs_on(sw.prev, CPU_NONE))
		emit_in_kernel(sched, sw.prev, sw.time);
	if (sw.is_expected ||
	    ((sw.cpu == CPU_NONE || cpu_end_slice(sched, sw.cpu, sw.prev, sw.time)) && sw.prev)) {
		ended = (sw.is_expected ? thread_emit_run : thread_end_run)(sched, sw.prev, sw.cpu,
									    sw.time);
		thread_switch_out(sched, sw.prev, sw.prev_state, sw.cpu, sw.time);
	}
	if (sw.counts_out)
		count_switch(sched, ended, sw.prev, parts[sw.prev_state], sw.cpu, sw.time);
	if (G_LIKELY(sw.next)) {
		/* A thread that hands the CPU to itself as it dies comes back as another life. */
		if (G_UNLIKELY(sw.next->died))
			sw.next = thread_next_life(sched, sw.next);
		ended = thread_switch_in(sched, sw.next, sw.cpu, sw.time);
		if (sw.counts_in)
			count_switch(sched, ended, sw.next,
				     SWITCH_IN + (unsigned)sw.next->status.migrated, sw.cpu,
				     sw.time);
	}
	if (G_LIKELY(sw.cpu != CPU_NONE))
		cpu_begin_slice(sched, sw.cpu, sw.is_expected ? sw.prev : NULL, sw.next, sw.time);
	sched->latest_switch = sw.time;
}

void
slice_open(struct sched *sched, struct thread *next, uint16_t cpu, ticks now)
{
	if (!thread_runs_on(next, cpu))
		context_switch(sched,
			       (struct context_switch){ .next = next, .cpu = cpu, .time = now });
}

void
slice_close(struct sched *sched, struct thread *prev, enum prev_state state, uint16_t cpu,
	    ticks now)
{
	context_switch(sched, (struct context_switch){
				      .prev = prev, .prev_state = state, .cpu = cpu, .time = now });
}

/*
 * Rule 2: where nothing was overwritten, the first thread to leave a CPU has run there all along.
 */
G_GNUC_NO_INLINE static void
check_first_switch(struct sched *sched, uint16_t number, struct thread *prev, ticks now)
{
	const struct range before = { MIN(sched->first_switch, now), now };

	sched->first_switch = before.begin;
	if (sched->pass.never_overwritten && judges_evidence(sched) && range_length(before) &&
	    prev && !prev->status.seen && !sched->caps.partial &&
	    !sched->cpus[number].online_since && !is_in_gap(sched, before))
		cpu_assume_running(sched, number, prev, before.begin);
}

/* Rules 3 and 4: a whole switch shows whether events are missing before it. */
static inline void
check_chain(struct sched *sched, const struct context_switch *sw)
{
	const struct cpu *cpu = &sched->cpus[sw->cpu];

	if (G_UNLIKELY(!cpu->switched))
		check_first_switch(sched, sw->cpu, sw->prev, sw->time);
	else if (G_UNLIKELY(sw->prev != cpu->curr) && cpu->curr && !cpu->lost)
		missing_note_break(sched, cpu, sw->prev, sw->next, sw->time);
	else if (is_unrecorded(sched, sw->cpu, (struct range){ cpu->since, sw->time }))
		cpu_judge_unknown(sched, sw->cpu);
}

static inline void
take_switch(struct sched *sched, const struct event *event, struct thread *prev,
	    struct thread *next, uint16_t cpu, bool is_expected)
{
	const struct context_switch sw = { prev, next,	      prev_state_of(sched, event),
					   cpu,	 event->time, true,
					   true, is_expected };

	sched->last_prev = prev;
	sched->switch_counts[event->sw.prev_state][event->sw.prev == TASK_IDLE]
			    [event->sw.next == TASK_IDLE]++;
	if (prev) {
		thread_describe(sched, prev, event->sw.prev_comm, event->sw.prev_tgid);
		prev->status.top_prio = MIN(prev->status.top_prio, event->sw.prev_prio);
	}
	if (next) {
		thread_describe(sched, next, event->sw.next_comm, PID_NONE);
		/* A wait whose priority changed unrecorded is given the lower one. */
		if (G_UNLIKELY(next->status.prio != event->sw.next_prio) &&
		    (next->status.prio == PRIORITY_UNKNOWN ||
		     next->status.prio < event->sw.next_prio))
			next->status.prio = event->sw.next_prio;
	}
	if (prev && next) {
		prev->pid_filter.switches[next->idle]++;
		next->pid_filter.switches[prev->idle]++;
	}
	if (cpu == CPU_NONE)
		missing_note_running(sched, event, false);
	else if (event->kind == EVENT_SWITCH && !is_expected)
		check_chain(sched, &sw);
	context_switch(sched, sw);
	if (prev && event->sw.prev_prio != PRIORITY_UNKNOWN)
		prev->status.prio = event->sw.prev_prio;
	if (next)
		next->status.prio = next->status.top_prio = event->sw.next_prio;
	if (sched->pass.needs & NEEDS_THROTTLING && cpu != CPU_NONE)
		throttling_note_switch(sched, cpu, prev, next, sw.time);
	note_recorded(sched, cpu, sw.time);
	if (G_UNLIKELY(sched->pass.needs & NEEDS_STACKS))
		stacks_note_switch(sched, event);
}

G_GNUC_NO_INLINE __attribute__((flatten)) void
handle_any_switch(struct sched *sched, const struct event *event)
{
	const uint16_t cpu = event->cpu;
	struct thread *const curr = (struct thread *)sched_running(sched, cpu);
	struct thread *prev = cpu == CPU_NONE ? NULL : sched->cpus[cpu].curr;

	if (event->sw.prev == TASK_NONE)
		prev = curr;
	else if (!prev || prev->id != event->sw.prev)
		prev = thread_lookup_live(sched, event->sw.prev, cpu);

	struct thread *next =
		event->kind == EVENT_SWITCH ? thread_lookup_live(sched, event->sw.next, cpu) : NULL;

	/* Without a CPU's number, where the next thread runs is not recorded. */
	take_switch(sched, event, prev, cpu == CPU_NONE ? NULL : next, cpu,
		    prev && prev == curr && !sched->unrecorded &&
			    leaves_as_expected(sched, prev, cpu));
}

/* The usual switch is compiled apart, with the tests for all else folded away. */
__attribute__((flatten)) void
handle_switch(struct sched *sched, const struct event *restrict event, struct thread *hint)
{
	const uint16_t cpu = event->cpu;
	struct thread *const curr = G_LIKELY(cpu != CPU_NONE) ? sched->cpus[cpu].curr : NULL;

	if (G_LIKELY(curr) && G_LIKELY(curr->id == event->sw.prev) && G_LIKELY(is_living(hint)) &&
	    G_LIKELY(!sched->unrecorded) && leaves_as_expected(sched, curr, cpu))
		take_switch(sched, event, curr, hint, cpu, true);
	else
		handle_any_switch(sched, event);
}

void
handle_switch_in(struct sched *sched, const struct event *event)
{
	struct thread *next = thread_lookup_live(sched, event->task, event->cpu);

	if (!next)
		return;
	thread_describe(sched, next, event->task_name, event->pid);
	if (sched_running(sched, event->cpu) == next && !sched->cpus[event->cpu].seen_elsewhere)
		return; /* the other half of this switch has said so */
	if (event->cpu == CPU_NONE)
		missing_note_running(sched, event, true);
	context_switch(sched, (struct context_switch){ .next = next,
						       .cpu = event->cpu,
						       .time = event->time,
						       .counts_in = true });
	if (event->sw.next_prio != PRIORITY_UNKNOWN)
		next->status.prio = next->status.top_prio = event->sw.next_prio;
}
