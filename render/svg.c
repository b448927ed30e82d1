#include "render/svg.h"

#include <libxml/xmlwriter.h>
#include <math.h>

#include "lib/base/error.h"
#include "lib/base/put.h"
#include "lib/base/text.h"

#define ROOT_FONT_SIZE 11
#define HATCH_PERIOD 5
#define ID_DIGITS 12

/* The SVG is streamed, since a tree would take ten times the memory of its text. */
struct svg_out {
	const struct drawing *drawing;
	const struct theme *theme;
	xmlTextWriter *xml;
	bool failed;
	const char *hatch_id; /* NULL if nothing is hatched */
	GString *scratch;
};

static void
check(struct svg_out *svg_out, int result)
{
	svg_out->failed |= result < 0;
}

static void
begin(struct svg_out *svg_out, const char *name)
{
	check(svg_out, xmlTextWriterStartElement(svg_out->xml, BAD_CAST name));
}

static void
begin_line(struct svg_out *svg_out, const char *name)
{
	check(svg_out, xmlTextWriterWriteRaw(svg_out->xml, BAD_CAST "\n"));
	begin(svg_out, name);
}

static void
end(struct svg_out *svg_out)
{
	check(svg_out, xmlTextWriterEndElement(svg_out->xml));
}

static void
end_with(struct svg_out *svg_out, const char *safe)
{
	check(svg_out, xmlTextWriterWriteString(svg_out->xml, BAD_CAST safe));
	end(svg_out);
}

static void
set(struct svg_out *svg_out, const char *name, const char *value)
{
	check(svg_out, xmlTextWriterWriteAttribute(svg_out->xml, BAD_CAST name, BAD_CAST value));
}

static void
set_number(struct svg_out *svg_out, const char *name, double value)
{
	append_double(g_string_truncate(svg_out->scratch, 0), round(value * 100) / 100, "%.9g");
	set(svg_out, name, svg_out->scratch->str);
}

static void
set_colour(struct svg_out *svg_out, const char *name, uint32_t colour)
{
	char text[sizeof("#rrggbb")];

	g_snprintf(text, sizeof(text), "#%06x", colour);
	set(svg_out, name, text);
}

static void
set_paint(struct svg_out *svg_out, struct paint paint)
{
	if (paint.hatched) {
		g_string_printf(svg_out->scratch, "url(#%s)", svg_out->hatch_id);
		set(svg_out, "fill", svg_out->scratch->str);
	} else if (paint.stroke > 0) {
		set(svg_out, "fill", "none");
		set_colour(svg_out, "stroke", paint.colour);
		if (paint.stroke != 1)
			set_number(svg_out, "stroke-width", paint.stroke);
		set(svg_out, "stroke-linejoin", "round");
		if (paint.dashed)
			set(svg_out, "stroke-dasharray", "3 2");
	} else if (paint.transparency < 1) {
		set_colour(svg_out, "fill", paint.colour);
	}
	if (paint.transparency > 0)
		set_number(svg_out, paint.stroke > 0 ? "stroke-opacity" : "fill-opacity",
			   1 - paint.transparency);
}

static void
write_shapes(struct svg_out *svg_out, bool of_text)
{
	const GArray *shapes = svg_out->drawing->shapes;

	for (size_t i = 0; i < shapes->len; i++) {
		const struct shape *shape = &g_array_index(shapes, struct shape, i);

		if (shape->is_text != of_text)
			continue;
		begin_line(svg_out, "path");
		set_paint(svg_out, shape->paint);
		set(svg_out, "d", shape->path);
		if (shape->tooltip) {
			begin(svg_out, "title");
			end_with(svg_out, shape->tooltip);
		}
		end(svg_out);
	}
}

static void
write_label(struct svg_out *svg_out, const struct label *label)
{
	begin_line(svg_out, "text");
	set_number(svg_out, "x", round(label->x * 10) / 10);
	set_number(svg_out, "y", label->baseline);
	if (label->pen.colour != svg_out->theme->text)
		set_colour(svg_out, "fill", label->pen.colour);
	if (label->pen.font.size != ROOT_FONT_SIZE)
		set_number(svg_out, "font-size", label->pen.font.size);
	if (label->pen.font.bold)
		set(svg_out, "font-weight", "bold");
	if (label->pen.anchor != ANCHOR_START)
		set(svg_out, "text-anchor", label->pen.anchor == ANCHOR_END ? "end" : "middle");
	end_with(svg_out, label->text);
}

static void
write_labels(struct svg_out *svg_out)
{
	const GArray *labels = svg_out->drawing->labels;

	begin_line(svg_out, "g");
	set(svg_out, "font-family", FONT_FAMILIES);
	set_number(svg_out, "font-size", ROOT_FONT_SIZE);
	set_colour(svg_out, "fill", svg_out->theme->text);
	/* A label must not hide the tooltip of what it lies on. */
	set(svg_out, "pointer-events", "none");
	write_shapes(svg_out, true);
	for (size_t i = 0; i < labels->len; i++)
		write_label(svg_out, &g_array_index(labels, struct label, i));
	end(svg_out);
}

static void
write_background(struct svg_out *svg_out, double width, double height)
{
	begin_line(svg_out, "rect");
	set_number(svg_out, "width", width);
	set_number(svg_out, "height", height);
	set_colour(svg_out, "fill", svg_out->theme->background);
	end(svg_out);
}

static void
write_hatch(struct svg_out *svg_out)
{
	begin_line(svg_out, "defs");
	begin(svg_out, "pattern");
	set(svg_out, "id", svg_out->hatch_id);
	set(svg_out, "patternUnits", "userSpaceOnUse");
	set_number(svg_out, "width", HATCH_PERIOD);
	set_number(svg_out, "height", HATCH_PERIOD);
	write_background(svg_out, HATCH_PERIOD, HATCH_PERIOD);
	begin(svg_out, "path");
	set_colour(svg_out, "stroke", svg_out->theme->colours[COLOUR_UNKNOWN]);
	set(svg_out, "stroke-width", ".8");
	set(svg_out, "d", "m-1 6 7-7M-1 1l2-2m3 7 2-2");
	end(svg_out);
	end(svg_out);
	end(svg_out);
}

static void
write_about(struct svg_out *svg_out, const char *name, const char *text)
{
	g_autofree char *safe = text_safe(text);

	begin_line(svg_out, name);
	end_with(svg_out, safe);
}

static void
write_document(struct svg_out *svg_out)
{
	const struct drawing *drawing = svg_out->drawing;

	begin(svg_out, "svg");
	set(svg_out, "xmlns", "http://www.w3.org/2000/svg");
	set_number(svg_out, "width", drawing->style->width);
	set_number(svg_out, "height", drawing->height);
	g_string_printf(svg_out->scratch, "0 0 %u %.0f", drawing->style->width, drawing->height);
	set(svg_out, "viewBox", svg_out->scratch->str);
	set(svg_out, "role", "img");
	write_about(svg_out, "title", drawing->title);
	write_about(svg_out, "desc", drawing->description);
	if (drawing->style->command)
		write_about(svg_out, "metadata", drawing->style->command);
	write_background(svg_out, drawing->style->width, drawing->height);
	if (svg_out->hatch_id)
		write_hatch(svg_out);
	begin_line(svg_out, "g");
	write_shapes(svg_out, false);
	end(svg_out);
	write_labels(svg_out);
	check(svg_out, xmlTextWriterEndDocument(svg_out->xml));
}

/* Derives an id from the drawing, so that it is stable and differs between figures. */
static char *
unique_id(const struct drawing *drawing)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
	g_autofree char *about = g_strdup_printf(
		"%s %s %s %u %d %d %u", drawing->title, drawing->description,
		drawing->style->command ? drawing->style->command : "", drawing->style->width,
		drawing->style->theme, (int)drawing->height, drawing->shapes->len);

	g_checksum_update(sum, (const guchar *)about, -1);
	for (size_t i = 0; i < drawing->labels->len; i++)
		g_checksum_update(
			sum, (const guchar *)g_array_index(drawing->labels, struct label, i).text,
			-1);
	return g_strdup_printf("hatch-%.*s", ID_DIGITS, g_checksum_get_string(sum));
}

static int
collect(void *out, const char *bytes, int size)
{
	append_bytes(out, bytes, (size_t)size);
	return size;
}

GString *
drawing_to_svg(const struct drawing *drawing, GError **err)
{
	g_autoptr(GString) svg = g_string_new(NULL);
	g_autoptr(GString) scratch = g_string_new(NULL);
	g_autofree char *hatch_id = drawing->has_hatch ? unique_id(drawing) : NULL;
	xmlOutputBuffer *buffer = xmlOutputBufferCreateIO(collect, NULL, svg, NULL);
	struct svg_out svg_out = {
		.drawing = drawing,
		.theme = theme_get(drawing->style->theme),
		.xml = buffer ? xmlNewTextWriter(buffer) : NULL,
		.hatch_id = hatch_id,
		.scratch = scratch,
	};

	if (svg_out.xml) {
		write_document(&svg_out);
		xmlFreeTextWriter(svg_out.xml);
	} else if (buffer) {
		xmlOutputBufferClose(buffer);
	}
	if (svg_out.xml && !svg_out.failed)
		return g_steal_pointer(&svg);
	return fail_null(err, "cannot draw: out of memory");
}
