/*
 * What ran where, reduced to what a picture of a given width can show. A timeline is plain data:
 * it outlives its query, and its size follows its rows and columns. Every string in it is
 * interned, and not yet safe to print. build.h makes one, and render/timeline.h draws it.
 */
#pragma once

#include "lib/analysis/timeline/lane.h"
#include "lib/analysis/waits/holders.h"

#define THREAD_COLOURS 10
#define SECTION_DEPTHS 4
#define MANY_CPUS 33

/* What a stretch of a lane is painted with. Shares are stacked in this order. */
enum colour_index {
	/* Below this are the colours of threads. */
	COLOUR_OTHER = THREAD_COLOURS, /* a thread without a colour of its own */
	COLOUR_UNKNOWN,
	COLOUR_BLOCKED,
	COLOUR_THROTTLED,
	COLOUR_RUNNABLE,
	COLOUR_KERNEL,
	COLOUR_SOFTIRQ,
	COLOUR_HARDIRQ,
	COLOUR_SECTION,
	COLOUR_FREQUENCY,
	COLOUR_STATE, /* and up: the states of a statemap */
};

/* Whether a colour stands for a thread that waits for a CPU. */
static inline bool
colour_is_wait(unsigned colour_index)
{
	return colour_index == COLOUR_RUNNABLE || colour_index == COLOUR_THROTTLED;
}

/* From the finest to the coarsest, but for the first and the last two. */
enum row_unit {
	UNIT_AUTO,
	UNIT_THREAD,
	UNIT_NAME,
	UNIT_STEM, /* names that differ only in their numbers */
	UNIT_PROCESS,
	UNIT_CGROUP,
};

enum mark_kind {
	MARK_FORK,
	MARK_EXEC,
	MARK_EXIT,
	MARK_MIGRATION,
	MARK_EVENT,
};

/* An instant. Those of one kind that fall in one column are a single mark. */
struct mark {
	ticks time;
	const char *text; /* of the first; may be NULL */
	uint64_t count;
	enum mark_kind kind;
	uint16_t cpu;
};

/* A CPU's frequency. The figures are in kHz, and of the time in which that is known. */
struct frequencies {
	struct lane lane; /* its levels are in GHz; a piece names its frequency */
	ticks known;
	uint32_t lowest, highest;
	double mean;
};

struct cpu_row {
	uint16_t cpu;
	struct lane slices;	/* a piece names its thread; idle time is left empty */
	struct lane interrupts; /* a piece names its interrupt; hard ones may lie in soft ones */
	struct frequencies frequencies;
	bool knows_busy;
	ticks busy, known, interrupted;
	uint64_t switches;
};

/* One thread, or a group. A group's lanes hold no pieces, and its shares may pass a column. */
struct thread_row {
	const char *name, *id; /* a group by name or cgroup has no id */
	unsigned threads;
	priority prio; /* a lone thread's own; else PRIORITY_UNKNOWN */
	enum colour_index colour_index;
	struct range life;
	struct lane running; /* and unknown time */
	struct lane kernel;  /* the part of running that was in system calls */
	struct lane
		stalls; /* waiting and blocked; a piece names its waker, and its id is its reason */
	struct lane sections[SECTION_DEPTHS]; /* what the program said it was doing; pieces only */
	GArray *marks;
	ticks run, wait, wait_max;
};

/* Something that a statemap follows. */
struct entity_row {
	const char *name, *description;
	struct lane states; /* a piece's name is its tag's label, and its id is the tag in full */
};

struct state_colour {
	const char *name;
	uint32_t rgb;
	bool has_colour;
	ticks time; /* of all entities, with a row or not */
};

struct mark_row {
	const char *name;
	GArray *marks;
	uint64_t count;
};

struct counter_row {
	const char *name;
	double *counts; /* in each column */
	uint64_t total;
};

struct wakeup {
	ticks time;
	const char *waker;
	const struct thread_row *from, *to; /* `from` is NULL if the waker has no row */
	uint16_t cpu;			    /* where the waker ran, or CPU_NONE */
	bool by_interrupt;
};

struct holder {
	const char *name, *id; /* the id is NULL if it is no thread */
	ticks time;
};

/* The wait that the timeline is about. Its thread has the first row. */
struct focus {
	struct range range;
	GArray *queues;		 /* as in struct wait */
	const char *queues_text; /* such as "CPU 3 and then 1" */
	const char *reason;	 /* such as ", behind softirq TIMER"; may be empty */
	bool is_throttled;	 /* mostly */
	bool open, woken;
	const char *waker;		      /* NULL if unknown */
	struct holder holders[HOLDERS_NAMED]; /* of those CPUs in the wait, longest first */
	size_t holder_count;
};

/* What a thread is in a timeline. */
struct role {
	uint16_t row; /* its place in timeline.rows plus one, or 0 */
	uint8_t colour_index;
	bool selected;
};

struct timeline {
	const char *name;
	uint64_t hz;
	ticks origin;	     /* the trace's first event */
	struct range window; /* what is shown */
	ticks length;	     /* of the axis: more than the window if another trace's is longer */
	struct scale scale;

	uint64_t threads, switches;
	const char *missing; /* such as "905 events lost" */
	bool has_waits, has_wakeups;
	bool filtered; /* switches were left out of the recording */

	struct cpu_row *cpus;
	size_t cpu_count;
	uint32_t top_khz;     /* the highest frequency in the picture; 0 if there is none */
	struct lane all_cpus; /* the sum of their slices; empty unless there are MANY_CPUS */
	struct lane queue;    /* COLOUR_RUNNABLE: its shares are how many threads were waiting */
	struct lane gaps;     /* COLOUR_UNKNOWN: where events are missing, so that is not known */

	struct thread_row *rows;
	size_t row_count, group_count; /* the groups that were shown, and that there were */
	enum row_unit rows_by, colours_by;
	struct role *roles; /* by the subject of the rows' grouping */
	size_t role_count;
	bool sorted_by_wait;
	bool skips_ranks;    /* the rows are not just the top ones */
	bool is_close_up;    /* so few switches that single wake-ups and migrations are kept */
	bool has_migrations; /* else there were too many, and marks of them are to be ignored */
	GArray *wakeups;     /* all, or if there were too many at most that of the focus */
	struct focus *focus; /* may be NULL */

	struct entity_row *entities;
	size_t entity_count, entities_in_all;
	struct state_colour *states;
	size_t state_count;		       /* 0 unless the trace is a statemap */
	const struct state_colour *sort_state; /* may be NULL */
	const char *entity_kind, *own_title;   /* as the file has them, or NULL */

	struct mark_row *mark_rows;
	size_t mark_row_count;
	struct counter_row *counters;
	size_t counter_count;
};

/* Frees the timeline and all its rows. */
void timeline_free(struct timeline *timeline);

/* Adds to an array of struct mark, made at the first use. Returns true if the mark is new. */
bool marks_add(GArray **marks, const struct scale *scale, struct mark mark);
