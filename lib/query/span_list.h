/* A span's type cannot be predicted, so those of some types are listed first, without a branch. */
#pragma once

#include "lib/sched/span.h"

#define SPANS_IN_A_LIST 256

struct span_list {
	size_t count;
	const struct raw_span *spans[SPANS_IN_A_LIST];
};

/* Lists those of these types among the SPANS_IN_A_LIST spans of a batch from `first` on. */
static inline void
list_spans(struct span_list *list, const struct span_batch *batch, size_t first, type_set types)
{
	const struct raw_span *end = batch->spans + MIN(first + SPANS_IN_A_LIST, batch->count);
	size_t count = 0;

	for (const struct raw_span *span = batch->spans + first; span < end; span++) {
		list->spans[count] = span;
		count += types >> span->type & 1;
	}
	list->count = count;
}
