/* Merges the rings into one stream of events. */
#include "lib/record/session.h"

#define NO_COUNTER SIZE_MAX

struct source {
	struct ring *ring;
	uint16_t cpu;
	size_t counter; /* whose samples it holds, or NO_COUNTER for the scheduler's records */
	ticks heard_at;
};

static void
store(struct recorder *recorder, const struct event *event)
{
	recorder->result->events++;
	evtr_events_write(recorder->trace, event);
	if (recorder->tracker)
		tracker_hear(recorder->tracker, event);
}

/* A gap reaches back only to the CPU's last event, so each event within one continues it. */
static void
continue_gap(struct recorder *recorder, const struct event *event)
{
	struct event gap = event_at(NULL, EVENT_LOST, event->time, event->cpu);

	gap.count = 0;
	evtr_events_write(recorder->trace, &gap);
}

void
recorder_emit(void *self, const struct event *event)
{
	struct recorder *recorder = self;

	if (G_UNLIKELY(event->kind == EVENT_LOST)) {
		recorder->result->lost += event->count == COUNT_UNKNOWN ? 0 : event->count;
		recorder->result->lost_more |= event->count == COUNT_UNKNOWN;
	}
	if (event->cpu != CPU_NONE &&
	    cpu_events_missed(recorder->cpu_events, event->cpu, event->time))
		continue_gap(recorder, event);
	store(recorder, event);
}

static struct source *
source_at(const struct recorder *recorder, size_t index)
{
	return &g_array_index(recorder->sources, struct source, index);
}

static void
add_sources(struct recorder *recorder, const struct cpu_rings *rings, size_t counter)
{
	for (size_t cpu = 0; cpu < rings->count; cpu++)
		g_array_append_vals(
			recorder->sources,
			&(struct source){ &rings->rings[cpu], (uint16_t)cpu, counter, 0 }, 1);
	cpu_rings_watch(rings, recorder->watched);
}

/* Samples only stand in for counters that are not yet open, so mostly they are no loss. */
static void
emit_loss(struct recorder *recorder, const struct source *source, ticks time, uint64_t count)
{
	struct event event = event_at(NULL, EVENT_LOST, time, source->cpu);

	event.count = count;
	if (source->counter == NO_COUNTER ||
	    tracker_needed_samples(recorder->tracker, source->heard_at))
		recorder_emit(recorder, &event);
}

static void
take_hotplug(struct recorder *recorder, ticks until)
{
	for (const struct event *event;
	     (event = cpu_events_peek(recorder->cpu_events)) && event->time <= until;
	     cpu_events_pop(recorder->cpu_events))
		store(recorder, event);
}

static void
take(struct recorder *recorder, struct source *source)
{
	const struct perf_record *record = &source->ring->next;

	take_hotplug(recorder, record->time);
	if (source->counter == NO_COUNTER)
		translator_take(recorder->translator, record, source->cpu);
	else if (record->type == PERF_RECORD_SAMPLE)
		tracker_take_sample(recorder->tracker, source->counter, record);
	else if (record->type == PERF_RECORD_LOST)
		emit_loss(recorder, source, record->time, perf_lost_count(record));
	source->heard_at = record->time;
	ring_pop(source->ring);
}

static void
queue(struct recorder *recorder, size_t index)
{
	struct ring *ring = source_at(recorder, index)->ring;

	merge_set(&recorder->merge, index, ring_peek(ring) ? ring->next.time : MERGE_DONE);
}

void
sources_drain(struct recorder *recorder, ticks until)
{
	for (size_t i = 0; i < recorder->sources->len; i++) {
		ring_refresh(source_at(recorder, i)->ring);
		queue(recorder, i);
	}
	while (merge_time(&recorder->merge) <= until) {
		const size_t index = merge_source(&recorder->merge);

		take(recorder, source_at(recorder, index));
		queue(recorder, index);
	}
	take_hotplug(recorder, until);
	for (size_t i = 0; i < recorder->sources->len; i++)
		ring_refresh(source_at(recorder, i)->ring);
}

void
sources_open(struct recorder *recorder)
{
	recorder->sources = g_array_new(FALSE, FALSE, sizeof(struct source));
	add_sources(recorder, &recorder->rings, NO_COUNTER);
	for (size_t i = 0; i < recorder->request->plan.count; i++)
		add_sources(recorder, &recorder->meters.samples[i], i);
	merge_init(&recorder->merge, recorder->sources->len);
}

void
sources_finish(struct recorder *recorder, ticks end)
{
	sources_drain(recorder, end);
	for (size_t i = 0; i < recorder->sources->len; i++)
		if (ring_ends_full(source_at(recorder, i)->ring))
			emit_loss(recorder, source_at(recorder, i), end, COUNT_UNKNOWN);
}
