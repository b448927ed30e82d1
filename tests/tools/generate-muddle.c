/*
 * usage: generate-muddle EVENTS SEED
 *
 * An evtr trace of a few threads on three CPUs, one event every 0 to 3 ns, in which everything that
 * can go wrong in a recording soon does: losses, missing switches, a thread on two CPUs, early and
 * repeated wakings, ids used again, suspends, and execs that take over an id. The seed also decides
 * whether there are wake-ups, CPU numbers, pids and a frequency, and whether ids are addresses.
 */
#include <stdlib.h>

#include "lib/write/evtr_events.h"
#include "tests/support/tool.h"

#define CPUS 3
#define THREADS 7

struct muddle {
	GRand *random;
	struct trace_info info;
	bool has_wakeups, has_pids;
	unsigned slip_one_in;
	task_id running[CPUS];
};

static unsigned
below(struct muddle *muddle, unsigned limit)
{
	return (unsigned)g_rand_int_range(muddle->random, 0, (int32_t)limit);
}

static bool
slips(struct muddle *muddle)
{
	return !below(muddle, muddle->slip_one_in);
}

static task_id
any_thread(struct muddle *muddle)
{
	return (1 + below(muddle, THREADS)) *
	       (muddle->info.ids_are_addresses ? UINT64_C(0xffff00001000) : 1);
}

static task_id
free_thread(struct muddle *muddle)
{
	const task_id id = any_thread(muddle);

	for (size_t cpu = 0; cpu < CPUS; cpu++)
		if (muddle->running[cpu] == id && !slips(muddle))
			return TASK_IDLE;
	return id;
}

static name_id
any_name(struct muddle *muddle)
{
	static const char *const names[] = { "ant", "bee", "cat", NULL };

	return name_for(names[below(muddle, G_N_ELEMENTS(names))]);
}

static void
make_switch(struct muddle *muddle, struct event *event, task_id *running)
{
	const bool halves = !muddle->info.cpus || slips(muddle);

	event->kind = !halves		 ? EVENT_SWITCH
		      : below(muddle, 2) ? EVENT_SWITCH_IN
					 : EVENT_SWITCH_OUT;
	event->leave = slips(muddle) ? LEAVE_DEAD : (int32_t)below(muddle, LEAVE_DEAD);
	if (slips(muddle))
		event->task = below(muddle, 2) ? any_thread(muddle) : TASK_NONE;
	*running = event->kind == EVENT_SWITCH_OUT ? TASK_IDLE : free_thread(muddle);
	*(event->kind == EVENT_SWITCH_IN ? &event->task : &event->other) = *running;
}

static void
make_rarity(struct muddle *muddle, struct event *event, task_id *running)
{
	static const uint8_t kinds[] = { EVENT_FORK,	    EVENT_EXEC,	     EVENT_EXIT,
					 EVENT_FREE,	    EVENT_GONE,	     EVENT_NAME,
					 EVENT_STATE,	    EVENT_LOST,	     EVENT_MIGRATE,
					 EVENT_MIGRATE,	    EVENT_SUSPEND,   EVENT_RESUME,
					 EVENT_CPU_OFFLINE, EVENT_CPU_ONLINE };

	event->kind = kinds[below(muddle, G_N_ELEMENTS(kinds))];
	event->other = any_thread(muddle);
	event->other_name = any_name(muddle);
	if (event->kind == EVENT_EXEC) {
		event->other = event->task;
		event->task = *running = below(muddle, 2) ? any_thread(muddle) : event->task;
	} else if (event->kind == EVENT_LOST) {
		event->count = below(muddle, 3);
		event->cpu = below(muddle, 4) ? event->cpu : CPU_NONE;
	} else if (event->kind == EVENT_STATE) {
		event->leave = (int32_t)below(muddle, LEAVE_DEAD);
	} else if (event->kind == EVENT_MIGRATE) {
		event->target_cpu = (int16_t)below(muddle, CPUS);
		event->orig_cpu = (int16_t)((int)below(muddle, CPUS + 1) - 1);
	} else if (event->kind >= EVENT_SUSPEND || muddle->has_pids) {
		event->number = (int32_t)below(muddle, CPUS);
	}
	if ((event->kind == EVENT_EXEC || event->kind == EVENT_EXIT) && !below(muddle, 4))
		event->flags = EVENT_OWN_THREADS_ONLY;
}

static struct event
next_event(struct muddle *muddle, ticks now)
{
	const unsigned cpu = below(muddle, CPUS);
	struct event event =
		event_at(NULL, EVENT_OTHER, now, muddle->info.cpus ? (uint16_t)cpu : CPU_NONE);

	event.task = muddle->running[cpu];
	if (below(muddle, muddle->slip_one_in) < 2) {
		make_rarity(muddle, &event, &muddle->running[cpu]);
	} else if (muddle->has_wakeups && below(muddle, 2)) {
		event.kind = below(muddle, 2) ? EVENT_WAKING : EVENT_WAKEUP;
		event.flags = event.kind == EVENT_WAKEUP && slips(muddle) ? EVENT_NEW_THREAD : 0;
		event.other = any_thread(muddle);
		event.target_cpu =
			event_cpu_number(muddle->info.cpus ? (int64_t)below(muddle, CPUS) : -1);
	} else {
		make_switch(muddle, &event, &muddle->running[cpu]);
	}
	return event;
}

int
main(int argc, char **argv)
{
	if (argc != 3)
		tool_die("usage: generate-muddle EVENTS SEED");

	g_autoptr(GRand) random = g_rand_new_with_seed((uint32_t)strtoul(argv[2], NULL, 10));
	struct muddle muddle = { .random = random };
	ticks now = 1000;

	muddle.info.cpus = below(&muddle, 6) ? CPUS : 0;
	muddle.info.ids_are_addresses = !below(&muddle, 4);
	muddle.info.hz = below(&muddle, 4) ? NS_PER_SECOND : 0;
	muddle.has_wakeups = below(&muddle, 4);
	muddle.has_pids = below(&muddle, 4);
	muddle.slip_one_in = 8U << below(&muddle, 4);

	g_autoptr(EvtrEvents) events = evtr_events_new(&muddle.info, tool_sink, NULL);

	for (unsigned long left = strtoul(argv[1], NULL, 10); left; left--) {
		const struct event event = next_event(&muddle, now);

		evtr_events_write(events, &event);
		now += below(&muddle, 4);
	}
	return !evtr_events_flush(events, NULL);
}
