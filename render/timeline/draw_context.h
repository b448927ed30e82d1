/* All code that draws a timeline shares this state. */
#pragma once

#include "render/figure.h"
#include "render/timeline.h"

/* A blocked thread's bar is this much of a waiting one's depth. */
#define BLOCKED_DEPTH 0.5
/* This makes time in the kernel a paler shade of any thread's colour. */
#define KERNEL_TRANSPARENCY 0.45

/* A legend explains these features, besides colours and marks. */
enum feature {
	FEATURE_SUBPIXEL = 1 << 0,
	FEATURE_ASLEEP = 1 << 1,
	FEATURE_WAKEUP = 1 << 2,
	FEATURE_INTERRUPT_WAKEUP = 1 << 3,
};

/* The detail limits what is drawn, so that the file's size follows its pixels. */
struct detail {
	unsigned merge;	       /* this many of the timeline's columns are drawn as one */
	unsigned coarse_merge; /* the same for CPUs and entities, which have the most colours */
	double tooltip_width;  /* a piece this wide, in pixels, has a tooltip of its own */
};

struct draw_context {
	struct figure figure;
	double left, width; /* of the time axis */
	struct detail detail;
	const GPtrArray *timelines;
	const struct timeline *timeline; /* the one being drawn */
	size_t timeline_index;
	GArray *places;
	struct row_layout *row;		   /* the one being drawn */
	uint32_t colours, marks, features; /* those drawn so far, as bits */
};

/* Returns the x coordinate of a place on the timeline's scale. */
static inline double
context_x_of_place(const struct draw_context *context, place at)
{
	return context->left +
	       (double)at / COLUMN * context->width / context->timeline->scale.columns;
}

/* Returns the x coordinate of a time, which is clamped to the window. */
static inline double
context_x(const struct draw_context *context, ticks time)
{
	const struct timeline *timeline = context->timeline;

	time = CLAMP(time, timeline->window.begin, timeline->window.end);
	return context_x_of_place(context, scale_place(&timeline->scale, time));
}

/* Returns the RGB value of a colour index, from the theme or from a statemap's states. */
static inline uint32_t
context_colour(const struct draw_context *context, unsigned colour_index)
{
	if (colour_index < COLOUR_STATE)
		return context->figure.theme->colours[colour_index];

	const struct state_colour *state = &context->timeline->states[colour_index - COLOUR_STATE];

	return state->has_colour
		       ? state->rgb
		       : context->figure.theme
				 ->colours[(colour_index - COLOUR_STATE) % THREAD_COLOURS];
}

/* Returns the paint for a colour index: unknown time is hatched, and kernel time translucent. */
static inline struct paint
context_paint(const struct draw_context *context, unsigned colour_index)
{
	return (struct paint){ .colour = context_colour(context, colour_index),
			       .hatched = colour_index == COLOUR_UNKNOWN,
			       .transparency =
				       colour_index == COLOUR_KERNEL ? KERNEL_TRANSPARENCY : 0 };
}

/* Returns where a row of the current timeline lies, or NULL if it has no such row. */
static inline const struct row_layout *
context_find_row(const struct draw_context *context, enum row_kind kind, size_t index)
{
	for (size_t i = 0; i < context->places->len; i++) {
		const struct row_layout *row =
			&g_array_index(context->places, struct row_layout, i);

		if (row->timeline == context->timeline_index && row->kind == kind &&
		    row->index == index)
			return row;
	}
	return NULL;
}
