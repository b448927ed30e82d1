#include "render/figure.h"

#include <math.h>

#define LINE_SPACING 1.5
#define MAX_LINES 6
#define LEGEND_LINE 20
#define SYMBOL_HEIGHT 12
#define SYMBOL_GAP 6
#define ENTRY_GAP 10

struct figure
figure_new(const struct style *style)
{
	return (struct figure){
		.canvas = canvas_new(style),
		.theme = theme_get(style->theme),
		.right = style->width - MARGIN,
		.y = MARGIN - 4,
	};
}

static void
add_line(struct figure *figure, struct font font, uint32_t colour, const char *text)
{
	const double height = round(font.size * LINE_SPACING);

	canvas_label(figure->canvas, (struct pen){ font, colour, ANCHOR_START }, MARGIN,
		     figure->y + height / 2, figure->right - MARGIN, text);
	figure->y += height;
}

/* Breaks a text between words, so that a narrow figure does not lose its end. */
static void
add_lines(struct figure *figure, struct font font, uint32_t colour, const char *text)
{
	for (unsigned line = 1; line < MAX_LINES && font_width(font, text) > figure->right - MARGIN;
	     line++) {
		g_autofree char *start = g_strdup(text);

		for (char *space; font_width(font, start) > figure->right - MARGIN &&
				  (space = strrchr(start, ' '));)
			*space = '\0';
		if (!text[strlen(start)])
			break;
		add_line(figure, font, colour, start);
		text += strlen(start) + 1;
	}
	add_line(figure, font, colour, text);
}

void
figure_title(struct figure *figure, struct font font, const char *text)
{
	add_lines(figure, font, figure->theme->text, text);
}

void
figure_facts(struct figure *figure, const char *text, uint32_t colour)
{
	g_auto(GStrv) facts = g_strsplit(text, SEPARATOR, 0);
	g_autoptr(GString) line = g_string_new(facts[0]);

	for (size_t i = 1; facts[0] && facts[i]; i++) {
		const size_t fitted = line->len;

		g_string_append_printf(line, SEPARATOR "%s", facts[i]);
		if (font_width(NAME_FONT, line->str) > figure->right - MARGIN) {
			add_lines(figure, NAME_FONT, colour, g_string_truncate(line, fitted)->str);
			g_string_assign(line, facts[i]);
		}
	}
	add_lines(figure, NAME_FONT, colour, line->str);
}

void
legend_begin(struct figure *figure, double indent)
{
	figure->x = figure->indent = indent;
}

struct box
legend_add(struct figure *figure, double symbol_width, const char *text)
{
	const struct pen pen = { BODY_FONT, figure->theme->quiet_text, ANCHOR_START };
	const double before_text = symbol_width + SYMBOL_GAP;

	if (figure->x > figure->indent &&
	    figure->x + before_text + font_width(pen.font, text) > figure->right) {
		figure->x = figure->indent;
		figure->y += LEGEND_LINE;
	}

	const struct box symbol = { figure->x, figure->y + (LEGEND_LINE - SYMBOL_HEIGHT) / 2.0,
				    symbol_width, SYMBOL_HEIGHT };
	const double x = figure->x + before_text;

	figure->in_legend = true;
	figure->x = ceil(x + ENTRY_GAP +
			 canvas_label(figure->canvas, pen, x, figure->y + LEGEND_LINE / 2.0,
				      figure->right - x, text));
	return symbol;
}

void
legend_end(struct figure *figure)
{
	if (figure->in_legend)
		figure->y += LEGEND_LINE;
	figure->in_legend = false;
}
