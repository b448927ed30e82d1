/* The options of every command that draws a picture, and the saving of it. */
#pragma once

#include "cmd/cli.h"
#include "render/canvas.h"

enum output_format {
	OUTPUT_SVG,
	OUTPUT_PNG,
	OUTPUT_PDF
};

enum text_form {
	TEXT_REAL,
	TEXT_PATHS
};

struct picture_options {
	const char *output;
	struct style style;
	enum text_form text;
	double scale;		   /* 0 if not given */
	enum output_format format; /* set by picture_check() */
};

/* Parses --width into an unsigned int. */
bool set_width(void *member, const struct option_spec *spec, const char *value, GError **err);
/* Parses --scale into a double. */
bool set_scale(void *member, const struct option_spec *spec, const char *value, GError **err);

/* Entries for a table of options, but for -o, given the offset of a struct picture_options. */
/* clang-format off */
#define PICTURE_OPTIONS(base) \
	{ "title", 0, "TEXT", "a heading of your own", \
	  set_text, (base) + offsetof(struct picture_options, style.title) }, \
	{ "width", 0, "PIXELS", "of the picture (default 1200)", \
	  set_width, (base) + offsetof(struct picture_options, style.width) }, \
	{ "theme", 0, "light|dark", "the colours (default light)", \
	  set_choice, (base) + offsetof(struct picture_options, style.theme) }, \
	{ "text", 0, "real|paths", "paths draws letters as shapes, for office programs", \
	  set_choice, (base) + offsetof(struct picture_options, text) }, \
	{ "scale", 0, "FACTOR", "of a PNG's resolution (default 1)", \
	  set_scale, (base) + offsetof(struct picture_options, scale) }
/* clang-format on */

/* Completes the options once they are parsed. Fails unless the output's name is a picture's. */
bool picture_check(struct picture_options *options, GError **err);
/* Writes an <svg> element to the output, in its format. */
bool picture_save(const struct picture_options *options, const GString *svg, GError **err);
