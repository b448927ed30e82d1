/* Decides each attr's name and kind, and which source of context switches is believed. */
#include <inttypes.h>

#include "lib/read/linux/release.h"
#include "lib/read/perf/payload.h"
#include "lib/read/perf/session.h"
#include "lib/trace/fields.h"

/* Returns a name for an attr that the file does not name. */
static const char *
default_name(const struct attr *attr)
{
	static const char *const names[][10] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses", "bus-cycles",
					 "stalled-cycles-frontend", "stalled-cycles-backend",
					 "ref-cycles" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults",
					 "major-faults", "alignment-faults", "emulation-faults",
					 "dummy" },
	};

	if (attr->pmu < G_N_ELEMENTS(names) && attr->config < G_N_ELEMENTS(*names))
		return names[attr->pmu][attr->config];

	if (attr->pmu == PERF_TYPE_TRACEPOINT)
		return text_intern_printf("event_%" PRIu64, attr->config);
	return text_intern_printf("event_%" PRIu32 "_0x%" PRIx64, attr->pmu, attr->config);
}

/* Returns the format of an attr's tracepoint, or NULL if the file does not have it. */
static const struct tracepoint *
format_of(struct perf_session *session, const struct attr *attr)
{
	if (attr->pmu != PERF_TYPE_TRACEPOINT)
		return NULL;
	if (attr->config <= UINT16_MAX && idmap_get(&session->tracing->formats, attr->config))
		return tracing_data_find(session->tracing, (uint16_t)attr->config);
	if (attr->stats.all && attr->sample_type & PERF_SAMPLE_RAW)
		session->info->notice = "the file lacks the formats of its tracepoints; only "
					"sched_switch can be decoded without them";
	return guess_sched_switch(session, attr);
}

/* A tracepoint's name is such as "sched:sched_switch", perhaps with modifiers after it. */
static struct event_type
type_from_name(struct perf_session *session, const struct attr *attr)
{
	g_auto(GStrv) parts = g_strsplit_set(attr->name, ":/", 3);

	if (attr->pmu != PERF_TYPE_TRACEPOINT || !parts[0] || !parts[1])
		return event_type_new(session->info, NULL, attr->name, &attr->ops);
	return event_type_new(session->info, text_intern(parts[0]), text_intern(parts[1]),
			      &attr->ops);
}

static bool
is_sched_switch(const struct attr *attr)
{
	return attr->pmu == PERF_TYPE_TRACEPOINT && strcmp(attr->type.name, "sched_switch") == 0;
}

static void
bind_attr(struct perf_session *session, struct attr *attr)
{
	const struct tracepoint *format = format_of(session, attr);

	if (!attr->name)
		attr->name = format ? format->type.name : default_name(attr);
	attr->type = format ? event_type_new(session->info, format->type.system, format->type.name,
					     &attr->ops)
			    : type_from_name(session, attr);
	attr->tracepoint = attr->sample_type & PERF_SAMPLE_RAW ? format : NULL;
	attr->kind = attr->tracepoint ? attr->tracepoint->binding.kind : EVENT_OTHER;
	attr->is_at_switch =
		is_sched_switch(attr) ||
		(attr->pmu == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES);
	attr->ops = payload_sample_ops(attr);

	/* The S that makes a group be read may be left on its members' names. */
	const size_t length = strlen(attr->name) - (g_str_has_suffix(attr->name, ":S") ? 2 : 0);

	attr->counter_name = name_intern(attr->name, length);
	attr->field_name = field_name_new(attr->name, length);
}

/* A tracepoint that was asked for twice is recorded twice. The fuller copy is the one to count. */
static void
mute_duplicates(const struct attrs *attrs)
{
	struct idmap fullest = { 0 };

	for (size_t i = 0; i < attrs->list->len; i++) {
		struct attr *attr = attrs_at(attrs, i),
			    *duplicate = idmap_get(&fullest, attr->config);

		if (!attr->tracepoint)
			continue;
		if (duplicate && duplicate->stats.all >= attr->stats.all) {
			attr->kind = EVENT_OTHER;
			continue;
		}
		if (duplicate)
			duplicate->kind = EVENT_OTHER;
		idmap_set(&fullest, attr->config, attr);
	}
	idmap_clear(&fullest, NULL);
}

/* Returns the sched_switch attr that has samples, preferring one that can be decoded, or NULL. */
static struct attr *
find_switch_samples(const struct attrs *attrs)
{
	struct attr *found = NULL;

	for (size_t i = 0; i < attrs->list->len; i++) {
		struct attr *attr = attrs_at(attrs, i);

		if (attr->stats.all && is_sched_switch(attr) &&
		    (!found || attr->kind == EVENT_SWITCH))
			found = attr;
	}
	return found;
}

/* An idle thread is in no process, so if one is switched out, whole CPUs were recorded. */
static bool
covers_whole_cpus(const struct perf_session *session, const struct attr *samples)
{
	return samples->stats.idle || !(samples->enable_on_exec || session->targets_tasks);
}

/*
 * The tracepoint says more than the records do, if it covers whole CPUs. For chosen tasks it shows
 * only their switching out, and there the records add their switching in.
 */
static void
choose_switches(struct perf_session *session)
{
	const struct record_stats *stats = &session->stats;
	struct attr *samples = find_switch_samples(&session->attrs);
	const bool decoded = samples && samples->kind == EVENT_SWITCH;

	if (decoded && covers_whole_cpus(session, samples))
		session->switches = SWITCHES_WIDE_SAMPLES;
	else if (stats->wide_switches)
		session->switches = SWITCHES_WIDE_RECORDS;
	else if (stats->task_switches || samples)
		session->switches = SWITCHES_PER_TASK;
	if (!samples)
		return;
	session->renumbered =
		samples->stats.renumbered * 2 > samples->stats.all - samples->stats.idle;
	if (session->switches == SWITCHES_WIDE_RECORDS)
		samples->kind = EVENT_OTHER;
	else if (session->switches == SWITCHES_PER_TASK)
		samples->kind = decoded || !stats->task_switches ? EVENT_SWITCH_OUT : EVENT_OTHER;
}

void
types_bind(struct perf_session *session)
{
	struct trace_info *info = session->info;

	for (size_t i = 0; i < session->attrs.list->len; i++)
		bind_attr(session, attrs_at(&session->attrs, i));
	mute_duplicates(&session->attrs);
	choose_switches(session);
	session->stats.marks_preemption |= release_is_since(info->kernel, 4, 17);
	session->switch_in = event_type_new(info, "perf", "switch_in", &payload_switch_ops);
	session->switch_out = event_type_new(info, "perf", "switch_out", &payload_switch_ops);
}
