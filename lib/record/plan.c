#include "lib/record/plan.h"

#include <errno.h>

#include "lib/base/lazy_dlopen.h"

/* libpfm's copy of the kernel's header gives way to the real one. */
#define __PERFMON_PERF_EVENT_H__ /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) \
				  */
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
LATE_LIBRARY("libpfm.so.4", LIBPFM_FUNCTIONS)

static bool
start_library(GError **err)
{
	if (!late_load(err))
		return false;

	const int result = late.pfm_initialize();

	return result == PFM_SUCCESS || fail(err, "libpfm4: %s", late.pfm_strerror(result));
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
	return late.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
					      &request);
}

static void
set_name(struct planned_counter *counter, const char *name, const char *mark)
{
	g_autofree char *plain = g_strconcat(name, mark, NULL);
	g_autofree char *scaled = g_strconcat(plain, " (scaled)", NULL);

	counter->name = name_for(plain);
	counter->scaled_name = name_for(scaled);
}

/* Settles for user mode where the kernel allows no more. Gives 0 or an errno. */
static int
try_counter(struct planned_counter *counter, const char *name)
{
	struct perf_event_attr *attr = &counter->attr;
	int cause = perf_try(attr);

	set_name(counter, name, "");
	if (cause != EACCES || attr->exclude_user || attr->type == PERF_TYPE_TRACEPOINT)
		return cause;
	attr->exclude_kernel = attr->exclude_hv = true;
	/* The clocks run in both modes, whatever they are told. */
	if (counter->source != SOURCE_CLOCK)
		set_name(counter, name, ":u");
	return perf_try(attr);
}

static bool
resolve(struct planned_counter *counter, const char *name, GError **err)
{
	struct perf_event_attr *attr = &counter->attr;
	const int result = encode(name, attr);

	if (result != PFM_SUCCESS)
		return misuse(err, "-c: \"%s\" is not a counter (%s)" SEE_LIST, name,
			      late.pfm_strerror(result));
	counter->source = source_of(attr);
	if (counter->source >= SOURCE_SWITCHES) {
		set_name(counter, name, "");
		return true;
	}
	perf_attr_stamp(attr);
	attr->disabled = true;

	const int cause = try_counter(counter, name);

	if (cause == EACCES || cause == EPERM)
		return fail(err, "-c: counting %s needs root or CAP_PERFMON", name);
	if (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV)
		return fail(err, "-c: this machine cannot count %s" SEE_LIST, name);
	return !cause || fail(err, "-c: cannot count %s (%s)" SEE_LIST, name, g_strerror(cause));
}

static bool
add_counter(struct plan *plan, const char *name, GError **err)
{
	struct planned_counter counter = { .turn = EVERY_TURN };

	if (!resolve(&counter, name, err))
		return false;
	if (counter.source < SOURCE_SWITCHES)
		counter.turn = plan->turns;
	for (size_t i = 0; i < plan->count; i++) {
		if (plan->counters[i].name == counter.name) {
			/* One that is in several sets has no need to rest. */
			if (plan->counters[i].turn != counter.turn)
				plan->counters[i].turn = EVERY_TURN;
			return true;
		}
	}
	if (plan->count >= MAX_PLANNED)
		return misuse(err, "-c: at most %d counters", MAX_PLANNED);
	plan->counters[plan->count++] = counter;
	return true;
}

/* A set with nothing that must rest needs no turn. */
static void
number_turns(struct plan *plan)
{
	int previous = EVERY_TURN;

	plan->turns = 0;
	for (size_t i = 0; i < plan->count; i++) {
		int *turn = &plan->counters[i].turn;

		if (*turn == EVERY_TURN)
			continue;
		plan->turns += *turn != previous;
		previous = *turn;
		*turn = plan->turns - 1;
	}
}

bool
plan_add_set(struct plan *plan, const char *list, GError **err)
{
	g_auto(GStrv) names = g_strsplit(list, ",", -1);

	if (!*names)
		return misuse(err, "-c needs a counter" SEE_LIST);
	if (!start_library(err))
		return false;
	for (char **name = names; *name; name++)
		if (!add_counter(plan, g_strstrip(*name), err))
			return false;
	number_turns(plan);
	return true;
}

void
plan_add_cpu_time(struct plan *plan)
{
	struct planned_counter counter = { .source = SOURCE_CLOCK,
					   .attr = perf_attr_dummy(),
					   .turn = EVERY_TURN,
					   .is_cpu_time = true };

	counter.attr.config = PERF_COUNT_SW_TASK_CLOCK;
	set_name(&counter, "cpu_time", "");
	memmove(plan->counters + 1, plan->counters, plan->count++ * sizeof(counter));
	plan->counters[0] = counter;
}

bool
plan_is_urgent(const struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->counters[i].source == SOURCE_HARDWARE || plan_takes_turns(plan, i))
			return true;
	return false;
}

static void
list_if_it_works(GString *out, const char *name, const char *description)
{
	struct planned_counter counter = { 0 };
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

		if (late.pfm_get_event_attr_info(event->idx, i, PFM_OS_PERF_EVENT, &mask) !=
			    PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;

		g_autofree char *name = g_strconcat(event->name, ":", mask.name, NULL);

		list_if_it_works(out, name, mask.desc);
	}
}

bool
plan_list(GString *out, GError **err)
{
	if (!start_library(err))
		return false;
	for (pfm_pmu_t number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (late.pfm_get_pmu_info(number, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type == PFM_PMU_TYPE_UNCORE)
			continue;
		for (int i = pmu.first_event; i != -1; i = late.pfm_get_event_next(i)) {
			pfm_event_info_t event = { .size = sizeof(event) };

			/* Tracepoints are many, and each takes the kernel long to close. */
			if (late.pfm_get_event_info(i, PFM_OS_PERF_EVENT, &event) == PFM_SUCCESS &&
			    strcmp(event.desc, "tracepoint") != 0)
				list_event(out, &event);
		}
	}
	return true;
}
