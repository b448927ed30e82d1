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
void thread_leave(struct sched *sched, struct thread *thread, enum leave_reason reason,
		  uint16_t cpu, ticks now);
/* `leaving` and `coming` are NULL where they are not known. Reports the slice, and its thread. */
void cpu_hand_over(struct sched *sched, uint16_t number, struct thread *leaving,
		   enum leave_reason reason, struct thread *coming, ticks now);
/* The same where nothing is in doubt: `leaving` has run there since it came, and lives on. */
void cpu_pass_on(struct sched *sched, uint16_t number, struct thread *leaving,
		 enum leave_reason reason, struct thread *coming, ticks now);
void note_gap(struct sched *sched, ticks begin, ticks end);
