/* The colours of every figure, as 0xRRGGBB. */
#pragma once

#include "lib/analysis/timeline/timeline.h"

enum theme_name {
	THEME_LIGHT,
	THEME_DARK,
};

struct theme {
	uint32_t paper, well, grid, rule; /* from the background to the strongest line */
	uint32_t text, quiet_text;
	/* Those of threads stay apart for colour-blind readers; neighbours differ in grey too. */
	uint32_t colours[COLOUR_STATE];
};

const struct theme *theme_get(enum theme_name name);

/* Black or white, whichever reads better on it. */
uint32_t colour_for_text_on(uint32_t background);
/* `part`, from 0 to 1, is how much of it is `to`. */
uint32_t colour_mix(uint32_t from, uint32_t to, double part);
