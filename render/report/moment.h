/* A moment is a part of the timeline that a finding, a wait or a span leads to. */
#pragma once

#include "lib/sched/sched.h"

/* The critical path is in this thread for this time. */
/* A moment is shown with a margin of one part in this many on each side. */
#define MARGIN_DIVISOR 4

struct moment_step {
	struct range range;
	const struct thread *thread;
};

/* It owns all but its threads. Its texts may be any bytes. */
struct moment {
	char *name; /* in links, as in "wait-3" */
	bool is_finding;
	size_t trace;
	struct range range;
	char *title;
	GPtrArray *threads; /* that get a row; the one that it is about comes first */
	/* These tell its critical path, and are empty if it has none. */
	GString *answer, *chain;
	GPtrArray *parts; /* the largest, each as a line of text */
	GArray *steps;	  /* in time order; also empty if there are too many to draw */
};
