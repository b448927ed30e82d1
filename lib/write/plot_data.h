/*
 * These functions save a plot's numbers as gnuplot reads them: columns between spaces, under a #
 * heading. Times count from `first`, the trace's first event.
 */
#pragma once

#include "lib/analysis/aggregate/binning.h"

/* Saves the numbers of a plot of values against time. */
bool save_point_data(const char *path, const struct bins *bins, ticks first, GError **err);
/* Saves the count in each bucket. */
bool save_histogram_data(const char *path, const struct bins *bins, ticks first, GError **err);
/* Saves the count in each bucket and stretch of time. */
bool save_heat_map_data(const char *path, const struct bins *bins, ticks first, GError **err);
