#include "lib/analysis/aggregate/binning.h"

#include <math.h>

/* Over a wider range than this, a decade gets three buckets in place of six. */
#define FINE_RANGE 1e5

static double
value_of(const struct bins *bins, const struct point *point)
{
	if (bins->points->is_signed)
		return (double)(int64_t)point->value;
	return (double)(bins->points->are_durations ? ticks_to_ns(point->value, bins->hz)
						    : point->value);
}

static size_t
column_of(const struct bins *bins, const struct point *point)
{
	const ticks offset =
		CLAMP(point->time, bins->time.begin, bins->time.end) - bins->time.begin;
	const double part = (double)offset / (double)MAX(range_length(bins->time), 1);

	return MIN((size_t)(part * (double)bins->column_count), bins->column_count - 1);
}

static void
fill_columns(void *self, const struct point *points, size_t count)
{
	const struct bins *bins = self;

	for (const struct point *point = points; point < points + count; point++) {
		struct column_of_values *column = &bins->columns[column_of(bins, point)];

		column->last = value_of(bins, point);
		column->min = column->count ? MIN(column->min, column->last) : column->last;
		column->max = column->count ? MAX(column->max, column->last) : column->last;
		column->sum += column->last;
		column->count++;
	}
}

static void
widen(double *least, double *most, const struct bins *bins)
{
	for (size_t i = 0; i < bins->column_count; i++) {
		*least = bins->columns[i].count ? MIN(*least, bins->columns[i].min) : *least;
		*most = MAX(*most, bins->columns[i].max);
	}
}

static void
choose_edges(const struct bins *bins, const struct bins *other)
{
	static const double fine[] = { 1, 1.5, 2, 3, 5, 7 }, coarse[] = { 1, 2, 5 };
	double least = INFINITY, most = 1;

	widen(&least, &most, bins);
	if (other)
		widen(&least, &most, other);
	least = MIN(least, most);

	const bool is_fine = most < MAX(least, 1) * FINE_RANGE && least >= 10;
	const size_t steps = is_fine ? G_N_ELEMENTS(fine) : G_N_ELEMENTS(coarse);
	double edge = 0, decade = 1;

	for (size_t step = 0; edge <= most; step++) {
		const double next = (is_fine ? fine : coarse)[step % steps] * decade;

		if (next > least)
			g_array_append_val(bins->edges, edge);
		edge = next;
		decade *= step % steps == steps - 1 ? 10 : 1;
	}
	g_array_append_val(bins->edges, edge);
}

static size_t
bucket_of(const struct bins *bins, double value)
{
	const double *edges = &g_array_index(bins->edges, double, 0);
	size_t bucket = 0;

	for (size_t left = bins_bucket_count(bins); left > 1; left -= left / 2)
		bucket += edges[bucket + left / 2] <= value ? left / 2 : 0;
	return bucket;
}

static void
fill_buckets(void *self, const struct point *points, size_t count)
{
	const struct bins *bins = self;

	for (const struct point *point = points; point < points + count; point++) {
		const size_t bucket = bucket_of(bins, value_of(bins, point));

		bins->counts[column_of(bins, point) * bins_bucket_count(bins) + bucket]++;
		bins->totals[bucket]++;
	}
}

struct bins *
bins_new(const struct points *points, struct range time, uint64_t hz, size_t columns,
	 const struct bins *other, GError **err)
{
	g_autoptr(Bins) bins = g_new0(struct bins, 1);

	*bins = (struct bins){
		.points = points,
		.time = time,
		.hz = hz,
		.column_count = columns,
		.columns = g_new0(struct column_of_values, columns),
		.edges = g_array_new(FALSE, FALSE, sizeof(double)),
	};
	if (!series_each(points->series, fill_columns, bins, err))
		return NULL;
	if (!points->are_durations)
		return g_steal_pointer(&bins);
	choose_edges(bins, other);
	bins->counts = g_new0(uint64_t, columns * bins_bucket_count(bins));
	bins->totals = g_new0(uint64_t, bins_bucket_count(bins));
	return series_each(points->series, fill_buckets, bins, err) ? g_steal_pointer(&bins) : NULL;
}

void
bins_free(struct bins *bins)
{
	g_free(bins->columns);
	g_array_unref(bins->edges);
	g_free(bins->counts);
	g_free(bins->totals);
	g_free(bins);
}
