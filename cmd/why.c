/* why: the critical path of a thread or a span. */
#include "cmd/offcpu_options.h"
#include "cmd/picture_options.h"
#include "cmd/progress.h"
#include "cmd/section_options.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/overview/overview.h"
#include "lib/analysis/path/question.h"
#include "lib/write/prose.h"
#include "lib/write/tables.h"
#include "render/critical_path.h"

#define USUAL_ROWS 10

struct settings {
	enum table_format format;
	struct view_request view;
	struct analysis_options options;
	struct picture_options picture;
	bool steps;
	struct filter picks; /* the --thread and --pid that choose the subject */
};

struct question {
	struct path_subject subject;
	const struct found_section *section; /* may be NULL */
	bool ran_alone;			     /* which is then the fault */
};

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	SECTION_CHOICE_OPTIONS(AT(options.sections)),
	{ "steps", 0, NULL, "list the path in time order", set_flag, AT(steps) },
	{ "format", 0, TABLE_FORMATS, "CSV and JSON have only the table, in whole nanoseconds",
	  set_choice, AT(format) },
	{ "top", 0, "N", "only the first N rows, or 0 for all; text has 10", set_count,
	  AT(view.top) },
	{ "columns", 0, "A,B,...|all", "these columns, in this order", set_text, AT(view.columns) },
	{ "output", 'o', "PATH", "draw the path in an .svg, .png or .pdf file, or -", set_text,
	  AT(picture.output) },
	PICTURE_OPTIONS(AT(picture)),
	CAUSE_OPTIONS(AT(options)),
	{ 0 },
};

static bool
asks_for_section(const struct settings *settings)
{
	return settings->options.sections.name || settings->options.sections.globs.begin;
}

static bool
check_request(struct invocation *run, struct settings *settings, GError **err)
{
	if (run->filter.cpus || run->filter.cgroups)
		return misuse(err, "why follows a path across CPUs and cgroups, so it takes "
				   "neither --cpu nor --cgroup");
	if (settings->options.sections.rank && !asks_for_section(settings))
		return misuse(err,
			      "--worst chooses among the spans of --span, or of --begin and --end");
	/* One pass can find the thread too, where a filter would take two. */
	if (!asks_for_section(settings)) {
		settings->picks.threads = g_steal_pointer(&run->filter.threads);
		settings->picks.pids = g_steal_pointer(&run->filter.pids);
	}
	settings->options.sections.lengths_only = true;
	return section_options_check(settings->options.sections.globs, err) &&
	       (!settings->picture.output || picture_check(&settings->picture, err));
}

static bool
draw(const struct invocation *run, const struct path *path, GStrv answer,
     struct picture_options picture, GError **err)
{
	g_autofree char *command = cli_command_without_output(run, picture.output);

	picture.style.command = command;

	g_autoptr(GString) svg = critical_path_draw(path, answer, &picture.style, err);

	return svg && picture_save(&picture, svg, err);
}

static bool
print(const struct path *path, GStrv answer, const struct settings *settings, GError **err)
{
	const bool markdown = settings->format == FORMAT_MARKDOWN;
	struct view_request request = settings->view;
	g_autoptr(Table) table = path_table(path);
	g_autoptr(GString) lead = g_string_new(NULL);
	g_autoptr(GString) chain = g_string_new(NULL);

	request.for_people = format_is_for_people(settings->format);
	request.width = cli_terminal_width("-");
	if (request.top == TOP_UNSET)
		request.top = request.for_people && !path->steps ? USUAL_ROWS : 0;
	if (request.for_people) {
		append_sentences(lead, answer[0], 0, request.width, markdown);
		append_sentences(lead, answer[1], 0, request.width, markdown);
		append_path_chain(chain, path);
		if (chain->len)
			append_sentences(g_string_append(lead, markdown ? "\n    " : "  "),
					 chain->str, 2, markdown ? 0 : request.width, false);
		g_string_append_c(lead, '\n');
	}

	g_autoptr(View) view = view_new(table, &request, err);
	g_autoptr(Outfile) out = view ? outfile_open("-", err) : NULL;

	progress_hide();
	return out && outfile_write(out, lead->str, lead->len, err) &&
	       table_write(out, view, settings->format, err) && outfile_commit(out, err);
}

static bool
explain(const struct invocation *run, struct analysis_run *causes, struct question question,
	const struct settings *settings, GError **err)
{
	g_autoptr(Path) path = path_find(causes, question.subject, settings->steps, err);

	if (!path)
		return false;
	if (!path->main)
		return fail(err, "%s: that took no time, so there is nothing to explain",
			    causes->query->path);
	/* A finding is about a delay, so a sleep that the thread chose is not its answer. */
	if (!question.section)
		path_lead_with_delay(path, !filter_picks_threads(&settings->picks));

	g_auto(GStrv) answer = path_sentences(path, question.section);
	const char *output = settings->picture.output;

	if (question.ran_alone) {
		g_free(answer[1]);
		answer[1] = g_strdup("It was the only thread that ran for most of that time.");
	}
	return (!output || draw(run, path, answer, settings->picture, err)) &&
	       (g_strcmp0(output, "-") == 0 || print(path, answer, settings, err));
}

static bool
explain_first_finding(const struct invocation *run, const struct settings *settings, GError **err)
{
	struct query *query = cli_query(run, 0);
	g_autoptr(GPtrArray) runs = analysis_runs_new();
	struct analysis_run *evidence = diagnosis_begin(runs, query, settings->options, err);
	const struct diagnosis *diagnosis = NULL;
	struct path_subject subject;

	if (!evidence || !analysis_runs_observe(runs, query, NULL, err) ||
	    !query_need_switches(query, err) || !need_wakeups(query, err) ||
	    !(diagnosis = diagnose(evidence, err)))
		return false;
	if (diagnosis->findings->len) {
		const struct finding *first = diagnosis->findings->pdata[0];

		return explain(run, diagnosis->causes,
			       (struct question){ first->subject, first->section,
						  first->kind == FINDING_SERIAL },
			       settings, err);
	}
	if (!diagnosis_worst_wait(evidence, &subject, err))
		return false;
	if (!subject.thread)
		return fail(err,
			    "%s: no thread was held up; choose one with --thread, or a span with "
			    "--span",
			    query->path);
	return explain(run, diagnosis->causes, (struct question){ .subject = subject }, settings,
		       err);
}

static bool
explain_chosen(const struct invocation *run, const struct settings *settings, GError **err)
{
	struct query *query = cli_query(run, 0);
	g_autoptr(GPtrArray) runs = analysis_runs_new();
	g_autoptr(AnalysisRun) causes =
		analysis_begin(&causes_analysis, query, &settings->options, err);
	struct path_subject subject;

	if (!causes ||
	    (asks_for_section(settings) &&
	     !analysis_runs_add(runs, &sections_analysis, query, settings->options, err)))
		return false;

	const struct observer observer = path_observer(causes);

	if (!analysis_runs_observe(runs, query, &observer, err) ||
	    !query_need_switches(query, err) || !need_wakeups(query, err))
		return false;
	if (!runs->len)
		return subject_of_thread(query, &settings->picks, &subject, err) &&
		       explain(run, causes, (struct question){ .subject = subject }, settings, err);

	g_autoptr(Table) finished = analysis_finish(runs->pdata[0], err);
	const struct found_section *section =
		finished ? sections_chosen(runs->pdata[0], err) : NULL;

	return section &&
	       explain(run, causes,
		       (struct question){ subject_of_section(query, section), section, false },
		       settings, err);
}

static bool
run_why(struct invocation *run, GError **err)
{
	struct settings settings = { .view.top = TOP_UNSET,
				     .picture.style.width = STYLE_DEFAULT_WIDTH };
	const bool done = cli_parse(run, &settings, err) && check_request(run, &settings, err) &&
			  cli_open(run, overview_payloads(), err) &&
			  (asks_for_section(&settings) || filter_picks_threads(&settings.picks)
				   ? explain_chosen
				   : explain_first_finding)(run, &settings, err);

	offcpu_options_clear(&settings.options);
	filter_clear(&settings.picks);
	return done;
}

const struct command why_command = {
	.name = "why",
	.purpose = "follow a delay through its wake-ups to the cause",
	.examples =
		"evtranalyze -f trace.dat why\n"
		"evtranalyze -f trace.dat why --thread control -i 1.12s:1.25s\n"
		"evtranalyze -f trace.dat why --span 'request *' -o why.svg\n"
		"evtranalyze -f trace.dat why --begin 'req_begin *' --end 'req_end *' --worst=2",
	.options = options,
	.max_traces = 1,
	.run = run_why,
};
