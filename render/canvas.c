#include "render/canvas.h"

#include <cairo-svg.h>
#include <math.h>

#include "lib/base/error.h"
#include "lib/base/put.h"
#include "lib/base/text.h"
#include "render/finish.h"

/* A figure's height is known only at its end. cairo's coordinates reach about twice this far. */
#define SURFACE_HEIGHT 4000000

struct canvas {
	cairo_surface_t *surface;
	cairo_t *cairo;
	GStringChunk *strings;
	struct drawing drawing;
};

static cairo_status_t
collect(void *out, const unsigned char *bytes, unsigned size)
{
	append_bytes(out, bytes, size);
	return CAIRO_STATUS_SUCCESS;
}

struct canvas *
canvas_new(const struct look *look)
{
	struct canvas *canvas = g_new(struct canvas, 1);

	canvas->drawing = (struct drawing){
		.look = look,
		.from_cairo = g_string_new(NULL),
		.shapes = g_array_new(FALSE, FALSE, sizeof(struct shape)),
		.labels = g_array_new(FALSE, FALSE, sizeof(struct label)),
	};
	canvas->strings = g_string_chunk_new(4096);
	canvas->surface = cairo_svg_surface_create_for_stream(collect, canvas->drawing.from_cairo,
							      look->width, SURFACE_HEIGHT);
	canvas->cairo = cairo_create(canvas->surface);
	return canvas;
}

void
canvas_free(struct canvas *canvas)
{
	cairo_destroy(canvas->cairo);
	cairo_surface_destroy(canvas->surface);
	g_string_chunk_free(canvas->strings);
	g_string_free(canvas->drawing.from_cairo, TRUE);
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
canvas_circle(struct canvas *canvas, double x, double y, double radius)
{
	cairo_new_sub_path(canvas->cairo);
	cairo_arc(canvas->cairo, x, y, radius, 0, 2 * G_PI);
	cairo_close_path(canvas->cairo);
}

static void
add_shape(struct canvas *canvas, struct shape shape)
{
	const unsigned number = canvas->drawing.shapes->len;

	g_array_append_val(canvas->drawing.shapes, shape);
	cairo_set_source_rgb(canvas->cairo, (number >> 16) / 255.0, (number >> 8 & 0xff) / 255.0,
			     (number & 0xff) / 255.0);
	if (shape.paint.stroke > 0)
		cairo_stroke(canvas->cairo);
	else
		cairo_fill(canvas->cairo);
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
canvas_fill_box(struct canvas *canvas, struct box box, uint32_t colour)
{
	canvas_box(canvas, box);
	canvas_paint(canvas, (struct paint){ .colour = colour }, NULL);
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
	add_shape(canvas, (struct shape){ { .colour = label->pen.colour }, label->text, true });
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
	if (drawing->look->text_as_paths) {
		for (size_t i = 0; i < drawing->labels->len; i++)
			outline_label(canvas, &g_array_index(drawing->labels, struct label, i));
		g_array_set_size(drawing->labels, 0);
	}

	cairo_status_t status = cairo_status(canvas->cairo);

	cairo_surface_finish(canvas->surface);
	if (status == CAIRO_STATUS_SUCCESS)
		status = cairo_surface_status(canvas->surface);
	if (status == CAIRO_STATUS_SUCCESS)
		return drawing_finish(drawing, err);
	error_set(err, ERROR_FAILED, "cannot draw: %s", cairo_status_to_string(status));
	return NULL;
}
