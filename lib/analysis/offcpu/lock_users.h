/*
 * Who waits for each lock and who releases it, and so what a futex is used for.
 *
 * A thread that slept for a mutex cannot know whether others still do, so it enters the kernel
 * again when it unlocks; with priority inheritance the kernel makes it do so. A futex is therefore
 * a lock if its waiters go on to release it. Those of a condition leave that to other threads.
 */
#pragma once

#include "lib/sched/sched.h"

#define LOCK_THREADS 8

enum lock_use {
	USE_UNKNOWN,
	USE_LOCK,
	USE_CONDITION, /* a semaphore, a condition variable, a barrier or a timeout */
	USE_JOIN,      /* a thread's exit ended the wait */
};

/* The threads with the most time, the first with most. If there were more, that is approximate. */
struct lock_threads {
	const struct thread *threads[LOCK_THREADS];
	ticks weights[LOCK_THREADS];
	uint8_t count;
	bool has_more;
};

struct lock_id {
	uint64_t address;
	uint32_t key; /* tells apart locks that have one address */
};

struct lock_usage {
	struct lock_id id;
	const char *kind; /* as in the table */
	/* These are of the selected waits. */
	uint64_t count;
	ticks total;
	struct range longest;
	const struct thread *longest_waiter;
	stack_id stack;	      /* of the longest wait that slept */
	const char *function; /* of the program itself, in that stack; locks_contended() sets it */
	struct lock_threads waiters, releasers;
	/* These are of a futex, in the whole trace. */
	uint64_t sleeps, releases_by_waiters;
	const struct thread *last_waker;
	ticks last_woken;
};

/* A zeroed struct is empty. Among very many locks, it forgets those that were waited for least. */
struct lock_users {
	GHashTable *locks; /* a set of struct lock_usage */
};

/* Returns a lock's usage, or NULL. */
struct lock_usage *lock_users_find(const struct lock_users *users, struct lock_id id);
/* Finds or adds a lock's usage, which is good until the next call. */
struct lock_usage *lock_users_get(struct lock_users *users, struct lock_id id);
/* Returns a new array of all the usages, with the most time waited first. */
GPtrArray *lock_users_sorted(const struct lock_users *users);
/* Forgets every lock. */
void lock_users_clear(struct lock_users *users);

/* Adds time to a thread's, unless the thread is NULL. */
void lock_threads_add(struct lock_threads *list, const struct thread *thread, ticks time);
/* Whether a futex's waiters release it. */
bool futex_is_lock(const struct lock_usage *usage);
