/* A row has its name in the left margin, and its statistics in columns in the right one. */
#pragma once

#include "render/timeline/draw_context.h"

#define STAT_WIDTH 62
#define STAT_COLUMNS 3
#define NAME_GAP 10
#define MARGIN_SWATCH 10
#define LINE_HEIGHT 13

/* Returns the y coordinate of the text beside a row. */
static inline double
row_middle(const struct row_layout *where)
{
	return where->main.y + where->main.height / 2;
}

/* Writes a row's name. */
void write_name(struct draw_context *context, const struct row_layout *where, const char *name);
/* Counts the columns of statistics that the picture has room for. */
size_t stat_columns(const struct draw_context *context);
/* Writes one statistic beside a row, and frees the text. */
void write_stat(struct draw_context *context, const struct row_layout *where, size_t column,
		char *text);
/* Writes titles above a row, up to any that is NULL. That of the column `sorted` is bold. */
void write_column_titles(struct draw_context *context, const struct row_layout *where,
			 const char *const *titles, size_t sorted);
/* Writes a remark beside a row that has no column titles, and frees the text. */
void write_remark(struct draw_context *context, const struct row_layout *where, char *text);
