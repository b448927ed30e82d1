#include "render/timeline.h"

#include <math.h>

#include "render/axis.h"
#include "render/timeline/arrows.h"
#include "render/timeline/detail.h"
#include "render/timeline/layout.h"
#include "render/timeline/legend.h"
#include "render/timeline/margins.h"
#include "render/timeline/rows.h"
#include "render/timeline/text.h"

/* A picture of up to BOUNDED_ROWS rows, at the default width, is never larger. */
#define MAX_BYTES 480000
#define BOUNDED_ROWS 32
/* Lanes get this part of the bytes at the first try; labels, marks and arrows need the rest. */
#define LANE_PART 0.7
#define PANEL_GAP 14
#define FOCUS_TINT 0.14
#define FOCUS_INSET 6

static unsigned
right_margin(const struct style *style)
{
	return (style->width >= 900   ? STAT_COLUMNS
		: style->width >= 700 ? 2
				      : 1) *
		       STAT_WIDTH +
	       MARGIN;
}

static unsigned
left_margin(const struct style *style)
{
	const unsigned least = style->has_long_names ? CLAMP(style->width * 30 / 100, 136, 400)
						     : CLAMP(style->width * 17 / 100, 136, 260);

	/*
	 * The margin takes the remainder, so that the axis can be halved twice into whole pixels.
	 */
	return least + (style->width - right_margin(style) - least) % 4;
}

unsigned
timeline_plot_width(const struct style *style)
{
	return style->width - left_margin(style) - right_margin(style);
}

static const struct timeline *
timeline_at(const GPtrArray *timelines, size_t index)
{
	return timelines->pdata[index];
}

static char *
panel_title(const struct timeline *timeline)
{
	if (timeline->own_title)
		return g_strdup_printf("%s: %s", timeline->name, timeline->own_title);
	if (!timeline->focus)
		return g_strdup(timeline->name);

	g_autofree char *subject = subject_text(timeline->rows[0].name, timeline->rows[0].id);
	g_autofree char *wait = focus_text(timeline);

	return g_strdup_printf("%s: %s %s%s", timeline->name, subject, wait,
			       timeline->focus->reason);
}

static char *
figure_name(const GPtrArray *timelines, const struct style *style)
{
	if (style->title)
		return g_strdup(style->title);
	if (timelines->len == 1)
		return panel_title(timeline_at(timelines, 0));
	return g_strdup_printf("%u traces on one time scale", timelines->len);
}

static char *
describe(const GPtrArray *timelines)
{
	GString *out = g_string_new("A timeline of what ran where, in which area is time.");

	for (size_t i = 0; i < timelines->len; i++) {
		g_autofree char *title = panel_title(timeline_at(timelines, i));
		g_autofree char *facts = timeline_facts(timeline_at(timelines, i));

		g_string_append_printf(out, " %s" SEPARATOR "%s.", title, facts);
	}
	return g_string_free(out, FALSE);
}

static void
write_panel_heading(struct draw_context *context, bool stacked, bool retitled)
{
	struct figure *figure = &context->figure;
	g_autofree char *title = panel_title(context->timeline);
	g_autofree char *facts = timeline_facts(context->timeline);
	g_autofree char *titled_facts = g_strconcat(title, SEPARATOR, facts, NULL);

	if (stacked) {
		figure->y += PANEL_GAP / 2.0;
		figure_title(figure, PANEL_FONT, title);
	}
	if (context->timeline->focus) {
		g_autofree char *wait_facts = focus_facts(context->timeline);

		figure_facts(figure, wait_facts, figure->theme->text);
	}
	figure_facts(figure, retitled && !stacked ? titled_facts : facts,
		     figure->theme->quiet_text);
	figure->y += 6;
}

static uint32_t
focus_tint(const struct theme *theme, const struct focus *focus)
{
	return colour_mix(theme->background,
			  theme->colours[focus->is_throttled ? COLOUR_THROTTLED : COLOUR_RUNNABLE],
			  FOCUS_TINT);
}

static struct box
focus_box(const struct draw_context *context, struct box row, struct range wait)
{
	row.x = context_x(context, wait.begin);
	row.width = context_x(context, wait.end) - row.x;
	return row;
}

static void
frame_queue(struct draw_context *context, struct queued part)
{
	for (size_t i = 0; i < context->timeline->cpu_count; i++) {
		if (context->timeline->cpus[i].cpu != part.cpu)
			continue;
		canvas_box(context->figure.canvas,
			   focus_box(context, context_find_row(context, ROW_CPU, i)->main,
				     part.range));
		canvas_paint(context->figure.canvas,
			     (struct paint){ .colour = context->figure.theme->text, .stroke = 2 },
			     NULL);
	}
}

/* Places the wait's label, if possible in one part of the wait, where it hides no migration. */
static struct box
label_box(const struct draw_context *context, double width)
{
	const struct focus *focus = context->timeline->focus;
	const struct box row = context_find_row(context, ROW_THREAD, 0)->main;

	for (size_t i = 0; i < focus->queues->len; i++) {
		const struct box part = focus_box(
			context, row, g_array_index(focus->queues, struct queued, i).range);

		if (part.width >= width + 2 * FOCUS_INSET)
			return part;
	}
	return focus_box(context, row, focus->range);
}

/* Frames what held the CPU, and says on the waiting thread's row how long that took. */
static void
draw_focus(struct draw_context *context)
{
	const struct timeline *timeline = context->timeline;
	const struct theme *theme = context->figure.theme;
	const struct pen pen = { { 12, true }, theme->text, ANCHOR_MIDDLE };
	g_autofree char *words = focus_text(timeline);
	const struct box row = label_box(context, font_width(pen.font, words));
	const double width = MIN(font_width(pen.font, words), row.width - 2 * FOCUS_INSET);

	/* The label hides the grid and the arrows behind it. */
	if (width > 0)
		canvas_fill_box(
			context->figure.canvas,
			(struct box){ row.x + (row.width - width) / 2, row.y, width, row.height },
			focus_tint(theme, timeline->focus));
	canvas_label(context->figure.canvas, pen, row.x + row.width / 2, row.y + row.height / 2,
		     width, words);
	for (size_t i = 0; i < timeline->focus->queues->len; i++)
		frame_queue(context, g_array_index(timeline->focus->queues, struct queued, i));
}

static void
draw_backdrop(struct draw_context *context, size_t first_row, struct box area)
{
	const struct timeline *timeline = context->timeline;
	const struct theme *theme = context->figure.theme;
	struct canvas *canvas = context->figure.canvas;
	g_autoptr(GArray) axis = axis_of_time(timeline->window.begin - timeline->origin,
					      timeline->length, timeline->hz, context->width);
	const struct box labels = { area.x, area.y - HEADING_HEIGHT, area.width, HEADING_HEIGHT };

	if (timeline->focus)
		canvas_fill_box(canvas, focus_box(context, area, timeline->focus->range),
				focus_tint(theme, timeline->focus));
	for (size_t i = first_row; i < context->places->len; i++) {
		struct row_layout *row = &g_array_index(context->places, struct row_layout, i);

		row->axis = labels;
		draw_row_background(context, row);
	}
	canvas_fill(canvas, theme->well, NULL);
	/* The first column title is short, so the last label may reach a little way towards it. */
	axis_label(canvas, axis, labels,
		   (struct box){ .x = MARGIN, .width = area.x + area.width + 24 - MARGIN },
		   theme->quiet_text);
	area.y -= 3;
	area.height += 3;
	axis_grid(canvas, axis, area, theme->grid);
}

static void
draw_panel(struct draw_context *context)
{
	const size_t first_row = context->places->len;
	const double top = context->figure.y + HEADING_HEIGHT, bottom = lay_out_rows(context, top);

	draw_backdrop(context, first_row,
		      (struct box){ context->left, top, context->width, bottom - top });
	draw_wakeup_stems(context);
	for (size_t i = first_row; i < context->places->len; i++) {
		context->row = &g_array_index(context->places, struct row_layout, i);
		draw_row(context, context->row);
	}
	draw_wakeup_ends(context);
	if (context->timeline->focus)
		draw_focus(context);
	context->figure.y = bottom + PANEL_GAP / 2.0;
	draw_state_legend(context);
}

static GString *
draw_within(const GPtrArray *timelines, const struct style *style, GArray *places,
	    size_t lane_bytes, GError **err)
{
	struct draw_context context = {
		.figure = figure_new(style),
		.left = left_margin(style),
		.width = timeline_plot_width(style),
		.detail = detail_for(timelines, timeline_plot_width(style), lane_bytes),
		.timelines = timelines,
		.places = places,
	};
	g_autoptr(Canvas) canvas = context.figure.canvas;
	g_autofree char *title = figure_name(timelines, style);
	g_autofree char *description = describe(timelines);

	figure_title(&context.figure, TITLE_FONT, title);
	for (; context.timeline_index < timelines->len; context.timeline_index++) {
		context.timeline = timeline_at(timelines, context.timeline_index);
		legend_end(&context.figure);
		write_panel_heading(&context, timelines->len > 1, style->title);
		draw_panel(&context);
	}
	draw_legend(&context);
	legend_end(&context.figure);
	return canvas_finish(canvas, context.figure.y + MARGIN / 2.0, title, description, err);
}

static size_t
size_limit(const GPtrArray *timelines, const struct style *style)
{
	double rows = 0;

	if (style->max_bytes)
		return style->max_bytes;

	for (size_t i = 0; i < timelines->len; i++) {
		const struct timeline *timeline = timeline_at(timelines, i);

		rows += (double)(timeline->cpu_count + timeline->row_count +
				 timeline->entity_count);
	}
	/* Rows get thinner as their number grows, so the limit grows more slowly than that. */
	return (size_t)(MAX_BYTES * MAX(pow(rows / BOUNDED_ROWS, 0.6), 1) *
			MAX((double)style->width / STYLE_DEFAULT_WIDTH, 1));
}

GString *
timelines_draw(const GPtrArray *timelines, const struct style *style, GArray *places, GError **err)
{
	const size_t limit = size_limit(timelines, style);
	g_autoptr(GArray) drawn = g_array_new(FALSE, FALSE, sizeof(struct row_layout));
	size_t lane_bytes = (size_t)((double)limit * LANE_PART);
	GString *svg = draw_within(timelines, style, drawn, lane_bytes, err);

	/* Sizes are only estimated, so a picture with very long names, say, needs another try. */
	while (svg && svg->len > limit && !style->text_as_paths && (lane_bytes /= 2) > limit / 16) {
		g_string_free(svg, TRUE);
		svg = draw_within(timelines, style, g_array_set_size(drawn, 0), lane_bytes, err);
	}
	if (places)
		g_array_append_vals(places, drawn->data, drawn->len);
	return svg;
}
