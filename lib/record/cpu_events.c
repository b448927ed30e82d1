#include "lib/record/cpu_events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/record/machine.h"
#include "lib/trace/batch.h"

/* Each CPU's first descriptors are a group that only shows whether its events are alive. */
#define GROUP_SIZE 2

struct cpu_state {
	GArray *fds; /* of int; empty unless all the events were opened */
	bool is_offline;
	ticks missed_until;
};

struct cpu_events {
	const struct cpu_rings *rings;
	bool whole_machine;
	GArray *attrs;	 /* of struct perf_event_attr */
	GArray *pending; /* of struct event, in time order */
	ticks checked_at;
	struct cpu_state cpus[];
};

static void
close_fd(void *fd)
{
	close(*(const int *)fd);
}

struct cpu_events *
cpu_events_new(const struct cpu_rings *rings, bool whole_machine)
{
	struct cpu_events *all = g_malloc0(sizeof(*all) + rings->count * sizeof(*all->cpus));

	all->rings = rings;
	all->whole_machine = whole_machine;
	all->attrs = g_array_new(FALSE, FALSE, sizeof(struct perf_event_attr));
	all->pending = g_array_new(FALSE, FALSE, sizeof(struct event));
	for (size_t cpu = 0; cpu < rings->count; cpu++) {
		all->cpus[cpu].fds = g_array_new(FALSE, FALSE, sizeof(int));
		g_array_set_clear_func(all->cpus[cpu].fds, close_fd);
	}
	return all;
}

void
cpu_events_free(struct cpu_events *all)
{
	for (size_t cpu = 0; cpu < all->rings->count; cpu++)
		g_array_unref(all->cpus[cpu].fds);
	g_array_unref(all->attrs);
	g_array_unref(all->pending);
	g_free(all);
}

void
cpu_events_add(struct cpu_events *all, const struct perf_event_attr *attr)
{
	g_array_append_vals(all->attrs, attr, 1);
}

static void
queue(struct cpu_events *all, struct event event)
{
	guint index = all->pending->len;

	while (index && g_array_index(all->pending, struct event, index - 1).time > event.time)
		index--;
	g_array_insert_val(all->pending, index, event);
}

static void
queue_hotplug(struct cpu_events *all, enum event_kind kind, uint16_t cpu, ticks time)
{
	struct event event = event_at(NULL, kind, time, CPU_NONE);

	event.number = cpu;
	all->cpus[cpu].is_offline = kind == EVENT_CPU_OFFLINE;
	queue(all, event);
}

static int
keep(GArray *fds, int fd)
{
	if (fd >= 0)
		g_array_append_val(fds, fd);
	return fd;
}

/* Opens all of a CPU's events or none, and returns 0 or the errno. */
static int
open_cpu(struct cpu_events *all, uint16_t cpu)
{
	GArray *fds = all->cpus[cpu].fds;
	struct perf_event_attr dummy = perf_attr_dummy();

	dummy.disabled = true;
	dummy.read_format = PERF_FORMAT_GROUP;

	const int leader = keep(fds, perf_open(&dummy, ALL_THREADS, cpu));
	bool opened =
		leader >= 0 && keep(fds, perf_open_in_group(&dummy, ALL_THREADS, cpu, leader)) >= 0;

	for (size_t i = 0; opened && i < all->attrs->len; i++) {
		const int fd =
			keep(fds, perf_open(&g_array_index(all->attrs, struct perf_event_attr, i),
					    ALL_THREADS, cpu));

		opened = fd >= 0 &&
			 ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, all->rings->owners[cpu]) == 0;
	}

	const int cause = opened ? 0 : errno;

	if (!opened)
		g_array_set_size(fds, 0);
	return cause;
}

/*
 * The kernel breaks up a CPU's groups when it ends their events. This group is disabled, so
 * reading it does not interrupt that CPU.
 */
static bool
is_alive(const struct cpu_state *cpu)
{
	uint64_t values[1 + GROUP_SIZE];

	return cpu->fds->len &&
	       read(g_array_index(cpu->fds, int, 0), values, sizeof(values)) == sizeof(values);
}

bool
cpu_events_open(struct cpu_events *all, ticks *start, GError **err)
{
	const struct cpu_mask online = machine_online_cpus();

	for (uint16_t cpu = 0; all->attrs->len && cpu < all->rings->count; cpu++) {
		errno = online.has[cpu] ? open_cpu(all, cpu) : 0;
		if (errno == EACCES || errno == EPERM)
			return fail(err, "-a needs root or CAP_PERFMON; without it, give a command "
					 "or -p PID");
		if (errno && errno != ENODEV)
			return perf_fail(err, "start recording");
	}
	all->checked_at = *start = perf_now();
	for (uint16_t cpu = 0; all->attrs->len && cpu < all->rings->count; cpu++)
		if (!online.has[cpu])
			queue_hotplug(all, EVENT_CPU_OFFLINE, cpu, *start);
	return true;
}

/* A CPU counts as offline from the first check that finds it so to the last. */
static bool
check_cpu(struct cpu_events *all, uint16_t number, bool is_online, ticks now)
{
	struct cpu_state *cpu = &all->cpus[number];

	if (cpu->is_offline ? !is_online : is_alive(cpu))
		return false;
	g_array_set_size(cpu->fds, 0);
	if (cpu->is_offline)
		queue_hotplug(all, EVENT_CPU_ONLINE, number, all->checked_at);

	const bool opened = is_online && open_cpu(all, number) == 0;

	cpu->missed_until = opened ? perf_now() : now;
	queue(all, event_loss(cpu->missed_until, number, COUNT_UNKNOWN));
	if (!is_online)
		queue_hotplug(all, EVENT_CPU_OFFLINE, number, now);
	/* The gap lasts until the CPU's next switch. */
	if (opened && all->whole_machine)
		machine_force_switch(number);
	return true;
}

bool
cpu_events_check(struct cpu_events *all)
{
	const ticks now = perf_now();
	const struct cpu_mask online = machine_online_cpus();
	/* A CPU that was plugged in after the start has no ring, even for a thread's events. */
	bool missed = online.end > all->rings->count;

	if (missed) {
		queue(all, event_loss(now, CPU_NONE, COUNT_UNKNOWN));
		for (size_t cpu = 0; cpu < all->rings->count; cpu++)
			all->cpus[cpu].missed_until = now;
	}
	for (uint16_t cpu = 0; all->attrs->len && cpu < all->rings->count; cpu++)
		missed |= check_cpu(all, cpu, online.has[cpu], now);
	all->checked_at = now;
	return missed;
}

bool
cpu_events_missed(const struct cpu_events *all, uint16_t cpu, ticks time)
{
	return time <= all->cpus[cpu].missed_until;
}

const struct event *
cpu_events_peek(const struct cpu_events *all)
{
	return all->pending->len ? &g_array_index(all->pending, struct event, 0) : NULL;
}

void
cpu_events_pop(struct cpu_events *all)
{
	g_array_remove_index(all->pending, 0);
}
