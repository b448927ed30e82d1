/* Values in time, however many: what does not fit in memory goes to a scratch file. */
#pragma once

#include "lib/base/ticks.h"

struct point {
	ticks time;
	uint64_t value;
};

typedef struct series Series;
typedef void (*points_func)(void *self, const struct point *, size_t count);

struct series *series_new(void);
void series_free(struct series *series);
void series_clear(struct series *series);
/* A failure is kept for the functions below. */
void series_add(struct series *series, ticks time, uint64_t value);
uint64_t series_count(const struct series *series);

/* Hands over every point, in the order that they were added, some at a time. */
bool series_each(struct series *series, points_func on_points, void *self, GError **err);
/* The sum of the two middle values, exactly: twice the median. 0 if there are none. */
bool series_middles(struct series *series, bool is_signed, __int128_t *sum, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, series_free)
