#include "render/theme.h"

#include <math.h>

static const struct theme themes[] = {
	[THEME_LIGHT] = {
		.background = 0xffffff, .well = 0xf4f5f7, .grid = 0xe1e4e8, .rule = 0x9aa2ad,
		.text = 0x1b1f24, .quiet_text = 0x59626e,
		.colours = {
			0x1f64c8, 0x2badaf, 0x69164f, 0x74bdf7, 0x306129,
			0xee7488, 0x1b2488, 0x93941e, 0x8a7cec, 0xb13c7b,
			[COLOUR_OTHER] = 0xc3c8cf, [COLOUR_UNKNOWN] = 0xa9b0ba,
			[COLOUR_BLOCKED] = 0xb3261e, [COLOUR_RUNNABLE] = 0xf2a92c,
			[COLOUR_THROTTLED] = 0x7b2fbe,
			[COLOUR_KERNEL] = 0xffffff, [COLOUR_SOFTIRQ] = 0xd9692a,
			[COLOUR_HARDIRQ] = 0x1b1f24, [COLOUR_SECTION] = 0xdde3ec,
			[COLOUR_FREQUENCY] = 0x9fb0a8,
		},
	},
	[THEME_DARK] = {
		.background = 0x14171c, .well = 0x1e2229, .grid = 0x2e343d, .rule = 0x68717e,
		.text = 0xe8ebef, .quiet_text = 0xa0a9b5,
		.colours = {
			0x1470ff, 0x36aebc, 0x974f90, 0x89e6ff, 0x0f7218,
			0xff6684, 0x5528cf, 0x8a8e1e, 0x9c8fff, 0xf2c6c6,
			[COLOUR_OTHER] = 0x3f454e, [COLOUR_UNKNOWN] = 0x68717e,
			[COLOUR_BLOCKED] = 0xe0453a, [COLOUR_RUNNABLE] = 0xf2b040,
			[COLOUR_THROTTLED] = 0xb05cf0,
			[COLOUR_KERNEL] = 0x14171c, [COLOUR_SOFTIRQ] = 0xd9692a,
			[COLOUR_HARDIRQ] = 0xe8ebef, [COLOUR_SECTION] = 0x39424f,
			[COLOUR_FREQUENCY] = 0x55685f,
		},
	},
};

/* Near this luminance, black and white have the same contrast as WCAG defines it. */
#define MIDDLE_LUMINANCE 0.2

const struct theme *
theme_get(enum theme_name name)
{
	return &themes[name];
}

static double
channel(uint32_t colour, unsigned shift)
{
	return colour >> shift & 0xff;
}

uint32_t
colour_for_text_on(uint32_t background)
{
	const double luminance = 0.2126 * pow(channel(background, 16) / 255, 2.2) +
				 0.7152 * pow(channel(background, 8) / 255, 2.2) +
				 0.0722 * pow(channel(background, 0) / 255, 2.2);

	return luminance > MIDDLE_LUMINANCE ? 0x000000 : 0xffffff;
}

uint32_t
colour_mix(uint32_t from, uint32_t to, double part)
{
	uint32_t mixed = 0;

	for (unsigned shift = 0; shift < 24; shift += 8)
		mixed |= (uint32_t)lround(channel(from, shift) * (1 - part) +
					  channel(to, shift) * part)
			 << shift;
	return mixed;
}
