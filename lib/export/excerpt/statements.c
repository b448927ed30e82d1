/* The statements that an excerpt makes at either end, or on the way. */
#include "lib/export/excerpt/parts.h"
#include "lib/sched/cgroups.h"
#include "lib/trace/cgroup_path.h"

static struct event
snapshot_event(const struct excerpt *excerpt, enum snapshot_word snap, const struct thread *thread,
	       uint16_t cpu, int32_t details)
{
	struct event event = event_at(NULL, EVENT_SNAPSHOT, excerpt->now, CPU_NONE);

	details |= cpu == CPU_NONE ? 0 : (cpu + 1) << CPU_SHIFT;
	event.other_name = excerpt->words[snap];
	event.task = thread ? thread->id : TASK_NONE;
	event.number = details ? details : -1;
	/* A CPU is shown if it has events, and so is one that is quiet in the window. */
	if (snap == SNAP_CPU && excerpt->pass.query->has_events[cpu])
		event.cpu = cpu;
	return event;
}

void
excerpt_snapshot(const struct excerpt *excerpt, enum snapshot_word snap,
		 const struct thread *thread, uint16_t cpu, ticks time, int32_t details)
{
	struct event event = snapshot_event(excerpt, snap, thread, cpu, details);

	event.count = time;
	put(excerpt, &event);
}

static void
keep_cgroup(struct excerpt *excerpt, name_id path)
{
	for (; path && !keeps_cgroup(excerpt, path); path = cgroup_parent(path))
		idmap_set(&excerpt->cgroups, path, excerpt);
}

static void
write_cgroups(struct excerpt *excerpt, const struct thread *thread)
{
	struct event event = snapshot_event(excerpt, SNAP_CGROUP, thread, CPU_NONE, 0);

	for (size_t i = 0; thread->cgroups && i < thread->cgroups->len; i++) {
		event.count = membership_at(thread->cgroups, i)->since;
		event.task_name = membership_at(thread->cgroups, i)->path;
		if (event.count >= excerpt->selection->window.end)
			break;
		put(excerpt, &event);
		keep_cgroup(excerpt, event.task_name);
	}
}

void
excerpt_snapshot_priority(const struct excerpt *excerpt, const struct thread *thread, priority own)
{
	if (MIN(thread->status.prio, own) != PRIORITY_UNKNOWN && thread->id != TASK_IDLE)
		excerpt_snapshot(excerpt, SNAP_PRIORITY, thread, CPU_NONE, TICKS_MAX,
				 thread->status.prio | own << OWN_SHIFT);
}

void
excerpt_snapshot_name(struct excerpt *excerpt, const struct thread *thread, name_id name)
{
	struct thread_entry *entry = &excerpt->entries[thread->index];
	struct event event =
		snapshot_event(excerpt, SNAP_NAMED, thread, CPU_NONE,
			       (thread->idle ? NAMED_IDLE : 0) |
				       (thread->pid_filter.filtered_out ? NAMED_FILTERED_OUT : 0));

	event.task_name = entry->written_name = name;
	event.pid = entry->pid;
	entry->named = true;
	put(excerpt, &event);
	if (!entry->has_cgroups)
		write_cgroups(excerpt, thread);
	entry->has_cgroups = true;
}

void
excerpt_write_loss(const struct excerpt *excerpt, uint16_t cpu)
{
	const struct event gap = event_loss(excerpt->now, cpu, 0);

	put(excerpt, &gap);
}

void
excerpt_write_stack(const struct excerpt *excerpt, const struct thread *thread, stack_id stack)
{
	struct event event = event_at(NULL, EVENT_STACK, excerpt->now, CPU_NONE);

	event.task = thread->id;
	if (stack)
		put_with_stack(excerpt, event, stack, 0);
}

void
excerpt_snapshot_waker(const struct excerpt *excerpt, const struct waker *waker, bool id_is_current)
{
	const struct thread *thread = id_is_current && !waker->is_interrupt ? waker->thread : NULL;
	struct event event = snapshot_event(
		excerpt, SNAP_WAKER, thread, waker->cpu,
		waker->is_interrupt
			? WAKER_IS_INTERRUPT | (int32_t)waker->interrupt.kind << WAKER_KIND_SHIFT
			: 0);

	event.count = waker->time;
	if (waker->is_interrupt) {
		event.task_name = waker->interrupt.name;
		event.pid = waker->interrupt.number;
	} else if (thread && !thread->idle) {
		event.task_name = thread->last_name;
	}
	put_with_stack(excerpt, event, waker->stack, 0);
}

void
excerpt_write_power(const struct excerpt *excerpt, enum event_kind kind, uint16_t cpu,
		    int32_t state)
{
	struct event event = event_at(NULL, kind, excerpt->now, CPU_NONE);

	event.power.cpu = cpu;
	event.power.state = state;
	put(excerpt, &event);
}

struct event
interrupt_event(struct interrupt interrupt, bool is_exit, ticks time, uint16_t cpu)
{
	static const uint8_t kinds[][2] = {
		[INTERRUPT_IRQ] = { EVENT_IRQ_ENTRY, EVENT_IRQ_EXIT },
		[INTERRUPT_SOFTIRQ] = { EVENT_SOFTIRQ_ENTRY, EVENT_SOFTIRQ_EXIT },
		[INTERRUPT_VECTOR] = { EVENT_VECTOR_ENTRY, EVENT_VECTOR_EXIT },
		[INTERRUPT_TIMER] = { EVENT_TIMER_ENTRY, EVENT_TIMER_EXIT },
	};
	struct event event = event_at(NULL, kinds[interrupt.kind][is_exit], time, cpu);

	event.irq.name = interrupt.name;
	event.irq.vector = interrupt.number;
	return event;
}

static void
on_unknown(void *self, const struct thread *thread, uint16_t cpu)
{
	const struct excerpt *excerpt = self;

	if (excerpt->stage == INSIDE &&
	    (thread ? keeps(excerpt, thread) && !thread->succeeded
		    : keeps_on(excerpt, excerpt->sched->cpus[cpu].curr, cpu)))
		excerpt_snapshot(excerpt, SNAP_UNKNOWN, thread, cpu, TICKS_MAX, 0);
}

static void
on_assumed(void *self, const struct thread *thread, uint16_t cpu, ticks since)
{
	struct excerpt *excerpt = self;

	if (excerpt->stage == BEFORE || !keeps_on(excerpt, thread, cpu) || since > excerpt->now)
		return;
	sched_flush(excerpt->sched);
	excerpt_snapshot(excerpt, SNAP_ASSUMED, thread, cpu, since, 0);
	if (thread->id != TASK_IDLE)
		excerpt_snapshot_name(excerpt, thread, excerpt->entries[thread->index].last_name);
}

static void
on_throttled(void *self, const struct thread *thread, ticks until)
{
	const struct excerpt *excerpt = self;

	if (excerpt->stage == INSIDE && keeps(excerpt, thread) && !thread->succeeded)
		excerpt_snapshot(excerpt, SNAP_THROTTLED, thread, CPU_NONE, until, 0);
}

struct verdicts
excerpt_verdicts(struct excerpt *excerpt)
{
	return (struct verdicts){ excerpt, on_unknown, on_assumed, on_throttled };
}
