#include "lib/record/meters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A ring of the largest size holds over a thousand exits. */
#define LARGEST_RING (64 * 1024)
#define LANE_MEMORY (2 * 1024 * 1024)
#define ALL_LANES_MEMORY (4 * 1024 * 1024)
/* Times that are summed over CPUs differ a little, though nothing was missed. */
#define MISSED_ONE_IN 1000

static bool
is_kernels(const struct meters *meters, size_t index)
{
	return meters->plan->counters[index].source == SOURCE_KERNEL;
}

/* The first lane has the most room: it serves a command, or a process's first thread. */
static bool
add_lane(struct meters *meters, GError **err)
{
	const size_t count = meters->plan->count;
	const size_t share = meters->lanes->len ? 1 : LANE_MEMORY / (count * meters->cpus);
	const size_t size = MIN((size_t)1 << (g_bit_storage(share) - 1), LARGEST_RING);
	struct cpu_rings *lane = g_new0(struct cpu_rings, count);

	g_ptr_array_add(meters->lanes, lane);
	for (size_t i = 0; i < count; i++) {
		if (is_kernels(meters, i) &&
		    !cpu_rings_open(&lane[i], meters->cpus, size, false, err))
			return false;
		for (size_t cpu = 0; cpu < lane[i].count; cpu++)
			if (lane[i].rings[cpu].page)
				g_array_append_vals(
					meters->rings,
					&(struct total_ring){ &lane[i].rings[cpu], i, cpu }, 1);
	}
	return true;
}

bool
meters_init(struct meters *meters, const struct plan *plan, size_t cpus, GError **err)
{
	*meters = (struct meters){ .plan = plan,
				   .cpus = cpus,
				   .lanes = g_ptr_array_new_with_free_func(g_free),
				   .rings = g_array_new(FALSE, FALSE, sizeof(struct total_ring)) };
	if (plan->count && !add_lane(meters, err))
		return false;
	meters->totals_per_thread = meters->rings->len;
	return true;
}

static struct cpu_rings *
rings_of(const struct meters *meters, size_t lane, size_t index)
{
	return (struct cpu_rings *)g_ptr_array_index(meters->lanes, lane) + index;
}

void
meters_clear(struct meters *meters)
{
	if (!meters->plan)
		return;
	for (size_t lane = 0; lane < meters->lanes->len; lane++)
		for (size_t i = 0; i < meters->plan->count; i++)
			cpu_rings_clear(rings_of(meters, lane, i));
	g_ptr_array_unref(meters->lanes);
	g_array_unref(meters->rings);
}

static struct perf_event_attr
attr_of(const struct meters *meters, size_t index, bool at_exec)
{
	const struct planned_counter *counter = &meters->plan->counters[index];
	const bool has_turn = counter->turn == EVERY_TURN || counter->turn == meters->turn;
	struct perf_event_attr attr = counter->attr;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = at_exec || !has_turn;
	attr.enable_on_exec = at_exec && has_turn;
	return attr;
}

static bool
has_room_for_a_lane(const struct meters *meters)
{
	const size_t smallest_ring = 2 * (size_t)getpagesize();

	return (meters->rings->len + meters->totals_per_thread) * smallest_ring <= ALL_LANES_MEMORY;
}

bool
meters_attach(struct meters *meters, pid_t tid, bool at_exec, int fds[], GError **err)
{
	for (size_t i = 0; i < meters->plan->count; i++)
		fds[i] = -1;
	if (meters->attached && has_room_for_a_lane(meters) && !add_lane(meters, err))
		return false;

	const size_t lane = meters->attached++ % meters->lanes->len;

	for (size_t i = 0; i < meters->plan->count; i++) {
		struct perf_event_attr attr = attr_of(meters, i, at_exec);

		if (!is_kernels(meters, i))
			continue;
		fds[i] = perf_open(&attr, tid, ANY_CPU);
		if (fds[i] < 0 && errno != ESRCH)
			return perf_fail(err, "open a counter");
		attr.inherit = attr.inherit_stat = true;
		if (!cpu_rings_attach(rings_of(meters, lane, i), &attr, tid, err))
			return false;
	}
	return true;
}

void
meters_open(const struct meters *meters, pid_t tid, int fds[])
{
	for (size_t i = 0; i < meters->plan->count; i++) {
		const struct perf_event_attr attr = attr_of(meters, i, false);

		fds[i] = is_kernels(meters, i) ? perf_open(&attr, tid, ANY_CPU) : -1;
	}
}

void
meters_close(const struct meters *meters, const int fds[])
{
	for (size_t i = 0; i < meters->plan->count; i++)
		if (fds[i] >= 0)
			close(fds[i]);
}

bool
meters_read(const struct meters *meters, const int fds[], struct reading readings[])
{
	for (size_t i = 0; i < meters->plan->count; i++)
		if (is_kernels(meters, i) &&
		    (fds[i] < 0 ||
		     read(fds[i], &readings[i], sizeof(*readings)) != sizeof(*readings)))
			return false;
	meters_settle(meters, readings);
	return true;
}

void
meters_add_total(struct reading *sum, struct cursor body)
{
	sum->value += cursor_u64(&body);

	/* A counter is enabled wherever the thread runs, but running only on its own CPU. */
	const ticks enabled = cursor_u64(&body);

	sum->enabled = MAX(sum->enabled, enabled);
	sum->running += cursor_u64(&body);
}

void
meters_settle(const struct meters *meters, struct reading readings[])
{
	const struct plan *plan = meters->plan;
	ticks whole = 0;
	int turn = 0;

	/* One set or another is always on, and the plan has them in order. */
	for (size_t i = 0; i < plan->count; i++) {
		if (plan->counters[i].turn == turn) {
			whole += readings[i].enabled;
			turn++;
		}
	}
	for (size_t i = 0; i < plan->count; i++) {
		struct reading *reading = &readings[i];

		if (plan_takes_turns(plan, i))
			reading->enabled = MAX(whole, reading->running);
		else if (plan->counters[i].attr.type == PERF_TYPE_SOFTWARE ||
			 reading->running >= reading->enabled - reading->enabled / MISSED_ONE_IN)
			reading->running = reading->enabled;
	}
}

static void
follow_turn(const struct meters *meters, size_t index, int fd)
{
	const int turn = meters->plan->counters[index].turn;

	if (turn == EVERY_TURN || fd < 0)
		return;
	if (turn == meters->turn)
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	else if ((turn + 1) % meters->plan->turns == meters->turn)
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
}

void
meters_next_turn(struct meters *meters)
{
	meters->turn = (meters->turn + 1) % meters->plan->turns;
	for (size_t lane = 0; lane < meters->lanes->len; lane++) {
		for (size_t i = 0; i < meters->plan->count; i++) {
			const GArray *events = rings_of(meters, lane, i)->events;

			for (size_t at = 0; events && at < events->len; at++)
				follow_turn(meters, i, g_array_index(events, int, at));
		}
	}
}

void
meters_follow_turn(const struct meters *meters, const int fds[])
{
	for (size_t i = 0; i < meters->plan->count; i++)
		follow_turn(meters, i, fds[i]);
}
