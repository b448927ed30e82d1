/* A lane at the resolution that it is drawn at, where several of its columns may be one cell. */
#pragma once

#include "lib/analysis/timeline/lane.h"

struct grid {
	size_t cells;
	place cell_width;
	/* For each ink NULL, or each cell's share in cells, with the pieces narrower than one. */
	double **shares;
	unsigned colours;
	place *free_from, *free_to; /* the stretch of each cell that pieces leave free */
};

void grid_init(struct grid *grid, const struct lane *lane, unsigned columns, unsigned merge);
void grid_clear(struct grid *grid);

static inline bool
grid_keeps(const struct grid *grid, const struct piece *piece)
{
	return piece->to - piece->from >= grid->cell_width;
}
