/*
 * usage: generate-inconsistent EVENTS SEED
 *
 * Writes an evtr trace of a few threads on three CPUs, one event every 0 to 3 ns, in which
 * everything that can go wrong in a recording soon does: losses, missing switches, a thread on two
 * CPUs, early and repeated wakings, ids used again, suspends, and execs that take over an id. The
 * seed also decides whether there are wake-ups, CPU numbers, pids and a frequency, and whether ids
 * are addresses.
 */
#include <stdlib.h>

#include "lib/evtr/event_writer.h"
#include "tests/support/tool.h"

#define CPUS 3
#define THREADS 7

struct machine {
	GRand *random;
	struct trace_info info;
	bool has_wakeups, has_pids;
	unsigned fault_one_in;
	task_id running[CPUS];
};

static unsigned
below(struct machine *machine, unsigned limit)
{
	return (unsigned)g_rand_int_range(machine->random, 0, (int32_t)limit);
}

static bool
faulty(struct machine *machine)
{
	return !below(machine, machine->fault_one_in);
}

static task_id
any_thread(struct machine *machine)
{
	return (1 + below(machine, THREADS)) *
	       (machine->info.ids_are_addresses ? UINT64_C(0xffff00001000) : 1);
}

static task_id
free_thread(struct machine *machine)
{
	const task_id id = any_thread(machine);

	for (size_t cpu = 0; cpu < CPUS; cpu++)
		if (machine->running[cpu] == id && !faulty(machine))
			return TASK_IDLE;
	return id;
}

static name_id
any_name(struct machine *machine)
{
	static const char *const names[] = { "ant", "bee", "cat", NULL };

	return name_for(names[below(machine, G_N_ELEMENTS(names))]);
}

static void
make_switch(struct machine *machine, struct event *event, task_id *running)
{
	const bool halves = !machine->info.cpus || faulty(machine);

	event->kind = !halves		  ? EVENT_SWITCH
		      : below(machine, 2) ? EVENT_SWITCH_IN
					  : EVENT_SWITCH_OUT;
	event->sw.prev_state = faulty(machine) ? PREV_DEAD : (uint8_t)below(machine, PREV_DEAD);
	if (faulty(machine))
		event->task = below(machine, 2) ? any_thread(machine) : TASK_NONE;
	*running = event->kind == EVENT_SWITCH_OUT ? TASK_IDLE : free_thread(machine);
	*(event->kind == EVENT_SWITCH_IN ? &event->task : &event->other) = *running;
}

static void
make_rare_event(struct machine *machine, struct event *event, task_id *running)
{
	static const uint8_t kinds[] = { EVENT_FORK,	    EVENT_EXEC,	     EVENT_EXIT,
					 EVENT_FREE,	    EVENT_GONE,	     EVENT_NAME,
					 EVENT_STATEDUMP,   EVENT_LOST,	     EVENT_MIGRATE,
					 EVENT_MIGRATE,	    EVENT_SUSPEND,   EVENT_RESUME,
					 EVENT_CPU_OFFLINE, EVENT_CPU_ONLINE };

	event->kind = kinds[below(machine, G_N_ELEMENTS(kinds))];
	event->other = any_thread(machine);
	event->other_name = any_name(machine);
	if (event->kind == EVENT_EXEC) {
		event->other = event->task;
		event->task = *running = below(machine, 2) ? any_thread(machine) : event->task;
	} else if (event->kind == EVENT_LOST) {
		event->count = below(machine, 3);
		event->cpu = below(machine, 4) ? event->cpu : CPU_NONE;
	} else if (event->kind == EVENT_STATEDUMP) {
		event->sw.prev_state = (uint8_t)below(machine, PREV_DEAD);
	} else if (event->kind == EVENT_MIGRATE) {
		event->target_cpu = (int16_t)below(machine, CPUS);
		event->orig_cpu = (int16_t)((int)below(machine, CPUS + 1) - 1);
	} else if (event->kind >= EVENT_SUSPEND || machine->has_pids) {
		event->number = (int32_t)below(machine, CPUS);
	}
	if ((event->kind == EVENT_EXEC || event->kind == EVENT_EXIT) && !below(machine, 4))
		event->flags = EVENT_OWN_THREADS_ONLY;
}

static struct event
next_event(struct machine *machine, ticks now)
{
	const unsigned cpu = below(machine, CPUS);
	struct event event =
		event_at(NULL, EVENT_OTHER, now, machine->info.cpus ? (uint16_t)cpu : CPU_NONE);

	event.task = machine->running[cpu];
	if (below(machine, machine->fault_one_in) < 2) {
		make_rare_event(machine, &event, &machine->running[cpu]);
	} else if (machine->has_wakeups && below(machine, 2)) {
		event.kind = below(machine, 2) ? EVENT_WAKING : EVENT_WAKEUP;
		event.flags = event.kind == EVENT_WAKEUP && faulty(machine) ? EVENT_NEW_THREAD : 0;
		event.other = any_thread(machine);
		event.target_cpu =
			event_cpu_number(machine->info.cpus ? (int64_t)below(machine, CPUS) : -1);
	} else {
		make_switch(machine, &event, &machine->running[cpu]);
	}
	return event;
}

int
main(int argc, char **argv)
{
	if (argc != 3)
		tool_die("usage: generate-inconsistent EVENTS SEED");

	g_autoptr(GRand) random = g_rand_new_with_seed((uint32_t)strtoul(argv[2], NULL, 10));
	struct machine machine = { .random = random };
	ticks now = 1000;

	machine.info.cpus = below(&machine, 6) ? CPUS : 0;
	machine.info.ids_are_addresses = !below(&machine, 4);
	machine.info.hz = below(&machine, 4) ? NS_PER_SECOND : 0;
	machine.has_wakeups = below(&machine, 4);
	machine.has_pids = below(&machine, 4);
	machine.fault_one_in = 8U << below(&machine, 4);

	g_autoptr(EvtrEvents) events = evtr_events_new(&machine.info, tool_sink, NULL);

	for (unsigned long left = strtoul(argv[1], NULL, 10); left; left--) {
		const struct event event = next_event(&machine, now);

		evtr_events_write(events, &event);
		now += below(&machine, 4);
	}
	return !evtr_events_flush(events, NULL);
}
