/* The plots of a table's points. */
#pragma once

#include "lib/analysis/analysis.h"
#include "lib/base/outfile.h"
#include "render/canvas.h"

struct plotting {
	const struct analysis_run *run; /* finished, and with points */
	struct style style;
	/* To compare it with another plot, give these. They may be 0 and NULL. */
	ticks least_length;	  /* of the time axis */
	const struct bins *other; /* whose values and counts the axes and shades also cover */
};

/* Sorts the points into the bins of one kind of plot. A histogram and a heat map have the same. */
struct bins *plot_bins(const struct plotting *plotting, enum plot_kind kind, GError **err);
/* Draws one of the analysis's plots from its bins, as an <svg> element. */
GString *plot_draw(const struct plotting *plotting, enum plot_kind kind, const struct bins *bins,
		   GError **err);
/* Adds each plot to the set as BASENAME*.svg, and its numbers as BASENAME*.data. */
bool plots_write(const struct plotting *plotting, const char *basename, struct outfile_set *outputs,
		 GError **err);
