/* What an excerpt states at its start, to put the model where it stood in the source. */
#include "lib/export/excerpt/parts.h"

static void
write_gaps(const struct excerpt *excerpt)
{
	const struct gaps *gaps = &excerpt->sched->gaps;

	for (size_t i = 0;
	     i < gaps->count && gaps->ranges[i].begin < excerpt->selection->window.end; i++) {
		/* A span that reaches the window across earlier gaps crosses the last of them. */
		if (i + 1 < gaps->count && gaps->ranges[i + 1].end < excerpt->now)
			continue;
		excerpt_snapshot(excerpt, SNAP_GAP_BEGIN, NULL, CPU_NONE, gaps->ranges[i].begin, 0);
		excerpt_snapshot(excerpt, SNAP_GAP_END, NULL, CPU_NONE, gaps->ranges[i].end, 0);
	}
	for (size_t i = 0; i < excerpt->sched->suspends.count; i++) {
		const struct range suspend = excerpt->sched->suspends.ranges[i];

		excerpt_snapshot(excerpt, SNAP_GAP_BEGIN, NULL, CPU_NONE, suspend.begin, 0);
		excerpt_snapshot(excerpt, SNAP_SUSPENDED, NULL, CPU_NONE, suspend.end, 0);
	}
}

static void
write_holds(const struct excerpt *excerpt, const struct thread *thread)
{
	for (uint16_t number = 0; number < (uint16_t)excerpt->sched->cpu_count; number++) {
		const struct cpu *cpu = &excerpt->sched->cpus[number];

		if (cpu->curr == thread && keeps_on(excerpt, thread, number))
			excerpt_snapshot(excerpt, SNAP_HOLDS, thread, number, cpu->since,
					 (cpu->lost ? HOLDS_LOST : 0) |
						 (cpu->seen_elsewhere ? HOLDS_EVICTED : 0));
	}
}

static int32_t
details_of(const struct thread_status *status)
{
	return status->state | status->wake << SINCE_WAKE_SHIFT |
	       (status->seen ? 0 : SINCE_UNSEEN) | (status->newborn ? SINCE_NEWBORN : 0) |
	       (status->dies_at_switch_out ? SINCE_DOOMED : 0) |
	       (status->exiting ? SINCE_EXITING : 0) |
	       (status->runqueue_known ? SINCE_RUNQUEUE_KNOWN : 0) |
	       (status->awaits_waking ? SINCE_AWAITS_WAKING : 0);
}

static void
write_thread(struct excerpt *excerpt, const struct thread *thread)
{
	const struct thread_status *status = &thread->status;
	const struct thread_entry *entry = &excerpt->entries[thread->index];
	const bool waking = status->wake != WAKE_NONE || status->runqueue != status->cpu;
	const bool present = !thread->succeeded;

	if (!entry->held && !(present && (status->seen || waking || status->exiting))) {
		/* A recording names a thread only once. */
		if (excerpt->is_last_state && present && thread->name && !thread->idle) {
			excerpt_snapshot_name(excerpt, thread, thread->name);
			excerpt_snapshot_priority(excerpt, thread, thread->status.own_prio);
		}
		return;
	}
	if (entry->held || !thread->idle)
		excerpt_snapshot(excerpt, SNAP_SINCE, thread, status->cpu, status->since,
				 details_of(status) | (thread->died ? SINCE_DIED : 0));
	if (waking && !thread->died && !thread->idle)
		excerpt_snapshot(excerpt, SNAP_WAKING, thread, status->runqueue,
				 status->wake == WAKE_DONE ? status->since : status->woken, 0);
	if (status->wake != WAKE_NONE && !thread->died && !thread->idle) {
		excerpt_snapshot_waker(excerpt, &thread->waker, is_living(thread->waker.thread));
		excerpt_snapshot(excerpt, SNAP_WOKEN, thread, CPU_NONE, TICKS_MAX, 0);
	}
	if (!thread->died && !thread->idle && status->state != STATE_RUNNING)
		excerpt_write_stack(excerpt, thread,
				    thread->stack ? thread->stack : thread->caller);
	for (size_t i = 0; thread->migrations && i < thread->migrations->len; i++) {
		const struct migration *migration =
			&g_array_index(thread->migrations, struct migration, i);

		excerpt_snapshot(excerpt, SNAP_MOVED, thread, migration->orig_cpu, migration->time,
				 0);
	}
	if (thread->id != TASK_IDLE)
		excerpt_snapshot_name(excerpt, thread, name_now(excerpt, thread));
	excerpt_snapshot_priority(excerpt, thread, thread->status.own_prio);
	if (entry->held)
		write_holds(excerpt, thread);
	if (!present)
		excerpt_snapshot(excerpt, SNAP_SUCCEEDED, thread, CPU_NONE, TICKS_MAX, 0);
}

static void
write_threads(struct excerpt *excerpt)
{
	const struct sched *sched = excerpt->sched;

	for (size_t i = 0; i < excerpt->entry_count; i++) {
		const struct thread *thread = sched_thread(sched, i);
		struct thread_entry *entry = &excerpt->entries[i];

		if (thread->idle)
			entry->kept = !excerpt->selection->threads;
		else if (excerpt->is_last_state)
			entry->kept = entry->held ||
				      (is_living(thread) &&
				       !(excerpt->is_gone && excerpt->is_gone(thread->id)));
		else if ((thread->died && !entry->held) || excerpt->selection->cpus)
			entry->kept = entry->listed;
		else
			entry->kept = selects_thread(excerpt->selection, thread->index);
		if (entry->kept)
			write_thread(excerpt, thread);
	}
}

static void
write_cpus(struct excerpt *excerpt)
{
	for (uint16_t number = 0; number < MAX_CPUS; number++) {
		const struct cpu *cpu = &excerpt->sched->cpus[number];

		if (excerpt->selection->cpus ? excerpt->selection->cpus[number]
					     : excerpt->pass.query->has_events[number])
			excerpt_snapshot(excerpt, SNAP_CPU, NULL, number, TICKS_MAX,
					 cpu->has_idled);
		if (cpu->curr && cpu->curr->index < excerpt->entry_count)
			excerpt->entries[cpu->curr->index].held = true;
	}
}

/* An idle state or a frequency that the window's start cuts begins there. */
static void
write_power_states(const struct excerpt *excerpt)
{
	for (uint16_t number = 0; number < MAX_CPUS; number++) {
		const struct cpu *cpu = &excerpt->sched->cpus[number];
		const struct frequency_entry *frequency = &excerpt->frequencies[number];

		if (!selects_cpu(excerpt->selection, number) || cpu->offline)
			continue;
		if (frequency->khz > 0 &&
		    !is_in_gap(excerpt->sched, (struct range){ frequency->since, excerpt->now }))
			excerpt_write_power(excerpt, EVENT_CPU_FREQUENCY, number, frequency->khz);
		if (cpu->idle_state_since && cpu->idle_state_since >= cpu->since && !cpu->lost)
			excerpt_write_power(excerpt, EVENT_CPU_IDLE, number, cpu->idle_state);
	}
}

void
excerpt_begin(struct excerpt *excerpt)
{
	const struct sched *sched = excerpt->sched;
	struct trace_caps caps = sched->caps;

	excerpt->stage = INSIDE;
	excerpt->now = excerpt->is_last_state
			       ? excerpt->extent.end
			       : MAX(excerpt->selection->window.begin, excerpt->extent.begin);
	caps.has_idle &= !excerpt->selection->threads;
	excerpt_snapshot(excerpt, excerpt->is_last_state ? SNAP_RESUMED : SNAP_EXCERPT, NULL,
			 CPU_NONE, excerpt->selection->window.end,
			 caps_to_bits(sched, &caps) |
				 (excerpt->selection->cpus ? CAP_SOME_CPUS : 0));
	excerpt_snapshot(excerpt, SNAP_RECORDED, NULL, CPU_NONE, TICKS_MAX,
			 kinds_to_bits(caps.kinds));
	write_gaps(excerpt);
	write_cpus(excerpt);
	write_threads(excerpt);
	outside_write_earlier(excerpt);
	write_power_states(excerpt);
}
