/* The words for a critical path, and its table. */
#include "lib/analysis/caveats.h"
#include "lib/analysis/offcpu/causes.h"
#include "lib/analysis/path/path.h"

/* A longer chain shows only this many threads at each end. */
#define CHAIN_END 3
/* A part that lacks less than one in this many of a whole stands for it. */
#define NEGLIGIBLE_DIVISOR 50
/* Interrupts are mentioned if they took over one part in this many of a thread's running. */
#define INTERRUPTED_DIVISOR 4

static const char *const state_names[LIVE_STATES] = {
	"unknown", "running", "waiting", "sleeping", "blocked", "stopped", "off",
};

static const char *const state_words[LIVE_STATES] = {
	"not recorded", "running", "waiting for a CPU", "asleep",
	"blocked",	"stopped", "off the CPU",
};

static const struct column columns[] = {
	{ "start", "at", COLUMN_TIME, 0 },
	{ "id", NULL, COLUMN_ID, 0 },
	{ "name", NULL, COLUMN_TEXT, 0 },
	{ "state", NULL, COLUMN_TEXT, 0 },
	REASON_COLUMNS(0),
	{ "by_id", NULL, COLUMN_ID, COLUMN_DETAIL },
	{ "time", NULL, COLUMN_DURATION, 0 },
	{ "share_percent", "share", COLUMN_PERCENT, 0 },
};

static void
put_row(struct table *table, const struct path *path, const struct activity *activity, ticks time)
{
	const struct query *query = path->causes->query;

	table_put_thread_id(table, query, activity->thread);
	table_put_name(table, query_thread_name(query, activity->thread));
	table_put_name(table, state_names[activity->state]);
	table_put_name(table, activity->cause || activity->state != STATE_RUNNABLE
				      ? name_text(activity->cause)
				      : reason_name(activity->reason.kind));
	table_put_name(table, reason_by_text(query, activity->reason));
	table_put_thread_id(table, query, reason_thread(query, activity->reason));
	table_put_duration(table, time);
	table_put_percent(table, time, range_length(path->subject.range));
}

static bool
is_through_wakers(const struct path *path)
{
	for (guint i = 0; i < path->parts->len; i++)
		if (g_array_index(path->parts, struct path_part, i).activity.thread !=
		    path->subject.thread)
			return true;
	return false;
}

struct table *
path_table(const struct path *path)
{
	const struct query *query = path->causes->query;
	const size_t skipped = !path->steps;
	struct table *table =
		table_new(columns + skipped, G_N_ELEMENTS(columns) - skipped, query->hz);

	for (guint i = 0; path->steps && i < path->steps->len; i++) {
		const struct step *step = &g_array_index(path->steps, struct step, i);

		table_put_duration(table, step->range.begin - query_extent(query).begin);
		put_row(table, path, &step->activity, range_length(step->range));
	}
	for (guint i = 0; !path->steps && i < path->parts->len; i++) {
		const struct path_part *part = &g_array_index(path->parts, struct path_part, i);

		put_row(table, path, &part->activity, part->time);
	}
	if (is_through_wakers(path))
		note_wakers(table, query);
	if (path->main && path->main->activity.state == STATE_RUNNABLE &&
	    path->main->activity.reason.kind == REASON_UNKNOWN && !path->main->activity.cause)
		note_unknown_reasons(table, query);
	note_unnamed_syscalls(table, query, &path->causes->syscalls);
	if (path->lacks_holders)
		table_note(table, "The path has so many rows that some short waits do not say whom "
				  "they were behind.");
	note_gaps(table, query);
	return table;
}

/* Appends what completes "waiting". */
static void
append_wait(GString *out, const struct query *query, struct reason reason)
{
	const struct thread *holder = reason_thread(query, reason);

	/* It may not have run at all, so it need not have shared anything. */
	if (holder && reason.kind == REASON_SHARED)
		append_thread(g_string_append(out, "behind "), query, holder);
	else
		append_reason(out, query, reason);
}

static void
append_interrupt(GString *out, const struct query *query, struct reason reason)
{
	g_string_append_printf(out, "until %s",
			       interrupt_of_value(reason.by).name ? reason_by_text(query, reason)
								  : "an interrupt");
}

static bool
has_reason(const struct query *query, struct reason reason)
{
	return reason.kind <= REASON_IDLE || reason_thread(query, reason);
}

void
append_activity(GString *out, const struct path *path, struct activity activity)
{
	const struct query *query = path->causes->query;
	const enum reason_kind kind = activity.reason.kind;

	if (activity.cause && activity.state == STATE_RUNNABLE) {
		g_string_append(out, "being woken");
		if (reason_thread(query, activity.reason))
			append_thread(g_string_append(out, " by "), query,
				      reason_thread(query, activity.reason));
	} else if (activity.cause && activity.state == STATE_UNKNOWN) {
		g_string_append(out, name_text(activity.cause));
	} else if (activity.state == STATE_RUNNABLE && has_reason(query, activity.reason)) {
		g_string_append(out, kind == REASON_THROTTLED ? ""
				     : kind == REASON_IDLE    ? "waiting "
							      : "waiting for a CPU ");
		append_wait(out, query, activity.reason);
	} else {
		g_string_append(out, state_words[activity.state]);
		if (activity.cause)
			g_string_append_printf(out, " (%s)", name_text(activity.cause));
		else if (kind == REASON_INTERRUPT)
			append_interrupt(g_string_append_c(out, ' '), query, activity.reason);
	}
}

static bool
is_nearly_all(ticks part, ticks whole)
{
	return whole - part <= whole / NEGLIGIBLE_DIVISOR;
}

/* Sleeps with one cause are told as one, whichever interrupts ended them. */
static ticks
time_like(const struct path *path, const struct path_part *part)
{
	const struct activity *it = &part->activity;
	ticks time = 0;

	if (!it->cause || it->state == STATE_RUNNABLE)
		return part->time;
	for (guint i = 0; i < path->parts->len; i++) {
		const struct path_part *other = &g_array_index(path->parts, struct path_part, i);

		if (other->activity.thread == it->thread && other->activity.state == it->state &&
		    other->activity.cause == it->cause)
			time += other->time;
	}
	return time;
}

bool
append_path_interrupts(GString *out, const struct path *path, const struct thread *thread,
		       ticks time, const char *words)
{
	const struct query *query = path->causes->query;
	const struct interrupted interrupted = path_interrupted(path, thread);
	const char *name = reason_by_text(query, interrupted.reason);

	if (interrupted.time <= time / INTERRUPTED_DIVISOR)
		return false;
	append_duration(g_string_append(out, words), interrupted.time, query->hz);
	g_string_append(out, " of that under interrupts");
	if (name) {
		g_string_append_printf(out, ", of which %s ran longest, for ", name);
		append_duration(out, interrupted.longest, query->hz);
	}
	return true;
}

/* `time` is all that the part's thread spent in the part's state. */
static void
append_state(GString *out, const struct path *path, const struct path_part *part, ticks time)
{
	const struct query *query = path->causes->query;
	const struct activity largest = part->activity;
	const ticks alike = time_like(path, part);
	const bool waits = largest.state == STATE_RUNNABLE;

	if (is_nearly_all(alike, time)) {
		append_activity(out, path, largest);
		if (largest.state == STATE_RUNNING)
			append_path_interrupts(out, path, largest.thread, time, ", ");
		return;
	}
	g_string_append(out, state_words[largest.state]);
	if (!largest.cause &&
	    !(waits ? has_reason(query, largest.reason) : largest.reason.kind == REASON_INTERRUPT))
		return;
	append_duration(g_string_append(out, ", "), alike, query->hz);
	g_string_append(out, " of that ");
	if (waits && largest.cause)
		append_activity(out, path, largest);
	else if (waits)
		append_wait(out, query, largest.reason);
	else if (largest.cause)
		g_string_append_printf(out, "in %s", name_text(largest.cause));
	else
		append_interrupt(out, query, largest.reason);
}

/* Whether the subject's path reaches a thread directly: before its fork, or else by a sleep. */
static bool
has_link(const struct path *path, const struct thread *thread, bool as_parent)
{
	for (guint i = ROOT_LINK + 1; i < path->links->len; i++) {
		const struct link *link = &g_array_index(path->links, struct link, i);

		if (link->from == ROOT_LINK && link->thread == thread &&
		    link->is_parent == as_parent)
			return true;
	}
	return false;
}

static void
append_clause(GString *out, const struct path *path, const struct path_part *part, ticks time)
{
	const struct query *query = path->causes->query;
	const struct activity *activity = &part->activity;
	const bool is_own = activity->thread == path->subject.thread;
	const struct thread *first = part == path->main && path->chain->len > 1
					     ? g_array_index(path->chain, struct link, 1).thread
					     : NULL;

	if (is_nearly_all(time_like(path, part), time))
		time = time_like(path, part);
	if (time == range_length(path->subject.range))
		g_string_append(out, "For all that time");
	else
		append_duration(g_string_append(out, "For "), time, query->hz);
	if (has_link(path, first, true)) {
		g_string_append(out,
				has_link(path, first, false)
					? " it was not yet forked, or slept; that time went to "
					: " it was not yet forked; that time went to ");
		append_thread(out, query, activity->thread);
	} else if (!is_own) {
		/* The waker may be only the thread that an interrupt found on the CPU. */
		g_string_append(out, query->caps->hides_interrupts ? " it seems to have waited for "
								   : " it waited for ");
		append_thread(out, query, activity->thread);
	}
	if (activity->state == STATE_UNKNOWN && !activity->cause) {
		g_string_append(out, is_own ? " the trace does not show what it did"
					    : ", and the trace does not show what that did");
		return;
	}
	g_string_append(out, is_own ? " it " : ", which ");
	g_string_append(out, activity->cause == name_for("exited") ? "had " : "was ");
	append_state(out, path, part, time);
}

void
append_path_answer(GString *out, const struct path *path)
{
	append_clause(out, path, path->main, path->main_time);
}

void
append_path_next(GString *out, const struct path *path)
{
	append_clause(out, path, path->next, path->next_time);
}

void
append_path_function(GString *out, const struct path *path)
{
	if (!path->main)
		return;

	const struct link *links = (const void *)path->chain->data;
	const struct thread *sleeper = path->main->activity.thread;
	const char *function = causes_function(path->causes, path->main->activity.stack);

	/* A thread that runs, or one of the kernel's, has no such function. */
	for (guint i = path->chain->len - path->chain_is_cut; !function && i > 1; i--) {
		sleeper = links[i - 2].thread;
		function = causes_function(path->causes, links[i - 1].stack);
	}
	if (function)
		g_string_append_printf(out, " %s slept in %s.",
				       query_thread_name(path->causes->query, sleeper), function);
}

void
append_path_chain(GString *out, const struct path *path)
{
	const struct link *links = (const void *)path->chain->data;
	const guint length = path->chain->len;

	for (guint i = 0; length > 1 && i < length; i++) {
		if (length > 2 * CHAIN_END + 1 && i == CHAIN_END) {
			g_string_append_printf(out, "(%u more) -> ", length - 2 * CHAIN_END);
			i = length - CHAIN_END;
		}
		if (path->chain_is_cut && i == length - 1)
			g_string_append(out, "... -> ");
		g_string_append(out, query_thread_name(path->causes->query, links[i].thread));
		if (i + 1 < length && links[i + 1].cause)
			g_string_append_printf(out, " (%s)", name_text(links[i + 1].cause));
		if (i + 1 < length)
			g_string_append(out, " -> ");
	}
}
