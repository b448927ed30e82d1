/*
 * A drawing on its way to SVG. Trace a path, then fill or stroke it; add labels at any time, and
 * they go on top. Units are pixels, kept to a tenth. Every string may be any bytes at all.
 */
#pragma once

#include "render/font.h"
#include "render/theme.h"

/* What every figure can be asked. */
struct style {
	unsigned width; /* in pixels, from STYLE_MIN_WIDTH to STYLE_MAX_WIDTH */
	enum theme_name theme;
	bool text_as_paths;
	const char *title;   /* NULL lets the figure choose */
	size_t max_bytes;    /* that a timeline should keep within; 0 lets it choose */
	const char *command; /* that made it; may be NULL */
};

#define STYLE_DEFAULT_WIDTH 1200
#define STYLE_MIN_WIDTH 480
#define STYLE_MAX_WIDTH 16000

struct box {
	double x, y, width, height;
};

struct paint {
	uint32_t colour;
	double transparency; /* 0 is opaque */
	bool hatched;	     /* in the theme's COLOUR_UNKNOWN, instead of the colour */
	double stroke;	     /* the line's width; 0 fills instead */
	bool dashed;
};

enum anchor {
	ANCHOR_START,
	ANCHOR_MIDDLE,
	ANCHOR_END
};

struct pen {
	struct font font;
	uint32_t colour;
	enum anchor anchor;
};

typedef struct canvas Canvas;

struct canvas *canvas_new(const struct style *style);
void canvas_free(struct canvas *canvas);

void canvas_move(struct canvas *canvas, double x, double y);
void canvas_line(struct canvas *canvas, double x, double y);
void canvas_close(struct canvas *canvas);
void canvas_box(struct canvas *canvas, struct box box);
/* The corners count from x and y. */
void canvas_polygon(struct canvas *canvas, double x, double y, const double (*corners)[2],
		    size_t count);
void canvas_circle(struct canvas *canvas, double x, double y, double radius);
/* Uses up the path, if there is one. The tooltip may be NULL. */
void canvas_paint(struct canvas *canvas, struct paint paint, const char *tooltip);
void canvas_fill_box(struct canvas *canvas, struct box box, uint32_t colour);

/* `y` is the middle of the line. Returns the width taken, at most `room`; 0 if nothing fitted. */
double canvas_label(struct canvas *canvas, struct pen pen, double x, double y, double room,
		    const char *text);

/* One <svg> element, which can be saved or put inside an HTML page. Call it once. */
GString *canvas_finish(struct canvas *canvas, double height, const char *title,
		       const char *description, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Canvas, canvas_free)
