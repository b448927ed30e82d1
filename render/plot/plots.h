/* The plots of a table's points. */
#pragma once

#include "lib/analysis/analysis.h"
#include "render/canvas.h"

struct plotting {
	const struct analysis_run *run; /* finished, and with points */
	struct style style;
};

/* Draws one of the analysis's plots, as an <svg> element. */
GString *plot_draw(const struct plotting *plotting, enum plot_kind kind, GError **err);
/* Writes each plot as BASENAME*.svg, and its numbers as BASENAME*.data. */
bool plots_save(const struct plotting *plotting, const char *basename, GError **err);
