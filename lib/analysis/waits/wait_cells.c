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

char *
interval_around(struct range wait, const struct query *query)
{
	const uint64_t hz = query->hz;
	const ticks first = query_extent(query).begin;
	const uint64_t begin = ticks_to_ns(MAX(wait.begin, first) - first, hz),
		       end = ticks_to_ns(wait.end - first, hz);
	const uint64_t margin = (end - begin) / 4 + 1;
	uint64_t step = 1;

	while (step <= margin / 10)
		step *= 10;

	const uint64_t from = (begin - MIN(begin, margin)) / step * step,
		       to = (end + margin) / step * step + step;

	return interval_spell(
		(struct range){ first + ticks_from_ns(from, hz), first + ticks_from_ns(to, hz) },
		first, hz);
}

char *
interval_exactly(struct range range, const struct query *query)
{
	const struct range extent = query_extent(query), traced = range_clip(range, extent);

	/* Cycles do not survive being turned into nanoseconds and back. */
	return query->hz == NS_PER_SECOND ? interval_spell(traced, extent.begin, query->hz)
					  : interval_spell_absolute(traced, query->hz);
}
