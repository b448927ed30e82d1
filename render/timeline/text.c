#include "render/timeline/text.h"

#include <inttypes.h>

#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/write/cells.h"
#include "render/axis.h"
#include "render/figure.h"

#define MAX_NAME_BYTES 80
#define MAX_CGROUP_BYTES 512

static void
append_note(GString *out, const char *text, size_t limit)
{
	g_string_append_printf(out, " (%.*s)", (int)text_length_within(text, limit), text);
}

static void
append_name(GString *out, const char *before, const char *name, const char *id)
{
	const size_t length =
		text_length_within(name, *name == '/' ? MAX_CGROUP_BYTES : MAX_NAME_BYTES);

	append_bytes(g_string_append(out, before), name, length);
	if (name[length])
		g_string_append(out, "…");
	if (id && strcmp(id, name) != 0)
		append_note(out, id, MAX_NAME_BYTES);
}

/* Appends a time since the first event, finely enough to tell one column from the next. */
static void
append_moment(GString *out, const char *before, const struct timeline *timeline, ticks time)
{
	const uint64_t ns = ticks_to_ns(time - MIN(time, timeline->origin), timeline->hz);
	const uint64_t grain = ticks_to_ns(timeline->length, timeline->hz) / 1000;
	/* Cycles are given in full. */
	const struct time_unit unit = time_unit_for(timeline->hz ? ns : 0, timeline->hz);

	append_unsigned(g_string_append(out, before), ns / unit.size);
	for (uint64_t digit = unit.size / 10; digit && digit * 10 > grain; digit /= 10)
		g_string_append_printf(out, "%s%d", digit == unit.size / 10 ? "." : "",
				       (int)(ns / digit % 10));
	g_string_append_printf(out, " %s", unit.name);
}

char *
subject_text(const char *name, const char *id)
{
	GString *out = g_string_new(NULL);

	append_name(out, "", name, id);
	return g_string_free(out, FALSE);
}

char *
row_text(const struct thread_row *row, uint64_t most_running)
{
	GString *out = g_string_new(NULL);

	append_name(out, "", row->name, row->id);
	if (row->prio < PRIORITY_FAIR) {
		append_priority(g_string_append(out, " ["), row->prio - 1);
		g_string_append_c(out, ']');
	}
	if (row->threads > 1)
		g_string_append_printf(out, " (%u threads; a full bar is %" PRIu64 " running)",
				       row->threads, most_running);
	return g_string_free(out, FALSE);
}

const char *
colour_name(enum colour_index colour_index)
{
	static const char *const names[COLOUR_STATE] = {
		[COLOUR_OTHER] = "other threads",
		[COLOUR_UNKNOWN] = "no data",
		[COLOUR_BLOCKED] = "blocked",
		[COLOUR_RUNNABLE] = "waiting for a CPU",
		[COLOUR_THROTTLED] = "throttled",
		[COLOUR_KERNEL] = "in a system call",
		[COLOUR_SOFTIRQ] = "soft interrupt",
		[COLOUR_HARDIRQ] = "interrupt",
		[COLOUR_SECTION] = "marked by the program",
		[COLOUR_FREQUENCY] = "frequency",
	};

	return colour_index < THREAD_COLOURS ? "running" : names[colour_index];
}

static void
append_piece_subject(GString *out, const struct timeline *timeline, const struct piece *piece,
		     const char *subject)
{
	if (piece->colour_index >= COLOUR_STATE) {
		g_string_append_printf(out, "%s: ", subject);
		append_name(out, "", timeline->states[piece->colour_index - COLOUR_STATE].name,
			    NULL);
		if (piece->id)
			append_note(out, piece->id, 3 * (size_t)MAX_NAME_BYTES);
		g_string_append(out, " for ");
	} else if (colour_is_wait(piece->colour_index) || piece->colour_index == COLOUR_BLOCKED) {
		g_string_append_printf(out, "%s %s ", subject,
				       colour_is_wait(piece->colour_index) ? "waited"
									   : "was blocked for");
	} else if (piece->colour_index == COLOUR_FREQUENCY) {
		g_string_append_printf(out, "%s: %s for ", subject, piece->name);
	} else if (piece->colour_index == COLOUR_UNKNOWN) {
		g_string_append(out, "no data for ");
	} else {
		append_name(out, "", piece->name ? piece->name : subject, piece->id);
		g_string_append(out, piece->colour_index == COLOUR_SECTION ? " took "
				     : piece->colour_index == COLOUR_KERNEL
					     ? " ran in a system call for "
					     : " ran ");
	}
}

char *
piece_text(const struct timeline *timeline, const struct piece *piece, const char *subject)
{
	GString *out = g_string_new(NULL);
	const bool waits = colour_is_wait(piece->colour_index);

	append_piece_subject(out, timeline, piece, subject);
	append_duration(out, range_length(piece->whole), timeline->hz);
	if (subject && piece->cpu != CPU_NONE && (piece->colour_index <= COLOUR_OTHER || waits))
		g_string_append_printf(out, " %s CPU %u", waits ? "for" : "on", piece->cpu);
	append_moment(out, " from ", timeline, piece->whole.begin);
	if (waits && piece->id)
		g_string_append_len(
			out, piece->id,
			(gssize)text_length_within(piece->id, 3 * (size_t)MAX_NAME_BYTES));
	if (waits && piece->name)
		append_name(out, "; woken by ", piece->name, NULL);
	return g_string_free(out, FALSE);
}

char *
colour_text(const struct timeline *timeline, unsigned colour_index, const char *subject)
{
	const char *what = colour_index >= COLOUR_STATE
				   ? timeline->states[colour_index - COLOUR_STATE].name
			   : subject && colour_index == COLOUR_OTHER ? colour_name(0)
								     : colour_name(colour_index);

	if (subject)
		return g_strdup_printf("%s: %.*s", subject,
				       (int)text_length_within(what, MAX_NAME_BYTES), what);
	for (size_t i = 0; colour_index < THREAD_COLOURS && i < timeline->row_count; i++)
		if (timeline->rows[i].colour_index == colour_index)
			return subject_text(timeline->rows[i].name,
					    timeline->colours_by == timeline->rows_by
						    ? timeline->rows[i].id
						    : NULL);
	return g_strdup(what);
}

char *
mark_text(const struct timeline *timeline, const struct mark *mark, const char *subject)
{
	static const char *const verbs[] = {
		[MARK_FORK] = " was forked", [MARK_EXEC] = " ran a new program",
		[MARK_EXIT] = " exited",     [MARK_MIGRATION] = " moved",
		[MARK_EVENT] = "",
	};
	GString *out = g_string_new(subject);

	g_string_append(out, verbs[mark->kind]);
	if (mark->cpu != CPU_NONE)
		g_string_append_printf(out, " %s CPU %u",
				       mark->kind == MARK_MIGRATION ? "to" : "on", mark->cpu);
	append_moment(out, " at ", timeline, mark->time);
	if (mark->text && *mark->text)
		g_string_append_printf(out, ": %s", mark->text);
	if (mark->count > 1)
		g_string_append_printf(out, " (and %" PRIu64 " more)", mark->count - 1);
	return g_string_free(out, FALSE);
}

char *
wakeup_text(const struct timeline *timeline, const struct wakeup *wakeup)
{
	GString *out = g_string_new(NULL);

	append_name(out, "", wakeup->waker, NULL);
	append_name(out, " woke ", wakeup->to->name, NULL);
	append_moment(out, " at ", timeline, wakeup->time);
	return g_string_free(out, FALSE);
}

static void
append_entity_facts(GString *out, const struct timeline *timeline)
{
	if (timeline->entity_count < timeline->entities_in_all)
		g_string_append_printf(out, "%s %zu of ",
				       timeline->sort_state ? "top" : "the most active",
				       timeline->entity_count);
	append_counted(out, timeline->entities_in_all, "entity", "entities");
	if (timeline->sort_state)
		append_name(out, " by time in ", timeline->sort_state->name, NULL);
	if (timeline->threads) {
		g_string_append(out, SEPARATOR);
		append_counted(out, timeline->threads, "thread", "threads");
	}
}

static void
append_thread_facts(GString *out, const struct timeline *timeline)
{
	if (timeline->cpu_count) {
		append_counted(out, timeline->cpu_count, "CPU", "CPUs");
		g_string_append(out, SEPARATOR);
	}
	append_counted(out, timeline->threads, "thread", "threads");
	g_string_append(out, SEPARATOR);
	append_counted(out, timeline->switches, "switch", "switches");
	g_string_append(out, SEPARATOR);
	g_string_append(out, timeline->missing);
	if (timeline->filtered)
		g_string_append(out, SEPARATOR "switches were filtered, so idle time is unknown");
	if (timeline->has_waits && !timeline->has_wakeups)
		g_string_append(out, SEPARATOR "no wake-ups traced, so waits are preemptions only");
}

char *
timeline_facts(const struct timeline *timeline)
{
	GString *out = g_string_new(NULL);

	append_duration(out, range_length(timeline->window), timeline->hz);
	if (timeline->window.begin > timeline->origin)
		append_moment(out, " from ", timeline, timeline->window.begin);
	g_string_append(out, SEPARATOR);
	if (timeline->state_count)
		append_entity_facts(out, timeline);
	else
		append_thread_facts(out, timeline);
	return g_string_free(out, FALSE);
}

char *
focus_text(const struct timeline *timeline)
{
	const struct focus *focus = timeline->focus;
	GString *out = g_string_new(focus->open ? "waited at least " : "waited ");

	append_duration(out, range_length(focus->range), timeline->hz);
	g_string_append_printf(out, " for %s", focus->queues_text);
	return g_string_free(out, FALSE);
}

char *
focus_facts(const struct timeline *timeline)
{
	const struct focus *focus = timeline->focus;
	GString *out = g_string_new(focus->woken ? "Woken" : "Preempted");

	if (focus->waker)
		append_name(out, " by ", focus->waker, NULL);
	append_moment(out, focus->range.begin < timeline->origin ? " before " : " at ", timeline,
		      focus->range.begin);
	for (size_t i = 0; i < focus->holder_count; i++) {
		const struct holder *holder = &focus->holders[i];

		g_string_append(out, SEPARATOR);
		if (i == 0)
			g_string_append_printf(out, "meanwhile on %s: ", focus->queues_text);
		append_name(out, "", holder->name, holder->id);
		g_string_append_c(out, ' ');
		append_duration(out, holder->time, timeline->hz);
	}
	if (!focus->queues->len && timeline->cpu_count)
		g_string_append(out, SEPARATOR "the trace does not say which CPU queued it");
	if (focus->open)
		g_string_append(out, SEPARATOR "still waiting when the trace ended");
	return g_string_free(out, FALSE);
}

static const struct {
	const char *one, *many;
} nouns[] = {
	[UNIT_THREAD] = { "thread", "threads" }, [UNIT_NAME] = { "name", "names" },
	[UNIT_STEM] = { "name", "names" },	 [UNIT_PROCESS] = { "process", "processes" },
	[UNIT_CGROUP] = { "cgroup", "cgroups" },
};

const char *
grouping_noun(enum row_unit grouping)
{
	return nouns[grouping].one;
}

char *
rows_heading(const struct timeline *timeline)
{
	const char *many = nouns[timeline->rows_by].many;
	g_autofree char *all = count_text(timeline->group_count);

	if (timeline->row_count == timeline->group_count)
		return g_strdup_printf("%c%s", g_ascii_toupper(*many), many + 1);
	return g_strdup_printf("%s%zu of %s %s", timeline->skips_ranks ? "" : "Top ",
			       timeline->row_count, all, many);
}

char *
count_text(uint64_t count)
{
	GString *out = g_string_new(NULL);

	append_grouped(out, count);
	return g_string_free(out, FALSE);
}

/* A part that was summed from pixels may fall this far short of a whole that it fills. */
#define ROUNDING_ERROR 1e-7

char *
percent_text(double part, double whole)
{
	const int tenths = whole > 0 ? (int)(part / whole * 1000 + 0.5) : -1;

	if (tenths < 0)
		return g_strdup("–");
	if (tenths == 0)
		return g_strdup(part > 0 ? "<0.1%" : "0%");
	if (tenths < 100)
		return g_strdup_printf("%d.%d%%", tenths / 10, tenths % 10);
	if (part >= 0.995 * whole && part < whole * (1 - ROUNDING_ERROR))
		return g_strdup(">99%");
	return g_strdup_printf("%d%%", (int)(part / whole * 100 + 0.5));
}
