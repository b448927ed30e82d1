/* The findings about threads that slept while they had work: convoy, slow span and blocked. */
#include <inttypes.h>

#include "lib/analysis/findings/evidence.h"
#include "lib/analysis/offcpu/locks.h"
#include "lib/analysis/waits/wait_cells.h"

#define MAX_FINDINGS 2
/* Each try at a span or a blocked thread walks its path. */
#define MAX_TRIES 4

/* Sets *path, to NULL if the trace has no wake-ups. */
static bool
find_path(const struct evidence *evidence, struct path_subject subject, struct path **path,
	  GError **err)
{
	*path = evidence->run.query->caps->has_wakeups
			? path_find(evidence->diagnosis.causes, subject, false, err)
			: NULL;
	return *path || !evidence->run.query->caps->has_wakeups;
}

/* Draws only the threads that took turns, for a few turns on each side of the longest wait. */
static void
draw_turns(const struct evidence *evidence, struct finding *finding)
{
	const struct query *query = evidence->run.query;
	const struct range wait = finding->subject.range;
	const ticks margin = 2 * range_length(wait);
	g_autofree char *interval =
		interval_around(range_clip((struct range){ wait.begin - MIN(wait.begin, margin),
							   wait.end + margin },
					   query_window(query)),
				query);
	GString *command = g_string_new("svg --thread ");
	char id[ID_TEXT_SIZE];

	for (guint i = 0; i < finding->victims->len; i++)
		g_string_append_printf(
			command, "%s%s", i ? "," : "",
			query_id_text(query,
				      ((const struct thread *)finding->victims->pdata[i])->id, id));
	g_string_append_printf(command, " -i %s -o convoy.svg", interval);
	finding->command = g_string_free(command, FALSE);
}

static bool
add_convoy(struct evidence *evidence, const struct lock_usage *lock, GError **err)
{
	g_autoptr(GPtrArray) waiters = g_ptr_array_new();

	for (size_t i = 0; i < lock->waiters.count; i++)
		if (is_program(evidence, lock->waiters.threads[i]))
			threads_add(waiters, lock->waiters.threads[i]);
	if (waiters->len < 2 || lock->count < CONVOY_WAITS ||
	    !is_notable(evidence, lock->total, CONVOY_PART))
		return true;

	struct finding *finding = finding_add(
		evidence, FINDING_CONVOY,
		(struct path_subject){ lock->longest_waiter,
				       range_clip(lock->longest, query_window(evidence->run.query)),
				       false });

	g_ptr_array_extend(finding->victims, waiters, NULL, NULL);
	for (size_t i = 0; i < lock->releasers.count; i++)
		threads_add(finding->culprits, lock->releasers.threads[i]);
	finding->time = lock->total;
	say_threads(evidence, finding, lock->waiters.has_more ? "at least " : "", waiters);
	g_string_append_printf(finding->text, " took turns on %s%s",
			       lock->id.address == TASK_NONE ? "a " : "", lock->kind);
	if (lock->id.address != TASK_NONE)
		g_string_append_printf(finding->text, " 0x%" PRIx64, lock->id.address);
	if (lock->function)
		g_string_append_printf(finding->text, " in %s", lock->function);
	g_string_append_printf(finding->text, ", and waited for it %" PRIu64 " times", lock->count);
	say_time(evidence, finding, ", for ", lock->total);
	g_autoptr(Path) path = NULL;

	if (!find_path(evidence, finding->subject, &path, err))
		return false;
	/*
	 * Some pools let one thread wait for work with a lock held, while the others queue for it.
	 */
	finding->may_be_idle = path && path->main && path->main->activity.state == STATE_SLEEPING &&
			       path->main->activity.thread != finding->subject.thread;
	g_string_append(finding->text, finding->may_be_idle
					       ? " in all. Its holder slept; unless that was for "
						 "want of work, release it first."
					       : " in all. Hold it for less time, or split it.");
	draw_turns(evidence, finding);
	return true;
}

static bool
is_slow(const struct evidence *evidence, const struct section_group *group, size_t rank)
{
	const ticks length = range_length(group->longest[rank].range);

	return group->count >= SLOW_SPAN_COUNT && length / SLOW_SPAN_TIMES >= group->median &&
	       (is_notable(evidence, length - group->median, SLOW_SPAN_PART) ||
		lasts(evidence, length - group->median, SLOW_SPAN_ENOUGH));
}

/* Whether most of a time lies in a span that a finding has called slow. */
static bool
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

static const char *
remedy_for(const struct finding *finding, const struct activity *activity)
{
	if (activity->state == STATE_RUNNING)
		return finding->kind == FINDING_BLOCKED
			       ? " That thread may have held a kernel lock, or frozen the process."
			       : " Profile that thread.";
	if (activity->state == STATE_RUNNABLE && activity->reason.kind == REASON_THROTTLED)
		return " Raise that limit.";
	if (activity->state == STATE_RUNNABLE && activity->reason.kind == REASON_INTERRUPT)
		return " Move the interrupt to another CPU.";
	if (activity->state == STATE_RUNNABLE)
		return activity->cause || activity->reason.kind == REASON_IDLE ||
				       activity->reason.kind == REASON_UNKNOWN
			       ? ""
			       : " Give that thread a CPU of its own, or more of one.";
	if (g_strcmp0(name_text(activity->cause), "disk I/O") == 0)
		return " Wait for the disk less often there, or use a faster one.";
	return activity->state == STATE_UNKNOWN || activity->cause || activity->stack
		       ? ""
		       : " Record stacks to see what for.";
}

/* Ends the sentence, says where the subject's time went, and blames that thread. */
static void
say_path(const struct evidence *evidence, struct finding *finding, const struct path *path)
{
	g_string_append_c(finding->text, '.');
	if (!path || !path->main) {
		draw_with_svg(evidence, finding, finding->subject.range);
		return;
	}

	const struct activity *main = &path->main->activity;
	const bool is_own = main->thread == finding->subject.thread;

	if (!is_own)
		threads_add(finding->culprits, main->thread);
	if (!main->cause && path->main->time > path->main_time / 2)
		threads_add(finding->culprits, reason_thread(evidence->run.query, main->reason));
	if (finding->kind != FINDING_BLOCKED || !is_own) {
		append_path_answer(g_string_append_c(finding->text, ' '), path);
		g_string_append_c(finding->text, '.');
	} else if (main->reason.kind == REASON_INTERRUPT &&
		   interrupt_of_value(main->reason.by).name) {
		g_string_append_printf(finding->text, " It was woken by %s.",
				       reason_by_text(evidence->run.query, main->reason));
	}
	append_path_function(finding->text, path);
	g_string_append(finding->text, remedy_for(finding, main));
	draw_with_why(evidence, finding);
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

static void
add_slow_span(struct evidence *evidence, const struct section_group *group, const struct path *path)
{
	const struct query *query = evidence->run.query;
	const struct found_section *section = &group->longest[0];
	struct finding *finding =
		finding_add(evidence, FINDING_SLOW_SPAN, subject_of_section(query, section));

	finding->section = section;
	threads_add(finding->victims, section->thread);
	for (size_t rank = 0; rank < LONGEST_OF_A_NAME && is_slow(evidence, group, rank); rank++)
		finding->time += range_length(group->longest[rank].range) - group->median;
	append_section_time(finding->text, query, section);
	say_threads(evidence, finding, ", in ", finding->victims);
	say_path(evidence, finding, path);
}

/* The spans that lie in or around a slow one are slow too, and are the same finding. */
static bool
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

static const struct episodes *
long_blocks_of(const struct evidence *evidence, const struct thread *thread)
{
	return idmap_get(&evidence->blocked, thread->index);
}

static int
compare_blocks(const void *left, const void *right, void *evidence)
{
	const ticks a =
		range_length(long_blocks_of(evidence, *(const struct thread *const *)left)->worst);
	const ticks b =
		range_length(long_blocks_of(evidence, *(const struct thread *const *)right)->worst);

	return (a < b) - (a > b);
}

/* Drivers' threads sleep uninterruptibly until a timer, or until there is work for another. */
static bool
is_only_pausing(const struct path *path)
{
	const struct activity *main = path && path->main ? &path->main->activity : NULL;
	const struct interrupt waker =
		interrupt_of_value(main && main->state == STATE_BLOCKED ? main->reason.by : 0);

	return (main && main->state == STATE_SLEEPING) || is_timer(waker);
}

/* A thread that is blocked on one that lacks a CPU suffers from what another finding names. */
static bool
is_a_symptom(const struct evidence *evidence, const struct path *path)
{
	const struct activity *main = path && path->main ? &path->main->activity : NULL;

	return main && main->state == STATE_RUNNABLE &&
	       (has_finding(evidence, FINDING_OVERLOADED, NULL) ||
		has_finding(evidence, FINDING_THROTTLED, main->thread) ||
		has_finding(evidence, FINDING_CONFINED, main->thread));
}

static void
add_blocked(struct evidence *evidence, GPtrArray *victims, const struct path *path)
{
	const struct episodes *worst = long_blocks_of(evidence, victims->pdata[0]);
	struct finding *finding =
		finding_add(evidence, FINDING_BLOCKED,
			    (struct path_subject){ victims->pdata[0], worst->worst, false });
	const bool is_own =
		path && path->main && path->main->activity.thread == finding->subject.thread;
	const name_id cause =
		is_own && path->main->activity.cause ? path->main->activity.cause : worst->cause;
	uint64_t count = 0;

	g_ptr_array_extend(finding->victims, victims, NULL, NULL);
	for (guint i = 0; i < victims->len; i++) {
		finding->time += long_blocks_of(evidence, victims->pdata[i])->time;
		count += long_blocks_of(evidence, victims->pdata[i])->count;
	}
	say_threads(evidence, finding, "", victims);
	say_time(evidence, finding, victims->len > 1 ? " were blocked for " : " was blocked for ",
		 finding->time);
	if (count > 1) {
		g_string_append_printf(finding->text, " in %" PRIu64 " long sleeps", count);
		say_time(evidence, finding, "; the longest took ", range_length(worst->worst));
	}
	if (strcmp(name_text(cause), "blocked") != 0)
		g_string_append_printf(finding->text, " (%s)", name_text(cause));
	say_path(evidence, finding, path);
}

/* Threads that are blocked together are mostly blocked on one thing, so they make one finding. */
static bool
find_blocked(struct evidence *evidence, GError **err)
{
	const struct sched *sched = evidence->run.query->sched;
	g_autoptr(GPtrArray) victims = g_ptr_array_new();

	for (size_t i = 0; evidence->blocked.count && i < sched_thread_count(sched); i++) {
		const struct episodes *own = long_blocks_of(evidence, sched_thread(sched, i));

		if (own &&
		    (is_notable(evidence, own->time, BLOCKED_PART) ||
		     lasts(evidence, own->time, BLOCKED_ENOUGH)) &&
		    !has_finding(evidence, FINDING_CONVOY, sched_thread(sched, i)) &&
		    is_program(evidence, sched_thread(sched, i)) &&
		    !is_in_a_slow_span(evidence, own->worst))
			g_ptr_array_add(victims, sched_thread(sched, i));
	}
	g_ptr_array_sort_with_data(victims, compare_blocks, evidence);
	for (unsigned tries = 0; victims->len && tries < MAX_TRIES; tries++) {
		const struct thread *first = victims->pdata[0];
		g_autoptr(Path) path = NULL;

		if (!find_path(evidence,
			       (struct path_subject){ first, long_blocks_of(evidence, first)->worst,
						      false },
			       &path, err))
			return false;
		if (is_a_symptom(evidence, path))
			break;
		if (!is_only_pausing(path)) {
			add_blocked(evidence, victims, path);
			break;
		}
		g_ptr_array_remove_index(victims, 0);
	}
	return true;
}

bool
find_stalls(struct evidence *evidence, GError **err)
{
	g_autoptr(GPtrArray) locks =
		evidence->locks ? locks_contended(evidence->locks) : g_ptr_array_new();

	for (guint i = 0; i < MIN(locks->len, MAX_FINDINGS); i++)
		if (!add_convoy(evidence, locks->pdata[i], err))
			return false;
	return find_slow_spans(evidence, err) && find_blocked(evidence, err);
}
