/* svg: the timeline, as SVG, PNG or PDF. */
#include "cmd/section_options.h"
#include "lib/analysis/timeline/build.h"
#include "lib/base/file.h"
#include "lib/base/outfile.h"
#include "render/convert.h"
#include "render/timeline.h"

#define MAX_STACKED 64
#define MAX_WORST 1000000
#define MIN_SCALE 0.1
#define MAX_SCALE 16

enum output_format {
	OUTPUT_SVG,
	OUTPUT_PNG,
	OUTPUT_PDF
};

enum text_form {
	TEXT_REAL,
	TEXT_PATHS
};

struct settings {
	const char *output;
	struct style style;
	struct timeline_request request;
	GPtrArray *marks, *counters;
	enum text_form text;
	unsigned worst; /* 0 if not asked for */
	double scale;	/* 0 if not given */
};

static bool
set_worst(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	unsigned *rank = member;

	*rank = 1;
	if (value && !set_count(member, spec, value, err))
		return false;
	return (*rank >= 1 && *rank <= MAX_WORST) ||
	       misuse(err, "--worst counts from 1, the longest wait, to %d", MAX_WORST);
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

static bool
set_width(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	const unsigned *width = member;

	return set_count(member, spec, value, err) &&
	       ((*width >= STYLE_MIN_WIDTH && *width <= STYLE_MAX_WIDTH) ||
		misuse(err, "--width is from %d to %d pixels", STYLE_MIN_WIDTH, STYLE_MAX_WIDTH));
}

static bool
set_scale(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	double *scale = member;
	char *end;

	*scale = g_ascii_strtod(value, &end);
	return (!*end && *scale >= MIN_SCALE && *scale <= MAX_SCALE) ||
	       misuse(err, "--%s takes a number from %g to %d, not '%s'", spec->name, MIN_SCALE,
		      MAX_SCALE, value);
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ "output", 'o', "PATH", "an .svg, .png or .pdf file, or - (default output.svg)", set_text,
	  AT(output) },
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
	{ "title", 0, "TEXT", "the heading (default the trace's name)", set_text, AT(style.title) },
	{ "width", 0, "PIXELS", "of the picture (default 1200)", set_width, AT(style.width) },
	{ "theme", 0, "light|dark", "the colours (default light)", set_choice, AT(style.theme) },
	{ "text", 0, "real|paths", "paths draws letters as shapes, for office programs", set_choice,
	  AT(text) },
	{ "scale", 0, "FACTOR", "of a PNG's resolution (default 1)", set_scale, AT(scale) },
	{ 0 },
};

static bool
choose_format(const struct settings *settings, enum output_format *format, GError **err)
{
	g_autofree char *suffix = path_suffix(settings->output);

	if (!suffix || strcmp(suffix, "svg") == 0)
		*format = OUTPUT_SVG;
	else if (strcmp(suffix, "png") == 0)
		*format = OUTPUT_PNG;
	else if (strcmp(suffix, "pdf") == 0)
		*format = OUTPUT_PDF;
	else
		return misuse(err, "%s: a picture's name ends in .svg, .png or .pdf",
			      settings->output);
	return settings->scale == 0 || *format == OUTPUT_PNG ||
	       misuse(err, "--scale is for a .png; --width sets the size of any picture");
}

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

	request.columns = timeline_plot_width(&settings->style);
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
	return timelines ? timelines_draw(timelines, &settings->style, NULL, err) : NULL;
}

static bool
save(const struct settings *settings, enum output_format format, const GString *svg, GError **err)
{
	if (format == OUTPUT_SVG)
		return outfile_save(settings->output, svg->str, svg->len, err);

	g_autoptr(GString) bytes =
		format == OUTPUT_PDF
			? svg_to_pdf(svg, err)
			: svg_to_png(svg, settings->scale > 0 ? settings->scale : 1, err);

	return bytes && outfile_save(settings->output, bytes->str, bytes->len, err);
}

static bool
run_svg(struct invocation *run, GError **err)
{
	struct settings settings = {
		.output = "output.svg",
		.style.width = STYLE_DEFAULT_WIDTH,
		.request.top = TOP_DEFAULT,
	};
	const bool parsed = cli_parse(run, &settings, err);
	g_autoptr(GPtrArray) marks = settings.marks;
	g_autoptr(GPtrArray) counters = settings.counters;
	enum output_format format;

	settings.request.marks = marks;
	settings.request.counters = counters;
	if (!parsed || !section_options_check(settings.request.sections, err) ||
	    !choose_format(&settings, &format, err) ||
	    !cli_open(run, timeline_payloads(&settings.request), err))
		return false;

	g_autofree char *command = cli_command_without_output(run, settings.output);

	settings.style.command = command;
	settings.style.text_as_paths = settings.text == TEXT_PATHS;
	settings.style.has_long_names = settings.request.grouping == UNIT_CGROUP && !settings.worst;

	g_autoptr(GString) svg = draw(run, &settings, err);

	return svg && save(&settings, format, svg, err);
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
