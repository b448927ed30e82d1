/* Sweeps every wait that the filters select for its reasons. */
#pragma once

#include "lib/analysis/waits/reason_sweep.h"

/* Returns a waiter's tag. `self` is the sink's, and the detail is as the log keeps it. */
typedef uint32_t wait_tagger(void *self, const struct raw_span *wait, const struct span_detail *);

/* Reads the query's log, which has REASONS_LOG_NEEDS() with the waits and their parts. */
bool sweep_selected_waits(const struct query *query, struct reason_sink sink, wait_tagger *tag_of,
			  GError **err);
/* Does the same without tags, but --cpu selects the parts of waits that were queued there. */
bool sweep_selected_queues(const struct query *query, struct reason_sink sink, GError **err);
