#include "lib/analysis/timeline/lane.h"

/* A span that ends where the lane does touches the two steps after the last column. */
#define SPARE_STEPS 2

struct scale
scale_new(ticks begin, ticks length, unsigned columns)
{
	const __uint128_t places = (__uint128_t)columns * COLUMN;
	unsigned shift = 63;

	while ((places << shift) / MAX(length, 1) > INT64_MAX)
		shift--;
	/* Rounded up, so that a time on a column's edge does not fall just short of it. */
	return (struct scale){ begin, (uint64_t)((places << shift) / MAX(length, 1)) + 1, shift,
			       columns, COLUMN };
}

static void
admit_ink(struct lane *lane, unsigned ink)
{
	if (ink < lane->inks)
		return;
	lane->shares = g_renew(place *, lane->shares, ink + 1);
	while (lane->inks <= ink)
		lane->shares[lane->inks++] = NULL;
}

G_GNUC_NO_INLINE place *
lane_open_ink(struct lane *lane, const struct scale *scale, unsigned ink)
{
	admit_ink(lane, ink);
	lane->shares[ink] = g_new0(place, scale->columns + SPARE_STEPS);
	return lane->shares[ink];
}

struct piece *
lane_add_piece(struct lane *lane, unsigned ink, place from, place to)
{
	const struct piece piece = { .from = from, .to = to, .ink = (uint16_t)ink };

	admit_ink(lane, ink);
	if (!lane->pieces)
		lane->pieces = g_array_new(FALSE, FALSE, sizeof(piece));
	g_array_append_val(lane->pieces, piece);
	return &g_array_index(lane->pieces, struct piece, lane->pieces->len - 1);
}

void
lane_pour_lane(struct lane *lane, const struct scale *scale, const struct lane *from)
{
	for (size_t i = 0; i < lane_piece_count(from); i++)
		lane_pour(lane, scale, lane_piece(from, i)->ink, lane_piece(from, i)->from,
			  lane_piece(from, i)->to);
	for (unsigned ink = 0; ink < from->inks; ink++)
		for (place column = 0; from->shares[ink] && column < scale->columns; column++)
			lane_pour(lane, scale, ink, column * COLUMN,
				  column * COLUMN + MIN(from->shares[ink][column], COLUMN));
}

void
lane_finish(struct lane *lane, const struct scale *scale)
{
	for (unsigned ink = 0; ink < lane->inks; ink++)
		for (unsigned column = 1; lane->shares[ink] && column < scale->columns; column++)
			lane->shares[ink][column] += lane->shares[ink][column - 1];
}

void
lane_clear(struct lane *lane)
{
	for (unsigned ink = 0; ink < lane->inks; ink++)
		g_free(lane->shares[ink]);
	g_free(lane->shares);
	if (lane->pieces)
		g_array_unref(lane->pieces);
	*lane = (struct lane){ 0 };
}

double
lane_total(const struct lane *lane, const struct scale *scale, unsigned ink)
{
	double total = 0;

	if (ink >= lane->inks)
		return 0;
	for (unsigned column = 0; lane->shares[ink] && column < scale->columns; column++)
		total += (double)lane->shares[ink][column];
	for (size_t i = 0; i < lane_piece_count(lane); i++)
		if (lane_piece(lane, i)->ink == ink)
			total += (double)(lane_piece(lane, i)->to - lane_piece(lane, i)->from);
	return total / COLUMN;
}

double
lane_peak(const struct lane *lane, const struct scale *scale)
{
	place peak = 0;

	for (unsigned column = 0; column < scale->columns; column++) {
		place sum = 0;

		for (unsigned ink = 0; ink < lane->inks; ink++)
			sum += lane->shares[ink] ? lane->shares[ink][column] : 0;
		peak = MAX(peak, sum);
	}
	return (double)peak / COLUMN;
}
