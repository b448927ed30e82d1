#include "cmd/picture_options.h"

#include "lib/base/file.h"
#include "lib/base/outfile.h"
#include "render/convert.h"

#define MIN_SCALE 0.1
#define MAX_SCALE 16

bool
set_width(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	const unsigned *width = member;

	return set_count(member, spec, value, err) &&
	       ((*width >= STYLE_MIN_WIDTH && *width <= STYLE_MAX_WIDTH) ||
		misuse(err, "--width is from %d to %d pixels", STYLE_MIN_WIDTH, STYLE_MAX_WIDTH));
}

bool
set_scale(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	double *scale = member;
	char *end;

	*scale = g_ascii_strtod(value, &end);
	return (!*end && *scale >= MIN_SCALE && *scale <= MAX_SCALE) ||
	       misuse(err, "--%s takes a number from %g to %d, not '%s'", spec->name, MIN_SCALE,
		      MAX_SCALE, value);
}

bool
picture_check(struct picture_options *options, GError **err)
{
	g_autofree char *suffix = path_suffix(options->output);

	options->style.text_as_paths = options->text == TEXT_PATHS;
	if (!suffix || strcmp(suffix, "svg") == 0)
		options->format = OUTPUT_SVG;
	else if (strcmp(suffix, "png") == 0)
		options->format = OUTPUT_PNG;
	else if (strcmp(suffix, "pdf") == 0)
		options->format = OUTPUT_PDF;
	else
		return misuse(err, "%s: a picture's name ends in .svg, .png or .pdf",
			      options->output);
	return options->scale == 0 || options->format == OUTPUT_PNG ||
	       misuse(err, "--scale is for a .png; --width sets the size of any picture");
}

bool
picture_save(const struct picture_options *options, const GString *svg, GError **err)
{
	if (options->format == OUTPUT_SVG)
		return outfile_save(options->output, svg->str, svg->len, err);

	g_autoptr(GString) bytes =
		options->format == OUTPUT_PDF
			? svg_to_pdf(svg, err)
			: svg_to_png(svg, options->scale > 0 ? options->scale : 1, err);

	return bytes && outfile_save(options->output, bytes->str, bytes->len, err);
}
