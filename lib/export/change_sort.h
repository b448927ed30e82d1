/*
 * Puts an export's changes in time order; those of one time stay in the order that they came.
 *
 * Most of a batch's changes are later than all that came before it. Those are sorted and packed
 * beside the model, into blocks that follow one another. Only the rest, the starts of spans that
 * were open when the batch began, go through the external sort, and join their blocks on the way
 * back.
 */
#pragma once

#include "lib/query/observer.h"

struct change {
	uint32_t kind : 3;
	uint32_t subject : 29;
	uint32_t value;
};

struct timed_change {
	uint64_t ns;
	struct change change;
};

/* All the changes of one time. */
struct moment {
	uint64_t ns;
	const struct timed_change *changes;
	size_t count;
};

typedef void moment_func(void *self, const struct moment *);

/* Makes an empty sort. */
struct change_sort *change_sort_new(void);
/* Frees the sort and its scratch files. */
void change_sort_free(struct change_sort *sort);

/* Returns the stages that the observer must have. */
const struct observer_stages *change_sort_stages(const struct change_sort *sort);
/* Forgets all the changes, as a pass starts. */
void change_sort_start(struct change_sort *sort);
/* Adds a change, during the pass or after it. */
void change_sort_add(struct change_sort *sort, uint64_t ns, struct change change);
/* Ends the input. Fails if a scratch file has. */
bool change_sort_finish(struct change_sort *sort, GError **err);
/* Gives every moment to `on_moment` in order, though not on one thread. It can be done once. */
bool change_sort_play(struct change_sort *sort, moment_func *on_moment, void *self, GError **err);
