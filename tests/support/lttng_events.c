#include "tests/support/lttng_events.h"

#include <string.h>

#include "tests/support/bytes.h"

#define PRIORITY_OFFSET 100
#define KERNEL_TEXT UINT64_C(0xffffffff81000000)

static void
number(const struct draft *draft, const char *name, int64_t value)
{
	g_string_append_printf(draft->fields, "s32 _%s; ", name);
	put(draft->values, (uint64_t)value, 4);
}

static void
wide(const struct draft *draft, const char *type, const char *name, int64_t value)
{
	g_string_append_printf(draft->fields, "%s _%s; ", type, name);
	put(draft->values, (uint64_t)value, 8);
}

static void
text(const struct draft *draft, const char *name, const char *value)
{
	g_string_append_printf(draft->fields, "string _%s; ", name);
	put_char_array(draft->values, value, MIN(strlen(value) + 1, LARGEST_EVENT / 2));
}

static void
thread(const struct draft *draft, const char *prefix, const struct step *step, int64_t tid)
{
	g_string_append_printf(draft->fields, "letter _%scomm[16]; s32 _%stid; ", prefix, prefix);
	put_char_array(draft->values, step_name(step, (uint64_t)tid), COMM_SIZE);
	put(draft->values, (uint64_t)tid, 4);
}

static int64_t
state_number(const char *state)
{
	static const char letters[] = "SDTtXZPI";

	if (state[0] == 'R')
		return state[1] != '+' ? 0 : tool_has("old") ? 1024 : 256;
	if (!strchr(letters, state[0]))
		tool_die("no state is called %s", state);
	return 1 << (strchr(letters, state[0]) - letters);
}

static const char *
draft_scheduling(const struct draft *draft, const struct step *step)
{
	const int64_t task = (int64_t)step->task, pid = step_number(step, "pid", task);

	if (step_is(step, "switch")) {
		thread(draft, "prev_", step, step_number(step, "prev", 0));
		wide(draft, "s64", "prev_state", state_number(step_text(step, "state", "S")));
		thread(draft, "next_", step, step_number(step, "next", 0));
		number(draft, "prev_prio", step_field(step, "%task", 0) - PRIORITY_OFFSET);
		number(draft, "next_prio", step_field(step, "%next", 0) - PRIORITY_OFFSET);
		return "sched_switch";
	}
	if (step_is(step, "waking") || step_is(step, "wakeup") || step_is(step, "wakeup_new")) {
		thread(draft, "", step, pid);
		number(draft, "prio", step_field(step, "%pid", 0) - PRIORITY_OFFSET);
		number(draft, "target_cpu", step_number(step, "target", step->cpu));
		return "sched_%s";
	}
	if (step_is(step, "setprio")) {
		thread(draft, "", step, pid);
		number(draft, "oldprio", step_number(step, "was", 0) - PRIORITY_OFFSET);
		number(draft, "newprio", step_number(step, "now", 0) - PRIORITY_OFFSET);
		return "sched_pi_setprio";
	}
	if (step_is(step, "attach")) {
		number(draft, "dst_root", step_number(step, "root", 0));
		text(draft, "dst_path", step_text(step, "path", "/"));
		number(draft, "pid", pid);
		return "cgroup_attach_task";
	}
	if (step_is(step, "migrate")) {
		thread(draft, "", step, pid);
		number(draft, "orig_cpu", step_field(step, "from", 0));
		number(draft, "dest_cpu", step_number(step, "to", 0));
		return "sched_migrate_task";
	}
	if (step_is(step, "fork")) {
		const int64_t child = step_number(step, "child", 0);

		thread(draft, "parent_", step, task);
		number(draft, "parent_pid", task);
		thread(draft, "child_", step, child);
		number(draft, "child_pid", step_number(step, "tgid", child));
	} else if (step_is(step, "exec")) {
		text(draft, "filename", step_text(step, "file", "/bin/true"));
		number(draft, "tid", pid);
		number(draft, "old_tid", step_number(step, "old", pid));
	} else if (step_is(step, "exit") || step_is(step, "free")) {
		thread(draft, "", step, pid);
	} else {
		return NULL;
	}
	return "sched_process_%s";
}

static const char *
draft_interrupt(const struct draft *draft, const struct step *step)
{
	if (g_str_has_prefix(step->event, "softirq_")) {
		number(draft, "vec", step_number(step, "vec", 0));
		return tool_has("old") ? "%s" : "irq_%s";
	}
	if (g_str_has_prefix(step->event, "timer_")) {
		wide(draft, "x64", "hrtimer", step_number(step, "hrtimer", 0xbeef));
		if (step_is(step, "timer_exit"))
			return "timer_hrtimer_expire_exit";
		/* LTTng's traces have no symbols, so any address will do for a name. */
		wide(draft, "x64", "function",
		     (int64_t)(KERNEL_TEXT |
			       g_str_hash(step_text(step, "function", "")) % 0x100000));
		if (step_is(step, "timer_entry")) {
			wide(draft, "s64", "now", step_number(step, "now", 1));
			return "timer_hrtimer_expire_entry";
		}
		wide(draft, "s64", "expires", step_number(step, "expires", 0));
		wide(draft, "s64", "softexpires", step_number(step, "soft", 0));
		return "timer_hrtimer_start";
	}
	if (step_is(step, "frequency") || step_is(step, "idle")) {
		wide(draft, "s64", "state", step_number(step, "state", 0));
		wide(draft, "s64", "cpu_id", step_number(step, "cpu", 0));
		return step_is(step, "idle") ? "power_cpu_idle" : "power_cpu_frequency";
	}
	if (g_str_has_prefix(step->event, "vector_")) {
		static char name[100];

		number(draft, "vector", 236);
		g_snprintf(name, sizeof(name), "x86_irq_vectors_%s%s", step_text(step, "name", ""),
			   strchr(step->event, '_'));
		return name;
	}
	if (!g_str_has_prefix(step->event, "irq_"))
		return NULL;
	number(draft, "irq", step_number(step, "irq", 0));
	if (step_is(step, "irq_exit"))
		return "irq_handler_exit";
	text(draft, "name", step_text(step, "name", "irq"));
	return "irq_handler_entry";
}

/* LTTng has no probes for these, so they are as `perf data convert` gives them. */
static const char *
draft_power(const struct draft *draft, const struct step *step)
{
	const bool online = step_is(step, "online");

	if (step_is(step, "suspend") || step_is(step, "resume")) {
		text(draft, "action", step_text(step, "action", "machine_suspend"));
		number(draft, "val", step_number(step, "val", 3));
		number(draft, "start", step_is(step, "suspend"));
		return "suspend_resume";
	}
	if (!online && !step_is(step, "offline"))
		return NULL;
	number(draft, "cpu", step_number(step, "cpu", 0));
	number(draft, "target", step_number(step, "goal", online ? 236 : 0));
	number(draft, "idx", step_number(step, "step", online ? 1 : 2));
	return "cpuhp_enter";
}

static const char *
draft_call(const struct draft *draft, const struct step *step)
{
	static char name[100];
	const bool entry = step_is(step, "call") || step_is(step, "sys_enter");
	const bool named = step_is(step, "call") || step_is(step, "return");
	const bool old = tool_has("old");
	const char *stem = old ? "sys" : entry ? "syscall_entry" : "syscall_exit";

	if (!named && !entry && !step_is(step, "sys_exit"))
		return NULL;
	if (!named)
		number(draft, "id", step_number(step, "id", 0));
	if (entry)
		wide(draft, "x64", named ? "fd" : "args[1]", step_number(step, "arg0", 0));
	else
		wide(draft, "s64", "ret", step_number(step, "ret", 0));
	g_snprintf(name, sizeof(name), "%s%s_%s", step_number(step, "compat", 0) ? "compat_" : "",
		   stem, step_text(step, "name", "unknown"));
	return old && !entry ? "exit_syscall" : name;
}

static void
draft_sample(const struct draft *draft)
{
	number(draft, "negative", -5);
	wide(draft, "x64", "address", -1);
	wide(draft, "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }", "real",
	     0x3ff8000000000000); /* 1.5 */
	text(draft, "words", "a \"b\"\n");
	g_string_append(draft->fields,
			"u8 _n; u8 _list[_n]; struct { u8 _a; u8 _b[1]; } _pairs[2]; "
			"enum : u8 { _x, _y } _tag; "
			"variant <_tag> { string _x; u8 _y; } _choice; u8 _last; ");
	g_string_append(draft->values, "\2\7\10\1\2\3\4\1\11\12");
}

static const char *
draft_other(const struct draft *draft, const struct step *step)
{
	const int64_t pid = step_number(step, "pid", 0);

	if (step_is(step, "dump")) {
		number(draft, "tid", pid);
		number(draft, "pid", step_number(step, "tgid", pid));
		text(draft, "name", step_name(step, (uint64_t)pid));
		number(draft, "status", step_number(step, "status", 5));
		number(draft, "cpu", step_number(step, "queue", 0));
		return "lttng_statedump_process_state";
	}
	if (step_is(step, "signal")) {
		number(draft, "sig", step_number(step, "sig", 0));
		number(draft, "pid", pid);
		return "signal_generate";
	}
	if (step_is(step, "lock_begin") || step_is(step, "lock_end")) {
		wide(draft, "x64", "lock_addr", step_number(step, "addr", 0));
		number(draft, "flags", step_number(step, "flags", 0));
		return step_is(step, "lock_begin") ? "contention_begin" : "contention_end";
	}
	if (step_is(step, "user")) {
		text(draft, "msg", step_text(step, "text", ""));
		return "lttng_ust_tracef:event";
	}
	if (!step_is(step, "sample"))
		tool_die("LTTng has no event like %s", step->event);
	draft_sample(draft);
	return "sample";
}

GString *
lttng_draft(const struct draft *draft, const struct step *step)
{
	const char *pattern = draft_scheduling(draft, step);

	pattern = pattern ? pattern : draft_interrupt(draft, step);
	pattern = pattern ? pattern : draft_power(draft, step);
	pattern = pattern ? pattern : draft_call(draft, step);

	GString *name = g_string_new(pattern ? pattern : draft_other(draft, step));

	g_string_replace(name, "%s", step->event, 1);
	return name;
}
