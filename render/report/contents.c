#include "lib/analysis/flame/profile.h"
#include "lib/analysis/statemap/entities.h"
#include "lib/analysis/timeline/build.h"
#include "render/report/contents_parts.h"
#include "render/report/span_density.h"

kind_set
report_payloads(void)
{
	return overview_payloads() | PROFILE_PAYLOADS |
	       timeline_payloads(&(struct timeline_request){ 0 });
}

/* Sets the title, and warns first of all if a filter leaves out part of the trace. */
static void
add_title(struct report *report, const struct report_request *request)
{
	g_autoptr(GString) filters = g_string_new(NULL);
	const char *first = request->queries[0]->name;

	if (request->title || request->traces == 1)
		report->title = g_strdup(request->title ? request->title : first);
	else
		report->title = g_strconcat(first, " → ", request->queries[1]->name, NULL);
	filter_append_options(filters, request->queries[0]->filter, true);
	if (filters->len)
		report_add_text(
			report, request->traces > 1 ? SECTION_CHANGES : SECTION_FINDINGS,
			BLOCK_WARNING,
			g_string_prepend(filters, "This is about a part of the trace:")->str);
}

static bool
observe(struct reporting *reporting, size_t index, GError **err)
{
	struct reported_trace *trace = &reporting->traces[index];
	struct observer timeline = timeline_observer(&(struct timeline_request){ 0 });

	query_prepare_zoom(&timeline);
	*trace = (struct reported_trace){ reporting->request->queries[index],
					  .runs = analysis_runs_new(), .waits = g_ptr_array_new() };
	if (reporting->report->is_page && !query_has_entities(trace->query))
		trace->density = span_density_new(trace->query, &timeline);
	if (!report_begin_analyses(reporting, index, err) ||
	    !report_begin_flame(reporting, index, err) ||
	    !analysis_runs_observe(trace->runs, trace->query, &timeline, err))
		return false;
	return overview_finish(trace->overview, reporting->request->programs[index], err);
}

/* With many threads, the pictures need the memory of the other runs. */
static void
keep_only_waits(const struct reported_trace *trace)
{
	for (guint i = trace->runs->len; i-- > 0;)
		if (trace->runs->pdata[i] != trace->overview->runs[OVERVIEW_WAITS])
			g_ptr_array_remove_index(trace->runs, i);
}

bool
report_fill(struct report *report, const struct report_request *request, GError **err)
{
	g_autoptr(GHashTable) notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct reporting reporting = { request, report, MIN(request->traces, MAX_REPORTED),
				       .notes = notes };
	bool filled = true;

	add_title(report, request);
	for (size_t i = 0; filled && i < reporting.count; i++)
		filled = observe(&reporting, i, err);
	filled = filled && report_tables(&reporting, err) && report_flame(&reporting, err);
	for (size_t i = 0; filled && i < reporting.count; i++)
		keep_only_waits(&reporting.traces[i]);
	filled = filled && report_timeline(&reporting, err);
	for (size_t i = 0; filled && i < reporting.count; i++)
		totals_clear(&reporting.traces[i].query->totals); /* a close-up has its own */
	filled = filled && report_worst_waits(&reporting, err) &&
		 report_finding_pictures(&reporting, err);
	for (size_t i = 0; i < reporting.count; i++) {
		g_clear_pointer(&reporting.traces[i].overview, overview_free);
		g_clear_pointer(&reporting.traces[i].runs, g_ptr_array_unref);
		g_clear_pointer(&reporting.traces[i].waits, g_ptr_array_unref);
		g_clear_pointer(&reporting.traces[i].density, span_density_free);
	}
	g_clear_pointer(&reporting.timelines, g_ptr_array_unref);
	g_clear_pointer(&reporting.changes, table_free);
	return filled;
}
