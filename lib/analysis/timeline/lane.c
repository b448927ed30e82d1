#include "lib/analysis/timeline/lane.h"

#include "lib/base/wide.h"

/* A span that ends where the lane does touches the two steps after the last column. */
#define SPARE_STEPS 2

struct scale
scale_new(ticks begin, ticks length, unsigned columns)
{
	const uint64_t places = (uint64_t)columns * COLUMN;
	unsigned shift = 64;
	struct wide multiplier;

	do
		multiplier =
			wide_divide(wide_multiply(places, UINT64_C(1) << --shift), MAX(length, 1));
	while (multiplier.high || multiplier.low > INT64_MAX);
	/* Rounded up, so that a time on a column's edge does not fall just short of it. */
	return (struct scale){ begin, multiplier.low + 1, shift, columns, COLUMN };
}

static ticks
edge_of(const struct scale *scale, size_t column)
{
	const struct wide places =
		wide_multiply(column * (uint64_t)COLUMN, UINT64_C(1) << scale->shift);

	return scale->begin + wide_divide(places, scale->multiplier).low;
}

struct lane_column
scale_column(const struct scale *scale, ticks time)
{
	const size_t index = (size_t)(scale_place(scale, time) >> PLACE_BITS);

	return (struct lane_column){ index,
				     { edge_of(scale, index) + 1, edge_of(scale, index + 1) } };
}

static void
admit_colour(struct lane *lane, unsigned colour_index)
{
	if (colour_index < lane->colours)
		return;
	lane->shares = g_renew(place *, lane->shares, colour_index + 1);
	while (lane->colours <= colour_index)
		lane->shares[lane->colours++] = NULL;
}

G_GNUC_NO_INLINE place *
lane_open_colour(struct lane *lane, const struct scale *scale, unsigned colour_index)
{
	admit_colour(lane, colour_index);
	lane->shares[colour_index] = g_new0(place, scale->columns + SPARE_STEPS);
	return lane->shares[colour_index];
}

struct piece *
lane_add_piece(struct lane *lane, unsigned colour_index, place from, place to)
{
	const struct piece piece = { .from = from,
				     .to = to,
				     .colour_index = (uint16_t)colour_index };

	admit_colour(lane, colour_index);
	if (!lane->pieces)
		lane->pieces = g_array_new(FALSE, FALSE, sizeof(piece));
	g_array_append_val(lane->pieces, piece);
	return &g_array_index(lane->pieces, struct piece, lane->pieces->len - 1);
}

void
lane_accumulate_lane(struct lane *lane, const struct scale *scale, const struct lane *from)
{
	for (size_t i = 0; i < lane_piece_count(from); i++)
		lane_accumulate(lane, scale, lane_piece(from, i)->colour_index,
				lane_piece(from, i)->from, lane_piece(from, i)->to);
	for (unsigned colour_index = 0; colour_index < from->colours; colour_index++)
		for (place column = 0; from->shares[colour_index] && column < scale->columns;
		     column++)
			lane_accumulate(lane, scale, colour_index, column * COLUMN,
					column * COLUMN +
						MIN(from->shares[colour_index][column], COLUMN));
}

void
lane_finish(struct lane *lane, const struct scale *scale)
{
	for (unsigned colour_index = 0; colour_index < lane->colours; colour_index++)
		for (unsigned column = 1; lane->shares[colour_index] && column < scale->columns;
		     column++)
			lane->shares[colour_index][column] +=
				lane->shares[colour_index][column - 1];
}

void
lane_clear(struct lane *lane)
{
	for (unsigned colour_index = 0; colour_index < lane->colours; colour_index++)
		g_free(lane->shares[colour_index]);
	g_free(lane->shares);
	g_free(lane->known);
	if (lane->pieces)
		g_array_unref(lane->pieces);
	*lane = (struct lane){ 0 };
}

double
lane_total(const struct lane *lane, const struct scale *scale, unsigned colour_index)
{
	double total = 0;

	if (colour_index >= lane->colours)
		return 0;
	for (unsigned column = 0; lane->shares[colour_index] && column < scale->columns; column++)
		total += (double)lane->shares[colour_index][column];
	for (size_t i = 0; i < lane_piece_count(lane); i++)
		if (lane_piece(lane, i)->colour_index == colour_index)
			total += (double)(lane_piece(lane, i)->to - lane_piece(lane, i)->from);
	return total / COLUMN;
}

double
lane_peak(const struct lane *lane, const struct scale *scale)
{
	place peak = 0;

	for (unsigned column = 0; column < scale->columns; column++) {
		place sum = 0;

		for (unsigned colour_index = 0; colour_index < lane->colours; colour_index++)
			sum += lane->shares[colour_index] ? lane->shares[colour_index][column] : 0;
		peak = MAX(peak, sum);
	}
	return (double)peak / COLUMN;
}
