#include "render/finish.h"

#include <libxml/xmlwriter.h>
#include <math.h>

#include "lib/base/error.h"
#include "lib/base/put.h"
#include "lib/base/text.h"

#define ROOT_FONT_SIZE 11
#define HATCH_PERIOD 5
#define ID_DIGITS 12

/* It is written as it goes, since a tree would take ten times the memory of its text. */
struct finishing {
	const struct drawing *drawing;
	const struct theme *theme;
	xmlTextWriter *xml;
	bool failed;
	const char *hatch_id; /* NULL if nothing is hatched */
	GString *scratch;
};

static void
check(struct finishing *finishing, int result)
{
	finishing->failed |= result < 0;
}

static void
begin(struct finishing *finishing, const char *name)
{
	check(finishing, xmlTextWriterStartElement(finishing->xml, BAD_CAST name));
}

static void
begin_line(struct finishing *finishing, const char *name)
{
	check(finishing, xmlTextWriterWriteRaw(finishing->xml, BAD_CAST "\n"));
	begin(finishing, name);
}

static void
end(struct finishing *finishing)
{
	check(finishing, xmlTextWriterEndElement(finishing->xml));
}

static void
end_with(struct finishing *finishing, const char *safe)
{
	check(finishing, xmlTextWriterWriteString(finishing->xml, BAD_CAST safe));
	end(finishing);
}

static void
set(struct finishing *finishing, const char *name, const char *value)
{
	check(finishing,
	      xmlTextWriterWriteAttribute(finishing->xml, BAD_CAST name, BAD_CAST value));
}

static void
set_number(struct finishing *finishing, const char *name, double value)
{
	append_double(g_string_truncate(finishing->scratch, 0), round(value * 100) / 100, "%.9g");
	set(finishing, name, finishing->scratch->str);
}

static void
set_colour(struct finishing *finishing, const char *name, uint32_t colour)
{
	char text[sizeof("#rrggbb")];

	g_snprintf(text, sizeof(text), "#%06x", colour);
	set(finishing, name, text);
}

static void
set_paint(struct finishing *finishing, struct paint paint)
{
	if (paint.hatched) {
		g_string_printf(finishing->scratch, "url(#%s)", finishing->hatch_id);
		set(finishing, "fill", finishing->scratch->str);
	} else if (paint.stroke > 0) {
		set(finishing, "fill", "none");
		set_colour(finishing, "stroke", paint.colour);
		if (paint.stroke != 1)
			set_number(finishing, "stroke-width", paint.stroke);
		set(finishing, "stroke-linejoin", "round");
		if (paint.dashed)
			set(finishing, "stroke-dasharray", "3 2");
	} else if (paint.transparency < 1) {
		set_colour(finishing, "fill", paint.colour);
	}
	if (paint.transparency > 0)
		set_number(finishing, paint.stroke > 0 ? "stroke-opacity" : "fill-opacity",
			   1 - paint.transparency);
}

static void
write_shapes(struct finishing *finishing, bool of_text)
{
	const GArray *shapes = finishing->drawing->shapes;

	for (size_t i = 0; i < shapes->len; i++) {
		const struct shape *shape = &g_array_index(shapes, struct shape, i);

		if (shape->is_text != of_text)
			continue;
		begin_line(finishing, "path");
		set_paint(finishing, shape->paint);
		set(finishing, "d", shape->path);
		if (shape->tooltip) {
			begin(finishing, "title");
			end_with(finishing, shape->tooltip);
		}
		end(finishing);
	}
}

static void
write_label(struct finishing *finishing, const struct label *label)
{
	begin_line(finishing, "text");
	set_number(finishing, "x", round(label->x * 10) / 10);
	set_number(finishing, "y", label->baseline);
	if (label->pen.colour != finishing->theme->text)
		set_colour(finishing, "fill", label->pen.colour);
	if (label->pen.font.size != ROOT_FONT_SIZE)
		set_number(finishing, "font-size", label->pen.font.size);
	if (label->pen.font.bold)
		set(finishing, "font-weight", "bold");
	if (label->pen.anchor != ANCHOR_START)
		set(finishing, "text-anchor", label->pen.anchor == ANCHOR_END ? "end" : "middle");
	end_with(finishing, label->text);
}

static void
write_labels(struct finishing *finishing)
{
	const GArray *labels = finishing->drawing->labels;

	begin_line(finishing, "g");
	set(finishing, "font-family", FONT_FAMILIES);
	set_number(finishing, "font-size", ROOT_FONT_SIZE);
	set_colour(finishing, "fill", finishing->theme->text);
	/* A label must not hide the tooltip of what it lies on. */
	set(finishing, "pointer-events", "none");
	write_shapes(finishing, true);
	for (size_t i = 0; i < labels->len; i++)
		write_label(finishing, &g_array_index(labels, struct label, i));
	end(finishing);
}

static void
write_paper(struct finishing *finishing, double width, double height)
{
	begin_line(finishing, "rect");
	set_number(finishing, "width", width);
	set_number(finishing, "height", height);
	set_colour(finishing, "fill", finishing->theme->paper);
	end(finishing);
}

static void
write_hatch(struct finishing *finishing)
{
	begin_line(finishing, "defs");
	begin(finishing, "pattern");
	set(finishing, "id", finishing->hatch_id);
	set(finishing, "patternUnits", "userSpaceOnUse");
	set_number(finishing, "width", HATCH_PERIOD);
	set_number(finishing, "height", HATCH_PERIOD);
	write_paper(finishing, HATCH_PERIOD, HATCH_PERIOD);
	begin(finishing, "path");
	set_colour(finishing, "stroke", finishing->theme->colours[COLOUR_UNKNOWN]);
	set(finishing, "stroke-width", ".8");
	set(finishing, "d", "m-1 6 7-7M-1 1l2-2m3 7 2-2");
	end(finishing);
	end(finishing);
	end(finishing);
}

static void
write_about(struct finishing *finishing, const char *name, const char *text)
{
	g_autofree char *safe = text_safe(text);

	begin_line(finishing, name);
	end_with(finishing, safe);
}

static void
write_document(struct finishing *finishing)
{
	const struct drawing *drawing = finishing->drawing;

	begin(finishing, "svg");
	set(finishing, "xmlns", "http://www.w3.org/2000/svg");
	set_number(finishing, "width", drawing->style->width);
	set_number(finishing, "height", drawing->height);
	g_string_printf(finishing->scratch, "0 0 %u %.0f", drawing->style->width, drawing->height);
	set(finishing, "viewBox", finishing->scratch->str);
	set(finishing, "role", "img");
	write_about(finishing, "title", drawing->title);
	write_about(finishing, "desc", drawing->description);
	if (drawing->style->command)
		write_about(finishing, "metadata", drawing->style->command);
	write_paper(finishing, drawing->style->width, drawing->height);
	if (finishing->hatch_id)
		write_hatch(finishing);
	begin_line(finishing, "g");
	write_shapes(finishing, false);
	end(finishing);
	write_labels(finishing);
	check(finishing, xmlTextWriterEndDocument(finishing->xml));
}

static bool
has_hatch(const struct drawing *drawing)
{
	for (size_t i = 0; i < drawing->shapes->len; i++)
		if (g_array_index(drawing->shapes, struct shape, i).paint.hatched)
			return true;
	return false;
}

/* It follows from the drawing, so it is the same each time, and differs between figures. */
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
drawing_finish(const struct drawing *drawing, GError **err)
{
	g_autoptr(GString) svg = g_string_new(NULL);
	g_autoptr(GString) scratch = g_string_new(NULL);
	g_autofree char *hatch_id = has_hatch(drawing) ? unique_id(drawing) : NULL;
	xmlOutputBuffer *buffer = xmlOutputBufferCreateIO(collect, NULL, svg, NULL);
	struct finishing finishing = {
		.drawing = drawing,
		.theme = theme_get(drawing->style->theme),
		.xml = buffer ? xmlNewTextWriter(buffer) : NULL,
		.hatch_id = hatch_id,
		.scratch = scratch,
	};

	if (finishing.xml) {
		write_document(&finishing);
		xmlFreeTextWriter(finishing.xml);
	} else if (buffer) {
		xmlOutputBufferClose(buffer);
	}
	if (finishing.xml && !finishing.failed)
		return g_steal_pointer(&svg);
	error_set(err, ERROR_FAILED, "cannot draw: out of memory");
	return NULL;
}
