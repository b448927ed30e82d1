#include "lib/analysis/waits/waiter_index.h"

struct waiter_index *
waiter_index_new(size_t threads)
{
	struct waiter_index *index = g_malloc0(sizeof(*index) + threads * sizeof(GSList *));

	index->threads = threads;
	return index;
}

void
waiter_index_free(struct waiter_index *index)
{
	for (size_t i = 0; index && i < index->threads; i++)
		g_slist_free_full(index->of_thread[i], g_free);
	g_free(index);
}

void
waiter_index_add(struct waiter_index *index, struct waiter waiter)
{
	GSList **copies = &index->of_thread[waiter.thread->index];

	*copies = g_slist_prepend(*copies, g_memdup2(&waiter, sizeof(waiter)));
}

priority
waiter_index_take(struct waiter_index *index, struct waiter waiter, bool is_done)
{
	for (GSList **link = &index->of_thread[waiter.thread->index]; *link;
	     link = &(*link)->next) {
		struct waiter *copy = (*link)->data;
		const priority prio = copy->prio;

		if (copy->cpu != waiter.cpu || copy->range.begin != waiter.range.begin ||
		    copy->range.end != waiter.range.end)
			continue;
		if (is_done) {
			g_free(copy);
			*link = g_slist_delete_link(*link, *link);
		}
		return prio;
	}
	return waiter.prio;
}
