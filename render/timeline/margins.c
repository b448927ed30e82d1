#include "render/timeline/margins.h"

#include "render/timeline/layout.h"

void
write_name(struct draw_context *context, const struct row_layout *where, const char *name)
{
	const struct font font = where->main.height >= LINE_HEIGHT ? NAME_FONT : BODY_FONT;
	const struct pen pen = { font, context->figure.theme->text, ANCHOR_END };
	const double x = context->left - NAME_GAP;

	canvas_label(context->figure.canvas, pen, x, row_middle(where), x - MARGIN, name);
}

size_t
stat_columns(const struct draw_context *context)
{
	return (size_t)((context->figure.right - context->left - context->width) / STAT_WIDTH);
}

/* A narrow picture leaves out the rightmost columns. */
static void
write_in_column(struct draw_context *context, size_t column, double y, struct pen pen,
		const char *text)
{
	const double x = context->left + context->width + (double)(column + 1) * STAT_WIDTH;

	if (column < stat_columns(context))
		canvas_label(context->figure.canvas, pen, x, y, STAT_WIDTH - 3, text);
}

void
write_stat(struct draw_context *context, const struct row_layout *where, size_t column, char *text)
{
	write_in_column(context, column, row_middle(where),
			(struct pen){ BODY_FONT, context->figure.theme->text, ANCHOR_END }, text);
	g_free(text);
}

void
write_column_titles(struct draw_context *context, const struct row_layout *where,
		    const char *const *titles, size_t sorted)
{
	for (size_t i = 0; i < STAT_COLUMNS && titles[i]; i++)
		write_in_column(context, i, where->whole.y - HEADING_HEIGHT / 2.0,
				(struct pen){ { BODY_FONT.size, i == sorted },
					      context->figure.theme->quiet_text,
					      ANCHOR_END },
				titles[i]);
}

void
write_remark(struct draw_context *context, const struct row_layout *where, char *text)
{
	const struct pen pen = { BODY_FONT, context->figure.theme->quiet_text, ANCHOR_END };

	canvas_label(context->figure.canvas, pen, context->figure.right, row_middle(where),
		     context->figure.right - context->left - context->width - NAME_GAP, text);
	g_free(text);
}
