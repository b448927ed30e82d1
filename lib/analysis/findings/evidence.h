/* What a pass gathers for the findings, and what the files that make them share. */
#pragma once

#include "lib/analysis/findings/findings.h"
#include "lib/analysis/findings/load_bins.h"
#include "lib/analysis/findings/thresholds.h"
#include "lib/analysis/offcpu/lock_users.h"
#include "lib/analysis/threads/thread_cpus.h"
#include "lib/analysis/waits/worst_waits.h"

#define INVERSIONS_KEPT 8
/* This many threads are enough to stand for all that queued. */
#define MAX_VICTIMS 64
/* Each try at a span or a blocked thread walks its path. */
#define MAX_TRIES 4

struct thread_evidence {
	struct range sleep; /* the last */
	/*
	 * Of its waits of at least LEAST_MILLISECONDS: the last, and the longest since it was
	 * woken.
	 */
	struct range last_wait, longest_wait;
	ticks woken, woke_another; /* when each last happened */
	uint32_t timer_wakeups;
	name_id blocked_cause; /* of `sleep`, if that was uninterruptible; else 0 */
	name_id allowed_cpus;  /* the last list before the window's end; else 0 */
	bool affinity_changed; /* in the window */
	priority last_wait_prio;
	priority timer_prio; /* the highest that a timer woke it with */
};

/* Something that happened to a thread, perhaps many times. */
struct episodes {
	ticks time;
	uint64_t count;
	struct range worst;
	name_id cause; /* of the worst */
	priority prio;
};

/* A thread's uninterruptible sleeps, less those that are no fault. */
struct blocked_sleeps {
	ticks time;
	struct episodes long_ones;
};

/* A cgroup's cpu.max in the window, in microseconds. */
struct cpu_max {
	uint64_t quota; /* 0 if it had none */
	int32_t period;
	bool changed; /* it had several */
};

/* When a thread's throttling ended. */
struct throttling_end {
	const struct thread *thread;
	ticks time;
};

/* A real-time thread slept on a lower one, which waited for `time` of that. */
struct inversion {
	struct path_subject subject;
	const struct thread *waker;
	priority prio;
	ticks slept, time;
};

struct evidence {
	struct analysis_run run;
	struct analysis_run *sections, *locks, *parallelism, *timers; /* `locks` may be NULL */
	ticks millisecond;
	name_id frozen; /* the cause */

	GArray *threads;	    /* of struct thread_evidence */
	struct idmap throttled;	    /* struct episodes, by the thread's index */
	struct idmap blocked;	    /* struct blocked_sleeps, likewise */
	struct idmap blocked_times; /* a ticks for each cause */
	struct idmap cpu_maxes;	    /* by the cgroup's path */
	GArray *throttling_ends;
	struct worst_waits delays; /* of threads that are real-time, or were woken by a timer */
	struct worst_waits
		long_runs; /* of threads that are both, which interrupts may have filled */
	struct worst_waits starvations;		      /* the long waits of fair threads */
	struct inversion inversions[INVERSIONS_KEPT]; /* the longest first */
	struct thread_cpus cpus;
	struct load load;

	struct diagnosis diagnosis;
};

/* evidence.c */

/* Adds the runs that gather the evidence, which is one of them. */
struct evidence *evidence_begin(GPtrArray *runs, const struct query *query,
				struct analysis_options options, GError **err);
/* Returns what was gathered about a thread. */
struct thread_evidence evidence_of(const struct evidence *evidence, const struct thread *thread);
/* Whether an interrupt is an hrtimer's callback, or the soft interrupt of the other timers. */
bool is_timer(struct interrupt interrupt);

/* Returns the place for what is gathered about the thread of this index. */
static inline struct thread_evidence *
evidence_slot(const struct evidence *evidence, uint32_t index)
{
	return &g_array_index(evidence->threads, struct thread_evidence, index);
}

/* settings.c */

/* Adds the run that gathers affinities and quotas. */
bool settings_begin(GPtrArray *runs, struct evidence *evidence, struct analysis_options options,
		    GError **err);

/* findings.c */

/* Adds a finding with no threads and no text. */
struct finding *finding_add(struct evidence *evidence, enum finding_kind kind,
			    struct path_subject subject);
/* Frees a finding. */
void finding_free(void *self);
/* Adds a thread to the victims or the culprits, unless it is NULL or among them. */
void threads_add(GPtrArray *threads, const struct thread *thread);
/* Whether a time is at least one in `part` of the selected time, and LEAST_MILLISECONDS. */
bool is_notable(const struct evidence *evidence, ticks time, unsigned part);
/* Whether a time is at least so many milliseconds. */
bool lasts(const struct evidence *evidence, ticks time, unsigned milliseconds);
/*
 * Whether there is a finding of this kind. If `victim` is not NULL, it must be among its victims.
 */
bool has_finding(const struct evidence *evidence, enum finding_kind kind,
		 const struct thread *victim);
/* Returns a flag for each thread that is a victim or a culprit so far, for the caller to free. */
bool *threads_in_findings(const struct evidence *evidence);
/* Whether a thread is listed, and is neither the kernel's nor a recorder's. */
bool is_program(const struct evidence *evidence, const struct thread *thread);
/* Whether a lock is a futex, and the thread that waited longest for it is such a thread. */
bool is_programs_futex(const struct evidence *evidence, const struct lock_usage *lock);
/* Returns a thread's selected waiting time, less what it was throttled for. */
ticks queued_time(const struct evidence *evidence, const struct thread *thread);
/* Sets *path, to NULL if the trace has no wake-ups. */
bool find_path(const struct evidence *evidence, struct path_subject subject, struct path **path,
	       GError **err);
/* Reads the blocks of the log that have spans of these types in this time. */
bool read_spans(const struct evidence *evidence, struct range range, type_set types,
		void (*on_block)(void *self, const struct span_batch *), void *self, GError **err);

/* wording.c */

/* Appends words, and then a duration. */
void say_time(const struct evidence *evidence, struct finding *finding, const char *words,
	      ticks time);
/* Appends words, and then the first few of some threads. */
void say_threads(const struct evidence *evidence, struct finding *finding, const char *words,
		 const GPtrArray *threads);
/* Appends words, and then a time as it is counted from the trace's start. */
void say_instant(const struct evidence *evidence, struct finding *finding, const char *words,
		 ticks time);
/* Appends words, and then a lock, as in "futex 0x1000 in commit". */
void say_lock(struct finding *finding, const char *words, const struct lock_usage *lock);
/* Ends the sentence, says where the subject's time went, and blames that thread. It may be NULL. */
void say_path(const struct evidence *evidence, struct finding *finding, const struct path *path);
/* Sets the command to one that draws the critical path of the finding's subject. */
void draw_with_why(const struct evidence *evidence, struct finding *finding);
/* Sets it to one that draws the timeline around a time, or all of it if that is empty. */
void draw_with_svg(const struct evidence *evidence, struct finding *finding, struct range range);

/* Each of these adds the findings of its kind, and has a file of that name. */

void find_throttled(struct evidence *evidence);
/* This is for inversion, interrupt and higher priority. */
bool find_realtime(struct evidence *evidence, GError **err);
void find_confined(struct evidence *evidence);
bool find_overloaded(struct evidence *evidence, GError **err);
bool find_serial(struct evidence *evidence, GError **err);
/* `locks` is from locks_contended(). */
bool find_convoys(struct evidence *evidence, const GPtrArray *locks, GError **err);
bool find_slow_spans(struct evidence *evidence, GError **err);
bool find_blocked(struct evidence *evidence, const GPtrArray *locks, GError **err);

/* Whether most of a time lies in a span that a finding has called slow. */
bool is_in_a_slow_span(const struct evidence *evidence, struct range range);

/* verdict.c */

/* Sums up what held programs' threads up, and notes a long delay that no finding may explain. */
void verdict_sum_up(struct evidence *evidence, const GPtrArray *locks);
