/* The files of a session, sorted into traces and streams, without the library's help. */
#pragma once

#include "lib/input/members.h"

struct ctf_trace {
	/* The fullest, if each chunk of a rotation has its own. */
	const struct member_file *metadata;
	bool user_space;
	bool is_ctf2;
	bool lacks_packet_times; /* this is known only of plain CTF 1.8 */
	bool lacks_signature; /* the comment that the library wants plain CTF 1.8 to start with */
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

/* Whole packets of a file, or what should be. */
struct piece {
	const struct stream_file *file;
	uint64_t begin, end;
};

bool session_init(struct session *session, const struct members *members, GError **err);
void session_clear(struct session *session);

/*
 * Where a packet seems to start inside a piece, going by its magic number: the last such place if
 * `last`, else one near the middle. False if there is none.
 */
bool piece_find_packet(const struct session *session, struct piece piece, bool last, uint64_t *at);
