/*
 * How much room text takes. An SVG is shown in whichever font its reader has, so no font on this
 * machine is asked: each character is given its width in the widest font that FONT_FAMILIES may
 * come to. Text then fits everywhere, and the same trace gives the same bytes everywhere.
 */
#pragma once

#include <stdbool.h>

#define FONT_FAMILIES "Helvetica,Arial,'Liberation Sans','DejaVu Sans',sans-serif"
/* From the middle of a line of text down to its baseline, in ems. */
#define FONT_BASELINE 0.35

struct font {
	double size;
	bool bold;
};

/* Any bytes, as text_safe() would show them. */
double font_width(struct font font, const char *text);
/* Safe text, cut short with an ellipsis if need be; NULL if too little of it would be left. */
char *font_fit(struct font font, const char *text, double room);
