#include "lib/base/pipeline.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

#include "lib/base/cache.h"
#include "lib/base/signal_stack.h"

/* A small job is over before another thread could help. */
#define LAPS_ALONE 4
/* A turn comes within tens of microseconds, sooner than a sleeping thread would wake. */
#define SPINS 4000
#define YIELDS 400

struct turn {
	_Alignas(CACHE_LINE) _Atomic uint64_t lap;
};

struct pipeline {
	struct turn turns[PIPELINE_MAX_STAGES];
	struct turn next;
	_Atomic uint64_t last_lap;
	atomic_uint sleepers;
	const struct pipeline_stage *stages;
	size_t count;
	void *self;
	cpu_set_t allowed;
	pthread_mutex_t lock;
	pthread_cond_t changed;
};

struct lane {
	struct pipeline *pipeline;
	unsigned index;
	pthread_t thread;
	struct signal_stack *signal_stack;
};

static _Thread_local unsigned own_lane;

unsigned
pipeline_worker(void)
{
	return own_lane;
}

static bool
is_decided(struct pipeline *pipeline, const struct turn *turn, uint64_t lap)
{
	return turn->lap == lap || lap > pipeline->last_lap;
}

static void
await_turn(struct pipeline *pipeline, const struct turn *turn, uint64_t lap)
{
	for (unsigned i = 0; i < SPINS + YIELDS; i++) {
		if (is_decided(pipeline, turn, lap))
			return;
		if (i >= SPINS)
			sched_yield();
	}
	pthread_mutex_lock(&pipeline->lock);
	pipeline->sleepers++;
	while (!is_decided(pipeline, turn, lap))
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
end_after(struct pipeline *pipeline, uint64_t lap)
{
	pthread_mutex_lock(&pipeline->lock);
	if (lap < pipeline->last_lap)
		pipeline->last_lap = lap;
	pthread_mutex_unlock(&pipeline->lock);
}

static bool
run_lap(const struct lane *lane)
{
	struct pipeline *pipeline = lane->pipeline;
	const uint64_t lap = pipeline->next.lap++;

	for (size_t i = 0; i < pipeline->count; i++) {
		if (pipeline->stages[i].in_order)
			await_turn(pipeline, &pipeline->turns[i], lap);
		if (lap > pipeline->last_lap)
			return false;
		if (!pipeline->stages[i].run(pipeline->self, lane->index))
			end_after(pipeline, lap);
		if (pipeline->stages[i].in_order)
			pipeline->turns[i].lap = lap + 1;
		announce(pipeline);
	}
	return lap < pipeline->last_lap;
}

static void
run_laps(const struct lane *lane)
{
	while (run_lap(lane))
		continue;
}

static void *
lane_main(void *self)
{
	const struct lane *lane = self;

	own_lane = lane->index;
	signal_stack_enter(lane->signal_stack);
	sched_setaffinity(0, sizeof(lane->pipeline->allowed), &lane->pipeline->allowed);
	run_laps(lane);
	return NULL;
}

/*
 * The lane starts on another CPU, and is then free to move. Left to itself, Linux may keep two
 * threads that take turns on one CPU for the whole of a short job.
 */
static bool
start_lane(struct lane *lane)
{
	cpu_set_t others = lane->pipeline->allowed;
	const int here = sched_getcpu();
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	if (here >= 0 && CPU_COUNT(&others) > 1) {
		CPU_CLR((size_t)here, &others);
		pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);
	}

	const bool started = pthread_create(&lane->thread, &attributes, lane_main, lane) == 0;

	pthread_attr_destroy(&attributes);
	return started;
}

static unsigned
lanes_wanted(struct pipeline *pipeline)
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
		.last_lap = UINT64_MAX,
		.stages = stages,
		.count = count,
		.self = self,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	struct lane lanes[PIPELINE_MAX_WORKERS] = { { .pipeline = &pipeline } };
	g_autofree struct signal_stack *signal_stacks =
		g_new(struct signal_stack, PIPELINE_MAX_WORKERS);
	unsigned started = 1;

	g_assert(count <= PIPELINE_MAX_STAGES);
	for (unsigned lap = 0; lap < LAPS_ALONE; lap++)
		if (!run_lap(&lanes[0]))
			return;
	for (const unsigned wanted = lanes_wanted(&pipeline); started < wanted; started++) {
		lanes[started] = (struct lane){ .pipeline = &pipeline,
						.index = started,
						.signal_stack = &signal_stacks[started] };
		if (!start_lane(&lanes[started]))
			break; /* fewer lanes only take longer */
	}
	run_laps(&lanes[0]);
	while (--started)
		pthread_join(lanes[started].thread, NULL);
}
