/* The words for a critical path, and its table. */
#include "lib/analysis/caveats.h"
#include "lib/analysis/path/path.h"

/* A longer chain shows only this many threads at each end. */
#define CHAIN_END 3
/* A part that lacks less than one in this many of a whole is called all of it. */
#define NEGLIGIBLE_DIVISOR 50

static const char *const state_names[LIVE_STATES] = {
	"unknown", "running", "waiting", "sleeping", "blocked", "stopped", "off",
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
	note_wakers(table, query);
	note_gaps(table, query);
	return table;
}

void
append_activity(GString *out, const struct path *path, struct activity activity)
{
	static const char *const words[LIVE_STATES] = {
		"not recorded", "running", "waiting", "asleep", "blocked", "stopped", "off the CPU",
	};
	const struct query *query = path->causes->query;

	if (activity.cause && activity.state == STATE_RUNNABLE) {
		append_thread(g_string_append(out, "being woken by "), query,
			      reason_thread(query, activity.reason));
	} else if (activity.cause && activity.state == STATE_UNKNOWN) {
		g_string_append(out, name_text(activity.cause));
	} else if (activity.state == STATE_RUNNABLE) {
		if (activity.reason.kind != REASON_THROTTLED &&
		    activity.reason.kind != REASON_SHARED)
			g_string_append(out, "waiting ");
		append_reason(out, query, activity.reason);
	} else {
		g_string_append(out, words[activity.state]);
		if (activity.cause)
			g_string_append_printf(out, " (%s)", name_text(activity.cause));
		if (activity.reason.kind == REASON_INTERRUPT)
			g_string_append_printf(out, " until %s",
					       interrupt_of_value(activity.reason.by).name
						       ? reason_by_text(query, activity.reason)
						       : "an interrupt");
	}
}

static bool
is_nearly_all(ticks part, ticks whole)
{
	return whole - part <= whole / NEGLIGIBLE_DIVISOR;
}

void
append_path_answer(GString *out, const struct path *path)
{
	const struct query *query = path->causes->query;
	const struct activity main = path->main->activity;

	if (path->main_time == range_length(path->subject.range))
		g_string_append(out, "All");
	else
		append_duration(out, path->main_time, query->hz);
	if (main.state == STATE_UNKNOWN && !main.cause) {
		append_thread(
			g_string_append(out, " of it is unknown, as the trace does not show what "),
			query, main.thread);
		g_string_append(out, " did");
		return;
	}
	if (main.thread == path->subject.thread)
		g_string_append(out, " of it was its own time, ");
	else {
		append_thread(g_string_append(out, " of it went to "), query, main.thread);
		g_string_append(out, ", ");
	}
	if (is_nearly_all(path->main->time, path->main_time)) {
		append_activity(out, path, main);
		return;
	}
	if (main.state == STATE_RUNNABLE)
		g_string_append(out, "waiting for a CPU");
	else
		append_activity(out, path, (struct activity){ .state = main.state });
	append_duration(g_string_append(out, ", "), path->main->time, query->hz);
	g_string_append(out, " of that ");
	if (main.state == STATE_RUNNABLE && !main.cause)
		append_reason(out, query, main.reason);
	else
		append_activity(out, path, main);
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
			g_string_append(out, "(many more) -> ");
		g_string_append(out, query_thread_name(path->causes->query, links[i].thread));
		if (i + 1 < length && links[i + 1].cause)
			g_string_append_printf(out, " (%s)", name_text(links[i + 1].cause));
		if (i + 1 < length)
			g_string_append(out, " -> ");
	}
}
