/* Merges the rings into one stream of events. */
#include "lib/record/recorder_state.h"

#define NO_COUNTER SIZE_MAX

struct ring_source {
	struct ring *ring;
	uint16_t cpu;
	size_t counter; /* whose samples it holds, or NO_COUNTER for the scheduler's records */
	ticks last_time;
};

void
recorder_write(void *self, const struct event *event)
{
	const struct recorder *recorder = self;

	if (recorder->flight)
		flight_add(recorder->flight, event);
	else
		evtr_events_write(recorder->trace, event);
}

static void
store(struct recorder *recorder, const struct event *event)
{
	recorder->result->events++;
	recorder_write(recorder, event);
	if (recorder->tracker)
		tracker_add_event(recorder->tracker, event);
	thread_settings_take(recorder->settings, event);
}

/* Without tracepoints, a switch has the priorities that were last read. */
G_GNUC_NO_INLINE static void
store_with_settings(struct recorder *recorder, struct event event)
{
	const struct thread_settings *settings = recorder->settings;

	if (event.kind == EVENT_SWITCH || event.kind == EVENT_SWITCH_OUT)
		event.sw.prev_prio = thread_settings_priority(settings, event.sw.prev);
	if (event.kind == EVENT_SWITCH || event.kind == EVENT_SWITCH_IN)
		event.sw.next_prio = thread_settings_priority(
			settings, event.kind == EVENT_SWITCH ? event.sw.next : event.task);
	if (event.kind != EVENT_CGROUP || event.flags & EVENT_HINT ||
	    thread_settings_follow_move(settings, &event))
		store(recorder, &event);
}

void
recorder_emit(void *self, const struct event *event)
{
	struct recorder *recorder = self;

	if (G_UNLIKELY(event->kind == EVENT_LOST)) {
		if (event->lost.count == COUNT_UNKNOWN)
			recorder->result->lost_more = true;
		else
			recorder->result->lost += event->lost.count;
	}
	/*
	 * A gap reaches back only to the CPU's last event, so each event within one continues it.
	 */
	if (event->cpu != CPU_NONE &&
	    cpu_events_missed(recorder->cpu_events, event->cpu, event->time)) {
		const struct event gap = event_loss(event->time, event->cpu, 0);

		recorder_write(recorder, &gap);
	}
	if (!recorder->tracepoints || G_UNLIKELY(event->kind == EVENT_CGROUP))
		store_with_settings(recorder, *event);
	else
		store(recorder, event);
}

static struct ring_source *
source_at(const struct recorder *recorder, size_t index)
{
	return &g_array_index(recorder->sources, struct ring_source, index);
}

static void
add_sources(struct recorder *recorder, const struct cpu_rings *rings, size_t counter)
{
	for (size_t cpu = 0; cpu < rings->count; cpu++)
		g_array_append_vals(
			recorder->sources,
			&(struct ring_source){ &rings->rings[cpu], (uint16_t)cpu, counter, 0 }, 1);
	cpu_rings_watch(rings, recorder->watched);
}

/* Emits a loss. Samples only stand in for counters not yet open, so losing them seldom matters. */
static void
emit_loss(struct recorder *recorder, const struct ring_source *source, ticks time, uint64_t count)
{
	const struct event event = event_loss(time, source->cpu, count);

	if (source->counter == NO_COUNTER ||
	    tracker_needed_samples(recorder->tracker, source->last_time))
		recorder_emit(recorder, &event);
}

static void
handle_hotplug(struct recorder *recorder, ticks until)
{
	for (const struct event *event;
	     (event = cpu_events_peek(recorder->cpu_events)) && event->time <= until;
	     cpu_events_pop(recorder->cpu_events))
		store(recorder, event);
}

/* Handles the events up to this time that come from no ring. */
static void
handle_others(struct recorder *recorder, ticks until)
{
	for (const struct event *marker;
	     recorder->markers && (marker = markers_peek(recorder->markers)) &&
	     marker->time <= until;
	     markers_pop(recorder->markers)) {
		handle_hotplug(recorder, marker->time);
		if (marker->time >= recorder->start)
			ring_decoder_add_marker(recorder->decoder, marker);
	}
	handle_hotplug(recorder, until);
}

static void
handle_record(struct recorder *recorder, struct ring_source *source)
{
	const struct ring_record *record = &source->ring->next;

	handle_others(recorder, record->time);
	/* Until the start, only some of the events were open, on some of the CPUs. */
	if (G_UNLIKELY(record->time < recorder->start)) {
		ring_pop(source->ring);
		return;
	}
	if (source->counter == NO_COUNTER)
		ring_decoder_add(recorder->decoder, record, source->cpu);
	else if (record->type == PERF_RECORD_SAMPLE)
		tracker_add_sample(recorder->tracker, source->counter, record);
	else if (record->type == PERF_RECORD_LOST)
		emit_loss(recorder, source, record->time, perf_lost_count(record));
	source->last_time = record->time;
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
	if (recorder->markers)
		markers_fetch(recorder->markers, recorder->drained_until);
	recorder->drained_until = MAX(until, recorder->start);
	for (size_t i = 0; i < recorder->sources->len; i++) {
		ring_refresh(source_at(recorder, i)->ring);
		queue(recorder, i);
	}
	while (merge_time(&recorder->merge) <= until) {
		const size_t index = merge_source(&recorder->merge);

		handle_record(recorder, source_at(recorder, index));
		queue(recorder, index);
	}
	handle_others(recorder, until);
	for (size_t i = 0; i < recorder->sources->len; i++)
		ring_refresh(source_at(recorder, i)->ring);
}

void
sources_open(struct recorder *recorder)
{
	recorder->sources = g_array_new(FALSE, FALSE, sizeof(struct ring_source));
	add_sources(recorder, &recorder->rings, NO_COUNTER);
	for (size_t i = 0; i < recorder->request->counter_list.count; i++)
		add_sources(recorder, &recorder->counters.samples[i], i);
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
