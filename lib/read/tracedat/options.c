/* Reads the options that versions 6 and 7 have in common. */
#include <stdlib.h>

#include "lib/read/tracedat/layout.h"
#include "lib/symbols/symbolizer.h"

#define MAX_TEXT 4096

static char *
text_of(struct cursor value)
{
	return g_strndup(value.length ? (const char *)value.base : "", MIN(value.length, MAX_TEXT));
}

const char *
option_clock(struct cursor text)
{
	g_autofree char *clocks = text_of(text);
	char *clock = strchr(clocks, '[');

	if (!clock)
		return NULL;
	clock[strcspn(clock, "]")] = '\0';
	return text_intern(clock + 1);
}

/* Parses text such as "Linux guest 6.1.0-47-amd64 x86_64". */
static void
read_uname(struct trace_info *info, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	const size_t count = g_strv_length(words);

	if (count < 4)
		return;
	info->host = text_intern(words[1]);
	info->kernel = text_intern(words[count - 2]);
	info->machine = text_intern(words[count - 1]);
}

static uint64_t
number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

/* The text is either a CPU's `stats` file, or a heading for those of the next instance. */
static void
read_cpu_stat(struct layout *layout, const char *text)
{
	const uint64_t cpu = number_after(text, "CPU: ");

	if (strstr(text, "Buffer: "))
		layout->stat_instance++;
	if (!strstr(text, "CPU: ") || cpu >= MAX_CPUS || layout->stat_instance >= MAX_INSTANCES)
		return;

	const uint64_t events_read = number_after(text, "\nread events: ");
	const uint64_t dropped = number_after(text, "\ndropped events: ");
	const struct cpu_stat stat = {
		.events = number_after(text, "\nentries: ") + events_read,
		.events_read = events_read,
		.dropped = dropped,
		.is_lossless = strstr(text, "\noverrun: 0\n") && !dropped &&
			       !number_after(text, "\ncommit overrun: "),
		.cpu = (uint16_t)cpu,
		.instance = (uint8_t)layout->stat_instance,
	};

	g_array_append_val(layout->stats, stat);
}

/* The option has an offset too, which trace-cmd does not apply. */
static void
read_tsc_scale(struct time_scale *scale, struct cursor value)
{
	const uint32_t multiplier = cursor_u32(&value), shift = cursor_u32(&value);

	if (shift < 64) {
		scale->multiplier = multiplier;
		scale->shift = shift;
	}
}

/*
 * --proc-map gives "PID COUNT PROGRAM", and then "START END PATH" for each mapping, all in hex.
 * There are no offsets, but the mappings of one file follow each other.
 */
static void
read_process_maps(struct mappings *mappings, struct cursor value)
{
	g_autofree char *text = g_strndup((const char *)value.base, value.length);
	char *rest = text;
	struct mapping mapping = { .pid = (int32_t)strtoul(strsep(&rest, "\n"), NULL, 16) };
	uint64_t first = 0;

	for (char *line; (line = strsep(&rest, "\n"));) {
		const module_id previous = mapping.module;

		mapping.start = strtoull(line, &line, 16);
		mapping.end = strtoull(line, &line, 16);
		mapping.module = module_intern(
			&(struct module){ .path = g_strchug(line), .origin = FROM_FIRST_MAPPING });
		first = mapping.module == previous ? first : mapping.start;
		mapping.offset = mapping.start - first;
		mappings_add(mappings, mapping);
	}
}

void
option_read(struct layout *layout, enum option_id id, struct cursor value)
{
	g_autofree char *text = text_of(value);

	if (id == OPTION_DATE)
		layout->scale.offset += (uint64_t)strtoll(text, NULL, 0) * 1000;
	else if (id == OPTION_OFFSET)
		layout->scale.offset += (uint64_t)strtoll(text, NULL, 0);
	else if (id == OPTION_CPUSTAT)
		read_cpu_stat(layout, text);
	else if (id == OPTION_TRACECLOCK && !layout->clock)
		layout->clock = option_clock(value);
	else if (id == OPTION_UNAME)
		read_uname(layout->info, text);
	else if (id == OPTION_PROCMAPS && value.length)
		read_process_maps(&symbolizer_code(layout->info->symbolizer)->mappings, value);
	else if (id == OPTION_TIME_SHIFT && !time_shift_read(&layout->scale.to_host, value))
		g_ptr_array_add(layout->damage,
				g_strdup("the TIME_SHIFT option is damaged, and is not applied"));
	else if (id == OPTION_TSC2NSEC && value.length == 16)
		read_tsc_scale(&layout->scale, value);
	else if (id == OPTION_CPUCOUNT && value.length == 4 &&
		 load_u32(value.base, value.big_endian) <= MAX_CPUS)
		layout->info->cpus = cursor_u32(&value);
}
