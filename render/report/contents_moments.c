/* A report's findings, and the moments that they, the worst waits and the longest spans lead to. */
#include "lib/analysis/caveats.h"
#include "lib/base/put.h"
#include "render/critical_path.h"
#include "render/report/contents_parts.h"

#define MAX_ROWS 6
#define PARTS_LISTED 5
#define LEAST_PART_DIVISOR 200
#define MAX_STEPS 300
#define SPANS_LINKED 10
#define SPARSE_SWITCHES 100000

static struct moment *
add_moment(const struct reporting *reporting, size_t trace, const char *what, size_t rank,
	   struct path_subject subject)
{
	g_autofree char *name =
		g_strdup_printf("%s-%zu%s", what, rank, side_suffix(reporting, trace));
	struct moment *moment = report_add_moment(
		reporting->report, name, trace,
		range_clip(subject.range, query_extent(reporting->traces[trace].query)));

	g_ptr_array_add(moment->threads, (void *)subject.thread);
	return moment;
}

/* The thread may be NULL. */
static void
add_thread(struct moment *moment, const struct thread *thread)
{
	if (thread && !thread->idle && moment->threads->len < MAX_ROWS &&
	    !g_ptr_array_find(moment->threads, thread, NULL))
		g_ptr_array_add(moment->threads, (void *)thread);
}

static void
take_steps(struct moment *moment, const GArray *steps)
{
	GArray *taken = moment->steps;

	for (size_t i = 0; i < steps->len && taken->len <= MAX_STEPS; i++) {
		const struct step *step = &g_array_index(steps, struct step, i);

		if (i && step[-1].activity.thread == step->activity.thread)
			g_array_index(taken, struct moment_step, taken->len - 1).range.end =
				step->range.end;
		else
			g_array_append_vals(
				taken, &(struct moment_step){ step->range, step->activity.thread },
				1);
	}
	if (taken->len > MAX_STEPS)
		g_array_set_size(taken, 0);
}

static void
take_path(struct moment *moment, const struct path *path)
{
	const struct query *query = path->causes->query;

	append_path_chain(moment->chain, path);
	for (size_t i = 0; i < path->chain->len; i++)
		add_thread(moment, g_array_index(path->chain, struct link, i).thread);
	for (size_t i = 0; i < MIN(path->parts->len, PARTS_LISTED); i++) {
		const struct path_part *part = &g_array_index(path->parts, struct path_part, i);

		if (i && part->time < range_length(path->subject.range) / LEAST_PART_DIVISOR)
			break;

		GString *line = g_string_new(NULL);

		append_duration(line, part->time, query->hz);
		g_string_append_printf(line, " (%.0f%%): ",
				       100 * (double)part->time /
					       (double)range_length(path->subject.range));
		append_thread(line, query, part->activity.thread);
		append_activity(g_string_append_c(line, ' '), path, part->activity);
		g_ptr_array_add(moment->parts, g_string_free(line, FALSE));
		add_thread(moment, part->activity.thread);
		add_thread(moment, reason_thread(query, part->activity.reason));
	}
	take_steps(moment, path->steps);
}

/* Returns the moment's path, or NULL if it is too long to keep. Only a wait's needs no wake-ups. */
static struct path *
find_path(const struct reporting *reporting, const struct moment *moment,
	  struct path_subject subject)
{
	const struct reported_trace *trace = &reporting->traces[moment->trace];

	subject.range = moment->range;

	g_autoptr(Path) path =
		trace->overview->diagnosis
			? path_find(trace->overview->diagnosis->causes, subject, true, NULL)
			: NULL;

	return path && path->main ? g_steal_pointer(&path) : NULL;
}

/* Gives the moment its path, with the words that `why` has for it, and returns those. */
static GStrv
explain(struct moment *moment, struct path *path, const struct found_section *section)
{
	if (!section)
		path_lead_with_delay(path, true);

	GStrv sentences = path_sentences(path, section);

	g_string_assign(moment->answer, sentences[1]);
	take_path(moment, path);
	return sentences;
}

/* Says what a finding's moment is, since its own sentence is about all of its cases. */
static char *
title_of(const struct query *query, const struct finding *finding, struct path_subject subject,
	 bool is_a_case)
{
	GString *title = g_string_new(is_a_case ? "The worst case: " : "");

	append_thread(title, query, subject.thread);
	if (is_a_case || finding->kind == FINDING_SERIAL)
		append_duration(
			g_string_append(title, is_a_case ? " was held up for " : " ran alone for "),
			range_length(subject.range), query->hz);
	else
		append_literal(title, " waited most");
	return g_string_free(title, FALSE);
}

static struct found_waits
worst_waits_of(const struct overview *overview)
{
	return overview->tables[OVERVIEW_WAITS] ? waits_found(overview->runs[OVERVIEW_WAITS])
						: (struct found_waits){ 0 };
}

/* Estimates whether a range has so few switches that a page could hold all its slices. */
static bool
is_sparse(const struct query *query, struct range range)
{
	return (double)query->switches * (double)range_length(range) <=
	       SPARSE_SWITCHES * (double)range_length(query_window(query));
}

/*
 * Returns whether a finding has a worst case, and sets the subject to that. One about the load is
 * about a long time instead, but if that is too much to show, a victim's worst wait stands for it.
 */
static bool
find_case(const struct reported_trace *trace, const struct finding *finding,
	  struct path_subject *subject)
{
	const struct found_waits found = worst_waits_of(trace->overview);

	*subject = finding->subject;
	if (finding->kind != FINDING_OVERLOADED && finding->kind != FINDING_CONFINED)
		return finding->kind != FINDING_SERIAL;
	for (size_t i = 0; !is_sparse(trace->query, subject->range) && i < found.count; i++) {
		if (g_ptr_array_find(finding->victims, found.waits[i].thread, NULL)) {
			*subject = (struct path_subject){ found.waits[i].thread,
							  found.waits[i].range, true };
			return true;
		}
	}
	return false;
}

/* Gives a finding its moment. It gets its picture too, if that is of its critical path. */
static bool
add_case(const struct reporting *reporting, size_t trace, size_t index, struct block *block,
	 GError **err)
{
	const struct finding *finding =
		reporting->traces[trace].overview->diagnosis->findings->pdata[index];
	const enum finding_kind kind = finding->kind;
	const bool draws_path =
		kind == FINDING_INVERSION || kind == FINDING_SLOW_SPAN || kind == FINDING_BLOCKED;
	struct path_subject subject;
	const bool is_a_case = find_case(&reporting->traces[trace], finding, &subject);

	if (!subject.thread || !range_length(subject.range))
		return true;

	struct moment *moment = add_moment(reporting, trace, "finding", index + 1, subject);
	g_autoptr(Path) path = is_a_case && need_wakeups(reporting->traces[trace].query, NULL)
				       ? find_path(reporting, moment, subject)
				       : NULL;
	g_auto(GStrv) sentences = path ? explain(moment, path, finding->section) : NULL;

	moment->is_finding = true;
	moment->title = path && draws_path ? g_strdup(sentences[0])
					   : title_of(reporting->traces[trace].query, finding,
						      subject, is_a_case);
	for (size_t i = 0; i < finding->victims->len || i < finding->culprits->len; i++) {
		add_thread(moment, i < finding->victims->len ? finding->victims->pdata[i] : NULL);
		add_thread(moment, i < finding->culprits->len ? finding->culprits->pdata[i] : NULL);
	}
	block->moments[trace] = moment;
	block->ending = g_strdup_printf("-%s.svg", moment->name);
	for (size_t size = 0; path && draws_path && size < picture_sizes(reporting); size++) {
		struct style style = style_of_size(size);

		style.title = "The critical path of the worst case";
		if (!(block->svg[size] = critical_path_draw(path, sentences, &style, err)))
			return false;
	}
	return true;
}

/* In a large trace, only the first waits are worth a walk to learn their lesser reasons. */
static struct moment *
add_wait(const struct reporting *reporting, size_t trace, struct found_waits found, size_t index)
{
	const struct query *query = reporting->traces[trace].query;
	const struct wait *wait = &found.waits[index];
	const struct path_subject subject = { wait->thread, wait->range, true };
	struct moment *moment = add_moment(reporting, trace, "wait", index + 1, subject);
	const bool walks = reporting->report->is_page &&
			   (index < WAITS_DRAWN || is_sparse(query, query_window(query)));
	g_autoptr(Path) path = walks ? find_path(reporting, moment, subject) : NULL;
	GString *title = g_string_new(NULL);

	append_thread(title, query, wait->thread);
	append_duration(
		g_string_append(title, wait->open ? " was still waiting after " : " waited "),
		range_length(wait->range), query->hz);
	append_queues(g_string_append(title, " for "), wait->queues);
	append_main_reason(title, query, found.reasons[index], range_length(wait->range));
	moment->title = g_string_free(title, FALSE);
	if (path)
		take_path(moment, path);
	add_thread(moment, reason_thread(query, found.reasons[index].reason));
	add_thread(moment, wait->woken ? wait->waker.thread : NULL);
	return moment;
}

static void
add_waits(struct reporting *reporting, size_t trace)
{
	const struct found_waits found = worst_waits_of(reporting->traces[trace].overview);

	for (size_t i = 0; i < found.count; i++)
		g_ptr_array_add(reporting->traces[trace].waits,
				range_length(found.waits[i].range)
					? add_wait(reporting, trace, found, i)
					: NULL);
}

bool
report_findings(struct reporting *reporting, size_t trace, GError **err)
{
	const struct overview *overview = reporting->traces[trace].overview;
	const struct table *rows = overview->findings;
	const size_t cases = overview->diagnosis ? overview->diagnosis->findings->len : 0;
	const GPtrArray *waits = reporting->traces[trace].waits;
	bool added = true;

	for (size_t row = 0; added && row < table_rows(rows); row++) {
		const struct cell command = table_get(rows, row, FINDING_COMMAND);
		struct block block = {
			.kind = BLOCK_FINDING,
			.label = g_strdup(table_get(rows, row, FINDING_LABEL).text),
			.text = g_strdup(table_get(rows, row, FINDING_TEXT).text),
			.command = command.kind == CELL_NULL ? NULL : g_strdup(command.text),
		};

		if (row < cases) {
			added = add_case(reporting, trace, row, &block, err);
		} else if (strcmp(table_get(rows, row, FINDING_KIND).text, "worst wait") == 0) {
			add_waits(reporting, trace);
			block.moments[trace] = waits->len ? waits->pdata[0] : NULL;
		}
		report_add(reporting->report, SECTION_FINDINGS, block);
	}
	return added;
}

static int
compare_longest(const void *left, const void *right)
{
	const ticks a = range_length(
			    (*(const struct section_group *const *)left)->longest[0].range),
		    b = range_length(
			    (*(const struct section_group *const *)right)->longest[0].range);

	return (a < b) - (a > b);
}

static struct moment *
add_span(const struct reporting *reporting, const struct found_section *section, size_t rank)
{
	const struct query *query = reporting->traces[0].query;
	const struct path_subject subject = subject_of_section(query, section);
	struct moment *moment = add_moment(reporting, 0, "span", rank, subject);
	g_autoptr(Path) path =
		!need_wakeups(query, NULL) ? NULL : find_path(reporting, moment, subject);
	GString *title = g_string_new(NULL);

	append_section_time(title, query, section);
	moment->title = g_string_free(title, FALSE);
	if (path)
		g_strfreev(explain(moment, path, section));
	return moment;
}

GPtrArray *
report_span_moments(const struct reporting *reporting, const struct analysis_run *run,
		    const struct table *table)
{
	g_autoptr(GPtrArray) groups = sections_groups(run);
	GPtrArray *moments = g_ptr_array_new();

	g_ptr_array_set_size(moments, (int)table_rows(table));
	g_ptr_array_sort(groups, compare_longest);
	for (size_t i = 0; i < MIN(groups->len, SPANS_LINKED); i++) {
		const struct section_group *group = groups->pdata[i];

		for (size_t row = 0;
		     group->longest[0].ender && range_length(group->longest[0].range) &&
		     row < table_rows(table);
		     row++)
			if (strcmp(table_get(table, row, 0).text, group->name) == 0)
				moments->pdata[row] =
					add_span(reporting, &group->longest[0], i + 1);
	}
	return moments;
}
