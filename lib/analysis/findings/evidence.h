/* What a pass gathers for the findings, and what the files that make them share. */
#pragma once

#include "lib/analysis/findings/findings.h"
#include "lib/analysis/findings/thresholds.h"
#include "lib/analysis/threads/thread_cpus.h"
#include "lib/analysis/waits/worst_waits.h"

#define LOAD_BINS 256
#define INVERSIONS_KEPT 8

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
	ticks time;
};

/* How much threads ran and waited in each part of the trace. The parts double as it grows. */
struct load {
	ticks begin;
	unsigned shift; /* a bin lasts two to this power */
	struct load_bin {
		ticks running, waiting;
	} bins[LOAD_BINS];
};

struct evidence {
	struct analysis_run run;
	struct analysis_run *sections, *locks, *parallelism, *timers; /* `locks` may be NULL */
	ticks millisecond;
	name_id frozen; /* the cause */

	GArray *threads;		 /* of struct thread_evidence */
	struct idmap throttled, blocked; /* struct episodes, by the thread's index */
	struct idmap blocked_times;	 /* a ticks for each cause */
	struct idmap cpu_maxes;		 /* by the cgroup's path */
	GArray *throttling_ends;
	struct worst_waits delays; /* of threads that are real-time, or were woken by a timer */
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
/* Whether a thread is listed, and is neither the kernel's nor a recorder's. */
bool is_program(const struct evidence *evidence, const struct thread *thread);
/* Returns a new array of such threads, with the most waiting first. */
GPtrArray *programs_by_wait(const struct evidence *evidence);
/* Returns a thread's selected waiting time, less what it was throttled for. */
ticks queued_time(const struct evidence *evidence, const struct thread *thread);
/* Appends words, and then a duration. */
void say_time(const struct evidence *evidence, struct finding *finding, const char *words,
	      ticks time);
/* Appends words, and then the first few of some threads. */
void say_threads(const struct evidence *evidence, struct finding *finding, const char *words,
		 const GPtrArray *threads);
/* Sets the command to one that draws the critical path of the finding's subject. */
void draw_with_why(const struct evidence *evidence, struct finding *finding);
/* Sets it to one that draws the timeline around a time, or all of it if that is empty. */
void draw_with_svg(const struct evidence *evidence, struct finding *finding, struct range range);

/* Each of these files adds the findings of its kinds. */

/* throttled.c */
void find_throttled(struct evidence *evidence);
/* realtime.c: inversion, interrupt and higher priority. */
bool find_realtime(struct evidence *evidence, GError **err);
/* load.c: confined, overloaded and serial. */
bool find_load(struct evidence *evidence, GError **err);
/* stalls.c: convoy, slow span and blocked. */
bool find_stalls(struct evidence *evidence, GError **err);
