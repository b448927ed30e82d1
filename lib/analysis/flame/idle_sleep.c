#include "lib/analysis/flame/idle_sleep.h"

#include "lib/base/text.h"
#include "lib/symbols/symbolizer.h"

/* A program's own functions further out say nothing of how it waits. */
#define USER_FRAMES_JUDGED 6

enum verdict {
	UNJUDGED,
	BUSY,
	IDLE,
};

/* clang-format off */
static const char *const idle_causes[] = {
	"sleeping", "off", "stopped", "poll", "timer", "child", "signal", "terminal",
	"idle kernel thread", NULL,
};

static const char *const idle_kernel_functions[] = {
	"kthread", "inet_csk_accept", "unix_accept", "io_cqring_wait", "io_wq_worker",
	"binder_wait_for_work", "eventfd_read", "inotify_read", "do_msgrcv", "do_exit", NULL,
};

/* Either side of a condition, a semaphore or a join will do: libc often hides the sleeper's. */
static const char *const idle_user_functions[] = {
	"*pthread_cond_*", "*sem_*wait*", "sem_post", "__new_sem_post", "*pthread_*join*",
	"std::condition_variable*", "std::thread::join*", "*::Condvar::*", "*::Parker::*",
	"Parker::*", "runtime.notesleep", "runtime.notetsleep*", "gomp_*barrier_wait*", NULL,
};
/* clang-format on */

void
idle_judge_init(struct idle_judge *judge, const struct query *query)
{
	*judge = (struct idle_judge){ query, name_for("futex"), .stacks = g_byte_array_new() };
}

void
idle_judge_clear(struct idle_judge *judge)
{
	idmap_clear(&judge->causes, NULL);
	g_byte_array_unref(judge->stacks);
}

static bool
has_idle_frame(const struct query *query, stack_id stack)
{
	struct frame frames[MAX_FRAMES];
	const size_t count = stacks_frames(sched_stacks(query->sched), stack, frames);
	const size_t kernel = kernel_frame_count(frames, count);

	for (size_t i = 0; i < MIN(count, kernel + USER_FRAMES_JUDGED); i++) {
		const name_id name = symbolizer_function(query->info->symbolizer, &frames[i]);

		if (name &&
		    text_matches_any(i < kernel ? idle_kernel_functions : idle_user_functions,
				     name_text(name)))
			return true;
	}
	return false;
}

static bool
is_idle_stack(struct idle_judge *judge, stack_id stack)
{
	GByteArray *verdicts = judge->stacks;

	while (verdicts->len <= stack)
		g_byte_array_append(verdicts, &(const guint8){ UNJUDGED }, 1);
	if (verdicts->data[stack] == UNJUDGED)
		verdicts->data[stack] = has_idle_frame(judge->query, stack) ? IDLE : BUSY;
	return verdicts->data[stack] == IDLE;
}

static bool
is_idle_cause(struct idle_judge *judge, name_id cause)
{
	if (!idmap_get(&judge->causes, cause))
		idmap_set(&judge->causes, cause,
			  GUINT_TO_POINTER(g_strv_contains(idle_causes, name_text(cause)) ? IDLE
											  : BUSY));
	return GPOINTER_TO_UINT(idmap_get(&judge->causes, cause)) == IDLE;
}

bool
sleep_is_idle(struct idle_judge *judge, const struct profile_key *sleep, const struct waker *waker)
{
	if (sleep->state == STATE_BLOCKED)
		return false;
	if (is_idle_cause(judge, sleep->cause) || is_idle_stack(judge, sleep->stack))
		return true;
	/* An interrupt ends a futex's sleep only by its timeout. */
	return sleep->cause == judge->futex && waker &&
	       (waker->is_interrupt || is_idle_stack(judge, waker->stack));
}
