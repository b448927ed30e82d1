#include "lib/record/meters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LARGEST_RING (512 * 1024)
#define ALL_RINGS_MEMORY (4 * 1024 * 1024)

bool
meters_init(struct meters *meters, const struct plan *plan, size_t cpus, GError **err)
{
	const size_t share = ALL_RINGS_MEMORY / (MAX(plan->count, 1) * cpus);
	const size_t size = MIN((size_t)1 << (g_bit_storage(share) - 1), LARGEST_RING);

	*meters = (struct meters){ .plan = plan };
	for (size_t i = 0; i < plan->count; i++)
		if (plan->counters[i].source == SOURCE_SOFTWARE &&
		    !cpu_rings_open(&meters->samples[i], cpus, size, false, err))
			return false;
	return true;
}

void
meters_clear(struct meters *meters)
{
	for (size_t i = 0; i < G_N_ELEMENTS(meters->samples); i++)
		cpu_rings_clear(&meters->samples[i]);
}

bool
meters_attach(struct meters *meters, pid_t tid, bool at_exec, GError **err)
{
	for (size_t i = 0; i < meters->plan->count; i++) {
		struct perf_event_attr attr = meters->plan->counters[i].attr;

		attr.sample_period = 1;
		attr.inherit = true;
		attr.disabled = attr.enable_on_exec = at_exec;
		if (!cpu_rings_attach(&meters->samples[i], &attr, tid, err))
			return false;
	}
	return true;
}

static int
open_counter(const struct meters *meters, const struct planned_counter *counter, pid_t tid,
	     bool at_exec)
{
	const bool has_turn = counter->turn == EVERY_TURN || counter->turn == meters->turn;
	struct perf_event_attr attr = counter->attr;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = at_exec || !has_turn;
	attr.enable_on_exec = at_exec && has_turn;
	return perf_open(&attr, tid, ANY_CPU);
}

int *
meters_open(const struct meters *meters, pid_t tid, bool at_exec)
{
	const struct plan *plan = meters->plan;
	int *fds = g_new(int, plan->count);

	for (size_t i = 0; i < plan->count; i++)
		fds[i] = -1;
	for (size_t i = 0; i < plan->count; i++) {
		if (plan_is_kernels(plan, i) &&
		    (fds[i] = open_counter(meters, &plan->counters[i], tid, at_exec)) < 0) {
			const int cause = errno;

			meters_close(meters, fds);
			errno = cause;
			return NULL;
		}
	}
	return fds;
}

void
meters_close(const struct meters *meters, int *fds)
{
	for (size_t i = 0; fds && i < meters->plan->count; i++)
		if (fds[i] >= 0)
			close(fds[i]);
	g_free(fds);
}

void
meters_read(const struct meters *meters, const int *fds, struct reading readings[])
{
	const struct plan *plan = meters->plan;
	ticks all_turns = 0;
	int turn = 0;

	for (size_t i = 0; fds && i < plan->count; i++) {
		if (fds[i] < 0 || read(fds[i], &readings[i], sizeof(*readings)) < 0)
			continue;
		/* One set or another is always on, and the plan has them in order. */
		if (plan->counters[i].turn == turn) {
			all_turns += readings[i].enabled;
			turn++;
		}
	}
	for (size_t i = 0; fds && i < plan->count; i++)
		if (plan_takes_turns(plan, i))
			readings[i].enabled = MAX(all_turns, readings[i].running);
}

void
meters_follow_turn(const struct meters *meters, const int *fds)
{
	for (size_t i = 0; fds && i < meters->plan->count; i++) {
		const int turn = meters->plan->counters[i].turn;

		if (turn == meters->turn)
			ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
		else if (turn != EVERY_TURN && (turn + 1) % meters->plan->turns == meters->turn)
			ioctl(fds[i], PERF_EVENT_IOC_DISABLE, 0);
	}
}
