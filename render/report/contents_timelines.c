/* The timelines in a report: the whole, and a close-up of each of the worst waits. */
#include "lib/analysis/timeline/build.h"
#include "render/report/contents_parts.h"

#define COLUMNS_PER_PIXEL 32
/* About what a page has room for. */
#define MAX_CELLS 400000
/* With more events, not every span could fit in a page, and so no memory is spent on them. */
#define MAX_EVENTS_KEPT_WHOLE 100000
#define WAITS_DRAWN 3
#define ROWS_FOR_A_WAIT 5
/* Beyond this a page's size has no bound, and a picture takes the bytes that its rows need. */
#define BOUNDED_CPUS 16

static const size_t whole_bytes[PICTURE_SIZES] = { 400000, 120000 };
static const size_t wait_bytes[PICTURE_SIZES] = { 110000, 50000 };

/* Fills the block's pictures. `places` is NULL, or has an array for each size. */
static bool
draw(const struct reporting *reporting, struct block *block, const GPtrArray *timelines,
     const size_t *max_bytes, GArray **places, GError **err)
{
	const struct timeline *first = timelines->pdata[0];
	const size_t times = MAX((first->cpu_count + BOUNDED_CPUS - 1) / BOUNDED_CPUS, 1);

	for (size_t size = 0; size < picture_sizes(reporting); size++) {
		struct style style = style_of_size(size);

		style.title = first->focus || first->state_count ? NULL : "What ran where";
		style.max_bytes = reporting->report->is_page ? max_bytes[size] * MIN(times, 4) : 0;
		block->svg[size] =
			timelines_draw(timelines, &style, places ? places[size] : NULL, err);
		if (!block->svg[size])
			return false;
	}
	return true;
}

/* Returns `command` on one trace, with the report's filters, and its interval if `windowed`. */
static char *
command_line(const struct reporting *reporting, size_t trace, const char *command, bool windowed)
{
	GString *line = g_string_new(reporting->request->programs[trace]);

	g_string_append_printf(line, " %s", command);
	filter_append_options(line, reporting->traces[trace].query->filter, windowed);
	return g_string_free(line, FALSE);
}

static void
count_interrupt(void *count, const struct span *span G_GNUC_UNUSED)
{
	++*(uint64_t *)count;
}

/* The CPUs' rows show every slice and interrupt, even those that a choice of threads leaves out. */
static uint64_t
count_drawn_events(struct query *query)
{
	uint64_t count = query_tally(query).events;
	const struct observer observer = { &count, TYPES_OF_INTERRUPTS,
					   .on_span = count_interrupt };

	if (!filter_picks_threads(query->filter))
		return count;
	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++)
		count += query->totals.cpus[cpu].switches;
	return count > MAX_EVENTS_KEPT_WHOLE || query_replay(query, &observer, NULL) ? count
										     : UINT32_MAX;
}

static bool
is_small(const struct reporting *reporting)
{
	uint64_t events = 0;

	for (size_t i = 0; i < reporting->count; i++)
		events += count_drawn_events(reporting->traces[i].query);
	return events <= MAX_EVENTS_KEPT_WHOLE;
}

static struct zoomable *
zoomable_new(const struct reporting *reporting, GPtrArray *timelines, bool keeps_all)
{
	struct zoomable *zoomable = g_new(struct zoomable, 1);

	*zoomable = (struct zoomable){
		.timelines = g_ptr_array_ref(timelines),
		.commands = g_ptr_array_new_with_free_func(g_free),
		.picks_cpus = reporting->traces[0].query->filter->cpus != NULL,
		.keeps_all = keeps_all,
	};
	for (size_t size = 0; size < PICTURE_SIZES; size++)
		zoomable->places[size] = g_array_new(FALSE, FALSE, sizeof(struct row_layout));
	for (size_t i = 0; i < reporting->count; i++)
		g_ptr_array_add(zoomable->commands, command_line(reporting, i, "svg", false));
	return zoomable;
}

bool
report_timeline(const struct reporting *reporting, GError **err)
{
	const struct style style = style_of_size(PICTURE_WIDE);
	const struct timeline_request request = {
		.columns = timeline_plot_width(&style) *
			   (reporting->report->is_page ? COLUMNS_PER_PIXEL : 1),
		.max_cells = reporting->report->is_page ? MAX_CELLS : 0,
		.top = TOP_DEFAULT,
		.sections = reporting->request->options.sections.globs,
		.keeps_all = reporting->report->is_page && is_small(reporting),
	};
	g_autoptr(GPtrArray) timelines =
		timelines_build(reporting->request->queries, reporting->count, &request, err);

	if (!timelines)
		return false;

	struct block block = { .kind = BLOCK_PICTURE, .text = g_strdup("-timeline.svg") };

	if (reporting->report->is_page)
		block.zoomable = zoomable_new(reporting, timelines, request.keeps_all);

	const bool drawn = draw(reporting, &block, timelines, whole_bytes,
				block.zoomable ? block.zoomable->places : NULL, err);

	report_add(reporting->report, SECTION_TIMELINE, block);
	return drawn;
}

static bool
add_wait(const struct reporting *reporting, size_t trace, const struct wait *wait, unsigned rank,
	 GError **err)
{
	struct query *query = reporting->traces[trace].query;
	const struct style style = style_of_size(PICTURE_WIDE);
	const struct timeline_request request = {
		.columns = timeline_plot_width(&style),
		.top = ROWS_FOR_A_WAIT,
		.sections = reporting->request->options.sections.globs,
		.focus = wait
	};
	g_autoptr(GPtrArray) timelines = timelines_build(&query, 1, &request, err);

	if (!timelines)
		return false;

	g_autofree char *name = g_strdup_printf("wait-%u", rank);
	g_autofree char *words = g_strdup_printf("svg --worst=%u", rank);
	g_autofree char *command = command_line(reporting, trace, words, true);
	struct block block = { .kind = BLOCK_PICTURE,
			       .text = picture_ending(reporting, trace, name) };
	const bool drawn = draw(reporting, &block, timelines, wait_bytes, NULL, err);

	report_add(reporting->report, SECTION_WAITS, block);
	report_add_text(reporting->report, SECTION_WAITS, BLOCK_COMMAND, command);
	return drawn;
}

static bool
add_waits(const struct reporting *reporting, size_t trace, GError **err)
{
	const struct overview *overview = reporting->traces[trace].overview;

	if (!overview->tables[OVERVIEW_WAITS])
		return true;

	const struct found_waits found = waits_found(overview->runs[OVERVIEW_WAITS]);

	/* The longest come first, and one of no length has nothing to draw. */
	for (unsigned i = 0; i < MIN(found.count, WAITS_DRAWN / reporting->count) &&
			     range_length(found.waits[i].range);
	     i++)
		if (!add_wait(reporting, trace, &found.waits[i], i + 1, err))
			return false;
	return true;
}

bool
report_worst_waits(const struct reporting *reporting, GError **err)
{
	GArray *blocks = reporting->report->blocks[SECTION_WAITS];
	gsize count;
	/* The pictures go before the tables. */
	g_autofree struct block *tables = g_array_steal(blocks, &count);
	bool added = true;

	for (size_t i = 0; added && i < reporting->count; i++)
		added = add_waits(reporting, i, err);
	g_array_append_vals(blocks, tables, (guint)count);
	return added;
}
