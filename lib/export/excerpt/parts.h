/* What the two files that make an excerpt share. Everyone else uses excerpt.h. */
#pragma once

#include "lib/export/excerpt/excerpt.h"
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
	bool held;	     /* by a CPU, at the start */
	bool succeeded, ran; /* at the end */
};

/* The last cpu_frequency of a CPU before the window. */
struct frequency_entry {
	ticks since;
	int32_t khz; /* 0 if there is none */
};

struct excerpt {
	struct pass pass;
	struct sched *sched;
	const struct selection *selection;
	struct range extent; /* of the whole trace */
	void (*write)(void *self, const struct event *);
	void *self;
	enum stage stage;
	ticks now;
	struct thread_entry *entries;
	size_t entry_count;
	struct frequency_entry *frequencies; /* for each of MAX_CPUS */
	name_id words[SNAP_NOTHING_KNOWN];
};

/* excerpt.c: the snapshots at either end. */

/* Writes the snapshots of the window's start. */
void excerpt_begin(struct excerpt *excerpt);
/* Writes those of its end, unless that has been done. */
void excerpt_end(struct excerpt *excerpt);
/* Writes one snapshot. The thread may be NULL. */
void excerpt_snapshot(const struct excerpt *excerpt, enum snapshot_word snap,
		      const struct thread *thread, uint16_t cpu, ticks time, int32_t details);
/* Writes a thread's name and process. */
void excerpt_snapshot_name(struct excerpt *excerpt, const struct thread *thread, name_id name);
/* Writes a loss on a CPU, since the thread that came to it is not the next to leave it. */
void excerpt_write_loss(const struct excerpt *excerpt, uint16_t cpu);

/* events.c: what lies between. */

/* Gives the model a batch, and writes the events that are kept. It is the pass's take(). */
bool excerpt_take_batch(struct pass *pass, struct batch *batch, const struct extent *extent,
			unsigned worker);

/* Writes an event. */
static inline void
put(const struct excerpt *excerpt, const struct event *event)
{
	excerpt->write(excerpt->self, event);
}

/* Tells whether the excerpt keeps a thread, which may be NULL. */
static inline bool
keeps(const struct excerpt *excerpt, const struct thread *thread)
{
	return thread && thread->index < excerpt->entry_count &&
	       excerpt->entries[thread->index].kept;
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
