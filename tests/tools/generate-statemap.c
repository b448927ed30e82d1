/*
 * usage: generate-statemap RECORDS SEED [by-cpu] [totals]
 *
 * Prints a tagged statemap of 16 CPUs and 400 threads, spelt as DTrace writes it, with the tags
 * defined last. With by-cpu the records come a few thousand of one CPU at a time. With totals, what
 * is written is each thread's id and run time, by this tool's own count.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/tool.h"

#define CPUS 16
#define THREADS_PER_CPU 25
#define FIRST_TID 1000
#define IDLE_TID 0
#define BUFFER_BYTES (200 * 1024)

enum state {
	UTHREAD,
	LEVEL_5,
	IDLE
};

struct cpu {
	GString *buffer;
	unsigned tid;
	uint64_t since;
};

static uint64_t run_ns[FIRST_TID + CPUS * THREADS_PER_CPU];

static void
switch_to(struct cpu *cpu, unsigned tid, uint64_t now)
{
	run_ns[cpu->tid] += now - cpu->since;
	cpu->tid = tid;
	cpu->since = now;
}

static void
add_record(struct cpu *cpu, unsigned number, uint64_t now, GRand *random)
{
	const int32_t roll = g_rand_int_range(random, 0, 10);
	const enum state state = roll < 5 ? UTHREAD : roll < 7 ? LEVEL_5 : IDLE;

	g_string_append_printf(cpu->buffer,
			       "{ \"time\": \"%" PRIu64 "\", \"entity\": \"%u\", \"state\": %d",
			       now, number, state);
	if (state == UTHREAD) {
		const unsigned which = (unsigned)g_rand_int_range(random, 0, THREADS_PER_CPU);

		switch_to(cpu, FIRST_TID + which * CPUS + number, now);
		g_string_append_printf(cpu->buffer, ", \"tag\": \"%x\"", cpu->tid);
	} else if (state == IDLE) {
		switch_to(cpu, IDLE_TID, now);
	}
	g_string_append(cpu->buffer, " }\n");
}

static void
drain(struct cpu *cpu, bool quietly)
{
	if (!quietly)
		fputs(cpu->buffer->str, stdout);
	g_string_truncate(cpu->buffer, 0);
}

static void
put_thread(unsigned tid, bool totals)
{
	if (!totals)
		printf("{ \"state\": %d, \"tag\": \"%x\", \"pid\": \"%u\", \"tid\": \"%u\", "
		       "\"execname\": \"worker%u\" }\n",
		       UTHREAD, tid, tid / 8 * 8, tid, tid / 8);
	else if (run_ns[tid])
		printf("%u,%" PRIu64 "\n", tid, run_ns[tid]);
}

int
main(int argc, char **argv)
{
	if (argc < 3)
		tool_die("usage: generate-statemap RECORDS SEED [by-cpu] [totals]");
	tool_start(argv);

	g_autoptr(GRand) random = g_rand_new_with_seed((uint32_t)strtoul(argv[2], NULL, 10));
	const bool totals = tool_has("totals");
	const size_t held_bytes = tool_has("by-cpu") ? BUFFER_BYTES : 0;
	struct cpu cpus[CPUS];
	uint64_t now = 0;

	if (!totals)
		puts("{\n\t\"start\": [ 1700000000, 0 ],\n\t\"title\": \"CPU\",\n"
		     "\t\"entityKind\": \"CPU\",\n\t\"states\": {\n"
		     "\t\t\"uthread\": {\"value\": 0, \"color\": \"seagreen\" },\n"
		     "\t\t\"level-5\": {\"value\": 1, \"color\": \"#b03030\" },\n"
		     "\t\t\"idle\": {\"value\": 2, \"color\": \"#e8e8e8\" }\n\t}\n}");
	for (size_t i = 0; i < CPUS; i++)
		cpus[i] = (struct cpu){ .buffer = g_string_new(NULL) };
	for (uint64_t left = strtoull(argv[1], NULL, 10); left; left--) {
		const unsigned number = (unsigned)g_rand_int_range(random, 0, CPUS);

		now += (uint64_t)g_rand_int_range(random, 1, 10000);
		add_record(&cpus[number], number, now, random);
		if (cpus[number].buffer->len > held_bytes)
			drain(&cpus[number], totals);
	}
	for (size_t i = 0; i < CPUS; i++) {
		switch_to(&cpus[i], IDLE_TID, now);
		drain(&cpus[i], totals);
		g_string_free(cpus[i].buffer, TRUE);
	}
	for (unsigned tid = FIRST_TID; tid < G_N_ELEMENTS(run_ns); tid++)
		put_thread(tid, totals);
	return 0;
}
