/* A CPU from one slice to the next (rules 2 and 3). */
#include "lib/sched/model.h"

/* Rule 7. */
G_GNUC_NO_INLINE static ticks
emit_up_to_resume(struct sched *sched, uint16_t number, unsigned type, struct range whole)
{
	const struct thread *curr = sched->cpus[number].curr;
	const struct range suspended = suspended_part(sched, whole);

	if (!range_length(suspended))
		return whole.begin;
	emit(sched, type, (struct range){ whole.begin, suspended.begin }, curr, number);
	emit(sched, SPAN_NO_DATA, suspended, curr, number)->flags = SPAN_SUSPENDED;
	return suspended.end;
}

/* Rule 7. Returns where the rest of a slice without data begins. */
G_GNUC_NO_INLINE static ticks
emit_up_to_online(struct sched *sched, uint16_t number, struct range whole)
{
	const struct range offline = range_clip(sched->cpus[number].last_offline, whole);

	if (!range_length(offline) || sched->cpus[number].curr)
		return whole.begin;
	if (whole.begin < offline.begin)
		emit(sched, SPAN_NO_DATA, (struct range){ whole.begin, offline.begin }, NULL,
		     number);
	emit(sched, SPAN_NO_DATA, offline, NULL, number)->flags = SPAN_OFFLINE;
	return offline.end;
}

static void
emit_slice(struct sched *sched, uint16_t number, ticks end, bool known)
{
	/* By whether the trace was filtered, and whether the thread is an idle one. */
	static const uint8_t types[2][2] = { { SPAN_BUSY, SPAN_IDLE },
					     { SPAN_BUSY, SPAN_NO_DATA } };
	const struct cpu *cpu = &sched->cpus[number];
	const unsigned type = known && !cpu->curr->pid_filter.filtered_out
				      ? types[sched->caps.filtered][cpu->curr->idle]
				      : SPAN_NO_DATA;
	struct range whole = { known || cpu->switched ? cpu->since : sched->first, end };

	if (G_UNLIKELY(sched->has_gaps))
		whole.begin = emit_up_to_resume(sched, number, type, whole);
	if (G_UNLIKELY(!known))
		whole.begin = emit_up_to_online(sched, number, whole);
	emit(sched, type, whole, cpu->curr, number);
}

/* The slice did not end as it should, so neither it nor its thread's span is known. */
G_GNUC_NO_INLINE static void
abandon_slice(struct sched *sched, uint16_t number, ticks now)
{
	struct cpu *cpu = &sched->cpus[number];

	if (cpu->lost)
		missing_note_gap(sched, (struct range){ MAX(cpu->since, cpu->online_since), now },
				 true);
	if (cpu->curr && !cpu->seen_elsewhere)
		thread_mark_unknown(sched, cpu->curr);
	emit_slice(sched, number, now, false);
}

bool
cpu_end_slice(struct sched *sched, uint16_t number, const struct thread *prev, ticks now)
{
	const struct cpu *cpu = &sched->cpus[number];
	const bool is_curr = prev && prev == cpu->curr;

	if (G_LIKELY(is_curr && !cpu->lost && !cpu->seen_elsewhere)) {
		emit_in_kernel(sched, prev, now);
		emit_slice(sched, number, now, true);
		return true;
	}

	/* Clocks may differ a little, so that it seems to come before it leaves. */
	const bool moved_on = is_curr && cpu->seen_elsewhere &&
			      (prev->died || prev->status.state == STATE_RUNNING);

	sched->cpu_count = MAX(sched->cpu_count, number + 1U);
	abandon_slice(sched, number, now);
	return !moved_on;
}

void
cpu_begin_slice(struct sched *sched, uint16_t number, struct thread *expected, struct thread *next,
		ticks now)
{
	struct cpu *cpu = &sched->cpus[number];
	struct thread *prev = expected ? expected : cpu->curr;

	if (G_UNLIKELY(cpu->depth | sched->preempted_softirqs))
		interrupts_switch(sched, number, prev, next, now);
	if (prev)
		cpu->left[prev->idle] = now;
	if (!expected) {
		cpu->first_switch = cpu->switches ? cpu->first_switch : now;
		cpu->switched = true;
		cpu->lost = cpu->seen_elsewhere = false;
	}
	cpu->switches++;
	cpu->curr = next;
	cpu->since = now;
	cpu->has_idled |= next && next->idle;
}

G_GNUC_NO_INLINE void
cpu_judge_unknown(struct sched *sched, uint16_t number)
{
	struct cpu *cpu = &sched->cpus[number];

	if (!cpu->curr || cpu->seen_elsewhere)
		return;
	if (sched->verdicts.unknown)
		sched->verdicts.unknown(sched->verdicts.self, NULL, number);
	thread_mark_unknown(sched, cpu->curr);
	cpu->seen_elsewhere = true;
}

void
cpu_assume_running(struct sched *sched, uint16_t number, struct thread *thread, ticks since)
{
	struct cpu *cpu = &sched->cpus[number];

	if (sched->verdicts.assumed)
		sched->verdicts.assumed(sched->verdicts.self, thread, number, since);
	if (since > sched->first)
		emit_slice(sched, number, since, false);
	sched->cpu_count = MAX(sched->cpu_count, number + 1U);
	cpu->curr = thread;
	cpu->since = since;
	cpu->switched = true;
	cpu->has_idled |= thread->idle;
	thread->born = since;
	thread->kernel_since = MAX(thread->kernel_since, since);
	thread->status.seen = true;
	thread->status.state = STATE_RUNNING;
	thread->status.since = since;
	thread->status.cpu = number;
	thread->status.wake = thread->status.wake == WAKE_BEGUN ? WAKE_EARLY : WAKE_NONE;
}

ticks
cpu_recorded_until(const struct sched *sched, uint16_t number, ticks since, ticks last)
{
	if (number == CPU_NONE || !sched->stopped_cpus[number])
		return MIN(last, MAX(sched->kernel_end, since));

	const ticks until = MAX(sched->cpus[number].last_event, since);

	return is_unrecorded(sched, number, (struct range){ since, until }) ? since : until;
}

void
cpu_finish(struct sched *sched, uint16_t number, ticks last)
{
	const struct cpu *cpu = &sched->cpus[number];

	if (!cpu->curr || cpu->lost || cpu->seen_elsewhere) {
		abandon_slice(sched, number, last);
		return;
	}

	const ticks until = cpu_recorded_until(sched, number, cpu->since, last);

	emit_slice(sched, number, until, true);
	if (until < last)
		emit(sched, SPAN_NO_DATA, (struct range){ until, last }, cpu->curr, number)->flags =
			until > cpu->since ? SPAN_AFTER_STOP : 0;
}
