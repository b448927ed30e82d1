/*
 * A session holds all that is learnt of a perf.data before its first event is delivered. The header
 * is read first (header.c), and then every record once (prescan.c). Those two decide which kind of
 * event each sample and record becomes (types.c).
 */
#pragma once

#include "lib/read/linux/tracing_data.h"
#include "lib/read/perf/ordered_events.h"
#include "lib/read/perf/user_stacks.h"

/* Records of a CPU, or of any, may be missing from just after this time. */
struct gap {
	ticks time; /* first, for ticks_compare() */
	uint16_t cpu;
	bool is_certain; /* records are missing, so it counts as a loss */
};

/* Totals for the records of the whole file. */
struct record_stats {
	/* This runs from the first sample or switch to the last, and is empty if there is none. */
	struct range extent;
	uint64_t task_switches, wide_switches; /* SWITCH and SWITCH_CPU_WIDE records */
	bool marks_preemption, switches_lack_cpu;
	uint64_t lost;		 /* by the kernel's LOST records */
	uint64_t lost_total;	 /* by the totals that perf adds at the end */
	uint64_t untimed;	 /* samples without a time */
	uint64_t off_cpu_totals; /* those of them that --off-cpu wrote */
	/* Where each CPU's overwritable buffer begins, or 0; the last is of records with no CPU. */
	ticks overwritten_until[MAX_CPUS + 1];
	ticks last[MAX_CPUS];  /* 0 for a CPU with no record */
	bool opened[MAX_CPUS]; /* perf had an event on it */
};

/* Says where the context switches come from. */
enum switch_source {
	SWITCHES_NONE,
	SWITCHES_WIDE_SAMPLES, /* sched_switch on whole CPUs */
	SWITCHES_WIDE_RECORDS, /* PERF_RECORD_SWITCH_CPU_WIDE */
	SWITCHES_PER_TASK,     /* of chosen processes: SWITCH records, sched_switch, or both */
};

struct perf_session {
	struct trace_info *info;
	struct attrs attrs;
	struct runs runs;
	GPtrArray *files;
	GPtrArray *kept; /* bytes that others point into */
	struct tracing_data *tracing;
	bool has_formats;
	struct idmap cgroup_paths; /* a name_id for each cgroup's id */
	struct user_stacks user_stacks;

	bool piped, compressed, simpleperf;
	bool is_directory;  /* it is spread over the files of a directory */
	bool targets_tasks; /* perf was given particular tasks to record */

	struct record_stats stats;
	const char *damage; /* the message for the first damage */
	uint64_t damage_count;
	bool cut; /* it lacks its end */
	GArray *gaps;

	enum switch_source switches;
	bool renumbered; /* records and tracepoints call a thread by different ids */
	struct event_type switch_in, switch_out;
	struct tracepoint *guessed_switch; /* sched_switch, in a file that has lost its formats */
};

/* session.c */

/* Reads the header and prescans the records. Returns NULL on failure. */
struct perf_session *perf_session_open(struct input *input, struct trace_info *info, GError **err);
/* Closes the session's files and frees it. */
void perf_session_free(struct perf_session *session);
/* Counts a damaged place, and keeps the message if it is the first. */
void session_damage(struct perf_session *session, const struct data_file *file, uint64_t offset,
		    const char *cause);
/* Records that events of this CPU are missing from just after this time. */
void session_add_gap(struct perf_session *session, ticks time, uint16_t cpu);

/* header.c */

/* Tells whether these bytes start a perf.data of any version, and in which byte order. */
bool header_probe(struct cursor head, bool *big_endian);
/* Reads the header, attrs and features, and gives the offsets where the records begin and end. */
bool header_read(struct perf_session *session, const struct data_file *file, uint64_t *begin,
		 uint64_t *end, GError **err);

/* metadata.c. Each function that parses returns false if its bytes are damaged. */

#define MAX_METADATA_BYTES (32 * 1024 * 1024)

/* Tells whether this HEADER_* feature is worth reading. */
bool metadata_wants_feature(uint64_t feature);
/* Parses the section of one HEADER_* feature. */
bool metadata_parse_feature(struct perf_session *session, uint64_t feature, struct cursor bytes);
/* Parses the tracepoints' formats, unless the session already has them. */
bool metadata_parse_tracing_data(struct perf_session *session, struct cursor bytes);
/* Parses one of perf's or simpleperf's own records, and ignores types that do not matter here. */
bool metadata_parse_record(struct perf_session *session, uint32_t type, struct cursor body);

/* prescan.c */

/* Finds the sorted runs, totals and damage in part of a file. Fails only if a scratch file does. */
bool prescan_records(struct perf_session *session, const struct data_file *file, uint64_t begin,
		     uint64_t end, GError **err);

/* guess_format.c */

/* Counts a sample in `switch_shaped` if its raw data has the layout of sched_switch. */
void guess_count_sample(struct sample_stats *stats, struct cursor raw);
/* Returns a format for sched_switch if every sample of the attr has its layout, or else NULL. */
const struct tracepoint *guess_sched_switch(struct perf_session *session, const struct attr *attr);

/* types.c */

/* Gives each attr its name, tracepoint and kind, and chooses the source of context switches. */
void types_bind(struct perf_session *session);
