#include "lib/read/evtr/strings.h"

#include <string.h>

#include "lib/base/text.h"

static struct evtr_string *
string_new(enum evtr_namespace space, const char *text, size_t length, uint64_t offset)
{
	struct evtr_string *string = g_new0(struct evtr_string, 1);
	const char *slash = space == EVTR_PATHS ? memrchr(text, '/', length) : NULL;
	const size_t skipped = slash ? (size_t)(slash + 1 - text) : 0;

	string->raw = g_string_new_len(text, (gssize)length);
	string->safe = g_string_new(NULL);
	append_safe(string->safe, text + skipped, length - skipped);
	string->name = space == EVTR_ARGUMENTS ? name_intern(text, length) : 0;
	string->defined_at = offset;
	return string;
}

bool
evtr_strings_define(struct evtr_strings *strings, enum evtr_namespace space, uint16_t id,
		    struct cursor bytes, uint64_t offset)
{
	const char *text = (const char *)bytes.base;
	const size_t length = strnlen(text, bytes.length);
	const struct evtr_string *known = evtr_strings_get(strings, space, id);

	if (known)
		return known->raw->len == length && memcmp(known->raw->str, text, length) == 0;
	strings->entries[space - 1][id] = string_new(space, text, length, offset);
	strings->highest = MAX(strings->highest, id);
	return true;
}

void
evtr_strings_clear(struct evtr_strings *strings)
{
	for (size_t space = 0; space < EVTR_NAMESPACES; space++) {
		for (size_t id = 1; id <= strings->highest; id++) {
			struct evtr_string *string = strings->entries[space][id];

			if (!string)
				continue;
			g_string_free(string->raw, TRUE);
			g_string_free(string->safe, TRUE);
			g_free(string);
		}
	}
}
