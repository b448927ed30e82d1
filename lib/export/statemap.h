/*
 * The input of the statemap program (github.com/TritonDataCenter/statemap). It refuses a member
 * that it does not know, takes a time only as a string, wants each entity's records in order, and
 * ends the picture at the last record. lib/read/statemap/threads.c reads this spelling back.
 */
#pragma once

#include "lib/base/put.h"
#include "lib/export/changes.h"
#include "lib/export/thread_list.h"

/* For a record's keys and numbers. */
#define RECORD_ROOM 256
/* The characters that the program would not quote in its SVG. */
#define UNSAFE_IN_TAG ""
#define UNSAFE_IN_DESCRIPTION "\"\\"
#define UNSAFE_IN_TITLE "\"\\<>&"

struct statemap {
	struct export_job *job;
	struct changes *changes;
	const struct thread_list *thread_list;
	uint64_t now;
};

/* Writes a statemap whose entities are CPUs. */
bool statemap_write_cpus(struct statemap *statemap, GError **err);
/* Writes a statemap whose entities are threads. */
bool statemap_write_threads(struct statemap *statemap, GError **err);

/* Writes the metadata, with the names and colours of at most ten states. */
void statemap_write_heading(struct statemap *statemap, const char *kind, const char *const *names,
			    const uint32_t *colours, size_t count);
/* Appends one more member, whose value may be any text. */
void statemap_append_text(GString *out, const char *key, const char *text, const char *unsafe);

/* Writes a record up to its entity's name, and returns where that goes. */
static inline char *
begin_record(struct statemap *statemap)
{
	char *to = put_literal(put_room(statemap->job->out, RECORD_ROOM), "{\"time\":\"");

	return put_literal(put_unsigned(to, statemap->now), "\",\"entity\":\"");
}

/* Ends the entity's name, and writes its state. */
static inline char *
put_state(char *to, unsigned state)
{
	to = put_literal(to, "\",\"state\":");
	*to = (char)('0' + state);
	return to + 1;
}
