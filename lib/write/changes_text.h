/* The lines that lead a comparison of two traces. */
#pragma once

#include "lib/analysis/overview/overview.h"

/* What a comparison keeps of a trace's overview. */
struct diagnosed {
	struct table *findings;
	unsigned ruled_out; /* a bit for each kind of finding that it could show, and did not */
	bool has_waits;	    /* after wake-ups too */
};

/* Returns "KIND: TEXT" for the first findings of `one` that the other trace rules out. */
GPtrArray *findings_missing(const struct diagnosed *one, const struct diagnosed *other);
/* Returns a change as "+50%", "×12", "new" or "gone", or NULL if there is none to tell. */
char *change_share_text(struct cell before, struct cell after);
/*
 * Returns a sentence about the largest change in a comparison of threads, or of a statemap's
 * states. Only a row that both traces have counts. It is NULL if none changed.
 */
char *largest_change_text(const struct table *table, bool has_waits);
/* Appends the figure that changed most, and then the findings that are new or gone. */
void changes_append(GString *out, const struct table *threads, const struct diagnosed *before,
		    const struct diagnosed *after, bool markdown, unsigned width);
