/* A critical path, added up: its table, and its answer in words. */
#pragma once

#include "lib/analysis/path/walk.h"

/* All the time that one thread spent on the path in one way. */
struct path_part {
	struct activity activity; /* with the stack of its longest step */
	ticks time, longest;
};

typedef struct path {
	struct analysis_run *causes;
	struct path_subject subject;
	GArray *parts; /* the largest first */
	GArray *steps; /* in time order; NULL unless they were asked for */
	/* The thread and state that have the most time, and the largest part of that. */
	ticks main_time;
	const struct path_part *main;
	/* The same for the rest, without the subject's own running and sleeping; may be NULL. */
	ticks next_time;
	const struct path_part *next;
	GArray *chain;		    /* the struct link from the subject to that thread */
	uint32_t main_link;	    /* the number of its last link */
	bool chain_is_cut;	    /* it leaves out threads before its last */
	GArray *links, *link_times; /* all of them, and a ticks for each */
	struct idmap interrupted;   /* as in struct step_sink */
	bool lacks_holders; /* there were too many parts to say whom every short wait was behind */
} Path;

/* Walks a path and adds it up. `causes` is as for path_walk(). */
struct path *path_find(struct analysis_run *causes, struct path_subject subject, bool keeps_steps,
		       GError **err);
/* Exchanges `main` with `next`, which must not be NULL, and makes the chain lead there. */
void path_lead_with_next(struct path *path);
/* Returns the part of a thread's running on the path that was under interrupts. */
struct interrupted path_interrupted(const struct path *path, const struct thread *thread);
/* Whether two activities belong in one part. */
bool activity_equals(const struct activity *a, const struct activity *b);
/* Frees a path. */
void path_free(struct path *path);

/* path_text.c */

/* Makes the table of the steps, if the path has them, and otherwise of the parts. */
struct table *path_table(const struct path *path);
/* Appends what a thread did, as in "blocked (disk I/O)" or "waiting behind softirq TIMER". */
void append_activity(GString *out, const struct path *path, struct activity activity);
/* Appends where most time went, as in "For 396 ms it waited for jbd2 (171), which was blocked". */
void append_path_answer(GString *out, const struct path *path);
/* Does the same for the path's `next`. */
void append_path_next(GString *out, const struct path *path);
/* Appends how much of a thread's running, `time` in all, was under interrupts, if much was. */
bool append_path_interrupts(GString *out, const struct path *path, const struct thread *thread,
			    ticks time, const char *words);
/* Appends a sentence on the program's own function that slept nearest to the cause, if known. */
void append_path_function(GString *out, const struct path *path);
/* Appends the chain, as in "client (read) -> server", or nothing if it has only one thread. */
void append_path_chain(GString *out, const struct path *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Path, path_free)
