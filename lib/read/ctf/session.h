/* Groups the files of an LTTng session into traces and streams, without the library's help. */
#pragma once

#include "lib/input/members.h"

struct ctf_trace {
	/* If each chunk of a rotation has its own metadata, this is the largest. */
	const struct member_file *metadata;
	bool user_space;
	bool is_ctf2;
	bool lacks_packet_times; /* this is known only of plain CTF 1.8 */
	bool lacks_signature; /* plain CTF 1.8 lacks the opening comment that the library needs */
};

struct stream_file {
	const struct member_file *member;
	const struct ctf_trace *trace;
	uint32_t stream; /* shared by the files that a stream was rotated through */
	bool cut;	 /* its index lists packets past its end */
};

struct session {
	const struct members *members;
	GPtrArray *traces; /* of struct ctf_trace */
	GArray *files;	   /* of struct stream_file, by trace and stream */
};

/* A range of a stream file's bytes, which holds whole packets unless the file is damaged. */
struct packet_range {
	const struct stream_file *file;
	uint64_t begin, end;
};

/* Groups the files and checks their metadata. The caller must clear the session either way. */
bool session_init(struct session *session, const struct members *members, GError **err);
/* Frees the lists of traces and files. */
void session_clear(struct session *session);

/*
 * Looks for a packet's magic number inside a range: the last one if `last`, else one near the
 * middle. Returns false if there is none.
 */
bool find_packet_start(const struct session *session, struct packet_range range, bool last,
		       uint64_t *at);
