#include "lib/read/text/process_dump.h"

#define MAX_COLUMNS 16
#define PID_COLUMN 1
#define TID_COLUMN 2

/* Splits a line at its spaces. The columns that it lacks are empty. */
static void
split_columns(struct token line, struct token columns[MAX_COLUMNS])
{
	const char *at = line.at;

	for (size_t i = 0; i < MAX_COLUMNS; i++) {
		const char *start = skip_spaces(at);

		for (at = start; at < token_end(line) && !g_ascii_isspace(*at);)
			at++;
		columns[i] = token_between(start, at);
	}
}

/* Returns the pid or tid in a column, or 0. */
static uint32_t
id_in(struct token column)
{
	const char *at = column.at;
	uint64_t id;

	return take_unsigned(&at, &id) && at == token_end(column) && id <= INT32_MAX ? (uint32_t)id
										     : 0;
}

/* An old ps prints a state that its heading leaves out, so only toybox's columns are read. */
static void
take_heading(struct process_dump *dump, const struct token columns[MAX_COLUMNS])
{
	dump->stage = token_is(columns[TID_COLUMN], "TID") ? DUMP_THREADS : DUMP_STARTED;
	for (size_t i = 1; i < MAX_COLUMNS; i++) {
		if (token_is(columns[i], "NAME") && token_is(columns[i - 1], "S")) {
			dump->stage = DUMP_PROCESSES;
			dump->name_column = i;
		}
	}
}

/* A name in brackets is only a comm, of a process that has no command line. */
static void
take_process(struct process_dump *dump, uint32_t pid, struct token text)
{
	const name_id name = token_starts(text, "[") ? 0 : name_intern(text.at, text.length);

	if (name)
		idmap_set(&dump->names, pid, GUINT_TO_POINTER(name));
}

void
process_dump_take(struct process_dump *dump, struct token line)
{
	struct token columns[MAX_COLUMNS];

	if (token_starts(line, "PROCESS DUMP"))
		dump->stage = DUMP_STARTED;
	if (dump->stage == DUMP_OUTSIDE)
		return;
	split_columns(line, columns);

	const uint32_t pid = id_in(columns[PID_COLUMN]), tid = id_in(columns[TID_COLUMN]);

	if (token_is(columns[0], "</script>"))
		dump->stage = DUMP_OUTSIDE;
	else if (token_is(columns[PID_COLUMN], "PID"))
		take_heading(dump, columns);
	else if (dump->stage == DUMP_PROCESSES && pid)
		take_process(dump, pid, columns[dump->name_column]);
	else if (dump->stage == DUMP_THREADS && pid && tid)
		idmap_set(&dump->pids, tid, GUINT_TO_POINTER(pid));
}

void
process_dump_add_events(const struct process_dump *dump, struct batch *batch)
{
	for (size_t i = 0; i < dump->names.capacity; i++) {
		const struct idmap_slot *slot = &dump->names.slots[i];

		if (slot->value)
			batch_add_command_line(batch, (int32_t)slot->key,
					       GPOINTER_TO_UINT(slot->value));
	}
	for (size_t i = 0; i < dump->pids.capacity; i++) {
		const struct idmap_slot *slot = &dump->pids.slots[i];

		if (!slot->value)
			continue;

		struct event *event = batch_add(batch, NULL, EVENT_NAME, 0, CPU_NONE);

		event->flags = EVENT_TIMELESS | EVENT_HINT;
		event->thread.task = slot->key;
		event->thread.tgid = GPOINTER_TO_INT(slot->value);
	}
}

void
process_dump_clear(struct process_dump *dump)
{
	idmap_clear(&dump->names, NULL);
	idmap_clear(&dump->pids, NULL);
}
