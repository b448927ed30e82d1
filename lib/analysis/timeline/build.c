#include "lib/analysis/timeline/build.h"

#include "lib/analysis/caveats.h"
#include "lib/analysis/timeline/fill.h"
#include "lib/analysis/timeline/focus.h"
#include "lib/analysis/timeline/frequency.h"
#include "lib/base/error.h"

/* Rows times columns, in all panels together. It bounds the memory, at about 25 MB. */
#define MAX_CELLS 200000
#define MIN_COLUMNS 16

bool
timeline_sorts_threads(const char *sort)
{
	return strcmp(sort, "run") == 0 || strcmp(sort, "wait") == 0;
}

static bool
survey(struct panel *panel, const struct timeline_request *request, GError **err)
{
	const struct observer observer = timeline_observer(request);

	if (panel->focus && !focus_panel(panel, &observer, err))
		return false;
	/* A statemap's states are all events, and a second pass is quicker than a log of those. */
	if (query_has_entities(panel->query)) {
		panel->entities = entity_rows_new(panel->query, panel->timeline);
		return entity_rows_choose(panel->entities, request, err);
	}
	if (request->sort && !timeline_sorts_threads(request->sort))
		return misuse(err, "--sort takes run or wait, not '%s'", request->sort);
	if ((!panel->query->first_pass_done && !query_run(panel->query, &observer, 1, err)) ||
	    !query_need_switches(panel->query, err))
		return false;
	if (request->grouping != UNIT_CGROUP || query_need_cgroups(panel->query, err))
		return true;
	g_prefix_error(err, "%s: ", panel->query->path);
	return false;
}

static void
describe_panel(const struct panel *panel, const struct timeline_request *request)
{
	const struct query *query = panel->query;
	struct timeline *timeline = panel->timeline;
	const struct trace_caps *caps = query->caps;
	g_autofree char *missing = missing_text(query);

	timeline->name = text_intern(query->name);
	timeline->hz = query->hz;
	timeline->origin = query_extent(query).begin;
	timeline->window = query_window(query);
	timeline->switches = query->switches;
	timeline->missing = text_intern(missing);
	timeline->filtered = caps->filtered;
	timeline->has_wakeups = caps->has_wakeups;
	timeline->has_waits = has_waits(caps);
	timeline->sorted_by_wait = g_strcmp0(request->sort, "wait") == 0;
}

static bool
check_clocks(const struct panel *panels, size_t count, GError **err)
{
	for (size_t i = 1; i < count; i++)
		if (!panels[i].timeline->hz != !panels[0].timeline->hz)
			return fail(err,
				    "%s counts cycles at an unknown frequency, so it cannot share "
				    "a time scale; give the frequency with --hz",
				    panels[panels[i].timeline->hz ? 0 : i].query->path);
	return true;
}

static size_t
count_rows(const struct panel *panel)
{
	const struct timeline *timeline = panel->timeline;
	/* An entity with many states takes the memory of several CPUs. */
	size_t rows = 1 + timeline->row_count +
		      timeline->entity_count * (1 + timeline->state_count / COLOUR_STATE);

	for (size_t cpu = 0; cpu < query_cpu_count(panel->query); cpu++)
		rows += query_shows_cpu(panel->query, cpu);
	return rows;
}

static void
share_scale(const struct panel *panels, size_t count, const struct timeline_request *request)
{
	const size_t max_cells = request->max_cells ? request->max_cells : MAX_CELLS;
	unsigned columns = request->columns;
	uint64_t longest_ns = 1;
	size_t rows = 0;

	for (size_t i = 0; i < count; i++) {
		const struct timeline *timeline = panels[i].timeline;
		const uint64_t ns = ticks_to_ns(range_length(timeline->window), timeline->hz);

		longest_ns = MAX(longest_ns, ns);
		rows += count_rows(&panels[i]);
	}
	while (columns * rows > max_cells && columns / 2 >= MIN_COLUMNS)
		columns /= 2;
	for (size_t i = 0; i < count; i++) {
		struct timeline *timeline = panels[i].timeline;
		const ticks length = count > 1 ? ticks_from_ns(longest_ns, timeline->hz) : 0;

		timeline->length = MAX(MAX(length, range_length(timeline->window)), 1);
		timeline->scale = scale_new(timeline->window.begin, timeline->length, columns);
		if (request->keeps_all)
			timeline->scale.least_piece = 1;
	}
}

static bool
build_panels(struct panel *panels, size_t count, const struct timeline_request *request,
	     GError **err)
{
	for (size_t i = 0; i < count; i++) {
		if (!survey(&panels[i], request, err))
			return false;
		describe_panel(&panels[i], request);
	}
	if (!check_clocks(panels, count, err))
		return false;
	assign_rows(panels, count, request);
	share_scale(panels, count, request);
	for (size_t i = 0; i < count; i++)
		if (!fill_panel(&panels[i], request, err))
			return false;
	/* That one trace lacks what another has may be just what the picture is to show. */
	for (size_t i = 0; i < count; i++)
		if (!panels[i].missing_name)
			return true;
	g_propagate_error(err, g_steal_pointer(&panels[0].missing_name));
	return false;
}

GPtrArray *
timelines_build(struct query *const *queries, size_t count, const struct timeline_request *request,
		GError **err)
{
	g_autoptr(GPtrArray) timelines =
		g_ptr_array_new_with_free_func((GDestroyNotify)timeline_free);
	g_autofree struct panel *panels = g_new(struct panel, count);

	for (size_t i = 0; i < count; i++) {
		panels[i] = (struct panel){ .query = queries[i],
					    .timeline = g_new0(struct timeline, 1),
					    .focus = request->focus ? &request->focus[i] : NULL,
					    .pinned_threads = g_ptr_array_new() };
		g_ptr_array_add(timelines, panels[i].timeline);
	}

	const bool built = build_panels(panels, count, request, err);

	frequency_share_scale(timelines);
	for (size_t i = 0; i < count; i++) {
		g_ptr_array_unref(panels[i].pinned_threads);
		g_clear_error(&panels[i].missing_name);
		entity_rows_free(panels[i].entities);
		if (panels[i].query != queries[i])
			query_close(panels[i].query);
	}
	return built ? g_steal_pointer(&timelines) : NULL;
}
