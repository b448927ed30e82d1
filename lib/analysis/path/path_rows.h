/* A critical path, reduced to what a picture of a given width can show. */
#pragma once

#include "lib/analysis/path/path.h"
#include "lib/analysis/timeline/lane.h"

/* The states that a picture tells apart. */
enum {
	SHOWN_THROTTLED = LIVE_STATES,
	SHOWN_STATES
};

struct path_row {
	const struct thread *thread; /* NULL for all the others together */
	ticks time;		     /* on the path */
	ticks first;		     /* when the path comes to it; TICKS_MAX for the others */
	name_id cause;		     /* of its longest sleep on the next thread in the chain */
	bool is_holder;		     /* it is not on the path, which waited behind it */
	/* For each column, the time in each state: on the path, and on it or not. */
	ticks (*on_path)[SHOWN_STATES], (*in_all)[SHOWN_STATES];
};

typedef struct path_rows {
	const struct path *path;
	struct range window; /* the path's */
	struct scale scale;
	GArray *rows;	      /* those of the chain come first */
	struct step *longest; /* in each column */
	size_t fixed; /* the rows after these are in the order that the path comes to them */
} PathRows;

/* Walks the path again. It must outlive the rows. */
struct path_rows *path_rows_new(const struct path *path, unsigned columns, GError **err);
/* Frees the rows. */
void path_rows_free(struct path_rows *rows);
/* Returns how a picture shows an activity. */
unsigned shown_state(const struct activity *activity);
/* Returns the place of the row that shows a thread's time on the path, if it has any. */
size_t path_row_of(const struct path_rows *rows, const struct thread *thread);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathRows, path_rows_free)
