/* What locks.c and futexes.c keep for each thread. */
#pragma once

#include "lib/analysis/offcpu/lock_users.h"

/* A thread may sleep on a second futex before it releases the first. */
#define FUTEXES_REMEMBERED 2

enum lock_kind {
	SPINLOCK,
	RWLOCK,
	MUTEX,
	RWSEM,
	RT_MUTEX,
	PERCPU_RWSEM,
	SEMAPHORE,
	WAIT_CHANNEL,
	FUTEX
};

struct contender {
	size_t depth;	     /* of its open contentions */
	ticks slept_in_call; /* when the system call began in which it last slept, plus 1 */
	ticks blocked_in_call;
	ticks slept; /* when it last did, with `stack` */
	stack_id stack;
	const struct thread *waker; /* the last; NULL if that was no thread */
	ticks woken;
	ticks returned;			       /* from its last system call */
	uint64_t slept_on[FUTEXES_REMEMBERED]; /* and has not released since; the latest first */
};

/* Returns the id of a lock that a thread waits for. */
static inline struct lock_id
lock_id_of(const struct thread *thread, enum lock_kind kind, uint64_t address)
{
	/* A futex's address means something only within its process. */
	const uint32_t process = kind == FUTEX ? (uint32_t)(thread->pid + 1) : 0;

	return (struct lock_id){ address, process << 4 | kind };
}

/* Returns the thread that last woke this one, if that was at or after `since`; or else NULL. */
static inline const struct thread *
waker_since(const struct contender *contender, ticks since)
{
	return contender->woken >= since ? contender->waker : NULL;
}
