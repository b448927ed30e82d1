#include "lib/record/track_table.h"

#include <inttypes.h>

#include "lib/base/text.h"

#define LEADING_COLUMNS "%9s %7s %7s %-12s"
#define NARROWEST 12
#define CELL_SIZE 32

static int
width_of(const struct counter_spec *counter)
{
	return (int)MAX(strlen(name_text(counter->name)), NARROWEST);
}

void
track_table_heading(const struct track_table *table)
{
	g_string_append_printf(table->text, LEADING_COLUMNS, "time", "pid", "thread", "event");
	for (size_t i = 0; i < table->list->count; i++) {
		const struct counter_spec *counter = &table->list->counters[i];

		g_string_append_printf(table->text, " %*s", width_of(counter),
				       name_text(counter->name));
	}
	g_string_append_c(table->text, '\n');
}

static const char *
id_text(char text[CELL_SIZE], pid_t id)
{
	g_snprintf(text, CELL_SIZE, "%d", id);
	return id ? text : "-";
}

static const char *
seconds_text(char text[CELL_SIZE], ticks time, int decimals)
{
	g_snprintf(text, CELL_SIZE, "%.*f", decimals, (double)time / (double)NS_PER_SECOND);
	return text;
}

static const char *
amount_text(char text[CELL_SIZE], const struct counter_spec *counter, struct amount amount)
{
	if (!amount.known)
		return "-";
	if (counter->is_cpu_time)
		return seconds_text(text, amount.value, 6);
	g_snprintf(text, CELL_SIZE, "%" PRIu64 "%s", amount.value, amount.scaled ? "~" : "");
	return text;
}

void
track_table_add(const struct track_table *table, const struct track_row *row)
{
	char cells[3][CELL_SIZE];

	g_string_append_printf(table->text, LEADING_COLUMNS,
			       seconds_text(cells[0], row->time - MIN(table->start, row->time), 3),
			       id_text(cells[1], row->pid), id_text(cells[2], row->tid),
			       row->event);
	for (size_t i = 0; i < table->list->count; i++) {
		const struct counter_spec *counter = &table->list->counters[i];

		g_string_append_printf(
			table->text, " %*s", width_of(counter),
			row->amounts ? amount_text(cells[0], counter, row->amounts[i]) : "-");
	}
	if (row->remark)
		append_safe(g_string_append(table->text, " # "), row->remark, strlen(row->remark));
	g_string_append_c(table->text, '\n');
}
