/* This module writes a drawing as SVG: shapes with tooltips, and real text on top. */
#pragma once

#include "render/canvas.h"

struct shape {
	struct paint paint;
	const char *path;    /* SVG path data */
	const char *tooltip; /* safe text, or NULL */
	bool is_text;	     /* outlines, which go on top and need more precision */
};

struct label {
	struct pen pen;
	double x, baseline;
	const char *text; /* safe */
};

struct drawing {
	const struct style *style;
	double height;
	const char *title, *description;
	GArray *shapes, *labels;
	bool has_hatch; /* some shape is hatched */
};

/* Returns the drawing as an <svg> element, or NULL with an error. */
GString *drawing_to_svg(const struct drawing *drawing, GError **err);
