#include "tests/support/kernel_layout.h"

#include "lib/base/names.h"

/* clang-format off */
#define THREAD(key) \
	{ "char comm[16]", COMM, key, 0 }, { "pid_t pid", INT, key, 0 }, { "int prio", INT, "%" key, 0 }
#define WOKEN THREAD("pid"), { "int target_cpu", INT, "target", 0 }
#define SUSPEND(start) { "const char * action", STRING, "action", 0 }, \
	{ "int val", INT, "val", 3 }, { "bool start", INT, "start", start }
#define HOTPLUG(goal, step) { "unsigned int cpu", INT, "cpu", 0 }, \
	{ "int target", INT, "goal", goal }, { "int idx", INT, "step", step }
#define VECTOR_EDGE(name, edge) { "vector_" edge " " name, "irq_vectors", name "_" edge, \
	{ { "int vector", INT, "vector", 236 } } }
#define VECTOR(name) VECTOR_EDGE(name, "entry"), VECTOR_EDGE(name, "exit")
#define HRTIMER { "void * hrtimer", LONG, "hrtimer", 0xbeef }
#define POWER { "u32 state", INT, "state", 0 }, { "u32 cpu_id", INT, "cpu", 0 }
#define IP { "unsigned long ip", LONG, "ip", (int64_t)TEXT_START }

const struct kernel_event kernel_events[] = {
	{ "mark", "ftrace", "print", { IP, { "char buf[]", TEXT, "text", 0 } } },
	{ "printk", "ftrace", "bprint", { IP,
	  { "const char * fmt", LONG, "fmt", (int64_t)PRINTK_FORMAT },
	  { "u32 buf[]", PACKED, "text", 0 } } },
	{ "stack", "ftrace", "kernel_stack", { { "int size", INT, "depth", 0 },
	  { "unsigned long caller[8]", FRAMES, "frames", 0 } } },
	{ "switch", "sched", "sched_switch", { { "char prev_comm[16]", COMM, "task", 0 },
	  { "pid_t prev_pid", INT, "task", 0 }, { "int prev_prio", INT, "%task", 0 },
	  { "long prev_state", STATE, "state", 0 }, { "char next_comm[16]", COMM, "next", 0 },
	  { "pid_t next_pid", INT, "next", 0 }, { "int next_prio", INT, "%next", 0 } } },
	{ "waking", "sched", "sched_waking", { WOKEN } },
	{ "wakeup", "sched", "sched_wakeup", { WOKEN } },
	{ "wakeup_new", "sched", "sched_wakeup_new", { WOKEN } },
	{ "fork", "sched", "sched_process_fork", { { "char parent_comm[16]", COMM, "task", 0 },
	  { "pid_t parent_pid", INT, "task", 0 }, { "char child_comm[16]", COMM, "child", 0 },
	  { "pid_t child_pid", INT, "child", 0 } } },
	{ "exec", "sched", "sched_process_exec", { { "__data_loc char[] filename", DATA, "file", 0 },
	  { "pid_t pid", INT, "task", 0 }, { "pid_t old_pid", INT, "old", 0 } } },
	{ "exit", "sched", "sched_process_exit", { THREAD("task") } },
	{ "free", "sched", "sched_process_free", { THREAD("pid") } },
	{ "migrate", "sched", "sched_migrate_task", { THREAD("pid"),
	  { "int orig_cpu", INT, "from", 0 }, { "int dest_cpu", INT, "to", 0 } } },
	{ "setprio", "sched", "sched_pi_setprio", { { "char comm[16]", COMM, "pid", 0 },
	  { "pid_t pid", INT, "pid", 0 }, { "int oldprio", INT, "was", 0 },
	  { "int newprio", INT, "now", 0 } } },
	{ "blocked_reason", "sched", "sched_blocked_reason", { { "pid_t pid", INT, "pid", 0 },
	  { "void * caller", FUNCTION, "function", 0 }, { "bool io_wait", INT, "iowait", 0 } } },
	{ "newtask", "task", "task_newtask", { { "pid_t pid", INT, "child", 0 },
	  { "char comm[16]", COMM, "child", 0 }, { "unsigned long clone_flags", LONG, "flags", 0 } } },
	{ "rename", "task", "task_rename", { { "pid_t pid", INT, "pid", 0 },
	  { "char oldcomm[16]", COMM, "pid", 0 }, { "char newcomm[16]", NAME, "name", 0 } } },
	{ "irq_entry", "irq", "irq_handler_entry", { { "int irq", INT, "irq", 0 },
	  { "__data_loc char[] name", DATA, "name", 0 } } },
	{ "irq_exit", "irq", "irq_handler_exit", { { "int irq", INT, "irq", 0 },
	  { "int ret", INT, "ret", 1 } } },
	{ "softirq_entry", "irq", "softirq_entry", { { "unsigned int vec", INT, "vec", 0 } } },
	{ "softirq_exit", "irq", "softirq_exit", { { "unsigned int vec", INT, "vec", 0 } } },
	{ "sys_enter", "raw_syscalls", "sys_enter", { { "long id", LONG, "id", 0 },
	  { "unsigned long args[6]", ARGS, "arg0", 0 } } },
	{ "sys_exit", "raw_syscalls", "sys_exit", { { "long id", LONG, "id", 0 },
	  { "long ret", LONG, "ret", 0 } } },
	{ "enter_read", "syscalls", "sys_enter_read", { { "int __syscall_nr", INT, "id", 0 },
	  { "unsigned int fd", LONG, "fd", 0 }, { "char * buf", LONG, "buf", 0 } } },
	{ "exit_read", "syscalls", "sys_exit_read", { { "int __syscall_nr", INT, "id", 0 },
	  { "long ret", LONG, "ret", 0 } } },
	{ "lock_begin", "lock", "contention_begin", { { "void * lock_addr", LONG, "addr", 0 },
	  { "unsigned int flags", INT, "flags", 0 } } },
	{ "lock_end", "lock", "contention_end", { { "void * lock_addr", LONG, "addr", 0 },
	  { "int ret", INT, "ret", 0 } } },
	{ "suspend", "power", "suspend_resume", { SUSPEND(1) } },
	{ "resume", "power", "suspend_resume", { SUSPEND(0) } },
	{ "frequency", "power", "cpu_frequency", { POWER } },
	{ "idle", "power", "cpu_idle", { POWER } },
	{ "offline", "cpuhp", "cpuhp_enter", { HOTPLUG(0, 2) } },
	{ "online", "cpuhp", "cpuhp_enter", { HOTPLUG(236, 1) } },
	VECTOR("local_timer"), VECTOR("reschedule"), VECTOR("irq_work"), VECTOR("call_function"),
	VECTOR("call_function_single"),
	{ "ipi_entry", "ipi", "ipi_entry", { { "const char * reason", STRING, "reason", 0 } } },
	{ "ipi_exit", "ipi", "ipi_exit", { { "const char * reason", STRING, "reason", 0 } } },
	{ "timer_entry", "timer", "hrtimer_expire_entry", { HRTIMER,
	  { "s64 now", LONG, "now", 1 }, { "void * function", FUNCTION, "function", 0 } } },
	{ "timer_start", "timer", "hrtimer_start", { HRTIMER,
	  { "void * function", FUNCTION, "function", 0 }, { "s64 expires", LONG, "expires", 0 },
	  { "s64 softexpires", LONG, "soft", 0 } } },
	{ "timer_exit", "timer", "hrtimer_expire_exit", { HRTIMER } },
	{ "sample", "test", "sample", { { "short small", SHORT, "number", 0 },
	  { "unsigned short positive", SHORT, "number", 0 }, { "u8 bytes[4]", BYTES, "text", 0 },
	  { "__data_loc char[] far", DATA, "text", 0 }, { "__rel_loc char[] near", REL, "text", 0 },
	  { "void * pointer", LONG, "pointer", 0xbeef },
	  { "const char * string", LONG, "string", (int64_t)PRINTK_FORMAT + 2 * STRING_SPACING } } },
	{ "attach", "cgroup", "cgroup_attach_task", { { "int dst_root", INT, "root", 0 },
	  { "int dst_level", INT, "level", 1 }, { "int pid", INT, "pid", 0 },
	  { "__data_loc char[] dst_path", DATA, "path", 0 } } },
};
/* clang-format on */

const size_t kernel_event_count = G_N_ELEMENTS(kernel_events);
const char *const kernel_strings[] = {
	"machine_suspend",	   "constant", "timekeeping_freeze", "dpm_suspend",
	"Rescheduling interrupts", NULL,
};

struct test_kernel
test_kernel_for(const struct scenario *scenario)
{
	return (struct test_kernel){
		.old_states = tool_has("old-states"),
		.bare_states = tool_has("bare-states"),
		.long_size = tool_has("32-bit") ? 4 : 8,
		.scenario = scenario,
	};
}

size_t
type_size(const struct test_kernel *kernel, enum value_type type)
{
	static const size_t sizes[] = {
		[INT] = 4,   [SHORT] = 2, [COMM] = 16, [NAME] = 16,
		[BYTES] = 4, [DATA] = 4,  [REL] = 4,
	};
	static const size_t longs[] = {
		[LONG] = 1,
		[STATE] = 1,
		[FUNCTION] = 1,
		[STRING] = 1,
		[ARGS] = SYSCALL_ARGUMENTS,
		[FRAMES] = 8,
		[PACKED] = 0,
	};

	return type < G_N_ELEMENTS(sizes) && sizes[type] ? sizes[type]
							 : longs[type] * kernel->long_size;
}

size_t
field_offset(const struct test_kernel *kernel, const struct kernel_event *tracepoint, size_t index)
{
	size_t offset = 8;

	for (size_t i = 0;; i++) {
		const size_t size = type_size(kernel, tracepoint->fields[i].type);
		const enum value_type type = tracepoint->fields[i].type;
		const size_t unit = type == ARGS || type == FRAMES ? kernel->long_size
				    : type < COMM		   ? size
								   : 4;

		offset = (offset + unit - 1) / unit * unit;
		if (i == index)
			return offset;
		offset += size;
	}
}

GPtrArray *
kernel_functions(const struct test_kernel *kernel)
{
	static GPtrArray *functions;

	if (functions)
		return functions;
	functions = g_ptr_array_new();
	g_ptr_array_add(functions, (void *)text_intern("tracing_mark_write"));
	for (size_t i = 0; i < kernel->scenario->count; i++) {
		const struct step *step = &kernel->scenario->steps[i];
		g_auto(GStrv) frames = step_text(step, "function", NULL)
					       ? g_strsplit(step_text(step, "function", ""), ",", 1)
					       : step_frames(step);

		for (char **frame = frames; *frame; frame++)
			if (!g_ptr_array_find(functions, text_intern(*frame), NULL))
				g_ptr_array_add(functions, (void *)text_intern(*frame));
	}
	return functions;
}
