/* Finds which files in a directory or an archive are the trace. */
#pragma once

#include "lib/input/input.h"
#include "lib/input/members.h"

enum contents_kind {
	CONTENTS_FILE,	  /* one file, which may be another archive */
	CONTENTS_SESSION, /* the CTF traces of one LTTng session, or one CTF trace */
	CONTENTS_PARTS,	  /* `data` and its `data.N`, from perf record --threads */
};

/*
 * Removes all members but the files of their one trace. For CONTENTS_PARTS, `data` comes first. It
 * fails if there is no trace, or more than one.
 */
bool contents_choose(struct members *members, trace_test is_trace, enum contents_kind *kind,
		     GError **err);

/*
 * Returns the LTTng domain of the CTF trace that holds this file, such as "kernel/" or
 * "ust/uid/1000/64-bit/". Every chunk of a rotated session gives the same domain.
 */
char *contents_domain(const struct member_file *member);
