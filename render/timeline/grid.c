#include "render/timeline/grid.h"

#include "lib/analysis/timeline/timeline.h"

static double *
shares_of(struct grid *grid, unsigned colour_index)
{
	if (!grid->shares[colour_index])
		grid->shares[colour_index] = g_new0(double, grid->cells);
	return grid->shares[colour_index];
}

static void
take_piece(struct grid *grid, const struct piece *piece)
{
	for (size_t cell = (size_t)(piece->from / grid->cell_width); cell < grid->cells; cell++) {
		const place from = (place)cell * grid->cell_width, to = from + grid->cell_width;

		if (from >= piece->to)
			break;
		if (!grid_keeps(grid, piece))
			shares_of(grid, piece->colour_index)[cell] +=
				(double)(MIN(to, piece->to) - MAX(from, piece->from)) /
				(double)grid->cell_width * (piece->level > 0 ? piece->level : 1);
		else if (piece->from <= from)
			grid->free_from[cell] = MAX(grid->free_from[cell], MIN(to, piece->to));
		else
			grid->free_to[cell] = MIN(grid->free_to[cell], piece->from);
	}
}

/* Where a quantity is known for only part of a cell, the mean of that part stands for the cell. */
static void
spread_known(struct grid *grid, const struct lane *lane, unsigned columns)
{
	g_autofree place *known = g_new0(place, grid->cells);
	const place width = grid->cell_width;

	for (unsigned column = 0; lane->known && column < columns; column++)
		known[column * COLUMN / width] += lane->known[column];
	for (size_t i = 0; i < lane_piece_count(lane); i++) {
		const struct piece *piece = lane_piece(lane, i);

		for (place cell = piece->from / width;
		     !grid_keeps(grid, piece) && cell * width < piece->to &&
		     cell < (place)grid->cells;
		     cell++)
			known[cell] +=
				MIN((cell + 1) * width, piece->to) - MAX(cell * width, piece->from);
	}
	for (size_t cell = 0; cell < grid->cells; cell++)
		if (known[cell])
			grid->shares[COLOUR_FREQUENCY][cell] *=
				(double)(grid->free_to[cell] - grid->free_from[cell]) /
				(double)known[cell];
}

void
grid_init(struct grid *grid, const struct lane *lane, unsigned columns, unsigned merge)
{
	const size_t cells = (columns + merge - 1) / merge;

	*grid = (struct grid){
		.cells = cells,
		.cell_width = merge * COLUMN,
		.shares = g_new0(double *, lane->colours),
		.colours = lane->colours,
		.free_from = g_new(place, cells),
		.free_to = g_new(place, cells),
	};
	for (size_t cell = 0; cell < cells; cell++) {
		grid->free_from[cell] = (place)cell * grid->cell_width;
		grid->free_to[cell] = MIN((place)(cell + 1) * grid->cell_width, columns * COLUMN);
	}
	for (unsigned colour_index = 0; colour_index < lane->colours; colour_index++) {
		double *cell = lane->shares[colour_index] ? shares_of(grid, colour_index) : NULL;

		for (unsigned first = 0; cell && first < columns; first += merge, cell++)
			for (unsigned column = first; column < MIN(first + merge, columns);
			     column++)
				*cell += (double)lane->shares[colour_index][column] /
					 (double)grid->cell_width;
	}
	for (size_t i = 0; i < lane_piece_count(lane); i++)
		take_piece(grid, lane_piece(lane, i));
	if (lane->colours > COLOUR_FREQUENCY && grid->shares[COLOUR_FREQUENCY])
		spread_known(grid, lane, columns);
}

void
grid_clear(struct grid *grid)
{
	for (unsigned colour_index = 0; colour_index < grid->colours; colour_index++)
		g_free(grid->shares[colour_index]);
	g_free(grid->shares);
	g_free(grid->free_from);
	g_free(grid->free_to);
}
