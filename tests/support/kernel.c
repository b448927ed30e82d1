#include "tests/support/kernel.h"

#include <inttypes.h>
#include <string.h>

#include "lib/base/names.h"

#define FIRST_ID 300
#define MAX_FIELDS 9
#define TEXT_START UINT64_C(0xffffffff81000000)
#define FUNCTION_SIZE 0x100
#define PRINTK_FORMAT UINT64_C(0xffffffff82000000)
#define SYSCALL_ARGUMENTS 6

/* The sorts from COMM on are arrays. */
enum sort {
	INT,
	LONG,
	SHORT,
	STATE,
	COMM,
	NAME,
	BYTES,
	ARGS,
	DATA,
	REL,
	TEXT,
	FRAMES,
	PACKED
};

struct field {
	const char *declaration;
	enum sort sort;
	const char *key; /* "task" and "target" have their own defaults */
	int64_t otherwise;
};

/* clang-format off */
#define THREAD(key) \
	{ "char comm[16]", COMM, key, 0 }, { "pid_t pid", INT, key, 0 }, { "int prio", INT, "prio", 120 }
#define WOKEN THREAD("pid"), { "int target_cpu", INT, "target", 0 }
#define IP { "unsigned long ip", LONG, "ip", (int64_t)TEXT_START }

/* Those of a system are together, and ftrace's come first. */
static const struct tracepoint {
	const char *event, *system, *name;
	struct field fields[MAX_FIELDS];
} tracepoints[] = {
	{ "mark", "ftrace", "print", { IP, { "char buf[]", TEXT, "text", 0 } } },
	{ "printk", "ftrace", "bprint", { IP,
	  { "const char * fmt", LONG, "fmt", (int64_t)PRINTK_FORMAT },
	  { "u32 buf[]", PACKED, "text", 0 } } },
	{ "stack", "ftrace", "kernel_stack", { { "int size", INT, "depth", 0 },
	  { "unsigned long caller[8]", FRAMES, "frames", 0 } } },
	{ "switch", "sched", "sched_switch", { { "char prev_comm[16]", COMM, "task", 0 },
	  { "pid_t prev_pid", INT, "task", 0 }, { "int prev_prio", INT, "prio", 120 },
	  { "long prev_state", STATE, "state", 0 }, { "char next_comm[16]", COMM, "next", 0 },
	  { "pid_t next_pid", INT, "next", 0 }, { "int next_prio", INT, "prio", 120 } } },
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
	{ "sample", "test", "sample", { { "short small", SHORT, "number", 0 },
	  { "unsigned short positive", SHORT, "number", 0 }, { "u8 bytes[4]", BYTES, "text", 0 },
	  { "__data_loc char[] far", DATA, "text", 0 }, { "__rel_loc char[] near", REL, "text", 0 },
	  { "void * pointer", LONG, "pointer", 0xbeef },
	  { "const char * string", LONG, "string", (int64_t)PRINTK_FORMAT + 0x100 } } },
};
/* clang-format on */

struct test_kernel
test_kernel_from(char **argv, const struct scenario *scenario)
{
	return (struct test_kernel){
		.big_endian = tool_has_word(argv, "big-endian"),
		.old_states = tool_has_word(argv, "old-states"),
		.bare_states = tool_has_word(argv, "bare-states"),
		.long_size = tool_has_word(argv, "32-bit") ? 4 : 8,
		.scenario = scenario,
	};
}

void
kernel_put(const struct test_kernel *kernel, GString *out, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		g_string_append_c(out,
				  (char)(value >> 8 * (kernel->big_endian ? size - 1 - i : i)));
}

static void
align(GString *out, size_t size)
{
	while (out->len % size)
		g_string_append_c(out, '\0');
}

static size_t
size_of(const struct test_kernel *kernel, enum sort sort)
{
	static const size_t sizes[] = {
		[INT] = 4,   [SHORT] = 2, [COMM] = 16, [NAME] = 16,
		[BYTES] = 4, [DATA] = 4,  [REL] = 4,
	};
	static const size_t longs[] = {
		[LONG] = 1, [STATE] = 1, [ARGS] = SYSCALL_ARGUMENTS, [FRAMES] = 8, [PACKED] = 0,
	};

	return sort < G_N_ELEMENTS(sizes) && sizes[sort] ? sizes[sort]
							 : longs[sort] * kernel->long_size;
}

static size_t
offset_of(const struct test_kernel *kernel, const struct tracepoint *tracepoint, size_t index)
{
	size_t offset = 8;

	for (size_t i = 0;; i++) {
		const size_t size = size_of(kernel, tracepoint->fields[i].sort);
		const enum sort sort = tracepoint->fields[i].sort;
		const size_t unit = sort == ARGS || sort == FRAMES ? kernel->long_size
				    : sort < COMM		   ? size
								   : 4;

		offset = (offset + unit - 1) / unit * unit;
		if (i == index)
			return offset;
		offset += size;
	}
}

static int64_t
value_of(const struct step *step, const char *key, int64_t otherwise)
{
	if (strcmp(key, "task") == 0)
		return (int64_t)step->task;
	if (strcmp(key, "target") == 0 || strcmp(key, "from") == 0)
		otherwise = step->cpu;
	if (strcmp(key, "old") == 0)
		otherwise = (int64_t)step->task;
	if (strcmp(key, "depth") == 0) {
		g_auto(GStrv) frames = g_strsplit(step_text(step, "frames", ""), ",", -1);

		otherwise = g_strv_length(frames);
	}
	return step_number(step, key, otherwise);
}

static uint64_t
state_of(const struct test_kernel *kernel, const struct step *step)
{
	static const struct {
		const char *letters;
		uint64_t new, old;
	} states[] = {
		{ "R", 0, 0 }, { "R+", 256, 1024 }, { "S", 1, 1 },   { "D", 2, 2 },
		{ "T", 4, 4 }, { "I", 128, 1 },	    { "X", 16, 64 }, { "Z", 32, 16 },
	};
	const char *state = step_text(step, "state", "S");

	for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
		if (strcmp(state, states[i].letters) == 0)
			return kernel->old_states ? states[i].old : states[i].new;
	if (!g_ascii_isdigit(*state))
		tool_die("scenario: no such state: %s", state);
	return (uint64_t)step_number(step, "state", 0);
}

/* The kernel's functions in address order: the one that writes marks, then those in stacks. */
static GPtrArray *
functions_of(const struct test_kernel *kernel)
{
	static GPtrArray *functions;

	if (functions)
		return functions;
	functions = g_ptr_array_new();
	g_ptr_array_add(functions, (void *)text_intern("tracing_mark_write"));
	for (size_t i = 0; i < kernel->scenario->count; i++) {
		g_auto(GStrv) frames =
			g_strsplit(step_text(&kernel->scenario->steps[i], "frames", ""), ",", -1);

		for (char **frame = frames; *frame; frame++)
			if (!g_ptr_array_find(functions, text_intern(*frame), NULL))
				g_ptr_array_add(functions, (void *)text_intern(*frame));
	}
	return functions;
}

static void
put_frames(const struct test_kernel *kernel, GString *out, const char *list)
{
	g_auto(GStrv) frames = g_strsplit(list, ",", -1);

	for (char **frame = frames; *frame; frame++) {
		guint index = 0;

		g_ptr_array_find(functions_of(kernel), text_intern(*frame), &index);
		kernel_put(kernel, out, TEXT_START + index * FUNCTION_SIZE + 0x2a,
			   kernel->long_size);
	}
}

static void
put_padded(GString *out, const char *text, size_t most, size_t size)
{
	for (size_t i = 0, length = strnlen(text, most); i < size; i++)
		g_string_append_c(out, i < length ? text[i] : '\0');
}

static void
put_string(GString *out, const char *text)
{
	g_string_append_len(out, text, (gssize)strlen(text) + 1);
}

/* Strings of any length go to `extra`, which follows the fixed fields at `extra_offset`. */
static void
put_field(const struct test_kernel *kernel, GString *out, const struct field *field,
	  const struct step *step, GString *extra, size_t extra_offset)
{
	const uint64_t value = (uint64_t)value_of(step, field->key, field->otherwise);
	const uint64_t number = (uint64_t)step_number(step, "number", 0);
	g_autofree char *text = g_strcompress(step_text(step, field->key, ""));
	const size_t size = size_of(kernel, field->sort);

	switch (field->sort) {
	case STATE:
		kernel_put(kernel, out, state_of(kernel, step), size);
		break;
	case COMM:
	case NAME:
		put_padded(out, field->sort == COMM ? step_name(step, value) : text, 15, size);
		break;
	case BYTES:
		put_padded(out, text, size, size);
		break;
	case ARGS:
		for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
			kernel_put(kernel, out, i ? 0 : value, kernel->long_size);
		break;
	case DATA:
	case REL:
		extra_offset += extra->len - (field->sort == REL ? out->len + 4 : 0);
		kernel_put(kernel, out, (strlen(text) + 1) << 16 | extra_offset, 4);
		put_string(extra, text);
		break;
	case TEXT:
		g_string_append(out, text);
		put_string(out, "\n");
		break;
	case FRAMES:
		put_frames(kernel, out, text);
		break;
	case PACKED:
		put_string(out, text);
		align(out, 4);
		kernel_put(kernel, out, number, 4);
		kernel_put(kernel, out, number, kernel->long_size);
		break;
	default:
		kernel_put(kernel, out, value, size);
	}
}

static void
put_fields(const struct test_kernel *kernel, GString *record, const struct tracepoint *tracepoint,
	   const struct step *step)
{
	g_autoptr(GString) extra = g_string_new(NULL);
	size_t count = 0;

	while (tracepoint->fields[count].declaration)
		count++;

	const size_t end = offset_of(kernel, tracepoint, count - 1) +
			   size_of(kernel, tracepoint->fields[count - 1].sort);

	for (size_t i = 0; i < count; i++) {
		put_padded(record, "", 0, offset_of(kernel, tracepoint, i) - record->len);
		put_field(kernel, record, &tracepoint->fields[i], step, extra, end);
	}
	g_string_append_len(record, extra->str, (gssize)extra->len);
}

bool
kernel_put_record(const struct test_kernel *kernel, GString *out, const struct step *step)
{
	g_autoptr(GString) record = g_string_new(NULL);
	const char *context = step_text(step, "in", "");
	size_t index = 0;

	while (index < G_N_ELEMENTS(tracepoints) && !step_is(step, tracepoints[index].event))
		index++;
	if (index == G_N_ELEMENTS(tracepoints) && !step_is(step, "unlisted"))
		return false;
	kernel_put(kernel, record, step_is(step, "unlisted") ? 999 : FIRST_ID + index, 2);
	kernel_put(kernel, record,
		   (strcmp(context, "hardirq") == 0 ? 0x08 : 0U) |
			   (strcmp(context, "softirq") == 0 ? 0x10 : 0U),
		   1);
	kernel_put(kernel, record, 0, 1);
	kernel_put(kernel, record, step->task, 4);
	if (index < G_N_ELEMENTS(tracepoints))
		put_fields(kernel, record, &tracepoints[index], step);
	g_string_truncate(record, (size_t)step_number(step, "size", (int64_t)record->len));
	align(record, 4);
	g_string_append_len(out, record->str, (gssize)record->len);
	return true;
}

static void
put_sized(const struct test_kernel *kernel, GString *out, const GString *text, size_t size)
{
	kernel_put(kernel, out, text->len, size);
	g_string_append_len(out, text->str, (gssize)text->len);
}

static void
put_declaration(GString *text, const char *declaration, size_t offset, size_t size)
{
	const bool is_signed = declaration[0] != 'u' && !strchr(declaration, '*');

	g_string_append_printf(text, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n",
			       declaration, offset, size, is_signed);
}

static void
put_state_format(const struct test_kernel *kernel, GString *text)
{
	const char *letters = kernel->old_states ? "SDTtZXxKWP" : "SDTtXZPI";
	const unsigned preempted = 1U << strlen(letters);

	g_string_append_printf(
		text,
		"\"prev_pid=%%d prev_state=%%s%%s ==> next_pid=%%d\", REC->prev_pid, "
		"REC->prev_state & (%u-1) ? __print_flags(REC->prev_state & (%u-1), "
		"\"|\"",
		preempted, preempted);
	for (unsigned i = 0; letters[i]; i++)
		g_string_append_printf(text, ", { %u, \"%c\" }", 1U << i, letters[i]);
	g_string_append_printf(
		text, ") : \"R\", REC->prev_state & %u ? \"+\" : \"\", REC->next_pid\n", preempted);
}

static void
put_format(const struct test_kernel *kernel, GString *out, size_t index)
{
	const struct tracepoint *tracepoint = &tracepoints[index];
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "name: %s\nID: %zu\nformat:\n", tracepoint->name, FIRST_ID + index);
	put_declaration(text, "unsigned short common_type", 0, 2);
	put_declaration(text, "unsigned char common_flags", 2, 1);
	put_declaration(text, "unsigned char common_preempt_count", 3, 1);
	put_declaration(text, "int common_pid", 4, 4);
	g_string_append_c(text, '\n');
	for (size_t i = 0; tracepoint->fields[i].declaration; i++)
		put_declaration(text, tracepoint->fields[i].declaration,
				offset_of(kernel, tracepoint, i),
				size_of(kernel, tracepoint->fields[i].sort));
	g_string_append(text, "\nprint fmt: ");
	if (strcmp(tracepoint->event, "switch") == 0 && !kernel->bare_states)
		put_state_format(kernel, text);
	else
		g_string_append(text, "\"\"\n");
	put_sized(kernel, out, text, 8);
}

/* Appends the formats of the system that starts at `first`, and gives the start of the next. */
static size_t
put_system(const struct test_kernel *kernel, GString *out, size_t first)
{
	size_t end = first;

	while (end < G_N_ELEMENTS(tracepoints) &&
	       strcmp(tracepoints[end].system, tracepoints[first].system) == 0)
		end++;
	kernel_put(kernel, out, end - first, 4);
	for (size_t i = first; i < end; i++)
		put_format(kernel, out, i);
	return end;
}

static void
put_ftrace_formats(const struct test_kernel *kernel, GString *out)
{
	put_system(kernel, out, 0);
}

static void
put_event_formats(const struct test_kernel *kernel, GString *out)
{
	g_autoptr(GString) systems = g_string_new(NULL);
	size_t count = 0, at = put_system(kernel, systems, 0);

	for (g_string_truncate(systems, 0); at < G_N_ELEMENTS(tracepoints); count++) {
		put_string(systems, tracepoints[at].system);
		at = put_system(kernel, systems, at);
	}
	kernel_put(kernel, out, count, 4);
	g_string_append_len(out, systems->str, (gssize)systems->len);
}

static void
put_headers(const struct test_kernel *kernel, GString *out)
{
	g_autoptr(GString) text = g_string_new(NULL);

	put_declaration(text, " u64 timestamp", 0, 8);
	put_declaration(text, " local_t commit", 8, kernel->long_size);
	put_declaration(text, " int overwrite", 8, 1);
	put_declaration(text, " char data", 8 + kernel->long_size, 4088 - kernel->long_size);
	put_string(out, "header_page");
	put_sized(kernel, out, text, 8);
	put_string(out, "header_event");
	put_sized(kernel, out,
		  g_string_assign(text, "\ttype_len : 5 bits\n\ttime_delta : 27 bits\n"), 8);
}

static uint64_t
as_long(const struct test_kernel *kernel, uint64_t address)
{
	return kernel->long_size == 4 ? (uint32_t)address : address;
}

static void
put_kallsyms(const struct test_kernel *kernel, GString *out)
{
	const GPtrArray *functions = functions_of(kernel);
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < functions->len; i++)
		g_string_append_printf(text, "%" PRIx64 " T %s\n",
				       as_long(kernel, TEXT_START + i * FUNCTION_SIZE),
				       (const char *)functions->pdata[i]);
	put_sized(kernel, out, text, 4);
}

static void
put_printk_formats(const struct test_kernel *kernel, GString *out)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text,
			"0x%" PRIx64 " : \"%%s is %%5d, %%#lx\\n\"\n0x%" PRIx64 " : \"constant\"\n",
			as_long(kernel, PRINTK_FORMAT), as_long(kernel, PRINTK_FORMAT + 0x100));
	put_sized(kernel, out, text, 4);
}

/* The kernel remembers the last name of each thread that an event happened in. */
static void
put_cmdlines(const struct test_kernel *kernel, GString *out)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);

	for (size_t i = kernel->scenario->count; i-- > 0;) {
		const struct step *step = &kernel->scenario->steps[i];

		if (step->task && g_hash_table_add(listed, GSIZE_TO_POINTER(step->task)))
			g_string_append_printf(text, "%" PRIu64 " %.15s\n", step->task,
					       step_name(step, step->task));
	}
	put_sized(kernel, out, text, 8);
}

void
kernel_put_part(const struct test_kernel *kernel, GString *out, unsigned part)
{
	static void (*const parts[KERNEL_PARTS])(const struct test_kernel *, GString *) = {
		put_headers,  put_ftrace_formats, put_event_formats,
		put_kallsyms, put_printk_formats, put_cmdlines,
	};

	parts[part](kernel, out);
}
