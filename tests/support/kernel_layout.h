/* What the made-up kernel's records and their formats must agree on. */
#pragma once

#include "tests/support/kernel.h"

#define FIRST_ID 300
#define MAX_FIELDS 9
#define TEXT_START UINT64_C(0xffffffff81000000)
#define FUNCTION_SIZE 0x100
#define PRINTK_FORMAT UINT64_C(0xffffffff82000000)
#define SYSCALL_ARGUMENTS 6

/* The sorts from COMM on are arrays. */
enum sort {
	INT,
	LONG,
	SHORT,
	STATE,
	FUNCTION, /* its address */
	STRING,	  /* the address of one of kernel_strings */
	COMM,
	NAME,
	BYTES,
	ARGS,
	DATA,
	REL,
	TEXT,
	FRAMES,
	PACKED
};

struct field {
	const char *declaration;
	enum sort sort;
	const char *key; /* as step_field() takes it */
	int64_t otherwise;
};

struct kernel_event {
	const char *event, *system, *name;
	struct field fields[MAX_FIELDS];
};

/* Those of a system are together, and ftrace's come first. */
extern const struct kernel_event kernel_events[];
extern const size_t kernel_event_count;

/* printk_formats lists these, STRING_SPACING apart and after PRINTK_FORMAT. The first is the
 * default. */
extern const char *const kernel_strings[];
#define STRING_SPACING 0x100

size_t sort_size(const struct test_kernel *kernel, enum sort sort);
size_t field_offset(const struct test_kernel *kernel, const struct kernel_event *tracepoint,
		    size_t index);
/* In address order: the function that writes marks, then those in stacks and timers. */
GPtrArray *kernel_functions(const struct test_kernel *kernel);
