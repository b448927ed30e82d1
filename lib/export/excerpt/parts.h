/* What the two files that make an excerpt share. Everyone else uses excerpt.h. */
#pragma once

#include "lib/export/excerpt/excerpt.h"
#include "lib/sched/snapshot.h"

enum stage {
	BEFORE,
	INSIDE,
	AFTER,
};

/* Of a thread. The model's own name and pid change as the pass goes on. */
struct record {
	name_id last_name, told_name;
	int32_t pid;
	bool listed, kept, told;
	bool held;	     /* by a CPU, at the start */
	bool succeeded, ran; /* at the end */
};

struct excerpt {
	struct sched *sched;
	struct excerpt_plan plan;
	enum stage stage;
	ticks now;
	struct record *records;
	size_t record_count;
	name_id words[SNAP_NOTHING_KNOWN];
};

/* excerpt.c: the statements at either end. */

void excerpt_begin(struct excerpt *excerpt);
void excerpt_state(const struct excerpt *excerpt, enum statement snap, const struct thread *thread,
		   uint16_t cpu, ticks time, int32_t details);
void excerpt_state_name(struct excerpt *excerpt, const struct thread *thread, name_id name);
/* Whoever came to the CPU is not the one that leaves it next. */
void excerpt_doubt(const struct excerpt *excerpt, uint16_t cpu);

static inline void
put(const struct excerpt *excerpt, const struct event *event)
{
	excerpt->plan.write(excerpt->plan.self, event);
}

static inline bool
keeps(const struct excerpt *excerpt, const struct thread *thread)
{
	return thread && thread->index < excerpt->record_count &&
	       excerpt->records[thread->index].kept;
}

/* Idle time is kept only where all of a CPU's time is. */
static inline bool
keeps_on(const struct excerpt *excerpt, const struct thread *thread, uint16_t cpu)
{
	return thread && keeps(excerpt, thread) &&
	       (!thread->idle || cpu_is_selected(excerpt->sched, cpu));
}

/* One that dies may pass its id on before the end, when last names are stated. */
static inline name_id
name_now(const struct excerpt *excerpt, const struct thread *thread)
{
	return thread->name && !thread->died && !thread->progress.doomed
		       ? thread->name
		       : excerpt->records[thread->index].last_name;
}
