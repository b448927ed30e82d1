/* The scheduler's events and the interrupts, as our own probes. */
#include "lib/evtr/event_writer.h"
#include "lib/export/excerpt/excerpt.h"
#include "lib/export/export.h"

static bool
write_block(void *file, const void *bytes, size_t size, GError **err)
{
	return outfile_write(file, bytes, size, err);
}

static void
write_event(void *events, const struct event *event)
{
	evtr_events_write(events, event);
}

static bool
write_evtr(struct export_job *job, GError **err)
{
	if (!query_run_once(job->query, err) || !query_need_switches(job->query, err))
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

	return excerpt_write(job->query, write_event, events, err) &&
	       evtr_events_flush(events, err);
}

const struct export_format evtr_format = {
	.name = "evtr",
	.purpose = "a small trace of its own, with the same figures: a window to attach to a bug",
	.binary = true,
	.keeps_cycles = true,
	.write = write_evtr,
};
