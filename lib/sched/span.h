/*
 * What the model gives out. Each stretch of a thread's life or of a CPU's time is a raw span,
 * emitted when it ends, since only then is it known what it was. Spans come in batches, nearly in
 * the order of their ends. They are neither filtered nor clipped: lib/query does that.
 */
#pragma once

#include "lib/trace/event.h"
#include "lib/trace/stacks.h"

#define NO_THREAD UINT32_MAX
/* A soft interrupt and a vector on top of it, each with a callback, and room for one more. */
#define MAX_NESTED_INTERRUPTS 5

enum thread_state {
	STATE_UNKNOWN,
	STATE_RUNNING,
	STATE_RUNNABLE, /* on a run queue: a wait for a CPU */
	STATE_SLEEPING,
	STATE_BLOCKED,
	STATE_STOPPED,
	STATE_OFF, /* not running, for a reason that was not recorded */
	STATE_DEAD,
};

#define LIVE_STATES STATE_DEAD

/* The types below SPAN_RUN are the live states of a thread. */
enum span_type {
	SPAN_RUN = LIVE_STATES, /* observers get it as a SPAN_BUSY and an equal STATE_RUNNING */
	/* A CPU's slices. The thread is the one that was believed to be on the CPU, if any. */
	SPAN_BUSY,
	SPAN_IDLE,
	SPAN_NO_DATA,
	SPAN_HARDIRQ, /* also a vector, or a timer's callback */
	SPAN_SOFTIRQ,
	SPAN_IDLE_STATE, /* from cpu_idle to cpu_idle */
	SPAN_IN_KERNEL,	 /* a part of a running span that was spent in a system call */
	SPAN_SYSCALL,	 /* from entry to exit; the CPU is where it returned */
	SPAN_QUEUED,	 /* a part of the wait that follows, up to a migration from this CPU */
	SPAN_EVENT,	 /* an instant; the thread is the one that the event happened in */
	SPAN_NOTHING,	 /* carries only `ends_with` */
	SPAN_TYPES
};

/* A set of span types. */
typedef uint32_t type_set;

#define TYPE(type) ((type_set)1 << (type))
#define TYPES_OF_THREADS (TYPE(LIVE_STATES) - 1)
#define TYPES_OFF_CPU (TYPES_OF_THREADS & ~(TYPE(STATE_UNKNOWN) | TYPE(STATE_RUNNING)))
#define TYPES_ASLEEP (TYPES_OFF_CPU & ~TYPE(STATE_RUNNABLE))
#define TYPES_OF_SLICES (TYPE(SPAN_BUSY) | TYPE(SPAN_IDLE) | TYPE(SPAN_NO_DATA))
#define TYPES_OF_INTERRUPTS (TYPE(SPAN_HARDIRQ) | TYPE(SPAN_SOFTIRQ))

/* The part that a span's thread has in the context switch that ends the span. */
enum switch_part {
	SWITCH_NONE,
	SWITCH_IN,
	SWITCH_IN_MIGRATED, /* on another CPU than it last ran on */
	SWITCH_OUT_UNKNOWN,
	SWITCH_OUT_VOLUNTARY,
	SWITCH_OUT_INVOLUNTARY,
	SWITCH_PARTS
};

enum span_flags {
	SPAN_OPEN = 1 << 0,		/* the trace ended first */
	SPAN_SUSPENDED = 1 << 1,	/* it is unknown because the machine was suspended */
	SPAN_AFTER_STOP = 1 << 2,	/* it is unknown because its CPU's recording had ended */
	SPAN_WOKEN = 1 << 3,		/* a wait after a wake-up, and not after preemption */
	SPAN_MIGRATED = 1 << 4,		/* a wait that changed run queues, or a run on a new CPU */
	SPAN_RUNQUEUE_UNKNOWN = 1 << 5, /* a wait that moved, and the trace does not say when */
	SPAN_PREEMPTED = 1 << 6,	/* a part of a soft interrupt that goes on later */
	SPAN_OUTERMOST = 1 << 7,	/* an interrupt that lies in no other */
	SPAN_NESTED = 1 << 8,		/* one that lies in another that is as hard as it is */
	SPAN_LOSS = 1 << 9,		/* an EVENT_LOST */
	SPAN_THROTTLED = 1 << 10, /* the wait was throttled from its start to `throttled_until` */
	SPAN_NO_DETAIL = 1 << 11, /* a log did not keep it */
	SPAN_OFFLINE = 1 << 12,	  /* a slice without data, as its CPU was offline */
};

struct raw_span {
	struct range whole;
	uint32_t thread; /* an index, or NO_THREAD */
	/* Where it ran, where a wait ended, or else where the thread last ran; or CPU_NONE. */
	uint16_t cpu;
	uint16_t switch_cpu; /* where `ends_with` happened */
	uint16_t flags;	     /* enum span_flags */
	uint8_t type;	     /* enum span_type */
	uint8_t ends_with;   /* enum switch_part */
	union {
		priority prio; /* at its end; an EVENT_PRIORITY within it gives the one before */
		uint8_t idle_state;
	};
};

enum interrupt_kind {
	INTERRUPT_IRQ, /* a device's handler, or a hard interrupt of which no more is known */
	INTERRUPT_SOFTIRQ,
	INTERRUPT_VECTOR, /* such as the local timer's, or an IPI */
	INTERRUPT_TIMER,  /* an hrtimer's callback */
};

struct interrupt {
	name_id name;	/* 0 if the trace does not say which */
	int32_t number; /* -1 if it has none */
	enum interrupt_kind kind;
};

/* Who ended a sleep. */
struct waker {
	const struct thread *thread; /* NULL if it was an interrupt, or is unknown */
	ticks time;
	struct interrupt interrupt;
	uint16_t cpu;
	bool is_interrupt;
	stack_id stack;	      /* of the wake-up */
	stack_id wakee_stack; /* that the wakee had left its CPU with */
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

/* What only some types of span have, and only in a pass that needs it. */
struct span_detail {
	union span_subject {
		struct waker waker; /* of a wait with SPAN_WOKEN */
		stack_id stack;	    /* of any other time off a CPU: that it left with */
		int64_t result;	    /* of SPAN_SYSCALL */
		struct {
			struct interrupt interrupt;
			ticks length; /* of this part of it and those before */
		};
		struct {
			const struct event *event;
			uint32_t other; /* the index of the thread that it is about, or NO_THREAD */
		};
	} of;
	struct syscall syscall; /* of SPAN_SYSCALL, and of a thread that is off the CPU */
	ticks throttled_until;
};

/* The two arrays run side by side. A wait is in the same batch as its SPAN_QUEUED parts. */
struct span_batch {
	struct raw_span *spans;
	struct span_detail *details;
	size_t count, capacity;
};

/* What a pass needs of the model, beyond the states of threads and CPUs. */
enum model_needs {
	NEEDS_INTERRUPTS = 1 << 0,
	NEEDS_WAKERS = 1 << 1,
	NEEDS_SYSCALLS = 1 << 2,  /* SPAN_SYSCALL, and the call that a thread is off the CPU in */
	NEEDS_IN_KERNEL = 1 << 3, /* SPAN_IN_KERNEL */
	NEEDS_STACKS = 1 << 4,
	NEEDS_PROCESSES = 1 << 5, /* each thread's, where that takes more events */
	NEEDS_IDLE_STATES = 1 << 6,
	NEEDS_THROTTLING = 1 << 7,
	/* Each of these adds to NEEDS_STACKS. */
	NEEDS_PREEMPTION_STACKS = 1 << 8,
	NEEDS_WAKER_STACKS = 1 << 9, /* with NEEDS_WAKERS, and the payloads of wake-ups */
};
