#include "render/report/json.h"

#include "lib/base/text.h"

void
append_text(GString *out, const char *before, const char *text, size_t limit)
{
	g_autoptr(GString) safe = g_string_new(NULL);
	g_autoptr(GString) json = g_string_new(NULL);

	if (text)
		append_safe(safe, text, text_length_within(text, limit));
	append_json(json, safe->str, safe->len);
	g_string_replace(json, "<", "\\u003c", 0);
	g_string_append(out, before);
	append_string(out, json);
}

void
append_name(GString *out, const char *before, const char *name)
{
	append_text(out, before, name, MAX_NAME_BYTES);
}

void
append_real(GString *out, const char *before, double value)
{
	append_double(g_string_append(out, before), value, "%.15g");
}

void
append_times(GString *out, const char *before, const struct timeline *timeline, struct range range)
{
	append_unsigned(g_string_append(out, before), offset_of(timeline, range.begin));
	append_unsigned(g_string_append_c(out, ','), offset_of(timeline, range.end));
}

void
close_list(GString *out, const char *bracket)
{
	g_string_truncate(out, out->len - (out->str[out->len - 1] == ','));
	g_string_append(out, bracket);
}
