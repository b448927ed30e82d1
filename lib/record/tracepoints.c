#include "lib/record/tracepoints.h"

#include "lib/read/linux/tracepoint.h"

#define SCHED_SWITCH 0 /* its place among the names */

static const char *const names[] = { "sched_switch", "sched_waking", "sched_wakeup",
				     "sched_wakeup_new", "sched_migrate_task" };
static const char *const mounts[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

struct tracepoints {
	struct trace_info info;
	struct kernel kernel;
	struct tracepoint *list[G_N_ELEMENTS(names)];
	uint16_t ids[G_N_ELEMENTS(names)];
	struct batch *batch; /* for its cache of names */
};

static struct perf_event_attr
attr_of(struct perf_event_attr attr, uint16_t id)
{
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = id;
	attr.sample_period = 1;
	attr.sample_type |= PERF_SAMPLE_RAW;
	attr.exclude_kernel = false;
	return attr;
}

static bool
load(struct tracepoints *all, size_t index)
{
	g_autofree char *text = NULL;
	size_t length = 0;

	for (size_t i = 0; !text && i < G_N_ELEMENTS(mounts); i++) {
		g_autofree char *path =
			g_build_filename(mounts[i], "events/sched", names[index], "format", NULL);

		g_file_get_contents(path, &text, &length, NULL);
	}

	const struct cursor format = cursor_over(text, length, all->kernel.big_endian);
	const int32_t id = text ? format_id(format) : -1;

	if (id < 0)
		return false;
	all->ids[index] = (uint16_t)id;
	all->list[index] = tracepoint_new(&all->info, &all->kernel, "sched", (uint16_t)id, format);
	return all->list[index]->binding.kind != EVENT_OTHER;
}

static bool
are_permitted(const struct tracepoints *all)
{
	struct perf_event_attr attr = attr_of(perf_attr_dummy(), all->ids[SCHED_SWITCH]);

	attr.disabled = true;
	return perf_try(&attr) == 0;
}

struct tracepoints *
tracepoints_find(const char *kernel_release)
{
	struct tracepoints *all = g_new0(struct tracepoints, 1);
	bool found = true;

	all->info.kernel = kernel_release;
	all->kernel.big_endian = G_BYTE_ORDER == G_BIG_ENDIAN;
	all->kernel.long_size = sizeof(long);
	for (size_t i = 0; found && i < G_N_ELEMENTS(names); i++)
		found = load(all, i);
	if (found && are_permitted(all))
		all->batch = batch_new();
	else
		g_clear_pointer(&all, tracepoints_free);
	return all;
}

void
tracepoints_free(struct tracepoints *all)
{
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		g_clear_pointer(&all->list[i], tracepoint_free);
	g_clear_pointer(&all->batch, batch_free);
	g_free(all);
}

struct perf_event_attr
tracepoints_switch(const struct tracepoints *all, const struct perf_event_attr *how)
{
	return attr_of(*how, all->ids[SCHED_SWITCH]);
}

void
tracepoints_add_wakeups(const struct tracepoints *all, struct cpu_events *events)
{
	for (size_t i = SCHED_SWITCH + 1; i < G_N_ELEMENTS(names); i++) {
		const struct perf_event_attr attr = attr_of(perf_attr_dummy(), all->ids[i]);

		cpu_events_add(events, &attr);
	}
}

bool
tracepoints_decode(struct tracepoints *all, struct cursor sample, struct event *event)
{
	const uint32_t size = cursor_u32(&sample);
	struct cursor raw = cursor_part(&sample, size);
	const uint16_t id = cursor_u16(&raw);

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (all->ids[i] == id && tracepoint_fits(all->list[i], raw.length)) {
			event->kind = (uint8_t)all->list[i]->binding.kind;
			tracepoint_decode(all->list[i], raw.base, raw.length, all->batch, event);
			return true;
		}
	}
	return false;
}
