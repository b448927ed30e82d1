/* The finding that a span took far longer than others of its name. */
#include "lib/analysis/findings/evidence.h"

#define MAX_FINDINGS 2

static bool
is_slow(const struct evidence *evidence, const struct section_group *group, size_t rank)
{
	const ticks length = range_length(group->longest[rank].range);

	return group->count >= SLOW_SPAN_COUNT && length / SLOW_SPAN_TIMES >= group->median &&
	       (is_notable(evidence, length - group->median, SLOW_SPAN_PART) ||
		lasts(evidence, length - group->median, SLOW_SPAN_ENOUGH));
}

bool
is_in_a_slow_span(const struct evidence *evidence, struct range range)
{
	const GPtrArray *findings = evidence->diagnosis.findings;

	for (guint i = 0; i < findings->len; i++) {
		const struct found_section *section =
			((const struct finding *)findings->pdata[i])->section;

		for (size_t rank = 0;
		     section && rank < LONGEST_OF_A_NAME && is_slow(evidence, section->group, rank);
		     rank++)
			if (range_length(range_clip(range, section->group->longest[rank].range)) >
			    range_length(range) / 2)
				return true;
	}
	return false;
}

static ticks
excess_of(const struct section_group *group)
{
	return range_length(group->longest[0].range) -
	       MIN(group->median, range_length(group->longest[0].range));
}

static int
compare_excess(const void *left, const void *right)
{
	const struct section_group *a = *(const struct section_group *const *)left,
				   *b = *(const struct section_group *const *)right;

	return excess_of(a) != excess_of(b)
		       ? (excess_of(a) < excess_of(b)) - (excess_of(a) > excess_of(b))
		       : strcmp(a->name, b->name);
}

/* Spans that sleep for the same time, again and again, are pausing on purpose. */
static bool
is_long_by_design(const struct section_group *group, const struct path *path)
{
	return path && path->main && path->main->activity.state == STATE_SLEEPING &&
	       path->main->activity.thread == path->subject.thread &&
	       (double)range_length(group->longest[LONGEST_OF_A_NAME - 1].range) >=
		       SLOW_SPAN_ALIKE * (double)range_length(group->longest[0].range);
}

/* The longest are known exactly, and any others only from their distribution. */
static ticks
cost_of(const struct evidence *evidence, const struct section_group *group)
{
	const ticks least = MIN(range_length(query_window(evidence->run.query)) / SLOW_SPAN_PART,
				SLOW_SPAN_ENOUGH * evidence->millisecond);
	ticks cost = 0;

	for (size_t rank = 0; rank < LONGEST_OF_A_NAME; rank++) {
		if (!is_slow(evidence, group, rank))
			return cost;
		cost += range_length(group->longest[rank].range) - group->median;
	}
	return MAX(cost, distribution_excess(
				 group->lengths,
				 MAX(SLOW_SPAN_TIMES * group->median,
				     group->median + MAX(least, LEAST_MILLISECONDS *
									evidence->millisecond)),
				 group->median));
}

static void
add_slow_span(struct evidence *evidence, const struct section_group *group, const struct path *path)
{
	const struct query *query = evidence->run.query;
	const struct found_section *section = &group->longest[0];
	struct finding *finding =
		finding_add(evidence, FINDING_SLOW_SPAN, subject_of_section(query, section));

	finding->section = section;
	threads_add(finding->victims, section->thread);
	finding->time = cost_of(evidence, group);
	append_section_time(finding->text, query, section);
	say_threads(evidence, finding, ", in ", finding->victims);
	say_path(evidence, finding, path);
}

/* The spans that lie in or around a slow one are slow too, and are the same finding. */
bool
find_slow_spans(struct evidence *evidence, GError **err)
{
	evidence->diagnosis.obstacles[FINDING_SLOW_SPAN] =
		"the trace has no spans; write markers, or give --begin and --end";
	if (!(evidence->run.query->caps->kinds & KIND(EVENT_MARK)) &&
	    !evidence->run.options.sections.globs.begin)
		return true;

	/*
	 * A trace whose markers make no spans has no such finding, but globs that match none are a
	 * mistake.
	 */
	g_autoptr(Table) finished = analysis_finish(
		evidence->sections, evidence->run.options.sections.globs.begin ? err : NULL);

	if (!finished)
		return !evidence->run.options.sections.globs.begin;

	g_autoptr(GPtrArray) groups = sections_groups(evidence->sections);

	if (groups->len)
		evidence->diagnosis.obstacles[FINDING_SLOW_SPAN] = NULL;
	g_ptr_array_sort(groups, compare_excess);
	for (guint i = 0, found = 0, tries = 0;
	     i < groups->len && found < MAX_FINDINGS && tries < MAX_TRIES; i++) {
		const struct section_group *group = groups->pdata[i];
		const struct found_section *section = &group->longest[0];

		/* An asynchronous span's thread may have been doing anything. */
		if (!is_slow(evidence, group, 0) || section->is_async ||
		    !is_program(evidence, section->thread) ||
		    is_in_a_slow_span(evidence, section->range))
			continue;

		g_autoptr(Path) path = NULL;

		if (!find_path(evidence, subject_of_section(evidence->run.query, section), &path,
			       err))
			return false;
		tries++;
		if (is_long_by_design(group, path))
			continue;
		add_slow_span(evidence, group, path);
		found++;
	}
	return true;
}
