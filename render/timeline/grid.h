/* A grid is a lane at the resolution of the drawing, where several columns may form one cell. */
#pragma once

#include "lib/analysis/timeline/lane.h"

struct grid {
	size_t cells;
	place cell_width;
	/* Each colour has NULL, or its share of each cell, which includes narrower pieces. */
	double **shares;
	unsigned colours;
	place *free_from, *free_to; /* the stretch of each cell that pieces leave free */
};

/* Sums a lane into cells of `merge` columns each. */
void grid_init(struct grid *grid, const struct lane *lane, unsigned columns, unsigned merge);
/* Frees what grid_init() allocated. */
void grid_clear(struct grid *grid);

/* Returns whether a piece is wide enough to be drawn by itself, and not summed into cells. */
static inline bool
grid_keeps(const struct grid *grid, const struct piece *piece)
{
	return piece->to - piece->from >= grid->cell_width;
}
