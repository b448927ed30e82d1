/*
 * These functions write a plot's numbers as gnuplot reads them: columns between spaces, under a #
 * heading. Times count from `first`, the trace's first event.
 */
#pragma once

#include "lib/analysis/aggregate/binning.h"
#include "lib/base/outfile.h"

/* Writes the numbers of a plot of values against time. */
bool write_point_data(struct outfile *file, const struct bins *bins, ticks first, GError **err);
/* Writes the count in each bucket. */
bool write_histogram_data(struct outfile *file, const struct bins *bins, ticks first, GError **err);
/* Writes the count in each bucket and stretch of time. */
bool write_heat_map_data(struct outfile *file, const struct bins *bins, ticks first, GError **err);
