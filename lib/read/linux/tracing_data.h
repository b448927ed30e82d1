/*
 * Reads the tracing data, in which the kernel describes its own records. It starts a version 6
 * trace.dat, is embedded in perf.data, and is spread over the sections of a version 7 trace.dat.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/read/linux/tracepoint.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

struct tracing_preamble {
	const char *version; /* "6" or "7"; perf writes "0.5" or "0.6" */
	uint32_t page_size;
};

/* The parts are in the order of version 6. */
enum tracing_part {
	PART_HEADERS,
	PART_FTRACE_FORMATS,
	PART_EVENT_FORMATS,
	PART_KALLSYMS,
	PART_PRINTK,
	PART_CMDLINES,
	PART_COUNT
};

struct tracing_data {
	struct trace_info *info;
	struct kernel kernel;
	struct cursor cmdlines;
	struct idmap formats; /* by id, as text */
	_Atomic(struct tracepoint *) compiled[UINT16_MAX + 1];
	GPtrArray *tracepoints;
};

/* Makes an empty set of tracing data. */
struct tracing_data *tracing_data_new(struct trace_info *info);
/* Frees the data and its tracepoints. */
void tracing_data_free(struct tracing_data *data);

/*
 * Reads the preamble, which starts with the magic, and sets the cursor's byte order. This and the
 * next two move the cursor past what they read. On damage or overrun they return false, with the
 * cursor at the fault. The bytes must outlive `data`.
 */
bool tracing_data_read_preamble(struct tracing_data *data, struct cursor *c,
				struct tracing_preamble *preamble);
/* Reads one part. */
bool tracing_data_read_part(struct tracing_data *data, enum tracing_part part, struct cursor *c);
/* Reads the preamble and then every part, as version 6 and perf.data store them. */
bool tracing_data_read(struct tracing_data *data, struct cursor *c);

/* Compiles the tracepoint for an id. Call tracing_data_find() instead. */
const struct tracepoint *tracing_data_compile(struct tracing_data *data, uint16_t id);

/*
 * Returns the tracepoint for an id, on any thread. An id with no format gives one with no fields.
 */
static inline const struct tracepoint *
tracing_data_find(struct tracing_data *data, uint16_t id)
{
	const struct tracepoint *known =
		atomic_load_explicit(&data->compiled[id], memory_order_acquire);

	return G_LIKELY(known) ? known : tracing_data_compile(data, id);
}

/* Adds a timeless EVENT_NAME hint for each of the kernel's saved command names. */
void tracing_data_add_names(const struct tracing_data *data, struct batch *batch);
