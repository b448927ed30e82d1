#include "lib/read/evtr/kernel_probes.h"

#include "lib/trace/batch.h"

/* No thread lives at address 0, which to the model would be the idle thread. */
static inline task_id
thread_at(const struct event *event, struct argument_place place)
{
	const uint64_t address = argument_at(probe_data(event), place);

	return address ? address : TASK_NONE;
}

static inline void
decode_switches_as(const struct like_probes *probes, enum prev_state state)
{
	const struct argument_place prev = probes_place(probes, 0), next = probes_place(probes, 1);

	for (struct event *const *at = probes->first, *const *end = probes->end; at < end; at++) {
		struct event *event = *at;

		if (state != PREV_UNKNOWN)
			event->sw.prev = thread_at(event, prev);
		event->sw.next = thread_at(event, next);
		event->sw.prev_state = (uint8_t)state;
	}
}

static void
decode_switches(const struct like_probes *probes)
{
	decode_switches_as(probes, PREV_VOLUNTARY);
}

static void
decode_preemptions(const struct like_probes *probes)
{
	decode_switches_as(probes, PREV_PREEMPTED);
}

/* These name only the thread that comes. */
static void
decode_switches_to(const struct like_probes *probes)
{
	decode_switches_as(probes, PREV_UNKNOWN);
}

static void
decode_threads(const struct like_probes *probes)
{
	for (struct event *const *at = probes->first; at < probes->end; at++)
		(*at)->thread.task = thread_at(*at, probes_place(probes, 0));
}

static bool
is_idle_name(const char *name)
{
	static const char prefix[] = "idle_";

	return g_str_has_prefix(name, prefix) &&
	       g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, MAX_CPUS, NULL, NULL);
}

static void
decode_names(const struct like_probes *probes)
{
	decode_threads(probes);
	for (struct event *const *at = probes->first; at < probes->end; at++) {
		const struct arguments arguments = probes_arguments(probes, *at);

		(*at)->thread.comm = argument_name(&arguments, 1);
		if ((*at)->thread.comm && is_idle_name(argument_string(&arguments, 1)->raw.str))
			(*at)->flags |= EVENT_IDLE_THREAD;
	}
}

static void
decode_syscalls(const struct like_probes *probes)
{
	const struct argument_place pid = probes_place(probes, 0), nr = probes_place(probes, 2);

	for (struct event *const *at = probes->first, *const *end = probes->end; at < end; at++) {
		struct event *event = *at;

		event->pid = (int32_t)MAX(signed_argument_at(probe_data(event), pid), PID_NONE);
		event->syscall.nr = (int32_t)signed_argument_at(probe_data(event), nr);
	}
}

static void
decode_syscall_returns(const struct like_probes *probes)
{
	const struct argument_place pid = probes_place(probes, 0), result = probes_place(probes, 2);

	for (struct event *const *at = probes->first, *const *end = probes->end; at < end; at++) {
		struct event *event = *at;
		const int64_t error = signed_argument_at(probe_data(event), result);

		event->pid = (int32_t)MAX(signed_argument_at(probe_data(event), pid), PID_NONE);
		/* Errors are positive. ERESTART (-1) and EJUSTRETURN (-2) never reach a program. */
		event->syscall.ret = error > 0 ? -error : 0;
	}
}

static void
decode_sleeps(const struct like_probes *probes)
{
	const struct argument_place channel = probes_place(probes, 0);

	for (struct event *const *at = probes->first, *const *end = probes->end; at < end; at++) {
		struct event *event = *at;

		event->lock.address = argument_at(probe_data(event), channel);
		event->lock.flags = LOCK_WAIT_CHANNEL;
	}
}

static const struct probe_binding kernel_probes[] = {
	{ "sw  %p > %p", EVENT_SWITCH, decode_switches },
	{ "pre %p > %p", EVENT_SWITCH, decode_preemptions },
	{ "new_td %p %s", EVENT_NAME, decode_names },
	{ "dead_td %p", EVENT_GONE, decode_threads },
	{ "#cpu[%d].td = %p", EVENT_SWITCH, decode_switches_to },
	{ "#threads[%p].name = %s", EVENT_NAME, decode_names },
	{ "#threads[%p].name = <dead>", EVENT_GONE, decode_threads },
	{ "SYSC(pid %d, tid %d, nr %ld)", EVENT_SYSCALL_ENTRY, decode_syscalls },
	{ "SYSRET(pid %d, tid %d, err %d)", EVENT_SYSCALL_EXIT, decode_syscall_returns },
	{ "tsleep enter %p", EVENT_LOCK_BEGIN, decode_sleeps },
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
