/*
 * The records of perf.data, as perf_event_open(2) and perf's perf.data-file-format.txt give them.
 * An attr is one event that perf opened, and decides the layout of the records that it wrote.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/read/linux/tracepoint.h"

#define RECORD_HEADER_SIZE 8

enum record_type {
	PERF_RECORD_MMAP = 1,
	PERF_RECORD_LOST = 2,
	PERF_RECORD_COMM = 3,
	PERF_RECORD_EXIT = 4,
	PERF_RECORD_FORK = 7,
	PERF_RECORD_SAMPLE = 9,
	PERF_RECORD_MMAP2 = 10,
	PERF_RECORD_LOST_SAMPLES = 13,
	PERF_RECORD_SWITCH = 14,
	PERF_RECORD_SWITCH_CPU_WIDE = 15,
	PERF_RECORD_CGROUP = 19,
	PERF_RECORD_CALLCHAIN_DEFERRED = 22,
	/* From here on, perf writes the records, and not the kernel. */
	PERF_RECORD_HEADER_ATTR = 64,
	PERF_RECORD_HEADER_TRACING_DATA = 66,
	PERF_RECORD_HEADER_BUILD_ID = 67,
	PERF_RECORD_ID_INDEX = 69,
	PERF_RECORD_AUXTRACE = 71,
	PERF_RECORD_THREAD_MAP = 73,
	PERF_RECORD_EVENT_UPDATE = 78,
	PERF_RECORD_HEADER_FEATURE = 80,
	PERF_RECORD_COMPRESSED = 81,
	PERF_RECORD_COMPRESSED2 = 83,
	RECORD_PERF_END = 128, /* with room for types to come */
	RECORD_SIMPLEPERF_KALLSYMS = 32769,
	RECORD_SIMPLEPERF_SPLIT = 32772,
	RECORD_SIMPLEPERF_SPLIT_END = 32773,
	RECORD_SIMPLEPERF_EVENT_ID = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
	RECORD_SIMPLEPERF_END = 32832,
};

enum record_misc {
	MISC_MMAP_DATA = 1 << 13,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_COMM_EXEC = 1 << 13,
	MISC_SWITCH_OUT = 1 << 13,
	MISC_SWITCH_OUT_PREEMPT = 1 << 14,
	MISC_LOST_SAMPLES_BPF = 1 << 15,
};

enum sample_type {
	PERF_SAMPLE_IP = 1 << 0,
	PERF_SAMPLE_TID = 1 << 1,
	PERF_SAMPLE_TIME = 1 << 2,
	PERF_SAMPLE_ADDR = 1 << 3,
	PERF_SAMPLE_READ = 1 << 4,
	PERF_SAMPLE_CALLCHAIN = 1 << 5,
	PERF_SAMPLE_ID = 1 << 6,
	PERF_SAMPLE_CPU = 1 << 7,
	PERF_SAMPLE_PERIOD = 1 << 8,
	PERF_SAMPLE_STREAM_ID = 1 << 9,
	PERF_SAMPLE_RAW = 1 << 10,
	PERF_SAMPLE_BRANCH_STACK = 1 << 11,
	PERF_SAMPLE_REGS_USER = 1 << 12,
	PERF_SAMPLE_STACK_USER = 1 << 13,
	PERF_SAMPLE_WEIGHT = 1 << 14,
	PERF_SAMPLE_DATA_SRC = 1 << 15,
	PERF_SAMPLE_IDENTIFIER = 1 << 16,
	PERF_SAMPLE_TRANSACTION = 1 << 17,
	PERF_SAMPLE_REGS_INTR = 1 << 18,
	PERF_SAMPLE_PHYS_ADDR = 1 << 19,
	PERF_SAMPLE_CGROUP = 1 << 21,
	PERF_SAMPLE_WEIGHT_STRUCT = 1 << 24,
};

enum branch_sample_type {
	PERF_SAMPLE_BRANCH_HW_INDEX = 1 << 17,
	PERF_SAMPLE_BRANCH_COUNTERS = 1 << 19,
};

enum attr_type {
	PERF_TYPE_HARDWARE,
	PERF_TYPE_SOFTWARE,
	PERF_TYPE_TRACEPOINT,
};

enum software_event {
	PERF_COUNT_SW_CONTEXT_SWITCHES = 3,
	PERF_COUNT_SW_BPF_OUTPUT = 10,
};

/* The offsets of the fields of the kernel's struct sample_id. An absent field has 0. */
struct sample_id_layout {
	uint8_t id, tid, time, cpu;
	uint8_t size;
};

/* Totals for the samples of one attr, over the whole file. */
struct sample_stats {
	uint64_t all;
	uint64_t idle;	     /* taken in an idle thread */
	uint64_t renumbered; /* whose tid is not the kernel's own, as in a pid namespace */
	/* How many have the layout of sched_switch. */
	uint64_t switch_shaped;
	uint64_t state_clues;
	uint32_t switch_size;
};

struct attr {
	struct event_type type; /* first, so that an event leads back here */
	struct event_ops ops;
	const struct attrs *all;

	uint32_t pmu; /* enum attr_type, or a number that the kernel gave out */
	uint64_t config, sample_type, read_format;
	uint64_t branch_sample_type, sample_regs_user, sample_regs_intr;
	bool inherit, enable_on_exec;
	bool write_backward; /* its ring buffers keep only their newest records */
	const char *name;    /* interned; NULL until the file gives one */

	struct sample_id_layout sample;	 /* counted from a sample's start */
	struct sample_id_layout trailer; /* counted back from the end of any other record */
	uint8_t ip_at, addr_at, period_at;

	struct sample_stats stats;
	const struct tracepoint *tracepoint; /* if its samples have a raw record */
	enum event_kind kind;
	bool is_at_switch; /* its samples are taken at a context switch */
	name_id counter_name;
	const char *field_name;
};

#define ID_CACHE_SIZE 4096

struct attrs {
	bool big_endian;
	/*
	 * This is the offset of a sample's id, which perf keeps the same for all attrs, or 0 if
	 * there is only one attr.
	 */
	uint8_t id_at;
	uint8_t time_at; /* the offset of a sample's time, if all attrs agree on it; else 0 */
	GPtrArray *list;
	bool has_callchains; /* some attr does */
	const struct user_stacks *user_stacks;
	struct idmap by_id;
	/* a cache of by_id; the kernel's ids are consecutive */
	struct idmap_slot id_cache[ID_CACHE_SIZE];
};

/* One of the kernel's records, checked against its layout. */
struct perf_record {
	const uint8_t *bytes;
	struct attr *attr;
	ticks time;	  /* 0 if perf synthesized the record, to describe existing tasks */
	int32_t pid, tid; /* negative if they are not known */
	uint16_t type, misc, cpu;
	uint16_t time_at;
	uint16_t size; /* without a trailer, or what follows a sample's raw record */
	uint16_t read_at, callchain_at, raw_at; /* each part ends where the next starts */
};

struct record_header {
	uint32_t type;
	uint16_t misc, size;
};

/* Decodes a struct perf_event_header. */
static inline struct record_header
record_header_at(const uint8_t *bytes, bool big_endian)
{
	return (struct record_header){ load_u32(bytes, big_endian), load_u16(bytes + 4, big_endian),
				       load_u16(bytes + 6, big_endian) };
}

/* Tells whether records of this type become events. */
static inline bool
record_is_wanted(uint32_t type)
{
	const uint32_t wanted = 1 << PERF_RECORD_LOST | 1 << PERF_RECORD_COMM |
				1 << PERF_RECORD_EXIT | 1 << PERF_RECORD_FORK |
				1 << PERF_RECORD_SAMPLE | 1 << PERF_RECORD_LOST_SAMPLES |
				1 << PERF_RECORD_SWITCH | 1 << PERF_RECORD_SWITCH_CPU_WIDE;

	return type < 32 && wanted >> type & 1;
}

/* Returns a cursor over a range of a record's bytes. */
static inline struct cursor
record_part(const struct perf_record *record, size_t begin, size_t end)
{
	return cursor_over(record->bytes + begin, end - begin, record->attr->all->big_endian);
}

/* Returns a cursor over what follows a record's header. */
static inline struct cursor
record_body(const struct perf_record *record)
{
	return record_part(record, RECORD_HEADER_SIZE, record->size);
}

/* Returns a cursor over a sample's PERF_SAMPLE_RAW data. */
static inline struct cursor
record_raw(const struct perf_record *record)
{
	return record_part(record, record->raw_at, record->size);
}

/* Makes an empty list of attrs. */
void attrs_init(struct attrs *attrs, bool big_endian);
/* Frees the attrs. */
void attrs_clear(struct attrs *attrs);
/* Adds a struct perf_event_attr of any size. Returns NULL if it is short or there are too many. */
struct attr *attrs_add(struct attrs *attrs, struct cursor bytes);
/* Records that samples with this id belong to `attr`. */
void attrs_add_id(struct attrs *attrs, struct attr *attr, uint64_t id);

/* Returns the attr at an index, in the order of the file. */
static inline struct attr *
attrs_at(const struct attrs *attrs, size_t index)
{
	return g_ptr_array_index(attrs->list, index);
}

/* Parses a sample again, from the event that holds it as its payload. */
struct perf_record record_of_event(const struct event *event);

/* These parts follow a sample's raw data. Each is empty or 0 if it is absent. */
struct sample_tail {
	uint64_t user_abi;
	struct cursor user_registers, user_stack;
	uint64_t cgroup;
};

/* Parses the rest of a sample, of which there are `size` bytes in all. */
struct sample_tail sample_tail_of(const struct perf_record *sample, size_t size);

/* Returns the size of all of a record. */
static inline size_t
record_whole_size(const struct perf_record *record)
{
	return record_header_at(record->bytes, record->attr->all->big_endian).size;
}

/* Iterates over the counter values of PERF_SAMPLE_READ. */
struct read_iter {
	struct cursor values;
	const struct attr *leader;
	uint64_t id, value;
	const struct attr *counter; /* NULL if the sample does not say which it is */
};

/* Returns an iterator that stands before a sample's first counter. */
struct read_iter read_iter_start(const struct perf_record *sample);
/* Moves to the next counter. Returns false at the end. */
bool read_iter_next(struct read_iter *iter);
