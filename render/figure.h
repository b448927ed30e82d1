/* Every figure has a margin, a heading and a legend. */
#pragma once

#include "render/canvas.h"

#define MARGIN 16
#define BODY_FONT ((struct font){ .size = 11 })
#define NAME_FONT ((struct font){ .size = 12 })
#define TITLE_FONT ((struct font){ .size = 17, .bold = true })
#define PANEL_FONT ((struct font){ .size = 13, .bold = true })
#define SEPARATOR " · "

/* A figure lays its parts out one under another, between the margins. */
struct figure {
	struct canvas *canvas;
	const struct theme *theme;
	double right;	/* where the margin begins */
	double x, y;	/* where the next thing goes; x is for a legend's entries */
	double indent;	/* of a legend's lines */
	bool in_legend; /* the current line has a legend entry */
};

/* Starts a figure on a new canvas, which the caller frees. */
struct figure figure_new(const struct style *style);
/* Writes a title, on a few lines if it is long, and moves below it. */
void figure_title(struct figure *figure, struct font font, const char *text);
/* Writes facts that are joined by SEPARATOR, and breaks long lines between them. */
void figure_facts(struct figure *figure, const char *text, uint32_t colour);

/* Starts a legend whose lines begin at `indent`. */
void legend_begin(struct figure *figure, double indent);
/* Adds an entry to the legend, and returns the box in which to draw its symbol. */
struct box legend_add(struct figure *figure, double symbol_width, const char *text);
/* Moves below the legend. Does nothing if it has no entries. */
void legend_end(struct figure *figure);
