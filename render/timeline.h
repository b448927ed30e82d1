/* This module draws timelines as a picture. */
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

/* A band is a lane with the box and the manner in which it is painted. */
struct band {
	const struct lane *lane;
	struct box box;
	const char *subject; /* names what has no name of its own in tooltips; may be NULL */
	double full;	     /* the shares that fill the box's height; 0 means one column's worth */
	bool coarse;	     /* it is a CPU's or an entity's: see struct detail */
	bool hangs;	     /* it grows from the box's top, and not from its foot */
	bool overlaps;	     /* shares may lie within a piece */
	bool low_unknown;    /* unknown time is drawn low, so that hatching fills no row */
	bool labelled;	     /* pieces show their names */
	bool shows_subpixel; /* a short line marks time that is too little to see */
};

/* This says where a row was drawn. Every box spans the whole time axis. */
struct row_layout {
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

/* Returns the time axis's length in pixels, which is how many columns a timeline needs. */
unsigned timeline_plot_width(const struct style *style);

/*
 * Draws the timelines one under another, as an <svg> element. `places` is NULL, or an array to
 * which each row's struct row_layout is added.
 */
GString *timelines_draw(const GPtrArray *timelines, const struct style *style, GArray *places,
			GError **err);
