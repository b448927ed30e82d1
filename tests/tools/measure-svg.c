/*
 * usage: measure-svg labels FILE...
 *	  measure-svg area FILE THREAD BAR_HEIGHT
 *
 * `labels` sets each label in DejaVu Sans, the widest font that a reader is likely to have, and
 * reports those that overlap or leave the picture.
 *
 * `area` takes the labels off a light timeline, renders it, and counts the pixels in the colour of
 * the row whose tooltip starts with THREAD. It prints the part of the time axis that those would
 * fill: first in the CPUs' rows, and then in the thread's own.
 */
#include <librsvg/rsvg.h>
#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/tool.h"

/* Paths are in tenths of a pixel, so at this scale no edge is blurred. */
#define SCALE 10
#define KERNEL_OPACITY 0.55

struct box {
	double x, y, width, height;
};

static xmlDoc *
load(const char *path)
{
	xmlDoc *document = xmlReadFile(path, NULL, XML_PARSE_HUGE);

	if (!document)
		tool_die("%s is not well formed", path);
	return document;
}

static GPtrArray *
find(xmlDoc *document, const char *xpath)
{
	xmlXPathContext *context = xmlXPathNewContext(document);
	xmlXPathObject *result = xmlXPathEval(BAD_CAST xpath, context);
	GPtrArray *nodes = g_ptr_array_new();

	for (int i = 0; result->nodesetval && i < result->nodesetval->nodeNr; i++)
		g_ptr_array_add(nodes, result->nodesetval->nodeTab[i]);
	xmlXPathFreeObject(result);
	xmlXPathFreeContext(context);
	return nodes;
}

/* Returns an attribute of the node or its nearest ancestor, as presentation attributes inherit. */
static const char *
attribute(const xmlNode *node, const char *name)
{
	for (; node->type == XML_ELEMENT_NODE; node = node->parent)
		if (xmlHasProp(node, BAD_CAST name))
			return (const char *)xmlHasProp(node, BAD_CAST name)->children->content;
	return "";
}

static double
number(const xmlNode *node, const char *name)
{
	return g_ascii_strtod(attribute(node, name), NULL);
}

static const char *
text_of(const xmlNode *node)
{
	return (const char *)node->children->content;
}

static struct box
bounds_of(cairo_t *cairo, const xmlNode *label)
{
	const char *anchor = attribute(label, "text-anchor");
	const double shift = strcmp(anchor, "end") == 0	     ? 1
			     : strcmp(anchor, "middle") == 0 ? 0.5
							     : 0;
	cairo_text_extents_t extents;

	cairo_select_font_face(cairo, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
			       *attribute(label, "font-weight") ? CAIRO_FONT_WEIGHT_BOLD
								: CAIRO_FONT_WEIGHT_NORMAL);
	cairo_set_font_size(cairo, number(label, "font-size"));
	cairo_text_extents(cairo, text_of(label), &extents);
	return (struct box){ number(label, "x") - shift * extents.x_advance + extents.x_bearing,
			     number(label, "y") + extents.y_bearing, extents.width,
			     extents.height };
}

static bool
overlap(struct box a, struct box b)
{
	return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
	       b.y < a.y + a.height;
}

static void
check_labels(cairo_t *cairo, const char *path)
{
	xmlDoc *document = load(path);
	const xmlNode *root = xmlDocGetRootElement(document);
	g_autoptr(GPtrArray) labels = find(document, "//*[name()='text']");
	g_autofree struct box *boxes = g_new(struct box, labels->len);

	if (!labels->len)
		printf("%s: no labels\n", path);
	for (size_t i = 0; i < labels->len; i++) {
		const struct box box = boxes[i] = bounds_of(cairo, labels->pdata[i]);

		if (box.x < 0 || box.y < 0 || box.x + box.width > number(root, "width") ||
		    box.y + box.height > number(root, "height"))
			printf("%s: '%s' leaves the picture\n", path, text_of(labels->pdata[i]));
		for (size_t j = 0; j < i; j++)
			if (overlap(box, boxes[j]))
				printf("%s: '%s' overlaps '%s'\n", path, text_of(labels->pdata[j]),
				       text_of(labels->pdata[i]));
	}
	xmlFreeDoc(document);
}

/* Moves `box` on to the next of a path that holds only boxes, as in "m4 2h9v3h-9z". */
static bool
take_box(const char **path, struct box *box)
{
	char *at = strchr(*path, 'm');

	if (!at)
		return false;
	box->x += g_ascii_strtod(at + 1, &at);
	box->y += g_ascii_strtod(at, &at);
	box->width = g_ascii_strtod(at + 1, &at);
	box->height = g_ascii_strtod(at + 1, &at);
	*path = at;
	return true;
}

/* Accepts the colour itself, or its paler shade that marks time in the kernel. */
static bool
is_shade_of(uint32_t pixel, uint32_t colour)
{
	bool veiled = true;

	for (unsigned shift = 0; shift < 24; shift += 8)
		veiled &= fabs((pixel >> shift & 0xff) -
			       (colour >> shift & 0xff) * (1 - KERNEL_OPACITY) -
			       255 * KERNEL_OPACITY) < 2;
	return veiled || (pixel & 0xffffff) == colour;
}

static double
painted_part(RsvgHandle *picture, struct box box, uint32_t colour)
{
	const int width = (int)(box.width * SCALE), height = (int)(box.height * SCALE);
	cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
	cairo_t *cairo = cairo_create(surface);
	RsvgRectangle page = { -box.x, -box.y, 0, 0 };
	size_t painted = 0;

	rsvg_handle_get_intrinsic_size_in_pixels(picture, &page.width, &page.height);
	cairo_scale(cairo, SCALE, SCALE);
	rsvg_handle_render_document(picture, cairo, &page, NULL);
	cairo_surface_flush(surface);

	const uint32_t *pixels = (const void *)cairo_image_surface_get_data(surface);

	for (int i = 0; i < width * height; i++)
		painted += is_shade_of(pixels[i], colour);
	cairo_destroy(cairo);
	cairo_surface_destroy(surface);
	return (double)painted / width / height;
}

static RsvgHandle *
without_labels(xmlDoc *document)
{
	g_autoptr(GPtrArray) groups = find(document, "//*[@font-family]");
	xmlChar *bytes;
	int size;

	xmlSetProp(groups->pdata[0], BAD_CAST "display", BAD_CAST "none");
	xmlDocDumpMemory(document, &bytes, &size);

	RsvgHandle *picture = rsvg_handle_new_from_data(bytes, (size_t)size, NULL);

	xmlFree(bytes);
	return picture;
}

static void
measure_area(const char *path, const char *thread, double bar_height)
{
	xmlDoc *document = load(path);
	g_autofree char *swatch_xpath =
		g_strdup_printf("//*[starts-with(@d,'m16 ') and starts-with(*,'%s')]", thread);
	g_autoptr(GPtrArray) swatches = find(document, swatch_xpath);
	g_autoptr(GPtrArray) wells = find(document, "//*[@fill='#f4f5f7']");
	g_autoptr(GPtrArray) cpus = find(document, "//*[name()='text' and starts-with(.,'CPU ')]");

	if (!swatches->len || !wells->len)
		tool_die("%s has no row for %s", path, thread);

	const uint32_t colour =
		(uint32_t)strtoul(attribute(swatches->pdata[0], "fill") + 1, NULL, 16);
	const char *well_path = attribute(wells->pdata[0], "d");
	const char *swatch_path = attribute(swatches->pdata[0], "d");
	RsvgHandle *picture = without_labels(document);
	struct box row = { 0 }, swatch = { 0 };
	double on_cpus = 0;

	for (size_t i = 0; i < cpus->len && take_box(&well_path, &row); i++)
		on_cpus += painted_part(picture, row, colour);
	take_box(&swatch_path, &swatch);
	row.y = swatch.y + (swatch.height - bar_height) / 2;
	row.height = bar_height;
	printf("%.6f %.6f\n", on_cpus, painted_part(picture, row, colour));
	g_object_unref(picture);
	xmlFreeDoc(document);
}

static void
check_all_labels(char **paths)
{
	cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_A8, 1, 1);
	cairo_t *cairo = cairo_create(surface);

	/* Text is enlarged, so that hinting does not round the widths. */
	cairo_scale(cairo, SCALE, SCALE);
	for (; *paths; paths++)
		check_labels(cairo, *paths);
	cairo_destroy(cairo);
	cairo_surface_destroy(surface);
}

int
main(int argc, char **argv)
{
	if (argc >= 3 && strcmp(argv[1], "labels") == 0)
		check_all_labels(argv + 2);
	else if (argc == 5 && strcmp(argv[1], "area") == 0)
		measure_area(argv[2], argv[3], g_ascii_strtod(argv[4], NULL));
	else
		tool_die("usage: measure-svg labels FILE... | area FILE THREAD BAR_HEIGHT");
	return 0;
}
