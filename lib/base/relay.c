#include "lib/base/relay.h"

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

struct relay {
	struct turn turns[RELAY_MAX_STAGES];
	struct turn next;
	_Atomic uint64_t last_lap;
	atomic_uint sleepers;
	const struct relay_stage *stages;
	size_t count;
	void *self;
	cpu_set_t allowed;
	pthread_mutex_t lock;
	pthread_cond_t changed;
};

struct lane {
	struct relay *relay;
	unsigned index;
	pthread_t thread;
	struct signal_stack *signal_stack;
};

static _Thread_local unsigned own_lane;

unsigned
relay_lane(void)
{
	return own_lane;
}

static bool
is_decided(struct relay *relay, const struct turn *turn, uint64_t lap)
{
	return turn->lap == lap || lap > relay->last_lap;
}

static void
await_turn(struct relay *relay, const struct turn *turn, uint64_t lap)
{
	for (unsigned i = 0; i < SPINS + YIELDS; i++) {
		if (is_decided(relay, turn, lap))
			return;
		if (i >= SPINS)
			sched_yield();
	}
	pthread_mutex_lock(&relay->lock);
	relay->sleepers++;
	while (!is_decided(relay, turn, lap))
		pthread_cond_wait(&relay->changed, &relay->lock);
	relay->sleepers--;
	pthread_mutex_unlock(&relay->lock);
}

static void
announce(struct relay *relay)
{
	if (relay->sleepers) {
		pthread_mutex_lock(&relay->lock);
		pthread_cond_broadcast(&relay->changed);
		pthread_mutex_unlock(&relay->lock);
	}
}

static void
end_after(struct relay *relay, uint64_t lap)
{
	pthread_mutex_lock(&relay->lock);
	if (lap < relay->last_lap)
		relay->last_lap = lap;
	pthread_mutex_unlock(&relay->lock);
}

static bool
run_lap(const struct lane *lane)
{
	struct relay *relay = lane->relay;
	const uint64_t lap = relay->next.lap++;

	for (size_t i = 0; i < relay->count; i++) {
		if (relay->stages[i].in_order)
			await_turn(relay, &relay->turns[i], lap);
		if (lap > relay->last_lap)
			return false;
		if (!relay->stages[i].run(relay->self, lane->index))
			end_after(relay, lap);
		if (relay->stages[i].in_order)
			relay->turns[i].lap = lap + 1;
		announce(relay);
	}
	return lap < relay->last_lap;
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
	sched_setaffinity(0, sizeof(lane->relay->allowed), &lane->relay->allowed);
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
	cpu_set_t others = lane->relay->allowed;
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
lanes_wanted(struct relay *relay)
{
	const char *setting = g_getenv("EVTRANALYZE_THREADS");
	const uint64_t wanted = setting ? g_ascii_strtoull(setting, NULL, 10) : 0;
	const bool counted = sched_getaffinity(0, sizeof(relay->allowed), &relay->allowed) == 0;

	if (wanted)
		return (unsigned)MIN(wanted, RELAY_MAX_LANES);
	return counted ? (unsigned)MIN(CPU_COUNT(&relay->allowed), RELAY_MAX_LANES)
		       : RELAY_MAX_LANES;
}

void
relay_run(const struct relay_stage *stages, size_t count, void *self)
{
	struct relay relay = {
		.last_lap = UINT64_MAX,
		.stages = stages,
		.count = count,
		.self = self,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	struct lane lanes[RELAY_MAX_LANES] = { { .relay = &relay } };
	g_autofree struct signal_stack *signal_stacks = g_new(struct signal_stack, RELAY_MAX_LANES);
	unsigned started = 1;

	g_assert(count <= RELAY_MAX_STAGES);
	for (unsigned lap = 0; lap < LAPS_ALONE; lap++)
		if (!run_lap(&lanes[0]))
			return;
	for (const unsigned wanted = lanes_wanted(&relay); started < wanted; started++) {
		lanes[started] = (struct lane){ .relay = &relay,
						.index = started,
						.signal_stack = &signal_stacks[started] };
		if (!start_lane(&lanes[started]))
			break; /* fewer lanes only take longer */
	}
	run_laps(&lanes[0]);
	while (--started)
		pthread_join(lanes[started].thread, NULL);
}
