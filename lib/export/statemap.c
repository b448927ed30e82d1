#include "lib/export/statemap.h"

#include "lib/base/error.h"
#include "lib/base/text.h"

/* The program pastes text into a script inside a CDATA section, where \xNN is an escape. */
void
statemap_append_text(GString *out, const char *key, const char *text, const char *unsafe)
{
	g_autoptr(GString) plain = g_string_new(NULL);
	g_autoptr(GString) safe = g_string_new(NULL);

	for (const char *at = text; *at; at++) {
		if (strchr(unsafe, *at))
			g_string_append_printf(plain, "\\x%02x", (unsigned char)*at);
		else
			g_string_append_c(plain, *at);
	}
	append_safe(safe, plain->str, plain->len);
	g_string_replace(safe, "]]>", "]]\\x3e", 0);
	g_string_append_printf(out, ",\"%s\":", key);
	append_json(out, safe->str, safe->len);
}

void
statemap_write_heading(struct statemap *statemap, const char *kind, const char *const *names,
		       const uint32_t *colours, size_t count)
{
	const char *host = statemap->job->query->info->host;
	GString *out = statemap->job->out;

	g_string_append_printf(out, "{\"start\":[0,0],\"title\":\"%s\",\"entityKind\":\"%s\"", kind,
			       kind);
	if (host)
		statemap_append_text(out, "host", host, UNSAFE_IN_TITLE);
	g_string_append(out, ",\"states\":{");
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(out, "%s\"%s\":{\"value\":%zu,\"color\":\"#%06x\"}",
				       i ? "," : "", names[i], i, colours[i]);
	g_string_append(out, "}}\n");
}

static struct changes *
collect_changes(struct query *query, bool of_threads, GError **err)
{
	return changes_new(query,
			   of_threads ? CHANGES(CHANGE_THREAD)
				      : CHANGES(CHANGE_CPU) | CHANGES(CHANGE_INTERRUPT),
			   err);
}

static bool
write_statemap(struct export_job *job, GError **err)
{
	bool of_threads = job->request->entities == ENTITIES_THREAD;
	g_autoptr(Changes) changes = collect_changes(job->query, of_threads, err);

	if (changes && !of_threads && !export_has_cpus(job->query)) {
		if (job->request->entities == ENTITIES_CPU)
			return fail(err,
				    "%s: --by cpu: the events of this trace have no CPU number",
				    job->query->path);
		of_threads = true;
		changes_free(changes);
		changes = collect_changes(job->query, of_threads, err);
	}
	if (!changes)
		return false;

	g_autoptr(ThreadList) thread_list = thread_list_new(job->query);
	struct statemap statemap = { job, changes, thread_list, 0 };

	return (of_threads ? statemap_write_threads : statemap_write_cpus)(&statemap, err);
}

const struct export_format statemap_format = {
	.name = "statemap",
	.purpose = "the statemap program's input: CPUs with tags for threads and interrupts, or "
		   "threads",
	.has_entities = true,
	.write = write_statemap,
};
