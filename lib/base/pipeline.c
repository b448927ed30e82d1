#include "lib/base/pipeline.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

#include "lib/base/cache.h"
#include "lib/base/signal_stack.h"
#include "lib/base/system.h"

/* A small task is over before another thread could help. */
#define JOBS_ALONE 4
/* A turn comes within tens of microseconds, sooner than a sleeping thread would wake. */
#define SPINS 4000
#define YIELDS 400
/* A worker runs what the main thread does, and musl would give it only 128 KiB. */
#define STACK_BYTES (8 * 1024 * 1024)

struct turn {
	_Alignas(CACHE_LINE) _Atomic uint64_t job;
};

struct pipeline {
	struct turn turns[PIPELINE_MAX_STAGES];
	struct turn next;
	_Atomic uint64_t last_job;
	atomic_uint sleepers;
	const struct pipeline_stage *stages;
	size_t count;
	void *self;
	pthread_mutex_t lock;
	pthread_cond_t changed;
};

struct worker {
	struct pipeline *pipeline;
	unsigned index;
	pthread_t thread;
	struct signal_stack *signal_stack;
};

static unsigned most_workers = PIPELINE_MAX_WORKERS;

void
pipeline_limit_workers(unsigned most)
{
	most_workers = most;
}

static bool
is_decided(struct pipeline *pipeline, const struct turn *turn, uint64_t job)
{
	return turn->job == job || job > pipeline->last_job;
}

static void
await_turn(struct pipeline *pipeline, const struct turn *turn, uint64_t job)
{
	for (unsigned i = 0; i < SPINS + YIELDS; i++) {
		if (is_decided(pipeline, turn, job))
			return;
		if (i >= SPINS)
			sched_yield();
	}
	pthread_mutex_lock(&pipeline->lock);
	pipeline->sleepers++;
	while (!is_decided(pipeline, turn, job))
		pthread_cond_wait(&pipeline->changed, &pipeline->lock);
	pipeline->sleepers--;
	pthread_mutex_unlock(&pipeline->lock);
}

static void
announce(struct pipeline *pipeline)
{
	if (pipeline->sleepers) {
		pthread_mutex_lock(&pipeline->lock);
		pthread_cond_broadcast(&pipeline->changed);
		pthread_mutex_unlock(&pipeline->lock);
	}
}

static void
end_after(struct pipeline *pipeline, uint64_t job)
{
	pthread_mutex_lock(&pipeline->lock);
	if (job < pipeline->last_job)
		pipeline->last_job = job;
	pthread_mutex_unlock(&pipeline->lock);
}

static bool
run_job(const struct worker *worker)
{
	struct pipeline *pipeline = worker->pipeline;
	const uint64_t job = pipeline->next.job++;

	for (size_t i = 0; i < pipeline->count; i++) {
		if (pipeline->stages[i].in_order)
			await_turn(pipeline, &pipeline->turns[i], job);
		if (job > pipeline->last_job)
			return false;
		if (!pipeline->stages[i].run(pipeline->self, worker->index))
			end_after(pipeline, job);
		if (pipeline->stages[i].in_order)
			pipeline->turns[i].job = job + 1;
		announce(pipeline);
	}
	return job < pipeline->last_job;
}

static void
run_jobs(const struct worker *worker)
{
	while (run_job(worker))
		continue;
}

static void *
worker_main(void *self)
{
	const struct worker *worker = self;

	signal_stack_enter(worker->signal_stack);
	run_jobs(worker);
	return NULL;
}

static bool
start_worker(struct worker *worker)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);

	const bool started = pthread_create(&worker->thread, &attributes, worker_main, worker) == 0;

	pthread_attr_destroy(&attributes);
	if (started)
		system_spread_thread(worker->thread);
	return started;
}

static unsigned
workers_wanted(void)
{
	const char *setting = g_getenv("EVTRANALYZE_THREADS");
	const uint64_t wanted = setting ? g_ascii_strtoull(setting, NULL, 10) : 0;

	return (unsigned)MIN(wanted ? wanted : system_cpu_count(), PIPELINE_MAX_WORKERS);
}

void
pipeline_run(const struct pipeline_stage *stages, size_t count, void *self)
{
	struct pipeline pipeline = {
		.last_job = UINT64_MAX,
		.stages = stages,
		.count = count,
		.self = self,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	struct worker workers[PIPELINE_MAX_WORKERS] = { { .pipeline = &pipeline } };
	g_autofree struct signal_stack *signal_stacks =
		g_new(struct signal_stack, PIPELINE_MAX_WORKERS);
	unsigned started = 1;

	g_assert(count <= PIPELINE_MAX_STAGES);
	for (unsigned job = 0; job < JOBS_ALONE; job++)
		if (!run_job(&workers[0]))
			return;
	for (const unsigned wanted = workers_wanted(); started < MIN(wanted, most_workers);
	     started++) {
		workers[started] = (struct worker){ .pipeline = &pipeline,
						    .index = started,
						    .signal_stack = &signal_stacks[started] };
		if (!start_worker(&workers[started]))
			break; /* fewer workers only take longer */
	}
	run_jobs(&workers[0]);
	while (--started)
		pthread_join(workers[started].thread, NULL);
}
