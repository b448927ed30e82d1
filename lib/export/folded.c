/* Folded stacks, as flamegraph.pl and speedscope read them: "thread;outer;inner NANOSECONDS". */
#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/export/export.h"

/* The format cannot escape its separator. */
static void
append_step(GString *out, const char *name)
{
	size_t at = out->len;

	append_safe(out, name, strlen(name));
	for (; at < out->len; at++)
		if (out->str[at] == ';')
			out->str[at] = ':';
}

static void
append_line(GString *out, const struct analysis_run *profile, const struct profile_entry *entry)
{
	struct path_step path[MAX_PATH_STEPS];
	const size_t length = profile_path(profile, entry, path);

	for (size_t i = 0; i < length; i++) {
		append_step(out, name_text(path[i].name));
		g_string_append_c(out, i + 1 < length ? ';' : ' ');
	}
	append_unsigned(out, ticks_to_ns(entry->time, profile->query->hz));
	append_literal(out, "\n");
}

static bool
write_folded(struct export_job *job, GError **err)
{
	const struct export_request *request = job->request;
	g_autoptr(AnalysisRun) profile =
		profile_begin(job->query, &request->options, request->profile, err);
	g_autoptr(Table) table = profile && query_run(job->query, &profile->observer, 1, err)
					 ? analysis_finish(profile, err)
					 : NULL;

	if (!table)
		return false;

	const GArray *entries = profile_entries(profile);

	for (guint i = 0; i < entries->len; i++) {
		append_line(job->out, profile, &g_array_index(entries, struct profile_entry, i));
		export_drain(job);
	}
	for (guint i = 0; i < table->notes->len; i++)
		request->warn(table->notes->pdata[i]);
	return true;
}

const struct export_format folded_format = {
	.name = "folded",
	.purpose = "time off the CPU by stack, for speedscope and flamegraph.pl",
	.has_stacks = true,
	.has_causes = true,
	.payloads = PROFILE_PAYLOADS,
	.write = write_folded,
};
