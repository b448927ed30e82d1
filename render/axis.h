/* This module chooses an axis's ticks, and labels them. */
#pragma once

#include "lib/base/ticks.h"
#include "render/canvas.h"

#define AXIS_FONT ((struct font){ .size = 11 })
#define QUANTITY_PREFIXES 7

struct axis_tick {
	double at; /* from 0 at the axis's start to 1 at its end */
	char text[48];
};

/*
 * Returns an array of struct axis_tick at round values, as many as fit in `pixels`. Time starts
 * `start` after the trace's first event, so each label is a value for -i.
 */
GArray *axis_of_time(ticks start, ticks length, uint64_t hz, double pixels);

struct time_unit {
	uint64_t size; /* in nanoseconds, or cycles */
	const char *name;
};

/* Returns the largest unit, up to seconds or Gcycles, of which the value is at least one. */
struct time_unit time_unit_for(uint64_t value, bool is_time);

/* Rounds `least` up to 1, 2 or 5 times a power of ten. */
double round_step(double least);

/* Centres a label on each tick along `span`, at its middle height, but never outside `limits`. */
void axis_label(struct canvas *canvas, const GArray *axis, struct box span, struct box limits,
		uint32_t colour);
/* Draws a vertical line through `area` at each tick. */
void axis_grid(struct canvas *canvas, const GArray *axis, struct box area, uint32_t colour);

/* Appends " k", " M" and so on, or nothing for 0. `thousands` is below QUANTITY_PREFIXES. */
void append_prefix(GString *out, size_t thousands);
/* Formats a value to three digits, with k, M, G and so on. The caller frees the text. */
char *quantity_text(double value);
