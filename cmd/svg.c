/* svg: the timeline, as SVG, PNG or PDF. */
#include "cmd/picture_options.h"
#include "cmd/section_options.h"
#include "lib/analysis/timeline/build.h"
#include "render/timeline.h"

#define MAX_STACKED 64
#define MAX_WORST 1000000

struct settings {
	struct picture_options picture;
	struct timeline_request request;
	GPtrArray *marks, *counters;
	unsigned worst; /* 0 if not asked for */
};

static bool
set_worst(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	return parse_rank(member, spec, value, "wait", MAX_WORST, err);
}

static bool
set_grouping(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	static const enum row_unit groupings[] = { UNIT_THREAD, UNIT_PROCESS, UNIT_NAME,
						   UNIT_CGROUP };
	int choice;

	if (!set_choice(&choice, spec, value, err))
		return false;
	*(enum row_unit *)member = groupings[choice];
	return true;
}

static bool
set_top(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	return set_count(member, spec, value, err) &&
	       (*(unsigned *)member <= TIMELINE_MAX_TOP ||
		misuse(err, "--top is at most %d in a picture", TIMELINE_MAX_TOP));
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ "output", 'o', "PATH", "an .svg, .png or .pdf file, or - (default output.svg)", set_text,
	  AT(picture.output) },
	{ "worst", 0, "[=N]", "zoom to the longest, or Nth longest, wait", set_worst, AT(worst) },
	{ "top", 0, "N", "rows of threads (default 10)", set_top, AT(request.top) },
	{ "group", 0, "thread|process|name|cgroup",
	  "what gets a row (default thread, or name in a crowd)", set_grouping,
	  AT(request.grouping) },
	{ "sort", 0, "KEY", "choose rows by run, wait, or a statemap's state", set_text,
	  AT(request.sort) },
	{ "mark", 0, "FORMAT", "mark each event of this name, format or glob", add_text,
	  AT(marks) },
	SECTION_OPTIONS(AT(request.sections)),
	{ "counter", 0, "NAME", "draw this counter's rate", add_text, AT(counters) },
	PICTURE_OPTIONS(AT(picture)),
	{ 0 },
};

static bool
find_wait(struct query *query, const struct timeline_request *request, struct worst_waits *worst,
	  GError **err)
{
	const unsigned rank = (unsigned)worst->limit;
	struct observer observers[] = { worst_waits_observer(worst), timeline_observer(request) };

	query_prepare_zoom(&observers[1]);
	if (!query_run(query, observers, G_N_ELEMENTS(observers), err) ||
	    !query_need_switches(query, err))
		return false;

	const GArray *waits = worst_waits_sorted(worst);

	if (waits->len == 0)
		return fail(err,
			    "%s: no thread is seen to wait for a CPU, so there is no worst wait",
			    query->path);
	if (waits->len < rank)
		return fail(err, "%s: --worst=%u asks for more waits than the %u that there are",
			    query->path, rank, waits->len);
	return true;
}

static GString *
draw(const struct invocation *run, const struct settings *settings, GError **err)
{
	struct timeline_request request = settings->request;
	struct worst_waits worst[MAX_STACKED] = { 0 };
	struct wait focus[MAX_STACKED];
	g_autoptr(GPtrArray) timelines = NULL;
	bool found = true;

	request.columns = timeline_plot_width(&settings->picture.style);
	for (size_t i = 0; found && settings->worst && i < run->queries->len; i++) {
		worst[i].limit = settings->worst;
		found = find_wait(cli_query(run, i), &request, &worst[i], err);
		if (found)
			focus[i] = g_array_index(worst[i].waits, struct wait, settings->worst - 1);
	}
	request.focus = settings->worst ? focus : NULL;
	if (found)
		timelines = timelines_build((struct query *const *)run->queries->pdata,
					    run->queries->len, &request, err);
	for (size_t i = 0; i < run->queries->len; i++)
		worst_waits_clear(&worst[i]);
	return timelines ? timelines_draw(timelines, &settings->picture.style, NULL, err) : NULL;
}

static bool
run_svg(struct invocation *run, GError **err)
{
	struct settings settings = {
		.picture = { "output.svg", .style.width = STYLE_DEFAULT_WIDTH },
		.request.top = TOP_DEFAULT,
	};
	const bool parsed = cli_parse(run, &settings, err);
	g_autoptr(GPtrArray) marks = settings.marks;
	g_autoptr(GPtrArray) counters = settings.counters;

	settings.request.marks = marks;
	settings.request.counters = counters;
	if (!parsed || !section_options_check(settings.request.sections, err) ||
	    !picture_check(&settings.picture, err) ||
	    !cli_open(run, timeline_payloads(&settings.request), err))
		return false;

	g_autofree char *command = cli_command_without_output(run, settings.picture.output);

	settings.picture.style.command = command;
	settings.picture.style.has_long_names =
		settings.request.grouping == UNIT_CGROUP && !settings.worst;

	g_autoptr(GString) svg = draw(run, &settings, err);

	return svg && picture_save(&settings.picture, svg, err);
}

const struct command svg_command = {
	.name = "svg",
	.purpose = "draw a timeline of what ran where, as SVG, PNG or PDF",
	.examples = "evtranalyze -f trace.dat svg -o trace.svg\n"
		    "evtranalyze -f trace.dat svg -i 2s:+10ms -o zoom.png --scale 2\n"
		    "evtranalyze -f trace.dat svg --worst --thread 'audio*'\n"
		    "evtranalyze -f before.dat -f after.dat svg -o compare.pdf",
	.options = options,
	.max_traces = MAX_STACKED,
	.run = run_svg,
};
