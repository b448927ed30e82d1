/*
 * The evidence that events are missing (rules 3 and 4). partial.c weighs it.
 *
 * A loss that the trace marks, or a break in a CPU's chain of switches, says where the gap is. A
 * contradiction says only that something is missing, as when a thread is woken twice and does not
 * run between:
 *
 *	CPU 0   wakes alpha ............................ wakes alpha
 *	CPU 1               (alpha runs and sleeps here, unrecorded)
 */
#include "lib/sched/model.h"

/* These prove all that more would. */
#define MAX_CONTRADICTIONS 65536

static bool
is_gathering(const struct sched *sched)
{
	return !sched->caps.is_complete && judges_evidence(sched);
}

G_GNUC_NO_INLINE void
missing_note_gap(struct sched *sched, struct range gap, bool marked)
{
	if (is_gathering(sched))
		gaps_add(&sched->missing.gaps, gap);
	if (is_gathering(sched) && marked)
		gaps_add(&sched->missing.losses, gap);
}

void
missing_note_break(struct sched *sched, const struct cpu *cpu, struct thread *prev,
		   struct thread *next, ticks now)
{
	sched->seen_caps.broken_switches++;
	missing_note_gap(sched, (struct range){ cpu->since, now }, false);
	cpu->curr->pid_filter.broken = true;
	if (prev)
		prev->pid_filter.broken = true;
	if (next)
		next->pid_filter.came_at_break++;
}

G_GNUC_NO_INLINE void
missing_note_contradiction(struct sched *sched, const struct thread *thread, ticks now)
{
	const struct thread_status *status = &thread->status;
	const bool queued = thread_is_queued(thread);
	struct contradiction found = {
		.range = { queued ? runqueue_since(thread) : status->since, now },
		.cpu = queued ? status->runqueue : status->cpu,
	};

	if (!is_gathering(sched) || thread->idle)
		return;
	/* If the CPU has switched for most of that time, the thread ran on some other one. */
	if (found.cpu != CPU_NONE && (queued || status->state == STATE_RUNNING) &&
	    sched->cpus[found.cpu].since <= now - range_length(found.range) / 2)
		found.suspect =
			(struct range){ MAX(sched->cpus[found.cpu].since, found.range.begin), now };
	if (!sched->missing.contradictions)
		sched->missing.contradictions = g_array_new(FALSE, FALSE, sizeof(found));
	if (sched->missing.contradictions->len < MAX_CONTRADICTIONS ||
	    (range_length(found.suspect) > sched->pass.millisecond &&
	     sched->missing.contradictions->len < 4 * MAX_CONTRADICTIONS))
		g_array_append_val(sched->missing.contradictions, found);
}

G_GNUC_NO_INLINE void
missing_contradict(struct sched *sched, struct thread *thread, ticks now)
{
	missing_note_contradiction(sched, thread, now);
	thread_mark_unknown(sched, thread);
}

/* Some events fire between a switch and the next thread's start, and a guest may stall there. */
static bool
is_still_leaving(const struct sched *sched, const struct thread *thread, const struct event *event)
{
	return thread->status.cpu == event->cpu &&
	       event->time - sched->cpus[event->cpu].since < 200 * sched->pass.millisecond;
}

G_GNUC_NO_INLINE void
missing_check_context(struct sched *sched, const struct event *event)
{
	struct thread *thread = idmap_get(&sched->by_id, event->task);

	/* Until a CPU's first switch, a thread that was woken may be running there. */
	if (!thread || thread->idle || thread->died || !thread->status.seen ||
	    thread->status.state == STATE_UNKNOWN || thread_runs_on(thread, event->cpu) ||
	    thread_runs_on(thread, CPU_NONE) || !judges_evidence(sched) ||
	    event->flags & EVENT_OUTSIDE)
		return;
	if (!(KIND(event->kind) & (KINDS_READYING | KINDS_SYSCALL | KIND(EVENT_MARK))) &&
	    (!event->type || is_still_leaving(sched, thread, event)))
		return;
	if (sched->cpus[event->cpu].switched)
		missing_note_contradiction(sched, thread, event->time);
	thread_judge_unknown(sched, thread);
	cpu_judge_unknown(sched, event->cpu);
}

/* Each CPU's idle thread has a name of its own. */
void
missing_note_running(struct sched *sched, const struct event *event, bool comes)
{
	struct missing_events *missing = &sched->missing;
	const uint64_t key = event->task == TASK_IDLE ? ~(uint64_t)event->task_name : event->task;

	if (!is_gathering(sched) || event->task == TASK_NONE)
		return;

	ticks *since = idmap_get(&missing->running, key);

	if (!since)
		idmap_set(&missing->running, key, since = g_new0(ticks, 1));
	missing->running_count += (size_t)comes - (*since != 0);
	missing->most_running = MAX(missing->most_running, missing->running_count);
	*since = comes ? event->time + 1 : 0;
}

/* Without CPU numbers, a loss may have begun at the last switch of any CPU. */
static ticks
earliest_unplaced_switch(struct sched *sched, ticks now)
{
	struct missing_events *missing = &sched->missing;
	ticks earliest = missing->running_count < missing->most_running ? missing->last_loss : now;

	for (size_t i = 0; i < missing->running.capacity; i++) {
		const ticks *since = missing->running.slots[i].value;

		if (since && *since)
			earliest = MIN(earliest, *since - 1);
	}
	idmap_clear(&missing->running, g_free);
	missing->running_count = 0;
	missing->last_loss = now;
	return MAX(earliest, sched->first);
}

void
handle_loss(struct sched *sched, const struct event *event)
{
	if (event->cpu == CPU_NONE) {
		const ticks begin = earliest_unplaced_switch(sched, event->time);

		missing_note_gap(sched,
				 (struct range){ MIN(begin, sched->latest_switch), event->time },
				 true);
		/* An excerpt states its source's gaps, but not the damage that it has had since. */
		if (!sched->caps.is_complete && sched->snapshot.is_excerpt && !event->type)
			gaps_add(&sched->missing.losses,
				 (struct range){ sched->latest_switch, event->time });
		for (size_t i = 0; i < sched->cpu_count; i++) {
			sched->cpus[i].lost = sched->cpus[i].switched;
			sched->cpus[i].depth = 0;
		}
		return;
	}

	struct cpu *cpu = &sched->cpus[event->cpu];

	cpu->lost = cpu->switched;
	cpu->depth = 0;
	if (!cpu->switched) /* its buffer was overwritten, and begins only here */
		missing_note_gap(
			sched, (struct range){ MAX(sched->first, cpu->online_since), event->time },
			true);
}

void
missing_clear(struct sched *sched)
{
	struct missing_events *missing = &sched->missing;

	gaps_clear(&missing->gaps);
	gaps_clear(&missing->losses);
	g_clear_pointer(&missing->contradictions, g_array_unref);
	idmap_clear(&missing->running, g_free);
	memset(missing, 0, sizeof(*missing));
}
