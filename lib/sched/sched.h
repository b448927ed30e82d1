/*
 * The scheduler model: events in, CPU slices and thread states out.
 *
 * A thread's life is a run of spans, each in one state, and a CPU's time is a run of slices. Each
 * is reported when it ends, since only then is it known what it was:
 *
 *	CPU 0   | unknown | alpha   | beta              | alpha   | idle
 *	alpha             | running | sleeping | waiting | running | sleeping ...
 *	                            ^ switch   ^ wake-up ^ switch
 *
 * Some things are learnt too late. That a CPU lost events, say, shows only at its next switch,
 * when waits on other CPUs that the loss makes doubtful have been reported. The model keeps what
 * it learns, and says so through sched_finish(); a second pass then gets everything right. Most
 * traces need only one. evtranalyze-formats(7) gives the rules.
 */
#pragma once

#include "lib/sched/brief.h"
#include "lib/sched/gaps.h"
#include "lib/trace/batch.h"

/* Each life takes about 400 bytes. */
#define MAX_THREADS 2000000

_Static_assert(MAX_THREADS <= 1 << BRIEF_THREAD_BITS, "a brief can tell of any thread");

enum thread_state {
	STATE_UNKNOWN,
	STATE_RUNNING,
	STATE_RUNNABLE, /* for a CPU */
	STATE_SLEEPING,
	STATE_BLOCKED,
	STATE_STOPPED,
	STATE_OFF, /* not running, for a reason that was not recorded */
	STATE_DEAD,
};

#define LIVE_STATES STATE_DEAD

/* Sets of states, of threads or of CPUs. */
#define STATE(state) (1U << (state))
#define STATES_ALL (STATE(STATE_DEAD + 1) - 1)

enum departure {
	SWITCH_UNKNOWN,
	SWITCH_VOLUNTARY,
	SWITCH_INVOLUNTARY,
	DEPARTURES
};

/* Within the window. Durations are clipped to it, and a wait is counted where it ends. */
struct thread_totals {
	ticks time[LIVE_STATES]; /* STATE_RUNNABLE has finished waits only */
	ticks open_wait;	 /* the one that never ended */
	ticks wait_max;		 /* at its full length */
	ticks unfinished_wait;	 /* the full length of one that does not end in the window */
	ticks suspended;	 /* the part of the unknown time when the machine was suspended */
	uint64_t waits, switches_in, migrations;
	ticks unwoken; /* the time off that ended with no wake-up, and so may hide a wait */
	uint64_t switches_out[DEPARTURES];
};

static inline ticks
thread_known_time(const struct thread_totals *totals)
{
	ticks known = totals->open_wait;

	for (size_t state = STATE_RUNNING; state < LIVE_STATES; state++)
		known += totals->time[state];
	return known;
}

/* Returns the time that is unknown for want of events. */
static inline ticks
thread_missing_time(const struct thread_totals *totals)
{
	return totals->time[STATE_UNKNOWN] - totals->suspended;
}

enum interrupt_kind {
	INTERRUPT_IRQ, /* a device's handler, or a hard interrupt of which no more is known */
	INTERRUPT_SOFTIRQ,
	INTERRUPT_VECTOR, /* such as the local timer's, or an IPI */
	INTERRUPT_TIMER,  /* an hrtimer's callback */
};

struct interrupt {
	name_id name;	/* 0 if the trace does not say which */
	int32_t number; /* -1 if it has none */
	uint8_t kind;	/* enum interrupt_kind */
};

/* A waiting thread left one CPU's run queue for another's. */
struct migration {
	ticks time;
	uint16_t orig_cpu;
};

/* Who ended a sleep. */
struct waker {
	const struct thread *thread; /* NULL if it was an interrupt, or is unknown */
	struct interrupt interrupt;
	ticks time;
	uint16_t cpu;
	bool is_interrupt;
};

/* A system call in progress. */
struct syscall {
	ticks since;
	uint64_t first_argument;
	name_id name; /* 0 if the trace gives only the number */
	int32_t number;
	bool active;
	uint8_t wakeups; /* since it began, up to 2 */
};

/* The model's own notes on a thread. */
struct thread_progress {
	ticks since;	   /* when `state` began */
	ticks woken;	   /* when the wait after it began, if `wake` says that one has */
	uint16_t cpu;	   /* where it runs, or last ran */
	uint16_t runqueue; /* the CPU that queues it, or would if it were woken */
	uint8_t state;	   /* enum thread_state */
	uint8_t wake;	   /* enum wake_stage */
	bool seen;	   /* in some state, so `since` is set */
	bool newborn;	   /* forked, and not yet seen to run */
	bool doomed;	   /* its next switch-out is its last */
	bool exiting;
	bool unwoken;	     /* the span being reported ends with a switch-in */
	bool runqueue_known; /* and is not only where it last ran */
	bool awaits_waking;  /* its wake-up came first, as it may where two CPUs' clocks differ */
};

/* What shows whether a filter by pid kept a thread's switches. The first pass gathers it. */
struct filter_evidence {
	uint64_t switches;	/* to it and from it */
	uint32_t came_at_break; /* times that it came where the chain of switches was broken */
	bool broken;		/* some switch of its own is missing */
	bool met_idle;		/* it switched to or from an idle thread */
};

/*
 * An id and one life. The same objects serve every pass. What each switch touches comes first, in
 * as few cache lines as it can.
 */
struct thread {
	task_id id;
	name_id name;	/* at the event in hand; 0 if none */
	uint32_t index; /* dense, for arrays beside the threads */
	struct thread_progress progress;
	ticks run_overall; /* in the whole trace, whatever the window and the filters */
	int32_t pid;	   /* PID_NONE if unknown */
	bool idle;
	bool selected; /* by the query's filter */
	bool forked;   /* `born` is its true start, not just when it was first seen */
	bool died;
	bool succeeded;	   /* its id has gone to the next life */
	bool filtered_out; /* the recording has only some of its switches, so its time is unknown */
	uint8_t heard;	   /* the states of which this pass's observer hears its spans */
	struct thread_totals totals;
	GArray *migrations;		   /* during the wait in hand; NULL if there are none */
	struct preempted_softirq *softirq; /* that it was in when it last left; may be NULL */
	struct filter_evidence evidence;
	ticks kernel_since; /* when it last began to run inside `syscall` */
	struct syscall syscall;
	struct waker waker; /* the latest */
	ticks born, death;
	ticks final_since; /* of the span that the trace ends in, as the first pass found it */
	struct thread *next_life;
	name_id last_name; /* what it goes by, once a pass has finished */
	uint8_t final_state;
};

/* At the event in hand: whether it has left its CPU without being runnable, and since when. */
static inline bool
thread_is_asleep(const struct thread *thread)
{
	return thread->progress.state >= STATE_SLEEPING && thread->progress.state <= STATE_OFF;
}

static inline ticks
thread_since(const struct thread *thread)
{
	return thread->progress.since;
}

enum cpu_state {
	CPU_UNKNOWN,
	CPU_IDLE,
	CPU_BUSY,
	CPU_STATES
};

struct cpu_totals {
	ticks time[CPU_STATES];
	ticks unselected;  /* the part of the busy time that was not the selected threads' */
	ticks interrupted; /* lies on top of the other times; 0 unless the pass takes interrupts */
	uint64_t switches;
};

static inline ticks
cpu_selected_time(const struct cpu_totals *totals)
{
	return totals->time[CPU_BUSY] - totals->unselected;
}

/* In each of these, `whole` is the true extent and `seen` is the part inside the window. */

struct slice {
	struct range whole, seen;
	const struct thread *thread; /* NULL unless busy */
	enum cpu_state state;
	uint16_t cpu;
};

struct span {
	struct range whole, seen;
	const struct thread *thread;
	enum thread_state state;
	uint16_t cpu; /* where it ran, where a wait ended, or else where it last ran; or CPU_NONE */
	bool open;    /* the trace ended first */
	bool counted; /* it ends inside the window, so it counts here and not in the next */
	/* Of a wait after a wake-up; NULL after a preemption, and in other states. */
	const struct waker *waker;
	/* Of a wait: how it came to be on the run queue of `cpu`; NULL if it began there. */
	const GArray *migrations;
	bool runqueue_unknown; /* it moved, and the trace does not say when */
};

/* A part of a wait that was spent on one CPU's run queue. */
struct queued {
	struct range range;
	uint16_t cpu;
};

static inline size_t
span_queue_count(const struct span *wait)
{
	return wait->migrations ? wait->migrations->len + 1 : 1;
}

/* Returns one of those parts, in time order. It may be empty. */
static inline struct queued
span_queued(const struct span *wait, size_t index)
{
	struct queued part = { wait->whole, wait->cpu };

	if (index)
		part.range.begin =
			g_array_index(wait->migrations, struct migration, index - 1).time;
	if (index + 1 < span_queue_count(wait)) {
		part.range.end = g_array_index(wait->migrations, struct migration, index).time;
		part.cpu = g_array_index(wait->migrations, struct migration, index).orig_cpu;
	}
	part.range = range_clip(part.range, wait->whole);
	return part;
}

/* A soft interrupt that was preempted is several of these, and only the last is counted. */
struct interrupt_span {
	struct range whole, seen;
	ticks length; /* of this and the parts before it */
	struct interrupt interrupt;
	uint16_t cpu;
	bool counted;
	bool nested; /* in one that is as hard as it is, and so adds no time of its kind */
};

struct syscall_span {
	struct range whole, seen;
	const struct thread *thread;
	const struct syscall *call;
	int64_t result;
	uint16_t cpu; /* where it returned */
	bool counted;
};

/*
 * Who listens to a pass. Every function is optional, and hears only of what touches the window,
 * on selected CPUs. All but slice() and interrupt() hear only of selected threads, never idle ones.
 */
struct observer {
	void *self;
	/* Called before the pass, and again if it starts over: forget what was heard. */
	void (*start)(void *self);
	void (*slice)(void *self, const struct slice *);
	void (*span)(void *self, const struct span *);
	void (*interrupt)(void *self, const struct interrupt_span *);
	void (*syscall)(void *self, const struct syscall_span *);
	/* The parts of running spans that were spent inside a system call. */
	void (*in_kernel)(void *self, const struct span *);
	/*
	 * Events of the `kinds` below, after the model has taken them. `task` is the thread that
	 * the event happened in and `other` the one that it is about; either may be NULL, or idle.
	 */
	void (*event)(void *self, const struct event *, const struct thread *task,
		      const struct thread *other);
	/* Every selected event that counts as one, but only its type, time and CPU. */
	void (*counted)(void *self, const struct event *);
	/* Takes over from the first four functions for most of what is shorter than a `part`. */
	void (*briefs)(void *self, enum brief_kind, const struct brief *, size_t count);
	unsigned parts;		     /* of the window; 0 without briefs() */
	unsigned states, cpu_states; /* of the spans, and the slices, that are heard; 0 is all */
	kind_set kinds;
	kind_set payloads; /* the kinds whose payload event() looks into */
	bool threadless;   /* event() gets no threads, which is quicker */
	bool replay;	   /* event() also hears what the window and the filters leave out */
	bool everywhere;   /* so do slice() and span(), of the window and the CPUs: see
			      span_ends_here() */
	bool every_thread; /* span() also hears of threads that are not selected */
	bool stops_early;  /* needs no event after the last span and slice that touch the window */
	bool wakers;	   /* span.waker must name the interrupt, which takes more events */
	bool syscalls;	   /* thread.syscall must be kept */
};

/* How some kernels from 4.14 on misreport the state that a thread leaves in. */
enum state_bug {
	STATES_SOUND,
	STATES_INDEXED, /* as its index, not its bit */
	STATES_SHIFTED, /* one bit too high */
	STATES_MENDED,	/* in an excerpt of such a trace, where only I may still pass for preemption
			 */
};

/* What is known of the whole trace once a pass has finished. */
struct trace_caps {
	uint64_t switches, broken_switches;
	ticks suspended; /* within the window */
	bool has_gaps;	 /* there too */
	/* These three are of the window and the selected CPUs. A loss is one marker. */
	uint64_t lost_events; /* at least: a loss without a count adds 1 */
	uint64_t losses, uncounted_losses;
	kind_set kinds;	   /* that occur */
	bool has_own_exec; /* which opens a slice, in a trace that may have no switch */
	bool has_wakeups;
	bool has_preemption;   /* so that there are waits even without wake-ups */
	bool has_sleep;	       /* and blocked time, apart from being off */
	bool has_idle;	       /* not in a filtered trace, nor in a recording of chosen processes */
	bool hides_interrupts; /* an idle thread is said to wake others, so any waker may be a
				  bystander */
	bool has_migrations;
	enum state_bug state_bug;
	bool has_pids;
	bool filtered; /* switches were left out, so idle time is unknown */
	bool partial;  /* events are proved to be missing where nothing marks them */
};

typedef struct sched Sched;

/* What a trace says of itself. */
struct sched_source {
	ticks millisecond;
	size_t declared_cpus;
	const bool *has_events; /* for each CPU; complete when a pass ends */
	bool never_overwritten;
};

struct sched *sched_new(void);
/* Call it before each pass. */
void sched_set_source(struct sched *sched, struct sched_source source);
void sched_free(struct sched *sched);
/* Says that a thread is an idle thread, for a trace that does not. */
void sched_declare_idle(struct sched *sched, task_id id);

/* The kinds of event that a pass with this observer needs. */
kind_set sched_kinds(const struct observer *observer);
/* `cpus` has MAX_CPUS flags, true if selected; NULL selects all. */
void sched_start(struct sched *sched, const struct observer *observer, const bool *cpus);
/* Before the first event that has a time, which is `first`. */
void sched_open_window(struct sched *sched, struct range window, ticks first);
/* Before each batch, which ends at `last`. */
void sched_begin_batch(struct sched *sched, size_t events, ticks last);
#define SCHED_LOOK_AHEAD 128
/* Starts to fetch the threads of at most so many events, which will soon be taken one by one. */
void sched_expect(struct sched *sched, struct event *const *events, size_t count);
void sched_take(struct sched *sched, const struct event *event);
/* Takes an event of a kind that the pass does not want, of which only the task is filled in. */
void sched_skip(struct sched *sched, const struct event *event);
/* The same for a batch, and quicker. `hear` gets those of some kinds, as each is taken. */
void sched_take_all(struct sched *sched, const struct batch *batch, kind_set kinds,
		    void (*hear)(void *self, const struct event *), void *self);
/* The threads that observer.event() describes, for the event that was just taken. */
const struct thread *sched_task_of(struct sched *sched, const struct event *event);
const struct thread *sched_other_of(struct sched *sched, const struct event *event);
/* The thread that last came to a CPU, unless events were lost since; may be NULL. */
const struct thread *sched_running(const struct sched *sched, uint16_t cpu);
/* Between batches: whether the pass has nothing more to report, and is to be finished now. */
bool sched_stop_if_settled(struct sched *sched, ticks now);
/*
 * `cpus` and `kinds` tell of all the trace's events, taken or not. False if the pass reported
 * something that it later found wrong, and must be run again.
 */
bool sched_finish(struct sched *sched, ticks last, size_t cpus, kind_set kinds);

/* Whether the passes so far have met the threads as every later one will. */
bool sched_knows_threads(const struct sched *sched);
const struct trace_caps *trace_caps(const struct sched *sched);
const struct gaps *sched_gaps(const struct sched *sched);
/* A later pass that hears more kinds of event may add threads that are in no span. */
size_t sched_thread_count(const struct sched *sched);
struct thread *sched_thread(const struct sched *sched, size_t index);
/* Whether it is selected, is not idle, and did anything that the last pass's window shows. */
bool thread_is_listed(const struct thread *thread);
const struct cpu_totals *sched_cpu_totals(const struct sched *sched, size_t cpu);
/* By the filter, and by an excerpt that holds only some CPUs. */
bool sched_selects_cpu(const struct sched *sched, size_t cpu);
/* Where idle threads go by name: whether this CPU's is known, so that busy time is truly busy. */
bool sched_knows_idle(const struct sched *sched, size_t cpu);
