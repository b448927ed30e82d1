/*
 * This gives each step of a scenario its name and fields in LTTng. It shares no code with the
 * reader. With the word `old`, they are those of LTTng 2.5 on Linux 3.10. Beyond scenario.h:
 *
 *	dump pid= tgid= status= queue=	a thread in the state dump
 *	call name= arg0=, return name= ret=	with compat=1 for a 32-bit program
 *	signal sig= pid=
 *	sample				has a field of every type
 *	user text=			in a user-space trace beside the kernel's
 */
#pragma once

#include "tests/support/scenario.h"

#define LARGEST_EVENT 160
#define COMM_SIZE 16

/* A draft holds the event being built: its fields' declarations, and their values. */
struct draft {
	GString *fields, *values;
};

/* Adds the step's fields to the draft, and gives its name. */
GString *lttng_draft(const struct draft *draft, const struct step *step);
