/* The numbers behind a plot: columns between spaces under a # heading, as gnuplot reads them. */
#pragma once

#include "lib/analysis/aggregate/binning.h"

/* Times count from `first`, the trace's first event. */
bool save_point_data(const char *path, const struct bins *bins, ticks first, GError **err);
bool save_histogram_data(const char *path, const struct bins *bins, ticks first, GError **err);
bool save_heat_map_data(const char *path, const struct bins *bins, ticks first, GError **err);
