#include "lib/read/text/forms.h"

#include "lib/base/text.h"

#define SWITCH_FIELDS "prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio"
#define WAKES "sched_waking sched_wakeup sched_wakeup_new"

/* An event that binds to no kind is listed if splitting would get its fields wrong. */
static const struct spelling {
	const char *system, *events; /* globs */
	const char *pattern, *names; /* see form_compile() */
} spellings[] = {
	/* clang-format off */
	{ "sched", "sched_switch", "prev_comm=%n prev_pid=%d prev_prio=%d prev_state=%w ==> "
				   "next_comm=%n next_pid=%d next_prio=%d", NULL },
	{ "sched", "sched_switch", "prev_comm=%n prev_pid=%d prev_prio=%d prev_state=%w "
				   "next_comm=%n next_pid=%d next_prio=%d", NULL },
	/* Linux printed "task" before 2.6.33, and no state before 2.6.31. */
	{ "sched", "sched_switch", "task %n:%d [%d] (%n) ==> %n:%d [%d]", SWITCH_FIELDS },
	{ "sched", "sched_switch", "task %n:%d [%d] ==> %n:%d [%d]",
	  "prev_comm prev_pid prev_prio next_comm next_pid next_prio" },
	{ "sched", "sched_switch", "%n:%d [%d] %w ==> %n:%d [%d]", SWITCH_FIELDS },
	/* The first releases of trace-cmd printed this. */
	{ "sched", "sched_switch", "%d:%d:%w ==> %d:%d: %n",
	  "prev_pid prev_prio prev_state next_pid next_prio next_comm" },
	{ "sched", WAKES, "comm=%n pid=%d prio=%d target_cpu=%d", NULL },
	{ "sched", WAKES, "comm=%n pid=%d prio=%d success=%d target_cpu=%d", NULL },
	{ "sched", WAKES, "%n:%d [%d] CPU:%d", "comm pid prio target_cpu" },
	{ "sched", WAKES, "%n:%d [%d] success=%d CPU:%d", "comm pid prio success target_cpu" },
	{ "sched", WAKES, "%n:%d [%d]<CANT FIND %n CPU:%d", "comm pid prio - target_cpu" },
	{ "sched", WAKES, "task %n:%d [%d] success=%d [%d]", "comm pid prio success target_cpu" },
	{ "sched", WAKES, "task %n:%d [%d] success=%d", "comm pid prio success" },
	{ "sched", WAKES, "%n:%d [%d] success=%d", "comm pid prio success" },
	{ "sched", WAKES, "%d:%w +%_%d:%d:%w %n [%d] %w", "- - - pid prio - comm target_cpu success" },
	{ "sched", WAKES, "%d:%w +%_%d:%d:%w %n %w", "- - - pid prio - comm success" },
	{ "sched", WAKES, "comm=%n pid=%d target_cpu=%d", NULL }, /* NuttX */
	{ "sched", "sched_migrate_task", "comm=%n pid=%d prio=%d orig_cpu=%d dest_cpu=%d", NULL },
	{ "sched", "sched_migrate_task", "task %n:%d [%d] from: %d%_to: %d",
	  "comm pid prio orig_cpu - dest_cpu" },
	{ "sched", "sched_process_fork", "comm=%n pid=%d child_comm=%n child_pid=%d",
	  "parent_comm parent_pid child_comm child_pid" },
	{ "sched", "sched_process_fork", "parent_comm=%n parent_pid=%d child_comm=%n child_pid=%d",
	  NULL },
	{ "sched", "sched_process_fork", "parent %n:%d%_child %n:%d",
	  "parent_comm parent_pid - child_comm child_pid" },
	{ "sched", "sched_process_exec", "filename=%s pid=%d old_pid=%d", NULL },
	{ "sched", "sched_process_exit sched_process_free", "comm=%n pid=%d prio=%d", NULL },
	{ "sched", "sched_process_exit sched_process_free", "task %n:%d [%d]", "comm pid prio" },
	{ "sched", "sched_stat_runtime", "comm=%n pid=%d runtime=%d [ns] vruntime=%d [ns]", NULL },
	{ "sched", "sched_stat_runtime", "comm=%n pid=%d runtime=%d [ns]", NULL },
	{ "sched", "sched_pi_setprio", "comm=%n pid=%d oldprio=%d newprio=%d", NULL },
	{ "sched", "sched_blocked_reason", "pid=%d iowait=%d caller=%s", NULL },
	{ "cgroup", "cgroup_attach_task cgroup_transfer_tasks",
	  "dst_root=%d dst_id=%d dst_level=%d dst_path=%s pid=%d comm=%n", NULL },
	{ "power", "cpu_frequency cpu_idle", "state=%d cpu_id=%d", NULL },
	{ "task", "task_newtask", "pid=%d comm=%n clone_flags=%x oom_score_adj=%d", NULL },
	{ "task", "task_rename", "pid=%d oldcomm=%n newcomm=%n oom_score_adj=%d", NULL },
	{ "task", "task_rename", "oldcomm=%n newcomm=%n oom_score_adj=%d", NULL },
	{ "power", "suspend_resume", "%s[%d] %w", "action val start" },
	{ "cpuhp", "cpuhp_enter", "cpu: %d target:%_%d step:%_%d (%s)", "cpu - target - idx fun" },
	{ "cpuhp", "cpuhp_exit", "cpu: %d%_state:%_%d step:%_%d ret: %d",
	  "cpu - - state - idx ret" },
	{ "sched", "sched_cpu_hotplug", "cpu %d %w error=%d", "affected_cpu status error" },
	{ "ipi", "ipi_entry ipi_exit", "(%s)", "reason" },
	{ "timer", "hrtimer_expire_entry", "hrtimer=%w function=%s now=%d", NULL },
	{ "timer", "hrtimer_expire_entry", "hrtimer=%w now=%d function=%s", NULL },
	{ "timer", "hrtimer_start",
	  "hrtimer=%w function=%s expires=%d softexpires=%d mode=%w was_armed=%d", NULL },
	{ "timer", "hrtimer_start", "hrtimer=%w function=%s expires=%d softexpires=%d mode=%w", NULL },
	{ "timer", "hrtimer_start", "hrtimer=%w function=%s expires=%d softexpires=%d", NULL },
	{ "irq", "irq_handler_entry", "irq=%d name=%s", NULL },
	{ "irq", "irq_handler_entry", "irq=%d handler=%s", "irq name" },
	{ "irq", "irq_handler_exit", "irq=%d ret=%w", NULL },
	{ "irq", "softirq_entry softirq_exit softirq_raise", "vec=%d [action=%s]", NULL },
	{ "irq", "softirq_entry softirq_exit softirq_raise", "vec=%d", NULL },
	{ "irq", "softirq_entry softirq_exit", "softirq=%d action=%s", "vec action" },
	{ "raw_syscalls", "sys_enter", "NR %d (%l)", "id args" },
	{ "raw_syscalls", "sys_exit", "NR %d = %d", "id ret" },
	{ "syscalls", "sys_exit_*", "0x%x", "ret" },
	{ "lock", "contention_begin", "%x (flags=%s)", "lock_addr flags" },
	{ "lock", "contention_end", "%x (ret=%d)", "lock_addr ret" },
	{ "ftrace", "print", "ip=%w buf=%s", NULL },
	{ "ftrace", "print bprint bputs", "%s: %s", "ip buf" },
	{ "ftrace", "print tracing_mark_write", "%s", "buf" },
	{ "ftrace", "kernel_stack user_stack", "<%s", "-" },
	{ "ftrace", "function", "%w <-%w", "ip parent_ip" },
	{ NULL, "perf-sample", "%d%s:%_%x %s", "period - - ip symbol" },
	{ NULL, "perf-sample", "%d%s", "period -" },
	{ NULL, "PERF_RECORD_SWITCH", "%w%_%w", "direction - reason" },
	{ NULL, "PERF_RECORD_SWITCH_CPU_WIDE", "%w %w%_%w pid/tid:%_%d/%d",
	  "direction reason - - - other_pid other_tid" },
	{ NULL, "PERF_RECORD_COMM", "%s: %n:%d/%d", "cause comm pid tid" },
	{ NULL, "PERF_RECORD_FORK PERF_RECORD_EXIT", "(%d:%d):(%d:%d)", "pid tid ppid ptid" },
	{ NULL, "PERF_RECORD_LOST", "lost %d", "lost" },
	/* clang-format on */
};

static bool
spells(const struct spelling *spelling, const char *event)
{
	g_auto(GStrv) globs = g_strsplit(spelling->events, " ", -1);

	for (char **glob = globs; *glob; glob++)
		if (text_matches(*glob, event))
			return true;
	return false;
}

struct form *
forms_compile(const char *event, size_t *count, const char **system)
{
	struct form *forms = NULL;

	*count = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		if (!spells(&spellings[i], event))
			continue;
		forms = g_renew(struct form, forms, *count + 1);
		form_compile(&forms[(*count)++], event, spellings[i].pattern, spellings[i].names);
		*system = spellings[i].system;
	}
	return forms;
}
