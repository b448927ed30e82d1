/* Finds the losses that no stream reports: bad packets, missing streams, overwritten buffers. */
#include "lib/read/ctf/ctf.h"

/* Returns the time from the kernel's first event to its last. */
static struct range
kernel_extent(const struct ctf *ctf)
{
	struct range extent = { TICKS_MAX, 0 };

	for (size_t i = 0; i < ctf->runs->len; i++) {
		const struct sorted_run *run = run_at(ctf, i);

		if (run->header.first && !run->range.file->trace->user_space)
			extent = (struct range){ MIN(extent.begin, run->header.first),
						 MAX(extent.end, run->header.last) };
	}
	return extent;
}

/* A stream's file is named CHANNEL_CPU. */
static uint16_t
cpu_in_name(const struct ctf *ctf, const struct stream_file *file)
{
	const char *number = strrchr(member_name(file->member), '_');
	guint64 cpu;

	return number && g_ascii_string_to_unsigned(number + 1, 10, 0,
						    MIN(ctf->info->cpus, MAX_CPUS - 1), &cpu, NULL)
		       ? (uint16_t)cpu
		       : CPU_NONE;
}

/* Returns the loss for a bad range. It ends where the stream resumes, or else at `end`. */
static struct loss
loss_of(const struct ctf *ctf, const struct packet_range *bad, ticks end)
{
	struct loss loss = { end, cpu_in_name(ctf, bad->file) };
	ticks before = 0;

	for (size_t i = 0; i < ctf->runs->len; i++) {
		const struct sorted_run *run = run_at(ctf, i);

		if (run->range.file == bad->file && run->range.begin < bad->begin)
			before = MAX(before, run->header.last);
	}
	for (size_t i = 0; i < ctf->runs->len; i++) {
		const struct sorted_run *run = run_at(ctf, i);

		if (run->range.file->stream != bad->file->stream)
			continue;
		loss.cpu = (uint16_t)run->header.cpu;
		if (run->header.first > before)
			loss.time = MIN(loss.time, run->header.first);
	}
	return loss;
}

/* In a truncated archive, a CPU without a stream may have lost it, as may CPUs past the last. */
static void
add_missing_streams(struct ctf *ctf, ticks end)
{
	g_autofree bool *present = g_new0(bool, CPU_NONE + 1);

	for (size_t i = 0; i < ctf->runs->len; i++)
		present[run_at(ctf, i)->header.cpu] |=
			!run_at(ctf, i)->range.file->trace->user_space;
	for (size_t i = 0; i < ctf->losses->len; i++)
		present[g_array_index(ctf->losses, struct loss, i).cpu] = true;
	for (uint32_t cpu = 0; cpu < ctf->info->cpus; cpu++)
		if (!present[cpu])
			g_array_append_val(ctf->losses, ((struct loss){ end, (uint16_t)cpu }));
	if (!ctf->losses->len)
		g_array_append_val(ctf->losses, ((struct loss){ end, CPU_NONE }));
}

void
losses_find(struct ctf *ctf, bool cut)
{
	const GArray *bad_ranges = ctf->decoded.bad_ranges;
	const struct range extent = kernel_extent(ctf);
	bool has_open_times = false;

	for (size_t i = 0; extent.end && i < bad_ranges->len; i++) {
		const struct packet_range *bad = &g_array_index(bad_ranges, struct packet_range, i);
		const struct loss loss = loss_of(ctf, bad, extent.end);

		if (!bad->file->trace->user_space)
			g_array_append_val(ctf->losses, loss);
	}
	if (cut && extent.end)
		add_missing_streams(ctf, extent.end);
	/* All of LTTng's buffers open before tracing starts, so a later one was overwritten. */
	for (size_t i = 0; i < ctf->runs->len; i++) {
		const struct sorted_run *run = run_at(ctf, i);
		const struct loss loss = { MIN(run->header.opened, extent.end),
					   (uint16_t)run->header.cpu };

		has_open_times |= run->header.opened != 0;
		if (run->range.begin == 0 && run->header.opened > extent.begin)
			g_array_append_val(ctf->losses, loss);
	}
	ctf->info->never_overwritten = has_open_times && !ctf->losses->len;
	g_array_sort(ctf->losses, ticks_compare);
}
