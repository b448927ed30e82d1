/* What the files of `export perfetto` share. */
#pragma once

#include "lib/export/perfetto/bundles.h"

/* Numbers of FtraceEvent's members, beside those in lib/read/perfetto/types.h. */
enum {
	TYPE_PRINT = 3,
	TYPE_CPU_FREQUENCY = 11,
	TYPE_CPU_IDLE = 13,
	TYPE_WAKEUP = 17,
	TYPE_BLOCKED_REASON = 18,
	TYPE_CPU_HOTPLUG = 19,
	TYPE_IPI_ENTRY = 21,
	TYPE_IPI_EXIT = 22,
	TYPE_SOFTIRQ_ENTRY = 24,
	TYPE_SOFTIRQ_EXIT = 25,
	TYPE_IRQ_ENTRY = 36,
	TYPE_IRQ_EXIT = 37,
	TYPE_CGROUP_ATTACH = 67,
	TYPE_SUSPEND_RESUME = 113,
	TYPE_WAKEUP_NEW = 114,
	TYPE_NEWTASK = 235,
	TYPE_RENAME = 236,
	TYPE_EXEC = 237,
	TYPE_EXIT = 238,
	TYPE_FORK = 239,
	TYPE_FREE = 240,
	TYPE_SYS_ENTER = 329,
	TYPE_SYS_EXIT = 330,
	TYPE_PI_SETPRIO = 353,
	TYPE_MIGRATE = 491,
	TYPE_HRTIMER_START = 551,
	TYPE_HRTIMER_ENTRY = 553,
	TYPE_HRTIMER_EXIT = 554,
	TYPE_LOCAL_TIMER_ENTRY = 559,
	TYPE_LOCAL_TIMER_EXIT = 560,
};

#define KINDS_OF_SWITCHES (KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_OUT) | KIND(EVENT_SWITCH_IN))
#define KINDS_OF_MACHINE (KIND(EVENT_CPU_ONLINE + 1) - KIND(EVENT_SUSPEND))

struct exported_thread {
	uint64_t last_ns; /* of the last switch or wake-up that was about it */
	int32_t pid;	  /* its last, as the model's changes during a pass */
	name_id cgroup;	  /* as it was last written */
	uint16_t last_cpu;
	uint8_t first_state; /* enum thread_state, if that began before the window */
	bool is_listed;
	bool is_described, has_track, has_fork, has_newtask, has_numbered_call;
};

struct exported_cpu {
	uint64_t last_ns;
	const struct thread *last_sighted; /* by an event that is left out */
	/* Its first known slice in the window, until that or a switch has been written. */
	const struct thread *first_thread;
	ticks first_since;
	priority first_prio;
	bool has_first_slice;
	/* This holds the frequency from before the window. */
	int32_t first_khz;
};

struct perfetto_export {
	struct query *query;
	struct bundles *bundles;
	GArray *threads; /* of struct exported_thread, by index */
	struct exported_cpu cpus[MAX_CPUS];
	bool has_cpu[MAX_CPUS];
	uint16_t usual_cpu; /* for events that have none */
	bool is_cut;	    /* by a filter, or as an excerpt */
	bool has_new_states;
	int64_t preempted_state;
	name_id not_recorded, local_timer;
	GString *fields, *inner, *text;
};

/* threads.c: who a thread is. */

/* Returns what has been written of a thread. */
static inline struct exported_thread *
exported(const struct perfetto_export *export, const struct thread *thread)
{
	if (G_UNLIKELY(thread->index >= export->threads->len))
		g_array_set_size(export->threads, thread->index + 1);
	return &g_array_index(export->threads, struct exported_thread, thread->index);
}

/* Whether the filter keeps a thread, which may be NULL, when it runs on this CPU. */
bool keeps_thread_on(const struct perfetto_export *export, const struct thread *thread,
		     uint16_t cpu);
/* Returns the tid of a thread. One that is NULL is the CPU's stand-in for any not recorded. */
int32_t tid_of(const struct perfetto_export *export, const struct thread *thread, uint16_t cpu);
/* Returns a thread as events name it. The first time, this writes its process. */
struct ftrace_task task_of(struct perfetto_export *export, struct ftrace_head head,
			   const struct thread *thread, priority prio);
/* Writes a thread's cgroup, if that has changed. */
void write_cgroup(struct perfetto_export *export, struct ftrace_head head,
		  const struct thread *thread, ticks time);
/* Writes a marker that is on no CPU, as a track event. */
void write_track_event(struct perfetto_export *export, uint64_t ns, const struct thread *thread,
		       const struct event *event);

/* scheduler.c: switches, wake-ups, and the births and deaths of threads. */

/* Returns prev_state's number for a state, with the bits of a stand-in if Linux has none. */
int64_t prev_state_number(const struct perfetto_export *export, enum prev_state state);
/* Writes the start of a CPU's first slice, which no switch in the window gives. */
void write_first_slice(struct perfetto_export *export, struct ftrace_head head);
/* Writes an event of KINDS_SCHEDULER that is about threads, if the filter keeps it. */
void write_scheduler_event(struct perfetto_export *export, struct ftrace_head head,
			   const struct observed_event *observed);

/* events.c: all the other events. */

/* Writes any event in the window, if the filter keeps it and Perfetto has a form for it. */
void write_event(struct perfetto_export *export, const struct observed_event *observed);
/* Writes a CPU's frequency, or its idle state. */
void write_power(struct perfetto_export *export, struct ftrace_head head, unsigned type,
		 uint64_t cpu, int32_t state);
/* Writes that a thread is off the CPU in this state. Perfetto lists it, and does no more. */
void write_thread_state(struct perfetto_export *export, struct ftrace_head head,
			const struct thread *thread, enum prev_state state);
/* Writes an event that only shows that a CPU was being recorded. */
void write_edge(struct perfetto_export *export, uint16_t cpu, ticks time, const char *name);
/* Returns the head of a CPU's next event, after writing what must come before it. */
struct ftrace_head head_at(struct perfetto_export *export, uint16_t cpu, ticks time);
