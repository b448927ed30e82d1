/* A thread is an id and one life. Every pass meets the same lives, and finds the same objects. */
#include "lib/sched/model.h"

#define FRESH_PROGRESS ((struct thread_progress){ .cpu = CPU_NONE, .runqueue = CPU_NONE })

#define HOT_BYTES offsetof(struct thread, waker)
#define EVENTS_TO_REPAY_WARMING 16 /* for each thread */
/* Fewer threads than this leave their map in the cache. */
#define MANY_THREADS 2000

static struct thread *
thread_new(struct sched *sched, task_id id)
{
	struct thread *thread = g_new0(struct thread, 1);

	thread->id = id;
	thread->index = sched->threads->len;
	thread->pid = PID_NONE;
	thread->selected = true;
	thread->progress = FRESH_PROGRESS;
	thread->idle = id == TASK_IDLE || idmap_get(&sched->declared_idle, id);
	thread->heard = heard_states(sched, thread);
	sched->idle_count += thread->idle;
	g_ptr_array_add(sched->threads, thread);
	return thread;
}

static name_id
idle_name(uint16_t cpu)
{
	g_autofree char *name =
		cpu == CPU_NONE ? g_strdup("swapper") : g_strdup_printf("swapper/%u", cpu);

	return name_intern(name, strlen(name));
}

G_GNUC_NO_INLINE struct thread *
lives_first(struct sched *sched, task_id id, uint16_t cpu)
{
	if (id == TASK_NONE)
		return NULL;

	struct thread *thread = thread_new(sched, id);

	if (id == TASK_IDLE)
		thread->name = idle_name(cpu);
	else
		g_ptr_array_add(sched->first_lives, thread);
	idmap_set(&sched->lives, lives_key(id, cpu), thread);
	return thread;
}

G_GNUC_NO_INLINE struct thread *
lives_next(struct sched *sched, struct thread *dead)
{
	dead->succeeded = true;
	if (!dead->next_life)
		dead->next_life = thread_new(sched, dead->id);
	idmap_set(&sched->lives, dead->id, dead->next_life);
	return dead->next_life;
}

void
lives_rewind(struct sched *sched)
{
	for (size_t i = 0; i < sched->threads->len; i++) {
		struct thread *thread = sched_thread(sched, i);

		if (thread->id != TASK_IDLE)
			thread->name = 0;
		runqueue_forget(thread);
		interrupts_forget(sched, thread);
		thread->kernel_since = 0;
		thread->progress = FRESH_PROGRESS;
		thread->totals = (struct thread_totals){ 0 };
		thread->syscall = (struct syscall){ 0 };
		thread->died = thread->succeeded = false;
		thread->heard = heard_states(sched, thread);
	}
	for (size_t i = 0; i < sched->first_lives->len; i++) {
		struct thread *thread = g_ptr_array_index(sched->first_lives, i);

		idmap_set(&sched->lives, thread->id, thread);
	}
}

void
lives_forget(struct sched *sched)
{
	for (size_t i = 0; i < sched->threads->len; i++) {
		runqueue_forget(sched_thread(sched, i));
		interrupts_forget(sched, sched_thread(sched, i));
	}
	g_ptr_array_set_size(sched->threads, 0);
	g_ptr_array_set_size(sched->first_lives, 0);
	idmap_clear(&sched->lives, NULL);
	sched->idle_count = 0;
}

void
lives_warm(struct sched *sched, size_t events)
{
	sched->lives_are_warm = sched->threads->len <= events / EVENTS_TO_REPAY_WARMING;
	for (size_t i = 0; sched->lives_are_warm && i < sched->threads->len; i++)
		cache_claim(sched_thread(sched, i), HOT_BYTES);
}

/* Each lookup would wait for the cache twice in turn; here they all wait at once. */
G_GNUC_NO_INLINE void
lives_look_ahead(struct sched *sched, struct event *const *events, size_t count)
{
	const struct idmap lives = sched->lives;
	struct thread **hints = sched->hints;

	for (size_t i = 0; sched->threads->len >= MANY_THREADS && i < count; i++)
		__builtin_prefetch(idmap_home(&lives, events[i]->other));
	for (size_t i = 0; i < count; i++)
		hints[i] = lives.count
				   ? idmap_peek(&lives, lives_key(events[i]->other, events[i]->cpu))
				   : NULL;
	for (size_t i = 0; !sched->lives_are_warm && i < count; i++)
		for (size_t offset = 0; hints[i] && offset <= HOT_BYTES; offset += CACHE_LINE)
			__builtin_prefetch((const char *)hints[i] + offset, 1);
}

size_t
sched_thread_count(const struct sched *sched)
{
	return sched->threads->len;
}

struct thread *
sched_thread(const struct sched *sched, size_t index)
{
	return g_ptr_array_index(sched->threads, index);
}

bool
thread_is_listed(const struct thread *thread)
{
	const struct thread_totals *totals = &thread->totals;
	uint64_t any = totals->open_wait | totals->switches_in;

	for (size_t state = STATE_UNKNOWN; state < LIVE_STATES; state++)
		any |= totals->time[state];
	for (size_t departure = 0; departure < DEPARTURES; departure++)
		any |= totals->switches_out[departure];
	return any && thread->selected && !thread->idle;
}
