#include "lib/read/text/json.h"

#include "lib/read/text/scan.h"

#define KEY "systemTraceEvents"
#define UNICODE_ESCAPE_SIZE ((size_t)6)
#define REPLACEMENT_CHARACTER 0xfffd
#define MAX_UTF8_SIZE 4

bool
json_is_chrome_trace(struct cursor head)
{
	const struct token text = token_trim(
		(struct token){ (const char *)head.base + head.offset, cursor_left(&head) });

	return token_starts(text, "{") &&
	       (token_find(text, "\"traceEvents\"") || token_find(text, "\"" KEY "\""));
}

static void
search_string(struct json *json, char byte)
{
	if (byte == '"' && !json->escaped) {
		json->in_string = false;
		return;
	}
	json->escaped = byte == '\\' && !json->escaped;
	json->matched = json->matched < strlen(KEY) && byte == KEY[json->matched]
				? json->matched + 1
				: SIZE_MAX;
}

size_t
json_search(struct json *json, const char *bytes, size_t size)
{
	size_t taken = 0;

	while (taken < size && json->stage == JSON_SEARCHING) {
		const char byte = bytes[taken++];

		if (json->in_string) {
			search_string(json, byte);
		} else if (byte == '"' && json->depth == 1 && json->matched == strlen(KEY)) {
			json->stage = JSON_IN_TEXT;
		} else if (byte != ':' && !g_ascii_isspace(byte)) {
			json->in_string = byte == '"';
			json->matched = 0;
			json->depth += (size_t)((byte == '{' || byte == '[') -
						(byte == '}' || byte == ']'));
		}
	}
	return taken;
}

/* Reads the four digits after \u. */
static gunichar
code_unit(const uint8_t *escape)
{
	gunichar unit = 0;

	for (size_t i = 2; i < UNICODE_ESCAPE_SIZE; i++) {
		if (!g_ascii_isxdigit(escape[i]))
			return REPLACEMENT_CHARACTER;
		unit = unit << 4 | (gunichar)g_ascii_xdigit_value((char)escape[i]);
	}
	return unit;
}

/* Gives the size of the escape, or 0 if more of it must be read first. */
static size_t
read_escape(const uint8_t *escape, size_t size, gunichar *character)
{
	static const char letters[] = "bfnrt", meant[] = "\b\f\n\r\t";

	if (size < 2 || (escape[1] == 'u' && size < UNICODE_ESCAPE_SIZE))
		return 0;
	if (escape[1] != 'u') {
		const char *letter = escape[1] ? strchr(letters, escape[1]) : NULL;

		*character = letter ? (gunichar)meant[letter - letters] : escape[1];
		return 2;
	}
	*character = code_unit(escape);
	if (*character >> 10 != 0xd800 >> 10)
		return UNICODE_ESCAPE_SIZE;

	/* The first half of a surrogate pair needs the second. */
	const uint8_t *next = escape + UNICODE_ESCAPE_SIZE;

	if (size > UNICODE_ESCAPE_SIZE && *next != '\\')
		return UNICODE_ESCAPE_SIZE;
	if (size < 2 * UNICODE_ESCAPE_SIZE)
		return 0;
	if (next[1] != 'u' || code_unit(next) >> 10 != 0xdc00 >> 10)
		return UNICODE_ESCAPE_SIZE;
	*character = 0x10000 + ((*character & 0x3ff) << 10 | (code_unit(next) & 0x3ff));
	return 2 * UNICODE_ESCAPE_SIZE;
}

size_t
json_unescape(struct json *json, struct cursor *c, char *into, size_t room)
{
	const uint8_t *at = c->base + c->offset, *const end = c->base + c->length;
	size_t made = 0;

	while (at < end && room - made >= MAX_UTF8_SIZE && *at != '"') {
		gunichar character;

		if (G_LIKELY(*at != '\\')) {
			into[made++] = (char)*at++;
			continue;
		}

		const size_t size = read_escape(at, (size_t)(end - at), &character);

		if (!size)
			break;
		at += size;
		made += (size_t)g_unichar_to_utf8(
			g_unichar_validate(character) ? character : REPLACEMENT_CHARACTER,
			into + made);
	}
	if (at < end && *at == '"')
		json->stage = JSON_DONE;
	c->offset = (size_t)(at - c->base);
	return made;
}
