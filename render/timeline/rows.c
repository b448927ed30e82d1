#include "render/timeline/rows.h"

#include <math.h>

#include "lib/analysis/aggregate/cgroup_name.h"
#include "lib/write/tables.h"
#include "render/axis.h"
#include "render/timeline/band.h"
#include "render/timeline/frequency.h"
#include "render/timeline/layout.h"
#include "render/timeline/legend.h"
#include "render/timeline/marks.h"
#include "render/timeline/text.h"

#define NAME_GAP 10
#define SWATCH 10
#define LINE_HEIGHT 13
#define MAX_ID_LENGTH 10
#define ADDRESS_END 6

static double
middle(const struct box *box)
{
	return box->y + box->height / 2;
}

static void
write_name(struct draw_context *context, const struct row_layout *where, const char *name)
{
	const struct font font = where->main.height >= LINE_HEIGHT ? NAME_FONT : BODY_FONT;
	const struct pen pen = { font, context->figure.theme->text, ANCHOR_END };
	const double x = context->left - NAME_GAP;

	canvas_label(context->figure.canvas, pen, x, middle(&where->main), x - MARGIN, name);
}

static size_t
stat_columns(const struct draw_context *context)
{
	return (size_t)((context->figure.right - context->left - context->width) / STAT_WIDTH);
}

/* A narrow picture leaves out the rightmost columns. */
static void
write_in_column(struct draw_context *context, size_t column, double y, struct pen pen,
		const char *text)
{
	const double x = context->left + context->width + (double)(column + 1) * STAT_WIDTH;

	if (column < stat_columns(context))
		canvas_label(context->figure.canvas, pen, x, y, STAT_WIDTH - 3, text);
}

/* Writes one statistic beside a row, and frees the text. */
static void
write_stat(struct draw_context *context, const struct row_layout *where, size_t column, char *text)
{
	write_in_column(context, column, middle(&where->main),
			(struct pen){ BODY_FONT, context->figure.theme->text, ANCHOR_END }, text);
	g_free(text);
}

/* The column that the rows are sorted by, if any, has a bold title. */
static void
write_column_titles(struct draw_context *context, const struct row_layout *where,
		    const char *const *titles, size_t sorted)
{
	for (size_t i = 0; i < STAT_COLUMNS && titles[i]; i++)
		write_in_column(context, i, where->whole.y - HEADING_HEIGHT / 2.0,
				(struct pen){ { BODY_FONT.size, i == sorted },
					      context->figure.theme->quiet_text,
					      ANCHOR_END },
				titles[i]);
}

/* Writes a remark beside a row that has no column titles, and frees the text. */
static void
write_remark(struct draw_context *context, const struct row_layout *where, char *text)
{
	const struct pen pen = { BODY_FONT, context->figure.theme->quiet_text, ANCHOR_END };

	canvas_label(context->figure.canvas, pen, context->figure.right, middle(&where->main),
		     context->figure.right - context->left - context->width - NAME_GAP, text);
	g_free(text);
}

static char *
count_stat(uint64_t count)
{
	return count < 10000000 ? count_text(count) : quantity_text((double)count);
}

/* A column is too narrow for "Mcycles", and the axis says what the unit is. */
static char *
duration_stat(const struct timeline *timeline, ticks duration)
{
	if (!duration)
		return g_strdup("0");
	return timeline->hz ? duration_text(duration, timeline->hz)
			    : quantity_text((double)duration);
}

static double
window_columns(const struct timeline *timeline)
{
	return (double)scale_place(&timeline->scale, timeline->window.end) / COLUMN;
}

static char *
interrupt_stat(const struct timeline *timeline, const struct cpu_row *row)
{
	return percent_text((double)row->interrupted, (double)range_length(timeline->window));
}

/* Where rows are thinner than a line of text, a bar shows how busy the CPU was. */
static void
draw_busy_bar(struct draw_context *context, const struct row_layout *where,
	      const struct cpu_row *row)
{
	struct box bar = { context->left + context->width + NAME_GAP, where->main.y,
			   STAT_WIDTH - NAME_GAP, where->main.height };
	g_autofree char *percent = percent_text((double)row->busy, (double)row->known);
	g_autofree char *tooltip = g_strdup_printf("CPU %u: %s busy", row->cpu, percent);

	if (!row->knows_busy || !row->known)
		return;
	canvas_fill_box(context->figure.canvas, bar, context->figure.theme->well);
	bar.width *= (double)row->busy / (double)row->known;
	canvas_box(context->figure.canvas, bar);
	canvas_fill(context->figure.canvas, context->figure.theme->rule, tooltip);
}

static void
draw_cpu(struct draw_context *context, const struct row_layout *where)
{
	const struct cpu_row *row = &context->timeline->cpus[where->index];
	const bool interrupts = where->extra.height > 0,
		   thin = where->main.height < LINE_HEIGHT - 1;
	const size_t named_every = !thin ? 1 : where->main.height >= 7 ? 4 : 8;
	g_autofree char *name = g_strdup_printf("CPU %u", row->cpu);

	band_paint(context, &(struct band){ .lane = &row->slices,
					    .box = where->main,
					    .coarse = true,
					    .labelled = true,
					    .shows_subpixel = !thin });
	band_paint(context,
		   &(struct band){ .lane = &row->interrupts,
				   .box = where->extra,
				   .coarse = true,
				   .overlaps = true,
				   .shows_subpixel = !thin && context->timeline->is_close_up });
	draw_frequency(context, where);
	if (where->index == 0 && !thin)
		write_column_titles(
			context, where,
			(const char *[]){ "busy", "switches", interrupts ? "in irq" : NULL },
			SIZE_MAX);
	if (where->index % named_every == 0)
		write_name(context, where, name);
	if (thin) {
		draw_busy_bar(context, where, row);
		return;
	}
	write_stat(context, where, 0,
		   percent_text((double)row->busy, row->knows_busy ? (double)row->known : 0));
	write_stat(context, where, 1, count_stat(row->switches));
	if (interrupts)
		write_stat(context, where, 2, interrupt_stat(context->timeline, row));
}

static void
draw_all_cpus(struct draw_context *context, const struct row_layout *where)
{
	const struct timeline *timeline = context->timeline;
	g_autofree char *name = g_strdup_printf("all %zu CPUs", timeline->cpu_count);
	double busy = 0, known = 0;
	uint64_t switches = 0;
	bool knows_busy = true;

	for (size_t i = 0; i < timeline->cpu_count; i++) {
		busy += (double)timeline->cpus[i].busy;
		known += (double)timeline->cpus[i].known;
		switches += timeline->cpus[i].switches;
		knows_busy &= timeline->cpus[i].knows_busy;
	}
	band_paint(context, &(struct band){ .lane = &timeline->all_cpus,
					    .box = where->main,
					    .full = (double)timeline->cpu_count });
	write_column_titles(context, where, (const char *[]){ "busy", "switches", NULL }, SIZE_MAX);
	write_name(context, where, name);
	write_stat(context, where, 0, percent_text(busy, knows_busy ? known : 0));
	write_stat(context, where, 1, count_stat(switches));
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

static void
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

static void
draw_counter(struct draw_context *context, const struct row_layout *where)
{
	const struct timeline *timeline = context->timeline;
	const struct counter_row *row = &timeline->counters[where->index];
	const unsigned columns = timeline->scale.columns;
	const double foot = where->main.y + where->main.height;
	double peak = 0;

	for (unsigned i = 0; i < columns; i++)
		peak = MAX(peak, row->counts[i]);
	canvas_move(context->figure.canvas, context->left, foot);
	for (unsigned i = 0; i < columns && peak > 0; i++) {
		const double y = foot - where->main.height * row->counts[i] / peak;

		canvas_line(context->figure.canvas, context_x_of_place(context, i * COLUMN), y);
		canvas_line(context->figure.canvas, context_x_of_place(context, (i + 1) * COLUMN),
			    y);
	}
	canvas_line(context->figure.canvas, context->left + context->width, foot);

	const double per_tick = peak * columns / (double)timeline->length;
	g_autofree char *rate = quantity_text(per_tick * (double)MAX(timeline->hz, 1));
	g_autofree char *total = count_text(row->total);
	g_autofree char *tooltip = g_strdup_printf("%s: %s in all", row->name, total);

	canvas_fill(context->figure.canvas, context->figure.theme->quiet_text, tooltip);
	write_name(context, where, row->name);
	write_remark(context, where,
		     g_strdup_printf("0 to %s/%s", rate, timeline->hz ? "s" : "cycle"));
}

static void
draw_marks(struct draw_context *context, const struct row_layout *where)
{
	const struct mark_row *row = &context->timeline->mark_rows[where->index];
	g_autofree char *count = count_text(row->count);

	draw_event_marks(context, where);
	write_name(context, where, row->name);
	write_remark(context, where,
		     g_strdup_printf("%s event%s", count, row->count == 1 ? "" : "s"));
}

/*
 * Returns a column's state: first the one that rows are sorted by, then those with the most time.
 * Returns NULL after the last.
 */
static const struct state_colour *
state_for_column(const struct timeline *timeline, size_t column)
{
	for (size_t i = 0; i < timeline->state_count; i++) {
		const struct state_colour *state = &timeline->states[i];
		size_t rank = 0;

		for (size_t j = 0; j < timeline->state_count && state != timeline->sort_state;
		     j++) {
			const struct state_colour *other = &timeline->states[j];

			rank += other == timeline->sort_state || other->time > state->time ||
				(other->time == state->time && j < i);
		}
		if (rank == column)
			return state;
	}
	return NULL;
}

/* The names of states are long and alike, so a column's title is the state's colour. */
static void
write_state_share(struct draw_context *context, const struct row_layout *where, size_t column,
		  const struct state_colour *state)
{
	const struct timeline *timeline = context->timeline;
	const struct lane *lane = &timeline->entities[where->index].states;
	const unsigned colour_index = COLOUR_STATE + (unsigned)(state - timeline->states);
	const double known =
		window_columns(timeline) - lane_total(lane, &timeline->scale, COLOUR_UNKNOWN);
	const double end = context->left + context->width + (double)(column + 1) * STAT_WIDTH;

	if (where->index == 0)
		draw_state_swatch(context,
				  (struct box){ end - 2 * SWATCH,
						where->whole.y - (HEADING_HEIGHT + SWATCH) / 2.0,
						2 * SWATCH, SWATCH },
				  colour_index);
	write_stat(context, where, column,
		   percent_text(lane_total(lane, &timeline->scale, colour_index), known));
}

static void
draw_entity(struct draw_context *context, const struct row_layout *where)
{
	const struct timeline *timeline = context->timeline;
	const struct entity_row *row = &timeline->entities[where->index];
	const bool is_number = row->name[strspn(row->name, G_CSET_DIGITS)] == '\0';
	g_autofree char *name = is_number && timeline->entity_kind
					? g_strjoin(" ", timeline->entity_kind, row->name, NULL)
					: g_strdup(row->name);
	g_autofree char *subject = subject_text(name, row->description);

	band_paint(context, &(struct band){ .lane = &row->states,
					    .box = where->main,
					    .subject = subject,
					    .coarse = true,
					    .labelled = true });
	write_name(context, where, name);
	for (size_t i = 0; i < MIN(stat_columns(context), timeline->state_count); i++)
		write_state_share(context, where, i, state_for_column(timeline, i));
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
	const double y = middle(&where->main), x = MARGIN + SWATCH + 6,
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

	canvas_box(context->figure.canvas,
		   (struct box){ MARGIN, round(y - SWATCH / 2.0), SWATCH, SWATCH });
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

static void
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

void
draw_row_background(struct draw_context *context, const struct row_layout *where)
{
	struct box box = where->main;

	box.width = context_x(context, context->timeline->window.end) - box.x;
	if (where->kind != ROW_THREAD)
		canvas_box(context->figure.canvas, box);
}

void
draw_row(struct draw_context *context, const struct row_layout *where)
{
	static void (*const drawers[])(struct draw_context *, const struct row_layout *) = {
		[ROW_ALL_CPUS] = draw_all_cpus, [ROW_CPU] = draw_cpu,
		[ROW_QUEUE] = draw_queue,	[ROW_THREAD] = draw_thread,
		[ROW_ENTITY] = draw_entity,	[ROW_COUNTER] = draw_counter,
		[ROW_MARKS] = draw_marks,
	};

	drawers[where->kind](context, where);
}
