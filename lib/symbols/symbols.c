#include "lib/symbols/symbols.h"

#include <stdbool.h>
#include <string.h>

#include "lib/base/ticks.h"

/*
 * An address further than this from a symbol is in code that is not listed, such as a later module.
 */
#define MAX_FUNCTION_SIZE (256 * 1024)

struct symbol {
	uint64_t address; /* first, so that ticks_compare() orders by it */
	const char *name;
};

struct symbols {
	GArray *sorted; /* of struct symbol */
	GStringChunk *names;
};

/* Parses "ffffffff81000000 T _stext", which "\t[module]" may follow. */
static void
add_line(struct symbols *symbols, const char *at, const char *end)
{
	struct symbol symbol = { 0 };

	for (; at < end && g_ascii_isxdigit(*at); at++)
		symbol.address = symbol.address << 4 | (uint64_t)g_ascii_xdigit_value(*at);
	/* kptr_restrict shows addresses as zeros, and ARM marks code with "$x". */
	if (!symbol.address || end - at < 4 || at[0] != ' ' || at[2] != ' ' || at[3] == '$')
		return;
	if (g_ascii_tolower(at[1]) != 't' && g_ascii_tolower(at[1]) != 'w')
		return;

	const char *name = at + 3;

	for (at = name; at < end && !g_ascii_isspace(*at);)
		at++;
	symbol.name = g_string_chunk_insert_len(symbols->names, name, at - name);
	g_array_append_val(symbols->sorted, symbol);
}

struct symbols *
symbols_parse(const char *text, size_t length)
{
	g_autoptr(Symbols) symbols = g_new(struct symbols, 1);

	symbols->sorted = g_array_new(FALSE, FALSE, sizeof(struct symbol));
	symbols->names = g_string_chunk_new(64 * 1024);
	for (size_t at = 0; at < length;) {
		const char *newline = memchr(text + at, '\n', length - at);
		const char *end = newline ? newline : text + length;

		add_line(symbols, text + at, end);
		at = (size_t)(end - text) + 1;
	}
	g_array_sort(symbols->sorted, ticks_compare);
	return symbols->sorted->len ? g_steal_pointer(&symbols) : NULL;
}

void
symbols_free(struct symbols *symbols)
{
	if (!symbols)
		return;
	g_array_unref(symbols->sorted);
	g_string_chunk_free(symbols->names);
	g_free(symbols);
}

const char *
symbols_find(const struct symbols *symbols, uint64_t address)
{
	if (!symbols)
		return NULL;

	const struct symbol *found = &g_array_index(symbols->sorted, struct symbol, 0);

	for (size_t count = symbols->sorted->len; count > 1; count -= count / 2)
		if (found[count / 2].address <= address)
			found += count / 2;
	return address - found->address < MAX_FUNCTION_SIZE ? found->name : NULL;
}

uint64_t
symbols_address(const struct symbols *symbols, const char *name)
{
	for (guint i = 0; i < symbols->sorted->len; i++)
		if (strcmp(g_array_index(symbols->sorted, struct symbol, i).name, name) == 0)
			return g_array_index(symbols->sorted, struct symbol, i).address;
	return 0;
}
