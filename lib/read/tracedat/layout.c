#include "lib/read/tracedat/layout.h"

#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/base/text.h"

/* One page of every CPU is held at once. */
#define MAX_PAGES_HELD (UINT64_C(1) << 30)
/* A damaged size or two still leave the other CPUs to be read. */
#define MAX_OVERLAP 4

struct cursor
layout_load(struct layout *layout, uint64_t offset, uint64_t size)
{
	const uint64_t file_size = input_size(layout->input);
	const size_t length = offset < file_size ? MIN(size, file_size - offset) : 0;
	uint8_t *bytes = g_malloc(length + 1);

	g_ptr_array_add(layout->kept, bytes);
	return cursor_over(bytes, length ? input_read(layout->input, offset, bytes, length) : 0,
			   layout->data->kernel.big_endian);
}

struct instance *
layout_add_instance(struct layout *layout, const char *name)
{
	if (!*name)
		return &layout->instances[0];
	if (layout->instance_count < MAX_INSTANCES)
		return &layout->instances[layout->instance_count++];
	layout->has_too_many_instances = true;
	return NULL;
}

void
layout_add_cpu(struct layout *layout, struct cpu_data cpu)
{
	/* The limits keep their sum from wrapping. */
	cpu.offset = MIN(cpu.offset, INT64_MAX / 2);
	cpu.size = MIN(cpu.size, INT64_MAX / 2);
	if (cpu.size || cpu.lost_at_end)
		g_array_append_val(layout->cpus, cpu);
}

void
layout_damage(struct layout *layout, uint64_t offset, const char *what)
{
	g_ptr_array_add(layout->damage, g_strdup_printf("offset %" PRIu64 ": %s", offset, what));
}

static const char *
clock_of(const struct layout *layout, const struct cpu_data *cpu)
{
	const char *clock = layout->instances[cpu->instance].clock;

	if (!clock)
		clock = layout->clock;
	return clock ? clock : text_intern("local");
}

static bool
counts_nanoseconds(const struct layout *layout, const char *clock)
{
	static const char *const clocks[] = { "local", "global", "perf",     "mono", "mono_raw",
					      "boot",  "tai",	 "tsc2nsec", NULL };

	return layout->scale.multiplier || g_strv_contains(clocks, clock);
}

/* Returns the clock of the instance with the most data. */
static const char *
main_clock(const struct layout *layout)
{
	uint64_t sizes[MAX_INSTANCES] = { 0 };
	struct cpu_data largest = { 0 };

	for (size_t i = 0; i < layout->cpus->len; i++) {
		const struct cpu_data *cpu = &g_array_index(layout->cpus, struct cpu_data, i);

		sizes[cpu->instance] += cpu->size;
		if (sizes[cpu->instance] > sizes[largest.instance])
			largest = *cpu;
	}
	return clock_of(layout, &largest);
}

/* Cycles and nanoseconds cannot be put in one order, so one of them has to go. */
static void
settle_clock(struct layout *layout)
{
	const char *clock = main_clock(layout);
	const bool in_ns = counts_nanoseconds(layout, clock);
	bool any_differs = false, any_left_out = false;

	layout->info->hz = in_ns ? NS_PER_SECOND : 0;
	for (guint i = layout->cpus->len; i-- > 0;) {
		struct cpu_data *cpu = &g_array_index(layout->cpus, struct cpu_data, i);

		cpu->clock = clock_of(layout, cpu);
		if (cpu->clock == clock)
			continue;
		any_differs = true;
		if (!in_ns || !counts_nanoseconds(layout, cpu->clock)) {
			g_array_remove_index(layout->cpus, i);
			any_left_out = true;
		}
	}
	if (any_left_out)
		layout->info->notice = "an instance whose clock counts in other units is left out";
	else if (any_differs)
		layout->info->notice = "the instances use different clocks, which may not agree";
}

static void
apply_statistics(struct layout *layout)
{
	struct idmap stats = { 0 };
	bool lossless = !layout->damage->len;

	for (size_t i = 0; i < layout->stats->len; i++) {
		struct cpu_stat *stat = &g_array_index(layout->stats, struct cpu_stat, i);

		idmap_set(&stats, (uint64_t)stat->instance * MAX_CPUS + stat->cpu, stat);
	}
	for (size_t i = 0; i < layout->cpus->len; i++) {
		struct cpu_data *cpu = &g_array_index(layout->cpus, struct cpu_data, i);
		const struct cpu_stat *stat =
			idmap_get(&stats, (uint64_t)cpu->instance * MAX_CPUS + cpu->cpu);

		lossless &= stat && stat->is_lossless;
		if (!stat)
			continue;
		cpu->events_read = stat->events_read;
		/* A full buffer that may not be overwritten drops events, and marks no page. */
		if (!cpu->lost_at_end)
			cpu->lost_at_end = stat->dropped;
	}
	layout->info->never_overwritten = lossless;
	idmap_clear(&stats, NULL);
}

static bool
check_limits(const struct layout *layout, GError **err)
{
	const uint64_t file_size = input_size(layout->input);
	uint64_t held = 0, to_read = 0;

	if (layout->has_too_many_instances)
		return fail(err, "it has more than %d instances", MAX_INSTANCES);
	for (size_t i = 0; i < layout->cpus->len; i++) {
		const struct cpu_data *cpu = &g_array_index(layout->cpus, struct cpu_data, i);

		held += cpu->page_size;
		to_read += MIN(cpu->size, file_size - MIN(cpu->offset, file_size));
	}
	if (to_read / MAX_OVERLAP > file_size)
		return fail(err, "the table of CPUs is damaged: it gives the same pages to many");
	if (held > MAX_PAGES_HELD)
		return fail(err, "one sub-buffer of each CPU comes to more than 1 GiB");
	return true;
}

static bool
read_version(struct layout *layout, GError **err)
{
	struct cursor head = input_head(layout->input);
	struct tracing_preamble preamble;

	if (!tracing_data_read_preamble(layout->data, &head, &preamble))
		return fail(err, "offset %zu: the file is cut short in its header", head.length);
	layout->page_size = preamble.page_size;
	if (strcmp(preamble.version, "6") != 0 && strcmp(preamble.version, "7") != 0) {
		g_autofree char *start = g_strndup(preamble.version, 16);
		g_autofree char *version = text_safe(start);

		return fail(err, "trace.dat version \"%s\" is not supported, only 6 and 7",
			    version);
	}
	if (layout->page_size < MIN_PAGE_SIZE || layout->page_size > MAX_PAGE_SIZE)
		return fail(err, "offset %zu: %" PRIu32 " is no page size", head.offset - 4,
			    layout->page_size);
	return *preamble.version == '6' ? version6_read(layout, err)
					: version7_read(layout, head, err);
}

bool
layout_read(struct layout *layout, struct input *input, struct trace_info *info, GError **err)
{
	*layout = (struct layout){
		.input = input,
		.info = info,
		.data = tracing_data_new(info),
		.cpus = g_array_new(FALSE, FALSE, sizeof(struct cpu_data)),
		.stats = g_array_new(FALSE, FALSE, sizeof(struct cpu_stat)),
		.damage = g_ptr_array_new_with_free_func(g_free),
		.kept = g_ptr_array_new_with_free_func(g_free),
		.instance_count = 1,
	};
	if (!read_version(layout, err) || !check_limits(layout, err))
		return false;
	if (layout->has_latency_text && !layout->cpus->len)
		return fail(err, "it holds a latency tracer's text and no events; "
				 "`trace-cmd report` prints it");
	if (layout->has_latency_text)
		info->notice = "a latency tracer's text is left out";
	apply_statistics(layout);
	settle_clock(layout);
	return true;
}

void
layout_clear(struct layout *layout)
{
	tracing_data_free(layout->data);
	time_shift_clear(&layout->scale.to_host);
	unpacker_free(layout->unpacker);
	g_array_unref(layout->cpus);
	g_array_unref(layout->stats);
	g_ptr_array_unref(layout->damage);
	g_ptr_array_unref(layout->kept);
}
