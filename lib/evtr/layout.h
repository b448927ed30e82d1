/* Defines the layout of an evtr stream, as evtr(5) gives it. All numbers are little-endian. */
#pragma once

#include <stddef.h>

/* No record crosses a multiple of this, so a reader can resynchronize after damage. */
#define EVTR_BLOCK_SIZE 16384
#define EVTR_MAX_ID 65535
/* Our own streams may have more arguments' strings than DragonFly's. */
#define EVTR_MAX_OWN_ID ((1 << 24) - 1)
#define EVTR_MAX_STRING 4096
#define EVTR_MAX_FORMAT 255
/* A probe has this CPU if it has none, or is not an event in time. */
#define EVTR_NO_CPU 255

enum evtr_record {
	EVTR_PAD,
	EVTR_PROBE,
	EVTR_STRING,
	EVTR_FORMAT,
	EVTR_SYSINFO,
	EVTR_CPUINFO,
};

enum evtr_namespace {
	EVTR_PATHS = 1,
	EVTR_FUNCTIONS,
	EVTR_ARGUMENTS,
};

#define EVTR_NAMESPACES 3

/* These are offsets in a probe's header. Its arguments follow the header. */
enum evtr_probe_layout {
	PROBE_TIME = 1,
	PROBE_FILE = 9,
	PROBE_HIGH_CPU = 11, /* the first caller, which DragonFly never reads */
	PROBE_FUNCTION = 15,
	PROBE_LINE = 17,
	PROBE_FORMAT = 19,
	PROBE_DATA_SIZE = 21,
	PROBE_CPU = 23,
	PROBE_HEAD_SIZE = 24,
};

/* Returns where the next record starts. One to eight zero bytes follow each record. */
static inline size_t
evtr_next_record(size_t end)
{
	return (end & ~(size_t)7) + 8;
}
