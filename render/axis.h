/* Where an axis has its ticks, and what they say. */
#pragma once

#include "lib/base/ticks.h"
#include "render/canvas.h"

#define AXIS_FONT ((struct font){ .size = 11 })

struct tick {
	double at; /* from 0 at the axis's start to 1 at its end */
	char text[48];
};

/*
 * An array of struct tick at round values, as many as have room in `pixels`.
 * Time starts `start` after the trace's first event, so each label is a value for -i.
 */
GArray *axis_of_time(ticks start, ticks length, uint64_t hz, double pixels);

struct time_unit {
	uint64_t size; /* in nanoseconds, or cycles */
	const char *name;
};

/* The largest, up to seconds or Gcycles, of which the value is at least one. */
struct time_unit time_unit_for(uint64_t value, bool is_time);

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
double round_step(double least);

/* Labels centred on their ticks along `span`, at its middle height, and never outside `limits`. */
void axis_label(struct canvas *canvas, const GArray *axis, struct box span, struct box limits,
		uint32_t colour);
/* A vertical line through `area` at each tick. */
void axis_grid(struct canvas *canvas, const GArray *axis, struct box area, uint32_t colour);

/* To three figures, with k, M, G and so on. */
char *quantity_text(double value);
