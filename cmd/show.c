#include <string.h>

#include "cmd/offcpu_options.h"
#include "cmd/progress.h"
#include "lib/base/outfile.h"
#include "lib/base/text.h"
#include "lib/query/listing.h"
#include "lib/symbols/symbolizer.h"
#include "lib/write/event_lines.h"

#define MAX_NAMES_OFFERED 60

enum line_format {
	LINES_TEXT,
	LINES_JSON,
};

struct settings {
	GPtrArray *patterns;
	enum time_style time;
	enum line_format format;
	struct analysis_options names;
};

static const struct option_spec options[] = {
	{ "event", 'f', "FORMAT",
	  "only this event name or evtr format, or else glob; may be repeated", add_text,
	  offsetof(struct settings, patterns) },
	{ "time", 0, "delta|relative|absolute",
	  "since the line before (the default), since the first event, or as recorded", set_choice,
	  offsetof(struct settings, time) },
	{ "format", 0, "text|json", "columns between tabs, or one object a line", set_choice,
	  offsetof(struct settings, format) },
	SYMBOL_OPTIONS(offsetof(struct settings, names)),
	{ 0 },
};

struct show {
	const GPtrArray *patterns;
	GHashTable *names; /* of the types met so far */
	bool names_known;  /* a pass has found them all, before the listing */
	bool matched;
	struct line_style style;
	struct outfile *out;
};

static bool
matches(const struct show *show, const char *pattern, const struct event_type *type)
{
	g_autofree char *name = g_strchomp(g_strdup(type->name));
	g_autofree char *qualified = g_strconcat(type->system ? type->system : "", ":", name, NULL);

	if (strcmp(pattern, type->name) == 0 || strcmp(pattern, name) == 0)
		return true;
	if (show->names_known && g_hash_table_contains(show->names, pattern))
		return false;
	return text_matches(pattern, name) ||
	       (strchr(pattern, ':') && text_matches(pattern, qualified));
}

static bool
admits(void *self, const struct event_type *type)
{
	struct show *show = self;

	g_hash_table_add(show->names, (char *)type->name);
	for (size_t i = 0; i < show->patterns->len; i++)
		if (matches(show, g_ptr_array_index(show->patterns, i), type))
			return show->matched = true;
	return false;
}

static size_t
format(void *self, const struct event *events, size_t count, ticks previous, ticks first,
       GString *out)
{
	return event_lines_append(out, &((const struct show *)self)->style, events, count, previous,
				  first);
}

static bool
write_lines(void *self, const GString *text, GError **err)
{
	if (text->len)
		progress_hide(); /* the lines may be on their way to the same terminal */
	return outfile_write(((struct show *)self)->out, text->str, text->len, err);
}

static void
add_names(void *names, const struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		g_hash_table_add(names, (char *)events[i].type->name);
}

/* A format may itself hold * or ?, and then it must not be taken for a glob. */
static bool
learn_names(struct show *show, struct query *query, GError **err)
{
	for (size_t i = 0; query->info->names_are_formats && i < show->patterns->len; i++) {
		const char *pattern = g_ptr_array_index(show->patterns, i);

		if (strpbrk(pattern, "*?") && strchr(pattern, '%')) {
			show->names_known = true;
			return query_run(
				query,
				&(struct observer){ .self = show->names, .on_counted = add_names },
				1, err);
		}
	}
	return true;
}

static bool
nothing_matches(const struct show *show, const struct query *query, GError **err)
{
	g_autoptr(GList) names =
		g_list_sort(g_hash_table_get_keys(show->names), (GCompareFunc)strcmp);
	g_autoptr(GString) list = g_string_new(NULL);
	const GList *name = names;

	for (size_t i = 0; name && i < MAX_NAMES_OFFERED; i++, name = name->next) {
		g_autofree char *trimmed = g_strchomp(g_strdup(name->data));

		g_string_append_printf(list, "\n  %s", trimmed);
	}
	return fail(err, "%s: no event matches -f; there are%s%s%s", query->path,
		    names ? ":" : " none", list->str,
		    name ? "\n  (`stats events --top 0` lists them all)" : "");
}

static bool
run_show(struct invocation *run, GError **err)
{
	struct settings settings = { 0 };
	const bool parsed = cli_parse(run, &settings, err);
	g_autoptr(GPtrArray) patterns = settings.patterns;
	g_autoptr(Symbols) kallsyms = settings.names.symbols;
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(Outfile) out = NULL;

	if (!parsed || !cli_open(run, KINDS_ALL, err) || !(out = outfile_open("-", err)))
		return false;

	struct query *query = cli_query(run, 0);
	struct show show = {
		.patterns = patterns,
		.names = names,
		.style = { query, settings.time, settings.format == LINES_JSON },
		.out = out,
	};
	const struct listing listing = { &show, patterns ? admits : NULL, format, write_lines };

	symbolizer_use(query->info->symbolizer, kallsyms, settings.names.symfs);
	if ((patterns && !learn_names(&show, query, err)) || !query_list(query, &listing, err))
		return false;
	return !patterns || show.matched || nothing_matches(&show, query, err);
}

const struct command show_command = {
	.name = "show",
	.purpose = "print the events, one a line",
	.examples =
		"evtranalyze -f trace.dat show -i 2s:+10ms --cpu 1\n"
		"evtranalyze -f trace.dat show -f 'sched_wak*' --thread 'ping' --time relative\n"
		"evtranalyze -f trace.evtr show -f 'sw  %p > %p' --format json",
	.options = options,
	.max_traces = 1,
	.run = run_show,
};
