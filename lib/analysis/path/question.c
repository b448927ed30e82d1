#include "lib/analysis/path/question.h"

#include "lib/base/error.h"

#define CANDIDATES_NAMED 5
/* A median of fewer says little. */
#define LEAST_FOR_A_MEDIAN 3
/* Less than one in this many of a path does not explain it. */
#define MINOR_DIVISOR 10

struct range
life_in_window(const struct query *query, const struct thread *thread)
{
	return thread->status.seen ? range_clip(thread_life(thread), query_window(query))
				   : (struct range){ 0 };
}

static int
compare_activity(const void *left, const void *right, void *query)
{
	const struct thread *a = *(const struct thread *const *)left,
			    *b = *(const struct thread *const *)right;
	const ticks first = query_thread_totals(query, a)->time[STATE_RUNNING],
		    second = query_thread_totals(query, b)->time[STATE_RUNNING];

	return (first < second) - (first > second);
}

static bool
too_many(const struct query *query, const GPtrArray *threads, GError **err)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < MIN(threads->len, CANDIDATES_NAMED); i++)
		append_thread(g_string_append(names, i ? ", " : ""), query, threads->pdata[i]);
	return fail(err, "%s: why follows one thread, and %u match: %s%s; give --thread its id",
		    query->path, threads->len, names->str,
		    threads->len > CANDIDATES_NAMED ? ", ..." : "");
}

/* Returns a new array of the threads that are picked, or only of those that live in the window. */
static GPtrArray *
picked_threads(const struct query *query, const struct filter *picks, bool must_live)
{
	GPtrArray *threads = g_ptr_array_new();

	for (size_t i = 0; i < sched_thread_count(query->sched); i++) {
		struct thread *thread = sched_thread(query->sched, i);

		if (!thread->idle && (!must_live || range_length(life_in_window(query, thread))) &&
		    filter_picks(picks, thread->id, query_thread_name(query, thread), thread->pid))
			g_ptr_array_add(threads, thread);
	}
	return threads;
}

static bool
have_one_id(const GPtrArray *threads)
{
	const struct thread *const *all = (const void *)threads->pdata;

	for (guint i = 1; i < threads->len; i++)
		if (all[i]->id != all[0]->id)
			return false;
	return true;
}

bool
subject_of_thread(const struct query *query, const struct filter *picks,
		  struct path_subject *subject, GError **err)
{
	g_autoptr(GPtrArray) living = picked_threads(query, picks, true);
	/* An interval may lie before a thread's birth, and is then its parent's. */
	g_autoptr(GPtrArray) threads = living->len || !query->filter->interval_text
					       ? g_ptr_array_ref(living)
					       : picked_threads(query, picks, false);

	if (!query_check_patterns(query, picks, err)) {
		g_prefix_error(err, "%s: ", query->path);
		return false;
	}
	if (!threads->len)
		return fail(err, "%s: no thread matches; `stats threads` lists them", query->path);
	g_ptr_array_sort_with_data(threads, compare_activity, (void *)query);
	*subject = (struct path_subject){ threads->pdata[0],
					  query->filter->interval_text
						  ? query_window(query)
						  : life_in_window(query, threads->pdata[0]),
					  false };
	return have_one_id(threads) || too_many(query, threads, err);
}

struct path_subject
subject_of_section(const struct query *query, const struct found_section *section)
{
	return (struct path_subject){ section->ender,
				      range_clip(section->range, query_extent(query)),
				      !section->is_async };
}

void
append_section_time(GString *out, const struct query *query, const struct found_section *section)
{
	const struct section_group *group = section->group;
	const double times = group && group->count >= LEAST_FOR_A_MEDIAN && group->median
				     ? (double)range_length(section->range) / (double)group->median
				     : 0;

	g_string_append_printf(out, "%s took ", section->name);
	append_duration(out, range_length(section->range), query->hz);
	if (times >= 1.5)
		g_string_append_printf(out, ", %.*f times the median", times < 10, times);
	if (section->range.begin < query_extent(query).begin) {
		append_duration(g_string_append(out, " (the excerpt has only its last "),
				range_length(range_clip(section->range, query_extent(query))),
				query->hz);
		g_string_append_c(out, ')');
	}
}

static bool
is_own(const struct path *path, const struct path_part *part, enum thread_state state)
{
	return part->activity.thread == path->subject.thread && part->activity.state == state;
}

static ticks
own_time(const struct path *path, enum thread_state state)
{
	for (guint i = 0; i < path->parts->len; i++) {
		const struct path_part *part = &g_array_index(path->parts, struct path_part, i);

		if (is_own(path, part, state))
			return part->time;
	}
	return 0;
}

static bool
has_large_next(const struct path *path)
{
	return path->next && path->next_time > range_length(path->subject.range) / MINOR_DIVISOR;
}

void
path_lead_with_delay(struct path *path, bool passes_over_sleep)
{
	if (has_large_next(path) &&
	    (is_own(path, path->main, STATE_RUNNING) ||
	     (passes_over_sleep && is_own(path, path->main, STATE_SLEEPING))))
		path_lead_with_next(path);
}

/* The main part alone is beside the point if it is small, or if the thread chose it. */
static void
append_answer(GString *out, const struct path *path, bool told_running)
{
	const ticks whole = range_length(path->subject.range);
	const bool runs = is_own(path, path->main, STATE_RUNNING);

	if (runs && told_running && whole - path->main_time <= whole / MINOR_DIVISOR) {
		if (append_path_interrupts(out, path, path->subject.thread, path->main_time,
					   "It spent "))
			return;
		g_string_append(out,
				path->main_time == whole &&
						!path_interrupted(path, path->subject.thread).time
					? "Nothing held it up"
					: "Little held it up");
		return;
	}
	append_path_answer(out, path);
	if (has_large_next(path) && !is_own(path, path->next, STATE_RUNNING) &&
	    (runs || is_own(path, path->main, STATE_SLEEPING) || path->main_time < whole / 2))
		append_path_next(g_string_append(out, ". "), path);
}

GStrv
path_sentences(const struct path *path, const struct found_section *section)
{
	const struct query *query = path->causes->query;
	const struct range range = path->subject.range;
	GString *question = g_string_new(NULL), *answer = g_string_new(NULL);
	GStrv both = g_new0(char *, 3);

	if (section) {
		append_section_time(question, query, section);
		append_thread(
			g_string_append(question, section->is_async ? ", and ended in " : ", in "),
			query, path->subject.thread);
	} else {
		append_thread(question, query, path->subject.thread);
		g_string_append(question, own_time(path, STATE_RUNNING) ? " ran for "
					  : own_time(path, STATE_UNKNOWN)
						  ? " is not seen to run in the "
						  : " did not run in the ");
		if (own_time(path, STATE_RUNNING)) {
			append_duration(question, own_time(path, STATE_RUNNING), query->hz);
			g_string_append(question, " of the ");
		}
		append_duration(question, range_length(range), query->hz);
		append_duration(g_string_append(question, " from "),
				range.begin - query_extent(query).begin, query->hz);
	}
	append_answer(answer, path, !section);
	append_path_function(g_string_append_c(answer, '.'), path);
	both[0] = g_string_free(g_string_append_c(question, '.'), FALSE);
	both[1] = g_string_free(answer, FALSE);
	return both;
}
