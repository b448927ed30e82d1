/*
 * Each plot turns a plain struct into an <svg> element in the timeline's style. Plots draw what
 * they are given, so the caller does the binning: plot_width() columns at most, and a few dozen
 * buckets. A plot with nothing in it still has its frame, and says that it is empty.
 */
#pragma once

#include "render/canvas.h"

enum plot_unit {
	PLOT_NUMBERS,
	PLOT_NANOSECONDS,
	PLOT_CYCLES,
};

/* A plot's captions may be any bytes. The style's title, if it has one, replaces `title`. */
struct plot_captions {
	const char *title;
	const char *facts;  /* the line under it, as facts joined by " · "; may be NULL */
	const char *value;  /* what is measured, such as "wait" */
	const char *things; /* what is counted, such as "waits" */
	enum plot_unit unit;
};

/* The columns divide this time evenly. `start` counts from the trace's first event. */
struct plot_time {
	ticks start, length;
	uint64_t hz;
};

struct value_column {
	uint64_t count; /* 0 leaves the column empty */
	double min, mean, max;
	double last; /* needed only if the plot holds its values */
};

/* A value plot draws a line through the means, in a band from each minimum to each maximum. */
struct value_plot {
	struct plot_captions words;
	struct plot_time time;
	const struct value_column *columns;
	size_t column_count;
	bool holds; /* a value lasts until the next, as a variable's does, so they are joined */
};

/* Buckets are drawn equally wide: even edges give a linear scale, and doubling ones a log scale. */
struct plot_buckets {
	const double *edges; /* count + 1 of them, rising */
	size_t count;
};

/* A histogram points out such values as the median. */
struct landmark {
	const char *name;
	double value;
};

struct histogram_plot {
	struct plot_captions words;
	struct plot_buckets buckets;
	const uint64_t *counts;		  /* for each bucket */
	const struct landmark *landmarks; /* rising; may be NULL */
	size_t landmark_count;
	const uint64_t *other_counts; /* of a plot on the same axes; may be NULL */
};

/* A heat map counts the values in each bucket and stretch of time. About 100 columns look best. */
struct heat_map {
	struct plot_captions words;
	struct plot_time time;
	struct plot_buckets buckets;
	size_t column_count;
	const uint64_t *counts;	      /* counts[column * buckets.count + bucket] */
	const uint64_t *other_counts; /* of a map with the same shades; may be NULL */
};

/* Returns the length in pixels of a plot's horizontal axis. */
unsigned plot_width(const struct style *style);

/* Draws values against time, as an <svg> element. */
GString *value_plot_draw(const struct value_plot *plot, const struct style *style, GError **err);
/* Draws a bar for each bucket, as an <svg> element. */
GString *histogram_draw(const struct histogram_plot *plot, const struct style *style, GError **err);
/* Draws a shaded cell for each bucket and column, as an <svg> element. */
GString *heat_map_draw(const struct heat_map *map, const struct style *style, GError **err);
