/* What single events add to a timeline: marks, a program's own sections, and counters. */
#pragma once

#include "lib/analysis/timeline/build.h"

typedef struct annotations Annotations;

/* Returns the kinds of event that must be taken, from the start of the trace. */
kind_set annotations_kinds(const struct timeline_request *request);

/* Gives the timeline empty rows for the marks and counters that the request names. */
struct annotations *annotations_new(const struct query *query, struct timeline *timeline,
				    const struct timeline_request *request);
/* Frees the annotations. What they added to the timeline stays. */
void annotations_free(struct annotations *annotations);

/* Takes an event that happened in `task`. The task and its row may be NULL. */
void annotations_take(struct annotations *annotations, const struct event *event,
		      const struct thread *task, struct thread_row *task_row);
/* Ends the sections that are still open, after the last event. */
void annotations_finish(struct annotations *annotations);
/* Fails if the request names an event or a counter that the trace does not have. */
bool annotations_check(const struct annotations *annotations, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotations, annotations_free)
