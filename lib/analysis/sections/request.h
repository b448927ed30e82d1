/* What the user asks about sections, which the manual calls spans. */
#pragma once

#include <stdbool.h>

#define MAX_SECTION_RANK 10000

/* Both are NULL to go by the markers that say that they begin or end something. */
struct section_globs {
	const char *begin, *end; /* for an event's name or a marker's text */
};

struct section_request {
	struct section_globs globs;
	/* These choose one section; see sections_chosen(). */
	const char *name;  /* a glob for its full name; NULL for any */
	unsigned rank;	   /* from 1, the longest, to MAX_SECTION_RANK; 0 is taken as 1 */
	bool lengths_only; /* nobody reads what the sections' threads did meanwhile */
};
