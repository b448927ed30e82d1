/*
 * A canvas collects a drawing for SVG. Build a path, then fill or stroke it; labels may be added at
 * any time, and they go on top. Units are pixels, kept to a tenth. Every string may be any bytes.
 */
#pragma once

#include "render/font.h"
#include "render/theme.h"

/* Every figure takes these options. */
struct style {
	unsigned width; /* in pixels, from STYLE_MIN_WIDTH to STYLE_MAX_WIDTH */
	enum theme_name theme;
	bool text_as_paths;
	bool has_long_names; /* so a timeline leaves more room for them */
	const char *title;   /* NULL lets the figure choose */
	size_t max_bytes;    /* the size limit of a timeline; 0 lets it choose */
	const char *command; /* the command line that made it; may be NULL */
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

/* Creates an empty canvas of the style's width. */
struct canvas *canvas_new(const struct style *style);
/* Frees the canvas and its drawing. */
void canvas_free(struct canvas *canvas);

/* Starts a new subpath at this point. */
void canvas_move(struct canvas *canvas, double x, double y);
/* Extends the path with a line to this point. */
void canvas_line(struct canvas *canvas, double x, double y);
/* Joins the subpath to its start. */
void canvas_close(struct canvas *canvas);
/* Adds a rectangle to the path. */
void canvas_box(struct canvas *canvas, struct box box);
/* Adds a polygon to the path. Its corners are relative to x and y. */
void canvas_polygon(struct canvas *canvas, double x, double y, const double (*corners)[2],
		    size_t count);
/* Adds a circle to the path. */
void canvas_circle(struct canvas *canvas, double x, double y, double radius);
/* Fills or strokes the path, if there is one, and clears it. The tooltip may be NULL. */
void canvas_paint(struct canvas *canvas, struct paint paint, const char *tooltip);
/* Does the same with a plain colour. */
void canvas_fill(struct canvas *canvas, uint32_t colour, const char *tooltip);
/* Fills a rectangle with one colour. */
void canvas_fill_box(struct canvas *canvas, struct box box, uint32_t colour);

/*
 * Adds a line of text whose middle is at `y`. Returns its width, which is at most `room`, or 0 if
 * nothing fitted.
 */
double canvas_label(struct canvas *canvas, struct pen pen, double x, double y, double room,
		    const char *text);

/* Returns the drawing as one <svg> element, to save or to put in an HTML page. Call it once. */
GString *canvas_finish(struct canvas *canvas, double height, const char *title,
		       const char *description, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Canvas, canvas_free)
