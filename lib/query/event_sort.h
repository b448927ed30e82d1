/* Puts the decoded events of a trace that is out of order through an external sort, by time. */
#pragma once

#include "lib/base/extsort.h"
#include "lib/trace/batch.h"

/* Makes a sort whose records are events, each followed by its payload. */
struct extsort *event_sort_new(void);
/* Adds the batch's events, with the payloads that it wants. */
void event_sort_add(struct extsort *sort, const struct batch *batch);
/* Fills the batch as a reader's next() does, and says whether more events follow. */
bool event_sort_next(struct extsort *sort, struct batch *batch);
