/*
 * Reads all that a trace.dat says before its events: where each CPU's pages are, and how to read
 * them.
 */
#pragma once

#include "lib/read/linux/tracing_data.h"
#include "lib/read/tracedat/time_shift.h"
#include "lib/read/tracedat/unpack.h"

/* The kernel's largest sub-buffer is 128 pages of 64 KiB. */
#define MAX_PAGE_SIZE (8U << 20)
#define MIN_PAGE_SIZE 256U
#define MAX_INSTANCES 64

/* An option that points to a section has that section's id. */
enum option_id {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPUSTAT = 2,
	OPTION_BUFFER = 3,
	OPTION_TRACECLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_OFFSET = 7,
	OPTION_CPUCOUNT = 8,
	OPTION_PROCMAPS = 10,
	OPTION_TIME_SHIFT = 12,
	OPTION_TSC2NSEC = 14,
	OPTION_STRINGS = 15,
	OPTION_FIRST_PART = 16, /* then one for each enum tracing_part */
	OPTION_BUFFER_TEXT = 22,
};

/* This locates the pages of one CPU in one instance. */
struct cpu_data {
	uint64_t offset, size;
	uint64_t lost_at_end; /* may be COUNT_UNKNOWN */
	uint64_t events_read; /* the kernel's count of events read; 0 if it is not known */
	const char *clock;    /* interned */
	uint32_t page_size;
	uint16_t cpu;
	uint8_t instance; /* 0 is the top one */
	bool in_chunks;	  /* compressed */
};

/* These are the kernel's own counts for one CPU in one instance. */
struct cpu_stat {
	uint64_t events, events_read, dropped;
	uint16_t cpu;
	uint8_t instance;
	bool is_lossless; /* it says that nothing was overwritten or dropped */
};

struct instance {
	const char *clock; /* interned; NULL if it is the file's */
	uint64_t offset;   /* where its section or its table of CPUs is; 0 if there is none */
};

/* This converts the ring buffer's time to the trace's. */
struct time_scale {
	struct time_shift to_host;
	uint32_t multiplier, shift; /* a multiplier of 0 means no scaling */
	uint64_t offset;	    /* a negative offset wraps */
};

struct layout {
	struct input *input;
	struct trace_info *info;
	struct tracing_data *data;
	struct unpacker *unpacker; /* NULL if nothing is compressed */
	GArray *cpus;		   /* of struct cpu_data */
	struct time_scale scale;
	GPtrArray *damage; /* messages that start with their place */

	/* The rest is for the files that fill this in. */
	const char *algorithm;
	const char *clock;
	uint32_t page_size;
	struct instance instances[MAX_INSTANCES];
	size_t instance_count, stat_instance;
	GArray *stats; /* of struct cpu_stat */
	uint64_t parts[PART_COUNT];
	uint64_t section_bytes; /* loaded so far */
	bool has_latency_text, has_too_many_instances;
	GPtrArray *kept; /* what is freed with the layout */
};

/*
 * Reads the layout, and fills in `info`. The layout may not move, and must be cleared even on
 * failure.
 */
bool layout_read(struct layout *layout, struct input *input, struct trace_info *info, GError **err);
/* Frees all that the layout holds. */
void layout_clear(struct layout *layout);

/* Only layout.c, options.c, version6.c, version7.c and salvage.c use what follows. */

/* Reads the header of a version 6 file. */
bool version6_read(struct layout *layout, GError **err);
/* Reads the sections of a version 7 file. `head` is just past the preamble. */
bool version7_read(struct layout *layout, struct cursor head, GError **err);

/* Takes in an option that is the same in both versions, or passes over it. */
void option_read(struct layout *layout, enum option_id id, struct cursor value);
/* Returns the interned name in brackets in the text of tracefs's trace_clock, or NULL. */
const char *option_clock(struct cursor text);

/* Finds each CPU's pages in the section of an instance whose table of them is lost. */
void salvage_cpus(struct layout *layout, struct cpu_data section, bool is_cut);

/* Loads up to `size` bytes of the file, which last as long as the layout. */
struct cursor layout_load(struct layout *layout, uint64_t offset, uint64_t size);
/* Adds an instance, or returns NULL if there are too many. The top instance has the name "". */
struct instance *layout_add_instance(struct layout *layout, const char *name);
/* Adds a CPU's pages, unless it has none and lost nothing. */
void layout_add_cpu(struct layout *layout, struct cpu_data cpu);
/* Remembers damage at an offset, to be reported with the events. */
void layout_damage(struct layout *layout, uint64_t offset, const char *what);
