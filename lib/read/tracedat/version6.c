/*
 * Version 6 has one header, which is read from front to back and ends with a table of the CPUs'
 * pages.
 */
#include "lib/base/error.h"
#include "lib/read/tracedat/layout.h"

#define FIRST_READ (2U << 20)
#define MAX_HEADER (256U << 20)
#define MAX_CLOCK_TEXT 4096

static bool
take_word(struct cursor *c, const char word[10])
{
	return cursor_match(c, word, 10);
}

/* Reads the options, or only skips them if `layout` is NULL. */
static void
read_options(struct layout *layout, struct cursor *c)
{
	for (uint16_t id; (id = cursor_u16(c));) {
		struct cursor value = cursor_part(c, cursor_u32(c));

		if (!layout)
			continue;
		if (id != OPTION_BUFFER) {
			option_read(layout, id, value);
			continue;
		}

		const uint64_t offset = cursor_u64(&value);
		const char *name = cursor_string(&value);
		struct instance *instance = *name ? layout_add_instance(layout, name) : NULL;

		if (instance)
			instance->offset = offset;
	}
}

/*
 * Nothing gives the header's length, so more of the file is read until all of it is there. Leaves
 * `c` at the count of CPUs.
 */
static bool
load_header(struct layout *layout, struct cursor *c, GError **err)
{
	for (size_t size = FIRST_READ;; size *= 2) {
		*c = layout_load(layout, 0, size);

		const bool is_whole = tracing_data_read(layout->data, c);
		struct cursor rest = *c;

		cursor_u32(&rest);
		if (take_word(&rest, "options  "))
			read_options(NULL, &rest);
		cursor_take(&rest, 10);
		if (is_whole && !rest.overrun)
			return true;
		if (!is_whole && !c->overrun)
			return fail(err, "offset %zu: the header is damaged", c->offset);
		if (c->length < size || size >= MAX_HEADER)
			return fail(err, "offset %zu: the header is cut short or damaged",
				    rest.offset);
		tracing_data_free(layout->data);
		layout->data = tracing_data_new(layout->info);
		g_ptr_array_set_size(layout->kept, 0);
	}
}

/* Reads "flyrecord", an offset and a size for each CPU, and in most files the clock. */
static void
read_instance(struct layout *layout, size_t index, uint32_t cpus)
{
	struct instance *instance = &layout->instances[index];
	struct cursor c = layout_load(layout, instance->offset, 10 + 16 * cpus + MAX_CLOCK_TEXT);

	if (take_word(&c, "latency  ")) {
		layout->has_latency_text = true;
		return;
	}
	c.overrun = !take_word(&c, "flyrecord");
	for (uint32_t number = 0; number < cpus; number++) {
		struct cpu_data cpu = { .page_size = layout->page_size,
					.cpu = (uint16_t)number,
					.instance = (uint8_t)index };

		cpu.offset = cursor_u64(&c);
		cpu.size = cursor_u64(&c);
		cpu.lost_at_end = c.overrun ? COUNT_UNKNOWN : 0;
		layout_add_cpu(layout, cpu);
	}
	if (c.overrun)
		layout_damage(layout, instance->offset,
			      "the table of CPUs is cut short or damaged");
	instance->clock = option_clock(cursor_part(&c, cursor_u64(&c)));
}

bool
version6_read(struct layout *layout, GError **err)
{
	struct cursor c;

	if (!load_header(layout, &c, err))
		return false;
	layout->info->variant = "v6";
	layout->info->cpus = cursor_u32(&c);
	if (layout->info->cpus > MAX_CPUS)
		return fail(err, "offset %zu: it has more than %d CPUs", c.offset - 4, MAX_CPUS);
	if (take_word(&c, "options  "))
		read_options(layout, &c);
	layout->instances[0].offset = c.offset;
	for (size_t i = 0; i < layout->instance_count; i++)
		read_instance(layout, i, layout->info->cpus);
	return true;
}
