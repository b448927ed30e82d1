/* What `why` is asked about: a thread in an interval, or one of a program's spans. */
#pragma once

#include "lib/analysis/path/path.h"
#include "lib/analysis/sections/sections.h"

/* Returns the part of a thread's life that is in the query's window. */
struct range life_in_window(const struct query *query, const struct thread *thread);
/* Sets the subject to the one thread that `picks` selects, in the query's window. */
bool subject_of_thread(const struct query *query, const struct filter *picks,
		       struct path_subject *subject, GError **err);
/* Returns the subject that a section is. The path leads back from the thread that ended it. */
struct path_subject subject_of_section(const struct query *query,
				       const struct found_section *section);

/* Appends how long a section took, as in "request 11 took 500 ms, 16 times the median". */
void append_section_time(GString *out, const struct query *query,
			 const struct found_section *section);
/* Makes a large delay the main part, in place of the subject's own running, or even sleep. */
void path_lead_with_delay(struct path *path, bool passes_over_sleep);
/* Returns two texts: what took how long, and why. `section` is NULL if a thread was asked about. */
GStrv path_sentences(const struct path *path, const struct found_section *section);
