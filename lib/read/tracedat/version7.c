/*
 * Version 7 has sections in any order, each perhaps compressed, which a chain of option sections
 * points to. The option that lists an instance's CPUs is written after their pages, so truncation
 * removes it first. The sections are then found by stepping from one to the next.
 */

#include "lib/base/error.h"
#include "lib/base/ratio.h"
#include "lib/base/text.h"
#include "lib/read/tracedat/layout.h"

#define SECTION_HEADER_SIZE 16
#define SECTION_COMPRESSED 1
/*
 * This limits all sections together, which are held in memory. kallsyms is the largest, at some 20
 * MiB.
 */
#define MAX_SECTION_BYTES (256U << 20)
#define MAX_SECTIONS 1024

struct section {
	uint64_t start, size; /* these exclude its header */
	uint16_t id;
	bool compressed, is_cut;
};

/* Reads a section's header. It returns false if the file ends within it. */
static bool
section_at(struct layout *layout, uint64_t offset, struct section *section)
{
	struct cursor c = layout_load(layout, offset, SECTION_HEADER_SIZE);

	section->start = offset + SECTION_HEADER_SIZE;
	section->id = cursor_u16(&c);
	section->compressed = cursor_u16(&c) & SECTION_COMPRESSED && layout->unpacker;
	cursor_u32(&c); /* its description */
	section->size = cursor_u64(&c);
	section->is_cut = c.overrun || section->size > input_size(layout->input) - section->start;
	return !c.overrun;
}

static bool
spend(struct layout *layout, uint64_t size)
{
	if (size > MAX_SECTION_BYTES - layout->section_bytes)
		return false;
	layout->section_bytes += size;
	return true;
}

/* Returns as much of a section's content as there is. The cursor has overrun if there is none. */
static struct cursor
section_load(struct layout *layout, struct unpacker *unpacker, uint64_t offset, uint16_t id)
{
	const bool big_endian = layout->data->kernel.big_endian;
	const struct cursor none = { .overrun = true };
	struct section section;
	struct block block;

	if (!section_at(layout, offset, &section) || section.id != id)
		return none;

	const uint64_t size = MIN(section.size, input_size(layout->input) - section.start);

	if (!section.compressed)
		return spend(layout, size) ? layout_load(layout, section.start, size) : none;
	if (!block_read(layout->input, section.start, big_endian, &block) ||
	    block_end(block) > input_size(layout->input) ||
	    !within_ratio(block.packed, block.plain, 0) || !spend(layout, block.plain))
		return none;

	uint8_t *bytes = g_malloc(block.plain + 1);

	g_ptr_array_add(layout->kept, bytes);
	return unpacker_run(unpacker, block, bytes) ? cursor_over(bytes, block.plain, big_endian)
						    : none;
}

static bool
read_part(struct layout *layout, struct unpacker *unpacker, enum tracing_part part)
{
	if (!layout->parts[part])
		return true;

	struct cursor c = section_load(layout, unpacker, layout->parts[part],
				       (uint16_t)(OPTION_FIRST_PART + (int)part));

	return tracing_data_read_part(layout->data, part, &c);
}

/* This may run beside the reading of pages, so it has an unpacker of its own. */
static void
fetch_kallsyms(void *self)
{
	struct layout *layout = self;
	struct unpacker *unpacker = unpacker_new(layout->input, layout->algorithm);

	read_part(layout, unpacker, PART_KALLSYMS);
	unpacker_free(unpacker);
}

static bool
read_parts(struct layout *layout, GError **err)
{
	static const char *const faults[PART_COUNT] = {
		[PART_HEADERS] = "the description of a page is cut short or damaged",
		[PART_FTRACE_FORMATS] = "ftrace's event formats are cut short or damaged",
		[PART_EVENT_FORMATS] = "the event formats are cut short or damaged",
		[PART_PRINTK] = "the printk formats are cut short or damaged",
		[PART_CMDLINES] = "the saved command names are cut short or damaged",
	};

	for (enum tracing_part part = 0; part < PART_COUNT; part++)
		if (part != PART_KALLSYMS && !read_part(layout, layout->unpacker, part))
			layout_damage(layout, layout->parts[part], faults[part]);
	layout->data->kernel.text.fetch = fetch_kallsyms;
	layout->data->kernel.text.self = layout;
	if (!layout->cpus->len && layout->damage->len)
		return fail(err, "%s", (const char *)layout->damage->pdata[0]);
	return true;
}

/* Reads a BUFFER option, and returns false if it is damaged. */
static bool
read_buffer(struct layout *layout, struct cursor value)
{
	const uint64_t offset = cursor_u64(&value);
	const char *name = cursor_string(&value), *clock = cursor_string(&value);
	struct cpu_data cpu = { .page_size = cursor_u32(&value) };
	const uint64_t count = cursor_u32(&value);
	struct section section;

	if (value.overrun || count * 20 > cursor_left(&value) || count > MAX_CPUS ||
	    cpu.page_size < MIN_PAGE_SIZE || cpu.page_size > MAX_PAGE_SIZE)
		return false;

	struct instance *instance = layout_add_instance(layout, name);
	bool is_sound = true;

	if (!instance || instance->offset)
		return !instance;
	*instance = (struct instance){ *clock ? text_intern(clock) : NULL, offset };
	cpu.instance = (uint8_t)(instance - layout->instances);
	cpu.in_chunks = section_at(layout, offset, &section) && section.id == OPTION_BUFFER
				? section.compressed
				: layout->unpacker != NULL;
	for (size_t i = 0; i < count; i++) {
		const uint32_t number = cursor_u32(&value);

		cpu.cpu = (uint16_t)number;
		cpu.offset = cursor_u64(&value);
		cpu.size = cursor_u64(&value);
		if (number < MAX_CPUS)
			layout_add_cpu(layout, cpu);
		else
			is_sound = false;
	}
	return is_sound;
}

/*
 * Reads a section of options, and sets *offset to the next one, or 0. It returns false for damage.
 */
static bool
read_options(struct layout *layout, uint64_t *offset)
{
	struct cursor c = section_load(layout, layout->unpacker, *offset, OPTION_DONE);

	for (;;) {
		const uint16_t id = cursor_u16(&c);
		struct cursor value = cursor_part(&c, cursor_u32(&c));

		if (c.overrun || (id == OPTION_DONE && value.length < 8) ||
		    (id == OPTION_BUFFER && !read_buffer(layout, value)))
			return false;
		if (id == OPTION_DONE) {
			*offset = cursor_u64(&value);
			return true;
		}
		if (id == OPTION_BUFFER_TEXT)
			layout->has_latency_text = true;
		else if (id >= OPTION_FIRST_PART && id < OPTION_FIRST_PART + (int)PART_COUNT &&
			 value.length == 8)
			layout->parts[id - OPTION_FIRST_PART] = cursor_u64(&value);
		else
			option_read(layout, id, value);
	}
}

/* The last section holds only the others' descriptions, but a cut there is still a cut. */
static void
check_end(struct layout *layout, uint64_t last_options)
{
	struct section options, strings;

	section_at(layout, last_options, &options);
	if (options.is_cut || options.start + options.size == input_size(layout->input))
		return;
	section_at(layout, options.start + options.size, &strings);
	if (strings.is_cut && strings.id == OPTION_STRINGS)
		layout_damage(layout, input_size(layout->input),
			      "the file is cut short, after its last event");
}

static bool
follow_options(struct layout *layout, uint64_t offset)
{
	uint64_t followed[MAX_SECTIONS];

	for (size_t count = 0; count < MAX_SECTIONS; count++) {
		bool loops = false;

		for (size_t i = 0; i < count; i++)
			loops |= followed[i] == offset;
		followed[count] = offset;
		if (!offset || loops || !read_options(layout, &offset))
			break;
		if (!offset) {
			check_end(layout, followed[count]);
			return true;
		}
	}

	struct section section;

	if (!section_at(layout, offset, &section) || (section.id == OPTION_DONE && section.is_cut))
		layout_damage(layout, input_size(layout->input),
			      "the file is cut short, before its table of CPUs");
	else
		layout_damage(layout, offset, "the options are cut short or damaged");
	return false;
}

static void
salvage_instance(struct layout *layout, struct section section, bool is_first)
{
	for (size_t i = 0; i < layout->instance_count; i++)
		if (layout->instances[i].offset == section.start - SECTION_HEADER_SIZE)
			return;

	const struct instance *instance = layout_add_instance(layout, is_first ? "" : "?");
	/* A section's size is filled in once it has been written. */
	const bool is_cut = section.is_cut || !section.size;

	if (!instance || instance->offset)
		return;
	layout_damage(layout, section.start, "no option lists the CPUs of these pages");
	salvage_cpus(
		layout,
		(struct cpu_data){
			.offset = section.start,
			.size = is_cut ? input_size(layout->input) - section.start : section.size,
			.page_size = layout->page_size,
			.instance = (uint8_t)(instance - layout->instances),
			.in_chunks = section.compressed,
		},
		is_cut);
}

static void
step_through_sections(struct layout *layout, uint64_t offset)
{
	struct section section;
	size_t buffers = 0;

	for (size_t i = 0; i < MAX_SECTIONS && section_at(layout, offset, &section); i++) {
		const size_t part = (size_t)section.id - OPTION_FIRST_PART;

		if (part < PART_COUNT && !layout->parts[part])
			layout->parts[part] = offset;
		/* Pages cannot be walked until the size of the kernel's long is known. */
		if (part == PART_HEADERS)
			read_part(layout, layout->unpacker, PART_HEADERS);
		if (section.id == OPTION_BUFFER)
			salvage_instance(layout, section, !buffers++);
		if (section.is_cut || !section.size)
			break;
		offset = section.start + section.size;
	}
}

bool
version7_read(struct layout *layout, struct cursor head, GError **err)
{
	g_autofree char *name = g_strndup(cursor_string(&head), 16);
	g_autofree char *algorithm = text_safe(name);

	cursor_string(&head); /* the algorithm's version */

	const uint64_t options = cursor_u64(&head);

	if (head.overrun)
		return fail(err, "offset %zu: the file is cut short in its header", head.length);
	layout->algorithm = text_intern(algorithm);
	layout->unpacker = unpacker_new(layout->input, algorithm);
	if (!layout->unpacker && strcmp(algorithm, "none") != 0)
		return fail(err, "compression \"%s\" is not supported, only zstd and zlib",
			    algorithm);
	layout->info->variant = "v7";
	trace_info_add_trait(layout->info, layout->unpacker, layout->algorithm);
	if (!follow_options(layout, options) || !layout->cpus->len)
		step_through_sections(layout, head.offset);
	return read_parts(layout, err);
}
