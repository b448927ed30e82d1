/* Encodes one CPU's steps as a bundle of ftrace events. */
#pragma once

#include "tests/support/scenario.h"

#define COMPACT_COLUMNS 13

struct bundle {
	GString *events;
	GString *columns[COMPACT_COLUMNS]; /* of compact_sched, by their numbers */
	GPtrArray *names, *symbols;
	uint64_t last_switch, last_waking;
	uint64_t previous_end, end;
	size_t count;
	bool lost, dropped;
};

/* Makes an empty bundle, which is never freed. */
void bundle_init(struct bundle *bundle);
/* Returns a step's time on the clock of the bundles. */
uint64_t bundle_time(const struct step *step);
/* Adds an event. It exits on one that it does not know. */
void bundle_add(struct bundle *bundle, const struct step *step);
/* Appends the bundle as a packet, and empties it. Returns false if it had nothing to say. */
bool bundle_end(struct bundle *bundle, unsigned cpu, GString *packets);
