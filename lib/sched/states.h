/* The changes of state that scheduler events bring about. */
#pragma once

#include "lib/sched/model.h"

static inline bool
thread_runs_on(const struct thread *thread, uint16_t cpu)
{
	return thread->progress.state == STATE_RUNNING && thread->progress.cpu == cpu;
}

/* The thread is not where it was believed to be. */
void thread_doubt(struct sched *sched, struct thread *thread);
void thread_begin_wait(struct sched *sched, struct thread *thread, ticks woken);
void thread_leave(struct sched *sched, struct thread *thread, enum prev_state reason, uint16_t cpu,
		  ticks now);
/* `leaving` and `coming` are NULL where they are not known. Reports the slice, and its thread. */
void cpu_hand_over(struct sched *sched, uint16_t number, struct thread *leaving,
		   enum prev_state reason, struct thread *coming, ticks now);
/* The same where nothing is in doubt: `leaving` has run there since it came, and lives on. */
void cpu_pass_on(struct sched *sched, uint16_t number, struct thread *leaving,
		 enum prev_state reason, struct thread *coming, ticks now);
/* The same for a reason that lies outside the thread's own events. */
void thread_doubt_aloud(struct sched *sched, struct thread *thread);
/* Makes the CPU's open slice unknown, for such a reason. */
void cpu_doubt_aloud(struct sched *sched, uint16_t number);
/* Takes it that the thread has run on a CPU that has had no switch, from `since` on. */
void cpu_assume_running(struct sched *sched, uint16_t number, struct thread *thread, ticks since);

/* Whether the thread is believed to be runnable, and not running. */
static inline bool
thread_is_queued(const struct thread *thread)
{
	return thread->progress.state == STATE_RUNNABLE || thread->progress.wake == WAKE_BEGUN;
}

/* When a queued thread came to its present run queue. */
static inline ticks
thread_queued_since(const struct thread *thread)
{
	const GArray *moves = thread->migrations;

	if (moves)
		return g_array_index(moves, struct migration, moves->len - 1).time;
	return thread->progress.wake == WAKE_BEGUN ? thread->progress.woken
						   : thread->progress.since;
}
