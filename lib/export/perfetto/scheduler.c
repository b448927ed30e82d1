/*
 * Perfetto makes its tables from sched_switch, sched_waking, task_newtask and sched_process_free.
 * Where a trace says the same in other events, it gets these too. Field numbers are those of
 * lib/read/perfetto/ftrace.fields.
 */
#include "lib/export/perfetto/parts.h"
#include "lib/read/perfetto/stand_in.h"
#include "lib/read/perfetto/types.h"

#define CLONE_THREAD_FLAG 0x10000

int64_t
prev_state_number(const struct perfetto_export *export, enum prev_state state)
{
	/* See lib/read/linux/task_state.h. Perfetto has no state for "off", and S comes nearest. */
	static const int32_t numbers[PREV_STATES] = {
		[PREV_UNKNOWN] = 0x1 | STAND_IN_UNKNOWN_STATE << STAND_IN_SHIFT,
		[PREV_VOLUNTARY] = 0x1 | STAND_IN_VOLUNTARY << STAND_IN_SHIFT,
		[PREV_SLEEPING] = 0x1,
		[PREV_BLOCKED] = 0x2,
		[PREV_STOPPED] = 0x4,
		[PREV_TRACED] = 0x8,
		[PREV_REAPED] = 0x10,
		[PREV_DEAD] = 0x20,
		[PREV_PARKED] = 0x40,
		[PREV_IDLE] = 0x80,
	};

	if (state == PREV_PREEMPTED)
		return export->preempted_state;
	return numbers[export->has_new_states ? state : prev_state_general((int32_t)state)];
}

/*
 * Readers take events of one time in the order of their CPUs. Where that would put two events of
 * one thread in the wrong order, as with whole microseconds, the second gets a nanosecond more.
 */
static void
keep_order(struct perfetto_export *export, struct ftrace_head *head, const struct thread *thread)
{
	if (!thread || thread->idle)
		return;

	const struct exported_thread *entry = exported(export, thread);

	head->ns = MAX(head->ns, entry->last_ns + (head->cpu < entry->last_cpu));
	export->cpus[head->cpu].last_ns = head->ns;
}

static void
note_order(const struct perfetto_export *export, struct ftrace_head head,
	   const struct thread *thread)
{
	if (thread) {
		exported(export, thread)->last_ns = head.ns;
		exported(export, thread)->last_cpu = head.cpu;
	}
}

struct switch_side {
	const struct thread *thread; /* NULL if it was not recorded, or is not kept */
	priority prio;
};

static const struct switch_side nobody = { NULL, PRIORITY_UNKNOWN };

static void
write_switch(struct perfetto_export *export, struct ftrace_head head, struct switch_side prev,
	     struct switch_side next, enum prev_state state, enum stand_in stand_in)
{
	keep_order(export, &head, prev.thread);
	keep_order(export, &head, next.thread);
	note_order(export, head, prev.thread);
	note_order(export, head, next.thread);

	struct ftrace_switch sw = {
		task_of(export, head, prev.thread, prev.prio),
		task_of(export, head, next.thread, next.prio),
		prev_state_number(export, state) | (int64_t)stand_in << STAND_IN_SHIFT,
	};

	/* The kernel marks only a preemption so, and a switch to or from idle is none. */
	if (state == PREV_PREEMPTED && (!sw.prev.tid || !sw.next.tid))
		sw.prev_state &= ~export->preempted_state;
	head.tid = sw.prev.tid;
	export->cpus[head.cpu].first_thread = export->cpus[head.cpu].last_sighted = NULL;
	bundles_add_switch(export->bundles, head, &sw);
}

void
write_first_slice(struct perfetto_export *export, struct ftrace_head head)
{
	const struct exported_cpu *cpu = &export->cpus[head.cpu];
	const struct thread *thread = cpu->first_thread;

	write_switch(export, head, nobody, (struct switch_side){ thread, cpu->first_prio },
		     PREV_SLEEPING, export->is_cut ? STAND_IN_SWITCH_IN : STAND_IN_ASSUMED);
	bundles_forget_running(export->bundles, head.cpu);
	write_cgroup(export, head, thread, cpu->first_since);
}

static struct switch_side
side_of(const struct perfetto_export *export, const struct thread *thread, priority prio,
	uint16_t cpu)
{
	return keeps_thread_on(export, thread, cpu) ? (struct switch_side){ thread, prio } : nobody;
}

/* Perfetto does not know the kernels that misreport states. */
static enum prev_state
true_prev_state(const struct perfetto_export *export, const struct observed_event *observed)
{
	if (export->query->caps->state_bug == STATES_SOUND)
		return observed->event->sw.prev_state;
	return sched_prev_state(export->query->sched, observed->event, observed->task);
}

static void
take_switch(struct perfetto_export *export, struct ftrace_head head,
	    const struct observed_event *observed)
{
	const struct event *event = observed->event;
	const struct selection *selection = &export->query->selection;
	const bool is_half_in = event->kind == EVENT_SWITCH_IN;
	const struct switch_side prev =
		side_of(export, is_half_in ? NULL : observed->task, event->sw.prev_prio, head.cpu);
	const struct switch_side next =
		side_of(export, is_half_in ? observed->task : observed->other, event->sw.next_prio,
			head.cpu);
	const enum prev_state state =
		is_half_in ? PREV_SLEEPING : true_prev_state(export, observed);

	if (event->cpu == CPU_NONE)
		return;
	/* A whole switch claims that its CPU has all of its switches. */
	if (event->kind == EVENT_SWITCH && !selection->threads &&
	    selects_cpu(selection, head.cpu)) {
		write_switch(export, head, prev, next, state, STAND_IN_NONE);
		return;
	}
	if (prev.thread)
		write_switch(export, head, prev, nobody, state, STAND_IN_SWITCH_OUT);
	head.ns = export->cpus[head.cpu].last_ns;
	/* Both halves of a switch may say who came. */
	if (next.thread &&
	    !bundles_is_running(export->bundles, head.cpu, tid_of(export, next.thread, head.cpu)))
		write_switch(export, head, nobody, next, PREV_SLEEPING, STAND_IN_SWITCH_IN);
}

/* Gives the name of a waker that neither the process tree nor a switch has named. */
static void
name_waker(struct perfetto_export *export, struct ftrace_head head, const struct thread *waker)
{
	if (!waker || waker->idle || exported(export, waker)->is_described)
		return;

	const struct ftrace_task task = task_of(export, head, waker, PRIORITY_UNKNOWN);

	if (exported(export, waker)->pid > 0 || !task.comm)
		return;
	proto_number(export->fields, VARINT(1), task.tid);
	proto_text(export->fields, BYTES(3), name_text(task.comm));
	bundles_add(export->bundles, head, TYPE_RENAME, export->fields);
}

static void
write_wakeup(struct perfetto_export *export, struct ftrace_head head,
	     const struct observed_event *observed)
{
	const struct event *event = observed->event;
	const struct ftrace_task wakee = task_of(export, head, observed->other, event->wakeup.prio);
	const int16_t target = event->wakeup.target_cpu;

	name_waker(export, head, observed->task);
	if (event->flags & EVENT_NEW_THREAD) {
		/* This order makes one birth of it, even where the fork is missing. */
		bundles_add_wakeup(export->bundles, head, TYPE_WAKEUP_NEW, wakee, target);
		if (!exported(export, observed->other)->has_newtask)
			bundles_add_wakeup(export->bundles, head, TYPE_WAKING, wakee, target);
		return;
	}
	if (event->kind == EVENT_WAKING || !(export->query->caps->kinds & KIND(EVENT_WAKING)))
		bundles_add_wakeup(export->bundles, head, TYPE_WAKING, wakee, target);
	if (event->kind == EVENT_WAKEUP)
		bundles_add_wakeup(export->bundles, head, TYPE_WAKEUP, wakee, target);
}

/* task_newtask says which process the child is in, so it is written only if that is known. */
static void
write_fork(struct perfetto_export *export, struct ftrace_head head,
	   const struct observed_event *observed)
{
	const struct thread *parent = observed->task, *child = observed->other;

	if (exported(export, child)->has_fork)
		return;

	const struct ftrace_task forker = task_of(export, head, parent, PRIORITY_UNKNOWN);
	const struct ftrace_task task = task_of(export, head, child, PRIORITY_UNKNOWN);
	const int32_t pid = exported(export, child)->pid;
	const bool leads = pid == task.tid;
	const bool has_process =
		leads || (parent && pid > 0 && pid == exported(export, parent)->pid);

	exported(export, child)->has_fork = true;
	exported(export, child)->has_newtask = has_process;
	if (has_process) {
		proto_number(export->fields, VARINT(1), task.tid);
		proto_text(export->fields, BYTES(2), name_text(task.comm));
		proto_number(export->fields, VARINT(3), leads ? 0 : CLONE_THREAD_FLAG);
	} else {
		proto_text(export->fields, BYTES(1), parent ? name_text(forker.comm) : NULL);
		proto_number(export->fields, VARINT(2), forker.tid);
		proto_text(export->fields, BYTES(3), name_text(task.comm));
		proto_number(export->fields, VARINT(4), task.tid);
	}
	bundles_add(export->bundles, head, has_process ? TYPE_NEWTASK : TYPE_FORK, export->fields);
}

static void
write_exec(struct perfetto_export *export, struct ftrace_head head,
	   const struct observed_event *observed)
{
	const struct event *event = observed->event;
	const struct switch_side thread = { observed->task, PRIORITY_UNKNOWN };

	if (event->flags & EVENT_OWN_THREADS_ONLY &&
	    !bundles_is_running(export->bundles, head.cpu, head.tid)) {
		write_switch(export, head, nobody, thread, PREV_SLEEPING, STAND_IN_EXEC);
		return;
	}

	const struct ftrace_task task = task_of(export, head, thread.thread, PRIORITY_UNKNOWN);
	const bool takes_over =
		event->exec.old_task != event->task && event->exec.old_task < FIRST_MADE_UP_ID;

	proto_number(export->fields, VARINT(2), task.tid);
	proto_number(export->fields, VARINT(3),
		     takes_over ? (int64_t)event->exec.old_task : task.tid);
	bundles_add(export->bundles, head, TYPE_EXEC, export->fields);
	if (takes_over)
		bundles_forget_running(export->bundles, head.cpu);
}

static void
write_end(struct perfetto_export *export, struct ftrace_head head, unsigned type,
	  const struct thread *thread)
{
	const struct ftrace_task task = task_of(export, head, thread, PRIORITY_UNKNOWN);

	proto_text(export->fields, BYTES(1), name_text(task.comm));
	proto_number(export->fields, VARINT(2), task.tid);
	bundles_add(export->bundles, head, type, export->fields);
}

static void
write_migration(struct perfetto_export *export, struct ftrace_head head,
		const struct observed_event *observed)
{
	const struct ftrace_task task = task_of(export, head, observed->other, PRIORITY_UNKNOWN);

	proto_text(export->fields, BYTES(1), name_text(task.comm));
	proto_number(export->fields, VARINT(2), task.tid);
	proto_number(export->fields, VARINT(4), observed->event->migrate.orig_cpu);
	proto_number(export->fields, VARINT(5), observed->event->migrate.dest_cpu);
	bundles_add(export->bundles, head, TYPE_MIGRATE, export->fields);
}

static void
write_about(struct perfetto_export *export, struct ftrace_head head,
	    const struct observed_event *observed)
{
	const struct event *event = observed->event;
	const struct thread *thread = observed->other;

	keep_order(export, &head, thread);
	note_order(export, head, thread);
	if (event->kind == EVENT_WAKING || event->kind == EVENT_WAKEUP) {
		write_wakeup(export, head, observed);
	} else if (event->kind == EVENT_MIGRATE) {
		write_migration(export, head, observed);
	} else if (event->kind == EVENT_FORK) {
		write_fork(export, head, observed);
	} else if (event->kind == EVENT_STATEDUMP) {
		write_thread_state(export, head, thread, event->sw.prev_state);
	} else if (event->kind == EVENT_EXIT && event->flags & EVENT_OWN_THREADS_ONLY) {
		write_switch(export, head, (struct switch_side){ thread, PRIORITY_UNKNOWN }, nobody,
			     PREV_DEAD, STAND_IN_EXIT);
	} else {
		if (event->kind != EVENT_FREE)
			write_end(export, head, TYPE_EXIT, thread);
		if (event->kind != EVENT_EXIT)
			write_end(export, head, TYPE_FREE, thread);
	}
}

void
write_scheduler_event(struct perfetto_export *export, struct ftrace_head head,
		      const struct observed_event *observed)
{
	const enum event_kind kind = observed->event->kind;
	const struct thread *subject =
		kind == EVENT_EXEC || kind == EVENT_SWITCH_IN ? observed->task : observed->other;
	const bool is_kept =
		subject && !subject->idle && keeps_thread_on(export, subject, head.cpu);

	if (KINDS_OF_SWITCHES & KIND(kind))
		take_switch(export, head, observed);
	else if (is_kept && kind == EVENT_EXEC)
		write_exec(export, head, observed);
	else if (is_kept)
		write_about(export, head, observed);
	head.ns = export->cpus[head.cpu].last_ns;
	if (is_kept)
		write_cgroup(export, head, subject, observed->event->time);
}
