/* The words and the commands that findings of several kinds share. */
#include <inttypes.h>

#include "lib/analysis/findings/evidence.h"

#define THREADS_NAMED 3

void
say_time(const struct evidence *evidence, struct finding *finding, const char *words, ticks time)
{
	append_duration(g_string_append(finding->text, words), time, evidence->run.query->hz);
}

void
say_instant(const struct evidence *evidence, struct finding *finding, const char *words, ticks time)
{
	say_time(evidence, finding, words, time - query_extent(evidence->run.query).begin);
}

void
say_lock(struct finding *finding, const char *words, const struct lock_usage *lock)
{
	g_string_append_printf(finding->text, "%s%s%s", words,
			       lock->id.address == TASK_NONE ? "a " : "", lock->kind);
	if (lock->id.address != TASK_NONE)
		g_string_append_printf(finding->text, " 0x%" PRIx64, lock->id.address);
	if (lock->function)
		g_string_append_printf(finding->text, " in %s", lock->function);
}

void
say_threads(const struct evidence *evidence, struct finding *finding, const char *words,
	    const GPtrArray *threads)
{
	const guint named = threads->len <= THREADS_NAMED ? threads->len : THREADS_NAMED - 1;

	g_string_append(finding->text, words);
	for (guint i = 0; i < named; i++) {
		g_string_append(finding->text, !i ? "" : i + 1 == threads->len ? " and " : ", ");
		append_thread(finding->text, evidence->run.query, threads->pdata[i]);
	}
	if (named < threads->len)
		g_string_append_printf(finding->text, " and %u more", threads->len - named);
}

void
draw_with_why(const struct evidence *evidence, struct finding *finding)
{
	const struct query *query = evidence->run.query;
	g_autofree char *interval = interval_exactly(finding->subject.range, query);
	char id[ID_TEXT_SIZE];

	finding->command =
		g_strdup_printf("why --thread %s -i %s -o why.svg",
				query_id_text(query, finding->subject.thread->id, id), interval);
}

void
draw_with_svg(const struct evidence *evidence, struct finding *finding, struct range range)
{
	g_autofree char *interval =
		range_length(range) ? interval_around(range, evidence->run.query) : NULL;
	g_autofree char *name = g_strdelimit(g_strdup(finding_kinds[finding->kind]), " ", '-');

	finding->command = g_strdup_printf(
		"svg%s%s%s -o %s.svg", interval ? " -i " : "", interval ? interval : "",
		finding->kind == FINDING_SERIAL ? "" : " --sort wait", name);
	finding->keeps_filters = !interval;
}

static const char *
remedy_for(const struct finding *finding, const struct path *path)
{
	const struct activity *activity = &path->main->activity;

	if (finding->is_lock_wait && activity->state != STATE_RUNNABLE)
		return " Hold the lock for less time.";
	if (activity->state == STATE_RUNNING &&
	    path_interrupted(path, activity->thread).time > path->main_time / 2)
		return " Move the interrupt to another CPU.";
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
		return " Wait for the disk less often, or use a faster one.";
	return activity->state == STATE_UNKNOWN || activity->cause || activity->stack
		       ? ""
		       : " Record stacks to see what for.";
}

void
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
	/* A thread between the two may be the only one that the user can change. */
	if (path->chain->len > 2) {
		append_path_chain(g_string_append(finding->text, " The chain is "), path);
		g_string_append_c(finding->text, '.');
	}
	append_path_function(finding->text, path);
	g_string_append(finding->text, remedy_for(finding, path));
	draw_with_why(evidence, finding);
}
