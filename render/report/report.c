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
	g_ptr_array_unref(zoomable->densities);
	g_free(zoomable);
}

void
block_drop_picture(struct block *block)
{
	for (size_t size = 0; size < PICTURE_SIZES; size++)
		if (block->svg[size])
			g_string_free(g_steal_pointer(&block->svg[size]), TRUE);
}

size_t
block_bytes(const struct block *block)
{
	size_t bytes = block->text ? strlen(block->text) : 0;

	for (size_t size = 0; size < PICTURE_SIZES; size++)
		bytes += block->svg[size] ? block->svg[size]->len : 0;
	return bytes;
}

static void
free_moment(void *self)
{
	struct moment *moment = self;

	g_free(moment->name);
	g_free(moment->title);
	g_ptr_array_unref(moment->threads);
	g_string_free(moment->answer, TRUE);
	g_string_free(moment->chain, TRUE);
	g_ptr_array_unref(moment->parts);
	g_array_unref(moment->steps);
	g_free(moment);
}

static void
clear_block(void *self)
{
	struct block *block = self;

	g_free(block->text);
	g_free(block->label);
	g_free(block->command);
	g_free(block->ending);
	g_clear_pointer(&block->zoomable, free_zoomable);
	block_drop_picture(block);
}

struct report *
report_new(void)
{
	struct report *report = g_new0(struct report, 1);

	for (size_t section = 0; section < SECTIONS; section++) {
		report->blocks[section] = g_array_new(FALSE, FALSE, sizeof(struct block));
		g_array_set_clear_func(report->blocks[section], clear_block);
	}
	report->moments = g_ptr_array_new_with_free_func(free_moment);
	return report;
}

void
report_free(struct report *report)
{
	for (size_t section = 0; section < SECTIONS; section++)
		g_array_unref(report->blocks[section]);
	g_ptr_array_unref(report->moments);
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
report_add_table(struct report *report, enum section section, const struct table *table,
		 const GPtrArray *moments)
{
	const struct view_request request = { .top = report->is_page ? 0 : TOP_UNSET,
					      .for_people = true };
	g_autoptr(View) view = view_new(table, &request, NULL);
	g_autoptr(GString) markup = g_string_new(NULL);

	if (report->is_page)
		append_html_table(markup, view, moments);
	else
		table_append(markup, view, FORMAT_MARKDOWN);
	report_add_text(report, section, BLOCK_MARKUP, markup->str);
}

struct moment *
report_add_moment(struct report *report, const char *name, size_t trace, struct range range)
{
	struct moment *moment = g_new(struct moment, 1);

	*moment = (struct moment){
		.name = g_strdup(name),
		.trace = trace,
		.range = range,
		.threads = g_ptr_array_new(),
		.answer = g_string_new(NULL),
		.chain = g_string_new(NULL),
		.parts = g_ptr_array_new_with_free_func(g_free),
		.steps = g_array_new(FALSE, FALSE, sizeof(struct moment_step)),
	};
	g_ptr_array_add(report->moments, moment);
	return moment;
}

const char *
section_title(enum section section)
{
	static const char *const titles[SECTIONS] = {
		[SECTION_CHANGES] = "What changed", [SECTION_FINDINGS] = "Findings",
		[SECTION_TIMELINE] = "Timeline",    [SECTION_WAITS] = "Worst waits",
		[SECTION_LATENCY] = "Latency",	    [SECTION_THREADS] = "Threads",
		[SECTION_CAUSES] = "Off the CPU",   [SECTION_MACHINE] = "CPUs",
		[SECTION_STATES] = "States",
	};

	return titles[section];
}
