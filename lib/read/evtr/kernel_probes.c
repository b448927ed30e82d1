#include "lib/read/evtr/kernel_probes.h"

#include "lib/trace/batch.h"

/* No thread lives at address 0, which to the model would be the idle thread. */
static task_id
thread_at(const struct arguments *arguments, size_t index)
{
	const uint64_t address = argument_unsigned(arguments, index);

	return address ? address : TASK_NONE;
}

static void
decode_switch(const struct arguments *arguments, struct event *event)
{
	event->sw.prev = thread_at(arguments, 0);
	event->sw.next = thread_at(arguments, 1);
	event->sw.prev_state = PREV_VOLUNTARY;
}

static void
decode_preemption(const struct arguments *arguments, struct event *event)
{
	decode_switch(arguments, event);
	event->sw.prev_state = PREV_PREEMPTED;
}

static void
decode_switch_to(const struct arguments *arguments, struct event *event)
{
	event->sw.next = thread_at(arguments, 1);
	event->sw.prev_state = PREV_UNKNOWN;
}

static void
decode_thread(const struct arguments *arguments, struct event *event)
{
	event->thread.task = thread_at(arguments, 0);
}

static bool
is_idle_name(const char *name)
{
	static const char prefix[] = "idle_";

	return g_str_has_prefix(name, prefix) &&
	       g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, MAX_CPUS, NULL, NULL);
}

static void
decode_name(const struct arguments *arguments, struct event *event)
{
	decode_thread(arguments, event);
	event->thread.comm = argument_name(arguments, 1);
	if (event->thread.comm && is_idle_name(argument_string(arguments, 1)->raw.str))
		event->flags |= EVENT_IDLE_THREAD;
}

static void
decode_syscall(const struct arguments *arguments, struct event *event)
{
	event->pid = (int32_t)MAX(argument_signed(arguments, 0), PID_NONE);
	event->syscall.nr = (int32_t)argument_signed(arguments, 2);
}

static void
decode_syscall_return(const struct arguments *arguments, struct event *event)
{
	const int64_t error = argument_signed(arguments, 2);

	event->pid = (int32_t)MAX(argument_signed(arguments, 0), PID_NONE);
	/* Errors are positive here; ERESTART (-1) and EJUSTRETURN (-2) never reach the program. */
	event->syscall.ret = error > 0 ? -error : 0;
}

static void
decode_sleep(const struct arguments *arguments, struct event *event)
{
	event->lock.address = argument_unsigned(arguments, 0);
	event->lock.flags = LOCK_WAIT_CHANNEL;
}

static const struct probe_binding kernel_probes[] = {
	{ "sw  %p > %p", EVENT_SWITCH, decode_switch },
	{ "pre %p > %p", EVENT_SWITCH, decode_preemption },
	{ "new_td %p %s", EVENT_NAME, decode_name },
	{ "dead_td %p", EVENT_GONE, decode_thread },
	{ "#cpu[%d].td = %p", EVENT_SWITCH, decode_switch_to },
	{ "#threads[%p].name = %s", EVENT_NAME, decode_name },
	{ "#threads[%p].name = <dead>", EVENT_GONE, decode_thread },
	{ "SYSC(pid %d, tid %d, nr %ld)", EVENT_SYSCALL_ENTRY, decode_syscall },
	{ "SYSRET(pid %d, tid %d, err %d)", EVENT_SYSCALL_EXIT, decode_syscall_return },
	{ "tsleep enter %p", EVENT_LOCK_BEGIN, decode_sleep },
	{ "tsleep exit", EVENT_LOCK_END, NULL },
};

struct probe_binding
kernel_probe_bind(const char *format)
{
	g_autofree char *trimmed = g_strchomp(g_strdup(format));

	for (size_t i = 0; i < G_N_ELEMENTS(kernel_probes); i++)
		if (strcmp(trimmed, kernel_probes[i].format) == 0)
			return kernel_probes[i];
	return (struct probe_binding){ .kind = *format == '#' ? EVENT_EVTR_ASSIGN : EVENT_OTHER };
}
