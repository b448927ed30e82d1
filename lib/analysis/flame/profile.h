/* Time off the CPU, summed by thread and stack: the data of a flame graph and of folded stacks. */
#pragma once

#include "lib/analysis/offcpu/causes.h"
#include "lib/analysis/waits/reason.h"

/* A query must be opened with these payloads. */
#define PROFILE_PAYLOADS (KINDS_WITH_STACKS | KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP))
/* A path has a thread, a stack and a cause, and then a divider, a stack and a waker. */
#define MAX_PATH_STEPS (2 * MAX_FRAMES + 4)

struct profile_request {
	type_set states; /* some of TYPES_OFF_CPU; 0 for all */
	bool wakers;
	/* Waits are then split by reason, and idle sleeps told from others. */
	bool for_picture;
	bool only_with_stacks; /* of sleeps */
};

/* What some time is put down to. It has no padding. */
struct profile_key {
	uint32_t thread; /* an index */
	stack_id stack;
	name_id cause;	/* of a wait, it has the reason if that was asked for */
	uint32_t waker; /* by `waker_kind`: a thread's index, or an interrupt's name */
	stack_id waker_stack;
	uint8_t waker_kind; /* enum waker_kind */
	uint8_t state;	    /* enum thread_state */
	uint8_t reason;	    /* enum reason_kind; REASON_KINDS if there is none */
	bool is_idle;	    /* see idle_sleep.h */
};

struct profile_entry {
	ticks time;
	uint32_t hash; /* of its path */
	uint32_t key;  /* see profile_key_of() */
};

enum step_kind {
	STEP_THREAD,
	STEP_USER,
	STEP_KERNEL,
	STEP_REMARK, /* a cause in brackets, or the divider before a waker */
};

struct path_step {
	name_id name; /* not yet safe to print */
	enum step_kind kind;
};

/* Begins a run. Its table has no rows, and only the notes that should go with the entries. */
struct analysis_run *profile_begin(const struct query *query,
				   const struct analysis_options *options,
				   struct profile_request request, GError **err);
/* Returns the struct profile_entry of a finished run, longest first. */
const GArray *profile_entries(const struct analysis_run *run);
/* Returns what an entry's time is put down to. */
const struct profile_key *profile_key_of(const struct analysis_run *run,
					 const struct profile_entry *entry);
/* Fills in an entry's path, from its thread inwards, and returns the number of steps. */
size_t profile_path(const struct analysis_run *run, const struct profile_entry *entry,
		    struct path_step path[MAX_PATH_STEPS]);
