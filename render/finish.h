/*
 * Turns what cairo wrote into an SVG that is fit to publish.
 *
 * cairo's SVG has no way to name a shape, so the canvas paints each in a colour that is really its
 * number. Here that number finds the shape's true paint and its tooltip, the path is rewritten in
 * about a sixth of the bytes, and real text goes on top.
 */
#pragma once

#include "render/canvas.h"

struct shape {
	struct paint paint;
	const char *tooltip; /* safe text, or NULL */
	bool is_text;	     /* outlines, which go on top and need more precision */
};

struct label {
	struct pen pen;
	double x, baseline;
	const char *text; /* safe */
};

struct drawing {
	const struct look *look;
	double height;
	const char *title, *description;
	GString *from_cairo;
	GArray *shapes, *labels;
};

GString *drawing_finish(const struct drawing *drawing, GError **err);
