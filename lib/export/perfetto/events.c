/* Field numbers are those of lib/read/perfetto/ftrace.fields. */
#include "lib/analysis/sections/pairing.h"
#include "lib/export/perfetto/parts.h"
#include "lib/read/perfetto/types.h"

/* Perfetto takes a small number in a pointer's place for an index, and this makes it an address. */
#define KERNEL_ADDRESS_BITS INT64_C(0x7fff000000000000)
#define PM_SUSPEND_MEM 3

#define KINDS_OF_THREADS                                                                           \
	(KINDS_OF_SWITCHES | KINDS_READYING | KIND(EVENT_FORK) | KIND(EVENT_EXEC) |                \
	 KIND(EVENT_EXIT) | KIND(EVENT_FREE) | KIND(EVENT_GONE) | KIND(EVENT_STATEDUMP))

static uint64_t
absolute_ns(const struct perfetto_export *export, ticks time)
{
	return MIN(ticks_to_ns(time, export->query->hz), INT64_MAX / 2);
}

static struct ftrace_head
next_head(struct perfetto_export *export, uint16_t cpu, ticks time)
{
	uint64_t *last_ns = &export->cpus[cpu].last_ns;

	*last_ns = MAX(*last_ns, absolute_ns(export, time));
	return (struct ftrace_head){ *last_ns, .cpu = cpu };
}

struct ftrace_head
head_at(struct perfetto_export *export, uint16_t cpu, ticks time)
{
	const struct exported_cpu *entry = &export->cpus[cpu];

	if (G_UNLIKELY(entry->first_thread) && entry->first_since < time)
		write_first_slice(export, next_head(export, cpu, entry->first_since));
	return next_head(export, cpu, time);
}

static void
append_generic_field(const struct perfetto_export *export, const char *name, int64_t value)
{
	proto_text(export->inner, GENERIC_FIELD_NAME, name);
	proto_number(export->inner, GENERIC_FIELD_SIGNED, value);
	proto_move(export->fields, GENERIC_FIELD, export->inner);
}

void
write_edge(struct perfetto_export *export, uint16_t cpu, ticks time, const char *name)
{
	const struct ftrace_head head = head_at(export, cpu, time);

	proto_text(export->fields, GENERIC_NAME, name);
	bundles_add(export->bundles, head, TYPE_GENERIC, export->fields);
}

void
write_thread_state(struct perfetto_export *export, struct ftrace_head head,
		   const struct thread *thread, enum prev_state state)
{
	if (state == PREV_UNKNOWN)
		return;

	const struct ftrace_task task = task_of(export, head, thread, PRIORITY_UNKNOWN);

	proto_text(export->fields, GENERIC_NAME, "evtranalyze_thread_state");
	append_generic_field(export, "pid", task.tid);
	append_generic_field(export, "state", prev_state_number(export, state));
	proto_text(export->inner, GENERIC_FIELD_NAME, "comm");
	proto_text(export->inner, GENERIC_FIELD_TEXT, name_text(task.comm));
	proto_move(export->fields, GENERIC_FIELD, export->inner);
	bundles_add(export->bundles, head, TYPE_GENERIC, export->fields);
}

void
write_power(struct perfetto_export *export, struct ftrace_head head, unsigned type, uint64_t cpu,
	    int32_t state)
{
	proto_number(export->fields, VARINT(1), (uint32_t)state);
	proto_number(export->fields, VARINT(2), (int64_t)cpu);
	bundles_add(export->bundles, head, type, export->fields);
}

/* Each of these appends an event's fields, and returns its type, or 0 to leave it out. */

static unsigned
append_timer(const struct perfetto_export *export, const struct event *event)
{
	GString *fields = export->fields;
	const bool has_times = timer_has_times(event);

	if (event->kind == EVENT_TIMER_EXIT)
		return TYPE_HRTIMER_EXIT;
	if (has_times)
		proto_number(fields, VARINT(1), KERNEL_ADDRESS_BITS | event->timer.id);
	if (event->kind == EVENT_TIMER_START) {
		proto_number(fields, VARINT(3),
			     (int64_t)(event->timer.softexpires + event->timer.slack));
		proto_number(fields, VARINT(4), (int64_t)event->timer.softexpires);
		return has_times ? TYPE_HRTIMER_START : 0;
	}
	if (has_times)
		proto_number(fields, VARINT(2), (int64_t)event->timer.now);
	if (event->irq.name)
		proto_number(fields, VARINT(3),
			     bundles_intern_symbol(export->bundles, event->irq.name));
	return TYPE_HRTIMER_ENTRY;
}

/* Of the vectors, Perfetto has a type for the local timer alone. An IPI's has room for a name. */
static unsigned
append_vector(const struct perfetto_export *export, const struct event *event)
{
	const bool enters = event->kind == EVENT_VECTOR_ENTRY;

	if (event->irq.name == export->local_timer)
		return enters ? TYPE_LOCAL_TIMER_ENTRY : TYPE_LOCAL_TIMER_EXIT;
	proto_text(export->fields, BYTES(1), name_text(event->irq.name));
	return enters ? TYPE_IPI_ENTRY : TYPE_IPI_EXIT;
}

static unsigned
append_interrupt(const struct perfetto_export *export, const struct event *event)
{
	switch (event->kind) {
	case EVENT_IRQ_ENTRY:
		proto_number(export->fields, VARINT(1), event->irq.vector);
		proto_text(export->fields, BYTES(2), name_text(event->irq.name));
		return TYPE_IRQ_ENTRY;
	case EVENT_IRQ_EXIT:
		proto_number(export->fields, VARINT(1), event->irq.vector);
		return TYPE_IRQ_EXIT;
	case EVENT_SOFTIRQ_ENTRY:
	case EVENT_SOFTIRQ_EXIT:
		proto_number(export->fields, VARINT(1), (uint32_t)event->irq.vector);
		return event->kind == EVENT_SOFTIRQ_ENTRY ? TYPE_SOFTIRQ_ENTRY : TYPE_SOFTIRQ_EXIT;
	case EVENT_VECTOR_ENTRY:
	case EVENT_VECTOR_EXIT:
		return append_vector(export, event);
	default:
		return append_timer(export, event);
	}
}

static unsigned
append_machine_state(const struct perfetto_export *export, const struct event *event)
{
	if (event->kind == EVENT_CPU_OFFLINE || event->kind == EVENT_CPU_ONLINE) {
		proto_number(export->fields, VARINT(1), event->number);
		proto_number(export->fields, VARINT(2), 0);
		proto_number(export->fields, VARINT(3), event->kind == EVENT_CPU_ONLINE);
		return TYPE_CPU_HOTPLUG;
	}
	proto_text(export->fields, BYTES(1),
		   event->other_name ? name_text(event->other_name) : "machine_suspend");
	proto_number(export->fields, VARINT(2), event->other_name ? event->number : PM_SUSPEND_MEM);
	proto_number(export->fields, VARINT(3), event->kind == EVENT_SUSPEND);
	return TYPE_SUSPEND_RESUME;
}

/* The events that are about the thread that they happen in. */
static unsigned
append_own(const struct perfetto_export *export, const struct event *event,
	   struct exported_thread *thread)
{
	const bool enters = event->kind == EVENT_SYSCALL_ENTRY;

	if (event->kind == EVENT_TIMER_START)
		return append_timer(export, event);
	if (event->kind == EVENT_MARK) {
		event_read_text(event, export->text);
		proto_text(export->fields, BYTES(2), g_string_append_c(export->text, '\n')->str);
		return TYPE_PRINT;
	}
	/* Perfetto knows a call only by its number, which the exit of rt_sigreturn has lost. */
	if (enters)
		thread->has_numbered_call =
			event->syscall.nr >= 0 && !export->query->info->foreign_syscalls;
	if (!thread->has_numbered_call)
		return 0;
	proto_number(export->fields, VARINT(1), event->syscall.nr);
	proto_number(export->fields, VARINT(2),
		     enters ? (int64_t)event->syscall.first_argument : event->syscall.ret);
	return enters ? TYPE_SYS_ENTER : TYPE_SYS_EXIT;
}

/* Those that are about another. */
static unsigned
append_about(const struct perfetto_export *export, const struct event *event, int32_t tid)
{
	if (event->kind == EVENT_PRIORITY) {
		proto_number(export->fields, VARINT(2), event->priority.new_prio - 1);
		proto_number(export->fields, VARINT(3), event->priority.old_prio - 1);
		proto_number(export->fields, VARINT(4), tid);
		return TYPE_PI_SETPRIO;
	}
	proto_number(export->fields, VARINT(1), tid);
	if (event->blocked.caller)
		proto_number(export->fields, VARINT(2),
			     bundles_intern_symbol(export->bundles, event->blocked.caller));
	proto_number(export->fields, VARINT(3), event->blocked.io_wait > 0);
	return TYPE_BLOCKED_REASON;
}

static unsigned
append_fields(struct perfetto_export *export, struct ftrace_head head,
	      const struct observed_event *observed)
{
	const struct event *event = observed->event;
	const kind_set kind = KIND(event->kind);

	if (kind & KINDS_INTERRUPT)
		return selects_cpu(&export->query->selection, head.cpu)
			       ? append_interrupt(export, event)
			       : 0;
	if (kind & KINDS_OF_MACHINE)
		return append_machine_state(export, event);

	const bool is_about_other = kind & (KIND(EVENT_PRIORITY) | KIND(EVENT_BLOCKED_REASON));
	const struct thread *thread = is_about_other ? observed->other : observed->task;

	if (!thread || !keeps_thread_on(export, thread, head.cpu))
		return 0;

	const int32_t tid = task_of(export, head, thread, PRIORITY_UNKNOWN).tid;

	return is_about_other ? append_about(export, event, tid)
			      : append_own(export, event, exported(export, thread));
}

static void
write_loss(const struct perfetto_export *export, const struct event *event)
{
	for (uint16_t cpu = 0; event->cpu == CPU_NONE && cpu < MAX_CPUS; cpu++)
		if (export->has_cpu[cpu])
			bundles_add_loss(export->bundles, cpu,
					 cpu == export->usual_cpu ? event->lost.count : 0);
	if (event->cpu != CPU_NONE && export->has_cpu[event->cpu])
		bundles_add_loss(export->bundles, event->cpu, event->lost.count);
}

/* An event in a thread that no switch brought shows that switches are missing. */
static void
write_running_hint(struct perfetto_export *export, struct ftrace_head head,
		   const struct observed_event *observed)
{
	const struct thread **last = &export->cpus[head.cpu].last_sighted;

	if (!observed->event->type || observed->event->cpu == CPU_NONE || observed->task == *last)
		return;
	*last = observed->task;
	if (!keeps_thread_on(export, observed->task, head.cpu) ||
	    bundles_is_running(export->bundles, head.cpu, head.tid))
		return;
	proto_text(export->fields, GENERIC_NAME, "evtranalyze_other_event");
	bundles_add(export->bundles, head, TYPE_GENERIC, export->fields);
}

static void
write_on_cpu(struct perfetto_export *export, struct ftrace_head head,
	     const struct observed_event *observed)
{
	const struct event *event = observed->event;

	if (KINDS_OF_THREADS & KIND(event->kind)) {
		write_scheduler_event(export, head, observed);
	} else if ((KIND(EVENT_OTHER) | KINDS_LOCK) & KIND(event->kind)) {
		write_running_hint(export, head, observed);
	} else if (event->kind == EVENT_CGROUP) {
		if (keeps_thread_on(export, observed->other, head.cpu))
			write_cgroup(export, head, observed->other, event->time);
	} else if (event->kind == EVENT_CPU_FREQUENCY || event->kind == EVENT_CPU_IDLE) {
		if (event->power.cpu < MAX_CPUS &&
		    selects_cpu(&export->query->selection, (uint16_t)event->power.cpu))
			write_power(export, head,
				    event->kind == EVENT_CPU_IDLE ? TYPE_CPU_IDLE
								  : TYPE_CPU_FREQUENCY,
				    event->power.cpu, event->power.state);
	} else {
		const unsigned type = append_fields(export, head, observed);

		if (type)
			bundles_add(export->bundles, head, type, export->fields);
		else
			g_string_truncate(export->fields, 0);
	}
}

void
write_event(struct perfetto_export *export, const struct observed_event *observed)
{
	const struct event *event = observed->event;
	const struct thread *task = observed->task;

	if (event->kind == EVENT_LOST) {
		write_loss(export, event);
		return;
	}
	if (event->kind == EVENT_MARK && event->cpu == CPU_NONE) {
		if (task && query_selects_thread_at(export->query, task, event->time))
			write_track_event(export, absolute_ns(export, event->time), task, event);
		return;
	}

	const bool has_cpu = event->cpu != CPU_NONE && export->has_cpu[event->cpu];
	struct ftrace_head head =
		head_at(export,
			has_cpu					  ? event->cpu
			: task && exported(export, task)->last_ns ? exported(export, task)->last_cpu
								  : export->usual_cpu,
			event->time);

	head.tid = tid_of(export, task, head.cpu);
	head.common_flags = (event->flags & EVENT_IN_HARDIRQ ? COMMON_FLAG_HARDIRQ : 0) |
			    (event->flags & EVENT_IN_SOFTIRQ ? COMMON_FLAG_SOFTIRQ : 0);
	write_on_cpu(export, head, observed);
}
