/* What each attr's samples are called and mean, and which account of the switches is believed. */
#include <inttypes.h>

#include "lib/read/linux/release.h"
#include "lib/read/perf/payload.h"
#include "lib/read/perf/recording.h"
#include "lib/trace/fields.h"

/* For a file that does not name its events. */
static const char *
usual_name(const struct attr *attr)
{
	static const char *const names[][10] = {
		[ATTR_HARDWARE] = { "cycles", "instructions", "cache-references", "cache-misses",
				    "branches", "branch-misses", "bus-cycles",
				    "stalled-cycles-frontend", "stalled-cycles-backend",
				    "ref-cycles" },
		[ATTR_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults", "context-switches",
				    "cpu-migrations", "minor-faults", "major-faults",
				    "alignment-faults", "emulation-faults", "dummy" },
	};

	if (attr->pmu < G_N_ELEMENTS(names) && attr->config < G_N_ELEMENTS(*names))
		return names[attr->pmu][attr->config];

	g_autofree char *name =
		attr->pmu == ATTR_TRACEPOINT
			? g_strdup_printf("event_%" PRIu64, attr->config)
			: g_strdup_printf("event_%" PRIu32 "_0x%" PRIx64, attr->pmu, attr->config);

	return text_intern(name);
}

/* NULL if the file does not have it. */
static const struct tracepoint *
format_of(struct recording *recording, const struct attr *attr)
{
	if (attr->pmu != ATTR_TRACEPOINT)
		return NULL;
	if (attr->config <= UINT16_MAX && idmap_get(&recording->tracing->formats, attr->config))
		return tracing_data_find(recording->tracing, (uint16_t)attr->config);
	if (attr->census.all && attr->sample_bits & SAMPLE_RAW)
		recording->info->notice = "the file lacks the formats of its tracepoints; only "
					  "sched_switch can be decoded without them";
	return salvage_switch(recording, attr);
}

/* A tracepoint's name is such as "sched:sched_switch", perhaps with modifiers after it. */
static struct event_type
type_from_name(struct recording *recording, const struct attr *attr)
{
	g_auto(GStrv) parts = g_strsplit_set(attr->name, ":/", 3);

	if (attr->pmu != ATTR_TRACEPOINT || !parts[0] || !parts[1])
		return event_type_new(recording->info, NULL, attr->name, &attr->ops);
	return event_type_new(recording->info, text_intern(parts[0]), text_intern(parts[1]),
			      &attr->ops);
}

static bool
is_sched_switch(const struct attr *attr)
{
	return attr->pmu == ATTR_TRACEPOINT && strcmp(attr->type.name, "sched_switch") == 0;
}

static void
bind_attr(struct recording *recording, struct attr *attr)
{
	const struct tracepoint *format = format_of(recording, attr);

	if (!attr->name)
		attr->name = format ? format->type.name : usual_name(attr);
	attr->type = format ? event_type_new(recording->info, format->type.system,
					     format->type.name, &attr->ops)
			    : type_from_name(recording, attr);
	attr->tracepoint = attr->sample_bits & SAMPLE_RAW ? format : NULL;
	attr->kind = attr->tracepoint ? attr->tracepoint->meaning.kind : EVENT_OTHER;
	attr->is_at_switch = is_sched_switch(attr) || (attr->pmu == ATTR_SOFTWARE &&
						       attr->config == SOFTWARE_CONTEXT_SWITCHES);
	attr->ops = payload_sample_ops(attr);

	/* The S that makes a group be read may be left on its members' names. */
	const size_t length = strlen(attr->name) - (g_str_has_suffix(attr->name, ":S") ? 2 : 0);

	attr->counter_name = name_intern(attr->name, length);
	attr->field_name = field_name_new(attr->name, length);
}

/* A tracepoint that was asked for twice is recorded twice. The fuller copy is the one to count. */
static void
mute_twins(const struct attrs *attrs)
{
	struct idmap fullest = { 0 };

	for (size_t i = 0; i < attrs->list->len; i++) {
		struct attr *attr = attrs_at(attrs, i), *twin = idmap_get(&fullest, attr->config);

		if (!attr->tracepoint)
			continue;
		if (twin && twin->census.all >= attr->census.all) {
			attr->kind = EVENT_OTHER;
			continue;
		}
		if (twin)
			twin->kind = EVENT_OTHER;
		idmap_set(&fullest, attr->config, attr);
	}
	idmap_clear(&fullest, NULL);
}

/* The sched_switch that tells most; NULL if none has samples. */
static struct attr *
find_switch_samples(const struct attrs *attrs)
{
	struct attr *found = NULL;

	for (size_t i = 0; i < attrs->list->len; i++) {
		struct attr *attr = attrs_at(attrs, i);

		if (attr->census.all && is_sched_switch(attr) &&
		    (!found || attr->kind == EVENT_SWITCH))
			found = attr;
	}
	return found;
}

/* An idle thread is in no process, so if one leaves, whole CPUs were recorded after all. */
static bool
covers_whole_cpus(const struct recording *recording, const struct attr *samples)
{
	return samples->census.idle || !(samples->starts_at_exec || recording->names_processes);
}

/*
 * The tracepoint tells more than the records do, if it is of whole CPUs. Of chosen processes it
 * tells only of their leaving, and there the records add their coming.
 */
static void
choose_switches(struct recording *recording)
{
	const struct census *census = &recording->census;
	struct attr *samples = find_switch_samples(&recording->attrs);
	const bool decoded = samples && samples->kind == EVENT_SWITCH;

	if (decoded && covers_whole_cpus(recording, samples))
		recording->switches = SWITCHES_WIDE_SAMPLES;
	else if (census->wide_switches)
		recording->switches = SWITCHES_WIDE_RECORDS;
	else if (census->own_switches || samples)
		recording->switches = SWITCHES_OWN;
	if (!samples)
		return;
	recording->renumbered =
		samples->census.renumbered * 2 > samples->census.all - samples->census.idle;
	if (recording->switches == SWITCHES_WIDE_RECORDS)
		samples->kind = EVENT_OTHER;
	else if (recording->switches == SWITCHES_OWN)
		samples->kind = decoded || !census->own_switches ? EVENT_SWITCH_OUT : EVENT_OTHER;
}

void
types_bind(struct recording *recording)
{
	struct trace_info *info = recording->info;

	for (size_t i = 0; i < recording->attrs.list->len; i++)
		bind_attr(recording, attrs_at(&recording->attrs, i));
	mute_twins(&recording->attrs);
	choose_switches(recording);
	recording->census.marks_preemption |= release_is_since(info->kernel, 4, 17);
	recording->switch_in = event_type_new(info, "perf", "switch_in", &payload_switch_ops);
	recording->switch_out = event_type_new(info, "perf", "switch_out", &payload_switch_ops);
}
