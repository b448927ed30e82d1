#include "lib/export/export.h"

#include "lib/base/error.h"

#ifndef HAVE_sqlite3
static bool
lack_sqlite(struct export_job *job G_GNUC_UNUSED, GError **err)
{
	return fail(err, "this build was made without libsqlite3; install that library and build "
			 "again");
}

const struct export_format sqlite_format = { "sqlite", "not in this build", .write = lack_sqlite };
#endif

const struct export_format *const export_formats[] = {
	&vcd_format,	  &perfetto_format, &sqlite_format, &chrome_format,
	&statemap_format, &evtr_format,	    &folded_format, NULL,
};

const char *const phase_names[PHASE_COUNT] = {
	[PHASE_UNKNOWN] = "unknown",	 [PHASE_RUNNING] = "running", [PHASE_WOKEN] = "woken",
	[PHASE_PREEMPTED] = "preempted", [PHASE_ASLEEP] = "asleep",   [PHASE_BLOCKED] = "blocked",
	[PHASE_STOPPED] = "stopped",	 [PHASE_OFF] = "off",	      [PHASE_DEAD] = "dead",
};

enum phase
phase_of(const struct span *span)
{
	static const uint8_t phases[] = {
		[STATE_UNKNOWN] = PHASE_UNKNOWN,
		[STATE_RUNNING] = PHASE_RUNNING,
		[STATE_RUNNABLE] = PHASE_PREEMPTED,
		[STATE_SLEEPING] = PHASE_ASLEEP,
		[STATE_BLOCKED] = PHASE_BLOCKED,
		[STATE_STOPPED] = PHASE_STOPPED,
		[STATE_OFF] = PHASE_OFF,
		[STATE_DEAD] = PHASE_DEAD,
	};

	return span->flags & SPAN_WOKEN ? PHASE_WOKEN : phases[span->type];
}

bool
export_need_switches_or_markers(const struct query *query, GError **err)
{
	return query->caps->kinds & KIND(EVENT_MARK) || query_need_switches(query, err);
}

bool
export_has_cpus(const struct query *query)
{
	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++)
		if (query_shows_cpu(query, cpu))
			return true;
	return false;
}

void
export_drain(struct export_job *job)
{
	if (G_UNLIKELY(job->fault))
		g_string_truncate(job->out, 0);
	else
		outfile_drain(job->file, job->out, &job->fault);
}

void
export_drain_companion(struct export_job *job)
{
	if (job->fault || !job->companion_file)
		g_string_truncate(job->companion, 0);
	else
		outfile_drain(job->companion_file, job->companion, &job->fault);
}

void
export_write(struct export_job *job, const GString *text)
{
	if (!job->fault && outfile_write(job->file, job->out->str, job->out->len, &job->fault))
		outfile_write(job->file, text->str, text->len, &job->fault);
	g_string_truncate(job->out, 0);
}

static bool
write_files(const struct export_format *format, struct export_job *job, GError **err)
{
	struct outfile *companion = job->companion_file;

	if (!format->write(job, err))
		return false;
	if (job->fault) {
		g_propagate_error(err, g_steal_pointer(&job->fault));
		return false;
	}
	return outfile_write(job->file, job->out->str, job->out->len, err) &&
	       (!companion ||
		outfile_write(companion, job->companion->str, job->companion->len, err));
}

bool
export_run(const struct export_format *format, struct query *query,
	   const struct export_request *request, GError **err)
{
	g_autoptr(OutfileSet) outputs = outfile_set_new();
	struct outfile *file, *companion = NULL;

	if (!format->keeps_cycles && !query->hz)
		return misuse(
			err,
			"%s: the trace counts cycles and does not say how fast, and %s holds "
			"only times; give --hz, or --hz 1GHz to see each cycle as a nanosecond",
			query->path, format->name);
	if (!(file = outfile_set_open(outputs, request->path, err)) ||
	    (request->companion_path &&
	     !(companion = outfile_set_open(outputs, request->companion_path, err))))
		return false;

	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GString) companion_text = g_string_new(NULL);
	struct export_job job = { query, request, out, companion_text, file, companion, NULL };

	const bool written = write_files(format, &job, err) && outfile_set_commit(outputs, err);

	g_clear_error(&job.fault);
	return written;
}
