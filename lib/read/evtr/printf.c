#include "lib/read/evtr/printf.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/put.h"
#include "lib/base/text.h"

/* This limits a width or a precision. DragonFly's whole line is no longer. */
#define MAX_WIDTH 1024
#define MAX_REAL_TEXT (MAX_WIDTH + 320)
#define ONE_WORD 0

/* A tab, and a newline that ends the format, are the kernel's own layout, and harmless. */
static struct literal
literal_new(const GString *text, bool ends_format)
{
	const struct literal literal = { g_string_new(text->str), g_string_new(NULL) };

	for (const char *at = text->str; *at;) {
		const size_t plain = strcspn(at, "\t\n");

		append_safe(literal.safe, at, plain);
		at += plain;
		if (*at == '\t' || (*at && ends_format && !at[1]))
			g_string_append_c(literal.safe, *at++);
		else if (*at)
			append_safe(literal.safe, at++, 1);
	}
	return literal;
}

static void
literal_clear(const struct literal *literal)
{
	g_string_free(literal->raw, TRUE);
	g_string_free(literal->safe, TRUE);
}

static uint16_t
take_width(const char **at)
{
	unsigned value = 0;

	for (; g_ascii_isdigit(**at); ++*at)
		value = MIN(value * 10 + (unsigned)(**at - '0'), MAX_WIDTH);
	return (uint16_t)value;
}

static void
take_flags(const char **at, struct conversion *conversion)
{
	const char *const start = *at;

	for (; **at && strchr("#0- +'", **at); ++*at) {
		conversion->alternate |= **at == '#';
		conversion->zeros |= **at == '0';
		conversion->left |= **at == '-';
		if (**at == '+' || (**at == ' ' && !conversion->positive))
			conversion->positive = **at;
	}
	conversion->width = take_width(at);
	conversion->precision = -1;
	if (**at == '.') {
		++*at;
		conversion->precision = (int16_t)take_width(at);
	}
	conversion->plain = *at == start;
}

/* Reads a length modifier, and returns its size in bytes, or ONE_WORD. */
static uint8_t
take_length(const char **at)
{
	static const struct {
		char text[3];
		uint8_t size;
	} lengths[] = {
		{ "hh", 1 }, { "h", 2 },	{ "ll", 8 },	   { "j", 8 },
		{ "q", 8 },  { "l", ONE_WORD }, { "z", ONE_WORD }, { "t", ONE_WORD },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
		if (g_str_has_prefix(*at, lengths[i].text)) {
			*at += strlen(lengths[i].text);
			return lengths[i].size;
		}
	}
	return 4;
}

/* Parses what follows a %. It returns NULL for an unknown conversion, whose size is unknown too. */
static const char *
parse_conversion(const char *at, struct conversion *conversion)
{
	take_flags(&at, conversion);

	uint8_t size = take_length(&at);

	conversion->letter = *at;
	if (!*at || !strchr("diouxXcpsfFeEgG", *at))
		return NULL;
	if (*at == 'p' || *at == 's')
		size = ONE_WORD;
	else if (conversion_is_real(conversion))
		size = size == ONE_WORD || size == 8 ? 8 : 4;
	conversion->places[WORD_4].size = size == ONE_WORD ? 4 : size;
	conversion->places[WORD_8].size = size == ONE_WORD ? 8 : size;
	return at + 1;
}

static void
add_conversion(struct printf_format *format, struct conversion conversion, const GString *before)
{
	conversion.before = literal_new(before, false);
	for (size_t word = 0; word < WORD_SIZES; word++) {
		struct argument_place *place = &conversion.places[word];

		format->data_size[word] += place->size;
		place->end = (uint16_t)format->data_size[word];
		place->shift = (uint8_t)(64 - 8 * place->size);
	}
	format->has_strings |= conversion.letter == 's';
	format->conversions = g_renew(struct conversion, format->conversions, format->count + 1);
	format->conversions[format->count++] = conversion;
}

void
printf_compile(struct printf_format *format, const char *text)
{
	g_autoptr(GString) literal = g_string_new(text);

	*format = (struct printf_format){ .whole = literal_new(literal, true) };
	g_string_truncate(literal, 0);
	while (*text) {
		struct conversion conversion = { 0 };

		if (*text != '%' || text[1] == '%') {
			g_string_append_c(literal, *text);
			text += *text == '%' ? 2 : 1;
			continue;
		}

		const char *after = parse_conversion(text + 1, &conversion);

		if (!after)
			break;
		add_conversion(format, conversion, literal);
		g_string_truncate(literal, 0);
		text = after;
	}
	format->after = literal_new(g_string_append(literal, text), true);
}

void
printf_clear(struct printf_format *format)
{
	for (size_t i = 0; i < format->count; i++)
		literal_clear(&format->conversions[i].before);
	g_free(format->conversions);
	literal_clear(&format->after);
	literal_clear(&format->whole);
}

double
argument_real(const struct arguments *arguments, size_t index)
{
	const uint64_t bits = argument_unsigned(arguments, index);
	const uint32_t low_bits = (uint32_t)bits;
	double wide;
	float narrow;

	memcpy(&wide, &bits, sizeof(wide));
	memcpy(&narrow, &low_bits, sizeof(narrow));
	return argument_place(arguments, index).size == 8 ? wide : (double)narrow;
}

/* This holds a converted value before it is padded to its width. */
struct converted {
	const char *prefix; /* a sign, or 0x */
	size_t zeros;
	const char *body;
	size_t length;
	bool fills_with_zeros;
};

static void
append_fitted(GString *out, const struct conversion *conversion, struct converted converted)
{
	const size_t prefix_length = strlen(converted.prefix);
	const size_t natural = prefix_length + converted.zeros + converted.length;
	size_t fill = MAX(conversion->width, natural) - natural;
	char *to = put_room(out, natural + fill);

	if (converted.fills_with_zeros && conversion->zeros && !conversion->left) {
		converted.zeros += fill;
		fill = 0;
	}
	if (!conversion->left)
		to = (char *)memset(to, ' ', fill) + fill;
	to = put_bytes(to, converted.prefix, prefix_length);
	to = put_bytes((char *)memset(to, '0', converted.zeros) + converted.zeros, converted.body,
		       converted.length);
	if (conversion->left)
		to = (char *)memset(to, ' ', fill) + fill;
	put_done(out, to);
}

static const char *
sign_of(const struct conversion *conversion, bool negative)
{
	if (negative)
		return "-";
	return conversion->positive == '+' ? "+" : conversion->positive ? " " : "";
}

static char *
put_digits(char *to, uint64_t value, char letter)
{
	if (letter == 'o')
		return to + g_snprintf(to, PUT_NUMBER_ROOM, "%" PRIo64, value);
	if (letter != 'x' && letter != 'X' && letter != 'p')
		return put_unsigned(to, value);

	char *const end = put_hex(to, value);

	for (; letter == 'X' && to < end; to++)
		*to = g_ascii_toupper(*to);
	return end;
}

static void
append_integer(GString *out, const struct arguments *arguments, size_t index)
{
	const struct conversion *conversion = &arguments->format->conversions[index];
	const char letter = conversion->letter;
	const bool negative =
		conversion_is_signed(conversion) && argument_signed(arguments, index) < 0;
	const uint64_t value = negative ? -(uint64_t)argument_signed(arguments, index)
					: argument_unsigned(arguments, index);
	char digits[PUT_NUMBER_ROOM];
	struct converted converted = { "", .body = digits,
				       .fills_with_zeros = conversion->precision < 0 };

	if (value || conversion->precision != 0 || letter == 'p')
		converted.length = (size_t)(put_digits(digits, value, letter) - digits);
	if (conversion->precision > (int)converted.length)
		converted.zeros = (size_t)conversion->precision - converted.length;
	if (conversion_is_signed(conversion))
		converted.prefix = sign_of(conversion, negative);
	else if (letter == 'p' ||
		 (conversion->alternate && value && g_ascii_tolower(letter) == 'x'))
		converted.prefix = letter == 'X' ? "0X" : "0x";
	else if (conversion->alternate && letter == 'o' && (value || !converted.length))
		converted.zeros = MAX(converted.zeros, 1);
	append_fitted(out, conversion, converted);
}

static void
append_real(GString *out, const struct conversion *conversion, double value)
{
	char spec[16], digits[MAX_REAL_TEXT];

	g_snprintf(spec, sizeof(spec), "%%%s.%d%c", conversion->alternate ? "#" : "",
		   conversion->precision < 0 ? 6 : conversion->precision, conversion->letter);
	g_ascii_formatd(digits, sizeof(digits), spec, fabs(value));
	append_fitted(out, conversion,
		      (struct converted){ sign_of(conversion, signbit(value)), 0, digits,
					  strlen(digits), isfinite(value) });
}

static void
append_text(GString *out, const struct conversion *conversion, const char *text, size_t length,
	    bool safe)
{
	g_autoptr(GString) escaped = g_string_new(NULL);

	if (conversion->letter == 's' && conversion->precision >= 0)
		length = MIN(length, (size_t)conversion->precision);
	if (safe)
		append_safe(escaped, text, length);
	else
		append_bytes(escaped, text, length);
	append_fitted(out, conversion,
		      (struct converted){ "", 0, escaped->str, escaped->len, false });
}

G_GNUC_NO_INLINE static void
append_conversion(GString *out, const struct arguments *arguments, size_t index, bool safe)
{
	const struct conversion *conversion = &arguments->format->conversions[index];

	if (conversion->letter == 's') {
		const struct evtr_string *string = argument_string(arguments, index);
		const char *text = string ? string->raw.str : "(null)";

		if (string && conversion->plain)
			append_string(out, safe ? &string->safe : &string->raw);
		else
			append_text(out, conversion, text, strlen(text), safe);
	} else if (conversion->letter == 'c') {
		append_text(out, conversion, &(char){ (char)argument_unsigned(arguments, index) },
			    1, safe);
	} else if (conversion_is_real(conversion)) {
		append_real(out, conversion, argument_real(arguments, index));
	} else {
		append_integer(out, arguments, index);
	}
}

__attribute__((flatten)) void
printf_append(GString *out, const struct arguments *arguments, bool safe)
{
	const struct printf_format *format = arguments->format;
	const struct literal *last = arguments->data ? &format->after : &format->whole;

	for (size_t i = 0; arguments->data && i < format->count; i++) {
		const struct conversion *conversion = &format->conversions[i];
		const GString *before = safe ? conversion->before.safe : conversion->before.raw;
		char *to = put_string(put_room(out, before->len + 2 + PUT_NUMBER_ROOM), before);

		/* Nearly every conversion in a kernel is one of these two. */
		if (conversion->plain && conversion->letter == 'p') {
			put_done(out,
				 put_hex(put_literal(to, "0x"), argument_unsigned(arguments, i)));
		} else if (conversion->plain && conversion->letter == 'd') {
			put_done(out, put_signed(to, argument_signed(arguments, i)));
		} else {
			put_done(out, to);
			append_conversion(out, arguments, i, safe);
		}
	}
	append_string(out, safe ? last->safe : last->raw);
}
