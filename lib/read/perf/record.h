/*
 * The records of perf.data, as perf_event_open(2) and perf's perf.data-file-format.txt give them.
 * An attr is one event that perf opened, and decides the layout of the records that it wrote.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/read/linux/tracepoint.h"

#define RECORD_HEADER_SIZE 8

enum record_type {
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_FORK = 7,
	RECORD_SAMPLE = 9,
	RECORD_LOST_SAMPLES = 13,
	RECORD_SWITCH = 14,
	RECORD_SWITCH_CPU_WIDE = 15,
	/* From here on they are perf's own, and not the kernel's. */
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_PERF_END = 128, /* with room for types to come */
	RECORD_SIMPLEPERF_KALLSYMS = 32769,
	RECORD_SIMPLEPERF_SPLIT = 32772,
	RECORD_SIMPLEPERF_SPLIT_END = 32773,
	RECORD_SIMPLEPERF_EVENT_ID = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
	RECORD_SIMPLEPERF_END = 32832,
};

enum record_misc {
	MISC_COMM_EXEC = 1 << 13,
	MISC_SWITCH_OUT = 1 << 13,
	MISC_SWITCH_PREEMPTED = 1 << 14,
	MISC_LOST_TO_FILTER = 1 << 15,
};

enum sample_bits {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_ID = 1 << 6,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_RAW = 1 << 10,
	SAMPLE_IDENTIFIER = 1 << 16,
};

enum attr_type {
	ATTR_HARDWARE,
	ATTR_SOFTWARE,
	ATTR_TRACEPOINT,
};

enum software_event {
	SOFTWARE_CONTEXT_SWITCHES = 3,
	SOFTWARE_BPF_OUTPUT = 10,
};

/* Where the words that say when and where a record was written lie; 0 for one that is absent. */
struct stamp_layout {
	uint8_t id, tid, time, cpu;
	uint8_t size;
};

/* What the samples of one attr are like, over the whole file. */
struct sample_census {
	uint64_t all;
	uint64_t idle;	     /* taken in an idle thread */
	uint64_t renumbered; /* whose tid is not the kernel's own, as in a pid namespace */
	uint64_t switch_shaped;
	uint64_t state_clues;
	uint32_t switch_size;
};

struct attr {
	struct event_type type; /* first, so that an event leads back here */
	struct event_ops ops;
	const struct attrs *all;

	uint32_t pmu; /* enum attr_type, or a number that the kernel gave out */
	uint64_t config, sample_bits, read_bits;
	bool inherits, starts_at_exec;
	bool overwrites;  /* write_backward: its buffers keep only their newest records */
	const char *name; /* interned; NULL until the file gives one */

	struct stamp_layout sample;  /* counted from a sample's start */
	struct stamp_layout trailer; /* counted back from the end of any other record */
	uint8_t ip_at, addr_at, period_at;

	struct sample_census census;
	const struct tracepoint *tracepoint; /* if its samples have a raw record */
	enum event_kind kind;
	bool is_at_switch; /* its samples are taken as a thread leaves */
	name_id counter_name;
	const char *field_name;
};

#define NEARBY_IDS 4096

struct attrs {
	bool big_endian;
	/* In a sample. perf sees to it that this is the same for all; 0 if there is no choice. */
	uint8_t id_at;
	GPtrArray *list;
	struct idmap by_id;
	struct idmap_slot nearby[NEARBY_IDS]; /* the kernel gives ids in a row, so most are here */
};

/* One of the kernel's records, checked against its layout. */
struct record {
	const uint8_t *bytes;
	struct attr *attr;
	ticks time;	  /* 0 if perf made the record up, to describe what was there before it */
	int32_t pid, tid; /* negative if they are not known */
	uint16_t type, misc, cpu;
	uint16_t time_at;
	uint16_t size; /* without a trailer, or what follows a sample's raw record */
	uint16_t read_at, chain_at, raw_at; /* each part ends where the next starts */
};

struct record_header {
	uint32_t type;
	uint16_t misc, size;
};

static inline struct record_header
record_header_at(const uint8_t *bytes, bool big_endian)
{
	return (struct record_header){ load_u32(bytes, big_endian), load_u16(bytes + 4, big_endian),
				       load_u16(bytes + 6, big_endian) };
}

/* Whether records of this type become events or notes. */
static inline bool
record_is_wanted(uint32_t type)
{
	const uint32_t wanted = 1 << RECORD_LOST | 1 << RECORD_COMM | 1 << RECORD_EXIT |
				1 << RECORD_FORK | 1 << RECORD_SAMPLE | 1 << RECORD_LOST_SAMPLES |
				1 << RECORD_SWITCH | 1 << RECORD_SWITCH_CPU_WIDE;

	return type < 32 && wanted >> type & 1;
}

static inline struct cursor
record_part(const struct record *record, size_t begin, size_t end)
{
	return cursor_over(record->bytes + begin, end - begin, record->attr->all->big_endian);
}

static inline struct cursor
record_body(const struct record *record)
{
	return record_part(record, RECORD_HEADER_SIZE, record->size);
}

static inline struct cursor
record_raw(const struct record *record)
{
	return record_part(record, record->raw_at, record->size);
}

void attrs_init(struct attrs *attrs, bool big_endian);
void attrs_clear(struct attrs *attrs);
/* From a struct perf_event_attr of any size. NULL if it is too short, or there are too many. */
struct attr *attrs_add(struct attrs *attrs, struct cursor bytes);
void attrs_add_id(struct attrs *attrs, struct attr *attr, uint64_t id);

static inline struct attr *
attrs_at(const struct attrs *attrs, size_t index)
{
	return g_ptr_array_index(attrs->list, index);
}

/* A sample again, from an event whose payload is the first record->size bytes of it. */
struct record record_of_event(const struct event *event);

/* The counters that were read for a sample. */
struct reading {
	struct cursor values;
	const struct attr *leader;
	uint64_t id, value;
	const struct attr *counter; /* NULL if the sample does not say which it is */
};

struct reading reading_start(const struct record *sample);
bool reading_next(struct reading *reading);
