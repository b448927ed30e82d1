#include "lib/read/linux/printk.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_WIDTH 256

/* This describes one % conversion of a format. */
struct conversion {
	bool left, zeros, prefixed;
	size_t width, precision, size;
	char letter, extension; /* %pS has both */
};

/* A number is aligned to its own size, or to 4 bytes if it is larger. */
static uint64_t
take_argument(struct cursor *arguments, size_t size)
{
	cursor_take(arguments, -arguments->offset % MIN(size, 4));
	return cursor_unsigned(arguments, size);
}

static size_t
take_amount(const char **format, struct cursor *arguments)
{
	char *rest;

	if (**format == '*') {
		++*format;
		return take_argument(arguments, 4);
	}
	if (!g_ascii_isdigit(**format))
		return 0;

	const size_t amount = strtoul(*format, &rest, 10);

	*format = rest;
	return amount;
}

static struct conversion
take_conversion(const char **format, struct cursor *arguments, unsigned long_size)
{
	struct conversion c = { .size = 4, .precision = SIZE_MAX };
	const char *at = *format;

	for (; *at && strchr("-+ #0", *at); at++) {
		c.left |= *at == '-';
		c.zeros |= *at == '0';
		c.prefixed |= *at == '#';
	}
	c.width = take_amount(&at, arguments);
	if (*at == '.') {
		at++;
		c.precision = take_amount(&at, arguments);
	}
	for (; *at && strchr("hlLzZt", *at); at++) {
		if (*at == 'h')
			c.size = at[-1] == 'h' ? 1 : 2;
		else
			c.size = *at == 'L' || at[-1] == 'l' ? 8 : long_size;
	}
	if (*at)
		c.letter = *at++;
	if (c.letter == 'p' && g_ascii_isalnum(*at))
		c.extension = *at;
	while (c.letter == 'p' && g_ascii_isalnum(*at))
		at++;
	*format = at;
	return c;
}

static void
append_pointer(struct kernel_text *text, char extension, uint64_t address, GString *out)
{
	const char *name = extension && strchr("sSfF", extension)
				   ? symbols_find(kernel_text_symbols(text), address)
				   : NULL;

	if (name)
		g_string_append(out, name);
	else
		g_string_append_printf(out, "0x%" PRIx64, address);
}

static void
append_integer(const struct conversion *c, uint64_t value, GString *out)
{
	if (c->letter == 'd' || c->letter == 'i')
		g_string_append_printf(out, "%" PRId64, sign_extend(value, c->size));
	else if (c->letter == 'x')
		g_string_append_printf(out, "%s%" PRIx64, c->prefixed ? "0x" : "", value);
	else if (c->letter == 'X')
		g_string_append_printf(out, "%s%" PRIX64, c->prefixed ? "0X" : "", value);
	else if (c->letter == 'o')
		g_string_append_printf(out, "%" PRIo64, value);
	else
		g_string_append_printf(out, "%" PRIu64, value);
}

static void
append_conversion(struct kernel_text *text, const struct conversion *c, struct cursor *arguments,
		  unsigned long_size, GString *out)
{
	/* The kernel prints at once what it would have to follow a pointer for. */
	if (c->letter == 's' || (c->extension && !strchr("sSfFxKe", c->extension))) {
		const char *string = cursor_string(arguments);

		g_string_append_len(out, string, (gssize)strnlen(string, c->precision));
	} else if (c->letter == 'p') {
		append_pointer(text, c->extension, take_argument(arguments, long_size), out);
	} else if (c->letter == 'c') {
		g_string_append_c(out, (char)take_argument(arguments, 1));
	} else if (c->letter == '%') {
		g_string_append_c(out, '%');
	} else {
		append_integer(c, take_argument(arguments, c->size), out);
	}
}

static void
pad(const struct conversion *c, size_t start, GString *out)
{
	const bool zeros = c->zeros && !c->left;
	size_t at = start;

	if (c->left)
		at = out->len;
	else if (zeros && out->str[start] == '-')
		at += 1;
	else if (zeros && c->prefixed && g_ascii_tolower(c->letter) == 'x')
		at += 2;
	while (out->len - start < MIN(c->width, MAX_WIDTH))
		g_string_insert_c(out, (gssize)at, zeros ? '0' : ' ');
}

void
printk_expand(struct kernel_text *text, const char *format, struct cursor arguments,
	      unsigned long_size, GString *out)
{
	while (*format) {
		if (*format++ != '%') {
			g_string_append_c(out, format[-1]);
			continue;
		}

		const struct conversion c = take_conversion(&format, &arguments, long_size);
		const size_t start = out->len;

		append_conversion(text, &c, &arguments, long_size, out);
		if (arguments.overrun)
			g_string_append_c(g_string_truncate(out, start), '?');
		else
			pad(&c, start, out);
	}
}
