/*
 * This made-up Linux kernel gives its tracepoint formats, and the raw record of a scenario's steps.
 * It shares no code with the readers.
 *
 * Words:	big-endian, 32-bit
 *		old-states	prev_state as in Linux 3.10, where preempted is 1024
 *		bare-states	a print format that names no states
 *
 * Beyond scenario.h, state= may be a number, any event takes size= to cut its record short, and:
 *
 *	newtask child= flags=, rename pid= name=, enter_read fd= buf=, exit_read ret=
 *	sample text= number=	has a field of every type
 *	printk text= number=	trace_printk("%s is %5d, %#lx\n", text, number, number)
 *	ipi_entry reason=, ipi_exit reason=, and action= and val= in suspend and resume
 *	unlisted		has no format
 */
#pragma once

#include "tests/support/scenario.h"

struct test_kernel {
	bool old_states, bare_states;
	unsigned long_size;
	const struct scenario *scenario;
};

/* Returns the kernel that the tool's words ask for. */
struct test_kernel test_kernel_for(const struct scenario *scenario);

/* Appends a step's record, in whole words; false if the step is no tracepoint. */
bool kernel_put_record(const struct test_kernel *kernel, GString *out, const struct step *step);

/* The tracing data has these parts: headers, two of formats, kallsyms, printk formats, cmdlines. */
#define KERNEL_PARTS 6
/* Appends one part of the tracing data. */
void kernel_put_part(const struct test_kernel *kernel, GString *out, unsigned part);
