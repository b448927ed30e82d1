/* What the files of the scheduler model share. Everyone else uses sched.h. */
#pragma once

#include "lib/base/cache.h"
#include "lib/base/idmap.h"
#include "lib/sched/gaps.h"
#include "lib/sched/sched.h"

/* A soft interrupt and a vector on top of it, each with a callback, and room for one more. */
#define MAX_NESTED_INTERRUPTS 5

enum wake_stage {
	WAKE_NONE,
	WAKE_EARLY, /* waking began while the thread still ran */
	WAKE_BEGUN, /* the wait starts at `woken`, unless a wake-up follows and moves it */
	WAKE_DONE,  /* the thread waits because it was woken */
};

struct open_interrupt {
	struct interrupt interrupt;
	ticks since;
	bool flagged; /* its entry had the flags, and so will every event inside it */
};

struct cpu {
	struct thread *came; /* at the last switch; NULL if that is not known */
	ticks since;	     /* the last switch, if `switched` */
	ticks last_event;    /* the latest switch, wake-up or migration that was recorded here */
	bool switched;
	bool lost;    /* events, since then */
	bool evicted; /* `came` has turned up on another CPU since then */
	bool has_idled;
	bool offline;
	uint8_t depth;
	struct cpu_totals totals;
	ticks first_seen, last_seen; /* of the events of any other kind; 0 if there are none */
	uint64_t all_switches;	     /* in the window or not */
	ticks online_since;	     /* 0 unless it came online during the trace */
	ticks first_switch;
	ticks last_idle; /* when it last left its idle thread */
	struct open_interrupt interrupts[MAX_NESTED_INTERRUPTS];
};

/* What the first pass finds to be missing. missing.c draws the conclusions. */
struct findings {
	struct gaps gaps;   /* where events were lost or the chain of switches broke */
	struct gaps losses; /* only the first of those */
	GArray *contradictions;
	bool passed_over; /* a thread waited on an idle CPU; looked for only without wake-ups */
	ticks untraced_migration;      /* the latest from before the first migration event */
	ticks first_enqueue[MAX_CPUS]; /* when each CPU was first a wake-up's target */
	/* Of a trace without CPU numbers: since when each thread runs, plus 1, or 0 if it left. */
	struct idmap running;
	size_t running_count, most_running;
	ticks last_loss;
};

/* Which system calls have their exits recorded. The keys are from call_key(). */
struct syscall_coverage {
	struct idmap exited, returned;
	struct idmap ignored; /* kept from pass to pass, as is `known` */
	bool known, ignores_all;
};

/* Who is told of conclusions that the events of one thread or CPU would not lead to again. */
struct witness {
	void *self;
	/* The thread's open span is unknown; or, if that is NULL, the CPU's open slice. */
	void (*unknown)(void *self, const struct thread *, uint16_t cpu);
	/* The thread has run there since `since`, though its switch-in was not recorded. */
	void (*assumed)(void *self, const struct thread *, uint16_t cpu, ticks since);
};

struct held_briefs {
	size_t count;
	struct brief briefs[MAX_BRIEFS];
};

/* What an excerpt has stated so far in this pass. */
struct stated {
	bool is_excerpt, ended;
	int32_t facts;
	ticks gap_begin;
	const bool *asked_cpus; /* by the filter */
	bool cpus[MAX_CPUS];	/* by both */
};

struct sched {
	struct range window;
	struct range
		all_plain; /* the window; empty if anything in it may be doubtful or not selected */
	ticks brief_below;
	ticks first, latest_switch;
	ticks first_switch, suspended_at; /* each is TICKS_MAX if there is none */
	const bool *selected_cpus;
	struct observer observer;
	struct idmap lives;  /* each id's thread at the event in hand */
	struct thread *left; /* at the switch that was just taken */
	struct trace_caps counting;
	/* By the recorded reason, whether an idle thread left, and whether one came. */
	uint64_t departures[PREV_STATES][2][2];
	struct syscall_coverage syscalls;
	struct witness witness;
	size_t preempted_softirqs;
	bool idled_too_late; /* a thread proved to be an idle one after it had run */
	size_t cpu_count;
	size_t settled_threads;
	bool stopped_early;
	bool lives_are_warm;
	struct thread *hints[SCHED_LOOK_AHEAD];
	struct held_briefs held[BRIEF_KINDS];

	/* Kept from pass to pass. */
	bool informed; /* a pass has finished, so `facts` and `gaps` are complete */
	struct trace_caps facts;
	struct sched_source source;
	uint8_t reasons[PREV_STATES]; /* what each recorded one means */
	bool filtered_by_pid;
	bool unshifts; /* a pass has been run, or is running, with STATES_SHIFTED undone */
	struct gaps gaps, suspends;
	struct gaps *unrecorded; /* for each CPU, in a partial trace; else NULL */
	GPtrArray *threads, *first_lives;
	struct idmap declared_idle;
	size_t idle_count;
	size_t final_cpu_count;
	ticks final_switches[MAX_CPUS];
	bool stopped_cpus[MAX_CPUS]; /* each is known only until its last event */

	struct cpu cpus[MAX_CPUS];
	struct stated stated;
	struct findings found;
};

/* lives.c: which thread an id means. */

void lives_rewind(struct sched *sched);
void lives_forget(struct sched *sched);
/* Before so many events: the last batch may have left the threads in another core's cache. */
void lives_warm(struct sched *sched, size_t events);
struct thread *lives_first(struct sched *sched, task_id id, uint16_t cpu);
struct thread *lives_next(struct sched *sched, struct thread *dead);

/* Sets a hint for each event: the present life of its `other`, or NULL. */
void lives_look_ahead(struct sched *sched, struct event *const *events, size_t count);

/* Each CPU's idle thread is filed apart, under a key that is no tid and no aligned address. */
static inline uint64_t
lives_key(task_id id, uint16_t cpu)
{
	return id | (-(uint64_t)(id == TASK_IDLE) &
		     ((uint64_t)cpu << 32 | UINT64_C(0x4000000000000001)));
}

/* The id's present life, which may be over. NULL for TASK_NONE. */
static inline struct thread *
lives_find(struct sched *sched, task_id id, uint16_t cpu)
{
	struct thread *thread = idmap_get(&sched->lives, lives_key(id, cpu));

	return G_LIKELY(thread) ? thread : lives_first(sched, id, cpu);
}

/* The same for an event that only a living thread can have. */
static inline struct thread *
lives_actor(struct sched *sched, task_id id, uint16_t cpu)
{
	struct thread *thread = lives_find(sched, id, cpu);

	return G_UNLIKELY(thread && thread->died) ? lives_next(sched, thread) : thread;
}

/* That of the event's `other`, given a hint from lives_look_ahead() or NULL. */
static inline struct thread *
lives_other(struct sched *sched, const struct event *event, struct thread *hint)
{
	return G_LIKELY(hint && !hint->died && !hint->succeeded)
		       ? hint
		       : lives_actor(sched, event->other, event->cpu);
}

/* Takes whichever of a name and a process an event gives. */
static inline void
thread_describe(struct sched *sched, struct thread *thread, name_id name, int32_t pid)
{
	if (name)
		thread->name = name;
	if (pid != PID_NONE) {
		thread->pid = pid;
		sched->counting.has_pids |= !thread->idle;
	}
}

/* identity.c: the events that begin, name and end threads. */

void take_fork(struct sched *sched, const struct event *event);
void take_exec(struct sched *sched, const struct event *event);
void take_end(struct sched *sched, const struct event *event);
void take_name(struct sched *sched, const struct event *event);
/* The thread that the event happened in; may be NULL. */
struct thread *context_of(struct sched *sched, const struct event *event);
void thread_make_idle(struct sched *sched, struct thread *thread);

/* scheduling.c: what switches, wake-ups and dumped states say. */

void take_switch(struct sched *sched, const struct event *event, struct thread *hint);
void take_waking(struct sched *sched, const struct event *event, struct thread *hint);
void take_wakeup(struct sched *sched, const struct event *event, struct thread *hint);
void take_switch_in(struct sched *sched, const struct event *event);
void take_switch_out(struct sched *sched, const struct event *event);
void take_state(struct sched *sched, const struct event *event);

/* states.c: threads and CPUs from one state to the next. */

/* Slices that start and end without a switch. */
void slice_open(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now);
void slice_close(struct sched *sched, struct thread *thread, enum prev_state reason, uint16_t cpu,
		 ticks now);
/* The thread that the event makes: a new life, if its id has had one. */
struct thread *thread_begin(struct sched *sched, const struct event *event);
/* For a thread that is not running. */
void thread_end(struct sched *sched, struct thread *thread, ticks now);
/* Reports the span that the thread is in. */
void thread_report(struct sched *sched, struct thread *thread, ticks end, uint16_t cpu, bool open);
/* Reports what is still open at the trace's last event. */
void states_finish(struct sched *sched, ticks last);

/* runqueue.c: which CPU a thread waits for, and whether its wait can be trusted. */

void take_migration(struct sched *sched, const struct event *event);
/* Makes the wait unknown unless the trace bears out that it lasted until the thread came here. */
void runqueue_check_wait(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now);
/* Adds to the list of the migrations in the thread's wait. */
void runqueue_note_migration(struct sched *sched, struct thread *thread,
			     struct migration migration);
/* Frees the list of the thread's migrations. */
void runqueue_forget(struct thread *thread);

/* missing.c: the evidence that events are missing, and what follows from it. */

void take_loss(struct sched *sched, const struct event *event);
/* Notes a gap in a CPU's events; `marked` if the trace itself says that it lost them. */
void missing_note_gap(struct sched *sched, struct range gap, bool marked);
/* Notes that `leaving` is not the thread that came to the CPU. Either thread may be NULL. */
void missing_note_break(struct sched *sched, const struct cpu *cpu, struct thread *leaving,
			struct thread *coming, ticks now);
/* Notes that the thread cannot have stayed where it was believed to be. */
void missing_note_contradiction(struct sched *sched, const struct thread *thread, ticks now);
/* Does the same, and makes its open span unknown. */
void missing_contradict(struct sched *sched, struct thread *thread, ticks now);
/* Checks an event that happened in another thread than the one that came to its CPU. */
void missing_check_context(struct sched *sched, const struct event *event);
/* Notes that a thread comes or leaves, in a trace without CPU numbers. */
void missing_note_running(struct sched *sched, const struct event *event, bool comes);
/* Finds the CPUs whose recording ended early, before the first pass's last slices are reported. */
void missing_find_stopped_cpus(struct sched *sched, ticks last);
/* Draws the conclusions after the first pass. True if that pass did not already assume them. */
bool missing_conclude(struct sched *sched, ticks last);
void missing_clear(struct sched *sched);

static inline void
missing_note_enqueue(struct sched *sched, uint16_t cpu, ticks time)
{
	if (G_UNLIKELY(!sched->found.first_enqueue[cpu]))
		sched->found.first_enqueue[cpu] = time;
}

/* prev_state.c: the states that some kernels misreport. */

/* Decides after the first pass what the recorded states mean. */
void prev_state_conclude(struct sched *sched);
void prev_state_set_bug(struct sched *sched, enum state_bug bug);
/* Returns why a switch's thread truly left, for a state that its letter alone does not settle. */
enum prev_state prev_state_resolve(struct sched *sched, const struct event *event);

/* Returns why a switch's thread truly left. Call it before the switch is taken. */
static inline enum prev_state
prev_state_of(struct sched *sched, const struct event *event)
{
	if (G_UNLIKELY(event->sw.prev_state == PREV_TRACED ||
		       event->sw.prev_state == PREV_STOPPED ||
		       sched->facts.state_bug == STATES_SHIFTED))
		return prev_state_resolve(sched, event);
	return sched->reasons[event->sw.prev_state];
}

/* power.c: time in which the machine, or one CPU, runs nothing. */

void take_suspend(struct sched *sched, const struct event *event);
void take_offline(struct sched *sched, const struct event *event);
/* Returns the part of `whole` from its first suspend to its last resume; empty if there is none. */
struct range suspended_part(const struct sched *sched, struct range whole);

/* interrupts.c: what lies on top of a CPU's slices. */

void take_interrupt_entry(struct sched *sched, const struct event *event);
void take_interrupt_exit(struct sched *sched, const struct event *event);
/* At a switch: a soft interrupt that PREEMPT_RT preempts goes with its thread, and comes back. */
void interrupts_switch(struct sched *sched, uint16_t number, struct thread *leaving,
		       struct thread *coming, ticks now);
void interrupts_forget(struct sched *sched, struct thread *thread);
struct waker waker_of(struct sched *sched, const struct event *event);

/* syscalls.c: what lies on top of a thread's spans. */

void take_syscall_entry(struct sched *sched, const struct event *event);
void take_syscall_exit(struct sched *sched, const struct event *event);
/* Reports a running thread's time in its system call, if it is in one, up to now. */
void report_in_kernel(struct sched *sched, const struct thread *thread, ticks now);
/* After a pass: true if it followed calls whose exits prove not to be recorded. */
bool syscalls_conclude(struct sched *sched, kind_set kinds);

/* stated.c: what an excerpt says of the trace that it was cut from. */

void take_stated(struct sched *sched, const struct event *event);
/* Changes nothing unless the trace is an excerpt. */
void stated_facts(const struct sched *sched, struct trace_caps *facts);

/* settled.c */

/* Before the first pass's open spans are reported. */
void settled_remember(struct sched *sched);

/* sched.c */

void set_window(struct sched *sched, struct range window);
void release_briefs(struct sched *sched, enum brief_kind kind);

static inline uint8_t
heard_states(const struct sched *sched, const struct thread *thread)
{
	return !thread->idle && (thread->selected || sched->observer.every_thread)
		       ? (uint8_t)sched->observer.states
		       : 0;
}

static inline bool
is_brief(const struct sched *sched, struct range whole)
{
	return range_length(whole) < sched->brief_below;
}

/* Which are heard cannot be predicted, so this takes no branch on it. */
static inline void
hold_brief(struct sched *sched, enum brief_kind kind, struct brief brief, bool heard)
{
	struct held_briefs *held = &sched->held[kind];
	const size_t count = held->count;

	held->briefs[count] = brief;
	held->count = count + heard;
	if (G_UNLIKELY(count + heard == MAX_BRIEFS))
		release_briefs(sched, kind);
}

/* Whether the model judges by what other threads and CPUs did. An excerpt states the verdicts. */
static inline bool
weighs_evidence(const struct sched *sched)
{
	return !sched->stated.is_excerpt;
}

/* Whether a partial trace lacks some of a CPU's events in this time. */
static inline bool
is_unrecorded(const struct sched *sched, uint16_t cpu, struct range range)
{
	return G_UNLIKELY(sched->unrecorded) && cpu != CPU_NONE &&
	       gaps_overlap(&sched->unrecorded[cpu], range);
}

static inline bool
cpu_is_selected(const struct sched *sched, uint16_t cpu)
{
	return !sched->selected_cpus || (cpu != CPU_NONE && sched->selected_cpus[cpu]);
}

/* Whether something on this CPU lies in the window, or ends at its start and so counts in it. */
static inline bool
is_in_view(const struct sched *sched, struct range whole, uint16_t cpu)
{
	return whole.end >= sched->window.begin && whole.begin < sched->window.end &&
	       cpu_is_selected(sched, cpu);
}

static inline bool
is_in_gap(const struct sched *sched, struct range whole)
{
	return G_UNLIKELY(sched->gaps.count) && gaps_overlap(&sched->gaps, whole);
}

static inline bool
lies_within(struct range part, struct range bounds)
{
	return G_LIKELY(bounds.begin <= part.begin) && G_LIKELY(part.begin <= part.end) &&
	       G_LIKELY(part.end < bounds.end);
}

/* The usual case: all of it is seen, it counts, and no gap puts it in doubt. */
static inline bool
is_plain(const struct sched *sched, struct range whole, uint16_t cpu)
{
	return lies_within(whole, sched->all_plain) ||
	       (lies_within(whole, sched->window) && cpu_is_selected(sched, cpu) &&
		!is_in_gap(sched, whole) && !sched->suspends.count && !sched->filtered_by_pid);
}

static inline bool
is_counted(const struct sched *sched, ticks time, uint16_t cpu)
{
	const struct range instant = { time, time };

	return lies_within(instant, sched->all_plain) || is_in_view(sched, instant, cpu);
}
