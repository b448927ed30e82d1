/* The made-up kernel's records and their formats both follow this layout. */
#pragma once

#include "tests/support/kernel.h"

#define FIRST_ID 300
#define MAX_FIELDS 9
#define TEXT_START UINT64_C(0xffffffff81000000)
#define FUNCTION_SIZE 0x100
#define PRINTK_FORMAT UINT64_C(0xffffffff82000000)
#define SYSCALL_ARGUMENTS 6

/* The types from COMM on are arrays. */
enum value_type {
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
	enum value_type type;
	const char *key; /* as step_field() takes it */
	int64_t otherwise;
};

struct kernel_event {
	const char *event, *system, *name;
	struct field fields[MAX_FIELDS];
};

/* The events of a system are together, and ftrace's come first. */
extern const struct kernel_event kernel_events[];
extern const size_t kernel_event_count;

/*
 * printk_formats lists these, STRING_SPACING apart and after PRINTK_FORMAT. The first is the
 * default.
 */
extern const char *const kernel_strings[];
#define STRING_SPACING 0x100

/* Returns the size in bytes of a field of this type. */
size_t type_size(const struct test_kernel *kernel, enum value_type type);
/* Returns the offset of a tracepoint's field in its record. */
size_t field_offset(const struct test_kernel *kernel, const struct kernel_event *tracepoint,
		    size_t index);
/*
 * Returns the symbols in address order: the one that writes marks, then those of stacks and timers.
 */
GPtrArray *kernel_functions(const struct test_kernel *kernel);
