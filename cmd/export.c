#include <string.h>
#include <unistd.h>

#include "cmd/profile_options.h"
#include "cmd/progress.h"
#include "lib/export/export.h"

static const struct option_spec options[] = {
	{ "output", 'o', "PATH", "- is standard output, the default for all but vcd and sqlite",
	  set_text, offsetof(struct export_request, path) },
	{ "by", 0, EXPORT_ENTITIES, "the entities of a statemap; cpu is the default", set_choice,
	  offsetof(struct export_request, entities) },
	PROFILE_OPTIONS(offsetof(struct export_request, profile)),
	OFFCPU_OPTIONS(offsetof(struct export_request, options)),
	{ 0 },
};

static void
explain(GString *help)
{
	g_string_append(help, "\nFormats:\n");
	for (const struct export_format *const *format = export_formats; *format; format++)
		help_append_entry(help, (*format)->name, (*format)->purpose);
}

static void
list_formats(void (*offer)(void *self, const char *word), void *self)
{
	for (const struct export_format *const *format = export_formats; *format; format++)
		offer(self, (*format)->name);
}

static const struct export_format *
find_format(const GPtrArray *operands, GError **err)
{
	const char *name = operands->len ? g_ptr_array_index(operands, 0) : NULL;
	g_autoptr(GString) names = g_string_new(NULL);

	for (const struct export_format *const *format = export_formats; *format; format++) {
		if (g_strcmp0((*format)->name, name) == 0)
			return *format;
		g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*format)->name);
	}
	if (name)
		error_set(err, ERROR_USAGE, "export: no format \"%s\"; there are %s", name,
			  names->str);
	else
		error_set(err, ERROR_USAGE, "export needs a format: one of %s", names->str);
	return NULL;
}

/* Returns a path in the current folder, named after the trace. */
static char *
usual_path(const char *trace, const struct export_format *format)
{
	g_autofree char *base = g_path_get_basename(strcmp(trace, "-") == 0 ? "trace" : trace);

	return g_strdup_printf("%s.%s", base, format->name);
}

/* Returns the second file's path, or NULL if the output is not a regular file of its own. */
static char *
companion_path(const char *path, const struct export_format *format)
{
	g_autofree char *suffix = g_strconcat(".", format->name, NULL);
	const size_t stem = strlen(path) - (g_str_has_suffix(path, suffix) ? strlen(suffix) : 0);

	if (!format->companion || outfile_is_direct(path))
		return NULL;
	return g_strdup_printf("%.*s%s", (int)stem, path, format->companion);
}

static bool
asks_about_stacks(const struct export_request *request)
{
	return request->profile.states || request->profile.wakers || request->options.max_sleep_ns;
}

static bool
asks_about_causes(const struct export_format *format, const struct analysis_options *given)
{
	return given->rules || given->machine ||
	       (!format->names_frames && (given->symbols || given->symfs));
}

static bool
check_request(const struct export_format *format, const struct export_request *request,
	      GError **err)
{
	if (asks_about_stacks(request) && !format->has_stacks)
		return misuse(err, "the options about stacks and sleeps are for export folded");
	if (asks_about_causes(format, &request->options) && !format->has_causes)
		return misuse(err, "the options that name causes are for export folded and sqlite");
	if (request->entities != ENTITIES_UNSET && format->has_stacks)
		return misuse(err, "--by is for export statemap");
	if (request->entities != ENTITIES_UNSET && !format->has_entities)
		return misuse(err, "--by is for export statemap; %s has both CPUs and threads",
			      format->name);
	if (format->binary && strcmp(request->path, "-") == 0 && isatty(STDOUT_FILENO))
		return misuse(err, "%s is binary, and standard output is a terminal; give -o PATH",
			      format->name);
	return true;
}

static void
warn(const char *text)
{
	cli_note("%s", text);
}

static bool
export_as_asked(struct invocation *run, struct export_request request, GError **err)
{
	const struct export_format *format;
	g_autofree char *chosen = NULL;

	if (!(format = find_format(run->operands, err)))
		return false;
	if (!request.path && (format->companion || format->needs_file))
		request.path = chosen = usual_path(g_ptr_array_index(run->paths, 0), format);
	else if (!request.path)
		request.path = "-";

	g_autofree char *companion = companion_path(request.path, format);

	request.companion_path = companion;
	if (!check_request(format, &request, err) || !cli_open(run, format->payloads, err))
		return false;
	if (strcmp(request.path, "-") == 0 && isatty(STDOUT_FILENO))
		progress_hide();
	run->hides_folders = true;

	g_autofree char *program = cli_program_line(run, 0);

	request.program = program;
	if (!export_run(format, cli_query(run, 0), &request, err))
		return false;
	if (chosen && companion)
		cli_note("wrote %s and %s", chosen, companion);
	else if (chosen)
		cli_note("wrote %s", chosen);
	return true;
}

static bool
run_export(struct invocation *run, GError **err)
{
	struct export_request request = { .entities = ENTITIES_UNSET, .warn = warn };
	const bool done = cli_parse(run, &request, err) && export_as_asked(run, request, err);

	offcpu_options_clear(&request.options);
	return done;
}

const struct command export_command = {
	.name = "export",
	.operands = "FORMAT",
	.purpose = "write the trace for another viewer or for SQL, or cut a part out of it",
	.examples =
		"evtranalyze -f trace.dat export vcd -o trace.vcd && gtkwave trace.gtkw\n"
		"evtranalyze -f trace.dat export perfetto -o trace.pftrace\n"
		"evtranalyze -f trace.dat export sqlite -o trace.db && sqlite3 trace.db .schema\n"
		"evtranalyze -f trace.dat export chrome -o trace.json\n"
		"evtranalyze -f trace.dat export statemap --by thread --pid 1234 >threads.out\n"
		"evtranalyze -f perf.data export folded --state blocked >offcpu.folded\n"
		"evtranalyze -f trace.dat export evtr -i 2s:+50ms -o bug.evtr",
	.options = options,
	.explain = explain,
	.list_operands = list_formats,
	.max_operands = 1,
	.max_traces = 1,
	.run = run_export,
};
