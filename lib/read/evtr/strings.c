#include "lib/read/evtr/strings.h"

#include <string.h>

#include "lib/base/put.h"
#include "lib/base/text.h"

/* put_string() is quicker with a string that has this much room. */
static GString
keep_text(char *to, const char *text, size_t length)
{
	return (GString){ memcpy(to, text, length), length, MAX(length + 1, PUT_NUMBER_ROOM) };
}

static struct evtr_string *
string_new(enum evtr_namespace space, const char *text, size_t length, uint64_t offset)
{
	const char *slash = space == EVTR_PATHS ? find_last_byte(text, '/', length) : NULL;
	const size_t skipped = slash ? (size_t)(slash + 1 - text) : 0;
	g_autoptr(GString) safe = g_string_new(NULL);

	append_safe(safe, text + skipped, length - skipped);

	const bool is_safe = safe->len == length && memcmp(safe->str, text, length) == 0;
	const size_t safe_at = is_safe ? 0 : length + 1;
	struct evtr_string *string =
		g_malloc0(sizeof(*string) + safe_at + MAX(safe->len + 1, PUT_NUMBER_ROOM));

	string->raw = keep_text(string->text, text, length);
	string->safe = keep_text(string->text + safe_at, safe->str, safe->len);
	string->name = space == EVTR_ARGUMENTS ? name_intern(text, length) : 0;
	string->defined_at = offset;
	return string;
}

bool
evtr_strings_define(struct evtr_strings *strings, enum evtr_namespace space, uint32_t id,
		    struct cursor bytes, uint64_t offset)
{
	const char *text = (const char *)bytes.base;
	const size_t length = strnlen(text, bytes.length), page = id >> STRING_PAGE_BITS;
	const struct evtr_string *known = evtr_strings_get(strings, space, id);

	if (known)
		return known->raw.len == length && memcmp(known->raw.str, text, length) == 0;

	struct evtr_string *string = string_new(space, text, length, offset);

	string->earlier = strings->latest;
	strings->latest = string;
	if (page && !strings->pages[page])
		strings->pages[page] = g_malloc0(sizeof(string_page));
	(page ? *strings->pages[page] : strings->entries[space - 1])[(uint16_t)id] = string;
	return true;
}

void
evtr_strings_clear(struct evtr_strings *strings)
{
	while (strings->latest) {
		struct evtr_string *string = strings->latest;

		strings->latest = string->earlier;
		g_free(string);
	}
	for (size_t page = 0; page < G_N_ELEMENTS(strings->pages); page++)
		g_free(strings->pages[page]);
}
