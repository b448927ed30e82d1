/*
 * All that is learnt of a perf.data before its first event is given out. The header comes first
 * (header.c), then a walk through every record (survey.c), and from those two follows what each
 * sample and record will mean (types.c).
 */
#pragma once

#include "lib/read/linux/tracing_data.h"
#include "lib/read/perf/runs.h"

/* Records of a CPU, or of any, may be missing from just after this time. */
struct hole {
	ticks time;
	uint16_t cpu;
	bool is_certain; /* records are missing, so it counts as a loss */
};

/* What the records say, taken together. */
struct census {
	/* From the first sample or switch to the last; empty if there is none. */
	struct range shown;
	uint64_t own_switches, wide_switches; /* SWITCH and SWITCH_CPU_WIDE records */
	bool marks_preemption, switches_lack_cpu;
	uint64_t lost;		 /* by the kernel's LOST records */
	uint64_t lost_in_all;	 /* by the totals that perf adds at the end */
	uint64_t untimed;	 /* samples */
	uint64_t off_cpu_totals; /* among those */
	/* Where each CPU's overwritable buffer begins, or 0; the last is of records with no CPU. */
	ticks overwritten_until[MAX_CPUS + 1];
	ticks last[MAX_CPUS];  /* 0 for a CPU with no record */
	bool opened[MAX_CPUS]; /* perf had an event on it */
};

/* Where the context switches come from. */
enum switch_source {
	SWITCHES_NONE,
	SWITCHES_WIDE_SAMPLES, /* sched_switch on whole CPUs */
	SWITCHES_WIDE_RECORDS,
	SWITCHES_OWN, /* of chosen processes: SWITCH records, sched_switch, or both */
};

struct recording {
	struct trace_info *info;
	struct attrs attrs;
	struct runs runs;
	GPtrArray *volumes;
	GPtrArray *kept; /* bytes and strings that others point into */
	struct tracing_data *tracing;
	bool has_formats;

	bool piped, compressed, simpleperf;
	bool spread;	      /* over the files of a directory */
	bool names_processes; /* it was told which to record */

	struct census census;
	char *damage; /* the first */
	uint64_t damage_count;
	bool cut; /* it lacks its end */
	GArray *holes;

	enum switch_source switches;
	bool renumbered; /* records and tracepoints call a thread by different ids */
	struct event_type switch_in, switch_out;
	struct tracepoint *recognised; /* sched_switch, in a file that has lost its formats */
};

/* recording.c */

struct recording *recording_open(struct input *input, struct trace_info *info, GError **err);
void recording_free(struct recording *recording);
void recording_damage(struct recording *recording, const struct volume *volume, uint64_t offset,
		      const char *cause);
/* Notes that records of this CPU are missing from just after this time. */
void recording_add_hole(struct recording *recording, ticks time, uint16_t cpu);
/* Frees `memory` when the recording is closed, and gives it back. */
void *recording_keep(struct recording *recording, void *memory);

/* header.c */

/* Whether these bytes start a perf.data of any version, and in which byte order. */
bool header_probe(struct cursor head, bool *big_endian);
/* Also tells where the records begin and end. */
bool header_read(struct recording *recording, const struct volume *volume, uint64_t *begin,
		 uint64_t *end, GError **err);

/* metadata.c. Each gives false if what it is handed is damaged. */

#define MAX_METADATA_BYTES (32 * 1024 * 1024)

bool metadata_wants_feature(uint64_t feature);
bool metadata_take_feature(struct recording *recording, uint64_t feature, struct cursor bytes);
bool metadata_take_tracing_data(struct recording *recording, struct cursor bytes);
/* One of perf's or simpleperf's own records. Types that do not matter here are passed over. */
bool metadata_take_record(struct recording *recording, uint32_t type, struct cursor body);

/* survey.c */

/* Fails only if a scratch file does. */
bool survey_records(struct recording *recording, const struct volume *volume, uint64_t begin,
		    uint64_t end, GError **err);

/* salvage.c */

void salvage_note_shape(struct sample_census *census, struct cursor raw);
/* sched_switch if every sample of the attr has its shape, or else NULL. */
const struct tracepoint *salvage_switch(struct recording *recording, const struct attr *attr);

/* types.c */

void types_bind(struct recording *recording);
