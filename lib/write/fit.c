#include "lib/write/fit.h"

#include <string.h>

#include "lib/base/text.h"

#define COLUMN_GAP 2
/* Any name that Linux gives a thread is shorter. */
#define NARROWEST_TEXT 20
/* Longer lines are hard to read on any terminal. */
#define LINE_WIDTH 92

static size_t
narrowest(const struct view *view, const size_t *widths, size_t index)
{
	const struct column *column = view_column(view, index);

	return column->type == COLUMN_TEXT && !(column->flags & COLUMN_WHOLE)
		       ? MIN(widths[index], NARROWEST_TEXT)
		       : widths[index];
}

static size_t
line_width(const struct view *view, const size_t *widths, bool at_narrowest)
{
	size_t sum = 0;

	for (size_t i = 0; i < view->columns->len; i++)
		if (widths[i] != LEFT_OUT)
			sum += (i ? COLUMN_GAP : 0) +
			       (at_narrowest ? narrowest(view, widths, i) : widths[i]);
	return sum;
}

/*
 * A row means nothing without what names it, nor the rows' order without what they are sorted by.
 */
static bool
may_leave_out(const struct view *view, size_t index)
{
	return index > 0 && !(view_column(view, index)->flags & COLUMN_JOINS) &&
	       g_array_index(view->columns, size_t, index) != view->sorted_by;
}

static bool
narrow_widest(const struct view *view, size_t *widths)
{
	size_t *widest = NULL;

	for (size_t i = 0; i < view->columns->len; i++)
		if (widths[i] != LEFT_OUT && widths[i] > narrowest(view, widths, i) &&
		    (!widest || widths[i] > *widest))
			widest = &widths[i];
	if (widest)
		(*widest)--;
	return widest;
}

void
fit_columns(const struct view *view, size_t *widths)
{
	if (!view->width || view->keeps_columns)
		return;
	for (size_t i = view->columns->len;
	     i-- > 0 && line_width(view, widths, true) > view->width;)
		if (may_leave_out(view, i))
			widths[i] = LEFT_OUT;
	while (line_width(view, widths, false) > view->width && narrow_widest(view, widths))
		continue;
}

/* Names that are alike differ at either end: kworker/3:1, or a path. */
size_t
fit_text(GString *safe, size_t width)
{
	size_t now = text_width(safe->str);

	if (G_LIKELY(now <= width))
		return now;

	const char *head = safe->str, *tail = safe->str + safe->len;
	size_t taken[2] = { 0 };

	for (;;) {
		const bool at_head = taken[0] <= taken[1];
		const char *from = at_head ? head : g_utf8_prev_char(tail);
		char character[8] = "";

		memcpy(character, from, (size_t)(g_utf8_next_char(from) - from));
		now = taken[0] + taken[1] + 1;
		if (now + text_width(character) > width)
			break;
		taken[!at_head] += text_width(character);
		*(at_head ? &head : &tail) = at_head ? g_utf8_next_char(from) : from;
	}

	const gssize cut = head - safe->str;

	g_string_insert(g_string_erase(safe, cut, tail - head), cut, "…");
	return now;
}

/* A number stays with its unit, and a name with its id. */
static bool
may_break_before(char *const *word)
{
	return !(**word == '(' && g_ascii_isdigit((*word)[1])) &&
	       !g_ascii_isdigit(word[-1][strlen(word[-1]) - (*word[-1] != '\0')]);
}

static size_t
unbroken_width(char *const *word)
{
	size_t width = text_width(*word);

	while (*++word && !may_break_before(word))
		width += 1 + text_width(*word);
	return width;
}

void
append_wrapped(GString *out, const char *text, size_t indent, unsigned width)
{
	g_autofree char *safe = text_safe(text);
	g_auto(GStrv) words = g_strsplit(safe, " ", 0);
	size_t column = indent;

	for (char **word = words; *word; word++) {
		if (word > words && may_break_before(word) &&
		    (column + 1 + text_width(*word) > LINE_WIDTH ||
		     (width && column + 1 + unbroken_width(word) > width))) {
			g_string_append_printf(out, "\n%*s", (int)indent, "");
			column = indent;
		} else if (word > words) {
			g_string_append_c(out, ' ');
			column++;
		}
		g_string_append(out, *word);
		column += text_width(*word);
	}
	g_string_append_c(out, '\n');
}
