/* What the files that make an excerpt share. Everyone else uses excerpt.h. */
#pragma once

#include "lib/export/excerpt/excerpt.h"
#include "lib/export/item_queue.h"
#include "lib/query/pass.h"
#include "lib/sched/model.h"
#include "lib/sched/snapshot.h"

enum stage {
	BEFORE,
	INSIDE,
	AFTER,
};

/* What is kept for each thread, since the model's own name and pid change during the pass. */
struct thread_entry {
	name_id last_name, written_name;
	int32_t pid;
	priority last_prio; /* its own, at the end of the trace */
	bool listed, kept, named, has_cgroups;
	bool held;		      /* by a CPU, at the start */
	bool succeeded, ran, existed; /* at the end */
	stack_id stack;		      /* at the end */
	ticks sleeps_until;	      /* of the sleep that the end cuts; else 0 */
};

/* The last cpu_frequency of a CPU before the window. */
struct frequency_entry {
	ticks since;
	int32_t khz; /* 0 if there is none */
};

/* An untyped copy of an event, at its true time. */
struct past_event {
	struct event event;
	uint64_t order; /* it counts the copies from 1; 0 is no event, or one made from the model */
	const struct thread *thread; /* that it happened in; may be NULL */
};

struct excerpt {
	struct pass pass;
	struct sched *sched;
	const struct selection *selection;
	struct range extent;	  /* of the whole trace */
	struct item_queue *queue; /* of events, each with its payload after it */
	bool is_last_state;	  /* see excerpt_write_last_state() */
	bool (*is_gone)(task_id); /* may be NULL */
	enum stage stage;
	ticks now;
	struct thread_entry *entries;
	size_t entry_count;
	struct frequency_entry *frequencies; /* for each of MAX_CPUS */
	struct outside *outside;
	struct open_markers *markers;
	kind_set payloads;    /* that the query has */
	struct idmap cgroups; /* by path: those of the kept threads, and those above them */
	GString *text;	      /* of the marker in hand */
	name_id words[SNAP_NOTHING_KNOWN];
};

/* statements.c: the snapshots that may come anywhere. */

/* Writes one snapshot. The thread may be NULL. */
void excerpt_snapshot(const struct excerpt *excerpt, enum snapshot_word snap,
		      const struct thread *thread, uint16_t cpu, ticks time, int32_t details);
/* Writes a thread's name and process. */
void excerpt_snapshot_name(struct excerpt *excerpt, const struct thread *thread, name_id name);
/* Writes a thread's priority now, and its own. */
void excerpt_snapshot_priority(const struct excerpt *excerpt, const struct thread *thread,
			       priority own);
/* Writes a waker. Its thread is left unknown unless its id names that thread at this point. */
void excerpt_snapshot_waker(const struct excerpt *excerpt, const struct waker *waker,
			    bool id_is_current);
/* Writes the stack that a thread left its CPU with, unless that is 0. */
void excerpt_write_stack(const struct excerpt *excerpt, const struct thread *thread,
			 stack_id stack);
/* Writes a CPU's frequency or idle state. */
void excerpt_write_power(const struct excerpt *excerpt, enum event_kind kind, uint16_t cpu,
			 int32_t state);
/* Writes a loss on a CPU, since the thread that came to it is not the next to leave it. */
void excerpt_write_loss(const struct excerpt *excerpt, uint16_t cpu);
/* Returns the entry or the exit of an interrupt, at this time. */
struct event interrupt_event(struct interrupt interrupt, bool is_exit, ticks time, uint16_t cpu);
/* Returns callbacks that write the model's verdicts, which the excerpt's events cannot show. */
struct verdicts excerpt_verdicts(struct excerpt *excerpt);

/* start.c: what is so at the window's start. */

/* Writes it, and enters the window. */
void excerpt_begin(struct excerpt *excerpt);

/* end.c: what is open at the window's end, once later events have shown what it was. */

/* Leaves the window, unless that has been done. */
void excerpt_end(struct excerpt *excerpt);
/* Writes how a span that the end cuts turned out. It is the observer's on_span(). */
void excerpt_take_span(void *self, const struct span *span);
/* Picks out those spans. It is the observer's on_batch(). */
void excerpt_take_spans(void *self, const struct observer *observer,
			const struct span_batch *batch);

/* outside.c: what begins before the window, or ends after it. */

/* Makes a record that holds nothing. */
struct outside *outside_new(void);
/* Frees it. */
void outside_free(struct outside *outside);
/* Copies the event that the model has just taken. */
struct past_event past_event_of(const struct excerpt *excerpt, const struct event *event);
/* Writes an event that has its true time, which lies outside the window. */
void put_outside(const struct excerpt *excerpt, struct event event);
/* Takes any event but a marker before the window, after the model has. */
void outside_take_earlier(const struct excerpt *excerpt, const struct event *event);
/* Writes what is open or in force at the window's start. */
void outside_write_earlier(const struct excerpt *excerpt);
/* Writes the exit of a system call that the window's end cuts. */
void outside_write_return(const struct excerpt *excerpt, const struct span *call);

/* open_markers.c: a program's spans. */

/* Makes a record that has none open. */
struct open_markers *open_markers_new(void);
/* Frees it. */
void open_markers_free(struct open_markers *markers);
/* Takes any marker, after the model has, and writes it if the excerpt needs it. */
void open_markers_take(const struct excerpt *excerpt, const struct event *event);
/* Appends a struct past_event for each marker of a kept thread that may have begun an open span. */
void open_markers_list(const struct excerpt *excerpt, GArray *list);

/* events.c: what lies between. */

/* Writes an event with the named frames of a stack, less the `skipped` innermost. It may be 0. */
void put_with_stack(const struct excerpt *excerpt, struct event event, stack_id stack,
		    size_t skipped);

/* Gives the model a batch, and writes the events that are kept. */
void excerpt_take_events(struct excerpt *excerpt, const struct batch *batch);

/* Writes an untyped event. */
static inline void
put(const struct excerpt *excerpt, const struct event *event)
{
	struct event *copy =
		item_queue_add(excerpt->queue, sizeof(*copy) + item_size(event_size(event)));

	*copy = *event;
	if (G_UNLIKELY(event->payload))
		memcpy(copy + 1, event->payload, event_size(event));
}

/* Returns an event without its type and payload, or the name and process of its task. */
static inline struct event
bare_event(const struct event *event)
{
	struct event bare = *event;

	bare.type = NULL;
	bare.task_name = 0;
	bare.pid = PID_NONE;
	event_set_payload(&bare, NULL, 0);
	return bare;
}

/* Tells whether the excerpt has the interrupts that a CPU is in now. */
static inline bool
shows_interrupts(const struct excerpt *excerpt, uint16_t cpu)
{
	return selects_cpu(excerpt->selection, cpu) && !excerpt->sched->cpus[cpu].offline &&
	       !excerpt->sched->cpus[cpu].lost;
}

/* Tells whether it keeps a cgroup's limits. */
static inline bool
keeps_cgroup(const struct excerpt *excerpt, name_id path)
{
	return !excerpt->selection->threads || idmap_get(&excerpt->cgroups, path);
}

/* Tells whether the excerpt keeps a thread, which may be NULL. */
static inline bool
keeps(const struct excerpt *excerpt, const struct thread *thread)
{
	return thread && thread->index < excerpt->entry_count &&
	       excerpt->entries[thread->index].kept;
}

/* Tells whether it keeps a thread, and that is alive. */
static inline bool
is_living_and_kept(const struct excerpt *excerpt, const struct thread *thread)
{
	return keeps(excerpt, thread) && is_living(thread);
}

/* Tells whether it keeps a thread on this CPU. Idle time is kept only on selected CPUs. */
static inline bool
keeps_on(const struct excerpt *excerpt, const struct thread *thread, uint16_t cpu)
{
	return thread && keeps(excerpt, thread) &&
	       (!thread->idle || selects_cpu(excerpt->selection, cpu));
}

/*
 * Returns the name to write for a thread. One that dies gets its last name at once, since its id
 * may be reused before the end, where last names are written.
 */
static inline name_id
name_now(const struct excerpt *excerpt, const struct thread *thread)
{
	return thread->name && !thread->died && !thread->status.dies_at_switch_out
		       ? thread->name
		       : excerpt->entries[thread->index].last_name;
}
