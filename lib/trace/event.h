/* Every reader makes this one event, and everything else consumes it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/base/names.h"
#include "lib/base/ticks.h"

/* A trace identifies a thread by its tid, or by its address. */
typedef uint64_t task_id;

#define TASK_IDLE ((task_id)0) /* the idle thread of the event's CPU */
#define TASK_NONE UINT64_MAX   /* the trace does not say */
#define PID_NONE (-1)
#define CPU_NONE UINT16_MAX
#define MAX_CPUS 8192
#define COUNT_UNKNOWN UINT64_MAX

/*
 * Each kind is described by the members of struct event that it uses. In every kind, `task` is the
 * thread that the event happened in. A name of 0 is one that the trace does not give.
 */
enum event_kind {
	EVENT_OTHER,
	EVENT_SWITCH,	      /* sw.prev leaves the CPU in sw.prev_state, and sw.next takes it */
	EVENT_SWITCH_OUT,     /* sw.prev leaves in sw.prev_state; next is not recorded */
	EVENT_SWITCH_IN,      /* `task` takes the CPU; prev is not recorded */
	EVENT_WAKING,	      /* wakeup.waker starts to wake wakeup.wakee */
	EVENT_WAKEUP,	      /* wakeup.wakee is now on the run queue of wakeup.target_cpu */
	EVENT_FORK,	      /* fork.parent creates fork.child, in process fork.child_tgid */
	EVENT_EXEC,	      /* `task`, until now exec.old_task, runs the program exec.comm */
	EVENT_EXIT,	      /* thread.task starts to exit, and may yet run and sleep */
	EVENT_FREE,	      /* thread.task is freed, some time after its exit */
	EVENT_GONE,	      /* thread.task is dead */
	EVENT_NAME,	      /* thread.task is called thread.comm, in process thread.tgid */
	EVENT_STATEDUMP,      /* a state dump finds thread.task off-CPU, in sw.prev_state */
	EVENT_LOST,	      /* this CPU, or any, just lost lost.count events; 0 is only a gap */
	EVENT_SNAPSHOT,	      /* it gives state that an excerpt's events cannot show */
	EVENT_SUSPEND,	      /* the whole machine stops */
	EVENT_RESUME,	      /* it runs again */
	EVENT_CPU_OFFLINE,    /* CPU `number` has been taken offline */
	EVENT_CPU_ONLINE,     /* CPU `number` is being brought online */
	EVENT_MIGRATE,	      /* migrate.task moves from migrate.orig_cpu to migrate.dest_cpu */
	EVENT_VECTOR_ENTRY,   /* the interrupt vector or IPI called irq.name starts */
	EVENT_VECTOR_EXIT,    /* it ends */
	EVENT_TIMER_ENTRY,    /* the callback irq.name of hrtimer timer.id starts */
	EVENT_TIMER_EXIT,     /* the callback that started last ends */
	EVENT_IRQ_ENTRY,      /* the handler irq.name of interrupt irq.vector starts */
	EVENT_IRQ_EXIT,	      /* the handler of irq.vector ends */
	EVENT_SOFTIRQ_ENTRY,  /* Linux's softirq irq.vector, or else irq.name, starts */
	EVENT_SOFTIRQ_EXIT,   /* it ends */
	EVENT_SYSCALL_ENTRY,  /* `task` enters syscall.nr, or else syscall.name */
	EVENT_SYSCALL_EXIT,   /* the call returns syscall.ret, which is negative for an error */
	EVENT_LOCK_BEGIN,     /* `task` starts to contend for lock.address */
	EVENT_LOCK_END,	      /* it stops contending */
	EVENT_COUNTER,	      /* counter.name grew by counter.count while `task` ran */
	EVENT_STACK,	      /* stack() gives a stack of this CPU's previous event */
	EVENT_MARK,	      /* a program wrote a marker of mark.type, which message() gives */
	EVENT_EVTR_ASSIGN,    /* an evtr probe made the assignment that message() gives */
	EVENT_ENTITY_STATE,   /* `entity` enters state `number`, with `tag` */
	EVENT_PRIORITY,	      /* priority.task inherits a priority, or gives one up */
	EVENT_CGROUP,	      /* cgroup.task is now in cgroup.path, of hierarchy cgroup.root */
	EVENT_BLOCKED_REASON, /* blocked.task, which is being woken, slept in blocked.caller */
	EVENT_CPU_FREQUENCY,  /* power.cpu now runs at power.state kHz */
	EVENT_CPU_IDLE,	   /* power.cpu enters idle state power.state, or leaves it if that is -1 */
	EVENT_TIMER_START, /* `task` sets hrtimer timer.id to expire at timer.softexpires */
	EVENT_AFFINITY,	   /* affinity.task is found to be allowed on affinity.cpus */
	EVENT_CPU_MAX,	   /* the cgroup cpu_max.path is found to have this quota */
	EVENT_KIND_COUNT
};

/* A set of kinds has one bit for each. */
typedef uint64_t kind_set;

_Static_assert(EVENT_KIND_COUNT < 64, "a kind_set has a bit for each kind");

#define KIND(kind) ((kind_set)1 << (kind))
#define KINDS_ALL (KIND(EVENT_KIND_COUNT) - 1)
#define KINDS_SCHEDULER (KIND(EVENT_MIGRATE + 1) - KIND(EVENT_SWITCH))
#define KINDS_READYING (KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP) | KIND(EVENT_MIGRATE))
#define KINDS_INTERRUPT (KIND(EVENT_SOFTIRQ_EXIT + 1) - KIND(EVENT_VECTOR_ENTRY))
#define KINDS_SYSCALL (KIND(EVENT_SYSCALL_ENTRY) | KIND(EVENT_SYSCALL_EXIT))
#define KINDS_LOCK (KIND(EVENT_LOCK_BEGIN) | KIND(EVENT_LOCK_END))

/* This is the state in which a thread left its CPU, as in sched_switch. */
enum prev_state {
	PREV_UNKNOWN,	/* the switch may have been voluntary or not */
	PREV_VOLUNTARY, /* the switch was voluntary, and no more is known */
	PREV_PREEMPTED, /* it is still runnable */
	PREV_SLEEPING,
	PREV_BLOCKED, /* it sleeps uninterruptibly */
	PREV_STOPPED,
	PREV_DEAD,
	/* These are Linux's t, X, P and I. Some kernels mean other states by them. */
	PREV_TRACED,
	PREV_REAPED,
	PREV_PARKED,
	PREV_IDLE,
	PREV_STATES
};

/* Returns the general state, up to PREV_DEAD, that covers a Linux state. */
static inline enum prev_state
prev_state_general(int32_t state)
{
	static const uint8_t general[] = { PREV_STOPPED, PREV_DEAD, PREV_SLEEPING, PREV_SLEEPING };

	return state <= PREV_DEAD ? (enum prev_state)state : general[state - PREV_TRACED];
}

/* A priority is the kernel's number plus 1, so that a deadline thread's -1 fits. Less is higher. */
typedef uint8_t priority;

/* These are the kernel's own numbers: the first that is not real-time, and that of nice 0. */
#define MAX_RT_PRIO 100
#define DEFAULT_PRIO 120

#define PRIORITY_DEADLINE 0
#define PRIORITY_FAIR 101 /* this and all after it; those before it are real-time */
#define PRIORITY_LOWEST 141
#define PRIORITY_UNKNOWN UINT8_MAX

/* Returns the priority that has one of the kernel's numbers. */
static inline priority
priority_of_number(int64_t number)
{
	return (uint64_t)number + 1 <= PRIORITY_LOWEST ? (priority)(number + 1) : PRIORITY_UNKNOWN;
}

/* These describe a contended lock. The first six are Linux's own LCB_F_* bits. */
enum lock_flags {
	LOCK_SPIN = 1 << 0,
	LOCK_READ = 1 << 1,
	LOCK_WRITE = 1 << 2,
	LOCK_RT = 1 << 3,
	LOCK_PERCPU = 1 << 4,
	LOCK_MUTEX = 1 << 5,
	LOCK_WAIT_CHANNEL = 1 << 16, /* DragonFly's tsleep */
};

/* This says what the text of an EVENT_MARK is. */
enum marker_type {
	MARKER_TEXT,	    /* plain text */
	MARKER_BEGIN,	    /* atrace's "B|PID|NAME", which begins a slice */
	MARKER_END,	    /* atrace's "E|PID" or "E", which ends the innermost slice */
	MARKER_ASYNC_BEGIN, /* atrace's "S|PID|NAME|COOKIE" */
	MARKER_ASYNC_END,   /* atrace's "F|PID|NAME|COOKIE", in any thread */
	MARKER_OTHER,	    /* any other letter of atrace's, or a trace_event_clock_sync line */
};

enum event_flags {
	EVENT_IN_HARDIRQ = 1 << 0,
	EVENT_IN_SOFTIRQ = 1 << 1,
	EVENT_TIMELESS = 1 << 2, /* a fact about the whole trace; its time is 0 */
	/* WAKEUP: this is a new thread's first, from sched_wakeup_new. */
	EVENT_NEW_THREAD = 1 << 3,
	/* FORK: the child is in its parent's process, whichever that is. */
	EVENT_SAME_PROCESS = 1 << 4,
	/*
	 * NAME: the name is from a cache, and counts only while the thread has no other.
	 * CGROUP: the thread was found there, and did not just move.
	 */
	EVENT_HINT = 1 << 5,
	/* NAME: the thread is a CPU's idle thread. */
	EVENT_IDLE_THREAD = 1 << 6,
	/* EXEC, EXIT: only chosen processes were recorded, so a slice starts or ends here. */
	EVENT_OWN_THREADS_ONLY = 1 << 7,
	/* NAME, if timeless: thread.comm is the command line of process thread.tgid. */
	EVENT_COMMAND_LINE = 1 << 8,
	/* It happened before or after an excerpt's window, at the time that was last stated. */
	EVENT_OUTSIDE = 1 << 9,
};

#define IN_INTERRUPT (EVENT_IN_HARDIRQ | EVENT_IN_SOFTIRQ)
/* Only these kinds can have EVENT_OUTSIDE. */
#define KINDS_OUTSIDE                                                                              \
	(KINDS_INTERRUPT | KINDS_SYSCALL | KINDS_LOCK | KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP) |  \
	 KIND(EVENT_MARK) | KIND(EVENT_TIMER_START))

/* This stands for `task`, `task_name` and `pid`, in a view that has no other names for them. */
#define EVENT_CONTEXT uint64_t context[2]

/*
 * The union gives the same six members under the names of each kind. Readers that decode by a
 * table fill in the first, general view; all other code uses the kind's own.
 */
struct event {
	ticks time;
	/* This is NULL in an untyped event, which the model sees but is not shown or counted. */
	const struct event_type *type;
	/* The type's functions read these bytes. They are valid only if the scan wants them. */
	const uint8_t *payload;
	/* The payload's size is in two parts, since a store to a 24-bit field would stall. */
	uint16_t size_low;
	uint8_t size_high;
	uint8_t kind; /* enum event_kind */
	uint16_t cpu;
	uint16_t flags; /* enum event_flags */
	union {
		/* Each number is -1, and each name 0, if the trace does not say. */
		struct {
			task_id task;	   /* the thread that the event happened in */
			name_id task_name; /* only a hint, except in a switch */
			int32_t pid;	   /* that thread's process */
			union {
				task_id other; /* the thread that the event is about */
				uint64_t address;
				uint64_t count;
				int64_t result;
				struct {
					uint32_t entity, tag;
				};
			};
			name_id other_name;
			union {
				int32_t other_pid;
				int32_t number;
				struct {
					int16_t target_cpu, orig_cpu;
				};
				struct {
					uint8_t state;
					priority task_prio, other_prio;
				};
			};
		};
		struct {
			task_id prev;
			name_id prev_comm;
			int32_t prev_tgid;
			task_id next;
			name_id next_comm;
			uint8_t prev_state; /* enum prev_state */
			priority prev_prio, next_prio;
		} sw;
		struct {
			task_id waker;
			name_id waker_comm;
			int32_t waker_tgid;
			task_id wakee;
			name_id comm;
			int16_t target_cpu;
			priority prio;
		} wakeup;
		struct {
			EVENT_CONTEXT;
			task_id task;
			name_id comm;
			int16_t dest_cpu, orig_cpu;
		} migrate;
		struct {
			task_id parent;
			name_id parent_comm;
			int32_t parent_tgid;
			task_id child;
			name_id child_comm;
			int32_t child_tgid;
		} fork;
		struct {
			EVENT_CONTEXT;
			task_id old_task;
			name_id comm;
		} exec;
		struct { /* EXIT, FREE, GONE and NAME */
			EVENT_CONTEXT;
			task_id task;
			name_id comm;
			int32_t tgid;
		} thread;
		struct {
			EVENT_CONTEXT;
			task_id task;
			name_id comm;
			uint8_t unused;
			priority old_prio, new_prio;
		} priority;
		struct {
			EVENT_CONTEXT;
			task_id task;
			name_id path;
			int32_t root; /* 0 in cgroup v2 */
		} cgroup;
		struct {
			EVENT_CONTEXT;
			task_id task;
			name_id cpus; /* a list such as "0-3,8" */
		} affinity;
		struct { /* Its times are microseconds. */
			EVENT_CONTEXT;
			uint64_t quota; /* COUNT_UNKNOWN if there is no limit */
			name_id path;
			int32_t period;
		} cpu_max;
		struct {
			EVENT_CONTEXT;
			task_id task;
			name_id caller; /* a function's name */
			int32_t io_wait;
		} blocked;
		struct {
			EVENT_CONTEXT;
			uint64_t cpu;
			name_id unused;
			int32_t state;
		} power;
		struct { /* every kind of interrupt */
			EVENT_CONTEXT;
			uint64_t function; /* a timer's callback, unless timer.id is set */
			name_id name;
			int32_t vector;
		} irq;
		struct { /* Its times are nanoseconds on its own clock, and not on the trace's. */
			EVENT_CONTEXT;
			union {
				uint64_t softexpires; /* TIMER_START */
				uint64_t now;	      /* TIMER_ENTRY */
			};
			uint32_t slack; /* TIMER_START: how much later the kernel may expire it */
			int32_t id;	/* the low bits of its address; if -1, there are no times */
		} timer;
		struct {
			EVENT_CONTEXT;
			union {
				uint64_t first_argument;
				int64_t ret;
			};
			name_id name;
			int32_t nr;
		} syscall;
		struct {
			EVENT_CONTEXT;
			uint64_t address;
			name_id unused;
			int32_t flags; /* enum lock_flags */
		} lock;
		struct {
			EVENT_CONTEXT;
			uint64_t count; /* may be COUNT_UNKNOWN */
			name_id name;
		} counter, lost;
		struct { /* These are set only if the scan wants the payload of EVENT_MARK. */
			EVENT_CONTEXT;
			uint64_t unused;
			name_id unused_name;
			uint8_t type;	      /* enum marker_type */
			uint16_t name_offset; /* where NAME starts in the text of message() */
		} mark;
	};
};

_Static_assert(sizeof(struct event) <= 64, "an event fits one cache line");
_Static_assert(offsetof(struct event, sw.prev_state) == offsetof(struct event, number) &&
		       offsetof(struct event, wakeup.prio) == offsetof(struct event, other_prio) &&
		       offsetof(struct event, wakeup.wakee) == offsetof(struct event, other) &&
		       offsetof(struct event, migrate.orig_cpu) ==
			       offsetof(struct event, orig_cpu) &&
		       offsetof(struct event, syscall.nr) == offsetof(struct event, number),
	       "the views of an event agree");

/* Takes an untyped event. It and its payload last only until the function returns. */
typedef void event_func(void *self, const struct event *);

/* Returns the size of an event's payload. */
static inline uint32_t
event_size(const struct event *event)
{
	return event->size_low | (uint32_t)event->size_high << 16;
}

/* Sets an event's payload, which a batch keeps far below 16 MiB. */
static inline void
event_set_payload(struct event *event, const void *payload, size_t size)
{
	event->payload = payload;
	event->size_low = (uint16_t)size;
	event->size_high = (uint8_t)(size >> 16);
}

/* Returns the thread that has a kernel's tid, or TASK_NONE if that is negative. */
static inline task_id
task_of_tid(int32_t tid)
{
	return tid < 0 ? TASK_NONE : (task_id)tid;
}

/* Returns a CPU's number as target_cpu and orig_cpu hold it, or -1 if it is out of range. */
static inline int16_t
event_cpu_number(int64_t number)
{
	return (int16_t)(number >= 0 && number < MAX_CPUS ? number : -1);
}

struct field_list;

#define MAX_FRAMES 256

/* Any other is a file of user code: see lib/symbols/module.h. */
typedef name_id module_id;

#define MODULE_KERNEL ((module_id)0)
#define MODULE_UNKNOWN UINT32_MAX /* user code in no known mapping */

/* A stack frame has either an address or a symbol. In a file, the address is an offset. */
struct frame {
	uint64_t address;
	name_id symbol;
	module_id module;
};

/* Tells whether a timer's event says which timer it is, and so has its times. */
static inline bool
timer_has_times(const struct event *event)
{
	return event->timer.id >= 0;
}

/*
 * These functions look into an event's payload, on any thread, while the reader reads on. A
 * payload may be copied, so it holds no pointer into itself.
 */
struct event_ops {
	/* Writes the event's fields. The other functions are optional. */
	void (*fields)(const struct event *, struct field_list *);
	/* Appends the event's own text, unescaped. */
	void (*message)(const struct event *, GString *);
	/* Appends what `show` prints in place of the name and fields, safe to print. */
	void (*describe)(const struct event *, GString *);
	/* Fills in the stack, innermost frame first, and returns the number of frames. */
	size_t (*stack)(const struct event *, struct frame frames[MAX_FRAMES]);
	/* Hashes all that the stack depends on, more quickly than it is made; or else returns 0. */
	uint64_t (*stack_hash)(const struct event *);
};

/* A reader embeds this in its own description of a type, and keeps it until it is closed. */
struct event_type {
	const char *system; /* such as "sched"; may be NULL */
	const char *name;   /* such as "sched_switch", or an evtr format */
	const struct event_ops *ops;
	uint32_t index; /* dense within a trace */
};
