#include "lib/analysis/offcpu/futexes.h"

#include <string.h>

void
futexes_init(struct futexes *futexes, struct lock_users *users, struct syscall_names *syscalls)
{
	*futexes = (struct futexes){
		.users = users,
		.syscalls = syscalls,
		.futex = name_for("futex"),
		.futex_time64 = name_for("futex_time64"),
		.futex_wait = name_for("futex_wait"),
		.futex_waitv = name_for("futex_waitv"),
		.futex_wake = name_for("futex_wake"),
	};
}

static bool
waits_or_wakes(const struct futexes *futexes, name_id call)
{
	return call == futexes->futex || call == futexes->futex_time64;
}

static void
take_sleep(struct futexes *futexes, struct contender *contender, const struct span *call,
	   uint64_t address)
{
	struct lock_usage *usage =
		lock_users_get(futexes->users, lock_id_of(call->thread, FUTEX, address));

	/* A timeout or a signal released nothing. */
	if (call->detail->of.result < 0)
		contender->waker = NULL;
	usage->sleeps++;
	usage->last_waker = waker_since(contender, call->detail->syscall.since);
	usage->last_woken = contender->woken;
	if (contender->slept_on[0] != address) {
		memmove(contender->slept_on + 1, contender->slept_on,
			sizeof(contender->slept_on) - sizeof(address));
		contender->slept_on[0] = address;
	}
	futexes->any = true;
}

/* A call that fails found the futex changed, and one that wakes several is no unlock. */
static void
take_wake(const struct futexes *futexes, struct contender *contender, const struct span *call)
{
	const uint64_t address = call->detail->syscall.first_argument;
	uint64_t *slept_on = contender->slept_on;

	if (call->detail->of.result != 0 && call->detail->of.result != 1)
		return;
	for (size_t i = 0; i < FUTEXES_REMEMBERED; i++) {
		if (slept_on[i] != address)
			continue;

		struct lock_usage *usage =
			lock_users_find(futexes->users, lock_id_of(call->thread, FUTEX, address));

		if (usage)
			usage->releases_by_waiters++;
		memmove(slept_on + i, slept_on + i + 1,
			(FUTEXES_REMEMBERED - 1 - i) * sizeof(address));
		slept_on[FUTEXES_REMEMBERED - 1] = 0;
		return;
	}
}

bool
futexes_take_call(struct futexes *futexes, struct contender *contender, const struct span *call,
		  uint64_t *address)
{
	const struct syscall *syscall = &call->detail->syscall;
	const bool slept = contender->slept_in_call == syscall->since + 1;

	contender->returned = call->whole.end;
	if (!slept && !contender->slept_on[0])
		return false;

	const name_id name = syscall_name(futexes->syscalls, syscall);
	const bool is_either = waits_or_wakes(futexes, name);

	if (slept && (is_either || name == futexes->futex_wait || name == futexes->futex_waitv)) {
		/* futex_waitv is given a list, and the trace does not show the futexes on it. */
		*address = name == futexes->futex_waitv ? TASK_NONE : syscall->first_argument;
		take_sleep(futexes, contender, call, *address);
		return true;
	}
	if (is_either || name == futexes->futex_wake)
		take_wake(futexes, contender, call);
	return false;
}

bool
futexes_is_in_lock(const struct futexes *futexes, const struct contender *contender,
		   const struct span *span)
{
	const struct syscall *call = &span->detail->syscall;

	if (!futexes->any || !call->active || contender->slept_in_call != call->since + 1)
		return false;

	const name_id name = syscall_name(futexes->syscalls, call);
	const struct lock_usage *usage = lock_users_find(
		futexes->users, lock_id_of(span->thread, FUTEX, call->first_argument));

	return (waits_or_wakes(futexes, name) || name == futexes->futex_wait) && usage &&
	       futex_is_lock(usage);
}

/* The kernel wakes a joiner from within the exit, which is a call that never returns. */
static bool
was_woken_by_exit(const struct lock_usage *usage, const GArray *contenders)
{
	const struct thread *waker = usage->last_waker;

	return waker && (waker->died || waker->status.exiting) &&
	       (waker->index >= contenders->len ||
		g_array_index(contenders, struct contender, waker->index).returned <
			usage->last_woken);
}

enum lock_use
futex_use(const struct lock_usage *usage, const GArray *contenders)
{
	if (usage->id.address == TASK_NONE)
		return USE_UNKNOWN;
	if (futex_is_lock(usage))
		return USE_LOCK;
	if (was_woken_by_exit(usage, contenders))
		return USE_JOIN;
	/* The trace may have ended before a single waiter could release it. */
	return usage->sleeps > 1 ? USE_CONDITION : USE_UNKNOWN;
}
