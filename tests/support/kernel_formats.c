/* This file writes the tracing data, which tells a reader how to decode the records. */
#include <inttypes.h>
#include <string.h>

#include "tests/support/bytes.h"
#include "tests/support/kernel_layout.h"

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
	const struct kernel_event *tracepoint = &kernel_events[index];
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "name: %s\nID: %zu\nformat:\n", tracepoint->name, FIRST_ID + index);
	put_declaration(text, "unsigned short common_type", 0, 2);
	put_declaration(text, "unsigned char common_flags", 2, 1);
	put_declaration(text, "unsigned char common_preempt_count", 3, 1);
	put_declaration(text, "int common_pid", 4, 4);
	g_string_append_c(text, '\n');
	for (size_t i = 0; tracepoint->fields[i].declaration; i++)
		put_declaration(text, tracepoint->fields[i].declaration,
				field_offset(kernel, tracepoint, i),
				type_size(kernel, tracepoint->fields[i].type));
	g_string_append(text, "\nprint fmt: ");
	if (strcmp(tracepoint->event, "switch") == 0 && !kernel->bare_states)
		put_state_format(kernel, text);
	else
		g_string_append(text, "\"\"\n");
	put_sized(out, text, 8);
}

/* Appends the formats of the system that starts at `first`, and gives the start of the next. */
static size_t
put_system(const struct test_kernel *kernel, GString *out, size_t first)
{
	size_t end = first;

	while (end < kernel_event_count &&
	       strcmp(kernel_events[end].system, kernel_events[first].system) == 0)
		end++;
	put(out, end - first, 4);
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

	for (g_string_truncate(systems, 0); at < kernel_event_count; count++) {
		put_string(systems, kernel_events[at].system);
		at = put_system(kernel, systems, at);
	}
	put(out, count, 4);
	put_all(out, systems);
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
	put_sized(out, text, 8);
	put_string(out, "header_event");
	put_sized(out, g_string_assign(text, "\ttype_len : 5 bits\n\ttime_delta : 27 bits\n"), 8);
}

static uint64_t
as_long(const struct test_kernel *kernel, uint64_t address)
{
	return kernel->long_size == 4 ? (uint32_t)address : address;
}

static void
put_kallsyms(const struct test_kernel *kernel, GString *out)
{
	const GPtrArray *functions = kernel_functions(kernel);
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < functions->len; i++)
		g_string_append_printf(text, "%" PRIx64 " T %s\n",
				       as_long(kernel, TEXT_START + i * FUNCTION_SIZE),
				       (const char *)functions->pdata[i]);
	put_sized(out, text, 4);
}

static void
put_printk_formats(const struct test_kernel *kernel, GString *out)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "0x%" PRIx64 " : \"%%s is %%5d, %%#lx\\n\"\n",
			as_long(kernel, PRINTK_FORMAT));
	for (size_t i = 0; kernel_strings[i]; i++)
		g_string_append_printf(text, "0x%" PRIx64 " : \"%s\"\n",
				       as_long(kernel, PRINTK_FORMAT + (i + 1) * STRING_SPACING),
				       kernel_strings[i]);
	put_sized(out, text, 4);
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
	put_sized(out, text, 8);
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
