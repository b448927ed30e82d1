/* Timelines as a picture. */
#pragma once

#include "lib/analysis/timeline/timeline.h"
#include "render/canvas.h"

enum row_kind {
	ROW_ALL_CPUS,
	ROW_CPU,
	ROW_QUEUE,
	ROW_THREAD,
	ROW_ENTITY,
	ROW_COUNTER,
	ROW_MARKS,
};

#define ROW_BANDS (3 + SECTION_DEPTHS)

/* A lane, and how it is painted. */
struct band {
	const struct lane *lane;
	struct box box;
	const char *subject; /* whom tooltips are about where a piece does not say; may be NULL */
	double full;	     /* the shares that fill the box's height; 0 means one column's worth */
	bool coarse;	     /* it is a CPU's or an entity's: see struct detail */
	bool hangs;	     /* from the top, where others stand on the foot */
	bool overlaps;	     /* shares may lie within a piece */
	bool low_unknown;    /* so that a row with little known is not all hatching */
	bool labelled;	     /* pieces bear their names */
	bool shows_brief;    /* a tick stands for what is too little to see */
};

/* Where a row was drawn. Every box spans the time axis, from its start to its end. */
struct row_place {
	size_t timeline, index; /* `index` is into that timeline's array for this kind */
	enum row_kind kind;
	struct box axis; /* where its panel has the labels of time */
	struct box whole;
	struct box main;  /* slices, running, states or a level, standing on the box's foot */
	struct box extra; /* a CPU's interrupts, or a thread's stalls, which hang; may be flat */
	struct band
		bands[ROW_BANDS]; /* as painted, in order, empty ones too; subjects are interned */
	size_t band_count;
};

/* The pixels that the time axis has, and so the columns to ask timelines_build() for. */
unsigned timeline_plot_width(const struct style *style);

/*
 * Draws what timelines_build() made, one under another, as an <svg> element. `places` is NULL, or
 * an array of struct row_place to add to. theme_get() has the colour of each ink.
 */
GString *timelines_draw(const GPtrArray *timelines, const struct style *style, GArray *places,
			GError **err);
