#include "lib/read/linux/event_binding.h"

#include <string.h>

#define PM_SUSPEND_TO_IDLE 1
/*
 * Linux skips the hotplug steps that have no callback, so a real trace never shows state 0. The
 * steps are numbered anew in most releases, but since 4.8 these run only while the CPU is dead.
 */
#define DEAD_CPU_STEPS 20

/*
 * Each string lists spellings, best first. In `events`, a final * stands for a system call's
 * name; as a field, * is the first one left. A field plays one role only, so LTTng's child_pid is
 * a process, since it has a child_tid too, and ftrace's is a thread.
 */
static const struct rule {
	const char *events;
	enum event_kind kind;
	unsigned needs;
	const char *fields[ROLE_COUNT];
	uint8_t flags;
} rules[] = {
/* clang-format off */
#define THREAD [ROLE_OTHER] = "tid pid", [ROLE_OTHER_NAME] = "comm"
#define WOKEN THREAD, [ROLE_TARGET_CPU] = "target_cpu cpu", [ROLE_OTHER_PRIO] = "prio", \
	[ROLE_SUCCESS] = "success"
	{ "sched_switch", EVENT_SWITCH, ROLE(TASK) | ROLE(OTHER),
	  { [ROLE_TASK] = "prev_tid prev_pid", [ROLE_TASK_NAME] = "prev_comm",
	    [ROLE_OTHER] = "next_tid next_pid", [ROLE_OTHER_NAME] = "next_comm",
	    [ROLE_STATE] = "prev_state",
	    [ROLE_TASK_PRIO] = "prev_prio", [ROLE_OTHER_PRIO] = "next_prio" }, 0 },
	{ "sched_waking", EVENT_WAKING, ROLE(OTHER), { WOKEN }, 0 },
	{ "sched_wakeup", EVENT_WAKEUP, ROLE(OTHER), { WOKEN }, 0 },
	{ "sched_wakeup_new", EVENT_WAKEUP, ROLE(OTHER), { WOKEN }, EVENT_NEW_THREAD },
	{ "sched_process_fork", EVENT_FORK, ROLE(OTHER),
	  { [ROLE_TASK] = "parent_tid parent_pid pid", [ROLE_TASK_NAME] = "parent_comm comm",
	    [ROLE_OTHER] = "child_tid child_pid", [ROLE_OTHER_NAME] = "child_comm",
	    [ROLE_PID] = "parent_pid", [ROLE_NUMBER] = "child_pid" }, 0 },
	{ "task_newtask", EVENT_FORK, ROLE(OTHER),
	  { THREAD, [ROLE_CLONE_FLAGS] = "clone_flags" }, 0 },
	{ "sched_process_exec", EVENT_EXEC, 0,
	  { [ROLE_TASK] = "tid pid", [ROLE_OTHER] = "old_tid old_pid" }, 0 },
	{ "sched_process_exit", EVENT_EXIT, ROLE(OTHER), { THREAD }, 0 },
	{ "sched_process_free", EVENT_FREE, ROLE(OTHER), { THREAD }, 0 },
	{ "task_rename", EVENT_NAME, ROLE(OTHER_NAME),
	  { [ROLE_OTHER] = "tid pid", [ROLE_OTHER_NAME] = "newcomm" }, 0 },
	{ "evtranalyze_thread_state", EVENT_STATEDUMP, ROLE(OTHER) | ROLE(STATE),
	  { THREAD, [ROLE_STATE] = "state" }, 0 },
	{ "sched_migrate_task", EVENT_MIGRATE, ROLE(OTHER) | ROLE(TARGET_CPU),
	  { THREAD, [ROLE_TARGET_CPU] = "dest_cpu", [ROLE_ORIG_CPU] = "orig_cpu" }, 0 },
	{ "sched_pi_setprio", EVENT_PRIORITY, ROLE(OTHER) | ROLE(TASK_PRIO) | ROLE(OTHER_PRIO),
	  { THREAD, [ROLE_TASK_PRIO] = "oldprio", [ROLE_OTHER_PRIO] = "newprio" }, 0 },
	{ "cgroup_attach_task cgroup_transfer_tasks", EVENT_CGROUP, ROLE(OTHER) | ROLE(OTHER_NAME),
	  { [ROLE_OTHER] = "pid", [ROLE_OTHER_NAME] = "dst_path", [ROLE_NUMBER] = "dst_root" }, 0 },
	{ "sched_blocked_reason", EVENT_BLOCKED_REASON, ROLE(OTHER),
	  { [ROLE_OTHER] = "pid", [ROLE_OTHER_NAME] = "caller",
	    [ROLE_NUMBER] = "io_wait iowait" }, 0 },
	{ "cpu_frequency power_cpu_frequency", EVENT_CPU_FREQUENCY, ROLE(NUMBER) | ROLE(OTHER),
	  { [ROLE_NUMBER] = "state", [ROLE_OTHER] = "cpu_id" }, 0 },
	{ "cpu_idle power_cpu_idle", EVENT_CPU_IDLE, ROLE(NUMBER) | ROLE(OTHER),
	  { [ROLE_NUMBER] = "state", [ROLE_OTHER] = "cpu_id" }, 0 },
	{ "suspend_resume", EVENT_SUSPEND, ROLE(OTHER_NAME) | ROLE(NUMBER) | ROLE(START),
	  { [ROLE_OTHER_NAME] = "action", [ROLE_NUMBER] = "val", [ROLE_START] = "start" }, 0 },
	{ "cpuhp_enter", EVENT_CPU_OFFLINE, ROLE(NUMBER) | ROLE(START) | ROLE(HOTPLUG_STEP),
	  { [ROLE_NUMBER] = "cpu", [ROLE_START] = "target", [ROLE_HOTPLUG_STEP] = "idx" }, 0 },
	{ "cpuhp_exit", EVENT_CPU_OFFLINE, ROLE(NUMBER) | ROLE(HOTPLUG_STATE),
	  { [ROLE_NUMBER] = "cpu", [ROLE_HOTPLUG_STATE] = "state", [ROLE_ERROR] = "ret" }, 0 },
	{ "sched_cpu_hotplug", EVENT_CPU_OFFLINE, ROLE(NUMBER) | ROLE(START),
	  { [ROLE_NUMBER] = "affected_cpu", [ROLE_START] = "status", [ROLE_ERROR] = "error" }, 0 },
	{ "ipi_entry", EVENT_VECTOR_ENTRY, 0, { [ROLE_OTHER_NAME] = "reason" }, 0 },
	{ "ipi_exit", EVENT_VECTOR_EXIT, 0, { [ROLE_OTHER_NAME] = "reason" }, 0 },
	{ "hrtimer_expire_entry timer_hrtimer_expire_entry", EVENT_TIMER_ENTRY, 0,
	  { [ROLE_ADDRESS] = "function", [ROLE_HRTIMER] = "hrtimer", [ROLE_TIMER_TIME] = "now" }, 0 },
	{ "hrtimer_start timer_hrtimer_start", EVENT_TIMER_START, ROLE(HRTIMER) | ROLE(TIMER_TIME),
	  { [ROLE_HRTIMER] = "hrtimer", [ROLE_TIMER_TIME] = "softexpires expires",
	    [ROLE_HARD_EXPIRY] = "expires" }, 0 },
	{ "hrtimer_expire_exit timer_hrtimer_expire_exit", EVENT_TIMER_EXIT, 0, { NULL }, 0 },
	{ "irq_handler_entry", EVENT_IRQ_ENTRY, ROLE(NUMBER),
	  { [ROLE_NUMBER] = "irq", [ROLE_OTHER_NAME] = "name" }, 0 },
	{ "irq_handler_exit", EVENT_IRQ_EXIT, ROLE(NUMBER), { [ROLE_NUMBER] = "irq" }, 0 },
	{ "softirq_entry irq_softirq_entry", EVENT_SOFTIRQ_ENTRY, ROLE(NUMBER),
	  { [ROLE_NUMBER] = "vec" }, 0 },
	{ "softirq_exit irq_softirq_exit", EVENT_SOFTIRQ_EXIT, ROLE(NUMBER),
	  { [ROLE_NUMBER] = "vec" }, 0 },
	{ "sys_enter syscall_entry_unknown compat_syscall_entry_unknown", EVENT_SYSCALL_ENTRY,
	  ROLE(NUMBER), { [ROLE_NUMBER] = "id", [ROLE_ADDRESS] = "args" }, 0 },
	{ "sys_exit exit_syscall syscall_exit_unknown compat_syscall_exit_unknown",
	  EVENT_SYSCALL_EXIT, ROLE(RESULT), { [ROLE_NUMBER] = "id", [ROLE_RESULT] = "ret" }, 0 },
	/* trace-cmd's futex plugin prints the first argument second. */
	{ "sys_enter_* syscall_entry_* compat_syscall_entry_*", EVENT_SYSCALL_ENTRY, 0,
	  { [ROLE_NUMBER] = "__syscall_nr nr", [ROLE_ADDRESS] = "uaddr *" }, 0 },
	{ "sys_exit_* syscall_exit_* compat_syscall_exit_*", EVENT_SYSCALL_EXIT, ROLE(RESULT),
	  { [ROLE_NUMBER] = "__syscall_nr nr", [ROLE_RESULT] = "ret" }, 0 },
	{ "contention_begin", EVENT_LOCK_BEGIN, ROLE(ADDRESS),
	  { [ROLE_ADDRESS] = "lock_addr", [ROLE_NUMBER] = "flags" }, 0 },
	{ "contention_end", EVENT_LOCK_END, ROLE(ADDRESS), { [ROLE_ADDRESS] = "lock_addr" }, 0 },
	{ "kernel_stack user_stack", EVENT_STACK, 0, { [ROLE_FRAMES] = "caller" }, 0 },
	{ "print tracing_mark_write", EVENT_MARK, ROLE(MESSAGE), { [ROLE_MESSAGE] = "buf" }, 0 },
	/* clang-format on */
};

/* Returns the rest of the event's name after the spelling that matches it, or NULL. */
static const char *
match_event(const struct rule *rule, const char *event)
{
	g_auto(GStrv) spellings = g_strsplit(rule->events, " ", -1);

	for (char **spelling = spellings; *spelling; spelling++) {
		const size_t stem = strcspn(*spelling, "*");
		const bool is_prefix = (*spelling)[stem] == '*';

		if (strncmp(event, *spelling, stem) == 0 && is_prefix == (event[stem] != '\0'))
			return event + stem;
	}
	return NULL;
}

static bool
has_role(const struct event_binding *binding, int field)
{
	for (size_t role = 0; role < ROLE_COUNT; role++)
		if (binding->fields[role] == field)
			return true;
	return false;
}

static int
find_field(const struct event_binding *binding, const char *wanted, const char *const *fields,
	   size_t count)
{
	g_auto(GStrv) spellings = g_strsplit(wanted, " ", -1);

	for (char **spelling = spellings; *spelling; spelling++)
		for (int i = 0; (size_t)i < count; i++)
			if ((**spelling == '*' || strcmp(*spelling, fields[i]) == 0) &&
			    !has_role(binding, i))
				return i;
	return NO_FIELD;
}

static struct event_binding
no_binding(void)
{
	struct event_binding binding = { .kind = EVENT_OTHER };

	for (size_t role = 0; role < ROLE_COUNT; role++)
		binding.fields[role] = NO_FIELD;
	return binding;
}

static struct event_binding
bind_rule(const struct rule *rule, const char *call, const char *const *fields, size_t count)
{
	struct event_binding binding = no_binding();

	for (size_t role = 0; role < ROLE_COUNT; role++) {
		if (rule->fields[role])
			binding.fields[role] =
				find_field(&binding, rule->fields[role], fields, count);
		if (binding.fields[role] == NO_FIELD && rule->needs & 1U << role)
			return no_binding();
		binding.roles |= (unsigned)(binding.fields[role] != NO_FIELD) << role;
	}
	binding.kind = rule->kind;
	binding.flags = rule->flags;
	binding.call = name_intern(call, strlen(call));
	return binding;
}

/* Many other events end in _entry, and most texts do not give an event's system. */
static struct event_binding
bind_vector(const char *event)
{
	static const char lttng_prefix[] = "x86_irq_vectors_";
	static const char *const vectors[] = {
		"call_function", "call_function_single", "deferred_error_apic", "error_apic",
		"irq_work",	 "local_timer",		 "reschedule",		"spurious_apic",
		"thermal_apic",	 "threshold_apic",	 "x86_platform_ipi",	NULL,
	};
	struct event_binding binding = no_binding();
	const bool is_entry = g_str_has_suffix(event, "_entry");

	if (!is_entry && !g_str_has_suffix(event, "_exit"))
		return binding;

	g_autofree char *stem = g_strndup(event, (size_t)(strrchr(event, '_') - event));
	const char *name = stem + (g_str_has_prefix(stem, lttng_prefix) ? strlen(lttng_prefix) : 0);

	if (g_strv_contains(vectors, name)) {
		binding.kind = is_entry ? EVENT_VECTOR_ENTRY : EVENT_VECTOR_EXIT;
		binding.call = name_for(name);
	}
	return binding;
}

struct event_binding
event_bind(const char *event, const char *const *fields, size_t count)
{
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
		const char *call = match_event(&rules[i], event);

		if (call)
			return bind_rule(&rules[i], call, fields, count);
	}
	return bind_vector(event);
}

void
binding_check_suspend(struct event *event)
{
	const char *action = name_text(event->other_name);

	/*
	 * Threads run within s2idle's machine_suspend, and stop only while time is frozen. The boot
	 * clock learns of the time that has passed only in syscore_resume.
	 */
	if (g_strcmp0(action, "timekeeping_freeze") != 0 &&
	    g_strcmp0(action, "syscore_resume") != 0 &&
	    (g_strcmp0(action, "machine_suspend") != 0 || event->number == PM_SUSPEND_TO_IDLE))
		event->kind = EVENT_OTHER;
}

static enum event_kind
hotplug_kind(const struct event *event, enum field_role role, int64_t value)
{
	if (event->number < 0 || event->number >= MAX_CPUS)
		return EVENT_OTHER;
	if (role == ROLE_START)
		return value ? EVENT_CPU_ONLINE : EVENT_CPU_OFFLINE;
	if (role == ROLE_HOTPLUG_STEP)
		return event->kind == EVENT_CPU_OFFLINE && value >= DEAD_CPU_STEPS ? EVENT_OTHER
										   : event->kind;
	return value ? EVENT_OTHER : event->kind;
}

void
binding_classify(struct event *event, enum field_role role, int64_t value)
{
	if (event->kind == EVENT_CPU_OFFLINE || event->kind == EVENT_CPU_ONLINE) {
		event->kind = (uint8_t)hotplug_kind(event, role, value);
	} else if (event->kind == EVENT_SUSPEND) {
		event->kind = value ? EVENT_SUSPEND : EVENT_RESUME;
		if (event->other_name)
			binding_check_suspend(event);
	} else if (role == ROLE_SUCCESS && !value) {
		event->kind = EVENT_OTHER;
	}
}
