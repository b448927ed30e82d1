/* All that `record` could have stored of a trace, as our own probes. */
#include "lib/evtr/event_writer.h"
#include "lib/export/excerpt/excerpt.h"
#include "lib/export/export.h"
#include "lib/symbols/symbolizer.h"

static bool
write_block(void *file, const void *bytes, size_t size, GError **err)
{
	return outfile_write(file, bytes, size, err);
}

static bool
write_evtr(struct export_job *job, GError **err)
{
	const struct observer first = { .needs = NEEDS_PROCESSES | NEEDS_SYSCALLS };

	if (!query_run(job->query, &first, 1, err) || !query_need_switches(job->query, err))
		return false;

	const struct trace_info *source = job->query->info;
	const struct trace_info info = {
		.hz = job->query->hz,
		.cpus = (uint32_t)query_cpu_count(job->query),
		.host = source->host,
		.kernel = source->kernel,
		.machine = source->machine,
		.ids_are_addresses = source->ids_are_addresses,
	};
	g_autoptr(EvtrEvents) events = evtr_events_new(&info, write_block, job->file);

	symbolizer_use(source->symbolizer, job->request->options.symbols,
		       job->request->options.symfs);
	if (!excerpt_write(job->query, evtr_events_take, events, err))
		return false;

	g_autofree char *missing = symbolizer_missing_text(source->symbolizer);

	if (missing)
		job->request->warn(missing);
	return evtr_events_flush(events, err);
}

const struct export_format evtr_format = {
	.name = "evtr",
	.purpose = "a small trace of its own, with the same figures: a window to attach to a bug",
	.binary = true,
	.keeps_cycles = true,
	.names_frames = true,
	.payloads = EXCERPT_PAYLOADS,
	.write = write_evtr,
};
