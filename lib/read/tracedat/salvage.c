/*
 * Finds the CPUs in a version 7 section without its table. They are written in order, each from a
 * page boundary, and one with no events takes no room. The kernel's statistics, which come earlier
 * in the file, tell which CPUs those are. A compressed CPU starts with its number of chunks. A
 * plain one ends when it has its number of events, or when time starts over.
 */
#include "lib/read/tracedat/layout.h"
#include "lib/read/tracedat/page.h"

/*
 * Returns the CPUs that have events, in order. Without statistics it returns all, with no counts.
 */
static GArray *
expected_cpus(const struct layout *layout, uint8_t instance)
{
	GArray *cpus = g_array_new(FALSE, FALSE, sizeof(struct cpu_stat));
	bool has_stats = false;

	for (size_t i = 0; i < layout->stats->len; i++) {
		const struct cpu_stat *stat = &g_array_index(layout->stats, struct cpu_stat, i);

		has_stats |= stat->instance == instance;
		if (stat->instance == instance && stat->events)
			g_array_append_vals(cpus, stat, 1);
	}
	for (uint16_t cpu = 0; !has_stats && cpu < layout->info->cpus; cpu++)
		g_array_append_vals(cpus, &(struct cpu_stat){ .cpu = cpu }, 1);
	return cpus;
}

static uint64_t
end_of_chunks(const struct layout *layout, uint64_t offset, uint64_t end)
{
	const bool big_endian = layout->data->kernel.big_endian;
	uint8_t count[4] = { 0 };
	struct block block;

	offset += input_read(layout->input, offset, count, sizeof(count));
	for (uint32_t left = load_u32(count, big_endian); left && offset < end; left--) {
		if (!block_read(layout->input, offset, big_endian, &block) || !block.packed)
			return end;
		offset = block_end(block);
	}
	return MIN(offset, end);
}

static uint64_t
end_of_pages(const struct layout *layout, uint64_t offset, uint64_t end, uint64_t expected)
{
	const struct kernel *kernel = &layout->data->kernel;
	g_autofree uint8_t *bytes = g_malloc(layout->page_size);
	uint64_t events = 0, latest = 0;

	for (; offset < end && (!events || events != expected); offset += layout->page_size) {
		const size_t size = input_read(layout->input, offset, bytes, layout->page_size);
		struct page page;

		page_open(&page, cursor_over(bytes, size, kernel->big_endian), layout->page_size,
			  kernel->long_size);
		for (bool is_first = true; page_next(&page); is_first = false, events++) {
			if (is_first && page.time < latest)
				return offset;
			latest = page.time;
		}
	}
	return MIN(offset, end);
}

void
salvage_cpus(struct layout *layout, struct cpu_data section, bool is_cut)
{
	g_autoptr(GArray) expected = expected_cpus(layout, section.instance);
	const uint64_t end = section.offset + section.size, page_size = layout->page_size;
	uint64_t offset = section.offset;

	for (size_t i = 0; i < expected->len; i++) {
		const struct cpu_stat *stat = &g_array_index(expected, struct cpu_stat, i);
		struct cpu_data cpu = section;

		cpu.cpu = stat->cpu;
		cpu.offset = MIN((offset + page_size - 1) / page_size * page_size, end);
		offset = cpu.in_chunks ? end_of_chunks(layout, cpu.offset, end)
				       : end_of_pages(layout, cpu.offset, end, stat->events);
		cpu.size = offset > cpu.offset ? offset - cpu.offset : 0;
		cpu.lost_at_end = is_cut && offset == end ? COUNT_UNKNOWN : 0;
		layout_add_cpu(layout, cpu);
	}
}
