#include "lib/record/markers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/read/linux/tracepoint.h"
#include "lib/read/tracedat/layout.h"
#include "lib/read/tracedat/page.h"
#include "lib/record/machine.h"
#include "lib/record/tracepoints.h"

#define CLOCK "mono"
#define UNEXPANDED "(expanded: "
/* One CPU gives at most this much in a round, so that a busy writer cannot hold the recorder. */
#define MAX_READS 1024

struct marker {
	struct event event;
	char text[];
};

struct markers {
	const char *tracefs;
	struct trace_info info;
	struct kernel kernel;
	struct tracepoint *print;
	int32_t print_id;
	int lock;
	const char *old_clock; /* NULL until it has been changed */
	bool was_off, taken_over;
	GQueue pending; /* of struct marker, in time order */
	uint8_t *page;
	size_t page_size, cpus;
	int fds[];
};

static char *
setting(const struct markers *markers, const char *name)
{
	char *text = machine_read("%s/%s", markers->tracefs, name);

	return text ? text : g_strdup("");
}

static bool
is_set_to(const struct markers *markers, const char *name, const char *value)
{
	g_autofree char *text = setting(markers, name);

	return strcmp(text, value) == 0;
}

static int
open_file(const struct markers *markers, const char *name, int flags)
{
	g_autofree char *path = g_build_filename(markers->tracefs, name, NULL);

	return open(path, flags | O_CLOEXEC);
}

static bool
set(const struct markers *markers, const char *name, const char *value)
{
	int fd = open_file(markers, name, O_WRONLY);
	const bool written = fd >= 0 && file_write(fd, value, strlen(value));
	const int cause = errno;

	file_close(&fd);
	errno = cause;
	return written;
}

static const char *
present_clock(const struct markers *markers)
{
	g_autofree char *text = setting(markers, "trace_clock");

	return option_clock(cursor_over(text, strlen(text), HOST_IS_BIG_ENDIAN));
}

/* A trace that was stopped may be waiting to be read, and a new clock would empty it. */
static bool
is_in_use(const struct markers *markers)
{
	if (!is_set_to(markers, "current_tracer", "nop") ||
	    !is_set_to(markers, "events/enable", "0"))
		return true;
	for (size_t cpu = 0; markers->was_off && cpu < markers->cpus; cpu++) {
		g_autofree char *stats =
			machine_read("%s/per_cpu/cpu%zu/stats", markers->tracefs, cpu);

		if (stats && !g_str_has_prefix(stats, "entries: 0\n"))
			return true;
	}
	return false;
}

/* Until its first use the buffer is a page or two, and its size is such as "7 (expanded: 1408)". */
static bool
expand(const struct markers *markers)
{
	g_autofree char *size = setting(markers, "buffer_size_kb");
	char *usual = strstr(size, UNEXPANDED);

	return !usual || set(markers, "buffer_size_kb",
			     g_strchomp(g_strdelimit(usual + strlen(UNEXPANDED), ")", ' ')));
}

static bool
start_buffer(struct markers *markers)
{
	const char *clock = present_clock(markers);

	if (!expand(markers) || !set(markers, "trace_clock", CLOCK))
		return false;
	markers->old_clock = clock;
	for (size_t cpu = 0; cpu < markers->cpus; cpu++) {
		g_autofree char *name = g_strdup_printf("per_cpu/cpu%zu/trace_pipe_raw", cpu);

		markers->fds[cpu] = open_file(markers, name, O_RDONLY | O_NONBLOCK);
	}
	return set(markers, "tracing_on", "1");
}

static bool
start(struct markers *markers, GError **err)
{
	g_autofree char *format = setting(markers, "events/ftrace/print/format");
	g_autofree char *kib = setting(markers, "buffer_subbuf_size_kb");
	const struct cursor text = cursor_over(format, strlen(format), HOST_IS_BIG_ENDIAN);

	markers->print_id = format_id(text);
	markers->print = tracepoint_new(&markers->info, &markers->kernel, "ftrace", 0, text);
	markers->page_size = MAX(1024 * g_ascii_strtoull(kib, NULL, 10), (size_t)getpagesize());
	markers->page = g_malloc(markers->page_size);
	markers->was_off = is_set_to(markers, "tracing_on", "0");
	if (markers->print->binding.kind != EVENT_MARK)
		return fail(err, "this kernel has no trace_marker");
	if ((markers->lock = open_file(markers, "trace_clock", O_WRONLY)) < 0)
		return fail(err, "tracefs cannot be written (%s)", g_strerror(errno));
	if (flock(markers->lock, LOCK_EX | LOCK_NB) != 0 || is_in_use(markers))
		return fail(err, "another tracer has ftrace's buffer");
	return start_buffer(markers) ||
	       fail(err, "ftrace's buffer cannot be set up (%s)", g_strerror(errno));
}

struct markers *
markers_open(size_t cpus, GError **err)
{
	struct markers *markers = g_malloc0(sizeof(*markers) + cpus * sizeof(*markers->fds));

	markers->tracefs = tracefs_path();
	markers->kernel.big_endian = HOST_IS_BIG_ENDIAN;
	markers->kernel.long_size = sizeof(long);
	markers->lock = -1;
	markers->cpus = cpus;
	for (size_t cpu = 0; cpu < cpus; cpu++)
		markers->fds[cpu] = -1;
	if (!start(markers, err))
		g_clear_pointer(&markers, markers_close);
	return markers;
}

static void
stop_reading(struct markers *markers)
{
	for (size_t cpu = 0; cpu < markers->cpus; cpu++)
		file_close(&markers->fds[cpu]);
}

void
markers_close(struct markers *markers)
{
	stop_reading(markers);
	if (markers->old_clock && !markers->taken_over && !is_in_use(markers)) {
		if (markers->was_off)
			set(markers, "tracing_on", "0");
		set(markers, "trace_clock", markers->old_clock);
	}
	file_close(&markers->lock);
	g_queue_clear_full(&markers->pending, g_free);
	tracepoint_free(markers->print);
	g_free(markers->page);
	g_free(markers);
}

static void
queue(struct markers *markers, struct event event, const GString *text)
{
	struct marker *marker = g_malloc(sizeof(*marker) + text->len);

	marker->event = event;
	if (event.kind == EVENT_MARK)
		event_set_payload(&marker->event, memcpy(marker->text, text->str, text->len),
				  text->len);
	g_queue_push_tail(&markers->pending, marker);
}

/* Any record but a marker shows that another tracer has begun. */
static void
take_page(struct markers *markers, size_t size, uint16_t cpu, ticks earliest)
{
	struct page page;
	const uint64_t lost = page_open(&page, cursor_over(markers->page, size, HOST_IS_BIG_ENDIAN),
					markers->page_size, sizeof(long));
	g_autoptr(GString) text = g_string_new(NULL);

	if (lost)
		queue(markers, event_loss(MAX(page.time, earliest), cpu, lost), text);
	while (!markers->taken_over && page_next(&page)) {
		struct event event = event_at(NULL, EVENT_MARK, MAX(page.time, earliest), cpu);
		struct event raw = { .type = &markers->print->type };

		markers->taken_over =
			load_u16(page.record, HOST_IS_BIG_ENDIAN) != markers->print_id;
		if (markers->taken_over || !tracepoint_fits(markers->print, page.record_size))
			continue;
		event_set_payload(&raw, page.record, page.record_size);
		raw.type->ops->message(&raw, g_string_truncate(text, 0));
		event.task = tracepoint_task(markers->print, page.record);
		queue(markers, event, text);
	}
}

static int
compare_times(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	return ticks_compare(&((const struct marker *)left)->event.time,
			     &((const struct marker *)right)->event.time);
}

void
markers_fetch(struct markers *markers, ticks earliest)
{
	const guint had = markers->pending.length;

	for (size_t cpu = 0; cpu < markers->cpus; cpu++) {
		ssize_t size;

		for (unsigned reads = 0;
		     reads < MAX_READS && !markers->taken_over && markers->fds[cpu] >= 0 &&
		     (size = read(markers->fds[cpu], markers->page, markers->page_size)) > 0;
		     reads++)
			take_page(markers, (size_t)size, (uint16_t)cpu, earliest);
	}
	/* Times on another clock would be misplaced. */
	if (markers->pending.length > had && g_strcmp0(present_clock(markers), CLOCK) != 0) {
		markers->taken_over = true;
		while (markers->pending.length > had)
			g_free(g_queue_pop_tail(&markers->pending));
	}
	if (markers->taken_over)
		stop_reading(markers);
	g_queue_sort(&markers->pending, compare_times, NULL);
}

const struct event *
markers_peek(const struct markers *markers)
{
	return markers->pending.head ? &((const struct marker *)markers->pending.head->data)->event
				     : NULL;
}

void
markers_pop(struct markers *markers)
{
	g_free(g_queue_pop_head(&markers->pending));
}

bool
markers_were_taken_over(const struct markers *markers)
{
	return markers->taken_over;
}
