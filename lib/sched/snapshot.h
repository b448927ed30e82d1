/*
 * What an excerpt of a trace states, because its own events cannot show it.
 *
 * The model learns from events on both sides of a window. Those before it say when each state
 * began, and those after it what each open span turned out to be. An excerpt has neither, so it
 * states what they taught, in events of the kind EVENT_SNAPSHOT:
 *
 *	source      | woken ... | comes ... is preempted ... | ... comes
 *	excerpt                 | comes ... is preempted ... |
 *	            excerpt, gaps, named,                    end,
 *	            since, waking, holds                     since, until
 *
 * The model then stands where it stood at the window's start, takes the same events, and ends
 * with the same spans. In each statement `other_name` is its word, `task` a thread, `count` a
 * time, and `number` the details. Users keep excerpts, so words and bits may be added, but none
 * may ever change: see evtr(5).
 *
 * An interrupt, a system call, a timer or a program's span may begin or end outside the window.
 * That event is stored at the window's edge with EVENT_OUTSIDE, after a statement of its true time.
 */
#pragma once

#include "lib/sched/model.h"

enum snapshot_word {
	SNAP_EXCERPT,	/* it starts now and ends before `count`; the details are CAP_* */
	SNAP_CPU,	/* the CPU is part of it; 1 if its idle thread is known */
	SNAP_GAP_BEGIN, /* some CPU's events are missing from `count` on */
	SNAP_GAP_END,	/* until `count`; an excerpt has no other gaps */
	SNAP_NAMED,	/* the thread is called `task_name`, in process `pid`: see NAMED_* */
	SNAP_SINCE,	/* it has been in a state since `count`, on or off the CPU: see SINCE_* */
	SNAP_WAKING,	/* it was woken at `count`, towards the CPU */
	SNAP_HOLDS,	/* it, or nobody known, came to the CPU at `count`: see HOLDS_* */
	SNAP_SUCCEEDED, /* its id has passed to another thread, though a CPU may still hold it */
	SNAP_END,	/* the events are over, and only the spans stated from here on end later */
	SNAP_UNTIL,	/* its state ends at `count`, put down to the CPU; 1 if with the trace */
	SNAP_UNKNOWN,	/* its open span is unknown; or, with no thread, the CPU's open slice */
	SNAP_ASSUMED,	/* it has run on the CPU since `count`, before the CPU's first switch */
	SNAP_SUSPENDED, /* the machine was, from the last gap_begin until `count` */
	SNAP_MOVED,	/* it left the CPU's run queue at `count`, in the wait that is stated */
	SNAP_STOPPED,	/* the CPU's open slice is known only until `count` */
	SNAP_PRIORITY,	/* it has a priority, and perhaps a lower one of its own: see OWN_SHIFT */
	SNAP_CGROUP,	/* it is in the cgroup `task_name` from `count` on */
	SNAP_THROTTLED, /* its wait, which ends next, was until `count`: see struct verdicts */
	SNAP_RECORDED,	/* the source has these kinds of event: see kinds_to_bits() */
	SNAP_AT,	/* the events with EVENT_OUTSIDE that follow happened at `count` */
	SNAP_WAKER,	/* it, or an interrupt, began a wake-up at `count`: see WAKER_* */
	SNAP_WOKEN,	/* that was its wake-up; after the end, it then waited until `count` */
	SNAP_RESUMED, /* as SNAP_EXCERPT, but what follows is a recording, to be judged as any is */
	SNAP_NOTHING_KNOWN
};

/*
 * The details hold the CPU, plus 1, from this bit on. It is not the event's own, since a thread
 * may be woken towards a CPU of which the trace knows nothing else.
 */
#define CPU_SHIFT 16

enum {
	CAP_WAKEUPS = 1 << 0,
	CAP_PREEMPTION = 1 << 1,
	CAP_SLEEP = 1 << 2,
	CAP_IDLE = 1 << 3,
	CAP_PIDS = 1 << 4,
	CAP_FILTERED = 1 << 5,
	CAP_SOME_CPUS = 1 << 6, /* the others have only events that its threads need */
	CAP_PARTIAL = 1 << 7,
	CAP_FILTERED_BY_PID = 1 << 8,
	CAP_SHIFTED = 1 << 9, /* the source's states were; those of the excerpt are mended */
	CAP_MIGRATIONS = 1 << 10,
	CAP_THROTTLING = 1 << 11, /* no wait is throttled but those that are stated to be */
};

/* The details of SNAP_PRIORITY hold one priority below this bit, and the thread's own from it. */
#define OWN_SHIFT 8

enum {
	NAMED_IDLE = 1 << 0,
	NAMED_FILTERED_OUT = 1 << 1,
};

enum {
	SINCE_STATE = 7, /* enum thread_state */
	SINCE_WAKE_SHIFT = 3,
	SINCE_WAKE = 3 << SINCE_WAKE_SHIFT, /* enum wake_stage */
	SINCE_UNSEEN = 1 << 5,
	SINCE_NEWBORN = 1 << 6,
	SINCE_DOOMED = 1 << 7,
	SINCE_EXITING = 1 << 8,
	SINCE_DIED = 1 << 9,
	SINCE_RUNQUEUE_KNOWN = 1 << 11,
	SINCE_AWAITS_WAKING = 1 << 12,
	SINCE_UNWOKEN = 1 << 14,
	SINCE_RUNQUEUE_UNKNOWN = 1 << 13, /* of a wait that ends after the window */
};

/* Of since and until: the thread is the one that the CPU holds, whose id has passed on. */
#define OF_PREDECESSOR (1 << 10)

enum {
	HOLDS_LOST = 1 << 0,
	HOLDS_EVICTED = 1 << 1,
};

/* An interrupt has its name in `task_name`, and its number in `pid`. */
enum {
	WAKER_IS_INTERRUPT = 1 << 0,
	WAKER_KIND_SHIFT = 1,
	WAKER_KIND = 3 << WAKER_KIND_SHIFT, /* enum interrupt_kind */
};

_Static_assert(INTERRUPT_IRQ == 0 && INTERRUPT_SOFTIRQ == 1 && INTERRUPT_VECTOR == 2 &&
		       INTERRUPT_TIMER == 3,
	       "excerpts hold these numbers");
_Static_assert(STATE_UNKNOWN == 0 && STATE_RUNNING == 1 && STATE_RUNNABLE == 2 &&
		       STATE_SLEEPING == 3 && STATE_BLOCKED == 4 && STATE_STOPPED == 5 &&
		       STATE_OFF == 6 && STATE_DEAD == 7 && WAKE_EARLY == 1 && WAKE_BEGUN == 2 &&
		       WAKE_DONE == 3 && PRIORITY_FAIR == 101 && PRIORITY_UNKNOWN == 255,
	       "excerpts hold these numbers");

/* Returns the name that a word is stored as. */
name_id snapshot_word_name(enum snapshot_word which);
/* Returns a snapshot's word, or SNAP_NOTHING_KNOWN. */
enum snapshot_word snapshot_word_of(const struct event *event);
/* Returns the capabilities as SNAP_EXCERPT stores them. */
int32_t caps_to_bits(const struct sched *sched, const struct trace_caps *caps);
/* Returns the kinds of event as SNAP_RECORDED stores them. */
int32_t kinds_to_bits(kind_set kinds);
