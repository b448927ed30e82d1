/* Which of the files in a directory or an archive are the trace. */
#pragma once

#include "lib/input/input.h"
#include "lib/input/members.h"

enum contents_kind {
	CONTENTS_FILE,	  /* one file, which may be another archive */
	CONTENTS_SESSION, /* the CTF traces of one LTTng session, or one CTF trace */
	CONTENTS_PARTS,	  /* `data` and its `data.N`, from perf record --threads */
};

/*
 * Leaves among the members only the files of their one trace, the first of which is `data` in
 * CONTENTS_PARTS. Fails if there is no trace, or several.
 */
bool contents_choose(struct members *members, trace_test is_trace, enum contents_kind *kind,
		     GError **err);

/*
 * What a CTF trace is within its session, such as "kernel/" or "ust/uid/1000/64-bit/", from the
 * path of a file in it. It is the same for each chunk of a session that was rotated.
 */
char *contents_domain(const struct member_file *member);
