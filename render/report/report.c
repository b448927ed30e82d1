#include "render/report/report.h"

#include "lib/write/tables.h"
#include "render/report/html.h"

static void
free_zoomable(struct zoomable *zoomable)
{
	for (size_t size = 0; size < PICTURE_SIZES; size++)
		g_array_unref(zoomable->places[size]);
	g_ptr_array_unref(zoomable->timelines);
	g_ptr_array_unref(zoomable->commands);
	g_free(zoomable);
}

static void
clear_block(void *self)
{
	struct block *block = self;

	g_free(block->text);
	g_clear_pointer(&block->table, table_free);
	g_clear_pointer(&block->zoomable, free_zoomable);
	for (size_t size = 0; size < PICTURE_SIZES; size++)
		if (block->svg[size])
			g_string_free(block->svg[size], TRUE);
}

struct report *
report_new(void)
{
	struct report *report = g_new0(struct report, 1);

	for (size_t section = 0; section < SECTIONS; section++) {
		report->blocks[section] = g_array_new(FALSE, FALSE, sizeof(struct block));
		g_array_set_clear_func(report->blocks[section], clear_block);
	}
	return report;
}

void
report_free(struct report *report)
{
	for (size_t section = 0; section < SECTIONS; section++)
		g_array_unref(report->blocks[section]);
	g_free(report->title);
	g_free(report->command);
	g_free(report);
}

void
report_add(struct report *report, enum section section, struct block block)
{
	g_array_append_val(report->blocks[section], block);
}

void
report_add_text(struct report *report, enum section section, enum block_kind kind, const char *text)
{
	report_add(report, section, (struct block){ .kind = kind, .text = g_strdup(text) });
}

void
report_add_table(struct report *report, enum section section, const struct table *table)
{
	const struct view_request request = { .top = report->is_page ? 0 : TOP_UNSET,
					      .for_people = true };
	g_autoptr(View) view = view_new(table, &request, NULL);
	g_autoptr(GString) markup = g_string_new(NULL);

	if (report->is_page)
		append_html_table(markup, view);
	else
		table_append(markup, view, FORMAT_MARKDOWN);
	report_add_text(report, section, BLOCK_MARKUP, markup->str);
}

const char *
section_title(enum section section)
{
	static const char *const titles[SECTIONS] = {
		[SECTION_FINDINGS] = "Findings", [SECTION_TIMELINE] = "Timeline",
		[SECTION_WAITS] = "Worst waits", [SECTION_LATENCY] = "Latency",
		[SECTION_THREADS] = "Threads",	 [SECTION_CAUSES] = "Off the CPU",
		[SECTION_MACHINE] = "CPUs",	 [SECTION_STATES] = "States",
	};

	return titles[section];
}
