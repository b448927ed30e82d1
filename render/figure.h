/* What every figure has: a margin, a heading and a legend. */
#pragma once

#include "render/canvas.h"

#define MARGIN 16
#define BODY_FONT ((struct font){ .size = 11 })
#define NAME_FONT ((struct font){ .size = 12 })
#define TITLE_FONT ((struct font){ .size = 17, .bold = true })
#define PANEL_FONT ((struct font){ .size = 13, .bold = true })
#define SEPARATOR " · "

/* Things laid out one under another, between the margins. */
struct figure {
	struct canvas *canvas;
	const struct theme *theme;
	double right;	/* where the margin begins */
	double x, y;	/* where the next thing goes; x is for a legend's entries */
	double indent;	/* of a legend's lines */
	bool in_legend; /* on a line that has an entry */
};

/* The caller frees the canvas. */
struct figure figure_new(const struct style *style);
void figure_title(struct figure *figure, struct font font, const char *text);
/* Facts joined by SEPARATOR, where lines are broken if they must be. */
void figure_facts(struct figure *figure, const char *text, uint32_t colour);

/* A legend: begin at `indent`, add entries, and end it. Each entry gives the box for its symbol. */
void legend_begin(struct figure *figure, double indent);
struct box legend_add(struct figure *figure, double symbol_width, const char *text);
/* Does nothing if there are no entries. */
void legend_end(struct figure *figure);
