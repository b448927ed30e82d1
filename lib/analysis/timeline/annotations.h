/* What single events add to a timeline: marks, a program's own sections, and counters. */
#pragma once

#include "lib/analysis/timeline/build.h"

typedef struct notes Notes;

/* The kinds of event that notes_take() must hear, from the start of the trace. */
kind_set notes_kinds(const struct timeline_request *request);

struct notes *notes_new(const struct query *query, struct timeline *timeline,
			const struct timeline_request *request);
void notes_free(struct notes *notes);

/* `task` is the thread that the event happened in; it and its row may be NULL. */
void notes_take(struct notes *notes, const struct event *event, const struct thread *task,
		struct thread_row *task_row);
void notes_finish(struct notes *notes);
/* Fails if the request names an event or a counter that the trace does not have. */
bool notes_check(const struct notes *notes, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notes, notes_free)
