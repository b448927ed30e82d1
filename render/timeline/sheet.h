/* What the parts of the timeline's drawing share. */
#pragma once

#include "render/figure.h"
#include "render/timeline.h"

/* A blocked thread's bar is this much of a waiting one's depth. */
#define BLOCKED_DEPTH 0.5
/* So that time in the kernel is a paler shade of any thread's colour. */
#define KERNEL_TRANSPARENCY 0.45

/* What a legend explains, besides inks and marks. */
enum feature {
	FEATURE_BRIEF = 1 << 0,
	FEATURE_ASLEEP = 1 << 1,
	FEATURE_WAKEUP = 1 << 2,
	FEATURE_INTERRUPT_WAKEUP = 1 << 3,
};

/* How much is drawn, so that the file's size follows its pixels. */
struct detail {
	unsigned merge;	       /* this many of the timeline's columns are drawn as one */
	unsigned coarse_merge; /* the same for CPUs and entities, whose many inks cost the most */
	double tooltip_width;  /* a piece this wide, in pixels, has a tooltip of its own */
};

struct sheet {
	struct figure figure;
	double left, width; /* of the time axis */
	struct detail detail;
	const struct timeline *timeline; /* the one in hand */
	size_t timeline_index;
	GArray *places;
	struct row_place *row;		/* the one in hand */
	uint32_t inks, marks, features; /* that have been drawn, as bits */
};

static inline double
sheet_x_of_place(const struct sheet *sheet, place at)
{
	return sheet->left + (double)at / COLUMN * sheet->width / sheet->timeline->scale.columns;
}

/* Times outside the window come to its edges. */
static inline double
sheet_x(const struct sheet *sheet, ticks time)
{
	const struct timeline *timeline = sheet->timeline;

	time = CLAMP(time, timeline->window.begin, timeline->window.end);
	return sheet_x_of_place(sheet, scale_place(&timeline->scale, time));
}

static inline uint32_t
sheet_colour(const struct sheet *sheet, unsigned ink)
{
	if (ink < INK_STATE)
		return sheet->figure.theme->inks[ink];

	const struct state_ink *state = &sheet->timeline->states[ink - INK_STATE];

	return state->has_colour ? state->rgb
				 : sheet->figure.theme->inks[(ink - INK_STATE) % THREAD_COLOURS];
}

static inline struct paint
sheet_paint(const struct sheet *sheet, unsigned ink)
{
	return (struct paint){ .colour = sheet_colour(sheet, ink),
			       .hatched = ink == INK_UNKNOWN,
			       .transparency = ink == INK_KERNEL ? KERNEL_TRANSPARENCY : 0 };
}

/* NULL if the timeline in hand has no such row. */
static inline const struct row_place *
sheet_find_row(const struct sheet *sheet, enum row_kind kind, size_t index)
{
	for (size_t i = 0; i < sheet->places->len; i++) {
		const struct row_place *row = &g_array_index(sheet->places, struct row_place, i);

		if (row->timeline == sheet->timeline_index && row->kind == kind &&
		    row->index == index)
			return row;
	}
	return NULL;
}
