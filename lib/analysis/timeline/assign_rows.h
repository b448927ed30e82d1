/*
 * Which threads get a row, and in which colour.
 *
 * Rows go to the top threads of the window, but colours must not depend on the window, or a thread
 * would change colour between zooms. So threads are ranked over the whole of every trace, matched
 * between traces by name, and the colours are assigned in that order, round-robin. The first
 * round therefore never clashes. A thread of a later round keeps its colour too, unless a busier
 * thread in the same picture has it; only then does it take one that is free.
 *
 * With very many threads, all of this holds for names instead: zooming in may give two threads
 * of one name a row each, and both keep that name's colour.
 *
 * Pictures on one page must not share a colour between threads, so a close-up there takes the
 * colours of the page's whole timeline as they are.
 */
#pragma once

#include "lib/analysis/timeline/entity_rows.h"

/* One trace's part in a picture. */
struct panel {
	struct query *query; /* its own, if it has a focus */
	struct timeline *timeline;
	struct entity_rows *entities; /* NULL unless the trace is a statemap */
	const struct wait *focus;     /* may be NULL */
	GPtrArray *pinned_threads;    /* threads that get the first rows, whatever their rank */
	GError *missing_name;	      /* the trace lacks an event or a counter that was asked for */
};

/* Gives each timeline its roles and empty rows. Every query has had a pass. */
void assign_rows(struct panel *panels, size_t count, const struct timeline_request *request);
