/* The timelines in a report: the whole, and close-ups of the worst waits and the findings. */
#include "lib/analysis/timeline/build.h"
#include "render/report/contents_parts.h"
#include "render/report/span_density.h"

#define COLUMNS_PER_PIXEL 32
/* A page of the usual size has room for no finer sums beside its slices. */
#define COLUMNS_BESIDE_SLICES 8
/* About what a page has room for. */
#define MAX_CELLS 400000
/* With more events, not every span could fit in a page, and so no memory is spent on them. */
#define MAX_EVENTS_KEPT_WHOLE 100000
#define FINDINGS_WITH_A_ROW 3
#define ROWS_IN_A_CLOSE_UP 5
/* The script and its data are left this much. */
#define LEAST_FOR_ZOOMING 400000
/* Beyond this a page's size has no bound, and a picture takes the bytes that its rows need. */
#define BOUNDED_CPUS 16

static const size_t whole_bytes[PICTURE_SIZES] = { 400000, 120000 };
static const size_t wait_bytes[PICTURE_SIZES] = { 110000, 50000 };
static const size_t finding_bytes[PICTURE_SIZES] = { 80000, 40000 };

/* Fills the block's pictures. The title may be NULL. */
static bool
draw(const struct reporting *reporting, struct block *block, const GPtrArray *timelines,
     const size_t *max_bytes, const char *title, GError **err)
{
	const struct timeline *first = timelines->pdata[0];
	const size_t times = MAX((first->cpu_count + BOUNDED_CPUS - 1) / BOUNDED_CPUS, 1);

	for (size_t size = 0; size < picture_sizes(reporting); size++) {
		struct style style = style_of_size(size);

		style.title = title;
		style.max_bytes = reporting->report->is_page ? max_bytes[size] * MIN(times, 4) : 0;
		block->svg[size] =
			timelines_draw(timelines, &style,
				       block->zoomable ? block->zoomable->places[size] : NULL, err);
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
zoomable_new(struct reporting *reporting, bool keeps_all)
{
	struct zoomable *zoomable = g_new(struct zoomable, 1);

	*zoomable = (struct zoomable){
		.timelines = g_ptr_array_ref(reporting->timelines),
		.commands = g_ptr_array_new_with_free_func(g_free),
		.densities = g_ptr_array_new_with_free_func(span_density_free),
		.moments = reporting->report->moments,
		.picks_cpus = reporting->traces[0].query->filter->cpus != NULL,
		.keeps_all = keeps_all,
	};
	for (size_t size = 0; size < PICTURE_SIZES; size++)
		zoomable->places[size] = g_array_new(FALSE, FALSE, sizeof(struct row_layout));
	for (size_t i = 0; i < reporting->count; i++) {
		g_ptr_array_add(zoomable->commands, command_line(reporting, i, "svg", false));
		g_ptr_array_add(zoomable->densities,
				g_steal_pointer(&reporting->traces[i].density));
	}
	return zoomable;
}

/* Returns the threads that the first findings and waits are about. */
static GPtrArray *
headline_threads(const struct reporting *reporting, size_t trace)
{
	const GPtrArray *moments = reporting->report->moments,
			*waits = reporting->traces[trace].waits;
	GPtrArray *threads = g_ptr_array_new();

	for (size_t i = 0; i < moments->len && threads->len < FINDINGS_WITH_A_ROW; i++) {
		const struct moment *moment = moments->pdata[i];

		if (moment->trace == trace && moment->is_finding)
			g_ptr_array_add(threads, moment->threads->pdata[0]);
	}
	for (size_t i = 0; i < MIN(waits->len, WAITS_DRAWN / reporting->count) && waits->pdata[i];
	     i++)
		g_ptr_array_add(threads,
				((const struct moment *)waits->pdata[i])->threads->pdata[0]);
	return threads;
}

static unsigned
columns_per_pixel(const struct reporting *reporting)
{
	if (!reporting->report->is_page)
		return 1;
	return reporting->traces[0].density && reporting->report->max_bytes == USUAL_PAGE_BYTES
		       ? COLUMNS_BESIDE_SLICES
		       : COLUMNS_PER_PIXEL;
}

bool
report_timeline(struct reporting *reporting, GError **err)
{
	const struct style style = style_of_size(PICTURE_WIDE);
	g_autoptr(GPtrArray) wanted =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (size_t i = 0; i < reporting->count; i++)
		g_ptr_array_add(wanted, headline_threads(reporting, i));

	const struct timeline_request request = {
		.columns = timeline_plot_width(&style) * columns_per_pixel(reporting),
		.max_cells = reporting->report->is_page ? MAX_CELLS : 0,
		.top = TOP_DEFAULT,
		.sections = reporting->request->options.sections.globs,
		.keeps_all = reporting->report->is_page && is_small(reporting),
		.wanted = (GPtrArray **)wanted->pdata,
	};

	reporting->timelines =
		timelines_build(reporting->request->queries, reporting->count, &request, err);
	if (!reporting->timelines)
		return false;
	for (size_t i = 0; i < reporting->count; i++)
		reporting->traces[i].whole = reporting->timelines->pdata[i];

	struct block block = { .kind = BLOCK_PICTURE, .ending = g_strdup("-timeline.svg") };

	if (reporting->report->is_page)
		block.zoomable = zoomable_new(reporting, request.keeps_all);

	const bool drawn =
		draw(reporting, &block, reporting->timelines, whole_bytes,
		     reporting->traces[0].whole->state_count ? NULL : "What ran where", err);

	report_add(reporting->report, SECTION_TIMELINE, block);
	return drawn;
}

static struct timeline_request
close_up_request(const struct reporting *reporting)
{
	const struct style style = style_of_size(PICTURE_WIDE);

	return (struct timeline_request){
		.columns = timeline_plot_width(&style),
		.top = ROWS_IN_A_CLOSE_UP,
		.longest_section = MAX(reporting->traces[0].longest_section,
				       reporting->traces[1].longest_section),
		.sections = reporting->request->options.sections.globs,
	};
}

/* Draws each trace's wait of this rank, if it has one. Two are drawn on one time scale. */
static bool
add_waits(const struct reporting *reporting, unsigned rank, GError **err)
{
	struct query *queries[MAX_REPORTED];
	struct timeline *wholes[MAX_REPORTED];
	struct wait waits[MAX_REPORTED];
	struct block block = { .kind = BLOCK_PICTURE };
	size_t count = 0;

	for (size_t i = 0; i < reporting->count; i++) {
		const struct reported_trace *trace = &reporting->traces[i];

		if (rank > trace->waits->len || !trace->waits->pdata[rank - 1])
			continue;
		block.moments[i] = trace->waits->pdata[rank - 1];
		queries[count] = trace->query;
		wholes[count] = trace->whole;
		waits[count++] = waits_found(trace->overview->runs[OVERVIEW_WAITS]).waits[rank - 1];
	}
	if (!count)
		return true;

	struct timeline_request request = close_up_request(reporting);

	request.focus = waits;
	request.wholes = wholes;

	g_autoptr(GPtrArray) timelines = timelines_build(queries, count, &request, err);
	g_autofree char *words = g_strdup_printf("svg --worst=%u", rank);
	const bool drawn =
		timelines &&
		draw(reporting, &block, timelines, wait_bytes,
		     count > 1 ? "The worst wait before and after, on one time scale" : NULL, err);

	block.ending = g_strdup_printf("-wait-%u.svg", rank);
	report_add(reporting->report, SECTION_WAITS, block);
	for (size_t i = 0; i < reporting->count; i++) {
		g_autofree char *command = command_line(reporting, i, words, true);

		if (block.moments[i])
			report_add_text(reporting->report, SECTION_WAITS, BLOCK_COMMAND, command);
	}
	return drawn;
}

bool
report_worst_waits(const struct reporting *reporting, GError **err)
{
	GArray *blocks = reporting->report->blocks[SECTION_WAITS];
	gsize count;
	/* The pictures go before the tables. */
	g_autofree struct block *tables = g_array_steal(blocks, &count);
	bool added = true;

	for (unsigned rank = 1; added && rank <= WAITS_DRAWN / reporting->count; rank++)
		added = add_waits(reporting, rank, err);
	g_array_append_vals(blocks, tables, (guint)count);
	return added;
}

static bool
draw_finding(const struct reporting *reporting, struct block *block, const struct moment *moment,
	     GError **err)
{
	const struct reported_trace *trace = &reporting->traces[moment->trace];
	const struct range around = range_widen(moment->range, MARGIN_DIVISOR);
	struct timeline_request request = close_up_request(reporting);
	const struct observer observer = timeline_observer(&request);
	g_autoptr(Query) zoomed = query_zoom(
		trace->query, range_clip(around, query_extent(trace->query)), &observer, err);

	request.sort = "wait";
	request.wanted = &moment->threads;
	request.wholes = &trace->whole;

	g_autoptr(GPtrArray) timelines = zoomed ? timelines_build(&zoomed, 1, &request, err) : NULL;

	return timelines && draw(reporting, block, timelines, finding_bytes, moment->title, err);
}

/* Returns the bytes that are left for the findings' pictures. */
static size_t
room_for_findings(const struct report *report)
{
	size_t taken = LEAST_FOR_ZOOMING;

	for (enum section section = 0; section < SECTIONS; section++)
		for (size_t i = 0; section != SECTION_FINDINGS && i < report->blocks[section]->len;
		     i++)
			taken += block_bytes(report_block(report, section, i));
	return report->max_bytes - MIN(taken, report->max_bytes);
}

bool
report_finding_pictures(const struct reporting *reporting, GError **err)
{
	const struct report *report = reporting->report;
	size_t room[MAX_REPORTED];

	/* The page's limit does not hold for more CPUs, and so no picture gives way to it. */
	for (size_t i = 0; i < reporting->count; i++)
		room[i] = report->is_page && reporting->traces[0].whole->cpu_count <= BOUNDED_CPUS
				  ? room_for_findings(report) / reporting->count
				  : SIZE_MAX;
	for (size_t i = 0; i < report->blocks[SECTION_FINDINGS]->len; i++) {
		struct block *block = report_block(report, SECTION_FINDINGS, i);
		const struct moment *moment =
			block->moments[0] ? block->moments[0] : block->moments[1];

		if (!block->ending)
			continue;
		if (!block->svg[PICTURE_WIDE] && room[moment->trace] &&
		    !draw_finding(reporting, block, moment, err))
			return false;
		if (block_bytes(block) > room[moment->trace]) {
			block_drop_picture(block);
			room[moment->trace] = 0;
		} else {
			room[moment->trace] -= block_bytes(block);
		}
	}
	return true;
}
