/* Finds which files in a directory or an archive are the trace. */
#pragma once

#include "lib/input/input.h"
#include "lib/input/members.h"

enum trace_files {
	TRACE_FILES_ONE,     /* one file, which may be another archive */
	TRACE_FILES_SESSION, /* the CTF traces of one LTTng session, or one CTF trace */
	TRACE_FILES_PARTS,   /* `data` and its `data.N`, from perf record --threads */
};

/*
 * Removes all members but the files of their one trace. For TRACE_FILES_PARTS, `data` comes first.
 * It fails if there is no trace, or more than one.
 */
bool find_trace(struct members *members, trace_test is_trace, enum trace_files *kind, GError **err);

/*
 * Returns the LTTng domain of the CTF trace that holds this file, such as "kernel/" or
 * "ust/uid/1000/64-bit/". Every chunk of a rotated session gives the same domain.
 */
char *lttng_domain_of(const struct member_file *member);
