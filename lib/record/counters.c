#include "lib/record/counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/file.h"

#define LARGEST_RING (512 * 1024)
/*
 * The parts of a hybrid CPU's counter are opened and read one after another, so this much may seem
 * uncounted.
 */
#define HYBRID_SLACK_DIVISOR 100
#define ALL_RINGS_MEMORY (4 * 1024 * 1024)

bool
counters_init(struct counters *counters, const struct counter_list *list, size_t cpus, GError **err)
{
	const size_t share = ALL_RINGS_MEMORY / (MAX(list->count, 1) * cpus);
	const size_t size = MIN((size_t)1 << (g_bit_storage(share) - 1), LARGEST_RING);

	*counters = (struct counters){ .list = list };
	for (size_t i = 0; i < list->count; i++)
		if (list->counters[i].source == SOURCE_SOFTWARE &&
		    !cpu_rings_open(&counters->samples[i], cpus, size, false, err))
			return false;
	return true;
}

void
counters_clear(struct counters *counters)
{
	for (size_t i = 0; i < G_N_ELEMENTS(counters->samples); i++)
		cpu_rings_clear(&counters->samples[i]);
}

bool
counters_attach(struct counters *counters, pid_t tid, bool at_exec, GError **err)
{
	for (size_t i = 0; i < counters->list->count; i++) {
		struct perf_event_attr attr = counters->list->counters[i].attr;

		attr.sample_period = 1;
		attr.inherit = true;
		attr.disabled = attr.enable_on_exec = at_exec;
		if (!cpu_rings_attach(&counters->samples[i], &attr, tid, err))
			return false;
	}
	return true;
}

static int
open_counter(const struct counters *counters, const struct counter_spec *counter, size_t part,
	     pid_t tid, bool at_exec)
{
	const bool is_active = counter->set == EVERY_SET || counter->set == counters->active_set;
	struct perf_event_attr attr = counter->attr;

	if (counter->config_count)
		attr.config = counter->configs[part];
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = at_exec || !is_active;
	attr.enable_on_exec = at_exec && is_active;
	return perf_open(&attr, tid, ANY_CPU);
}

int *
counters_open(const struct counters *counters, pid_t tid, bool at_exec)
{
	const struct counter_list *list = counters->list;
	int *fds = g_new(int, list->count *MAX_CORE_PMUS);

	for (size_t i = 0; i < list->count * MAX_CORE_PMUS; i++)
		fds[i] = -1;
	for (size_t i = 0; i < list->count * MAX_CORE_PMUS; i++) {
		const size_t index = i / MAX_CORE_PMUS, part = i % MAX_CORE_PMUS;
		const struct counter_spec *counter = &list->counters[index];

		if (counter_is_in_kernel(list, index) && part < MAX(counter->config_count, 1) &&
		    (fds[i] = open_counter(counters, counter, part, tid, at_exec)) < 0) {
			const int cause = errno;

			counters_close(counters, fds);
			errno = cause;
			return NULL;
		}
	}
	return fds;
}

void
counters_close(const struct counters *counters, int *fds)
{
	for (size_t i = 0; fds && i < counters->list->count * MAX_CORE_PMUS; i++)
		file_close(&fds[i]);
	g_free(fds);
}

/* Each part is enabled all the while, and runs only while the thread is on its kind of core. */
void
counter_reading_add(struct counter_reading *sum, struct counter_reading part)
{
	sum->value += part.value;
	sum->enabled = MAX(sum->enabled, part.enabled);
	sum->running += part.running;
}

static bool
read_counter(const int fds[MAX_CORE_PMUS], struct counter_reading *reading)
{
	struct counter_reading sum = { 0 }, part;
	size_t parts = 0;

	for (; parts < MAX_CORE_PMUS && fds[parts] >= 0; parts++) {
		if (read(fds[parts], &part, sizeof(part)) != sizeof(part))
			return false;
		counter_reading_add(&sum, part);
	}
	if (parts > 1 && sum.running + sum.enabled / HYBRID_SLACK_DIVISOR >= sum.enabled)
		sum.running = sum.enabled;
	if (parts)
		*reading = sum;
	return parts;
}

void
counters_read(const struct counters *counters, const int *fds, struct counter_reading readings[])
{
	const struct counter_list *list = counters->list;
	ticks all_sets = 0;
	int set = 0;

	for (size_t i = 0; fds && i < list->count; i++) {
		if (!read_counter(fds + i * MAX_CORE_PMUS, &readings[i]))
			continue;
		/* One set or another is always active, and the list has them in order. */
		if (list->counters[i].set == set) {
			all_sets += readings[i].enabled;
			set++;
		}
	}
	for (size_t i = 0; fds && i < list->count; i++)
		if (counter_is_multiplexed(list, i))
			readings[i].enabled = MAX(all_sets, readings[i].running);
}

void
counters_rotate(const struct counters *counters, const int *fds)
{
	for (size_t i = 0; fds && i < counters->list->count * MAX_CORE_PMUS; i++) {
		const int set = counters->list->counters[i / MAX_CORE_PMUS].set;

		if (fds[i] < 0)
			continue;
		if (set == counters->active_set)
			ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
		else if (set != EVERY_SET &&
			 (set + 1) % counters->list->sets == counters->active_set)
			ioctl(fds[i], PERF_EVENT_IOC_DISABLE, 0);
	}
}
