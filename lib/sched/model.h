/* What the files of the scheduler model share. Everyone else uses sched.h. */
#pragma once

#include "lib/base/cache.h"
#include "lib/sched/cgroups.h"

/* The threads of this many events are looked up at once. */
#define LOOK_AHEAD 128

enum wake_stage {
	WAKE_NONE,
	WAKE_EARLY, /* sched_waking came while the thread still ran */
	WAKE_BEGUN, /* the wait starts at `woken`, unless a sched_wakeup follows and moves it */
	WAKE_DONE,  /* the thread waits because it was woken */
};

/* A waiting thread left one CPU's run queue for another's. */
struct migration {
	ticks time;
	uint16_t orig_cpu;
};

struct open_interrupt {
	struct interrupt interrupt;
	bool flagged; /* its entry had the flags, and so will every event inside it */
	ticks since;
};

struct cpu {
	struct thread *curr; /* since the last switch; NULL if that is not known */
	ticks since;	     /* the last switch, if `switched` */
	ticks last_event;    /* the latest switch, wake-up or migration that was recorded here */
	ticks left[2];	     /* when a thread last left it, by whether that was its idle thread */
	ticks came_unwoken;  /* when it last ran a sleeper whose wake-up is missing */
	uint64_t switches;
	ticks first_seen, last_seen; /* of the events that are not switches; 0 if there are none */
	uint32_t events;	     /* counts those */
	bool switched;
	bool lost;	     /* events were lost since the last switch */
	bool seen_elsewhere; /* `curr` has turned up on another CPU since then */
	bool has_idled;
	bool offline;
	uint8_t depth; /* of `interrupts` */
	ticks first_switch;
	/* The last slices of its idle thread, and of that or a fair one. An open one has no end. */
	struct range idle_slice, fair_slice;
	ticks idle_state_since; /* 0 unless it is in `idle_state` */
	uint8_t idle_state;
	ticks waiter_left;	   /* when a waiting thread last left its run queue for another's */
	ticks online_since;	   /* 0 unless it came online during the trace */
	struct range last_offline; /* it has no end while the CPU is offline */
	struct thread *wakee;	   /* of the last wake-up, whose stack may follow */
	uint32_t wakeup_event;	   /* `events` at that wake-up, or at its last stack */
	struct open_interrupt interrupts[MAX_NESTED_INTERRUPTS];
};

/* What the first pass finds to be missing. partial.c draws the conclusions. */
struct missing_events {
	struct gaps gaps;   /* where events were lost or the chain of switches broke */
	struct gaps losses; /* only where they were lost */
	GArray *contradictions;
	bool passed_over;	  /* a thread waited on an idle CPU */
	ticks untraced_migration; /* the latest from before the first migration event */
	/* Of a trace without CPU numbers: since when each thread runs, plus 1, or 0 if it left. */
	struct idmap running;
	size_t running_count, most_running;
	ticks last_loss;
	ticks first_enqueue[MAX_CPUS]; /* when each CPU first queued a thread */
};

/* Events are missing in `range`, as a thread cannot have stayed where it was believed to be. */
struct contradiction {
	struct range range;
	struct range suspect; /* the slice that most likely hides them; may be empty */
	uint16_t cpu;	      /* of that slice */
};

/* Which system calls have their exits recorded. The keys are from call_key(). */
struct syscall_coverage {
	struct idmap exited, returned;
	struct idmap ignored; /* it is kept from pass to pass, as is `known` */
	bool known, ignores_all;
};

/* An excerpt's writer is told of the verdicts that one thread's or CPU's events do not explain. */
struct verdicts {
	void *self;
	/* The thread's open span is unknown; or, if that is NULL, the CPU's open slice. */
	void (*unknown)(void *self, const struct thread *, uint16_t cpu);
	/* The thread has run there since `since`, though its switch-in was not recorded. */
	void (*assumed)(void *self, const struct thread *, uint16_t cpu, ticks since);
	/*
	 * The wait that ends was throttled until then; or, if that is 0, left its run queue
	 * unrecorded.
	 */
	void (*throttled)(void *self, const struct thread *, ticks until);
};

/* What an excerpt's snapshots have said so far in this pass. */
struct snapshot {
	bool has_statements; /* it is an excerpt, or a flight recorder's segment */
	bool is_excerpt, ended;
	bool unwoken; /* the span that was last given ends in a switch-in */
	int32_t caps;
	ticks gap_begin;
	ticks outside;	    /* the time of the events that have EVENT_OUTSIDE */
	struct waker waker; /* the last that was stated */
	kind_set kinds;	    /* that the source has */
};

/* The latest times at which a cgroup's quota was refilled. */
struct period_timers {
	ticks times[64]; /* a ring */
	size_t count;
};

struct sched {
	/* The spans that have not been given out. `out.count` is set only when they are. */
	struct span_batch out;
	struct raw_span *next_span, *out_end;
	struct sched_pass pass;
	bool has_gaps;	       /* or suspends, or a filter left switches out */
	bool checks_all_waits; /* and not only those that end on another CPU */
	ticks first, latest_switch;
	ticks first_switch, suspended_at, kernel_end; /* each is TICKS_MAX if there is none */
	struct idmap by_id;			      /* each id's thread at the event in hand */
	struct thread *last_prev;    /* that left at the switch that was just taken */
	struct trace_caps seen_caps; /* so far in this pass */
	/*
	 * Switches, by the recorded state, whether prev was an idle thread, and whether next was.
	 */
	uint64_t switch_counts[PREV_STATES][2][2];
	struct syscall_coverage syscalls;
	struct verdicts verdicts;
	struct snapshot snapshot;
	struct period_timers period_timers;
	struct idmap throttled_cgroups; /* by path */
	size_t preempted_softirqs;
	bool idled_too_late; /* a thread proved to be an idle one after it had run */
	size_t cpu_count;
	bool in_pass; /* one has been started, and not finished */
	bool threads_are_warm;
	bool has_blocked_reasons, has_throttled; /* so far */
	struct thread *hints[LOOK_AHEAD];

	/* These are kept from pass to pass. */
	struct trace_caps caps;
	uint8_t prev_states[PREV_STATES]; /* what each recorded one means */
	unsigned unsettled_states;	  /* a bit for each that needs prev_state_resolve() */
	bool filtered_by_pid;
	bool unshifts; /* a pass has been run, or is running, with STATES_SHIFTED undone */
	struct gaps gaps, suspends;
	struct gaps *unrecorded; /* for each CPU, in a partial trace; else NULL */
	GPtrArray *threads;
	struct idmap processes, command_lines, declared_idle;
	struct stacks stacks;
	size_t idle_count;
	/* By hash_sleep(): length_bits() of the longest that an idle thread ended. May be NULL. */
	uint8_t *idle_ended_sleeps;
	bool stopped_cpus[MAX_CPUS]; /* each is known only until its last event */
	ticks silent_from[MAX_CPUS]; /* that event, if a waiter left the CPU later; else 0 */
	ticks any_silent_from;	     /* the earliest of those before an untraced migration, or 0 */
	struct coverage coverage;
	struct cgroups cgroups;
	GArray *cgroup_notes, *fork_notes; /* of the first pass; each may be NULL */

	struct missing_events missing;
	struct cpu cpus[MAX_CPUS];
};

/* sched.c: the spans that are given out. */

/* Doubles the room for spans. */
void sched_grow_output(struct sched *sched);

/* Adds a span to the output. The pointer is good until the next call. */
static inline struct raw_span *
emit(struct sched *sched, unsigned type, struct range whole, const struct thread *thread,
     uint16_t cpu)
{
	if (G_UNLIKELY(sched->next_span == sched->out_end))
		sched_grow_output(sched);

	struct raw_span *span = sched->next_span++;

	*span = (struct raw_span){
		whole,	     thread ? thread->index : NO_THREAD,
		cpu,	     cpu,
		0,	     (uint8_t)type,
		SWITCH_NONE, { thread ? thread->status.top_prio : PRIORITY_UNKNOWN }
	};
	return span;
}

/* Returns the detail of the span that was added last. */
static inline struct span_detail *
last_detail(const struct sched *sched)
{
	return &sched->out.details[sched->next_span - 1 - sched->out.spans];
}

/* thread_table.c: which thread an id means. */

/* Takes every thread back to before the first event. */
void thread_table_rewind(struct sched *sched);
/* Frees every thread. */
void thread_table_forget(struct sched *sched);
/* Gives each thread its last name and each process its leader, after a pass. */
void thread_table_finish(struct sched *sched);
/* Fetches the threads before so many events, as the last batch may have run on another core. */
void thread_table_warm(struct sched *sched, size_t events);
/* Sets a hint for each event: the present life of the thread that it is about, or NULL. */
void thread_table_look_ahead(struct sched *sched, struct event *const *events, size_t count);
/* Makes the first thread that has this id. Returns NULL for TASK_NONE. */
struct thread *thread_first_life(struct sched *sched, task_id id, uint16_t cpu);
/* Passes a thread's id on to the next life, and returns that. */
struct thread *thread_next_life(struct sched *sched, struct thread *dead);

/* Each CPU's idle thread is filed apart, under a key that is no tid and no aligned address. */
static inline uint64_t
thread_key(task_id id, uint16_t cpu)
{
	const uint64_t idle_key = (uint64_t)cpu << 32 | UINT64_C(0x4000000000000001);

	return id | (idle_key * (id == TASK_IDLE));
}

/* Returns the id's present life, which may be over; NULL for TASK_NONE. */
static inline struct thread *
thread_lookup(struct sched *sched, task_id id, uint16_t cpu)
{
	struct thread *thread = idmap_get(&sched->by_id, thread_key(id, cpu));

	return G_LIKELY(thread) ? thread : thread_first_life(sched, id, cpu);
}

/* Does the same for an event that only a living thread can have. */
static inline struct thread *
thread_lookup_live(struct sched *sched, task_id id, uint16_t cpu)
{
	struct thread *thread = thread_lookup(sched, id, cpu);

	return G_UNLIKELY(thread && thread->died) ? thread_next_life(sched, thread) : thread;
}

/* Whether a hint, which may be NULL, is still its id's thread, and alive. */
static inline bool
is_living(const struct thread *hint)
{
	return hint && !hint->died && !hint->succeeded;
}

/* Does as thread_lookup_live() for the thread that an event is about, given a hint or NULL. */
static inline struct thread *
thread_lookup_hinted(struct sched *sched, const struct event *event, struct thread *hint)
{
	return G_LIKELY(is_living(hint)) ? hint
					 : thread_lookup_live(sched, event->other, event->cpu);
}

/* Takes whichever of a name and a process an event gives. */
static inline void
thread_describe(struct sched *sched, struct thread *thread, name_id name, int32_t pid)
{
	if (name)
		thread->name = name;
	if (pid != PID_NONE) {
		thread->pid = pid;
		sched->seen_caps.has_pids |= !thread->idle;
	}
}

/* identity.c: the events that begin, name and end threads. */

/* Handles sched_process_fork and task_newtask. */
void handle_fork(struct sched *sched, const struct event *event);
/* Handles sched_process_exec. */
void handle_exec(struct sched *sched, const struct event *event);
/* Handles a thread's exit, its free, and word that it is gone. */
void handle_end(struct sched *sched, const struct event *event);
/* Handles task_rename, and names that a reader passes on. */
void handle_name(struct sched *sched, const struct event *event);
/* Handles a state dump's word on a thread that is off its CPU. */
void handle_statedump(struct sched *sched, const struct event *event);
/* Returns the thread that the event happened in; may be NULL. */
struct thread *current_thread(struct sched *sched, const struct event *event);
/* Makes a thread its CPU's idle thread. */
void thread_make_idle(struct sched *sched, struct thread *thread);

/* switch.c: context switches. */

/* Handles sched_switch, or its first half. */
void handle_any_switch(struct sched *sched, const struct event *event);
/* Handles sched_switch more quickly. `hint` is for the next thread. */
void handle_switch(struct sched *sched, const struct event *event, struct thread *hint);
/* Handles the second half of a switch. */
void handle_switch_in(struct sched *sched, const struct event *event);
/* Ends a slice where the trace has no switch. `prev` may be NULL. */
void slice_close(struct sched *sched, struct thread *prev, enum prev_state state, uint16_t cpu,
		 ticks now);
/* Begins a slice where the trace has no switch, unless the thread runs there already. */
void slice_open(struct sched *sched, struct thread *next, uint16_t cpu, ticks now);

/* stacks.c: the stacks of sleeps, preemptions and wake-ups. */

/* Takes the stack of the switch that has just been handled. */
void stacks_note_switch(struct sched *sched, const struct event *event);
/* Takes the stack of a wake-up that has just given the wakee its waker. */
void stacks_note_wakeup(struct sched *sched, const struct event *event, struct thread *wakee);
/* Handles kernel_stack and user_stack. */
void handle_stack(struct sched *sched, const struct event *event);

/* priority.c: inherited priorities. */

/* Handles sched_pi_setprio. */
void handle_priority(struct sched *sched, const struct event *event);

/* cgroups.c: which cgroup a thread is in. */

/* Handles cgroup_attach_task, and the cgroup that perf gives with a sample. */
void handle_cgroup(struct sched *sched, const struct event *event);
/* Notes that a thread is seen in a cgroup, as by a sample. */
void cgroups_note_sample(struct sched *sched, struct thread *thread, name_id path, ticks time);
/* Notes whose cgroup a new thread starts in. The parent may be NULL. */
void cgroups_note_fork(struct sched *sched, const struct thread *parent, struct thread *child,
		       ticks now);
/* Gives the threads their memberships, after the first pass. */
void cgroups_conclude(struct sched *sched);
/* Frees all but the threads' own memberships. */
void cgroups_forget(struct sched *sched);

/* blocked_reason.c: where Android says that a thread blocked. */

/* Handles sched_blocked_reason. */
void handle_blocked_reason(struct sched *sched, const struct event *event);
/* Moves the sleeps whose reasons may be in the next batch from `out` to the model's own output. */
void blocked_reason_hold_back(struct sched *sched, struct span_batch *out);
/* Emits the sleeps that were held back. */
void blocked_reason_release(struct sched *sched, const struct span_batch *held, size_t count);

/* wakeup.c: wake-ups. */

/* Handles sched_waking, sched_wakeup and sched_wakeup_new. `hint` is for the wakee. */
void handle_wakeup(struct sched *sched, const struct event *event, struct thread *hint);

/* thread_state.c: a thread from one state to the next. */

/* Emits the thread's open span, up to `end`, and returns that, or its last part. */
struct raw_span *thread_emit(struct sched *sched, struct thread *thread, ticks end, uint16_t cpu,
			     unsigned flags);
/* Ends a sleep, and begins a wait at `woken`. */
void thread_begin_wait(struct sched *sched, struct thread *thread, ticks woken);
/* Emits a run and its CPU's slice as one span, where they are the same, and returns that. */
struct raw_span *thread_emit_run(struct sched *sched, struct thread *thread, uint16_t cpu,
				 ticks now);
/* Ends a run that is not simply its CPU's slice. Returns the span that ends, if there is one. */
struct raw_span *thread_end_run(struct sched *sched, struct thread *thread, uint16_t cpu,
				ticks now);
/* After either of those, begins the state that the thread leaves in. */
void thread_switch_out(struct sched *sched, struct thread *thread, enum prev_state state,
		       uint16_t cpu, ticks now);
/* Ends whatever the thread was doing, and begins its run. Returns as thread_end_run() does. */
struct raw_span *thread_switch_in(struct sched *sched, struct thread *thread, uint16_t cpu,
				  ticks now);
/* Returns the thread that a fork makes: a new life, if its id has had one. */
struct thread *thread_begin(struct sched *sched, const struct event *event);
/* Ends the life of a thread that is not running. */
void thread_end(struct sched *sched, struct thread *thread, ticks now);
/* Makes the open span unknown, as the thread is not where it was believed to be. */
void thread_mark_unknown(struct sched *sched, struct thread *thread);
/* Does the same for a reason that lies outside the thread's own events. */
void thread_judge_unknown(struct sched *sched, struct thread *thread);
/* Emits the span that the trace ends in. */
void thread_finish(struct sched *sched, struct thread *thread, ticks last);

/* Whether the thread is believed to be running on this CPU. */
static inline bool
thread_runs_on(const struct thread *thread, uint16_t cpu)
{
	return thread->status.state == STATE_RUNNING && thread->status.cpu == cpu;
}

/* Whether the thread has left its CPU without being runnable. */
static inline bool
thread_is_asleep(const struct thread *thread)
{
	return thread->status.state >= STATE_SLEEPING && thread->status.state <= STATE_OFF;
}

/* Whether the thread is believed to be runnable, and not running. */
static inline bool
thread_is_queued(const struct thread *thread)
{
	return thread->status.state == STATE_RUNNABLE || thread->status.wake == WAKE_BEGUN;
}

/* cpu_state.c: a CPU from one slice to the next. */

/* Ends the CPU's slice. Returns false if `prev` has already turned up on another CPU. */
bool cpu_end_slice(struct sched *sched, uint16_t number, const struct thread *prev, ticks now);
/* Begins the next slice. `expected` is the thread that left, if all bore that out; else NULL. */
void cpu_begin_slice(struct sched *sched, uint16_t number, struct thread *expected,
		     struct thread *next, ticks now);
/* Makes the open slice unknown, for a reason that lies outside the CPU's own events. */
void cpu_judge_unknown(struct sched *sched, uint16_t number);
/* Takes it that the thread has run on a CPU that has had no switch, from `since` on. */
void cpu_assume_running(struct sched *sched, uint16_t number, struct thread *thread, ticks since);
/* Returns until when what has been open on a CPU since `since` is known to have lasted. */
ticks cpu_recorded_until(const struct sched *sched, uint16_t number, ticks since, ticks last);
/* Emits the slice that the trace ends in. */
void cpu_finish(struct sched *sched, uint16_t number, ticks last);

/* runqueue.c: which CPU a thread waits for, and whether its wait can be trusted. */

/* Handles sched_migrate_task. */
void handle_migration(struct sched *sched, const struct event *event);
/* Returns when a queued thread came to its present run queue. */
ticks runqueue_since(const struct thread *thread);
/* Makes the wait unknown unless the trace bears out that it lasted until the thread came here. */
void runqueue_check_wait(struct sched *sched, struct thread *thread, uint16_t cpu, ticks now);
/* Does the same for a wait during which a sleeper came to this CPU with no wake-up. */
void runqueue_check_idle(struct sched *sched, struct thread *thread, uint16_t number, ticks now);
/* Does the same for the wait that the trace ends in. */
void runqueue_check_open_wait(struct sched *sched, struct thread *thread, ticks until);
/* Does the same for a thread that leaves a run queue, in case that CPU's recording had ended. */
void runqueue_check_departure(struct sched *sched, struct thread *thread, ticks now);
/* Adds to the list of the migrations in the thread's wait. */
void runqueue_note_migration(struct sched *sched, struct thread *thread,
			     struct migration migration);
/* Emits a SPAN_QUEUED for each of those. */
void runqueue_emit_parts(struct sched *sched, const struct thread *thread, struct range wait);
/* Frees that list. */
void runqueue_forget(struct thread *thread);

/* throttling.c: waits in which the scheduler passed a thread over. */

/* Notes who takes a CPU at a switch, once both threads have their new states and priorities. */
void throttling_note_switch(struct sched *sched, uint16_t number, struct thread *prev,
			    const struct thread *next, ticks now);
/* Notes that a timer's callback starts. */
void throttling_note_timer(struct sched *sched, name_id function, ticks now);
/* Keeps what a queued thread's run queue proves, before the thread leaves that. */
void throttling_note_migration(struct sched *sched, struct thread *thread, ticks now);
/* Takes an excerpt's word on the wait that is about to end, as struct verdicts gives it. */
void throttling_take_verdict(struct thread *thread, ticks until, ticks now);
/* Marks the part of a wait, the span that was added last, in which its thread was throttled. */
void throttling_judge(struct sched *sched, struct thread *thread, struct raw_span *wait);

/* missing.c: the evidence that events are missing. */

/* Handles the trace's own mark of a loss. */
void handle_loss(struct sched *sched, const struct event *event);
/* Notes a gap in a CPU's events; `marked` if the trace itself says that it lost them. */
void missing_note_gap(struct sched *sched, struct range gap, bool marked);
/* Notes that `prev` is not the thread that came to the CPU. Either thread may be NULL. */
void missing_note_break(struct sched *sched, const struct cpu *cpu, struct thread *prev,
			struct thread *next, ticks now);
/* Notes that the thread cannot have stayed where it was believed to be. */
void missing_note_contradiction(struct sched *sched, const struct thread *thread, ticks now);
/* Does the same, and makes its open span unknown. */
void missing_contradict(struct sched *sched, struct thread *thread, ticks now);
/* Checks an event that happened in another thread than the one that came to its CPU. */
void missing_check_context(struct sched *sched, const struct event *event);
/* Notes that a thread comes or leaves, in a trace without CPU numbers. */
void missing_note_running(struct sched *sched, const struct event *event, bool comes);
/* Frees the evidence. */
void missing_clear(struct sched *sched);

/* Notes that a CPU recorded a switch, a wake-up or a migration. */
static inline void
note_recorded(struct sched *sched, uint16_t cpu, ticks time)
{
	if (G_LIKELY(cpu != CPU_NONE))
		sched->cpus[cpu].last_event = time;
}

/* Notes that a thread was put on a CPU's run queue. */
static inline void
missing_note_enqueue(struct sched *sched, uint16_t cpu, ticks time)
{
	if (G_UNLIKELY(!sched->missing.first_enqueue[cpu]))
		sched->missing.first_enqueue[cpu] = time;
}

/* Whether the model judges by what other threads and CPUs did. An excerpt holds the verdicts. */
static inline bool
judges_evidence(const struct sched *sched)
{
	return !sched->snapshot.is_excerpt;
}

/* partial.c: what follows from that evidence. */

/* Finds the CPUs whose recording ended early, before the first pass's last slices are emitted. */
void partial_find_stopped_cpus(struct sched *sched, ticks last);
/* Draws the conclusions. Returns true if the first pass did not already assume them. */
bool partial_conclude(struct sched *sched, ticks last);

/* Whether some CPU's events are missing in this time. */
static inline bool
is_in_gap(const struct sched *sched, struct range whole)
{
	return G_UNLIKELY(sched->gaps.count) && gaps_overlap(&sched->gaps, whole);
}

/* Whether a partial trace lacks some of this CPU's events in this time. */
static inline bool
is_unrecorded(const struct sched *sched, uint16_t cpu, struct range range)
{
	return G_UNLIKELY(sched->unrecorded) && cpu != CPU_NONE &&
	       gaps_overlap(&sched->unrecorded[cpu], range);
}

/* prev_state.c: the states that some kernels misreport. */

/* Decides after the first pass what the recorded states mean. */
void prev_state_conclude(struct sched *sched);
/* Sets what each recorded state means under this bug. */
void prev_state_set_bug(struct sched *sched, enum state_bug bug);
/* Returns why a switch's thread truly left, for a state that its letter alone does not settle. */
enum prev_state prev_state_resolve(struct sched *sched, const struct event *event);

/* Returns why a switch's thread truly left. Call it before the switch is taken. */
static inline enum prev_state
prev_state_of(struct sched *sched, const struct event *event)
{
	if (G_UNLIKELY(sched->unsettled_states >> event->sw.prev_state & 1))
		return prev_state_resolve(sched, event);
	return sched->prev_states[event->sw.prev_state];
}

/* power.c: time in which the machine, or one CPU, runs nothing. */

/* Handles a suspend or a resume. */
void handle_suspend(struct sched *sched, const struct event *event);
/* Handles a CPU that goes offline or comes online. */
void handle_hotplug(struct sched *sched, const struct event *event);
/* Handles cpu_idle. */
void handle_cpu_idle(struct sched *sched, const struct event *event);
/* Returns the part of `whole` from its first suspend to its last resume; it may be empty. */
struct range suspended_part(const struct sched *sched, struct range whole);

/* interrupts.c: what lies on top of a CPU's slices. */

/* Handles the entry of any kind of interrupt. */
void handle_interrupt_entry(struct sched *sched, const struct event *event);
/* Handles its exit, and emits it. */
void handle_interrupt_exit(struct sched *sched, const struct event *event);
/* Lets a soft interrupt that PREEMPT_RT preempts leave the CPU with its thread, and come back. */
void interrupts_switch(struct sched *sched, uint16_t number, struct thread *prev,
		       struct thread *next, ticks now);
/* Drops the soft interrupt that a thread was preempted in. The thread may be NULL. */
void interrupts_forget(struct sched *sched, struct thread *thread);
/* Returns the thread or the interrupt that a wake-up happened in. */
struct waker waker_of(struct sched *sched, const struct event *event, const struct thread *wakee);

/* syscalls.c: what lies on top of a thread's spans. */

/* Handles a system call's entry. */
void handle_syscall_entry(struct sched *sched, const struct event *event);
/* Handles its exit, and emits it. */
void handle_syscall_exit(struct sched *sched, const struct event *event);
/* Emits a running thread's time in its system call, if it is in one, up to now. */
void emit_in_kernel(struct sched *sched, const struct thread *thread, ticks now);
/* Returns true after a pass that followed calls whose exits prove not to be recorded. */
bool syscalls_conclude(struct sched *sched, kind_set kinds);

/* snapshot.c: what an excerpt says of the trace that it was cut from. */

/* Handles one of its snapshots. */
void handle_snapshot(struct sched *sched, const struct event *event);
/* Handles an event that has EVENT_OUTSIDE. */
void handle_outside(struct sched *sched, const struct event *event);
/* Replaces the capabilities by those of the excerpt's source, if the trace is an excerpt. */
void snapshot_caps(const struct sched *sched, struct trace_caps *caps);
