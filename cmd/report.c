/* report: one file to attach to a bug. */
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "cmd/offcpu_options.h"
#include "cmd/progress.h"
#include "cmd/section_options.h"
#include "lib/base/file.h"
#include "lib/base/outfile.h"
#include "render/report/contents.h"

#define MMAP_THRESHOLD (2 * 1024 * 1024)
#define MEGABYTE 1000000
/* A browser takes about twenty times this much memory to show it. */
#define MAX_PAGE_BYTES 200000000

struct settings {
	const char *output, *title;
	size_t max_bytes; /* 0 unless it was given */
	struct analysis_options options;
};

static bool
set_page_size(void *bytes, const struct option_spec *spec G_GNUC_UNUSED, const char *value,
	      GError **err)
{
	const char *unit = value;
	uint64_t size;

	if (!take_decimal(&unit, MEGABYTE, &size) ||
	    (g_ascii_strcasecmp(unit, "MB") != 0 && g_ascii_strcasecmp(unit, "M") != 0) ||
	    size < USUAL_PAGE_BYTES || size > MAX_PAGE_BYTES)
		return misuse(err, "--max-size %s: it needs a size from 2MB to 200MB", value);
	*(size_t *)bytes = size;
	return true;
}

static const struct option_spec options[] = {
	{ "output", 'o', "PATH", "an .html or .md file, or - (default report.html)", set_text,
	  offsetof(struct settings, output) },
	{ "title", 0, "TEXT", "the heading (default the trace's name)", set_text,
	  offsetof(struct settings, title) },
	{ "max-size", 0, "SIZE", "let the page grow to this, for more slices (default 2MB)",
	  set_page_size, offsetof(struct settings, max_bytes) },
	SECTION_OPTIONS(offsetof(struct settings, options.sections.globs)),
	OFFCPU_OPTIONS(offsetof(struct settings, options)),
	{ 0 },
};

static bool
choose_format(const char *output, bool *is_page, GError **err)
{
	g_autofree char *suffix = path_suffix(output);

	*is_page = !suffix || strcmp(suffix, "html") == 0 || strcmp(suffix, "htm") == 0;
	return *is_page || strcmp(suffix, "md") == 0 || strcmp(suffix, "markdown") == 0 ||
	       misuse(err, "%s: a report's name ends in .html or .md", output);
}

static bool
add_pictures(struct outfile_set *outputs, const struct report *report, const char *stem,
	     GError **err)
{
	for (enum section section = 0; section < SECTIONS; section++) {
		for (size_t i = 0; i < report->blocks[section]->len; i++) {
			const struct block *block = report_block(report, section, i);
			g_autofree char *path = g_strconcat(stem, block->ending, NULL);

			if (block->svg[PICTURE_WIDE] &&
			    !outfile_set_add(outputs, path, block->svg[PICTURE_WIDE], err))
				return false;
		}
	}
	return true;
}

static bool
save_markdown(const struct report *report, const char *output, GError **err)
{
	g_autofree char *stem = g_strndup(output, (size_t)(strrchr(output, '.') - output));
	const char *slash = strrchr(stem, '/');
	g_autoptr(GString) text = report_markdown(report, slash ? slash + 1 : stem);
	g_autoptr(OutfileSet) outputs = outfile_set_new();

	return outfile_set_add(outputs, output, text, err) &&
	       add_pictures(outputs, report, stem, err) && outfile_set_commit(outputs, err);
}

static bool
save_page(const struct report *report, const char *output, GError **err)
{
	g_autoptr(GString) page = report_html(report, err);

	progress_hide();
	return page && outfile_save(output, page->str, page->len, err);
}

static void
warn(const char *text)
{
	cli_note("%s", text);
}

static bool
run_parsed(struct invocation *run, const struct settings *settings, GError **err)
{
	g_autoptr(Report) report = report_new();
	g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func(g_free);
	struct report_request request = { run->paths->len, .title = settings->title, .warn = warn };

	run->hides_folders = true;
	if (!section_options_check(settings->options.sections.globs, err) ||
	    !choose_format(settings->output, &report->is_page, err))
		return false;
	if (settings->max_bytes && !report->is_page)
		return misuse(err,
			      "--max-size is for an HTML page; Markdown has no timeline to zoom");
	if (!cli_open(run, report_payloads(), err))
		return false;
	report->max_bytes = MAX(settings->max_bytes, USUAL_PAGE_BYTES);
#ifdef __GLIBC__
	/* Each stage frees large arrays, and glibc would soon stop giving those back. */
	mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
	mallopt(M_TRIM_THRESHOLD, 2 * MMAP_THRESHOLD);
#endif
	request.options = settings->options;
	for (size_t i = 0; i < request.traces; i++) {
		g_ptr_array_add(programs, cli_program_line(run, i));
		request.programs[i] = programs->pdata[i];
		request.queries[i] = cli_query(run, i);
	}
	report->command = cli_command_without_output(run, settings->output);
	return report_fill(report, &request, err) &&
	       (report->is_page ? save_page : save_markdown)(report, settings->output, err);
}

static bool
run_report(struct invocation *run, GError **err)
{
	struct settings settings = { .output = "report.html" };
	const bool done = cli_parse(run, &settings, err) && run_parsed(run, &settings, err);

	offcpu_options_clear(&settings.options);
	return done;
}

const struct command report_command = {
	.name = "report",
	.purpose = "write one page with the findings, a timeline to zoom, and the tables",
	.examples = "evtranalyze -f trace.dat report\n"
		    "evtranalyze -f trace.dat report --max-size 25MB\n"
		    "evtranalyze -f trace.dat report --thread 'audio*' -o audio.html\n"
		    "evtranalyze -f before.dat -f after.dat report -o change.md",
	.options = options,
	.max_traces = MAX_REPORTED,
	.run = run_report,
};
