#include "lib/analysis/cpus/power_states.h"

struct power_value {
	ticks since;
	uint32_t value;
	bool known;
};

struct cpu_power {
	struct power_value values[POWER_KINDS];
	bool offline;
};

/* Returns the first of the gaps that overlaps a range, or else an empty one at the range's end. */
static struct range
first_gap_in(const struct gaps *gaps, struct range range)
{
	const size_t first = gaps->count ? gaps_ended_by(gaps, range.begin) : 0;

	return first < gaps->count ? range_clip(gaps->ranges[first], range)
				   : (struct range){ range.end, range.end };
}

static void
end_value(const struct power_states *states, uint16_t cpu, enum power_kind kind, ticks now)
{
	const struct query *query = states->query;
	struct cpu_power *power = &g_array_index(states->cpus, struct cpu_power, cpu);
	struct power_value *value = &power->values[kind];
	struct range rest = { value->since, MAX(now, value->since) };
	const bool counts = value->known && !power->offline && selects_cpu(&query->selection, cpu);

	value->since = now;
	if (!counts)
		return;
	/* A lost event may have changed the value, so it stays unknown after the gap. */
	rest.end = first_gap_in(sched_gaps(query->sched), rest).begin;
	while (range_length(rest)) {
		const struct range suspend = first_gap_in(sched_suspends(query->sched), rest);
		const struct range whole = { rest.begin, suspend.begin };
		const struct power_span span = { whole, range_clip(whole, query->selection.window),
						 kind, value->value, cpu };

		if (range_length(span.seen))
			states->on_span(states->self, &span);
		rest.begin = suspend.end;
	}
}

static struct cpu_power *
power_of(struct power_states *states, uint16_t cpu)
{
	if (!states->cpus)
		states->cpus = g_array_new(FALSE, TRUE, sizeof(struct cpu_power));
	if (cpu >= states->cpus->len)
		g_array_set_size(states->cpus, cpu + 1U);
	return &g_array_index(states->cpus, struct cpu_power, cpu);
}

static void
take_hotplug(struct power_states *states, uint16_t cpu, const struct event *event)
{
	struct cpu_power *power = power_of(states, cpu);
	const bool offline = event->kind == EVENT_CPU_OFFLINE;

	for (enum power_kind kind = 0; kind < POWER_KINDS && offline != power->offline; kind++) {
		end_value(states, cpu, kind, event->time);
		power->values[kind].known &= !offline;
	}
	power->offline = offline;
}

static void
take_value(struct power_states *states, uint16_t cpu, const struct event *event)
{
	const enum power_kind kind = event->kind == EVENT_CPU_IDLE ? POWER_IDLE : POWER_FREQUENCY;
	struct power_value *value = &power_of(states, cpu)->values[kind];

	/* Some drivers repeat a frequency, which then tells nothing unless events were lost. */
	if (value->known && value->value == (uint32_t)event->power.state &&
	    !gaps_overlap(sched_gaps(states->query->sched),
			  (struct range){ value->since, event->time }))
		return;
	end_value(states, cpu, kind, event->time);
	value->value = (uint32_t)event->power.state;
	value->known = event->power.state >= (kind == POWER_IDLE ? 0 : 1);
}

void
power_states_take(struct power_states *states, const struct event *event)
{
	const kind_set kind = KIND(event->kind);

	if (kind & KINDS_HOTPLUG && event->number >= 0 && event->number < MAX_CPUS)
		take_hotplug(states, (uint16_t)event->number, event);
	else if (kind & (KIND(EVENT_CPU_FREQUENCY) | KIND(EVENT_CPU_IDLE)) &&
		 event->power.cpu < MAX_CPUS)
		take_value(states, (uint16_t)event->power.cpu, event);
}

void
power_states_take_slice(struct power_states *states, const struct span *slice)
{
	if (slice->cpu == CPU_NONE)
		return;

	struct power_value *idle = &power_of(states, slice->cpu)->values[POWER_IDLE];

	idle->known &= slice->whole.begin <= idle->since;
}

void
power_states_finish(struct power_states *states)
{
	for (uint16_t cpu = 0; states->cpus && cpu < (uint16_t)states->cpus->len; cpu++)
		for (enum power_kind kind = 0; kind < POWER_KINDS; kind++)
			end_value(states, cpu, kind, query_extent(states->query).end);
}

void
power_states_clear(struct power_states *states)
{
	g_clear_pointer(&states->cpus, g_array_unref);
}
