/* Paints a lane into a box, so that each ink's area is its time. */
#pragma once

#include "render/timeline/sheet.h"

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

void band_paint(struct sheet *sheet, const struct band *band);
