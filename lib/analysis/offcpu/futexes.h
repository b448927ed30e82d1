/*
 * Finds the sleeps on futexes among system calls, and tells what each futex is used for. Only a
 * call that slept was contended; the others wake, or find the futex changed.
 */
#pragma once

#include "lib/analysis/offcpu/contender.h"
#include "lib/analysis/threads/syscall_names.h"
#include "lib/query/observer.h"

struct futexes {
	struct lock_users *users;
	struct syscall_names *syscalls;
	name_id futex, futex_time64, futex_wait, futex_waitv, futex_wake;
	bool any; /* some thread has slept on one */
};

/* Prepares to note each futex's use in `users`. */
void futexes_init(struct futexes *futexes, struct lock_users *users,
		  struct syscall_names *syscalls);
/* Takes a SPAN_SYSCALL. If it slept on a futex, sets the address and returns true. */
bool futexes_take_call(struct futexes *futexes, struct contender *contender,
		       const struct span *call, uint64_t *address);
/* Whether a span off the CPU lies in a call that has slept on a futex that is used as a lock. */
bool futexes_is_in_lock(const struct futexes *futexes, const struct contender *contender,
			const struct span *span);
/* Tells what a futex is used for, after the pass. `contenders` has one for each thread. */
enum lock_use futex_use(const struct lock_usage *usage, const GArray *contenders);

/* Takes a span off the CPU that lies in a system call. */
static inline void
add_time_in_call(struct contender *contender, const struct span *span)
{
	const ticks call = span->detail->syscall.since + 1;

	if (contender->slept_in_call != call && span->type != STATE_RUNNABLE) {
		contender->slept_in_call = call;
		contender->blocked_in_call = 0;
	}
	if (contender->slept_in_call == call)
		contender->blocked_in_call += range_length(span->seen);
}
