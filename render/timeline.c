#include "render/timeline.h"

#include <math.h>

#include "render/axis.h"
#include "render/timeline/arrows.h"
#include "render/timeline/detail.h"
#include "render/timeline/layout.h"
#include "render/timeline/legend.h"
#include "render/timeline/rows.h"
#include "render/timeline/words.h"

/* A picture of up to BOUNDED_ROWS rows, at the default width, is never larger. */
#define MAX_BYTES 480000
#define BOUNDED_ROWS 32
/* What lanes get of that at the first try; labels, marks and arrows need the rest. */
#define LANE_PART 0.7
#define PANEL_GAP 14
#define FOCUS_TINT 0.14
#define FOCUS_INSET 6

static unsigned
right_margin(const struct look *look)
{
	return (look->width >= 900   ? FIGURE_COLUMNS
		: look->width >= 700 ? 2
				     : 1) *
		       FIGURE_WIDTH +
	       MARGIN;
}

static unsigned
left_margin(const struct look *look)
{
	const unsigned least = CLAMP(look->width * 17 / 100, 136, 260);

	/* So that the axis can be halved twice into whole pixels. */
	return least + (look->width - right_margin(look) - least) % 4;
}

unsigned
timeline_plot_width(const struct look *look)
{
	return look->width - left_margin(look) - right_margin(look);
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

	g_autofree char *subject = subject_words(timeline->rows[0].name, timeline->rows[0].id);
	g_autofree char *wait = focus_words(timeline);

	return g_strdup_printf("%s: %s %s", timeline->name, subject, wait);
}

static char *
figure_name(const GPtrArray *timelines, const struct look *look)
{
	if (look->title)
		return g_strdup(look->title);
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
write_panel_heading(struct sheet *sheet, bool stacked, bool retitled)
{
	struct figure *figure = &sheet->figure;
	g_autofree char *title = panel_title(sheet->timeline);
	g_autofree char *facts = timeline_facts(sheet->timeline);
	g_autofree char *titled_facts = g_strconcat(title, SEPARATOR, facts, NULL);

	if (stacked) {
		figure->y += PANEL_GAP / 2.0;
		figure_title(figure, PANEL_FONT, title);
	}
	if (sheet->timeline->focus) {
		g_autofree char *story = focus_facts(sheet->timeline);

		figure_facts(figure, story, figure->theme->text);
	}
	figure_facts(figure, retitled && !stacked ? titled_facts : facts,
		     figure->theme->quiet_text);
	figure->y += 6;
}

static uint32_t
focus_tint(const struct theme *theme)
{
	return colour_mix(theme->paper, theme->inks[INK_WAITING], FOCUS_TINT);
}

static struct box
focus_box(const struct sheet *sheet, struct box row, struct range wait)
{
	row.x = sheet_x(sheet, wait.begin);
	row.width = sheet_x(sheet, wait.end) - row.x;
	return row;
}

static void
frame_queue(struct sheet *sheet, struct queued part)
{
	for (size_t i = 0; i < sheet->timeline->cpu_count; i++) {
		if (sheet->timeline->cpus[i].cpu != part.cpu)
			continue;
		canvas_box(sheet->figure.canvas,
			   focus_box(sheet, sheet_find_row(sheet, ROW_CPU, i)->main, part.range));
		canvas_paint(sheet->figure.canvas,
			     (struct paint){ .colour = sheet->figure.theme->text, .stroke = 2 },
			     NULL);
	}
}

/* A part of the wait that has room for the label is best, as the label then hides no migration. */
static struct box
label_box(const struct sheet *sheet, double width)
{
	const struct focus *focus = sheet->timeline->focus;
	const struct box row = sheet_find_row(sheet, ROW_THREAD, 0)->main;

	for (size_t i = 0; i < focus->queues->len; i++) {
		const struct box part =
			focus_box(sheet, row, g_array_index(focus->queues, struct queued, i).range);

		if (part.width >= width + 2 * FOCUS_INSET)
			return part;
	}
	return focus_box(sheet, row, focus->range);
}

/* Frames what held the CPU, and says on the waiting thread's row how long that took. */
static void
draw_focus(struct sheet *sheet)
{
	const struct timeline *timeline = sheet->timeline;
	const struct theme *theme = sheet->figure.theme;
	const struct pen pen = { { 12, true }, theme->text, ANCHOR_MIDDLE };
	g_autofree char *words = focus_words(timeline);
	const struct box row = label_box(sheet, font_width(pen.font, words));
	const double width = MIN(font_width(pen.font, words), row.width - 2 * FOCUS_INSET);

	/* The label hides the grid and the arrows behind it. */
	if (width > 0)
		canvas_fill_box(
			sheet->figure.canvas,
			(struct box){ row.x + (row.width - width) / 2, row.y, width, row.height },
			focus_tint(theme));
	canvas_label(sheet->figure.canvas, pen, row.x + row.width / 2, row.y + row.height / 2,
		     width, words);
	for (size_t i = 0; i < timeline->focus->queues->len; i++)
		frame_queue(sheet, g_array_index(timeline->focus->queues, struct queued, i));
}

static void
draw_backdrop(struct sheet *sheet, size_t first_row, struct box area)
{
	const struct timeline *timeline = sheet->timeline;
	const struct theme *theme = sheet->figure.theme;
	struct canvas *canvas = sheet->figure.canvas;
	g_autoptr(GArray) axis = axis_of_time(timeline->window.begin - timeline->origin,
					      timeline->length, timeline->hz, sheet->width);
	const struct box labels = { area.x, area.y - HEADING_HEIGHT, area.width, HEADING_HEIGHT };

	if (timeline->focus)
		canvas_fill_box(canvas, focus_box(sheet, area, timeline->focus->range),
				focus_tint(theme));
	for (size_t i = first_row; i < sheet->places->len; i++) {
		struct row_place *row = &g_array_index(sheet->places, struct row_place, i);

		row->axis = labels;
		draw_row_background(sheet, row);
	}
	canvas_paint(canvas, (struct paint){ .colour = theme->well }, NULL);
	/* The first column title is short, so the last label may reach a little way towards it. */
	axis_label(canvas, axis, labels,
		   (struct box){ .x = MARGIN, .width = area.x + area.width + 24 - MARGIN },
		   theme->quiet_text);
	area.y -= 3;
	area.height += 3;
	axis_grid(canvas, axis, area, theme->grid);
}

static void
draw_panel(struct sheet *sheet)
{
	const size_t first_row = sheet->places->len;
	const double top = sheet->figure.y + HEADING_HEIGHT, bottom = lay_out_rows(sheet, top);

	draw_backdrop(sheet, first_row,
		      (struct box){ sheet->left, top, sheet->width, bottom - top });
	draw_wakeup_stems(sheet);
	for (size_t i = first_row; i < sheet->places->len; i++) {
		sheet->row = &g_array_index(sheet->places, struct row_place, i);
		draw_row(sheet, sheet->row);
	}
	draw_wakeup_ends(sheet);
	if (sheet->timeline->focus)
		draw_focus(sheet);
	sheet->figure.y = bottom + PANEL_GAP / 2.0;
	draw_state_legend(sheet);
}

static GString *
draw_within(const GPtrArray *timelines, const struct look *look, GArray *places, size_t lane_bytes,
	    GError **err)
{
	struct sheet sheet = {
		.figure = figure_new(look),
		.left = left_margin(look),
		.width = timeline_plot_width(look),
		.detail = detail_for(timelines, timeline_plot_width(look), lane_bytes),
		.places = places,
	};
	g_autoptr(Canvas) canvas = sheet.figure.canvas;
	g_autofree char *title = figure_name(timelines, look);
	g_autofree char *description = describe(timelines);

	figure_title(&sheet.figure, TITLE_FONT, title);
	for (; sheet.timeline_index < timelines->len; sheet.timeline_index++) {
		sheet.timeline = timeline_at(timelines, sheet.timeline_index);
		legend_end(&sheet.figure);
		write_panel_heading(&sheet, timelines->len > 1, look->title);
		draw_panel(&sheet);
	}
	draw_legend(&sheet);
	legend_end(&sheet.figure);
	return canvas_finish(canvas, sheet.figure.y + MARGIN / 2.0, title, description, err);
}

static size_t
size_limit(const GPtrArray *timelines, const struct look *look)
{
	double rows = 0;

	if (look->max_bytes)
		return look->max_bytes;

	for (size_t i = 0; i < timelines->len; i++) {
		const struct timeline *timeline = timeline_at(timelines, i);

		rows += (double)(timeline->cpu_count + timeline->row_count +
				 timeline->entity_count);
	}
	/* More rows are thinner too, so they need less than their number suggests. */
	return (size_t)(MAX_BYTES * MAX(pow(rows / BOUNDED_ROWS, 0.6), 1) *
			MAX((double)look->width / LOOK_DEFAULT_WIDTH, 1));
}

GString *
timelines_draw(const GPtrArray *timelines, const struct look *look, GArray *places, GError **err)
{
	const size_t limit = size_limit(timelines, look);
	g_autoptr(GArray) drawn = g_array_new(FALSE, FALSE, sizeof(struct row_place));
	size_t lane_bytes = (size_t)((double)limit * LANE_PART);
	GString *svg = draw_within(timelines, look, drawn, lane_bytes, err);

	/* Sizes are only estimated, so a picture with very long names, say, needs another try. */
	while (svg && svg->len > limit && !look->text_as_paths && (lane_bytes /= 2) > limit / 16) {
		g_string_free(svg, TRUE);
		svg = draw_within(timelines, look, g_array_set_size(drawn, 0), lane_bytes, err);
	}
	if (places)
		g_array_append_vals(places, drawn->data, drawn->len);
	return svg;
}
