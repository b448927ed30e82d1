/*
 * Sorts the begins and ends of the slices on threads' tracks by time, and gives them to a scan as
 * atrace's markers.
 */
#pragma once

#include "lib/base/extsort.h"
#include "lib/base/idmap.h"
#include "lib/read/perfetto/wire.h"
#include "lib/trace/reader.h"

enum slice_phase {
	SLICE_BEGIN,
	SLICE_END,
	SLICE_INSTANT,
	SLICE_LOSS, /* events of the thread are missing, so its open slices have no known end */
};

struct track_thread {
	task_id id; /* 0 if there is none */
	int32_t pid;
};

/* An event is on a track, whose descriptor may come later, or else in a thread. */
struct track_place {
	uint64_t track;
	struct track_thread thread;
};

struct slice_event {
	ticks time;
	enum slice_phase phase;
	struct track_place place;
	struct cursor name, category;
};

/* This starts zeroed. */
struct track_slices {
	struct extsort *sort;	  /* NULL if there are none */
	struct extsort *complete; /* the begins of complete slices, longest first, until sealing */
	struct idmap threads;	  /* a struct track_thread by the uuid of its track */
	struct event_type types[SLICE_LOSS];

	/* The rest belongs to one scan. */
	ticks next_time;     /* TICKS_MAX at the end */
	struct idmap depths; /* how many slices are open, by thread */
};

/* Keeps an event, which may come in any order. */
void track_slices_add(struct track_slices *slices, const struct slice_event *event);
/* Keeps a slice whose begin gives its duration. */
void track_slices_add_complete(struct track_slices *slices, const struct slice_event *begin,
			       ticks duration);
/* Says that a track is a thread's own. */
void track_slices_add_track(struct track_slices *slices, uint64_t uuid, struct track_thread thread);
/* Declares the types of the events, after the last has been added. Fails if a scratch file has. */
bool track_slices_seal(struct track_slices *slices, struct trace_info *info, GError **err);
/* Frees all that the slices hold. */
void track_slices_clear(struct track_slices *slices);

/* Starts a scan. */
void track_slices_rewind(struct track_slices *slices);
/* Adds the event at slices->next_time to the batch, if it has a thread, and moves on. */
void track_slices_next(struct track_slices *slices, struct batch *batch);
