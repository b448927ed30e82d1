/* The rows of threads, and the one that counts those that wait. */
#include <math.h>

#include "lib/analysis/aggregate/cgroup_name.h"
#include "lib/write/cells.h"
#include "render/axis.h"
#include "render/timeline/band.h"
#include "render/timeline/layout.h"
#include "render/timeline/margins.h"
#include "render/timeline/marks.h"
#include "render/timeline/rows.h"
#include "render/timeline/text.h"

#define MAX_ID_LENGTH 10
#define ADDRESS_END 6

/* A column is too narrow for "Mcycles", and the axis says what the unit is. */
static char *
duration_stat(const struct timeline *timeline, ticks duration)
{
	if (!duration)
		return g_strdup("0");
	return timeline->hz ? duration_text(duration, timeline->hz)
			    : quantity_text((double)duration);
}

/* Returns the lane's peak, rounded up to a whole number of threads. */
static double
peak_threads(const struct timeline *timeline, const struct lane *lane)
{
	return MAX(ceil(lane_peak(lane, &timeline->scale) - 0.001), 1);
}

/* Panels are compared by eye, so one height stands for as many threads in each. */
static double
shared_queue_peak(const struct draw_context *context)
{
	double peak = 1;

	for (size_t i = 0; i < context->timelines->len; i++) {
		const struct timeline *timeline = context->timelines->pdata[i];
		const double own = peak_threads(timeline, &timeline->queue);

		peak = MAX(peak, own);
	}
	return peak;
}

/* The same holds for a group's running or stalled threads, and the groups of its name. */
static double
shared_row_peak(const struct draw_context *context, const struct thread_row *row, bool of_stalls)
{
	double peak = 1;

	for (size_t i = 0; row->threads > 1 && i < context->timelines->len; i++) {
		const struct timeline *timeline = context->timelines->pdata[i];

		for (const struct thread_row *other = timeline->rows;
		     other < timeline->rows + timeline->row_count; other++) {
			if (other != row &&
			    (timeline == context->timeline || other->name != row->name))
				continue;

			const double own = peak_threads(timeline, of_stalls ? &other->stalls
									    : &other->running);

			peak = MAX(peak, own);
		}
	}
	return peak;
}

void
draw_queue(struct draw_context *context, const struct row_layout *where)
{
	const struct timeline *timeline = context->timeline;
	const double peak = shared_queue_peak(context);
	g_autofree char *count = count_text((uint64_t)peak);

	band_paint(context,
		   &(struct band){ .lane = &timeline->gaps, .box = where->main, .full = 1 });
	band_paint(context,
		   &(struct band){ .lane = &timeline->queue, .box = where->main, .full = peak });
	write_name(context, where, "waiting for a CPU");
	write_remark(context, where,
		     g_strdup_printf("0 to %s%s", count,
				     stat_columns(context) < 2 ? ""
				     : peak > 1		       ? " threads"
							       : " thread"));
}

/* An address says little, so only its end is shown, and only if two threads share a name. */
static char *
id_note(const struct timeline *timeline, const struct thread_row *row)
{
	if (strlen(row->id) <= MAX_ID_LENGTH)
		return g_strdup(row->id);
	for (size_t i = 0; i < timeline->row_count; i++)
		if (timeline->rows[i].name == row->name && &timeline->rows[i] != row)
			return g_strconcat("…", row->id + strlen(row->id) - ADDRESS_END, NULL);
	return g_strdup("");
}

/* The end of a path says the most, so one that is too wide loses its start. */
static char *
cgroup_label(struct font font, const char *path, double room)
{
	g_autofree char *name = cgroup_short_name(path);
	g_autofree char *label = g_strdup(name);

	for (size_t at = 1; name[at] && font_width(font, label) > room; at++) {
		if ((name[at] & 0xc0) == 0x80 || (name[at] != '/' && strchr(name + at, '/')))
			continue;
		g_free(label);
		label = g_strconcat("…", name + at, NULL);
	}
	return g_steal_pointer(&label);
}

/* Marks a real-time or deadline thread, up to `end`. Returns the width that this takes. */
static double
write_priority(struct draw_context *context, const struct thread_row *row, double end, double y)
{
	const struct pen pen = { { BODY_FONT.size - 1, true },
				 context->figure.theme->text,
				 ANCHOR_END };
	g_autoptr(GString) text = g_string_new(NULL);

	if (row->prio >= PRIORITY_FAIR)
		return 0;
	append_priority(text, row->prio - 1);
	canvas_label(context->figure.canvas, pen, end, y, INFINITY, text->str);
	return font_width(pen.font, text->str) + 4;
}

/* The name comes first: an id that would cut it short is left to the tooltip. */
static void
write_thread_name(struct draw_context *context, const struct row_layout *where, const char *subject)
{
	const struct thread_row *row = &context->timeline->rows[where->index];
	const struct theme *theme = context->figure.theme;
	const double y = row_middle(where), x = MARGIN + MARGIN_SWATCH + 6,
		     edge = context->left - NAME_GAP,
		     end = edge - write_priority(context, row, edge, y);
	const struct font font = { where->main.height >= LINE_HEIGHT ? 12 : 11,
				   context->timeline->focus && where->index == 0 };
	g_autofree char *count = count_text(row->threads);
	g_autofree char *note =
		row->threads == 1 && row->id
			? id_note(context->timeline, row)
			: g_strconcat(row->id ? row->id : "", row->id ? " ×" : "×", count, NULL);
	const double note_width = font_width(BODY_FONT, note) + 4;
	const bool noted =
		*note && strcmp(note, row->name) != 0 &&
		(row->threads > 1 || note_width + font_width(font, row->name) <= end - x);
	const double room = end - x - (noted ? note_width : 0);
	g_autofree char *label = context->timeline->rows_by == UNIT_CGROUP
					 ? cgroup_label(font, row->name, room)
					 : g_strdup(row->name);

	canvas_box(context->figure.canvas, (struct box){ MARGIN, round(y - MARGIN_SWATCH / 2.0),
							 MARGIN_SWATCH, MARGIN_SWATCH });
	canvas_paint(context->figure.canvas, context_paint(context, row->colour_index), subject);
	canvas_label(context->figure.canvas, (struct pen){ font, theme->text, ANCHOR_START }, x, y,
		     room, label);
	if (noted)
		canvas_label(context->figure.canvas,
			     (struct pen){ BODY_FONT, theme->quiet_text, ANCHOR_END }, end, y,
			     INFINITY, note);
}

static void
write_thread_heading(struct draw_context *context, const struct row_layout *where)
{
	const struct pen pen = { BODY_FONT, context->figure.theme->quiet_text, ANCHOR_START };
	g_autofree char *heading = rows_heading(context->timeline);
	const struct timeline *timeline = context->timeline;
	const bool waits = timeline->has_waits;

	canvas_label(context->figure.canvas, pen, MARGIN, where->whole.y - HEADING_HEIGHT / 2.0,
		     context->left - MARGIN - 4, heading);
	write_column_titles(context, where,
			    (const char *[]){ "ran", waits ? "waited" : NULL, "max wait" },
			    timeline->focus ? SIZE_MAX : timeline->sorted_by_wait);
}

static void
draw_thread_lanes(struct draw_context *context, const struct row_layout *where, const char *subject)
{
	const struct timeline *timeline = context->timeline;
	const struct thread_row *row = &timeline->rows[where->index];
	const double running = shared_row_peak(context, row, false);
	struct box part = where->main;

	band_paint(context, &(struct band){ .lane = &row->running,
					    .box = part,
					    .subject = subject,
					    .full = running,
					    .low_unknown = true,
					    .shows_subpixel = true });
	part.height /= 2;
	part.y += part.height;
	band_paint(context, &(struct band){ .lane = &row->kernel,
					    .box = part,
					    .subject = subject,
					    .full = running });
	band_paint(context, &(struct band){ .lane = &row->stalls,
					    .box = where->extra,
					    .subject = subject,
					    .full = shared_row_peak(context, row, true),
					    .hangs = true });
	part.y = where->extra.y + where->extra.height + 1;
	part.height = SECTION_HEIGHT - 1;
	for (size_t depth = 0; depth < section_depth(context, row);
	     depth++, part.y += SECTION_HEIGHT)
		band_paint(context, &(struct band){ .lane = &row->sections[depth],
						    .box = part,
						    .subject = subject,
						    .labelled = true });
}

void
draw_thread(struct draw_context *context, const struct row_layout *where)
{
	const struct timeline *timeline = context->timeline;
	const struct thread_row *row = &timeline->rows[where->index];
	const double born = context_x(context, row->life.begin);
	g_autofree char *subject = row_text(row, (uint64_t)shared_row_peak(context, row, false));

	canvas_fill_box(context->figure.canvas,
			(struct box){ born, where->extra.y - 1,
				      context_x(context, row->life.end) - born, 1 },
			context->figure.theme->rule);
	context->features |= FEATURE_ASLEEP;
	draw_thread_lanes(context, where, subject);
	draw_thread_marks(context, where, subject);
	if (where->index == 0)
		write_thread_heading(context, where);
	write_thread_name(context, where, subject);
	write_stat(context, where, 0, duration_stat(timeline, row->run));
	if (timeline->has_waits) {
		write_stat(context, where, 1, duration_stat(timeline, row->wait));
		write_stat(context, where, 2, duration_stat(timeline, row->wait_max));
	}
}
