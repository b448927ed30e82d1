/*
 * A lane holds any number of spans in memory that follows its columns, and loses none of their
 * time. A span at least one column wide is kept whole, as a piece. Narrower ones are summed, by
 * colour, into the columns that they touch:
 *
 *	spans    |aaaaaaaaaaa|b|c|b|  |c|bbbbbbbbbb|
 *	columns  |    :    :    :    :    :    :    :
 *	lane     |piece a    | b, c shares |piece b  |
 *
 * No piece fits inside a column, so what pieces leave free of a column is a single stretch. A
 * drawing stacks the column's shares in that stretch, and area is then time everywhere.
 */
#pragma once

#include "lib/base/ticks.h"
#include "lib/base/wide.h"

/* A place along a lane, in columns, as a fixed-point number. */
typedef int64_t place;

#define PLACE_BITS 32
#define COLUMN ((place)1 << PLACE_BITS)

struct scale {
	ticks begin;
	uint64_t multiplier; /* places per tick, times two to the power of `shift` */
	unsigned shift;
	unsigned columns;
	place least_piece; /* COLUMN, unless narrower spans are to be kept whole too */
};

struct piece {
	place from, to;
	struct range whole; /* may reach beyond the lane */
	/* Interned and not yet safe to print; either may be NULL. Each kind of lane says more. */
	const char *name, *id;
	uint16_t cpu;
	uint16_t colour_index;
	float level; /* in a lane of a quantity, what its shares would be; else 0 */
};

/* A zeroed struct is an empty lane. */
struct lane {
	GArray *pieces; /* in the order in which they end; NULL if there are none */
	/*
	 * For each colour NULL, or each column's share, where COLUMN is all of it. Until
	 * lane_finish() each holds its difference from the column before, so a span of any length
	 * costs the same.
	 */
	place **shares;
	unsigned colours;
	place *known; /* of a quantity, how much of each column its shares are of; or NULL */
};

/* Makes the scale of so many columns for a length of time. */
struct scale scale_new(ticks begin, ticks length, unsigned columns);

/* Returns how wide a length of time is. */
static inline place
scale_length(const struct scale *scale, ticks length)
{
	return (place)wide_shift(wide_multiply(length, scale->multiplier), scale->shift & 63);
}

/* Returns the place of a time that the scale covers. */
static inline place
scale_place(const struct scale *scale, ticks time)
{
	return scale_length(scale, time - scale->begin);
}

/* Makes room for the shares of a colour, and returns them. */
place *lane_open_colour(struct lane *lane, const struct scale *scale, unsigned colour_index);

/* A column of a scale that has at least one tick to a column. */
struct lane_column {
	size_t index;
	struct range range; /* all of it but a tick at either edge */
};

/* Returns the column that a time lies in. */
struct lane_column scale_column(const struct scale *scale, ticks time);

/* Returns the shares of a colour, as differences. */
static inline place *
lane_steps(struct lane *lane, const struct scale *scale, unsigned colour_index)
{
	place *steps = G_LIKELY(colour_index < lane->colours) ? lane->shares[colour_index] : NULL;

	return G_LIKELY(steps) ? steps : lane_open_colour(lane, scale, colour_index);
}

/* Adds to one column's share. */
static inline void
lane_add_share(struct lane *lane, const struct scale *scale, unsigned colour_index, size_t column,
	       place share)
{
	place *steps = lane_steps(lane, scale, colour_index);

	steps[column] += share;
	steps[column + 1] -= share;
}

/* Adds to the shares, however wide the span is, so spans may overlap. */
static inline void
lane_accumulate(struct lane *lane, const struct scale *scale, unsigned colour_index, place from,
		place to)
{
	place *steps = lane_steps(lane, scale, colour_index);

	steps[from >> PLACE_BITS] += COLUMN - (from & (COLUMN - 1));
	steps[(from >> PLACE_BITS) + 1] += from & (COLUMN - 1);
	steps[to >> PLACE_BITS] -= COLUMN - (to & (COLUMN - 1));
	steps[(to >> PLACE_BITS) + 1] -= to & (COLUMN - 1);
}

/* Adds a piece, and returns it for the caller to describe. */
struct piece *lane_add_piece(struct lane *lane, unsigned colour_index, place from, place to);

/* Returns the new piece, for the caller to describe, or NULL if the span was too narrow. */
static inline struct piece *
lane_add(struct lane *lane, const struct scale *scale, unsigned colour_index, struct range seen)
{
	const place from = scale_place(scale, seen.begin), to = scale_place(scale, seen.end);

	if (to - from >= scale->least_piece)
		return lane_add_piece(lane, colour_index, from, to);
	lane_accumulate(lane, scale, colour_index, from, to);
	return NULL;
}

/* Adds all of a finished lane to the shares of one that is not yet finished. */
void lane_accumulate_lane(struct lane *lane, const struct scale *scale, const struct lane *from);
/* Turns the differences into shares, after the last span. */
void lane_finish(struct lane *lane, const struct scale *scale);
/* Frees what the lane holds, and leaves it empty. */
void lane_clear(struct lane *lane);

/* Counts the pieces. */
static inline size_t
lane_piece_count(const struct lane *lane)
{
	return lane->pieces ? lane->pieces->len : 0;
}

/* Returns one of them. */
static inline const struct piece *
lane_piece(const struct lane *lane, size_t index)
{
	return &g_array_index(lane->pieces, struct piece, index);
}

/* Whether nothing has been added. */
static inline bool
lane_is_empty(const struct lane *lane)
{
	return lane->colours == 0;
}

/* Returns how much of a finished lane has this colour, in columns. */
double lane_total(const struct lane *lane, const struct scale *scale, unsigned colour_index);
/* Returns the most that the shares of any one column add up to. */
double lane_peak(const struct lane *lane, const struct scale *scale);
