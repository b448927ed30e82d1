#include "lib/analysis/cpus/idle_while_waiting.h"

#include "lib/analysis/cpus/sweep.h"

/*
 * Of the waits that the sweep has entered, only two matter: the one that began first, and the one
 * that began first on any other CPU.
 */
struct queues {
	ticks now;
	ticks first, second; /* when those began */
	uint16_t first_cpu;
	ticks waited; /* so far, with any waiter */
	ticks *alone; /* so far, with waiters for each CPU and for no other */
	ticks *idle_while_waiting;
};

static inline void
cross(struct queues *queues, struct edge edge)
{
	const ticks first = CLAMP(queues->first, edge.time, queues->now);

	queues->waited += queues->now - first;
	queues->alone[queues->first_cpu] += CLAMP(queues->second, edge.time, queues->now) - first;
	queues->now = edge.time;
	if (edge.type == SPAN_IDLE) {
		queues->idle_while_waiting[edge.cpu] -=
			(queues->waited - queues->alone[edge.cpu]) * (ticks)edge.step;
		return;
	}
	if (edge.cpu != queues->first_cpu)
		queues->second = MIN(queues->second, MAX(queues->first, edge.begin));
	if (edge.begin < queues->first) {
		queues->first = edge.begin;
		queues->first_cpu = edge.cpu;
	}
}

static void
on_edges(void *queues, const struct edge *edges, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (edges[i].cpu != CPU_NONE)
			cross(queues, edges[i]);
}

ticks *
idle_while_waiting_times(const struct query *query, GError **err)
{
	g_autofree ticks *alone = g_new0(ticks, MAX_CPUS);
	g_autofree ticks *idle_while_waiting = g_new0(ticks, MAX_CPUS);
	struct queues queues = { TICKS_MAX, TICKS_MAX, TICKS_MAX, .alone = alone,
				 .idle_while_waiting = idle_while_waiting };
	const type_set waits = IDLE_WHILE_WAITING_TYPES & ~TYPE(SPAN_IDLE);
	const struct sweeper sweeper = { &queues, IDLE_WHILE_WAITING_TYPES, waits, waits,
					 on_edges };

	return sweep_backwards(query, &sweeper, err) ? g_steal_pointer(&idle_while_waiting) : NULL;
}
