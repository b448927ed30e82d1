/* What single events add to a timeline: marks, a program's own sections, and counters. */
#pragma once

#include "lib/analysis/timeline/build.h"

typedef struct annotations Annotations;

/* The kinds of event that notes_take() must hear, from the start of the trace. */
kind_set notes_kinds(const struct timeline_request *request);

struct annotations *annotations_new(const struct query *query, struct timeline *timeline,
				    const struct timeline_request *request);
void annotations_free(struct annotations *annotations);

/* `task` is the thread that the event happened in; it and its row may be NULL. */
void notes_take(struct annotations *annotations, const struct event *event,
		const struct thread *task, struct thread_row *task_row);
void annotations_finish(struct annotations *annotations);
/* Fails if the request names an event or a counter that the trace does not have. */
bool annotations_check(const struct annotations *annotations, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotations, annotations_free)
