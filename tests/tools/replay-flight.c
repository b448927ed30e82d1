/*
 * usage: replay-flight TRACE OUTPUT length=TIME [trigger=KIND>TIME] [thread=GLOB] [captures=N]
 *
 * Gives a trace's events to the flight recorder, as `record` would give it the kernel's, so that a
 * test chooses every event and its time. For each capture it prints the path, the cause, and the
 * window as a value of -i; and for a trigger, the thread, the length in ns and whether it was open.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/pipeline.h"
#include "lib/record/flight/flight.h"
#include "lib/trace/fields.h"
#include "tests/support/tool.h"

struct replay {
	struct flight_request request;
	const struct trace_info *info;
	const char *path;
	struct flight *flight;
	ticks last;
};

static void
check(bool succeeded, GError *const *error)
{
	if (!succeeded)
		tool_die("replay-flight: %s", (*error)->message);
}

static void
print_capture(void *self G_GNUC_UNUSED, const struct capture *capture)
{
	const struct firing *firing = &capture->firing;
	g_autofree char *window = interval_spell_absolute(capture->window, NS_PER_SECOND);

	printf("%s %s %s", capture->path,
	       capture->cause == CAPTURE_FIRED ? trigger_names[firing->kind] : "ended", window);
	if (capture->cause == CAPTURE_FIRED)
		printf(" %" PRIu64 " %" PRIu64 "%s", firing->thread, range_length(firing->range),
		       firing->is_open ? " open" : "");
	printf("%s\n", capture->is_shortened ? " shortened" : "");
}

static void
take_event(struct replay *replay, const struct event *event, GString *text)
{
	struct event untyped = *event;
	GError *error = NULL;

	if (!replay->flight)
		check((replay->flight = flight_new(&replay->request, replay->info, replay->path,
						   event->time, NULL, &error)),
		      &error);
	/* The recorder wakes ten times a second, whether or not anything happens. */
	for (ticks now = replay->last; now && now < event->time; now += NS_PER_SECOND / 10)
		check(flight_advance(replay->flight, now, &error), &error);
	untyped.type = NULL;
	event_set_payload(&untyped, NULL, 0);
	if (event->kind == EVENT_MARK) {
		event_read_text(event, text);
		event_set_payload(&untyped, text->str, text->len);
	}
	flight_add(replay->flight, &untyped);
	replay->last = event->time;
}

static bool
take_batch(void *self, struct batch *batch, const struct extent *extent G_GNUC_UNUSED,
	   unsigned worker G_GNUC_UNUSED)
{
	struct replay *replay = self;
	g_autoptr(GString) text = g_string_new(NULL);

	for (const struct event *event = batch->events; event < batch->events + batch->count;
	     event++)
		if (!(event->flags & EVENT_TIMELESS) &&
		    !(replay->flight && flight_is_over(replay->flight)))
			take_event(replay, event, text);
	return true;
}

int
main(int argc, char **argv)
{
	if (argc < 4)
		tool_die("usage: replay-flight TRACE OUTPUT length=TIME ...");
	tool_start(argv);

	const char *trigger = tool_setting("trigger=", NULL),
		   *thread = tool_setting("thread=", NULL);
	struct replay replay = {
		{ .captures = (unsigned)strtoul(tool_setting("captures=", "1"), NULL, 10),
		  .on_capture = print_capture },
		.path = argv[2],
	};
	const struct scan scan = {
		{ KINDS_ALL, KIND(EVENT_MARK) }, true, &replay, .take = take_batch
	};
	GError *error = NULL;
	g_autoptr(Trace) trace = trace_open(argv[1], KIND(EVENT_MARK), &error);

	if (!duration_parse(tool_setting("length=", ""), &replay.request.length))
		tool_die("replay-flight: length= takes a time");
	check(trace && (!trigger || triggers_add(&replay.request.triggers, trigger, &error)) &&
		      (!thread ||
		       filter_add_thread(&replay.request.triggers.threads, thread, &error)),
	      &error);
	replay.info = trace_info(trace);
	pipeline_limit_workers(1);
	check(trace_scan(trace, &scan, &error) && flight_finish(replay.flight, replay.last, &error),
	      &error);
	flight_free(replay.flight);
	filter_clear(&replay.request.triggers.threads);
	return 0;
}
