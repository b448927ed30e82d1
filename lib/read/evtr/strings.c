#include "lib/read/evtr/strings.h"

#include <string.h>

#include "lib/base/text.h"

static struct evtr_string *
string_new(enum evtr_namespace space, const char *text, size_t length)
{
	struct evtr_string *string = g_new0(struct evtr_string, 1);
	const char *slash = space == EVTR_PATHS ? memrchr(text, '/', length) : NULL;
	const size_t skipped = slash ? (size_t)(slash + 1 - text) : 0;

	string->raw = g_string_new_len(text, (gssize)length);
	string->safe = g_string_new(NULL);
	append_safe(string->safe, text + skipped, length - skipped);
	return string;
}

bool
evtr_strings_define(struct evtr_strings *strings, enum evtr_namespace space, uint16_t id,
		    const char *text, size_t length)
{
	struct evtr_string **entry = &strings->entries[space - 1][id];

	length = strnlen(text, length);
	if (!*entry)
		*entry = string_new(space, text, length);
	strings->in_scope[space - 1][id] = true;
	strings->highest = MAX(strings->highest, id);
	return (*entry)->raw->len == length && memcmp((*entry)->raw->str, text, length) == 0;
}

void
evtr_strings_rewind(struct evtr_strings *strings)
{
	for (size_t space = 0; space < EVTR_NAMESPACES; space++)
		memset(strings->in_scope[space], 0, strings->highest + 1U);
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
