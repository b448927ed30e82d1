#include "lib/symbols/functions.h"

#include <string.h>

#include "lib/base/ticks.h"

GArray *
functions_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct function));
}

static int
compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->start != b->start ? ticks_compare(a, b)
				    : (a->rank > b->rank) - (a->rank < b->rank);
}

void
functions_sort(GArray *functions)
{
	g_array_sort(functions, compare_functions);
}

const char *
functions_find(const GArray *functions, uint64_t address)
{
	if (!functions->len)
		return NULL;

	const struct function *found = (const void *)functions->data;
	const struct function *const last = found + functions->len - 1;

	for (size_t count = functions->len; count > 1; count -= count / 2)
		if (found[count / 2].start <= address)
			found += count / 2;
	if (address < found->start)
		return NULL;
	return (found->size ? address - found->start < found->size : found < last) ? found->name
										   : NULL;
}

/* Each line is "START SIZE NAME", in hex. Code that is compiled later replaces what was there. */
GArray *
functions_of_jit_map(char *text)
{
	GArray *functions = functions_new();

	for (char *line; (line = strsep(&text, "\n"));) {
		const uint64_t start = g_ascii_strtoull(line, &line, 16);
		const uint64_t size = g_ascii_strtoull(line, &line, 16);

		if (*line != ' ' || !size || size > UINT32_MAX)
			continue;

		const struct function function = { start, g_strstrip(line), (uint32_t)size,
						   functions->len };

		g_array_append_val(functions, function);
	}
	functions_sort(functions);
	return functions;
}
