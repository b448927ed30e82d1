#include "cmd/record_flight.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/analysis/overview/overview.h"
#include "lib/base/text.h"
#include "lib/write/overview_text.h"

#define SHORTEST_FLIGHT (NS_PER_SECOND / 100)
#define LONGEST_FLIGHT (NS_PER_SECOND * 3600)

bool
set_flight(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	ticks *length = member;

	return (duration_parse(value, length) && *length >= SHORTEST_FLIGHT &&
		*length <= LONGEST_FLIGHT) ||
	       misuse(err, "--%s takes a time from 10ms to 3600s, such as 5s; not \"%s\"",
		      spec->name, value);
}

bool
add_trigger(void *triggers, const struct option_spec *spec G_GNUC_UNUSED, const char *value,
	    GError **err)
{
	return triggers_add(triggers, value, err);
}

bool
add_trigger_thread(void *triggers, const struct option_spec *spec G_GNUC_UNUSED, const char *value,
		   GError **err)
{
	return filter_add_thread(&((struct triggers *)triggers)->threads, value, err);
}

static void
append_firing(GString *out, const struct firing *firing)
{
	static const char *const words[TRIGGER_KINDS][2] = {
		[TRIGGER_WAIT] = { "waited for a CPU for ", "was still waiting for a CPU after " },
		[TRIGGER_OFF] = { "was off the CPU for ", "was still off the CPU after " },
		[TRIGGER_BLOCKED] = { "was blocked for ", "was still blocked after " },
		[TRIGGER_SPAN] = { "took ", "had not finished after " },
	};

	if (firing->span_name)
		g_string_append_printf(out, "%s in ", name_text(firing->span_name));
	g_string_append_printf(out, "%s (%" PRIu64 ") %s",
			       firing->thread_name ? name_text(firing->thread_name) : "a thread",
			       firing->thread, words[firing->kind][firing->is_open]);
	append_duration(out, range_length(firing->range), NS_PER_SECOND);
}

static void
print_cause(const struct flight_request *request, const struct capture *capture)
{
	g_autoptr(GString) line = g_string_new(NULL);

	if (capture->cause == CAPTURE_FIRED)
		append_firing(line, &capture->firing);
	else
		g_string_append(line, capture->cause == CAPTURE_ASKED	 ? "SIGUSR1 came"
				      : triggers_any(&request->triggers) ? "no trigger fired"
									 : "no SIGUSR1 came");
	g_string_append(line, capture->cause == CAPTURE_ENDED ? "; wrote the last " : "; wrote ");
	append_duration(line, range_length(capture->window), NS_PER_SECOND);
	cli_note("%s to %s", line->str, capture->path);
}

static void
append_row(GString *out, const struct overview *overview, size_t row)
{
	finding_append(out, table_cell(overview->findings, row, FINDING_LABEL)->text,
		       table_cell(overview->findings, row, FINDING_TEXT)->text, false, 0);
}

/* Returns the life of the thread that fired, or NULL. */
static const struct thread *
thread_of(const struct query *query, const struct firing *firing)
{
	const struct thread *found = NULL;

	for (size_t i = 0; i < sched_thread_count(query->sched); i++) {
		const struct thread *thread = sched_thread(query->sched, i);

		if (thread->id == firing->thread && thread->born <= firing->range.end)
			found = thread;
	}
	return found;
}

static bool
append_why(GString *out, const struct overview *overview, struct path_subject subject, GError **err)
{
	g_autoptr(Path) path = path_find(overview->diagnosis->causes, subject, false, err);
	g_autoptr(GString) text = g_string_new(NULL);

	if (path && path->main) {
		append_path_answer(text, path);
		append_path_function(g_string_append_c(text, '.'), path);
		finding_append(out, "Why", text->str, false, 0);
	}
	return path;
}

/* Appends the first finding about the thread, and the stall's own path unless that is about it. */
static bool
append_explanation(GString *out, const struct overview *overview, const struct query *query,
		   const struct firing *firing, GError **err)
{
	const struct path_subject stall = { thread_of(query, firing),
					    range_clip(firing->range, query_window(query)), false };
	const GPtrArray *findings = overview->diagnosis->findings;

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];
		const bool is_this_stall =
			range_length(range_clip(finding->subject.range, stall.range));

		if (!g_ptr_array_find(finding->victims, stall.thread, NULL) ||
		    (finding->section && !is_this_stall))
			continue;
		append_row(out, overview, i);
		if (is_this_stall)
			return true;
		break;
	}
	return !stall.thread || !query->caps->has_wakeups || append_why(out, overview, stall, err);
}

static void
append_command(GString *out, const struct capture *capture, const struct query *query)
{
	append_shell_word(g_string_append(out, "To look closer:\n    evtranalyze -f "),
			  capture->path);
	if (capture->cause != CAPTURE_FIRED) {
		g_string_append(out, " stats\n");
		return;
	}

	const struct range range = capture->firing.range;
	g_autofree char *interval = query->caps->has_wakeups ? interval_exactly(range, query)
							     : interval_around(range, query);

	if (query->caps->has_wakeups)
		g_string_append_printf(out, " why --thread %" PRIu64 " -i %s -o why.svg\n",
				       capture->firing.thread, interval);
	else
		g_string_append_printf(out, " svg -i %s -o stall.svg\n", interval);
}

static bool
print_finding(const struct capture *capture, GError **err)
{
	static const struct filter everything;
	g_autoptr(Query) query = query_open(capture->path, &everything, overview_payloads(), err);
	g_autoptr(GPtrArray) runs = analysis_runs_new();
	g_autoptr(Overview) overview =
		query ? overview_begin(runs, query, (struct analysis_options){ .top = 1 }, err)
		      : NULL;
	g_autoptr(GString) text = g_string_new(NULL);

	if (!overview || !analysis_runs_observe(runs, query, NULL, err) ||
	    !overview_finish(overview, "", err))
		return false;
	if (!overview->diagnosis)
		return true;
	if (capture->cause != CAPTURE_FIRED)
		append_row(text, overview, 0);
	else if (!append_explanation(text, overview, query, &capture->firing, err))
		return false;
	append_command(text, capture, query);
	fputs(text->str, stderr);
	return true;
}

static void
report_shortening(void *self G_GNUC_UNUSED, const struct capture *capture)
{
	if (capture->is_shortened)
		cli_note("%s is shorter than --flight, as no more events fit in memory",
			 capture->path);
}

static void
report_capture(void *request, const struct capture *capture)
{
	g_autoptr(GError) error = NULL;

	print_cause(request, capture);
	report_shortening(NULL, capture);
	/* What went to a pipe cannot be read back. */
	if (capture->is_file && !print_finding(capture, &error))
		cli_note("%s", error->message);
}

bool
flight_options_settle(struct flight_request *request, bool whole_machine, bool quiet, GError **err)
{
	const struct triggers *triggers = &request->triggers;

	if (!request->length && (triggers_any(triggers) || request->captures))
		return misuse(err, "--trigger and --captures need --flight, as in --flight 5s");
	if (triggers->threads.threads && !triggers_any(triggers))
		return misuse(err, "--thread narrows a --trigger; to record one process, give -p");
	if (triggers->over[TRIGGER_OFF] && whole_machine && !triggers->threads.threads)
		return misuse(err, "with -a, every thread that sleeps would fire off; choose some "
				   "with --thread");
	request->captures = MAX(request->captures, 1);
	request->on_capture = quiet ? report_shortening : report_capture;
	request->self = request;
	return true;
}
