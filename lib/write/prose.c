#include "lib/write/prose.h"

#include "lib/base/text.h"
#include "lib/write/fit.h"

/* GitHub makes a link of what follows "www." or "://". */
static bool
makes_link(const char *text, const char *at)
{
	return *at == '.' ? at - text >= 3 && g_ascii_strncasecmp(at - 3, "www", 3) == 0
			  : *at == ':' && g_str_has_prefix(at, "://");
}

void
append_markdown(GString *out, const char *safe)
{
	for (const char *at = safe; *at; at++) {
		/* An underscore inside a word is no emphasis. */
		const bool inside = *at == '_' && at > safe && g_ascii_isalnum(at[-1]) &&
				    g_ascii_isalnum(at[1]);

		if ((strchr("\\`*_[]<>|&~!$", *at) && !inside) || makes_link(safe, at))
			g_string_append_c(out, '\\');
		g_string_append_c(out, *at);
	}
}

/* At the start of a line, "#", "- " or "2. " would make a heading or a list, and spaces code. */
static void
append_markdown_line(GString *out, const char *safe)
{
	const char *start = safe + strspn(safe, " ");
	const size_t digits = strspn(start, G_CSET_DIGITS);
	const char *mark = start + digits;

	g_string_append_len(out, start, (gssize)digits);
	if (*mark && (digits ? strchr(".)", *mark) && (!mark[1] || mark[1] == ' ')
			     : strchr("#+-=", *mark) != NULL))
		g_string_append_c(out, '\\');
	append_markdown(out, mark);
}

void
append_prose(GString *out, const char *text, bool markdown)
{
	g_autofree char *safe = text_safe(text);

	if (markdown)
		append_markdown_line(out, safe);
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
