/*
 * usage: generate-scenario EVENTS SEED [CPUS]
 *
 * Prints a busy machine's scenario for the write-* tools: the same events in every format. Each CPU
 * starts by leaving its idle thread, and no two events have one time.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/tool.h"

#define THREADS 300
#define FIRST_TID 2000
#define MAX_CPUS 256

struct machine {
	GRand *random;
	uint64_t now, events;
	unsigned running[MAX_CPUS];
	GQueue runnable;
	bool awake[FIRST_TID + THREADS];
};

static unsigned
draw(struct machine *machine, unsigned limit)
{
	return (unsigned)g_rand_int_range(machine->random, 0, (int32_t)limit);
}

static void
start_line(struct machine *machine, unsigned cpu)
{
	machine->now += 1 + draw(machine, 8000);
	machine->events++;
	printf("%" PRIu64 "ns cpu%u ", machine->now, cpu);
}

static void
wake(struct machine *machine, unsigned cpu, unsigned tid)
{
	if (machine->awake[tid])
		return;
	start_line(machine, cpu);
	printf("waking pid=%u\n", tid);
	start_line(machine, cpu);
	printf("wakeup pid=%u\n", tid);
	machine->awake[tid] = true;
	g_queue_push_tail(&machine->runnable, GUINT_TO_POINTER(tid));
}

static void
switch_away(struct machine *machine, unsigned cpu)
{
	static const char *const states[] = { "R+", "D", "S", "S", "S" };
	const unsigned state = draw(machine, G_N_ELEMENTS(states));
	const unsigned leaving = machine->running[cpu];
	const unsigned coming = GPOINTER_TO_UINT(g_queue_pop_head(&machine->runnable));

	if (!coming && (!leaving || state == 0))
		return;
	start_line(machine, cpu);
	printf("switch prev=%u next=%u state=%s\n", leaving, coming, leaving ? states[state] : "R");
	machine->running[cpu] = coming;
	if (leaving && state == 0)
		g_queue_push_tail(&machine->runnable, GUINT_TO_POINTER(leaving));
	else
		machine->awake[leaving] = false;
}

int
main(int argc, char **argv)
{
	static struct machine machine;
	const unsigned cpus = argc > 3 ? (unsigned)strtoul(argv[3], NULL, 10) : 8;

	if (argc < 3 || !cpus || cpus > MAX_CPUS)
		tool_die("usage: generate-scenario EVENTS SEED [CPUS]");
	machine.random = g_rand_new_with_seed((uint32_t)strtoul(argv[2], NULL, 10));
	for (unsigned i = 0; i < THREADS; i++)
		printf("thread %u %s-%u\n", FIRST_TID + i, i % 3 ? "worker" : "io", i / 4);
	for (const uint64_t events = strtoull(argv[1], NULL, 10); machine.events < events;) {
		const unsigned cpu = draw(&machine, cpus);

		if (draw(&machine, 5) < 2)
			wake(&machine, cpu, FIRST_TID + draw(&machine, THREADS));
		else
			switch_away(&machine, cpu);
	}
	g_rand_free(machine.random);
	g_queue_clear(&machine.runnable);
	return 0;
}
