#include "tests/support/bytes.h"

#include <string.h>

#include "tests/support/tool.h"

bool
is_big_endian(void)
{
	return tool_has("big-endian");
}

void
put(GString *out, uint64_t value, size_t size)
{
	const bool big_endian = is_big_endian();

	for (size_t i = 0; i < size; i++)
		g_string_append_c(out, (char)(value >> 8 * (big_endian ? size - 1 - i : i)));
}

uint64_t
number_at(const char *bytes, size_t size)
{
	const bool big_endian = is_big_endian();
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 | (uint8_t)bytes[big_endian ? i : size - 1 - i];
	return value;
}

void
put_all(GString *out, const GString *bytes)
{
	g_string_append_len(out, bytes->str, (gssize)bytes->len);
}

void
put_sized(GString *out, const GString *bytes, size_t size)
{
	put(out, bytes->len, size);
	put_all(out, bytes);
}

void
put_string(GString *out, const char *text)
{
	g_string_append_len(out, text, (gssize)strlen(text) + 1);
}

void
put_char_array(GString *out, const char *text, size_t size)
{
	const size_t end = out->len + size;

	fill_to(g_string_append_len(out, text, (gssize)strnlen(text, size - 1)), end);
}

void
fill_to(GString *out, size_t length)
{
	while (out->len < length)
		g_string_append_c(out, '\0');
}

void
align(GString *out, size_t multiple)
{
	fill_to(out, (out->len + multiple - 1) / multiple * multiple);
}
