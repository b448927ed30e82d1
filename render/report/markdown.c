#include "render/report/report.h"

#include "lib/base/text.h"
#include "lib/write/prose.h"

static void
append_line(GString *out, const char *before, const char *text)
{
	append_prose(g_string_append(out, before), text, true);
}

/* A command is one line that starts with the program's name, so it cannot end the fence. */
static void
append_command(GString *out, const char *command)
{
	g_autofree char *safe = text_safe(command);

	g_string_append_printf(out, "```sh\n%s\n```\n", safe);
}

static void
append_link(GString *out, enum section section, const char *stem, const char *ending)
{
	g_autofree char *escaped = g_uri_escape_string(stem, NULL, FALSE);

	g_string_append_printf(out, "![%s](%s%s)\n", section_title(section), escaped, ending);
}

static void
append_block(GString *out, enum section section, const struct block *block, const char *stem)
{
	g_string_append_c(out, '\n');
	switch (block->kind) {
	case BLOCK_HEADING:
		append_line(out, "### ", block->text);
		break;
	case BLOCK_NOTE:
		append_line(out, "", block->text);
		break;
	case BLOCK_WARNING:
		append_line(out, "> ", block->text);
		break;
	case BLOCK_COMMAND:
		append_command(out, block->text);
		break;
	case BLOCK_FINDING:
		g_string_append_printf(out, "- **%s:** ", block->label);
		append_prose(out, block->text, true);
		if (block->svg[PICTURE_WIDE])
			append_link(g_string_append(out, "\n  "), section, stem, block->ending);
		break;
	case BLOCK_MARKUP:
		g_string_append(out, block->text);
		break;
	case BLOCK_PICTURE:
		append_link(out, section, stem, block->ending);
		break;
	}
}

GString *
report_markdown(const struct report *report, const char *stem)
{
	GString *out = g_string_new(NULL);

	append_line(out, "# ", report->title);
	for (enum section section = 0; section < SECTIONS; section++) {
		if (report->blocks[section]->len)
			g_string_append_printf(out, "\n## %s\n", section_title(section));
		for (size_t i = 0; i < report->blocks[section]->len; i++)
			append_block(out, section, report_block(report, section, i), stem);
	}
	g_string_append(out, "\n---\n\nMade by evtranalyze " VERSION ":\n\n");
	append_command(out, report->command);
	return out;
}
