/*
 * usage: write-tracedat [WORD...] <SCENARIO >FILE
 *
 * Encodes a scenario as trace-cmd.dat.v7(5) or .v6(5) describes. Beside the words of
 * ring_buffer.h:
 *
 *	v6, v7 (the default), zstd, zlib
 *	32-bit-user	a 32-bit trace-cmd on a 64-bit kernel
 *	big-subbuffers	the second instance has pages of 16 KiB
 *	tsc2nsec	the clock ticks four times in a nanosecond, and an option says so
 *	odd-options	options that are unknown, and known ones of the wrong size
 *	shift=N:N:...	TIME_SHIFT: its flags, and then each sample's time, offset, scaling
 *			and fraction bits. Every CPU but the last has them.
 *	latency		a latency tracer's text in place of events
 *	clock=, second-clock=, kernel=, date=, offset=	the text of that option
 *
 * Any event takes instance=second or instance=both; the second copy is then 100 ns later.
 * With unsaved=1 it is read from the kernel but not kept, as with `trace-cmd record -m`.
 */
#include <inttypes.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "tests/support/bytes.h"
#include "tests/support/ring_buffer.h"

#define PAGE_SIZE 4096
#define CHUNK_PAGES 10
#define INSTANCES 2

enum {
	DONE = 0,
	DATE = 1,
	CPUSTAT = 2,
	BUFFER = 3,
	TRACECLOCK = 4,
	UNAME = 5,
	OFFSET = 7,
	CPUCOUNT = 8,
	TIME_SHIFT = 12,
	TSC2NSEC = 14,
	STRINGS = 15,
	HEADER_INFO = 16,
	BUFFER_TEXT = 22,
};

static struct test_kernel kernel;
static struct ring_buffer *rings[INSTANCES];
static uint64_t *overruns; /* for each CPU */
static unsigned cpus, instances = 1;

/* Leaves room for a 64-bit number that fill() gives later. */
static size_t
put_blank(GString *out)
{
	put(out, 0, 8);
	return out->len - 8;
}

static void
fill(GString *out, size_t blank, uint64_t value)
{
	g_autoptr(GString) bytes = g_string_new(NULL);

	put(bytes, value, 8);
	memcpy(out->str + blank, bytes->str, 8);
}

static void
record(const struct scenario *scenario)
{
	const uint64_t rate = tool_has("tsc2nsec") ? 4 : 1;

	cpus = MAX(scenario->cpus, 1);
	overruns = g_new0(uint64_t, cpus);
	for (size_t i = 0; i < INSTANCES; i++) {
		const size_t page_size =
			i && tool_has("big-subbuffers") ? 4 * PAGE_SIZE : PAGE_SIZE;

		rings[i] = g_new(struct ring_buffer, cpus);
		for (size_t cpu = 0; cpu < cpus; cpu++)
			rings[i][cpu] = ring_buffer_new(&kernel, page_size);
	}
	for (const struct step *step = scenario->steps; step < scenario->steps + scenario->count;
	     step++) {
		const char *instance = step_text(step, "instance", "top");
		const uint64_t delay = strcmp(instance, "both") == 0 ? 100 : 0;

		if (step_is(step, "lost"))
			overruns[step->cpu] += (uint64_t)step_number(step, "count", 1);
		if (step_number(step, "unsaved", 0))
			rings[0][step->cpu].events++;
		else if (strcmp(instance, "second") != 0)
			ring_buffer_add(&rings[0][step->cpu], step, step->ns * rate);
		if (strcmp(instance, "top") != 0) {
			ring_buffer_add(&rings[1][step->cpu], step, (step->ns + delay) * rate);
			instances = 2;
		}
	}
	for (size_t i = 0; i < INSTANCES; i++)
		for (size_t cpu = 0; cpu < cpus; cpu++)
			ring_buffer_end_page(&rings[i][cpu]);
}

static const char *
clock_of(unsigned instance)
{
	const char *clock = tool_setting("clock=", tool_has("tsc2nsec") ? "x86-tsc" : "local");

	return instance ? tool_setting("second-clock=", clock) : clock;
}

static void
put_option(GString *out, unsigned id, const GString *value)
{
	put(out, id, 2);
	put_sized(out, value, 4);
}

static void G_GNUC_PRINTF(3, 4) put_text_option(GString *out, unsigned id, const char *format, ...)
{
	g_autoptr(GString) value = g_string_new(NULL);
	va_list args;

	va_start(args, format);
	g_string_vprintf(value, format, args);
	va_end(args);
	put_option(out, id, g_string_append_c(value, '\0'));
}

/* Appends an option that holds a number, and returns the number's offset. */
static size_t
put_number_option(GString *out, unsigned id, uint64_t value, size_t size)
{
	put(out, id, 2);
	put(out, size, 4);
	put(out, value, size);
	return out->len - size;
}

static void
put_statistics(GString *out)
{
	for (unsigned i = 0; i < instances; i++) {
		if (i)
			put_text_option(out, CPUSTAT, "\nBuffer: second\n\n");
		for (unsigned cpu = 0; cpu < cpus; cpu++)
			put_text_option(out, CPUSTAT,
					"CPU: %u\nentries: 0\noverrun: %" PRIu64
					"\ndropped events: %" PRIu64 "\nread events: %" PRIu64 "\n",
					cpu, overruns[cpu], rings[i][cpu].dropped,
					rings[i][cpu].events);
	}
}

static void
put_time_shift(GString *out, const char *setting)
{
	g_auto(GStrv) numbers = g_strsplit(setting, ":", -1);
	g_autoptr(GString) value = g_string_new(NULL);
	g_autoptr(GString) fractions = g_string_new(NULL);
	const size_t samples = g_strv_length(numbers) / 4;

	put(value, 1, 8);
	put(value, g_ascii_strtoull(numbers[0], NULL, 10), 4);
	put(value, cpus - 1, 4);
	for (unsigned cpu = 0; cpu < cpus - 1; cpu++) {
		put(value, samples, 4);
		for (size_t column = 0; column < 4; column++)
			for (size_t i = 0; i < samples; i++)
				put(column < 3 ? value : fractions,
				    g_ascii_strtoull(numbers[1 + 4 * i + column], NULL, 10), 8);
	}
	put_all(value, fractions);
	put_option(out, TIME_SHIFT, value);
}

static void
put_common_options(GString *out)
{
	const char *release = tool_setting("kernel=", kernel.old_states ? "3.10.0" : "6.1.0");

	put_text_option(out, TRACECLOCK, "global [%s] counter\n", clock_of(0));
	if (*release)
		put_text_option(out, UNAME, "Linux testhost %s testarch", release);
	put_statistics(out);
	put_number_option(out, CPUCOUNT, cpus, 4);
	if (tool_setting("date=", NULL))
		put_text_option(out, DATE, "%s", tool_setting("date=", ""));
	if (tool_setting("offset=", NULL))
		put_text_option(out, OFFSET, "%s", tool_setting("offset=", ""));
	if (tool_setting("shift=", NULL))
		put_time_shift(out, tool_setting("shift=", ""));
	if (tool_has("tsc2nsec")) {
		put(out, TSC2NSEC, 2);
		put(out, 16, 4);
		put(out, 1U << 29, 4);
		put(out, 31, 4);
		put(out, 0, 8);
	}
	if (tool_has("odd-options")) {
		put_text_option(out, 999, "from the future");
		put_number_option(out, CPUCOUNT, 77, 8);
		put_number_option(out, TSC2NSEC, UINT64_C(0x0000000100000003), 8);
		put_number_option(out, HEADER_INFO, 1, 2);
	}
}

static void
put_flyrecord(GString *out, unsigned instance)
{
	g_autofree char *clock = g_strdup_printf("[%s]", clock_of(instance));

	put_string(out, "flyrecord");

	const size_t table = out->len;

	for (size_t i = 0; i < 2 * cpus; i++)
		put_blank(out);
	put(out, strlen(clock), 8);
	g_string_append(out, clock);
	align(out, PAGE_SIZE);
	for (size_t cpu = 0; cpu < cpus; cpu++) {
		fill(out, table + 16 * cpu, out->len);
		fill(out, table + 16 * cpu + 8, rings[instance][cpu].pages->len);
		put_all(out, rings[instance][cpu].pages);
	}
}

static void
put_version6(GString *out)
{
	size_t second = 0;

	for (unsigned part = 0; part < KERNEL_PARTS; part++)
		kernel_put_part(&kernel, out, part);
	put(out, cpus, 4);
	put_string(out, "options  ");
	put_common_options(out);
	if (instances > 1) {
		put(out, BUFFER, 2);
		put(out, 8 + sizeof("second"), 4);
		second = put_blank(out);
		put_string(out, "second");
	}
	put(out, DONE, 2);
	if (tool_has("latency")) {
		put_string(out, "latency  ");
		g_string_append(out, "# tracer: wakeup\n");
		return;
	}
	put_flyrecord(out, 0);
	if (second) {
		fill(out, second, out->len);
		put_flyrecord(out, 1);
	}
}

static bool
compresses(void)
{
	return tool_has("zstd") || tool_has("zlib");
}

static void
put_compressed(GString *out, const char *bytes, size_t size)
{
	uLongf packed_size = 2 * size + 1024;
	g_autofree void *packed = g_malloc(packed_size);

	if (tool_has("zstd"))
		packed_size = ZSTD_compress(packed, packed_size, bytes, size, 3);
	else if (compress(packed, &packed_size, (const Bytef *)bytes, size) != Z_OK)
		tool_die("write-tracedat: zlib failed");
	put(out, packed_size, 4);
	put(out, size, 4);
	g_string_append_len(out, packed, (gssize)packed_size);
}

/* Starts a section, and returns the offset at which to fill in its size. */
static size_t
begin_section(GString *out, unsigned id, bool compressed)
{
	put(out, id, 2);
	put(out, compressed, 2);
	put(out, 0, 4);
	return put_blank(out);
}

static void
end_section(GString *out, size_t blank)
{
	fill(out, blank, out->len - blank - 8);
}

static void
put_section(GString *out, unsigned id, const GString *content)
{
	const size_t size = begin_section(out, id, compresses());

	if (compresses())
		put_compressed(out, content->str, content->len);
	else
		put_all(out, content);
	end_section(out, size);
}

/* Appends a section of options, points `link` at it, and returns the offset of its own link. */
static size_t
put_options_section(GString *out, size_t link, const GString *options)
{
	fill(out, link, out->len);

	const size_t size = begin_section(out, DONE, false);

	put_all(out, options);
	link = put_number_option(out, DONE, 0, 8);
	end_section(out, size);
	return link;
}

static void
put_cpu(GString *out, GString *table, const struct ring_buffer *ring)
{
	const size_t chunk = CHUNK_PAGES * ring->page_size, size = ring->pages->len;

	align(out, PAGE_SIZE);
	put(table, out->len, 8);
	if (compresses())
		put(out, (size + chunk - 1) / chunk, 4);

	const size_t start = out->len;

	for (size_t at = 0; compresses() && at < size; at += chunk)
		put_compressed(out, ring->pages->str + at, MIN(chunk, size - at));
	if (!compresses())
		put_all(out, ring->pages);
	put(table, out->len - start, 8);
}

/* Appends an instance's section to `out`, and the option that describes it to `options`. */
static void
put_buffer(GString *out, GString *options, unsigned instance)
{
	g_autoptr(GString) value = g_string_new(NULL);
	g_autoptr(GString) table = g_string_new(NULL);

	put(value, out->len, 8);
	put_string(value, instance ? "second" : "");
	put_string(value, clock_of(instance));
	if (tool_has("latency")) {
		put_section(out, BUFFER_TEXT, g_string_assign(table, "# tracer: wakeup\n"));
		put_option(options, BUFFER_TEXT, value);
		return;
	}

	const size_t size = begin_section(out, BUFFER, compresses());

	for (unsigned cpu = 0; cpu < cpus; cpu++) {
		if (rings[instance][cpu].pages->len) {
			put(table, cpu, 4);
			put_cpu(out, table, &rings[instance][cpu]);
		}
	}
	end_section(out, size);
	put(value, rings[instance][0].page_size, 4);
	put(value, table->len / 20, 4);
	put_all(value, table);
	put_option(options, BUFFER, value);
}

static void
put_version7(GString *out)
{
	g_autoptr(GString) options = g_string_new(NULL);
	g_autoptr(GString) content = g_string_new(NULL);

	put_string(out, tool_has("zstd") ? "zstd" : tool_has("zlib") ? "zlib" : "none");
	put_string(out, "");

	size_t link = put_blank(out);

	for (unsigned part = 0; part < KERNEL_PARTS; part++) {
		put_number_option(options, HEADER_INFO + part, out->len, 8);
		kernel_put_part(&kernel, g_string_truncate(content, 0), part);
		put_section(out, HEADER_INFO + part, content);
	}
	put_common_options(options);
	link = put_options_section(out, link, options);
	for (unsigned instance = 0; instance < instances; instance++) {
		put_buffer(out, g_string_truncate(options, 0), instance);
		link = put_options_section(out, link, options);
	}
	put_string(g_string_truncate(content, 0), "section");
	put_section(out, STRINGS, content);
}

int
main(int argc G_GNUC_UNUSED, char **argv)
{
	g_autoptr(GString) out = g_string_new("\x17\x08\x44tracing");

	tool_start(argv);
	kernel = test_kernel_for(scenario_read());
	record(kernel.scenario);
	put_string(out, tool_has("v6") ? "6" : "7");
	put(out, is_big_endian(), 1);
	put(out, tool_has("32-bit-user") ? 4 : kernel.long_size, 1);
	put(out, PAGE_SIZE, 4);
	(tool_has("v6") ? put_version6 : put_version7)(out);
	tool_write(out->str, out->len);
	return 0;
}
