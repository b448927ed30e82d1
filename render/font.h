/*
 * This module measures text. An SVG is shown in whichever font its reader has, so no installed font
 * is consulted: each character gets its width in the widest font that FONT_FAMILIES may select.
 * Text then fits everywhere, and the same trace gives the same bytes everywhere.
 */
#pragma once

#include <stdbool.h>

#define FONT_FAMILIES "Helvetica,Arial,'Liberation Sans','DejaVu Sans',sans-serif"
/* The baseline lies this many ems below the middle of a line of text. */
#define FONT_BASELINE 0.35

struct font {
	double size;
	bool bold;
};

/* Returns the width in pixels of any bytes, as text_safe() would show them. */
double font_width(struct font font, const char *text);
/*
 * Returns the text made safe, and cut with an ellipsis if it is wider than `room`. Returns NULL if
 * too little would be left.
 */
char *font_fit(struct font font, const char *text, double room);
