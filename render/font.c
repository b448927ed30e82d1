#include "render/font.h"

#include "lib/base/text.h"

#define ELLIPSIS "…"
#define BOLD_WIDENING 1.16
#define LEAST_CHARACTERS 3

/* Widths are in hundredths of an em, from the space on, in the wider of DejaVu Sans and Arial. */
static const unsigned char ascii_widths[] = {
	32, 41, 46, 84, 64, 96, 78, 28, 39, 39, 50, 84, 32, 37,	 32, 34, 64, 64, 64,
	64, 64, 64, 64, 64, 64, 64, 34, 34, 84, 84, 84, 56, 102, 69, 69, 73, 77, 67,
	62, 78, 76, 30, 50, 67, 56, 87, 75, 79, 67, 79, 73, 67,	 62, 74, 69, 99, 69,
	67, 69, 39, 34, 39, 84, 56, 50, 62, 64, 55, 64, 62, 36,	 64, 64, 28, 28, 58,
	28, 98, 64, 62, 64, 64, 42, 53, 40, 64, 60, 82, 60, 60,	 53, 64, 34, 64, 84,
};

static double
ems(gunichar c)
{
	if (c - ' ' < G_N_ELEMENTS(ascii_widths))
		return ascii_widths[c - ' '] / 100.0;
	if (c == 0xb5 || c == 0xb7) /* our own micro sign and middle dot */
		return c == 0xb5 ? 0.64 : 0.34;
	return g_unichar_iswide(c) ? 1.4 : 1.05;
}

static double
character_width(struct font font, const char *at)
{
	return ems(g_utf8_get_char(at)) * font.size * (font.bold ? BOLD_WIDENING : 1);
}

static double
safe_width(struct font font, const char *safe)
{
	double width = 0;

	for (const char *at = safe; *at; at = g_utf8_next_char(at))
		width += character_width(font, at);
	return width;
}

double
font_width(struct font font, const char *text)
{
	g_autofree char *safe = text_safe(text);

	return safe_width(font, safe);
}

char *
font_fit(struct font font, const char *text, double room)
{
	g_autofree char *safe = text_safe(text);

	if (safe_width(font, safe) <= room)
		return g_steal_pointer(&safe);

	char *end = safe;
	size_t kept = 0;

	room -= character_width(font, ELLIPSIS);
	for (; *end && (room -= character_width(font, end)) >= 0; kept++)
		end = g_utf8_next_char(end);
	*end = '\0';
	return kept >= LEAST_CHARACTERS ? g_strconcat(g_strchomp(safe), ELLIPSIS, NULL) : NULL;
}
