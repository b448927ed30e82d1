/* Values in time, however many: what does not fit in memory goes to a scratch file. */
#pragma once

#include "lib/base/ticks.h"
#include "lib/base/wide.h"

struct point {
	ticks time;
	uint64_t value;
};

typedef struct series Series;
typedef void (*points_func)(void *self, const struct point *, size_t count);

/* Makes an empty series. */
struct series *series_new(void);
/* Frees the series and its scratch file. */
void series_free(struct series *series);
/* Removes every point. */
void series_clear(struct series *series);
/* Adds a point. If the scratch file fails, series_each() reports it. */
void series_add(struct series *series, ticks time, uint64_t value);
/* Counts the points. */
uint64_t series_count(const struct series *series);

/* Calls on_points with every point, in batches, in the order that they were added. */
bool series_each(struct series *series, points_func on_points, void *self, GError **err);
/* Sets *sum to the two middle values added, which is twice the median; 0 if there are none. */
bool series_middles(struct series *series, bool is_signed, struct wide *sum, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, series_free)
