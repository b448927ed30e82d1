/* A theme holds the colours of every figure, as 0xRRGGBB. */
#pragma once

#include "lib/analysis/timeline/timeline.h"

enum theme_name {
	THEME_LIGHT,
	THEME_DARK,
};

struct theme {
	uint32_t background, well, grid, rule; /* from the background to the strongest line */
	uint32_t text, quiet_text;
	/* Threads' colours stay distinct for colour-blind readers, and neighbours in grey too. */
	uint32_t colours[COLOUR_STATE];
};

/* Returns the light or the dark theme. */
const struct theme *theme_get(enum theme_name name);

/* Returns black or white, whichever reads better on the background. */
uint32_t colour_for_text_on(uint32_t background);
/* Blends two colours. `part`, from 0 to 1, is the share of `to`. */
uint32_t colour_mix(uint32_t from, uint32_t to, double part);
