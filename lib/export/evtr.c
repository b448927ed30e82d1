/* All that `record` could have stored of a trace, as our own probes. */
#include "lib/evtr/event_writer.h"
#include "lib/export/excerpt/excerpt.h"
#include "lib/export/export.h"
#include "lib/symbols/symbolizer.h"
#include "lib/trace/batch.h"

static bool
write_block(void *file, const void *bytes, size_t size, GError **err)
{
	return outfile_write(file, bytes, size, err);
}

static void
write_command_lines(struct evtr_events *events, const struct query *query)
{
	g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < sched_thread_count(query->sched); i++) {
		const struct thread *thread = sched_thread(query->sched, i);
		const struct process *process = sched_process(query->sched, thread);

		if (!process || !process->command_line || !query_lists_thread(query, thread) ||
		    !g_hash_table_add(written, (void *)process))
			continue;

		const struct event event = event_command_line(process->pid, process->command_line);

		evtr_events_write(events, &event);
	}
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

	write_command_lines(events, job->query);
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
