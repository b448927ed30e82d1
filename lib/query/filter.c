#include "lib/query/filter.h"

#include <string.h>

#include "lib/base/error.h"
#include "lib/base/text.h"

bool
filter_set_interval(struct filter *filter, const char *text, GError **err)
{
	filter->interval_text = text;
	return interval_parse(text, &filter->interval, err);
}

static bool
parse_number(const char *text, uint64_t max, uint64_t *value)
{
	const bool hex = g_ascii_strncasecmp(text, "0x", 2) == 0;

	return g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, 0, max,
					  (guint64 *)value, NULL);
}

static bool
add_cpu_range(struct filter *filter, const char *text)
{
	g_auto(GStrv) ends = g_strsplit(text, "-", 2);
	uint64_t low, high;

	if (!ends[0] || !parse_number(ends[0], MAX_CPUS - 1, &low) ||
	    !parse_number(ends[1] ? ends[1] : ends[0], MAX_CPUS - 1, &high) || low > high)
		return false;
	if (!filter->cpus)
		filter->cpus = g_new0(bool, MAX_CPUS);
	while (low <= high)
		filter->cpus[low++] = true;
	return true;
}

static bool
add_pid(struct filter *filter, const char *text)
{
	uint64_t pid;

	if (!parse_number(text, INT32_MAX, &pid))
		return false;
	if (!filter->pids)
		filter->pids = g_array_new(FALSE, FALSE, sizeof(int32_t));
	g_array_append_vals(filter->pids, &(int32_t){ (int32_t)pid }, 1);
	return true;
}

static bool
add_idle(struct filter *filter, const char *text)
{
	task_id id;

	if (!parse_number(text, TASK_NONE - 1, &id))
		return false;
	if (!filter->idle)
		filter->idle = g_array_new(FALSE, FALSE, sizeof(task_id));
	g_array_append_val(filter->idle, id);
	return true;
}

static bool
add_each(struct filter *filter, const char *list, bool (*add)(struct filter *, const char *))
{
	g_auto(GStrv) items = g_strsplit(list, ",", 0);

	for (char **item = items; *item; item++)
		if (!add(filter, g_strstrip(*item)))
			return false;
	return *items != NULL;
}

static void
remember_option(struct filter *filter, const char *option, const char *text)
{
	if (!filter->selection)
		filter->selection = g_string_new(NULL);
	g_string_append_printf(filter->selection, " %s ", option);
	append_shell_word(filter->selection, text);
}

void
filter_append_options(GString *line, const struct filter *filter, bool with_interval)
{
	if (with_interval && filter->interval_text)
		append_shell_word(g_string_append(line, " -i "), filter->interval_text);
	if (filter->selection)
		g_string_append(line, filter->selection->str);
}

bool
filter_add_cpus(struct filter *filter, const char *text, GError **err)
{
	remember_option(filter, "--cpu", text);
	return add_each(filter, text, add_cpu_range) ||
	       misuse(err, "--cpu %s: write CPU numbers below %d, as in 0,2-5", text, MAX_CPUS);
}

bool
filter_add_pids(struct filter *filter, const char *text, GError **err)
{
	remember_option(filter, "--pid", text);
	return add_each(filter, text, add_pid) ||
	       misuse(err, "--pid %s: write process numbers, as in 387,412", text);
}

bool
filter_add_cgroup(struct filter *filter, const char *text, GError **err)
{
	if (!*text)
		return misuse(err, "--cgroup needs a path or a glob, as in '/system.slice/*'");
	remember_option(filter, "--cgroup", text);
	if (!filter->cgroups)
		filter->cgroups = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(filter->cgroups, g_strdup(text));
	return true;
}

bool
filter_add_idle(struct filter *filter, const char *text, GError **err)
{
	return add_each(filter, text, add_idle) ||
	       misuse(err, "--idle %s: write ids from `stats threads`, as in 0xc4000000,0xc4000700",
		      text);
}

bool
filter_add_thread(struct filter *filter, const char *text, GError **err)
{
	g_auto(GStrv) items = g_strsplit(text, ",", 0);
	g_autoptr(GStrvBuilder) patterns = g_strv_builder_new();

	if (!*text)
		return misuse(err, "--thread needs an id, a name or a glob");
	remember_option(filter, "--thread", text);
	if (!filter->threads)
		filter->threads = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	g_strv_builder_add(patterns, text);
	for (char **item = items; items[1] && *item; item++)
		g_strv_builder_add(patterns, g_strstrip(*item));
	g_ptr_array_add(filter->threads, g_strv_builder_end(patterns));
	return true;
}

bool
filter_set_hz(struct filter *filter, const char *text, GError **err)
{
	static const char prefixes[] = "kMG";
	char *unit;
	double hz = g_ascii_strtod(text, &unit);
	const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;

	unit += prefix != NULL;
	for (const char *step = prefixes; prefix && step <= prefix; step++)
		hz *= 1000;
	if ((*unit && g_ascii_strcasecmp(unit, "Hz") != 0) || !(hz >= 1 && hz <= MAX_HZ))
		return misuse(err, "--hz %s: write a frequency, as in 2400000000 or 2.4GHz", text);
	filter->hz = (uint64_t)(hz + 0.5);
	return true;
}

void
filter_clear(struct filter *filter)
{
	g_free(filter->cpus);
	if (filter->selection)
		g_string_free(filter->selection, TRUE);
	g_clear_pointer(&filter->threads, g_ptr_array_unref);
	g_clear_pointer(&filter->pids, g_array_unref);
	g_clear_pointer(&filter->cgroups, g_ptr_array_unref);
	g_clear_pointer(&filter->idle, g_array_unref);
	*filter = (struct filter){ 0 };
}

bool
filter_picks_threads(const struct filter *filter)
{
	return filter->threads || filter->pids || filter->cgroups;
}

bool
pattern_picks(const char *pattern, task_id id, const char *name)
{
	task_id number;

	if (g_ascii_isdigit(*pattern) && parse_number(pattern, TASK_NONE - 1, &number) &&
	    number == id)
		return true;
	return name && (strcmp(pattern, name) == 0 || text_matches(pattern, name));
}

static bool
picks_by_pattern(const GPtrArray *all, task_id id, const char *name)
{
	for (size_t i = 0; i < all->len; i++)
		for (char *const *pattern = g_ptr_array_index(all, i); *pattern; pattern++)
			if (pattern_picks(*pattern, id, name))
				return true;
	return false;
}

static bool
picks_by_pid(const GArray *pids, int32_t pid)
{
	for (size_t i = 0; i < pids->len; i++)
		if (g_array_index(pids, int32_t, i) == pid)
			return true;
	return false;
}

bool
filter_picks(const struct filter *filter, task_id id, const char *name, int32_t pid)
{
	return (!filter->threads || picks_by_pattern(filter->threads, id, name)) &&
	       (!filter->pids || picks_by_pid(filter->pids, pid));
}
