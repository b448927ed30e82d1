/*
 * The scheduler model: events in, spans out.
 *
 * A thread's life is a run of spans, each in one state, and a CPU's time is a run of slices:
 *
 *	CPU 0   | no data | alpha   | beta                      | alpha   | idle
 *	alpha             | running | sleeping | runnable       | running | sleeping ...
 *	                            ^          ^ sched_wakeup   ^ sched_switch
 *	                            sched_switch
 *
 * Some things are learnt too late. That a CPU lost events, say, shows only at its next switch,
 * when waits that the loss makes doubtful have been emitted. The model keeps what it learns, and
 * says so through sched_finish(); a second pass then gets everything right. Most traces need only
 * one. The numbered rules that these files cite are in evtranalyze-formats(7).
 */
#pragma once

#include "lib/sched/gaps.h"
#include "lib/sched/span.h"
#include "lib/trace/batch.h"

/* Each life takes about 400 bytes, with its totals. */
#define MAX_THREADS 2000000

/* What the model believes of a thread, at the event in hand. */
struct thread_status {
	ticks since;  /* when `state` began */
	ticks woken;  /* when the wait after it began if `wake` says so; else the last waking */
	uint16_t cpu; /* where it runs, or last ran */
	uint16_t runqueue; /* the CPU that queues it, or would if it were woken */
	uint8_t state;	   /* enum thread_state */
	uint8_t wake;	   /* enum wake_stage */
	priority prio;
	priority top_prio; /* the highest since it came to its CPU, or its last sched_pi_setprio */
	priority own_prio; /* while it inherits a higher one; else PRIORITY_UNKNOWN */
	bool seen;	   /* it has been in some state, so `since` is set */
	bool newborn;	   /* it was forked, and has not yet been seen to run */
	bool dies_at_switch_out;
	bool exiting;
	bool runqueue_known; /* `runqueue` is more than where it last ran */
	bool awaits_waking;  /* its wake-up came first, as it may where two CPUs' clocks differ */
	bool unaccounted;    /* some of its time since it last left a CPU is unknown */
	bool enqueued;	     /* its wait began with a preemption or a sched_wakeup */
	bool has_quota;	     /* it has been throttled as a fair thread */
	bool migrated;	     /* it runs on another CPU than it was last known to */
};

/* What shows whether a filter by pid kept a thread's switches. The first pass gathers it. */
struct pid_filter_evidence {
	uint32_t switches[2];	/* to it and from it, by whether the other thread was an idle one */
	uint32_t came_at_break; /* times that it came where the chain of switches was broken */
	bool broken;		/* some switch of its own is missing */
	bool filtered_out; /* the recording has only some of its switches, so its time is unknown */
};

/*
 * A thread is an id and one life (rule 11). The same objects serve every pass. What each switch
 * touches comes first, in as few cache lines as it can.
 */
struct thread {
	task_id id;
	name_id name;	/* at the event in hand; 0 if none */
	uint32_t index; /* dense, for arrays beside the threads */
	struct thread_status status;
	int32_t pid; /* PID_NONE if unknown */
	bool idle;
	bool died;
	bool succeeded; /* its id has gone to the next life */
	bool forked;	/* `born` is its true start, not just when it was first seen */
	struct pid_filter_evidence pid_filter;
	ticks run_overall;  /* in the whole trace, whatever the filters */
	GArray *migrations; /* a struct migration for each in the wait in hand; may be NULL */
	ticks kernel_since; /* when it last began to run inside `syscall` */
	struct syscall syscall;
	stack_id stack;		      /* that it last left a CPU with */
	stack_id caller, next_caller; /* from sched_blocked_reason, for this sleep and the next */
	name_id last_name;	      /* what it goes by, once a pass has finished */
	struct waker waker;	      /* the latest */
	struct preempted_softirq *softirq; /* that it was in when it last left; may be NULL */
	ticks born, death;
	const struct thread *parent; /* NULL unless its fork was recorded */
	struct thread *next_life;
	/*
	 * The last slice to prove it throttled on a run queue that it has left; or an excerpt's
	 * verdict.
	 */
	struct range passed_over;
	ticks boosted;		     /* when it last inherited a priority */
	struct memberships *cgroups; /* may be NULL */
};

/* A thread is in a cgroup from this time until its next membership. */
struct membership {
	ticks since;
	name_id path;	 /* 0 if it is unknown */
	uint32_t member; /* of a thread that moved: see cgroups.h */
};

/* The cgroups that a thread has been in. A GArray for each thread would take far more memory. */
struct memberships {
	size_t len;
	struct membership all[];
};

/* Returns the last priority of a thread that it did not inherit. */
static inline priority
thread_own_priority(const struct thread *thread)
{
	return thread->status.own_prio == PRIORITY_UNKNOWN ? thread->status.prio
							   : thread->status.own_prio;
}

/* Returns the thread that gave a wake-up; NULL if it was an interrupt, or is unknown. */
static inline const struct thread *
waking_thread(const struct waker *waker)
{
	return !waker->is_interrupt && waker->thread && !waker->thread->idle ? waker->thread : NULL;
}

/* Returns the time from a thread's birth, or from when it was first seen, to any death. */
static inline struct range
thread_life(const struct thread *thread)
{
	return (struct range){ thread->born, thread->died ? thread->death : TICKS_MAX };
}

/* Orders two threads' spans: the longer first, then the earlier, then that of the lower id. */
static inline int
compare_thread_spans(struct range a, const struct thread *of_a, struct range b,
		     const struct thread *of_b)
{
	if (range_length(a) != range_length(b))
		return range_length(a) > range_length(b) ? -1 : 1;
	if (a.begin != b.begin)
		return a.begin < b.begin ? -1 : 1;
	return (of_a->id > of_b->id) - (of_a->id < of_b->id);
}

/* Returns the path of the cgroup that a thread was in at some time, or 0 if that is unknown. */
name_id thread_cgroup_at(const struct thread *thread, ticks time);

/* The threads that share a pid. */
struct process {
	int32_t pid;
	const struct thread *leader; /* the last that had the pid as its id and a name; or NULL */
	name_id command_line;	     /* 0 if the trace does not give it */
};

/* How some kernels from 4.14 on misreport the state that a thread leaves in. */
enum state_bug {
	STATES_SOUND,
	STATES_INDEXED, /* as its index, not its bit */
	STATES_SHIFTED, /* one bit too high */
	STATES_MENDED,	/* in an excerpt of such a trace; only I may still pass for preemption */
};

/* What a trace can and cannot tell. It is known once a pass has finished. */
struct trace_caps {
	bool is_complete; /* a pass has met the threads as every later one will */
	uint64_t switches, broken_switches;
	kind_set kinds;	   /* that occur */
	bool has_own_exec; /* which opens a slice, in a trace that may have no switch */
	bool has_wakeups;
	bool has_preemption; /* so that there are waits even without wake-ups */
	bool has_sleep;	     /* and blocked time, apart from being off */
	bool has_idle;	     /* not in a filtered trace, nor in a recording of chosen processes */
	bool has_migrations;
	bool hides_migrations; /* it has none, though a wait ends on another CPU than it began on */
	bool has_pids;
	bool hides_interrupts; /* an idle thread wakes others, so any waker may be false */
	bool filtered;	       /* switches were left out, so idle time is unknown */
	bool partial;	       /* events are proved to be missing where nothing marks them */
	enum state_bug state_bug;
};

/* The part of its source that an excerpt holds. Any other trace holds all. */
struct coverage {
	struct range window;
	bool some_cpus; /* only those in `cpus` */
	size_t cpu_count;
	bool cpus[MAX_CPUS];
};

/* What a pass tells the model before it starts. */
struct sched_pass {
	/* What the trace says of itself. */
	ticks millisecond;
	size_t declared_cpus;
	const bool *has_events; /* for each CPU; it is complete when the pass ends */
	bool never_overwritten;
	bool events_lack_task;
	bool never_throttles;

	unsigned needs; /* enum model_needs */
	kind_set kinds; /* of the events to give out as SPAN_EVENT */
	void (*on_batch)(void *self, const struct span_batch *); /* gets all the other spans */
	void *self;
};

/* Makes a model that has met no trace. */
struct sched *sched_new(void);
/* Frees the model and its threads. */
void sched_free(struct sched *sched);
/* Says that a thread is an idle thread, for a trace that does not. */
void sched_declare_idle(struct sched *sched, task_id id);

/* Returns the kinds of event that the model must be given for these needs. */
kind_set sched_kinds(unsigned needs);
/* Begins a pass, or begins it again. */
void sched_start(struct sched *sched, const struct sched_pass *pass);
/* Gives the time of the first event that has one, before that event. */
void sched_set_first(struct sched *sched, ticks first);
/* Says, before sched_finish(), that no state is known after this time; 0 sets no such limit. */
void sched_set_kernel_end(struct sched *sched, ticks end);
/* Takes a batch's events, and puts the spans that they end in `out`, which it grows as needed. */
void sched_take_batch(struct sched *sched, const struct batch *batch, struct span_batch *out);
/*
 * Takes a batch's event, for a caller that looks at the model between them. Flush after the last.
 */
void sched_take_one(struct sched *sched, const struct batch *batch, size_t index);
/* Gives out the spans that have ended so far. */
void sched_flush(struct sched *sched);
/*
 * Ends the spans that are open. `cpus` and `kinds` describe all of the trace's events. Returns
 * false if the pass emitted something that it later found wrong, and must be run again.
 */
bool sched_finish(struct sched *sched, ticks last, size_t cpus, kind_set kinds);

/* Returns the thread that the event just taken happened in; it may be NULL, or idle. */
const struct thread *sched_task_of(struct sched *sched, const struct event *event);
/* Returns the thread that it is about, such as the wakee; it may be NULL, or idle. */
const struct thread *sched_other_of(struct sched *sched, const struct event *event);
/* Returns the state that a switch truly leaves `prev` in, where the kernel misreports it. */
enum prev_state sched_prev_state(struct sched *sched, const struct event *event,
				 const struct thread *prev);
/* Returns when it happened, which with EVENT_OUTSIDE is not its own time. */
ticks sched_time_of(const struct sched *sched, const struct event *event);
/* Returns the thread that last came to a CPU; NULL if events were lost since. */
const struct thread *sched_running(const struct sched *sched, uint16_t cpu);

/* Returns what the trace can tell. */
const struct trace_caps *sched_caps(const struct sched *sched);
/* Returns what the trace holds, as far as the events so far say. */
const struct coverage *sched_coverage(const struct sched *sched);
/* Returns the times at which some CPU's events are missing. */
const struct gaps *sched_gaps(const struct sched *sched);
/* Returns the times at which the machine was suspended. */
const struct gaps *sched_suspends(const struct sched *sched);
/* Returns the stacks that spans refer to. */
const struct stacks *sched_stacks(const struct sched *sched);
/* Counts the threads. A later pass that takes more kinds of event may add some without spans. */
size_t sched_thread_count(const struct sched *sched);
/* Returns the thread that has this index, or NULL for NO_THREAD. */
struct thread *sched_thread(const struct sched *sched, size_t index);
/* Returns a thread's process as the last pass left it, or NULL if that is unknown. */
const struct process *sched_process(const struct sched *sched, const struct thread *thread);
/*
 * Whether an idle thread, and so an unmarked interrupt, ever woke the thread of this sleep from the
 * same state, stack and system call; or, without those two, from a sleep about as long or longer.
 * It errs towards true. The pass needs wakers, stacks and interrupts.
 */
bool sched_idle_ended_such_a_sleep(const struct sched *sched, const struct raw_span *sleep,
				   const struct span_detail *detail);
/* Whether the trace shows who ran on a CPU at any time. */
bool sched_has_switched(const struct sched *sched, size_t cpu);
/* Where idle threads go by name: whether this CPU's is known, so that busy time is truly busy. */
bool sched_knows_idle(const struct sched *sched, size_t cpu);
