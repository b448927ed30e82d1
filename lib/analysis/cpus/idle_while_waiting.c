#include "lib/analysis/cpus/idle_while_waiting.h"

#include "lib/analysis/cpus/sweep.h"

struct cpu {
	size_t waiters;
	ticks alone; /* so far, with waiters for this CPU and for no other */
};

struct queues {
	ticks now;
	ticks waited;	    /* so far, with any waiter */
	size_t wanted_cpus; /* that have waiters */
	size_t wanted_sum;  /* of their numbers: the one, when there is only one */
	struct cpu *cpus;
	ticks *idle_while_waiting;
};

static inline void
cross(struct queues *queues, struct edge edge)
{
	struct cpu *cpu = &queues->cpus[edge.cpu];
	const ticks passed = queues->wanted_cpus ? queues->now - edge.time : 0;

	queues->waited += passed;
	if (queues->wanted_cpus == 1)
		queues->cpus[queues->wanted_sum].alone += passed;
	queues->now = edge.time;
	if (edge.type == SPAN_IDLE) {
		queues->idle_while_waiting[edge.cpu] -=
			(queues->waited - cpu->alone) * (ticks)edge.step;
		return;
	}
	cpu->waiters += (size_t)edge.step;
	if (cpu->waiters == (edge.step > 0)) {
		queues->wanted_cpus += (size_t)edge.step;
		queues->wanted_sum += edge.cpu * (size_t)edge.step;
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
	g_autofree struct cpu *cpus = g_new0(struct cpu, MAX_CPUS);
	g_autofree ticks *idle_while_waiting = g_new0(ticks, MAX_CPUS);
	struct queues queues = { .cpus = cpus, .idle_while_waiting = idle_while_waiting };
	const struct sweeper sweeper = { &queues, IDLE_WHILE_WAITING_TYPES,
					 IDLE_WHILE_WAITING_TYPES & ~TYPE(SPAN_IDLE), on_edges };

	return sweep_backwards(query, &sweeper, err) ? g_steal_pointer(&idle_while_waiting) : NULL;
}
