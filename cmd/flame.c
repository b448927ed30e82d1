/* flame: a flame graph of time off the CPU, as SVG, PNG or PDF. */
#include "render/flame.h"
#include "cmd/picture_options.h"
#include "cmd/profile_options.h"

struct settings {
	struct picture_options picture;
	struct profile_request request;
	struct analysis_options options;
};

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ "output", 'o', "PATH", "an .svg, .png or .pdf file, or - (default flame.svg)", set_text,
	  AT(picture.output) },
	PROFILE_OPTIONS(AT(request)),
	OFFCPU_OPTIONS(AT(options)),
	PICTURE_OPTIONS(AT(picture)),
	{ 0 },
};

/* Adds a finished run to `profiles`, and its notes to `notes`. */
static bool
add_profile(const struct invocation *run, struct query *query, const struct settings *settings,
	    GPtrArray *profiles, GPtrArray *notes, GError **err)
{
	struct analysis_run *profile =
		profile_begin(query, &settings->options, settings->request, err);

	if (!profile)
		return false;
	g_ptr_array_add(profiles, profile);

	g_autoptr(Table) table =
		query_run(query, &profile->observer, 1, err) ? analysis_finish(profile, err) : NULL;

	for (guint i = 0; table && i < table->notes->len; i++)
		g_ptr_array_add(notes, run->queries->len == 1
					       ? g_strdup(table->notes->pdata[i])
					       : g_strconcat(query->name, ": ",
							     table->notes->pdata[i], NULL));
	return table;
}

static char *
usual_title(const struct invocation *run)
{
	GString *title = g_string_new("Off the CPU: ");

	for (guint i = 0; i < run->queries->len; i++)
		g_string_append_printf(title, "%s%s", i ? " → " : "", cli_query(run, i)->name);
	filter_append_options(title, &run->filter, true);
	return g_string_free(title, FALSE);
}

static bool
draw(const struct invocation *run, const struct settings *settings, GError **err)
{
	g_autoptr(GPtrArray) profiles = analysis_runs_new();
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < run->queries->len; i++) {
		if (!cli_query(run, i)->hz != !cli_query(run, 0)->hz)
			return misuse(err, "one of the traces counts cycles; give --hz");
		if (!add_profile(run, cli_query(run, i), settings, profiles, notes, err))
			return false;
	}

	g_autoptr(FlameTree) tree = flame_tree_new((void *)profiles->pdata, profiles->len);
	g_autofree char *title = usual_title(run);
	g_autofree char *command = cli_command_without_output(run, settings->picture.output);
	struct style style = settings->picture.style;

	if (!tree->causes->len)
		g_ptr_array_add(notes, g_strdup("No selected thread spent time in these states."));
	style.title = style.title ? style.title : title;
	style.command = command;

	g_autoptr(GString) svg = flame_draw(tree, &style, notes, err);

	return svg && picture_save(&settings->picture, svg, err);
}

static bool
run_flame(struct invocation *run, GError **err)
{
	struct settings settings = {
		.picture = { .output = "flame.svg", .style.width = STYLE_DEFAULT_WIDTH },
		.request.for_picture = true,
	};
	const bool done = cli_parse(run, &settings, err) && picture_check(&settings.picture, err) &&
			  cli_open(run, PROFILE_PAYLOADS, err) && draw(run, &settings, err);

	offcpu_options_clear(&settings.options);
	return done;
}

const struct command flame_command = {
	.name = "flame",
	.purpose = "draw a flame graph of time off the CPU, as SVG, PNG or PDF",
	.examples = "evtranalyze -f perf.data flame -o flame.svg\n"
		    "evtranalyze -f perf.data flame --pid 1234 --state blocked --wakers\n"
		    "evtranalyze -f before.data -f after.data flame -o change.png",
	.options = options,
	.max_traces = MAX_FLAME_TRACES,
	.run = run_flame,
};
