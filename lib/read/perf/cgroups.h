/* The cgroups of `perf record --all-cgroups`: an id in each sample, and a record for each path. */
#pragma once

#include "lib/read/perf/session.h"

/* Keeps the path that a PERF_RECORD_CGROUP gives. */
void cgroups_add_path(struct perf_session *session, struct cursor body);
/*
 * Adds an untyped EVENT_CGROUP if a sample tells something new of its thread. `seen` is what this
 * scan has told so far; it starts zeroed, and its values are freed with g_free().
 */
void cgroups_take_sample(const struct perf_session *session, struct idmap *seen,
			 const struct perf_record *sample, struct batch *batch);
/* Has the next sample of this thread told again, as its id has gone to a new thread. */
void cgroups_forget_thread(const struct idmap *seen, task_id task);
