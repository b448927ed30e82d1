#include "lib/record/flight/flight.h"

#include <errno.h>
#include <sys/mman.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/pipeline.h"
#include "lib/evtr/event_writer.h"
#include "lib/export/excerpt/excerpt.h"
#include "lib/record/destination.h"
#include "lib/record/flight/history.h"
#include "lib/sched/snapshot.h"

#define SEGMENTS_IN_A_FLIGHT 8
#define SHORTEST_SEGMENT (NS_PER_SECOND / 10)
#define LONGEST_SEGMENT NS_PER_SECOND
/* A capture goes on after its trigger for one part in this many of the flight. */
#define AFTER_DIVISOR 10
#define LONGEST_AFTER NS_PER_SECOND
/* Asking after every thread is slow, so it is done once in this many segments. */
#define SEGMENTS_BETWEEN_CHECKS 64

struct flight {
	const struct flight_request *request;
	const struct trace_info *info;
	const char *path;
	bool (*is_gone)(task_id);
	struct destination *stream; /* a pipe or a device, which is opened only once; or NULL */
	struct history *history;
	struct trigger_judge judge;
	ticks start, latest; /* the latter is of any event */
	ticks segment_end;
	uint64_t segments;
	unsigned captures;
	struct capture due; /* its window is empty if none is */
};

static bool
write_scratch(void *fd, const void *bytes, size_t size, GError **err)
{
	return scratch_write(*(const int *)fd, bytes, size, err);
}

/* Writes a part of the history as a trace, and opens that. It closes `fd`, which may be -1. */
static struct query *
open_history(const struct flight *flight, int fd,
	     void (*read)(const struct history *, event_func *, void *),
	     const struct filter *filter, GError **err)
{
	if (fd < 0)
		return NULL;

	g_autoptr(EvtrEvents) events = evtr_events_new(flight->info, write_scratch, &fd);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	read(flight->history, evtr_events_take, events);
	evtr_events_end(events, flight->latest);

	struct query *query = evtr_events_flush(events, err)
				      ? query_open(path, filter, EXCERPT_PAYLOADS, err)
				      : NULL;

	file_close(&fd);
	return query;
}

/* Until a capture, nothing touches a disk. */
static int
memory_file_open(GError **err)
{
	const int fd = memfd_create("evtranalyze", MFD_CLOEXEC);

	if (fd < 0)
		error_set(err, ERROR_FAILED, "cannot make a file in memory: %s", g_strerror(errno));
	return fd;
}

static void
schedule_capture(struct flight *flight, enum capture_cause cause, ticks time)
{
	const ticks length = flight->request->length;
	const ticks after = cause == CAPTURE_ENDED ? 0 : MIN(length / AFTER_DIVISOR, LONGEST_AFTER);

	flight->due =
		(struct capture){ cause, .window = { time - MIN(time, length), time + after } };
	flight->segment_end = MIN(flight->segment_end, flight->due.window.end);
}

static bool
is_due(const struct flight *flight)
{
	return range_length(flight->due.window);
}

static void
start_segment(struct flight *flight)
{
	flight->segment_end = flight->latest + CLAMP(flight->request->length / SEGMENTS_IN_A_FLIGHT,
						     SHORTEST_SEGMENT, LONGEST_SEGMENT);
	if (is_due(flight))
		flight->segment_end = MIN(flight->segment_end, flight->due.window.end);
}

static bool
end_segment(struct flight *flight, GError **err)
{
	static const struct filter everything;
	const struct flight_request *request = flight->request;
	g_autoptr(Query) segment =
		open_history(flight, memory_file_open(err), history_read_last, &everything, err);
	struct firing firing;

	if (!segment || !trigger_judge_run(&flight->judge, segment, &firing, err))
		return false;
	if (range_length(firing.range) && !is_due(flight)) {
		schedule_capture(flight, CAPTURE_FIRED, firing.range.end);
		flight->due.firing = firing;
	}
	history_begin_snapshot(flight->history, flight->latest);

	const bool checks = ++flight->segments % SEGMENTS_BETWEEN_CHECKS == 0;
	const bool stated = excerpt_write_last_state(segment, checks ? flight->is_gone : NULL,
						     history_add, flight->history, err);

	history_end_snapshot(flight->history,
			     is_due(flight)
				     ? flight->due.window.begin
				     : flight->latest - MIN(flight->latest, request->length));
	start_segment(flight);
	return stated;
}

/* Returns "trace-2.evtr" for "trace.evtr", where there may be several. */
static char *
capture_path(const struct flight *flight)
{
	const char *path = flight->path, *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
	const int stem = (int)(dot && dot > name ? (size_t)(dot - path) : strlen(path));

	if (flight->request->captures == 1 || flight->due.cause == CAPTURE_ENDED)
		return g_strdup(path);
	return g_strdup_printf("%.*s-%u%s", stem, path, flight->captures + 1, path + stem);
}

static bool
write_excerpt(const struct flight *flight, struct range window, struct destination *file,
	      GError **err)
{
	const struct filter filter = { .interval = { { BOUND_ABSOLUTE, true, window.begin },
						     { BOUND_ABSOLUTE, true, window.end + 1 } } };
	g_autoptr(Query) all =
		open_history(flight, scratch_open(err), history_read_all, &filter, err);
	g_autoptr(EvtrEvents) events = evtr_events_new(flight->info, destination_write, file);

	return all && query_run(all, &(struct observer){ .needs = NEEDS_SYSCALLS }, 1, err) &&
	       excerpt_write(all, evtr_events_take, events, err) &&
	       evtr_events_flush(events, err) && destination_publish(file, err);
}

static bool
write_capture(struct flight *flight, GError **err)
{
	g_autofree char *path = capture_path(flight);
	struct capture capture = flight->due;
	const ticks kept = history_begin(flight->history);
	const bool is_file = !flight->stream;
	struct destination *file =
		flight->stream ? g_steal_pointer(&flight->stream) : destination_open(path, err);

	capture.path = path;
	capture.is_file = is_file;
	capture.is_shortened = kept > capture.window.begin;
	capture.window = range_clip(capture.window,
				    (struct range){ MAX(kept, flight->start), flight->latest });

	const bool written = file && write_excerpt(flight, capture.window, file, err);

	g_clear_pointer(&file, destination_free);
	flight->captures++;
	flight->due = (struct capture){ 0 };
	flight->judge.ignored_until = capture.window.end;
	start_segment(flight);
	if (written)
		flight->request->on_capture(flight->request->self, &capture);
	return written;
}

/* Days of recording must not end in a file that cannot be written. */
static bool
check_outputs(struct flight *flight, GError **err)
{
	int scratch = scratch_open(err);

	if (scratch < 0)
		return false;
	file_close(&scratch);
	if (!(flight->stream = destination_open(flight->path, err)))
		return false;
	if (destination_is_file(flight->stream))
		g_clear_pointer(&flight->stream, destination_free);
	return !flight->stream || flight->request->captures == 1 ||
	       misuse(err, "--captures writes numbered files, and %s is not a file", flight->path);
}

struct flight *
flight_new(const struct flight_request *request, const struct trace_info *info, const char *path,
	   ticks start, bool (*is_gone)(task_id), GError **err)
{
	g_autoptr(Flight) flight = g_new(struct flight, 1);

	*flight =
		(struct flight){ request,
				 info,
				 path,
				 is_gone,
				 .history = history_new(),
				 .judge = { &request->triggers, .least_open = request->length / 2 },
				 .start = start,
				 .latest = start };

	struct event nothing_known = event_at(NULL, EVENT_SNAPSHOT, start, CPU_NONE);

	nothing_known.other_name = snapshot_word_name(SNAP_RESUMED);
	history_add(flight->history, &nothing_known);
	/* More threads would take more of the machine that is being watched. */
	pipeline_limit_workers(1);
	start_segment(flight);
	return check_outputs(flight, err) ? g_steal_pointer(&flight) : NULL;
}

void
flight_free(struct flight *flight)
{
	g_clear_pointer(&flight->stream, destination_free);
	history_free(flight->history);
	trigger_judge_clear(&flight->judge);
	g_free(flight);
}

void
flight_add(struct flight *flight, const struct event *event)
{
	flight->latest = MAX(flight->latest, event->time);
	history_add(flight->history, event);
}

void
flight_ask(struct flight *flight, ticks now)
{
	if (!is_due(flight))
		schedule_capture(flight, CAPTURE_ASKED, now);
}

bool
flight_is_over(const struct flight *flight)
{
	return flight->captures == flight->request->captures;
}

bool
flight_advance(struct flight *flight, ticks time, GError **err)
{
	flight->latest = MAX(flight->latest, time);
	if (flight_is_over(flight) ||
	    (flight->latest < flight->segment_end && !history_is_full(flight->history)))
		return true;
	return end_segment(flight, err) &&
	       (!is_due(flight) || flight->latest < flight->due.window.end ||
		write_capture(flight, err));
}

bool
flight_finish(struct flight *flight, ticks end, GError **err)
{
	flight->latest = MAX(flight->latest, end);
	if (flight_is_over(flight))
		return true;
	if (!end_segment(flight, err))
		return false;
	if (!is_due(flight) && !flight->captures)
		schedule_capture(flight, CAPTURE_ENDED, flight->latest);
	return !is_due(flight) || write_capture(flight, err);
}
