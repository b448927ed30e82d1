#include "render/report/html.h"

#include "lib/base/put.h"
#include "lib/base/text.h"

/* The rest of a page is kept well below its limit, and the data for zooming gets what is left. */
#define CLOSING_BYTES 1000
/* Only the picture of a great many CPUs leaves less than this. */
#define MIN_DATA_BYTES 100000
/* Of that, the sums of the whole timeline get one part in this many, and slices the rest. */
#define SUMS_DIVISOR 3
#define MAX_SUMS_BYTES 800000
#define MAX_SENTENCE_BYTES 1000
#define SHA256_BYTES 32

static const unsigned char style[] = {
#include "render/report/page.css.inc"
	0
};

static const unsigned char script[] = {
#include "render/report/lanes.js.inc"
#include "render/report/paint.js.inc"
#include "render/report/slices.js.inc"
#include "render/report/tables.js.inc"
#include "render/report/text.js.inc"
#include "render/report/timeline.js.inc"

/* This one starts the page, and so it is last. */
#include "render/report/page.js.inc"
	0
};

void
append_html(GString *out, const char *text, size_t limit)
{
	g_autofree char *safe = text_safe(text);

	for (const char *at = safe; *at; at = g_utf8_next_char(at)) {
		if ((size_t)(at - safe) >= limit) {
			append_literal(out, "…");
			break;
		}
		if (*at == '<')
			append_literal(out, "&lt;");
		else if (*at == '&')
			append_literal(out, "&amp;");
		else
			append_bytes(out, at, (size_t)(g_utf8_next_char(at) - at));
	}
}

void
append_element(GString *out, const char *open, const char *text, const char *close)
{
	g_string_append(out, open);
	append_html(out, text, MAX_SENTENCE_BYTES);
	g_string_append(out, close);
}

/* A command is never cut short, since it would then be another command. */
static void
append_command(GString *out, const char *command)
{
	append_literal(out, "<code class=\"command\">");
	append_html(out, command, SIZE_MAX);
	append_literal(out, "</code>\n");
}

void
append_link_to(GString *out, const struct moment *moment)
{
	g_string_append_printf(out, "<a href=\"#timeline\" data-show=\"%s\">", moment->name);
}

static void
append_links(GString *out, const struct block *block)
{
	static const char *const sides[MAX_REPORTED] = { " before", " after" };

	for (size_t i = 0; i < MAX_REPORTED; i++) {
		if (!block->moments[i])
			continue;
		append_link_to(out, block->moments[i]);
		g_string_append_printf(out, "Show%s in the timeline</a>\n",
				       block->moments[0] && block->moments[1] ? sides[i] : "");
	}
}

static void
append_picture(GString *out, const struct block *block)
{
	g_string_append(out, block->zoomable ? "<figure id=\"zoomable\">\n" : "<figure>\n");
	for (size_t size = 0; size < PICTURE_SIZES; size++)
		append_string(out, block->svg[size]);
	if (block->kind == BLOCK_PICTURE && (block->moments[0] || block->moments[1])) {
		append_links(g_string_append(out, "<figcaption>"), block);
		append_literal(out, "</figcaption>\n");
	}
	append_literal(out, "</figure>\n");
}

static void
append_finding(GString *out, const struct block *block)
{
	append_element(out, "<div class=\"finding\"><dl>\n<dt>", block->label, "</dt>");
	append_element(out, "<dd><span>", block->text, "</span>\n");
	append_links(out, block);
	if (block->command)
		append_command(out, block->command);
	append_literal(out, "</dd></dl>\n");
	if (block->svg[PICTURE_WIDE])
		append_picture(out, block);
	append_literal(out, "</div>\n");
}

static void
append_block(GString *out, const struct block *block)
{
	switch (block->kind) {
	case BLOCK_HEADING:
		append_element(out, "<h3>", block->text, "</h3>\n");
		break;
	case BLOCK_NOTE:
		append_element(out, "<p class=\"note\">", block->text, "</p>\n");
		break;
	case BLOCK_WARNING:
		append_element(out, "<p class=\"warning\">", block->text, "</p>\n");
		break;
	case BLOCK_COMMAND:
		append_command(out, block->text);
		break;
	case BLOCK_FINDING:
		append_finding(out, block);
		break;
	case BLOCK_MARKUP:
		g_string_append(out, block->text);
		break;
	case BLOCK_PICTURE:
		append_picture(out, block);
		break;
	}
}

static char *
digest_of(const unsigned char *text)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	guint8 digest[SHA256_BYTES];
	gsize size = sizeof(digest);

	g_checksum_update(sum, text, -1);
	g_checksum_get_digest(sum, digest, &size);
	return g_base64_encode(digest, size);
}

/* The policy admits our own style and script, by their digests, and nothing else at all. */
static void
append_head(GString *out, const struct report *report)
{
	g_autofree char *style_digest = digest_of(style), *script_digest = digest_of(script);

	g_string_append_printf(
		out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"base-uri 'none'; form-action 'none'; style-src 'sha256-%s'; "
		"script-src 'sha256-%s'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
		style_digest, script_digest);
	append_element(out, "<title>", report->title, ": scheduler report</title>\n");
	g_string_append_printf(out, "<style>%s</style>\n</head>\n", style);
}

static char *
anchor_of(enum section section)
{
	return g_strdelimit(g_ascii_strdown(section_title(section), -1), " ", '-');
}

static void
append_header(GString *out, const struct report *report)
{
	append_element(out, "<header>\n<h1>", report->title, "</h1>\n<nav>\n");
	for (enum section section = 0; section < SECTIONS; section++) {
		g_autofree char *anchor = anchor_of(section);

		if (report->blocks[section]->len)
			g_string_append_printf(out, "<a href=\"#%s\">%s</a>\n", anchor,
					       section_title(section));
	}
	append_literal(out, "</nav>\n</header>\n");
}

static void
append_section(GString *out, const struct report *report, enum section section)
{
	g_autofree char *anchor = anchor_of(section);

	g_string_append_printf(out, "<section id=\"%s\">\n<h2>%s</h2>\n", anchor,
			       section_title(section));
	for (size_t i = 0; i < report->blocks[section]->len; i++)
		append_block(out, report_block(report, section, i));
	append_literal(out, "</section>\n");
}

static size_t
room_left(const GString *out, const struct report *report)
{
	const size_t taken = out->len + sizeof(script) + CLOSING_BYTES;

	return MAX(report->max_bytes - MIN(taken, report->max_bytes), MIN_DATA_BYTES);
}

/* The slices come first, since the sums are not needed where they are whole. */
static bool
append_data(GString *out, const struct report *report, const struct zoomable *zoomable,
	    GError **err)
{
	const size_t room = room_left(out, report), count = zoomable->timelines->len;
	const size_t for_sums = MIN(room / SUMS_DIVISOR, MAX_SUMS_BYTES);
	const struct slices_room each = { (room - MIN(for_sums, MIN_DATA_BYTES)) / count,
					  (room - for_sums) / count };
	bool is_whole[MAX_REPORTED] = { false };

	for (size_t i = 0; i < count; i++) {
		if (!zoomable->densities->pdata[i])
			continue;
		g_string_append_printf(out, "<script type=\"text/plain\" id=\"slices-%zu\">", i);
		if (!append_slices(out, zoomable, i, each, &is_whole[i], err))
			return false;
		append_literal(out, "</script>\n");
	}

	g_autoptr(GString) data = zoom_data(zoomable, is_whole, room_left(out, report));

	append_literal(out, "<script type=\"application/json\" id=\"zoom-data\">");
	append_string(out, data);
	append_literal(out, "</script>\n");
	return true;
}

GString *
report_html(const struct report *report, GError **err)
{
	g_autoptr(GString) out = g_string_new(NULL);

	append_head(out, report);
	append_literal(out, "<body>\n");
	append_header(out, report);
	append_literal(out, "<main>\n");
	for (enum section section = 0; section < SECTIONS; section++)
		if (report->blocks[section]->len)
			append_section(out, report, section);
	append_literal(out, "</main>\n<footer>\nMade by evtranalyze " VERSION "\n");
	append_command(out, report->command);
	append_literal(out, "</footer>\n");
	for (size_t i = 0; i < report->blocks[SECTION_TIMELINE]->len; i++)
		if (report_block(report, SECTION_TIMELINE, i)->zoomable &&
		    !append_data(out, report, report_block(report, SECTION_TIMELINE, i)->zoomable,
				 err))
			return NULL;
	g_string_append_printf(out, "<script>%s</script>\n</body>\n</html>\n", script);
	return g_steal_pointer(&out);
}
