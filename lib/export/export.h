/* A trace for another viewer. Each format is one file, and one entry in export_formats. */
#pragma once

#include "lib/analysis/flame/profile.h"
#include "lib/base/outfile.h"

enum export_entities {
	ENTITIES_CPU,
	ENTITIES_THREAD,
	ENTITIES_UNSET,
};

/* For set_choice(), in the order above. */
#define EXPORT_ENTITIES "cpu|thread"

struct export_request {
	const char *path;	    /* "-" is standard output */
	const char *companion_path; /* NULL for none */
	const char *program;	    /* as cli_program_line() gives it, for findings */
	enum export_entities entities;
	/* These are for a format that has stacks, or the causes of sleeps. */
	struct profile_request profile;
	struct analysis_options options;
	void (*warn)(const char *text); /* is told what the trace lacks */
};

/* One export in progress. */
struct export_job {
	struct query *query;
	const struct export_request *request;
	GString *out;	    /* append to it, and call export_drain() now and then */
	GString *companion; /* the same for the second file, and export_drain_companion() */
	struct outfile *file, *companion_file; /* the second may be NULL */
	GError *fault;			       /* the first failure to write */
};

struct export_format {
	const char *name;
	const char *purpose;
	const char *companion; /* the suffix of a second file, if it has one */
	bool binary;
	bool keeps_cycles; /* so it needs no frequency */
	bool needs_file;   /* so it cannot go to a pipe */
	bool has_entities, has_stacks, has_causes;
	bool names_frames; /* so it takes --symfs and --kallsyms, even without has_causes */
	kind_set payloads; /* that the query must be opened with */
	bool (*write)(struct export_job *, GError **);
};

extern const struct export_format vcd_format, perfetto_format, sqlite_format, chrome_format,
	statemap_format, evtr_format, folded_format;
/* The list of formats ends with NULL. */
extern const struct export_format *const export_formats[];

/* Writes a trace in a format. No file is replaced until all the text is written. */
bool export_run(const struct export_format *format, struct query *query,
		const struct export_request *request, GError **err);

/* For the formats. */

/* A format that needs small ids makes them up from here on. */
#define FIRST_MADE_UP_ID 10000000

/* Writes `out` to the file if it has grown long. A failure is kept in `fault`. */
void export_drain(struct export_job *job);
/* Does the same for `companion`. */
void export_drain_companion(struct export_job *job);
/* Writes `out`, and then a long text without copying it. */
void export_write(struct export_job *job, const GString *text);
/* Fails, after a pass, unless the trace has context switches or a program's markers. */
bool export_need_switches_or_markers(const struct query *query, GError **err);
/* Tells whether any CPU is shown, after a pass. A trace's events may have no CPU numbers. */
bool export_has_cpus(const struct query *query);

/* Converts a time to nanoseconds from the trace's first event, as -i counts them. */
static inline uint64_t
export_ns(const struct query *query, ticks time)
{
	time -= query_extent(query).begin;
	return query->hz == NS_PER_SECOND ? time : ticks_to_ns(time, query->hz);
}

/* Converts both ends of a range. */
static inline struct range
export_range(const struct query *query, struct range range)
{
	return (struct range){ export_ns(query, range.begin), export_ns(query, range.end) };
}

/* Exchanges two buffers, as when one stage hands a full one to the next. */
static inline void
exchange_strings(GString **a, GString **b)
{
	GString *const first = *a;

	*a = *b;
	*b = first;
}

/* A thread's state, with the two kinds of wait told apart. */
enum phase {
	PHASE_UNKNOWN,
	PHASE_RUNNING,
	PHASE_WOKEN,
	PHASE_PREEMPTED,
	PHASE_ASLEEP,
	PHASE_BLOCKED,
	PHASE_STOPPED,
	PHASE_OFF,
	PHASE_DEAD,
	PHASE_COUNT
};

extern const char *const phase_names[PHASE_COUNT];

/* Returns the phase of a thread's span. */
enum phase phase_of(const struct span *span);
