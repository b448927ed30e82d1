/*
 * A flight recorder keeps the last seconds of a recording, and writes them when a trigger fires.
 *
 * A few times a second it makes a trace of its last segment, and runs the usual pass on that. The
 * pass judges the triggers, and leaves the snapshot that the next segment starts with. A snapshot
 * has only the threads that live, so nothing grows with the length of the recording.
 *
 *	history   | snapshot, events | snapshot, events | snapshot, events |
 *	capture          [ . . . . . . . . . . . . . .  stall  . . ]
 *
 * A capture is an excerpt of the whole history.
 */
#pragma once

#include "lib/record/flight/trigger.h"

enum capture_cause {
	CAPTURE_FIRED,
	CAPTURE_ASKED,
	CAPTURE_ENDED, /* the recording did, before any capture */
};

struct capture {
	enum capture_cause cause;
	struct firing firing; /* of CAPTURE_FIRED */
	const char *path;
	struct range window;
	bool is_file;	   /* and not a pipe or a device */
	bool is_shortened; /* memory did not hold all the time that was asked for */
};

struct flight_request {
	ticks length; /* 0 for no flight recorder */
	unsigned captures;
	struct triggers triggers;
	void (*on_capture)(void *self, const struct capture *); /* once it has been written */
	void *self;
};

typedef struct flight Flight;

/*
 * Starts at this time, and fails if `path` could not be written. All must outlive the flight. A
 * recording may not see every thread go, so the optional `is_gone` is asked now and then.
 */
struct flight *flight_new(const struct flight_request *request, const struct trace_info *info,
			  const char *path, ticks start, bool (*is_gone)(task_id), GError **err);
/* Frees the flight, and writes nothing. */
void flight_free(struct flight *flight);

/* Takes an event, as evtr_events_write() would. */
void flight_add(struct flight *flight, const struct event *event);
/* Asks for a capture of the time up to now, unless one is already due. */
void flight_ask(struct flight *flight, ticks now);
/* Says that every event up to this time has been added, and does whatever is due. */
bool flight_advance(struct flight *flight, ticks time, GError **err);
/* Whether it has written all its captures. */
bool flight_is_over(const struct flight *flight);
/* Writes the capture that is due, or the last seconds if there has been none. */
bool flight_finish(struct flight *flight, ticks end, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flight, flight_free)
