#include "lib/read/perfetto/machine.h"

#include "lib/base/text.h"
#include "lib/read/perfetto/stand_in.h"

#define MAX_COMMAND_LINE 200
#define KTHREADD_PID 2

struct known_thread {
	name_id name;
	int32_t pid; /* 0 if it is unknown */
	bool is_idle;
};

/* The kernel's counts. Every data source repeats them, at every flush. */
struct overruns {
	uint64_t at_start, at_end;
	bool has_start;
};

void
machine_clear(struct machine_info *machine)
{
	idmap_clear(&machine->threads, g_free);
	idmap_clear(&machine->command_lines, NULL);
	idmap_clear(&machine->overruns, g_free);
}

static void
keep_text(const char **text, struct cursor bytes)
{
	if (!*text && bytes.length)
		*text = text_intern_printf("%.*s", (int)bytes.length, (const char *)bytes.base);
}

static void
parse_system_info(struct machine_info *machine, struct cursor message)
{
	const struct cursor utsname = wire_find_bytes(message, SYSTEM_UTSNAME);
	const uint64_t cpus = wire_find(message, SYSTEM_CPUS).value;
	const struct cursor writer = wire_find_bytes(message, SYSTEM_WRITER);

	machine->is_export |= writer.length >= strlen(EXPORT_WRITER) &&
			      memcmp(writer.base, EXPORT_WRITER, strlen(EXPORT_WRITER)) == 0;
	keep_text(&machine->kernel, wire_find_bytes(utsname, UTSNAME_RELEASE));
	keep_text(&machine->architecture, wire_find_bytes(utsname, UTSNAME_MACHINE));
	if (cpus && cpus <= MAX_CPUS)
		machine->cpus = (uint32_t)cpus;
}

void
machine_describe_thread(struct machine_info *machine, uint64_t tid, uint64_t pid,
			struct cursor name, bool is_idle)
{
	if (!tid || tid > INT64_MAX)
		return;

	struct known_thread *thread = idmap_ensure(&machine->threads, tid, sizeof(*thread));

	if (!thread->pid && pid <= INT32_MAX)
		thread->pid = (int32_t)pid;
	thread->is_idle |= is_idle;
	machine->has_idle_threads |= is_idle;
	if (!thread->name && name.length)
		thread->name = name_intern(name.base, name.length);
}

/* Returns "init" for "/system/bin/init", but all of "kworker/0:1". */
static struct cursor
program_name(struct cursor argument)
{
	if (!argument.length || *argument.base != '/')
		return argument;

	const uint8_t *name =
		(const uint8_t *)find_last_byte(argument.base, '/', argument.length) + 1;

	return cursor_over(name, argument.length - (size_t)(name - argument.base), false);
}

void
machine_describe_process(struct machine_info *machine, uint64_t pid, struct cursor message,
			 uint64_t argument_key)
{
	const char *before = name_text(GPOINTER_TO_UINT(idmap_get(&machine->command_lines, pid)));
	g_autoptr(GString) line = g_string_new(NULL);

	for (struct cursor word;
	     line->len <= MAX_COMMAND_LINE && wire_next_of(&message, argument_key, &word);) {
		if (line->len && word.length)
			g_string_append_c(line, ' ');
		g_string_append_len(line, (const char *)word.base,
				    (gssize)MIN(word.length, MAX_COMMAND_LINE + 1));
	}
	if (line->len > MAX_COMMAND_LINE)
		g_string_append(g_string_truncate(line, MAX_COMMAND_LINE), "...");
	/* A process that has exited gives only its comm. */
	if (!pid || pid > INT32_MAX || (before && strstr(before, line->str)))
		return;

	const name_id name = name_intern(line->str, line->len);

	if (name)
		idmap_set(&machine->command_lines, pid, GUINT_TO_POINTER(name));
}

static void
parse_process(struct machine_info *machine, struct cursor process)
{
	const uint64_t pid = wire_find(process, TREE_PROCESS_PID).value;

	machine_describe_thread(machine, pid, pid,
				program_name(wire_find_bytes(process, TREE_PROCESS_ARGUMENT)),
				false);
	if (!wire_find(process, TREE_PROCESS_HAS_ONLY_COMM).value &&
	    wire_find(process, TREE_PROCESS_PARENT).value != KTHREADD_PID)
		machine_describe_process(machine, pid, process, TREE_PROCESS_ARGUMENT);
}

static void
parse_process_tree(struct machine_info *machine, struct cursor message)
{
	for (struct wire_field field; wire_next(&message, &field);) {
		const struct cursor entry = wire_inside(&field);

		if (field.key == TREE_THREAD) {
			machine_describe_thread(machine, wire_find(entry, TREE_THREAD_TID).value,
						wire_find(entry, TREE_THREAD_PID).value,
						wire_find_bytes(entry, TREE_THREAD_NAME), false);
		} else if (field.key == TREE_PROCESS) {
			parse_process(machine, entry);
		}
	}
}

/* A process's id need not be that of any thread, so only the threads are taken. */
static void
parse_generic_tree(struct machine_info *machine, struct cursor message)
{
	for (struct cursor entry; wire_next_of(&message, TREE_THREAD, &entry);)
		machine_describe_thread(machine, wire_find(entry, GENERIC_THREAD_TID).value,
					wire_find(entry, GENERIC_THREAD_PID).value,
					wire_find_bytes(entry, GENERIC_THREAD_COMM),
					wire_find(entry, GENERIC_THREAD_IS_IDLE).value);
}

static void
parse_buffer_stats(struct machine_info *machine, struct cursor message)
{
	for (struct cursor buffer; wire_next_of(&message, TRACE_STATS_BUFFER, &buffer);) {
		machine->has_buffer_stats = true;
		machine->has_overwritten |= wire_find(buffer, BUFFER_CHUNKS_OVERWRITTEN).value != 0;
		machine->has_discarded |= wire_find(buffer, BUFFER_CHUNKS_DISCARDED).value != 0;
	}
}

static void
parse_cpu_stats(struct machine_info *machine, uint64_t phase, struct cursor message)
{
	const uint64_t cpu = wire_find(message, CPU_NUMBER).value;
	const uint64_t count = wire_find(message, CPU_OVERRUN).value +
			       wire_find(message, CPU_COMMIT_OVERRUN).value +
			       wire_find(message, CPU_DROPPED).value;

	if (cpu >= MAX_CPUS)
		return;

	struct overruns *overruns = idmap_ensure(&machine->overruns, cpu, sizeof(*overruns));

	if (phase == PHASE_END) {
		overruns->at_end = MAX(overruns->at_end, count);
	} else if (phase == PHASE_START && !overruns->has_start) {
		overruns->at_start = count;
		overruns->has_start = true;
	}
}

static void
parse_stats(struct machine_info *machine, struct cursor message)
{
	const uint64_t phase = wire_find(message, STATS_PHASE).value;

	for (struct cursor cpu; wire_next_of(&message, STATS_CPU, &cpu);)
		parse_cpu_stats(machine, phase, cpu);
}

void
machine_parse(struct machine_info *machine, uint64_t key, struct cursor message)
{
	if (key == PACKET_SYSTEM_INFO)
		parse_system_info(machine, message);
	else if (key == PACKET_PROCESS_TREE)
		parse_process_tree(machine, message);
	else if (key == PACKET_GENERIC_TREE)
		parse_generic_tree(machine, message);
	else if (key == PACKET_TRACE_STATS)
		parse_buffer_stats(machine, message);
	else if (key == PACKET_FTRACE_STATS)
		parse_stats(machine, message);
}

void
machine_add_names(const struct machine_info *machine, struct batch *batch)
{
	for (size_t i = 0; i < machine->threads.capacity; i++) {
		const struct idmap_slot *slot = &machine->threads.slots[i];
		const struct known_thread *thread = slot->value;

		if (!thread)
			continue;

		struct event *event = batch_add(batch, NULL, EVENT_NAME, 0, CPU_NONE);

		event->flags = EVENT_TIMELESS | (thread->is_idle ? EVENT_IDLE_THREAD : EVENT_HINT);
		event->thread.task = slot->key;
		event->thread.comm = thread->name;
		event->thread.tgid = thread->pid ? thread->pid : PID_NONE;
	}
	for (size_t i = 0; i < machine->command_lines.capacity; i++) {
		const struct idmap_slot *slot = &machine->command_lines.slots[i];

		if (slot->value)
			batch_add_command_line(batch, (int32_t)slot->key,
					       GPOINTER_TO_UINT(slot->value));
	}
}

uint64_t
machine_lost(const struct machine_info *machine, uint16_t cpu)
{
	const struct overruns *overruns = idmap_get(&machine->overruns, cpu);

	return overruns && overruns->at_end > overruns->at_start
		       ? overruns->at_end - overruns->at_start
		       : 0;
}
