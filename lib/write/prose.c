#include "lib/write/prose.h"

#include "lib/base/text.h"
#include "lib/write/fit.h"

void
append_markdown(GString *out, const char *safe)
{
	for (const char *at = safe; *at; at++) {
		/* An underscore inside a word is no emphasis. */
		const bool inside = *at == '_' && at > safe && g_ascii_isalnum(at[-1]) &&
				    g_ascii_isalnum(at[1]);

		if (strchr("\\`*_[]<>|&~!$", *at) && !inside)
			g_string_append_c(out, '\\');
		g_string_append_c(out, *at);
	}
}

void
append_prose(GString *out, const char *text, bool markdown)
{
	g_autofree char *safe = text_safe(text);

	if (markdown)
		append_markdown(out, safe);
	else
		g_string_append(out, safe);
	g_string_append_c(out, '\n');
}

void
append_sentences(GString *out, const char *text, size_t indent, unsigned width, bool markdown)
{
	if (width && !markdown)
		append_wrapped(out, text, indent, width);
	else
		append_prose(out, text, markdown);
}
