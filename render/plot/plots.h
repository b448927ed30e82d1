/* The plots of a table's points. */
#pragma once

#include "cmd/cli.h"
#include "lib/analysis/analysis.h"
#include "render/canvas.h"

struct plotting {
	const struct query *query;
	const struct analysis *analysis;
	const struct table *table; /* its answer */
	const struct points *points;
	const char *variable; /* NULL if the question has none */
	struct style style;
};

/* One of the question's plots, as an <svg> element. */
GString *plot_draw(const struct plotting *plotting, enum plot_kind kind, GError **err);
/* What -p writes: each plot as BASENAME*.svg, and its numbers as BASENAME*.data. */
bool plots_save(const struct plotting *plotting, const char *basename, GError **err);
