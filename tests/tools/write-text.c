/*
 * Prints the scenario on standard input as a text trace. It shares no code with the reader.
 *
 * With no words it is as `cat trace_pipe`, but to the nanosecond. Words:
 *
 *	tracefs		a header, and microseconds
 *	tgid		a column of processes: group= of a step, or else its task
 *	trace-cmd	as `trace-cmd report -t`; with `latency` as -l, with `raw` as -R
 *	perf		as `perf script --ns`; with `short`, through libtraceevent's sched plugin
 *	systrace	inside a web page; with `escaped`, as a JavaScript string
 *	atrace-z	packed, as by `atrace -z`
 *	cycles		times with no fraction
 *	instances	room before each line for the instance= of its step
 */
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "tests/support/scenario.h"

#define TEXT_START UINT64_C(0xffffffff81000000)
#define COMM_SIZE 16
#define SYSCALL_ARGUMENTS 6
/* The viewer that comes before the trace in a page is this large, and has lines this long. */
#define VIEWER_LINES 20
#define VIEWER_LINE_LENGTH 100000

static bool
uses_plugin(void)
{
	return (tool_has("trace-cmd") && !tool_has("raw")) || tool_has("short");
}

/*
 * In a body, <KEY> is a number of the step, <#KEY> that in hex, <@KEY> the name of that thread and
 * <$KEY> a text. The plugin's and the raw body are given where they differ from the kernel's.
 */
static const struct tracepoint {
	const char *event, *system, *name, *body, *plugin, *raw;
} tracepoints[] = {
/* clang-format off */
#define THREAD(key) "comm=<@" key "> pid=<" key "> prio=<%" key ">"
#define WOKEN THREAD("pid") " target_cpu=<target>", "<@pid>:<pid> [<%pid>] CPU:<target>", NULL
#define PREV "prev_comm=<@task> prev_pid=<task> prev_prio=<%task> prev_state=<state> "
#define NEXT "next_comm=<@next> next_pid=<next> next_prio=<%next>"
	{ "switch", "sched", "sched_switch", PREV "==> " NEXT,
	  "<@task>:<task> [<%task>] <state> ==> <@next>:<next> [<%next>]", PREV NEXT },
	{ "waking", "sched", "sched_waking", THREAD("pid") " target_cpu=<target>", NULL, NULL },
	{ "wakeup", "sched", "sched_wakeup", WOKEN },
	{ "wakeup_new", "sched", "sched_wakeup_new", WOKEN },
	{ "fork", "sched", "sched_process_fork",
	  "comm=<@task> pid=<task> child_comm=<@child> child_pid=<child>", NULL,
	  "parent_comm=<@task> parent_pid=<task> child_comm=<@child> child_pid=<child>" },
	{ "exec", "sched", "sched_process_exec", "filename=<$file> pid=<task> old_pid=<old>",
	  NULL, NULL },
	{ "exit", "sched", "sched_process_exit", THREAD("task"), NULL, NULL },
	{ "free", "sched", "sched_process_free", THREAD("pid"), NULL, NULL },
	{ "migrate", "sched", "sched_migrate_task", THREAD("pid") " orig_cpu=<from> dest_cpu=<to>",
	  NULL, NULL },
	{ "setprio", "sched", "sched_pi_setprio", "comm=<@pid> pid=<pid> oldprio=<was> newprio=<now>",
	  NULL, NULL },
	{ "attach", "cgroup", "cgroup_attach_task",
	  "dst_root=<root> dst_id=9 dst_level=1 dst_path=<$path> pid=<pid> comm=<@pid>", NULL, NULL },
	{ "newtask", "task", "task_newtask",
	  "pid=<child> comm=<@child> clone_flags=<#flags> oom_score_adj=0", NULL, NULL },
	{ "rename", "task", "task_rename",
	  "pid=<pid> oldcomm=<@pid> newcomm=<$name> oom_score_adj=0", NULL, NULL },
	{ "irq_entry", "irq", "irq_handler_entry", "irq=<irq> name=<$name>", NULL, NULL },
	{ "irq_exit", "irq", "irq_handler_exit", "irq=<irq> ret=handled", NULL, "irq=<irq> ret=1" },
	{ "softirq_entry", "irq", "softirq_entry", "vec=<vec> [action=<action>]", NULL, "vec=<vec>" },
	{ "softirq_exit", "irq", "softirq_exit", "vec=<vec> [action=<action>]", NULL, "vec=<vec>" },
	{ "suspend", "power", "suspend_resume", "machine_suspend[3] begin", NULL,
	  "action=machine_suspend val=3 start=1" },
	{ "resume", "power", "suspend_resume", "machine_suspend[3] end", NULL,
	  "action=machine_suspend val=3 start=0" },
	{ "offline", "cpuhp", "cpuhp_enter", "cpu: 000<cpu> target:   0 step:   2 (perf_event_exit_cpu)",
	  NULL, "cpu=<cpu> target=0 idx=2 fun=0xffffffff81000000" },
	{ "online", "cpuhp", "cpuhp_enter", "cpu: 000<cpu> target: 236 step:   1 (smpboot_create_threads)",
	  NULL, "cpu=<cpu> target=236 idx=1 fun=0xffffffff81000000" },
	{ "vector_entry", "irq_vectors", "<$name>_entry", "vector=236", NULL, NULL },
	{ "vector_exit", "irq_vectors", "<$name>_exit", "vector=236", NULL, NULL },
	{ "ipi_entry", "ipi", "ipi_entry", "(<$reason>)", NULL, "reason=<$reason>" },
	{ "ipi_exit", "ipi", "ipi_exit", "(<$reason>)", NULL, "reason=<$reason>" },
	{ "timer_entry", "timer", "hrtimer_expire_entry",
	  "hrtimer=00000000<#hrtimer> function=<$function> now=<now>",
	  "hrtimer=0x<#hrtimer> now=<now> function=<$function>/0x0", NULL },
	{ "timer_start", "timer", "hrtimer_start",
	  "hrtimer=00000000<#hrtimer> function=<$function> expires=<expires> softexpires=<soft> "
	  "mode=ABS|PINNED",
	  "hrtimer=0x<#hrtimer> function=<$function>/0x0 expires=<expires> softexpires=<soft>", NULL },
	{ "frequency", "power", "cpu_frequency", "state=<state> cpu_id=<cpu>", NULL, NULL },
	{ "idle", "power", "cpu_idle", "state=<state> cpu_id=<cpu>", NULL, NULL },
	{ "blocked_reason", "sched", "sched_blocked_reason",
	  "pid=<pid> iowait=<iowait> caller=<$function>+0x2a/0x100", NULL, NULL },
	{ "timer_exit", "timer", "hrtimer_expire_exit", "hrtimer=00000000c0ffee00", NULL, NULL },
	{ "sys_enter", "raw_syscalls", "sys_enter", "NR <id> (<#arg0>, 0, 0, 0, 0, 0)", NULL,
	  "id=<id> args=<arguments>" },
	{ "sys_exit", "raw_syscalls", "sys_exit", "NR <id> = <ret>", NULL, "id=<id> ret=<ret>" },
	{ "lock_begin", "lock", "contention_begin", "0x<#addr> (flags=<lock>)", NULL,
	  "lock_addr=0x<#addr> flags=<flags>" },
	{ "lock_end", "lock", "contention_end", "0x<#addr> (ret=0)", NULL,
	  "lock_addr=0x<#addr> ret=0" },
	/* clang-format on */
};

static void
put_array(GString *out, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		g_string_append_printf(out, "%s%02x", i ? ", " : "ARRAY[", bytes[i]);
	g_string_append_c(out, ']');
}

static void
put_name(GString *out, const char *name)
{
	char comm[COMM_SIZE] = { 0 };

	g_strlcpy(comm, name, sizeof(comm));
	if (tool_has("raw") && !g_str_is_ascii(comm))
		put_array(out, (const uint8_t *)comm, sizeof(comm));
	else
		g_string_append(out, comm);
}

static const char *
state_of(const struct step *step)
{
	static const char *const states[][3] = {
		{ "R", "R", "0" }, { "R+", "R", "256" }, { "S", "S", "1" },  { "D", "D", "2" },
		{ "T", "T", "4" }, { "I", "W", "128" },	 { "X", "Z", "16" }, { "Z", "X", "32" },
	};
	const char *state = step_text(step, "state", "S");

	for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
		if (strcmp(state, states[i][0]) == 0)
			return states[i][tool_has("raw") ? 2 : uses_plugin()];
	return state;
}

static void
put_lock_flags(GString *out, int64_t flags)
{
	static const char *const names[] = { "SPIN", "READ", "WRITE", "RT", "PERCPU", "MUTEX" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (flags >> i & 1)
			g_string_append_printf(out, "%s%s", names[i], flags >> (i + 1) ? "|" : "");
}

static void
put_value(GString *out, const struct step *step, const char *key)
{
	static const char *const actions[] = { "HI",	   "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
					       "IRQ_POLL", "TASKLET", "SCHED",	"HRTIMER", "RCU" };
	const uint64_t arguments[SYSCALL_ARGUMENTS] = { GUINT64_TO_LE(
		step_field(step, "arg0", 0)) };
	g_autofree char *text = g_strcompress(step_text(step, key + 1, ""));

	if (*key == '@')
		put_name(out, step_name(step, (uint64_t)step_field(step, key + 1, 0)));
	else if (*key == '$')
		g_string_append(out, text);
	else if (*key == '#')
		g_string_append_printf(out, "%" PRIx64, (uint64_t)step_field(step, key + 1, 0));
	else if (strcmp(key, "state") == 0)
		g_string_append(out, state_of(step));
	else if (strcmp(key, "action") == 0)
		g_string_append(
			out, actions[(size_t)step_field(step, "vec", 0) % G_N_ELEMENTS(actions)]);
	else if (strcmp(key, "lock") == 0)
		put_lock_flags(out, step_field(step, "flags", 0));
	else if (strcmp(key, "arguments") == 0)
		put_array(out, (const uint8_t *)arguments, sizeof(arguments));
	else
		g_string_append_printf(out, "%0*" PRId64, strcmp(key, "target") == 0 ? 3 : 1,
				       step_field(step, key, 0));
}

static void
put_body(GString *out, const struct step *step, const char *body)
{
	for (; *body; body++) {
		if (*body != '<') {
			g_string_append_c(out, *body);
			continue;
		}

		g_autofree char *key = g_strndup(body + 1, strcspn(body + 1, ">"));

		put_value(out, step, key);
		body += strlen(key) + 1;
	}
}

static void
put_time(GString *out, uint64_t ns)
{
	if (tool_has("cycles"))
		g_string_append_printf(out, "%12" PRIu64 ": ", ns);
	else if (tool_has("tracefs"))
		g_string_append_printf(out, " %5" PRIu64 ".%06" PRIu64 ": ", ns / 1000000000,
				       ns % 1000000000 / 1000);
	else
		g_string_append_printf(out, "%6" PRIu64 ".%09" PRIu64 ": ", ns / 1000000000,
				       ns % 1000000000);
}

static void
put_columns(GString *out, const struct step *step)
{
	const char *context = step_text(step, "in", "."),
		   *instance = step_text(step, "instance", "");
	const char *name = step->task ? step_name(step, step->task) : "<idle>";
	g_autofree char *flags = g_strdup_printf("d.%c2.", *context);

	if (tool_has("instances"))
		g_string_append_printf(out, "%6s%s", instance, *instance ? ": " : "  ");
	if (tool_has("perf")) {
		g_string_append_printf(out, "%16.15s %5" PRIu64 " [%03u]",
				       step->task ? name : "swapper", step->task, step->cpu);
	} else if (tool_has("latency")) {
		g_string_append_printf(out, "%8.8s-%-5" PRIu64 " %3u%s", name, step->task,
				       step->cpu, flags);
	} else if (tool_has("trace-cmd")) {
		g_string_append_printf(out, "%16.15s-%-5" PRIu64 " [%03u]", name, step->task,
				       step->cpu);
	} else {
		g_string_append_printf(out, "%16.15s-%-7" PRIu64 " ", name, step->task);
		if (tool_has("tgid") && step->task)
			g_string_append_printf(out, "(%7" PRId64 ") ",
					       step_number(step, "group", (int64_t)step->task));
		else if (tool_has("tgid"))
			g_string_append(out, "(-------) ");
		g_string_append_printf(out, "[%03u] %s%s", step->cpu, flags,
				       tool_has("cycles") ? " " : "");
	}
	put_time(out, step->ns);
}

static void
put_event_name(GString *out, const char *system, const char *name)
{
	g_autofree char *labelled = g_strconcat(name, ":", NULL);

	if (tool_has("perf"))
		g_string_append_printf(out, "%*s:%s ", 24 - (int)strlen(name), system, labelled);
	else
		g_string_append_printf(out, "%-*s %s", tool_has("trace-cmd") ? 21 : 0, labelled,
				       tool_has("raw") ? " " : "");
}

static void
put_loss(GString *out, const struct step *step)
{
	const char *count = step_text(step, "count", "");
	const char *space = *count ? " " : "";

	if (tool_has("perf")) {
		put_columns(out, step);
		g_string_append_printf(out, "PERF_RECORD_LOST lost %s\n", *count ? count : "1");
	} else if (tool_has("trace-cmd")) {
		g_string_append_printf(out, "CPU:%u [%s%sEVENTS DROPPED]\n", step->cpu, count,
				       space);
	} else {
		g_string_append_printf(out, "CPU:%u [LOST %s%sEVENTS]\n", step->cpu, count, space);
	}
}

static void
put_stack(GString *out, const struct step *step)
{
	g_auto(GStrv) frames = step_frames(step);
	uint64_t address = TEXT_START;

	if (!tool_has("perf")) {
		put_columns(out, step);
		g_string_append(out, tool_has("trace-cmd")
					     ? "kernel_stack:         <stack trace >\n"
					     : "<stack trace>\n");
	}
	for (char **frame = frames; *frame; frame++, address += 0x100) {
		if (tool_has("perf"))
			g_string_append_printf(out, "\t%" PRIx64 " %s+0x2a ([kernel.kallsyms])\n",
					       address, *frame);
		else if (tool_has("trace-cmd"))
			g_string_append_printf(out, "=> %s (%" PRIx64 ")\n", *frame, address);
		else
			g_string_append_printf(out, " => %s\n", *frame);
	}
	if (tool_has("perf"))
		g_string_append(out, "\t           ed857 read+0x27 (/lib/libc.so.6)\n\n");
}

static void
put_mark(GString *out, const struct step *step)
{
	put_columns(out, step);
	if (tool_has("trace-cmd"))
		put_event_name(out, "ftrace", "print");
	put_body(out, step,
		 tool_has("raw") ? "ip=tracing_mark_write buf=<$text>\n"
				 : "tracing_mark_write: <$text>\n");
}

static void
put_tracepoint(GString *out, const struct step *step)
{
	const struct tracepoint *found = tracepoints;

	while (!step_is(step, found->event))
		if (++found == tracepoints + G_N_ELEMENTS(tracepoints))
			tool_die("scenario: no such event: %s", step->event);

	const char *other = tool_has("raw") ? found->raw : uses_plugin() ? found->plugin : NULL;
	g_autoptr(GString) name = g_string_new(NULL);

	put_body(name, step, found->name);
	put_columns(out, step);
	put_event_name(out, found->system, name->str);
	put_body(out, step, other ? other : found->body);
	g_string_append_c(out, '\n');
}

static void
put_trace(GString *out, const struct scenario *scenario)
{
	if (tool_has("trace-cmd"))
		g_string_append_printf(out, "cpus=%u\n", scenario->cpus);
	else if (tool_has("tracefs") || tool_has("systrace") || tool_has("atrace-z"))
		g_string_append_printf(out,
				       "# tracer: nop\n#\n"
				       "# entries-in-buffer/entries-written: %zu/%zu   #P:%u\n#\n",
				       scenario->count, scenario->count, scenario->cpus);
	for (size_t i = 0; i < scenario->count; i++) {
		const struct step *step = &scenario->steps[i];

		if (step_is(step, "lost"))
			put_loss(out, step);
		else if (step_is(step, "stack"))
			put_stack(out, step);
		else if (step_is(step, "mark"))
			put_mark(out, step);
		else
			put_tracepoint(out, step);
	}
}

static void
wrap_in_page(GString *text)
{
	g_autoptr(GString) top = g_string_new("<!DOCTYPE html>\n<html>\n<head>\n"
					      "<title>Android System Trace</title>\n<script>\n");
	g_autofree char *padding = g_strnfill(VIEWER_LINE_LENGTH, ';');

	for (size_t i = 0; i < VIEWER_LINES; i++)
		g_string_append_printf(top, "if(/^# tracer:/.test(data)){%s}\n", padding);
	g_string_append(top, "</script>\n</head>\n<body>\n<!-- BEGIN TRACE -->\n");
	if (tool_has("escaped")) {
		g_string_append(top, "  <script>\n  var linuxPerfData = \"\\\n");
		g_string_replace(text, "\\", "\\\\", 0);
		g_string_replace(text, "\"", "\\\"", 0);
		g_string_replace(text, "\n", "\\n\\\n", 0);
		g_string_append(text, "           dummy-0000  [000] 0.0: 0: "
				      "trace_event_clock_sync: parent_ts=0.0\\n\";\n");
	} else {
		g_string_append(top, "  <script class=\"trace-data\" type=\"application/text\">\n"
				     "PROCESS DUMP\nUSER PID PPID NAME\n  </script>\n"
				     "  <script class=\"trace-data\" type=\"application/text\">\n");
	}
	g_string_prepend(text, top->str);
	g_string_append(text, "  </script>\n<!-- END TRACE -->\n</body>\n</html>\n");
}

static void
pack(GString *text)
{
	uLongf size = compressBound(text->len);
	g_autofree char *packed = g_malloc(size);

	if (compress((Bytef *)packed, &size, (const Bytef *)text->str, text->len) != Z_OK)
		tool_die("cannot compress");
	g_string_assign(text, "capturing trace... done\nTRACE:\n");
	g_string_append_len(text, packed, (gssize)size);
}

int
main(int argc G_GNUC_UNUSED, char **argv)
{
	g_autoptr(GString) out = g_string_new(NULL);

	tool_start(argv);
	put_trace(out, scenario_read());
	if (tool_has("systrace"))
		wrap_in_page(out);
	if (tool_has("atrace-z"))
		pack(out);
	tool_write(out->str, out->len);
	return 0;
}
