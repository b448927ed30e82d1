#include "render/canvas.h"

#include <math.h>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "render/svg.h"
#include "render/svg_path.h"

/*
 * cairo makes the paths, and paints nothing. Its own SVG cannot name a shape, takes six times the
 * bytes, and is all held in memory until the end.
 */
struct canvas {
	cairo_t *cairo;
	GStringChunk *strings;
	GString *path;
	cairo_status_t status; /* the last error in copying a path */
	struct drawing drawing;
};

/* Letters keep their true shapes, since a picture may be shown at any size. */
static void
disable_hinting(cairo_t *cairo)
{
	cairo_font_options_t *options = cairo_font_options_create();

	cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
	cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
	cairo_set_font_options(cairo, options);
	cairo_font_options_destroy(options);
}

struct canvas *
canvas_new(const struct style *style)
{
	struct canvas *canvas = g_new0(struct canvas, 1);
	cairo_surface_t *surface = cairo_recording_surface_create(CAIRO_CONTENT_ALPHA, NULL);

	canvas->drawing = (struct drawing){
		.style = style,
		.shapes = g_array_new(FALSE, FALSE, sizeof(struct shape)),
		.labels = g_array_new(FALSE, FALSE, sizeof(struct label)),
	};
	canvas->strings = g_string_chunk_new(4096);
	canvas->path = g_string_new(NULL);
	canvas->cairo = cairo_create(surface);
	cairo_surface_destroy(surface);
	disable_hinting(canvas->cairo);
	return canvas;
}

void
canvas_free(struct canvas *canvas)
{
	cairo_destroy(canvas->cairo);
	g_string_chunk_free(canvas->strings);
	g_string_free(canvas->path, TRUE);
	g_array_unref(canvas->drawing.shapes);
	g_array_unref(canvas->drawing.labels);
	g_free(canvas);
}

void
canvas_move(struct canvas *canvas, double x, double y)
{
	cairo_move_to(canvas->cairo, x, y);
}

void
canvas_line(struct canvas *canvas, double x, double y)
{
	cairo_line_to(canvas->cairo, x, y);
}

void
canvas_close(struct canvas *canvas)
{
	cairo_close_path(canvas->cairo);
}

void
canvas_box(struct canvas *canvas, struct box box)
{
	cairo_rectangle(canvas->cairo, box.x, box.y, box.width, box.height);
}

void
canvas_polygon(struct canvas *canvas, double x, double y, const double (*corners)[2], size_t count)
{
	canvas_move(canvas, x + corners[0][0], y + corners[0][1]);
	for (size_t i = 1; i < count; i++)
		canvas_line(canvas, x + corners[i][0], y + corners[i][1]);
	canvas_close(canvas);
}

void
canvas_circle(struct canvas *canvas, double x, double y, double radius)
{
	cairo_new_sub_path(canvas->cairo);
	cairo_arc(canvas->cairo, x, y, radius, 0, 2 * G_PI);
	cairo_close_path(canvas->cairo);
}

static bool
has_area(cairo_t *cairo)
{
	double left, top, right, bottom;

	cairo_path_extents(cairo, &left, &top, &right, &bottom);
	return left < right && top < bottom;
}

/* Adds the current path as a shape, and clears it. */
static void
add_shape(struct canvas *canvas, struct shape shape)
{
	if (shape.paint.stroke > 0 || has_area(canvas->cairo)) {
		cairo_path_t *path = cairo_copy_path(canvas->cairo);

		if (path->status != CAIRO_STATUS_SUCCESS)
			canvas->status = path->status;
		append_compact_path(g_string_truncate(canvas->path, 0), path,
				    shape.is_text ? 2 : 1);
		cairo_path_destroy(path);
		shape.path = g_string_chunk_insert(canvas->strings, canvas->path->str);
		g_array_append_val(canvas->drawing.shapes, shape);
		canvas->drawing.has_hatch |= shape.paint.hatched;
	}
	cairo_new_path(canvas->cairo);
}

void
canvas_paint(struct canvas *canvas, struct paint paint, const char *tooltip)
{
	if (!cairo_has_current_point(canvas->cairo))
		return;

	g_autofree char *safe = tooltip ? text_safe(tooltip) : NULL;

	add_shape(canvas,
		  (struct shape){
			  .paint = paint,
			  .tooltip = safe ? g_string_chunk_insert(canvas->strings, safe) : NULL,
		  });
}

void
canvas_fill(struct canvas *canvas, uint32_t colour, const char *tooltip)
{
	canvas_paint(canvas, (struct paint){ .colour = colour }, tooltip);
}

void
canvas_fill_box(struct canvas *canvas, struct box box, uint32_t colour)
{
	canvas_box(canvas, box);
	canvas_fill(canvas, colour, NULL);
}

static void
outline_label(struct canvas *canvas, const struct label *label)
{
	cairo_t *cairo = canvas->cairo;
	cairo_text_extents_t extents;

	cairo_select_font_face(cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
			       label->pen.font.bold ? CAIRO_FONT_WEIGHT_BOLD
						    : CAIRO_FONT_WEIGHT_NORMAL);
	cairo_set_font_size(cairo, label->pen.font.size);
	cairo_text_extents(cairo, label->text, &extents);
	cairo_move_to(cairo, label->x - extents.x_advance * (int)label->pen.anchor / 2,
		      label->baseline);
	cairo_text_path(cairo, label->text);
	add_shape(canvas, (struct shape){ .paint.colour = label->pen.colour,
					  .tooltip = label->text,
					  .is_text = true });
}

double
canvas_label(struct canvas *canvas, struct pen pen, double x, double y, double room,
	     const char *text)
{
	g_autofree char *fitted = font_fit(pen.font, text, room);

	if (!fitted || !*fitted)
		return 0;

	const struct label label = { pen, x, round(y + pen.font.size * FONT_BASELINE),
				     g_string_chunk_insert(canvas->strings, fitted) };

	g_array_append_val(canvas->drawing.labels, label);
	return font_width(pen.font, fitted);
}

GString *
canvas_finish(struct canvas *canvas, double height, const char *title, const char *description,
	      GError **err)
{
	struct drawing *drawing = &canvas->drawing;

	drawing->height = ceil(height);
	drawing->title = title;
	drawing->description = description;
	if (drawing->style->text_as_paths) {
		for (size_t i = 0; i < drawing->labels->len; i++)
			outline_label(canvas, &g_array_index(drawing->labels, struct label, i));
		g_array_set_size(drawing->labels, 0);
	}

	const cairo_status_t status = canvas->status ? canvas->status : cairo_status(canvas->cairo);

	if (status == CAIRO_STATUS_SUCCESS)
		return drawing_to_svg(drawing, err);
	return fail_null(err, "cannot draw: %s", cairo_status_to_string(status));
}
