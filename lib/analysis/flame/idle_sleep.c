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
idle_sleep_cache_init(struct idle_sleep_cache *cache, const struct query *query)
{
	*cache =
		(struct idle_sleep_cache){ query, name_for("futex"), .stacks = g_byte_array_new() };
}

void
idle_sleep_cache_clear(struct idle_sleep_cache *cache)
{
	idmap_clear(&cache->causes, NULL);
	g_byte_array_unref(cache->stacks);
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
is_idle_stack(struct idle_sleep_cache *cache, stack_id stack)
{
	GByteArray *verdicts = cache->stacks;

	while (verdicts->len <= stack)
		g_byte_array_append(verdicts, &(const guint8){ UNJUDGED }, 1);
	if (verdicts->data[stack] == UNJUDGED)
		verdicts->data[stack] = has_idle_frame(cache->query, stack) ? IDLE : BUSY;
	return verdicts->data[stack] == IDLE;
}

static bool
is_idle_cause(struct idle_sleep_cache *cache, name_id cause)
{
	if (!idmap_get(&cache->causes, cause))
		idmap_set(&cache->causes, cause,
			  GUINT_TO_POINTER(g_strv_contains(idle_causes, name_text(cause)) ? IDLE
											  : BUSY));
	return GPOINTER_TO_UINT(idmap_get(&cache->causes, cause)) == IDLE;
}

bool
sleep_is_idle(struct idle_sleep_cache *cache, const struct profile_key *sleep,
	      const struct waker *waker)
{
	if (sleep->state == STATE_BLOCKED)
		return false;
	if (is_idle_cause(cache, sleep->cause) || is_idle_stack(cache, sleep->stack))
		return true;
	/* An interrupt ends a futex's sleep only by its timeout. */
	return sleep->cause == cache->futex && waker &&
	       (waker->is_interrupt || is_idle_stack(cache, waker->stack));
}
