#include "lib/read/readers.h"

#include "lib/base/error.h"
#include "lib/read/foreign.h"

/* The first match wins, so magic numbers come before what has none. */
static const struct reader_ops *const readers[] = {
	&tracedat_ops, &perf_ops,
#ifdef HAVE_babeltrace2
	&ctf_ops,
#endif
	&evtr_ops,
#ifdef HAVE_yajl
	&statemap_ops,
#endif
	&perfetto_ops, &text_ops,
};

const struct reader_ops *
reader_find(const struct input *input, GError **err)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
		if (readers[i]->probe(input))
			return readers[i];
		g_string_append_printf(names, "%s%s", i ? ", " : "", readers[i]->name);
	}

	const char *explanation = foreign_explain(input);

	if (explanation)
		error_set(err, ERROR_FAILED, "this is %s", explanation);
	else
		error_set(err, ERROR_FAILED, "not a trace in a format that is read here (%s)",
			  names->str);
	return NULL;
}

bool
reader_exists(const struct input *input, GError **err)
{
	return reader_find(input, err) != NULL;
}
