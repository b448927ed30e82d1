/* A series summed into the columns and buckets that a plot has room for. */
#pragma once

#include "lib/analysis/aggregate/series.h"

#define MAX_NOTABLE_VALUES 3

/* The values behind a table. */
struct points {
	struct series *series;
	bool is_signed;
	bool are_durations; /* in ticks */
	/*
	 * The table's figures for all of the points, such as the median, for a plot to point out.
	 */
	struct notable_value {
		const char *name; /* NULL after the last */
		ticks value;
	} notable[MAX_NOTABLE_VALUES];
};

struct column_of_values {
	uint64_t count;
	double min, sum, max, last;
};

/* Durations are in nanoseconds here, or in cycles without a frequency. */
typedef struct bins {
	const struct points *points;
	struct range time;
	uint64_t hz;
	size_t column_count;
	struct column_of_values *columns;
	/* Of durations only: round edges on a log scale, one more than there are buckets. */
	GArray *edges;
	uint64_t *counts; /* for each column, for each bucket */
	uint64_t *totals; /* for each bucket */
} Bins;

/*
 * Sums the points into columns of equal time, and durations into buckets too. The buckets also
 * cover the values of `other`, which may be NULL.
 */
struct bins *bins_new(const struct points *points, struct range time, uint64_t hz, size_t columns,
		      const struct bins *other, GError **err);
/* Frees the bins. */
void bins_free(struct bins *bins);

/* Counts the buckets, which only durations have. */
static inline size_t
bins_bucket_count(const struct bins *bins)
{
	return bins->edges->len - 1;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bins, bins_free)
