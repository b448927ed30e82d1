/*
 * usage: generate-evtr EVENTS [CPUS [THREADS [SEED [classic|current]]]] >FILE
 *
 * Writes a large evtr trace of a simulated machine, in a DragonFly kernel's mix: a third of the
 * events are switches, and the rest system calls, sleeps, statements and other probes.
 */
#include <stdlib.h>
#include <string.h>

#include "lib/evtr/writer.h"
#include "tests/support/tool.h"

#define HZ UINT64_C(2394000000)
#define FIRST_THREAD UINT64_C(0xfffff80080000000)
#define THREAD_SIZE 0x700
#define MAX_IO 64

struct site {
	const char *path, *text;
	uint16_t line, file, format;
};

enum site_name {
	SWITCH,
	PREEMPT,
	NAME,
	SWITCH_TO,
	NAME_NOW,
	SLEEP,
	CALL,
	RETURN,
	DEPTH,
	START,
	DONE,
	LOOKUP
};

struct cpu {
	size_t running, preempted; /* thread numbers; the first are the idle threads */
	bool was_preempted, in_call;
};

struct machine {
	struct evtr_writer *writer;
	GRand *rand;
	bool classic;
	ticks now;
	size_t cpu_count, thread_count;
	struct cpu cpus[EVTR_NO_CPU];
	bool *taken, io_open[MAX_IO];
	uint8_t data[32];
	uint16_t data_size;
};

static struct site sites[] = {
	[SWITCH] = { "kern/lwkt_thread.c", "sw  %p > %p", .line = 818 },
	[PREEMPT] = { "kern/lwkt_thread.c", "pre %p > %p", .line = 1010 },
	[NAME] = { "kern/lwkt_thread.c", "new_td %p %s", .line = 487 },
	[SWITCH_TO] = { "kern/lwkt_thread.c", "#cpu[%d].td = %p", .line = 818 },
	[NAME_NOW] = { "kern/lwkt_thread.c", "#threads[%p].name = %s", .line = 487 },
	[SLEEP] = { "kern/kern_synch.c", "tsleep enter %p", .line = 470 },
	[CALL] = { "platform/trap.c", "SYSC(pid %d, tid %d, nr %ld)", .line = 1190 },
	[RETURN] = { "platform/trap.c", "SYSRET(pid %d, tid %d, err %d)", .line = 1370 },
	[DEPTH] = { "kern/subr_disk.c", "#disk[%d].depth = %d", .line = 210 },
	[START] = { "kern/vfs_bio.c", "#io = Start %d \"%s\"", .line = 3700 },
	[DONE] = { "kern/vfs_bio.c", "#io = Done %d \"%s\"", .line = 3900 },
	[LOOKUP] = { "vfs/dirfs_vnops.c", "DIRFS(dnp=%p dn_name=%s nfd=%d)", .line = 377 },
};

static size_t
pick(const struct machine *machine, size_t count)
{
	return count > 1 ? g_rand_int(machine->rand) % count : 0;
}

static void
argument(struct machine *machine, uint64_t value, uint16_t size)
{
	value = GUINT64_TO_LE(value);
	memcpy(machine->data + machine->data_size, &value, size);
	machine->data_size += size;
}

static void
thread_argument(struct machine *machine, size_t thread)
{
	argument(machine, FIRST_THREAD + thread * THREAD_SIZE, 8);
}

static void
string_argument(struct machine *machine, const char *text)
{
	argument(machine, evtr_write_string(machine->writer, EVTR_ARGUMENTS, text), 8);
}

static void
fire(struct machine *machine, enum site_name name, size_t cpu)
{
	struct site *site = &sites[name];

	if (!site->format) {
		site->file = (uint16_t)evtr_write_string(machine->writer, EVTR_PATHS, site->path);
		site->format = evtr_write_format(machine->writer, site->text);
	}
	machine->now += 40 + pick(machine, 60000 / machine->cpu_count);
	evtr_write_probe(machine->writer,
			 &(struct evtr_probe){ machine->now, (uint8_t)cpu, site->file, site->line,
					       site->format, machine->data, machine->data_size,
					       0 });
	machine->data_size = 0;
}

static void
name_threads(struct machine *machine)
{
	static const char *const programs[] = { "cc1",	 "make",     "ld",  "sh",
						"nginx", "postgres", "sshd" };

	for (size_t thread = 0; thread < machine->cpu_count + machine->thread_count; thread++) {
		const bool idle = thread < machine->cpu_count;
		g_autofree char *name =
			idle ? g_strdup_printf("idle_%zu", thread)
			     : g_strdup_printf("%s.%zu", programs[thread % G_N_ELEMENTS(programs)],
					       thread % 1000);

		thread_argument(machine, thread);
		string_argument(machine, name);
		fire(machine, machine->classic ? NAME : NAME_NOW, idle ? thread : 0);
	}
}

/* A few threads run often and most seldom, as on a real machine. */
static size_t
choose_next(const struct machine *machine, size_t cpu)
{
	const size_t thread =
		machine->cpu_count + pick(machine, 1 + pick(machine, machine->thread_count));

	return machine->taken[thread] || pick(machine, 5) == 0 ? cpu : thread;
}

static void
switch_threads(struct machine *machine, size_t number)
{
	struct cpu *cpu = &machine->cpus[number];
	const size_t next = cpu->was_preempted ? cpu->preempted : choose_next(machine, number);
	const bool preempts = !cpu->was_preempted && next != number && pick(machine, 8) == 0;

	if (machine->classic)
		thread_argument(machine, cpu->running);
	else
		argument(machine, number, 4);
	thread_argument(machine, next);
	fire(machine, !machine->classic ? SWITCH_TO : preempts ? PREEMPT : SWITCH, number);
	machine->taken[cpu->running] = preempts;
	machine->taken[next] = true;
	*cpu = (struct cpu){ next, cpu->running, preempts, false };
}

static void
call_or_return(struct machine *machine, size_t number)
{
	struct cpu *cpu = &machine->cpus[number];

	argument(machine, 700 + cpu->running / 4, 4);
	argument(machine, 1, 4);
	if (cpu->in_call)
		argument(machine, pick(machine, 10) ? 0 : 2, 4);
	else
		argument(machine, 1 + pick(machine, 8), 8);
	fire(machine, cpu->in_call ? RETURN : CALL, number);
	cpu->in_call = !cpu->in_call;
}

static void
do_io(struct machine *machine, size_t cpu)
{
	const size_t request = pick(machine, MAX_IO);

	argument(machine, request, 4);
	string_argument(machine, "da0");
	fire(machine, machine->io_open[request] ? DONE : START, cpu);
	machine->io_open[request] = !machine->io_open[request];
}

static void
step(struct machine *machine)
{
	const size_t cpu = pick(machine, machine->cpu_count), chance = pick(machine, 100);

	if (chance < 33) {
		switch_threads(machine, cpu);
	} else if (chance < 56) {
		call_or_return(machine, cpu);
	} else if (chance < 76) {
		argument(machine, UINT64_C(0xfffff80090000000) + 64 * pick(machine, 16), 8);
		fire(machine, SLEEP, cpu);
	} else if (chance < 81) {
		argument(machine, 0, 4);
		argument(machine, pick(machine, 60), 4);
		fire(machine, DEPTH, cpu);
	} else if (chance < 87) {
		do_io(machine, cpu);
	} else {
		argument(machine, UINT64_C(0xfffff800a0000000) + 256 * pick(machine, 64), 8);
		string_argument(machine, pick(machine, 2) ? "index.html" : "Makefile");
		argument(machine, pick(machine, 20), 4);
		fire(machine, LOOKUP, cpu);
	}
}

static size_t
number_or(int argc, char **argv, int index, size_t otherwise)
{
	return index < argc ? strtoull(argv[index], NULL, 10) : otherwise;
}

int
main(int argc, char **argv)
{
	static struct machine machine = { .now = 100 * HZ };
	const size_t events = number_or(argc, argv, 1, 0);

	tool_start(argv);
	machine.cpu_count = number_or(argc, argv, 2, 8);
	machine.thread_count = number_or(argc, argv, 3, 200);
	if (!events || !machine.thread_count || !machine.cpu_count ||
	    machine.cpu_count > EVTR_NO_CPU)
		tool_die("usage: generate-evtr EVENTS [CPUS [THREADS [SEED [classic|current]]]]");
	machine.rand = g_rand_new_with_seed((uint32_t)number_or(argc, argv, 4, 1));
	machine.classic = !tool_has("current");
	machine.taken = g_new0(bool, machine.cpu_count + machine.thread_count);
	machine.writer = evtr_writer_new(machine.cpu_count, HZ, tool_sink, NULL);
	for (size_t cpu = 0; cpu < machine.cpu_count; cpu++)
		machine.cpus[cpu].running = cpu;
	name_threads(&machine);
	for (size_t done = machine.cpu_count + machine.thread_count; done < events; done++)
		step(&machine);
	return !evtr_writer_flush(machine.writer, NULL);
}
