#include "lib/record/tracepoints.h"

#include "lib/read/linux/tracepoint.h"
#include "lib/record/machine.h"

#define SCHED_SWITCH 0 /* its place in the table */

/*
 * Those that share a `subject` lie together, and it is lacking if the kernel has none of them. The
 * vectors of IPIs are left out: they are many and brief, and their wake-ups have the flags.
 */
static const struct {
	const char *system, *name;
	enum tracepoint_group group;
	const char *subject;
} wanted[] = {
	{ "sched", "sched_switch", GROUP_SWITCH, NULL },
	{ "sched", "sched_waking", GROUP_WAKEUPS, NULL },
	{ "sched", "sched_wakeup", GROUP_WAKEUPS, NULL },
	{ "sched", "sched_wakeup_new", GROUP_WAKEUPS, NULL },
	{ "sched", "sched_migrate_task", GROUP_WAKEUPS, NULL },
	{ "sched", "sched_pi_setprio", GROUP_OPTIONAL, "priority inheritance" },
	{ "cgroup", "cgroup_attach_task", GROUP_OPTIONAL, "moves between cgroups" },
	{ "irq", "irq_handler_entry", GROUP_OPTIONAL, "device interrupts" },
	{ "irq", "irq_handler_exit", GROUP_OPTIONAL, "device interrupts" },
	{ "irq", "softirq_entry", GROUP_OPTIONAL, "soft interrupts" },
	{ "irq", "softirq_exit", GROUP_OPTIONAL, "soft interrupts" },
	{ "irq_vectors", "local_timer_entry", GROUP_OPTIONAL, "the local timer's vector" },
	{ "irq_vectors", "local_timer_exit", GROUP_OPTIONAL, "the local timer's vector" },
	{ "timer", "hrtimer_start", GROUP_OPTIONAL, "timers" },
	{ "timer", "hrtimer_expire_entry", GROUP_OPTIONAL, "timers" },
	{ "timer", "hrtimer_expire_exit", GROUP_OPTIONAL, "timers" },
	{ "power", "cpu_frequency", GROUP_OPTIONAL, "CPU frequencies" },
	{ "power", "cpu_idle", GROUP_OPTIONAL, "idle states" },
	{ "raw_syscalls", "sys_enter", GROUP_SYSCALLS, NULL },
	{ "raw_syscalls", "sys_exit", GROUP_SYSCALLS, NULL },
};

struct tracepoints {
	struct trace_info info;
	struct kernel kernel;
	struct tracepoint *list[G_N_ELEMENTS(wanted)]; /* NULL for one that the kernel lacks */
	uint16_t ids[G_N_ELEMENTS(wanted)];
	struct idmap by_id;
	struct batch *batch; /* for its cache of names */
	bool with_stacks;
};

const char *
tracefs_path(void)
{
	static const char *const mounts[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

	for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
		g_autofree char *events = g_build_filename(mounts[i], "events", NULL);

		if (g_file_test(events, G_FILE_TEST_IS_DIR))
			return mounts[i];
	}
	return NULL;
}

static struct perf_event_attr
attr_of(const struct tracepoints *all, size_t index, struct perf_event_attr attr)
{
	const enum event_kind kind = all->list[index]->binding.kind;

	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = all->ids[index];
	attr.sample_period = 1;
	attr.sample_type |= PERF_SAMPLE_RAW | (all->with_stacks ? PERF_SAMPLE_CALLCHAIN : 0);
	attr.exclude_kernel = false;
	attr.exclude_callchain_kernel = attr.exclude_callchain_user =
		kind != EVENT_SWITCH && kind != EVENT_WAKING;
	return attr;
}

static bool
load(struct tracepoints *all, const char *tracefs, size_t index)
{
	g_autofree char *text = machine_read("%s/events/%s/%s/format", tracefs,
					     wanted[index].system, wanted[index].name);
	const struct cursor format =
		cursor_over(text, text ? strlen(text) : 0, all->kernel.big_endian);
	const int32_t id = text ? format_id(format) : -1;

	if (id < 0)
		return false;
	all->ids[index] = (uint16_t)id;
	all->list[index] = tracepoint_new(&all->info, &all->kernel, wanted[index].system,
					  (uint16_t)id, format);
	if (all->list[index]->binding.kind == EVENT_OTHER)
		g_clear_pointer(&all->list[index], tracepoint_free);
	else
		idmap_set(&all->by_id, (uint64_t)id, all->list[index]);
	return all->list[index];
}

static bool
are_permitted(const struct tracepoints *all)
{
	struct perf_event_attr attr = attr_of(all, SCHED_SWITCH, perf_attr_dummy());

	attr.disabled = true;
	return perf_try(&attr) == 0;
}

struct tracepoints *
tracepoints_find(const char *kernel_release, bool with_stacks)
{
	struct tracepoints *all = g_new0(struct tracepoints, 1);
	const char *tracefs = tracefs_path();
	bool found = tracefs;

	all->with_stacks = with_stacks;
	all->info.kernel = kernel_release;
	all->kernel.big_endian = HOST_IS_BIG_ENDIAN;
	all->kernel.long_size = sizeof(long);
	all->kernel.text.ready = true;
	for (size_t i = 0; found && i < G_N_ELEMENTS(wanted); i++)
		found = load(all, tracefs, i) || wanted[i].group >= GROUP_OPTIONAL;
	if (found && are_permitted(all))
		all->batch = batch_new();
	else
		g_clear_pointer(&all, tracepoints_free);
	return all;
}

void
tracepoints_free(struct tracepoints *all)
{
	for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
		g_clear_pointer(&all->list[i], tracepoint_free);
	idmap_clear(&all->by_id, NULL);
	g_clear_pointer(&all->batch, batch_free);
	g_free(all);
}

void
tracepoints_use_symbols(struct tracepoints *all, struct symbols *symbols)
{
	all->kernel.text.symbols = symbols;
}

bool
tracepoints_have(const struct tracepoints *all, enum event_kind kind)
{
	for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
		if (all->list[i] && all->list[i]->binding.kind == kind)
			return true;
	return false;
}

const char *
tracepoints_lacking(const struct tracepoints *all)
{
	g_autoptr(GString) list = g_string_new(NULL);
	bool has_some = false;

	for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
		const char *subject = wanted[i].subject;

		has_some |= all->list[i] != NULL;
		if (i + 1 < G_N_ELEMENTS(wanted) && g_strcmp0(subject, wanted[i + 1].subject) == 0)
			continue;
		if (subject && !has_some)
			g_string_append_printf(list, "%s%s", list->len ? ", " : "", subject);
		has_some = false;
	}
	return list->len ? text_intern(list->str) : NULL;
}

GArray *
tracepoints_attrs(const struct tracepoints *all, enum tracepoint_group group,
		  const struct perf_event_attr *how)
{
	GArray *attrs = g_array_new(FALSE, FALSE, sizeof(*how));

	for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
		if (!all->list[i] || wanted[i].group != group)
			continue;

		const struct perf_event_attr attr = attr_of(all, i, *how);

		g_array_append_val(attrs, attr);
	}
	return attrs;
}

bool
tracepoints_decode(struct tracepoints *all, struct cursor sample, struct event *event)
{
	const uint32_t size = cursor_u32(&sample);
	struct cursor raw = cursor_part(&sample, size);
	const struct tracepoint *tracepoint = idmap_get(&all->by_id, cursor_u16(&raw));

	if (!tracepoint || !tracepoint_fits(tracepoint, raw.length))
		return false;
	event->kind = (uint8_t)tracepoint->binding.kind;
	tracepoint_decode(tracepoint, raw.base, raw.length, all->batch, event);
	return true;
}
