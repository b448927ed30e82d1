#include "lib/read/perf/recording.h"

#include <inttypes.h>

#include "lib/base/error.h"

/* Past so many, the model still sees where a CPU's chain of switches breaks. */
#define MAX_HOLES (4 * MAX_CPUS)

void
recording_damage(struct recording *recording, const struct volume *volume, uint64_t offset,
		 const char *cause)
{
	if (!recording->damage_count++)
		recording->damage =
			g_strdup_printf("%soffset %" PRIu64 ": %s", volume->place, offset, cause);
}

void
recording_add_hole(struct recording *recording, ticks time, uint16_t cpu)
{
	const struct hole hole = { time, cpu, true };

	if (recording->holes->len < MAX_HOLES)
		g_array_append_val(recording->holes, hole);
}

void *
recording_keep(struct recording *recording, void *memory)
{
	g_ptr_array_add(recording->kept, memory);
	return memory;
}

void
recording_free(struct recording *recording)
{
	runs_clear(&recording->runs);
	attrs_clear(&recording->attrs);
	g_clear_pointer(&recording->recognised, tracepoint_free);
	tracing_data_free(recording->tracing);
	g_ptr_array_unref(recording->volumes);
	g_ptr_array_unref(recording->kept);
	g_array_unref(recording->holes);
	g_free(recording->damage);
	g_free(recording);
}

/* `perf record --threads` writes data.0, data.1 and so on, and leaves some of them empty. */
static bool
survey_parts(struct recording *recording, const struct members *parts, GError **err)
{
	for (unsigned number = 0;; number++) {
		g_autofree char *name = g_strdup_printf("data.%u", number);
		const struct member_file *file = members_beside(parts, members_at(parts, 0), name);

		if (!file)
			return true;
		if (!file->size)
			continue;

		struct volume *part = volume_open(parts, file, err);

		if (!part)
			return false;
		g_ptr_array_add(recording->volumes, part);
		if (!survey_records(recording, part, 0, part->size, err))
			return false;
	}
}

static int
compare_holes(const void *left, const void *right)
{
	const struct hole *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

/* Buffers are written one after another, so each CPU's records stop at a time of their own. */
static void
add_holes_at_cut(struct recording *recording)
{
	const struct census *census = &recording->census;

	for (uint16_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (census->last[cpu] && census->last[cpu] < census->shown.end - 1)
			recording_add_hole(recording, census->last[cpu], cpu);
		else if (!census->last[cpu] && census->opened[cpu])
			recording_add_hole(recording, census->shown.end - 1, cpu);
	}
}

/* The file does not say whether a buffer wrapped, so each is taken to begin at its first event. */
static bool
add_holes_at_start(struct recording *recording)
{
	const size_t before = recording->holes->len;

	for (uint16_t cpu = 0; cpu <= MAX_CPUS; cpu++) {
		const ticks until = recording->census.overwritten_until[cpu];
		const struct hole hole = { until - 1, cpu < MAX_CPUS ? cpu : CPU_NONE, false };

		if (until)
			g_array_append_val(recording->holes, hole);
	}
	return recording->holes->len > before;
}

static const char *
variant_of(struct recording *recording)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (recording->simpleperf)
		g_strv_builder_add(builder, "simpleperf");
	if (recording->piped)
		g_strv_builder_add(builder, "pipe mode");
	if (recording->spread)
		g_strv_builder_add(builder, "directory");
	if (recording->compressed)
		g_strv_builder_add(builder, "zstd");

	g_auto(GStrv) words = g_strv_builder_end(builder);

	return *words ? recording_keep(recording, g_strjoinv(", ", words)) : NULL;
}

static bool
conclude(struct recording *recording, GError **err)
{
	const struct census *census = &recording->census;

	if (!recording->attrs.list->len)
		return fail(err, "%s",
			    recording->damage ? recording->damage : "it describes no events");
	if (census->off_cpu_totals && !range_length(census->shown))
		return fail(err, "it holds only the totals of `perf record --off-cpu`, which have "
				 "no times; record with `perf sched record`");
	if (census->untimed && !range_length(census->shown))
		return fail(err, "its samples have no times; record with `perf record -T`");
	if (census->untimed)
		recording->info->notice =
			census->untimed == census->off_cpu_totals
				? "the totals of --off-cpu have no time, and are left out"
				: "samples that have no time are left out";
	if (recording->cut && range_length(census->shown))
		add_holes_at_cut(recording);

	const bool overwrites = add_holes_at_start(recording);

	g_array_sort(recording->holes, compare_holes);
	recording->info->hz = NS_PER_SECOND;
	recording->info->variant = variant_of(recording);
	types_bind(recording);
	/* simpleperf drops samples in a buffer of its own, and leaves no record where. */
	recording->info->never_overwritten = !overwrites && !recording->damage &&
					     !recording->simpleperf &&
					     (recording->switches == SWITCHES_WIDE_SAMPLES ||
					      recording->switches == SWITCHES_WIDE_RECORDS);
	return runs_seal(&recording->runs, err);
}

static bool
read_all(struct recording *recording, struct input *input, GError **err)
{
	const struct members *parts = input_parts(input);
	struct volume *volume =
		parts ? volume_open(parts, members_at(parts, 0), err) : volume_new(input, "");
	uint64_t begin, end;

	if (!volume)
		return false;
	g_ptr_array_add(recording->volumes, volume);
	if (!header_read(recording, volume, &begin, &end, err))
		return false;
	if (recording->spread && !parts)
		return fail(err, "this is only the header that `perf record --threads` writes; "
				 "name the directory that holds it");
	runs_init(&recording->runs, &recording->attrs);
	return survey_records(recording, volume, begin, end, err) &&
	       (!parts || survey_parts(recording, parts, err)) && conclude(recording, err);
}

struct recording *
recording_open(struct input *input, struct trace_info *info, GError **err)
{
	struct recording *recording = g_new0(struct recording, 1);

	recording->info = info;
	recording->volumes = g_ptr_array_new_with_free_func(volume_free);
	recording->kept = g_ptr_array_new_with_free_func(g_free);
	recording->tracing = tracing_data_new(info);
	recording->holes = g_array_new(FALSE, FALSE, sizeof(struct hole));
	if (read_all(recording, input, err))
		return recording;
	recording_free(recording);
	return NULL;
}
