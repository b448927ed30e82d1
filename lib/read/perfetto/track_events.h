/*
 * Decodes the track events that programs write, in the order of the file. An event leans on the
 * incremental state of its sequence: the names, defaults and times of the packets before it.
 */
#pragma once

#include "lib/read/perfetto/clocks.h"
#include "lib/read/perfetto/machine.h"
#include "lib/read/perfetto/packets.h"
#include "lib/read/perfetto/track_slices.h"

/* This starts zeroed, but for the first three members, which it does not own. */
struct track_events {
	struct packet_file *file;
	struct machine_info *machine;
	GByteArray *message;
	struct track_slices slices;
	uint64_t skipped; /* events whose name, thread or time went with missing packets */
	struct clocks clocks;
	struct idmap sequences;
};

/*
 * Takes each whole packet that is not a bundle. `gaps` counts the damage so far, which may have
 * taken packets of any sequence. Returns false if this one is damaged.
 */
bool track_events_add(struct track_events *events, const struct packet *packet, uint64_t gaps);
/* Frees all that has been decoded. */
void track_events_clear(struct track_events *events);
