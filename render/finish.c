#include "render/finish.h"

#include <libxml/parser.h>
#include <libxml/xmlsave.h>
#include <math.h>

#include "lib/base/error.h"
#include "lib/base/put.h"
#include "lib/base/text.h"
#include "render/path.h"

#define ROOT_FONT_SIZE 11
#define HATCH_PERIOD 5
#define ID_DIGITS 12

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

struct finishing {
	const struct drawing *drawing;
	const struct theme *theme;
	xmlNode *root, *shapes, *labels;
	char *hatch_id;
	bool has_hatch;
	GString *scratch;
};

static void
set(xmlNode *node, const char *name, const char *value)
{
	xmlNewProp(node, BAD_CAST name, BAD_CAST value);
}

static void
set_number(xmlNode *node, const char *name, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	set(node, name, g_ascii_formatd(text, sizeof(text), "%.9g", round(value * 100) / 100));
}

static void
set_colour(xmlNode *node, const char *name, uint32_t colour)
{
	char text[sizeof("#rrggbb")];

	g_snprintf(text, sizeof(text), "#%06x", colour);
	set(node, name, text);
}

/* `safe` may be NULL. */
static xmlNode *
add(xmlNode *parent, const char *name, const char *safe)
{
	return xmlNewTextChild(parent, NULL, BAD_CAST name, BAD_CAST safe);
}

static xmlNode *
add_line(xmlNode *parent, const char *name, const char *text)
{
	g_autofree char *safe = text ? text_safe(text) : NULL;

	xmlAddChild(parent, xmlNewText(BAD_CAST "\n"));
	return add(parent, name, safe);
}

static void
set_paint(struct finishing *finishing, xmlNode *node, struct paint paint)
{
	if (paint.hatched) {
		g_string_printf(finishing->scratch, "url(#%s)", finishing->hatch_id);
		set(node, "fill", finishing->scratch->str);
		finishing->has_hatch = true;
	} else if (paint.stroke > 0) {
		set(node, "fill", "none");
		set_colour(node, "stroke", paint.colour);
		if (paint.stroke != 1)
			set_number(node, "stroke-width", paint.stroke);
		set(node, "stroke-linejoin", "round");
		if (paint.dashed)
			set(node, "stroke-dasharray", "3 2");
	} else if (paint.transparency < 1) {
		set_colour(node, "fill", paint.colour);
	}
	if (paint.transparency > 0)
		set_number(node, paint.stroke > 0 ? "stroke-opacity" : "fill-opacity",
			   1 - paint.transparency);
}

static const char *
value_of(const xmlAttr *attribute)
{
	return attribute && attribute->children ? (const char *)attribute->children->content : "";
}

/* The colour is in `style` or in an attribute of its own, depending on cairo's version. */
static size_t
shape_number(const xmlNode *path)
{
	const char *at = NULL;
	size_t number = 0;

	for (const xmlAttr *each = path->properties; each && !at; each = each->next)
		at = strstr(value_of(each), "rgb(");
	for (int channel = 0; channel < 3; channel++) {
		at = at ? strpbrk(at, "(,") : NULL;
		if (!at)
			return SIZE_MAX;
		number = number << 8 | (size_t)lround(g_ascii_strtod(++at, NULL) * 2.55);
	}
	return number;
}

static void
copy_path(struct finishing *finishing, const xmlNode *from)
{
	const size_t number = shape_number(from);

	if (number >= finishing->drawing->shapes->len)
		return;

	const struct shape *shape =
		&g_array_index(finishing->drawing->shapes, struct shape, number);
	xmlNode *path =
		add_line(shape->is_text ? finishing->labels : finishing->shapes, "path", NULL);

	set_paint(finishing, path, shape->paint);
	g_string_truncate(finishing->scratch, 0);
	append_compact_path(finishing->scratch, value_of(xmlHasProp(from, BAD_CAST "d")),
			    shape->is_text ? 2 : 1);
	set(path, "d", finishing->scratch->str);
	if (shape->tooltip)
		add(path, "title", shape->tooltip);
}

/* In the order of the document. */
static const xmlNode *
next_node(const xmlNode *node)
{
	if (node->children)
		return node->children;
	while (node && !node->next)
		node = node->parent;
	return node ? node->next : NULL;
}

static void
add_label(const struct finishing *finishing, const struct label *label)
{
	xmlNode *text = add_line(finishing->labels, "text", label->text);

	set_number(text, "x", round(label->x * 10) / 10);
	set_number(text, "y", label->baseline);
	if (label->pen.colour != finishing->theme->text)
		set_colour(text, "fill", label->pen.colour);
	if (label->pen.font.size != ROOT_FONT_SIZE)
		set_number(text, "font-size", label->pen.font.size);
	if (label->pen.font.bold)
		set(text, "font-weight", "bold");
	if (label->pen.anchor != ANCHOR_START)
		set(text, "text-anchor", label->pen.anchor == ANCHOR_END ? "end" : "middle");
}

static void
add_rectangle(xmlNode *parent, double width, double height, uint32_t colour)
{
	xmlNode *rectangle = add_line(parent, "rect", NULL);

	set_number(rectangle, "width", width);
	set_number(rectangle, "height", height);
	set_colour(rectangle, "fill", colour);
}

static void
add_hatch(const struct finishing *finishing)
{
	xmlNode *definitions =
		xmlAddPrevSibling(finishing->shapes, xmlNewNode(NULL, BAD_CAST "defs"));
	xmlNode *pattern = add(definitions, "pattern", NULL);

	set(pattern, "id", finishing->hatch_id);
	set(pattern, "patternUnits", "userSpaceOnUse");
	set_number(pattern, "width", HATCH_PERIOD);
	set_number(pattern, "height", HATCH_PERIOD);
	add_rectangle(pattern, HATCH_PERIOD, HATCH_PERIOD, finishing->theme->paper);

	xmlNode *stripes = add(pattern, "path", NULL);

	set_colour(stripes, "stroke", finishing->theme->inks[INK_UNKNOWN]);
	set(stripes, "stroke-width", ".8");
	set(stripes, "d", "m-1 6 7-7M-1 1l2-2m3 7 2-2");
}

/* It follows from the drawing, so it is the same each time, and differs between figures. */
static char *
unique_id(const struct drawing *drawing)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
	g_autofree char *about = g_strdup_printf(
		"%s %s %s %u %d %d %zu", drawing->title, drawing->description,
		drawing->look->command ? drawing->look->command : "", drawing->look->width,
		drawing->look->theme, (int)drawing->height, drawing->from_cairo->len);

	g_checksum_update(sum, (const guchar *)about, -1);
	for (size_t i = 0; i < drawing->labels->len; i++)
		g_checksum_update(
			sum, (const guchar *)g_array_index(drawing->labels, struct label, i).text,
			-1);
	return g_strdup_printf("hatch-%.*s", ID_DIGITS, g_checksum_get_string(sum));
}

static void
begin_document(struct finishing *finishing)
{
	const struct drawing *drawing = finishing->drawing;
	xmlNode *root = finishing->root;

	set(root, "xmlns", "http://www.w3.org/2000/svg");
	set_number(root, "width", drawing->look->width);
	set_number(root, "height", drawing->height);
	g_string_printf(finishing->scratch, "0 0 %u %.0f", drawing->look->width, drawing->height);
	set(root, "viewBox", finishing->scratch->str);
	set(root, "role", "img");
	add_line(root, "title", drawing->title);
	add_line(root, "desc", drawing->description);
	if (drawing->look->command)
		add_line(root, "metadata", drawing->look->command);
	add_rectangle(root, drawing->look->width, drawing->height, finishing->theme->paper);
	finishing->shapes = add_line(root, "g", NULL);
	finishing->labels = add_line(root, "g", NULL);
	set(finishing->labels, "font-family", FONT_FAMILIES);
	set_number(finishing->labels, "font-size", ROOT_FONT_SIZE);
	set_colour(finishing->labels, "fill", finishing->theme->text);
	/* A label must not hide the tooltip of what it lies on. */
	set(finishing->labels, "pointer-events", "none");
}

static int
collect(void *out, const char *bytes, int size)
{
	append_bytes(out, bytes, (size_t)size);
	return size;
}

static GString *
serialise(xmlDoc *document)
{
	GString *out = g_string_new(NULL);
	xmlSaveCtxt *save = xmlSaveToIO(collect, NULL, out, "UTF-8", XML_SAVE_NO_DECL);

	xmlSaveDoc(save, document);
	xmlSaveClose(save);
	return out;
}

GString *
drawing_finish(const struct drawing *drawing, GError **err)
{
	g_autoptr(xmlDoc) from_cairo =
		xmlReadMemory(drawing->from_cairo->str, (int)drawing->from_cairo->len, NULL,
			      "UTF-8", XML_PARSE_HUGE | XML_PARSE_NONET | XML_PARSE_NOERROR);

	if (!from_cairo) {
		error_set(err, ERROR_FAILED, "cannot draw: cairo's SVG is not well formed");
		return NULL;
	}

	g_autoptr(xmlDoc) document = xmlNewDoc(NULL);
	g_autoptr(GString) scratch = g_string_new(NULL);
	g_autofree char *hatch_id = unique_id(drawing);
	struct finishing finishing = {
		.drawing = drawing,
		.theme = theme_get(drawing->look->theme),
		.root = xmlNewNode(NULL, BAD_CAST "svg"),
		.hatch_id = hatch_id,
		.scratch = scratch,
	};

	xmlDocSetRootElement(document, finishing.root);
	begin_document(&finishing);
	for (const xmlNode *node = xmlDocGetRootElement(from_cairo); node; node = next_node(node))
		if (node->type == XML_ELEMENT_NODE && xmlStrEqual(node->name, BAD_CAST "path"))
			copy_path(&finishing, node);
	for (size_t i = 0; i < drawing->labels->len; i++)
		add_label(&finishing, &g_array_index(drawing->labels, struct label, i));
	if (finishing.has_hatch)
		add_hatch(&finishing);
	return serialise(document);
}
