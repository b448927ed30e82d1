#include "render/timeline/grid.h"

static double *
shares_of(struct grid *grid, unsigned ink)
{
	if (!grid->shares[ink])
		grid->shares[ink] = g_new0(double, grid->cells);
	return grid->shares[ink];
}

static void
take_piece(struct grid *grid, const struct piece *piece)
{
	for (size_t cell = (size_t)(piece->from / grid->cell_width); cell < grid->cells; cell++) {
		const place from = (place)cell * grid->cell_width, to = from + grid->cell_width;

		if (from >= piece->to)
			break;
		if (!grid_keeps(grid, piece))
			shares_of(grid, piece->ink)[cell] +=
				(double)(MIN(to, piece->to) - MAX(from, piece->from)) /
				(double)grid->cell_width;
		else if (piece->from <= from)
			grid->free_from[cell] = MAX(grid->free_from[cell], MIN(to, piece->to));
		else
			grid->free_to[cell] = MIN(grid->free_to[cell], piece->from);
	}
}

void
grid_init(struct grid *grid, const struct lane *lane, unsigned columns, unsigned merge)
{
	const size_t cells = (columns + merge - 1) / merge;

	*grid = (struct grid){
		.cells = cells,
		.cell_width = merge * COLUMN,
		.shares = g_new0(double *, lane->inks),
		.inks = lane->inks,
		.free_from = g_new(place, cells),
		.free_to = g_new(place, cells),
	};
	for (size_t cell = 0; cell < cells; cell++) {
		grid->free_from[cell] = (place)cell * grid->cell_width;
		grid->free_to[cell] = MIN((place)(cell + 1) * grid->cell_width, columns * COLUMN);
	}
	for (unsigned ink = 0; ink < lane->inks; ink++)
		for (unsigned column = 0; lane->shares[ink] && column < columns; column++)
			shares_of(grid, ink)[column / merge] +=
				(double)lane->shares[ink][column] / (double)grid->cell_width;
	for (size_t i = 0; i < lane_piece_count(lane); i++)
		take_piece(grid, lane_piece(lane, i));
}

void
grid_clear(struct grid *grid)
{
	for (unsigned ink = 0; ink < grid->inks; ink++)
		g_free(grid->shares[ink]);
	g_free(grid->shares);
	g_free(grid->free_from);
	g_free(grid->free_to);
}
