#include "lib/analysis/overview/overview.h"

#include "lib/analysis/caveats.h"
#include "lib/analysis/offcpu/causes.h"
#include "lib/analysis/overview/summary.h"
#include "lib/analysis/statemap/entities.h"
#include "lib/base/put.h"

#define NOTABLE_INTERRUPT_PERCENT 10
#define CAUSES_NAMED 3

static const struct column columns[] = {
	{ "finding", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "text", NULL, COLUMN_TEXT, 0 },
	{ "command", NULL, COLUMN_TEXT, 0 },
	{ "kind", NULL, COLUMN_TEXT, 0 },
	{ "ids", NULL, COLUMN_TEXT, COLUMN_LIST },
	{ "by_ids", NULL, COLUMN_TEXT, COLUMN_LIST },
	{ "time", NULL, COLUMN_DURATION, 0 },
};

struct writer {
	const struct query *query;
	const char *program;
	struct table *findings;
	GString *text;
};

/* Puts a row's first cells. `command` may be NULL. */
static void
put_words(const struct writer *writer, const char *label, const char *text, const char *command,
	  bool keeps_filters)
{
	g_autoptr(GString) line = g_string_new(writer->program);

	if (command)
		g_string_append_printf(line, " %s", command);
	if (keeps_filters)
		filter_append_options(line, writer->query->filter, true);
	table_put_text(writer->findings, label);
	table_put_text(writer->findings, text);
	table_put_text(writer->findings, command ? line->str : NULL);
}

static void
put_ids(const struct writer *writer, const GPtrArray *threads)
{
	g_autoptr(GString) ids = g_string_new(NULL);
	char id[ID_TEXT_SIZE];

	for (guint i = 0; threads && i < threads->len; i++)
		g_string_append_printf(ids, "%s%s", i ? " " : "",
				       query_id_text(writer->query,
						     ((const struct thread *)threads->pdata[i])->id,
						     id));
	table_put_text(writer->findings, ids->str);
}

static void
add_finding(const struct writer *writer, const struct finding *finding)
{
	static const char *const labels[FINDING_KINDS] = {
		"Throttled",  "Inversion", "Interrupt", "Priority",  "Confined",
		"Overloaded", "Convoy",	   "Serial",	"Slow span", "Blocked",
	};

	put_words(writer, labels[finding->kind], finding->text->str, finding->command,
		  finding->keeps_filters);
	table_put_name(writer->findings, finding_kinds[finding->kind]);
	put_ids(writer, finding->victims);
	put_ids(writer, finding->culprits);
	table_put_duration(writer->findings, finding->time);
}

/* Makes a row of the text written so far, whose kind is its label. `command` may be NULL. */
static void
add_fact(const struct writer *writer, const char *label, const char *command)
{
	g_autofree char *kind = g_ascii_strdown(label, -1);

	put_words(writer, label, writer->text->str, command, true);
	table_put_text(writer->findings, kind);
	put_ids(writer, NULL);
	put_ids(writer, NULL);
	table_put_duration_if(writer->findings, false, 0);
	g_string_truncate(writer->text, 0);
}

/* Returns why a fault might not show in the trace, or NULL. */
static const char *
obstacle_in(const struct query *query, const struct diagnosis *diagnosis)
{
	if (!query->hz)
		return "the trace counts cycles, so nothing is known to be long; give --hz";
	if (!query->caps->has_wakeups)
		return "the trace lacks wake-ups, so most delays cannot be seen";
	if (lacks_wakeups(query))
		return "many sleeps end with no wake-up in the trace, so delays may be hidden";
	if (lacks_thread_time(query) || query->caps->partial)
		return "the trace lacks too many events to rule faults out";
	return diagnosis->has_programs ? NULL
				       : "only the kernel's and the recorder's threads were seen";
}

static void
add_verdict(const struct writer *writer, const struct diagnosis *diagnosis, const char *obstacle)
{
	if (obstacle)
		g_string_append(writer->text, obstacle);
	else if (diagnosis->unexplained)
		g_string_append_printf(writer->text, "no known fault shows, but %s",
				       diagnosis->unexplained);
	else
		append_literal(writer->text,
			       "no program's thread was throttled, kept from a CPU or "
			       "blocked for long");
	add_fact(writer, obstacle || diagnosis->unexplained ? "No finding" : "Healthy", NULL);
}

static void
append_time(const struct writer *writer, const char *before, ticks time)
{
	g_string_append(writer->text, before);
	append_duration(writer->text, time, writer->query->hz);
}

static void
add_worst_wait(const struct writer *writer, struct found_waits found)
{
	const ticks first = query_extent(writer->query).begin;
	const struct wait *wait = found.waits;

	if (!found.count) {
		append_literal(writer->text, "no thread is known to have waited for a CPU");
		add_fact(writer, "Worst wait", NULL);
		return;
	}
	append_thread(writer->text, writer->query, wait->thread);
	append_time(writer, wait->open ? " was still waiting after " : " waited ",
		    range_length(wait->range));
	if (wait->queues->len)
		append_queues(g_string_append(writer->text, " for "), wait->queues);
	append_main_reason(writer->text, writer->query, *found.reasons, range_length(wait->range));
	if (wait->range.begin >= first)
		append_time(writer, ", at ", wait->range.begin - first);
	add_fact(writer, "Worst wait", "svg --worst -o wait.svg");
}

/* A thread that can be interrupted may well be asleep for want of work, so that is left out. */
static void
add_causes(const struct writer *writer, const GArray *held_up)
{
	for (guint i = 0; i < MIN(held_up->len, CAUSES_NAMED); i++) {
		const struct cause_time *cause = &g_array_index(held_up, struct cause_time, i);

		g_string_append_printf(
			writer->text, "%s%s",
			i ? ", " : "summed over programs' threads, without ordinary sleeps: ",
			name_text(cause->cause));
		append_time(writer, " ", cause->time);
	}
	if (held_up->len)
		add_fact(writer, "Off the CPU", "stats causes --by name");
}

static double
busy_share(ticks selected, ticks known)
{
	return known ? 100 * (double)selected / (double)known : 0;
}

/* Interrupts on an idle CPU are in no busy time, so it could pass for a quiet one. */
static void
append_interrupted(const struct writer *writer)
{
	size_t worst = 0;
	double most = 0;

	for (size_t cpu = 0; cpu < query_cpu_count(writer->query); cpu++) {
		const struct cpu_totals *totals = &writer->query->totals.cpus[cpu];
		const double share = busy_share(totals->time[CPU_INTERRUPTED],
						range_length(query_window(writer->query)));

		if (share > most) {
			worst = cpu;
			most = share;
		}
	}
	if (most >= NOTABLE_INTERRUPT_PERCENT)
		g_string_append_printf(writer->text, "; CPU %zu spent %.0f%% in interrupts", worst,
				       most);
}

static void
add_load(const struct writer *writer)
{
	const struct summary summary = summary_of(writer->query);
	size_t busiest = 0;
	double most = -1;

	if (!summary.knows_busy || !(summary.busy + summary.idle))
		return;
	for (size_t cpu = 0; cpu < query_cpu_count(writer->query); cpu++) {
		const struct cpu_totals *totals = &writer->query->totals.cpus[cpu];
		const double share = busy_share(cpu_selected_time(totals),
						totals->time[CPU_BUSY] + totals->time[CPU_IDLE]);

		if (query_shows_cpu(writer->query, cpu) && share > most) {
			busiest = cpu;
			most = share;
		}
	}
	g_string_append_printf(writer->text, "%.0f%% busy",
			       busy_share(summary.selected, summary.busy + summary.idle));
	if (filter_picks_threads(writer->query->filter))
		append_literal(writer->text, " with the selected threads");
	if (summary.cpus > 1 && most >= 1)
		g_string_append_printf(writer->text, "; the busiest is CPU %zu, at %.0f%%", busiest,
				       most);
	append_interrupted(writer);
	add_fact(writer, "CPUs", "stats cpus");
}

static void
add_gaps(const struct writer *writer)
{
	g_autofree char *missing = missing_text(writer->query);
	g_autofree char *unknown = summary_unknown_text(writer->query);

	g_string_append_printf(writer->text, "%s; unknown: %s", missing, unknown);
	add_fact(writer, "Missing", NULL);
}

static void
add_rows(const struct overview *overview, const struct query *query, const char *program)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const struct writer writer = { query, program, overview->findings, text };
	const struct diagnosis *diagnosis = overview->diagnosis;

	for (guint i = 0; diagnosis && i < diagnosis->findings->len; i++)
		add_finding(&writer, diagnosis->findings->pdata[i]);
	if (diagnosis && !diagnosis->findings->len)
		add_verdict(&writer, diagnosis, overview->obstacle);
	if (overview->tables[OVERVIEW_WAITS])
		add_worst_wait(&writer, waits_found(overview->runs[OVERVIEW_WAITS]));
	if (diagnosis)
		add_causes(&writer, diagnosis->held_up);
	if (overview->tables[OVERVIEW_THREADS]) {
		add_load(&writer);
		add_gaps(&writer);
	}
}

static char *
headline_of(const struct query *query)
{
	g_autofree char *format = summary_format_text(query);
	g_autofree char *length = duration_text(range_length(query_window(query)), query->hz);
	g_autofree char *size = summary_size_text(query);

	return g_strdup_printf("%s: %s, %s, %s", query->name, format, length, size);
}

kind_set
overview_payloads(void)
{
	return causes_analysis.observer.payloads | sections_analysis.observer.payloads;
}

struct overview *
overview_begin(GPtrArray *runs, const struct query *query, struct analysis_options options,
	       GError **err)
{
	const bool is_statemap = query_has_entities(query);
	const struct analysis *const parts[OVERVIEW_PARTS] = {
		[OVERVIEW_CAUSES] = is_statemap || !options.in_report ? NULL : &causes_analysis,
		[OVERVIEW_STATES] = is_statemap ? &states_analysis : NULL,
		[OVERVIEW_THREADS] = &threads_analysis,
		[OVERVIEW_WAITS] = is_statemap ? NULL : &waits_analysis,
	};
	g_autoptr(Overview) overview = g_new0(struct overview, 1);

	if (!is_statemap && !(overview->evidence = diagnosis_begin(runs, query, options, err)))
		return NULL;
	for (size_t part = 0; part < OVERVIEW_PARTS; part++) {
		if (!parts[part])
			continue;
		options.by = analysis_grouping(parts[part], options.compares);
		if (!(overview->runs[part] =
			      analysis_runs_add(runs, parts[part], query, options, err)))
			return NULL;
	}
	return g_steal_pointer(&overview);
}

/* Some notes on causes are among those on threads already, and copying leaves them out. */
static void
add_notes(struct table *threads, const struct diagnosis *diagnosis, const struct query *query)
{
	g_autoptr(Table) notes = table_new(columns, G_N_ELEMENTS(columns), query->hz);

	causes_add_notes(diagnosis->causes, notes);
	table_copy_notes(threads, notes);
}

bool
overview_finish(struct overview *overview, const char *program, GError **err)
{
	const struct query *query = overview->runs[OVERVIEW_THREADS]->query;
	/* An overview does without these where the trace cannot give them. */
	const bool lacks[OVERVIEW_PARTS] = {
		[OVERVIEW_THREADS] = !query_need_switches(query, NULL),
		[OVERVIEW_WAITS] = !need_waits(query, NULL),
	};

	for (size_t part = 0; part < OVERVIEW_PARTS; part++)
		if (overview->runs[part] && !lacks[part] &&
		    !(overview->tables[part] = analysis_finish(overview->runs[part], err)))
			return false;
	if (overview->evidence && !lacks[OVERVIEW_THREADS]) {
		if (!(overview->diagnosis = diagnose(overview->evidence, err)))
			return false;
		overview->obstacle = obstacle_in(query, overview->diagnosis);
		add_notes(overview->tables[OVERVIEW_THREADS], overview->diagnosis, query);
	} else {
		overview->obstacle = "the trace has no context switches";
	}
	overview->headline = headline_of(query);
	overview->findings = table_new(columns, G_N_ELEMENTS(columns), query->hz);
	add_rows(overview, query, program);
	return true;
}

unsigned
overview_ruled_out(const struct overview *overview)
{
	const struct diagnosis *diagnosis = overview->diagnosis;
	unsigned kinds = 0;

	if (overview->obstacle)
		return 0;
	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
		kinds |= (unsigned)!diagnosis->obstacles[kind] << kind;
	for (guint i = 0; i < diagnosis->findings->len; i++)
		kinds &= ~(1U << ((const struct finding *)diagnosis->findings->pdata[i])->kind);
	return kinds;
}

void
overview_free(struct overview *overview)
{
	g_free(overview->headline);
	g_clear_pointer(&overview->findings, table_free);
	for (size_t part = 0; part < OVERVIEW_PARTS; part++)
		g_clear_pointer(&overview->tables[part], table_free);
	g_free(overview);
}
