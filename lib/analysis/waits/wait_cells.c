#include "lib/analysis/waits/wait_cells.h"

#include "lib/analysis/aggregate/groups.h"
#include "lib/analysis/aggregate/keys.h"

void
put_waker(struct table *table, const struct query *query, const struct waker *waker,
	  const char *otherwise)
{
	const struct thread *thread = waker ? waking_thread(waker) : NULL;
	g_autofree char *interrupt =
		waker && waker->is_interrupt ? interrupt_text(waker->interrupt) : NULL;

	if (!waker)
		table_put_text(table, otherwise);
	else
		table_put_text(table, thread ? query_thread_name(query, thread) : interrupt);
	table_put_thread_id(table, query, thread);
}
