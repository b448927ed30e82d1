/* Has every stream of a session decoded, or as much of each as can be. */
#pragma once

#include "lib/read/ctf/crew.h"
#include "lib/read/ctf/session.h"
#include "lib/trace/event.h"

/* Some pieces of one trace, for one child. */
struct job {
	const struct ctf_trace *trace;
	GArray *pieces;
	/* Once it is done: its handover. */
	int fd;
	GVariant *catalogue;
};

struct harvest {
	int files[CREW_MAX]; /* one for each seat; -1 if it is not open */
	GPtrArray *jobs;     /* those that were done */
	GArray *rejects;     /* the pieces that could not be decoded, in order */
};

/* Fails only if the system or the metadata does. Clear the harvest either way. */
bool harvest_gather(struct harvest *harvest, const struct session *session, kind_set payloads,
		    GError **err);
void harvest_clear(struct harvest *harvest);

/* The order of the files, and then of the bytes. */
int piece_compare(const void *left, const void *right);
