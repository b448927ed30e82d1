/*
 * A section is a time that a program marked, or that lies between two events that the user chose.
 * This pairs each end with its beginning:
 *
 *	B, E		the innermost that is open in the thread
 *	S, F		the one with the same process, name and cookie, in any thread
 *	two globs	the one in the thread whose text is the same from the first wildcard on, as
 *			in "start id=7" and "stop id=7"; or else the innermost
 */
#pragma once

#include "lib/analysis/sections/request.h"
#include "lib/query/query.h"

/* A longer name is cut, to this many bytes. */
#define MAX_SECTION_NAME 160

enum section_ending {
	SECTION_WHOLE,
	SECTION_UNFINISHED, /* its range ends with its thread or the trace */
	SECTION_CUT,	    /* events are missing in it, so its end may be another's */
	SECTION_FORGOTTEN,  /* it was begun again, or too many were open; its range is empty */
};

struct marked_section {
	struct range range;
	const struct thread *thread; /* that began it */
	const struct thread *ender;  /* the same, unless it is asynchronous and whole */
	const char *name;
	enum section_ending ending;
	uint16_t cpu;  /* of its last event; may be CPU_NONE */
	uint8_t level; /* the lowest that no open section of its thread had; at most 31 */
	bool is_async;
	/* Its thread's time in it, in the spans that pairing_take_span() has had. */
	ticks time_in[LIVE_STATES];
	struct range pending; /* the rest, which the thread's next span will cover */
};

/* Takes a section, whose name is good only until it returns. */
typedef void section_func(void *self, const struct marked_section *);

typedef struct pairing Pairing;

/* Returns the kinds of event that must be taken, from the trace's start, with markers' payloads. */
kind_set pairing_kinds(struct section_globs globs);

/* Makes a pairing that gives every section to `on_section`, as it ends. */
struct pairing *pairing_new(const struct query *query, struct section_globs globs,
			    section_func *on_section, void *self);
/* Frees the pairing, and drops the sections that are open. */
void pairing_free(struct pairing *pairing);

/* Whether an event may begin or end a section. */
bool pairing_wants(struct pairing *pairing, const struct event *event);
/* Takes any event. `task` is the thread that it happened in, and may be NULL. */
void pairing_take(struct pairing *pairing, const struct event *event, const struct thread *task);
/* Takes a span of a thread's state, for a caller that wants `time_in`. */
void pairing_take_span(struct pairing *pairing, const struct span *span);
/* Gives the sections that are still open, after the pass. */
void pairing_finish(struct pairing *pairing);
/* Counts the selected events that ended nothing. */
uint64_t pairing_stray_ends(const struct pairing *pairing);

/* Whether a section's range is all its own, so that it can be drawn or exported. */
static inline bool
section_has_range(const struct marked_section *section)
{
	return section->ending == SECTION_WHOLE || section->ending == SECTION_UNFINISHED;
}

/* Whether the filter selects a section's thread and CPU, and some of its time. */
bool section_is_selected(const struct query *query, const struct marked_section *section);
/* Whether a glob matches a type's name, with or without its system. */
bool event_type_matches(const struct event_type *type, const char *glob);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pairing, pairing_free)
