#include "lib/base/pipeline.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

#include "lib/base/cache.h"
#include "lib/base/signal_stack.h"

/* A small task is over before another thread could help. */
#define JOBS_ALONE 4
/* A turn comes within tens of microseconds, sooner than a sleeping thread would wake. */
#define SPINS 4000
#define YIELDS 400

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
	cpu_set_t allowed;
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
	sched_setaffinity(0, sizeof(worker->pipeline->allowed), &worker->pipeline->allowed);
	run_jobs(worker);
	return NULL;
}

/*
 * Starts a worker on another CPU, from which it is free to move. Otherwise Linux may keep two
 * threads that take turns on one CPU for the whole of a short run.
 */
static bool
start_worker(struct worker *worker)
{
	cpu_set_t others = worker->pipeline->allowed;
	const int here = sched_getcpu();
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	if (here >= 0 && CPU_COUNT(&others) > 1) {
		CPU_CLR((size_t)here, &others);
		pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);
	}

	const bool started = pthread_create(&worker->thread, &attributes, worker_main, worker) == 0;

	pthread_attr_destroy(&attributes);
	return started;
}

static unsigned
workers_wanted(struct pipeline *pipeline)
{
	const char *setting = g_getenv("EVTRANALYZE_THREADS");
	const uint64_t wanted = setting ? g_ascii_strtoull(setting, NULL, 10) : 0;
	const bool counted =
		sched_getaffinity(0, sizeof(pipeline->allowed), &pipeline->allowed) == 0;

	if (wanted)
		return (unsigned)MIN(wanted, PIPELINE_MAX_WORKERS);
	return counted ? (unsigned)MIN(CPU_COUNT(&pipeline->allowed), PIPELINE_MAX_WORKERS)
		       : PIPELINE_MAX_WORKERS;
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
	for (const unsigned wanted = workers_wanted(&pipeline); started < MIN(wanted, most_workers);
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
