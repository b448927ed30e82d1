#include "lib/record/counter_list.h"

#include <errno.h>

#include "lib/base/lazy_dlopen.h"

/* libpfm's copy of the kernel's header gives way to the real one. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define __PERFMON_PERF_EVENT_H__
#include <perfmon/pfmlib_perf_event.h>

#define SEE_LIST "; evtranalyze record --list shows those that work here"

/* clang-format off */
#define LIBPFM_FUNCTIONS(each) \
	each(pfm_get_event_attr_info) \
	each(pfm_get_event_info) \
	each(pfm_get_event_next) \
	each(pfm_get_os_event_encoding) \
	each(pfm_get_pmu_info) \
	each(pfm_initialize) \
	each(pfm_strerror)
/* clang-format on */
LAZY_LIBRARY("libpfm.so.4", LIBPFM_FUNCTIONS)

static bool
start_library(GError **err)
{
	if (!lazy_load(err))
		return false;

	const int result = lazy.pfm_initialize();

	return result == PFM_SUCCESS || fail(err, "libpfm4: %s", lazy.pfm_strerror(result));
}

static enum counter_source
source_of(const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_SOFTWARE)
		return SOURCE_HARDWARE;
	if (attr->config == PERF_COUNT_SW_TASK_CLOCK || attr->config == PERF_COUNT_SW_CPU_CLOCK)
		return SOURCE_CLOCK;
	if (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES)
		return SOURCE_SWITCHES;
	return attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ? SOURCE_MIGRATIONS : SOURCE_SOFTWARE;
}

static int
encode(const char *name, struct perf_event_attr *attr)
{
	pfm_perf_encode_arg_t request = { .attr = attr, .size = sizeof(request) };

	*attr = (struct perf_event_attr){ .size = sizeof(*attr) };
	return lazy.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
					      &request);
}

static void
set_name(struct counter_spec *counter, const char *name, const char *mark)
{
	counter->name = name_for(text_intern_printf("%s%s", name, mark));
	counter->scaled_name = name_for(text_intern_printf("%s%s (scaled)", name, mark));
}

/* Tests a counter, falling back to user mode if that is all we may count. Returns 0 or an errno. */
static int
try_counter(struct counter_spec *counter, const char *name)
{
	struct perf_event_attr *attr = &counter->attr;
	int cause = perf_try(attr);

	set_name(counter, name, "");
	if (cause != EACCES || attr->exclude_user || attr->type == PERF_TYPE_TRACEPOINT)
		return cause;
	attr->exclude_kernel = attr->exclude_hv = true;
	/* The clocks run in both modes, whatever the attr says. */
	if (counter->source != SOURCE_CLOCK)
		set_name(counter, name, ":u");
	return perf_try(attr);
}

static bool
resolve(struct counter_spec *counter, const char *name, GError **err)
{
	struct perf_event_attr *attr = &counter->attr;
	const int result = encode(name, attr);

	if (result != PFM_SUCCESS)
		return misuse(err, "-c: \"%s\" is not a counter (%s)" SEE_LIST, name,
			      lazy.pfm_strerror(result));
	counter->source = source_of(attr);
	if (counter->source >= SOURCE_SWITCHES) {
		set_name(counter, name, "");
		return true;
	}
	perf_attr_set_sample_id(attr);
	attr->disabled = true;

	const int cause = try_counter(counter, name);

	if (cause == EACCES || cause == EPERM)
		return fail(err, "-c: counting %s needs root or CAP_PERFMON", name);
	if (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV)
		return fail(err, "-c: this machine cannot count %s" SEE_LIST, name);
	return !cause || fail(err, "-c: cannot count %s (%s)" SEE_LIST, name, g_strerror(cause));
}

/*
 * A generic hardware event counts on only one kind of core, whose PMU's type is in the upper half
 * of its config. A kernel that refuses that leaves a count of part of the time, which is scaled.
 */
static void
cover_all_cores(struct counter_spec *counter)
{
	struct perf_event_attr attr = counter->attr;
	uint32_t types[MAX_CORE_PMUS];

	if ((attr.type != PERF_TYPE_HARDWARE && attr.type != PERF_TYPE_HW_CACHE) ||
	    attr.config >> PERF_PMU_TYPE_SHIFT)
		return;

	const size_t count = machine_core_pmus("/sys/bus/event_source/devices", types);

	for (size_t i = 0; count > 1 && i < count; i++) {
		attr.config = counter->attr.config | (uint64_t)types[i] << PERF_PMU_TYPE_SHIFT;
		if (perf_try(&attr) == 0)
			counter->configs[counter->config_count++] = attr.config;
	}
}

static bool
add_counter(struct counter_list *list, const char *name, GError **err)
{
	struct counter_spec counter = { .set = EVERY_SET };

	if (!resolve(&counter, name, err))
		return false;
	if (counter.source == SOURCE_HARDWARE)
		cover_all_cores(&counter);
	if (counter.source < SOURCE_SWITCHES)
		counter.set = list->sets;
	for (size_t i = 0; i < list->count; i++) {
		if (list->counters[i].name == counter.name) {
			/* A counter that is in several sets is never switched off. */
			if (list->counters[i].set != counter.set)
				list->counters[i].set = EVERY_SET;
			return true;
		}
	}
	if (list->count >= MAX_COUNTERS)
		return misuse(err, "-c: at most %d counters", MAX_COUNTERS);
	list->counters[list->count++] = counter;
	return true;
}

/* Numbers the sets from 0, skipping those whose counters are all always on. */
static void
number_sets(struct counter_list *list)
{
	int previous = EVERY_SET;

	list->sets = 0;
	for (size_t i = 0; i < list->count; i++) {
		int *set = &list->counters[i].set;

		if (*set == EVERY_SET)
			continue;
		list->sets += *set != previous;
		previous = *set;
		*set = list->sets - 1;
	}
}

bool
counter_list_add_set(struct counter_list *list, const char *text, GError **err)
{
	g_auto(GStrv) names = g_strsplit(text, ",", -1);

	if (!*names)
		return misuse(err, "-c needs a counter" SEE_LIST);
	if (!start_library(err))
		return false;
	for (char **name = names; *name; name++)
		if (!add_counter(list, g_strstrip(*name), err))
			return false;
	number_sets(list);
	return true;
}

void
counter_list_add_cpu_time(struct counter_list *list)
{
	struct counter_spec counter = { .source = SOURCE_CLOCK,
					.attr = perf_attr_dummy(),
					.set = EVERY_SET,
					.is_cpu_time = true };

	counter.attr.config = PERF_COUNT_SW_TASK_CLOCK;
	set_name(&counter, "cpu_time", "");
	memmove(list->counters + 1, list->counters, list->count++ * sizeof(counter));
	list->counters[0] = counter;
}

bool
counter_list_opens_at_fork(const struct counter_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->counters[i].source == SOURCE_HARDWARE || counter_is_multiplexed(list, i))
			return true;
	return false;
}

static void
list_if_it_works(GString *out, const char *name, const char *description)
{
	struct counter_spec counter = { 0 };
	g_autofree char *lower = g_ascii_strdown(name, -1);

	/* Each of the kernel's own constants has a shorter name too. */
	if (!g_str_has_prefix(name, "PERF_COUNT_") && resolve(&counter, lower, NULL))
		g_string_append_printf(out, "%-32s %s\n", name_text(counter.name), description);
}

/* Some events count nothing without a unit mask. */
static void
list_event(GString *out, const pfm_event_info_t *event)
{
	list_if_it_works(out, event->name, event->equiv ? event->equiv : event->desc);
	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (lazy.pfm_get_event_attr_info(event->idx, i, PFM_OS_PERF_EVENT, &mask) !=
			    PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;

		g_autofree char *name = g_strconcat(event->name, ":", mask.name, NULL);

		list_if_it_works(out, name, mask.desc);
	}
}

bool
counter_list_available(GString *out, GError **err)
{
	if (!start_library(err))
		return false;
	for (pfm_pmu_t number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (lazy.pfm_get_pmu_info(number, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type == PFM_PMU_TYPE_UNCORE)
			continue;
		for (int i = pmu.first_event; i != -1; i = lazy.pfm_get_event_next(i)) {
			pfm_event_info_t event = { .size = sizeof(event) };

			/* Tracepoints are many, and each takes the kernel long to close. */
			if (lazy.pfm_get_event_info(i, PFM_OS_PERF_EVENT, &event) == PFM_SUCCESS &&
			    strcmp(event.desc, "tracepoint") != 0)
				list_event(out, &event);
		}
	}
	return true;
}
