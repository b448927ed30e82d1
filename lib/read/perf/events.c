/*
 * Samples and switch records are events. The records that tell of names, births, deaths and losses
 * are notes, which perf's own tools do not count as events either.
 */
#include "lib/read/perf/events.h"

#include "lib/read/perf/payload.h"

struct own_thread {
	bool has_left; /* by a sample, and the SWITCH record of that is still to come */
};

struct counter {
	uint64_t value;
	uint32_t losses; /* of its CPU, when it was last read */
};

void
translator_clear(struct translator *translator)
{
	idmap_clear(&translator->own_threads, g_free);
	idmap_clear(&translator->counters, g_free);
	memset(translator->losses, 0, sizeof(translator->losses));
	translator->holes_passed = 0;
}

static inline task_id
task_of(int32_t tid)
{
	return tid < 0 ? TASK_NONE : (task_id)tid;
}

static inline int32_t
process_of(int32_t pid)
{
	return MAX(pid, PID_NONE);
}

static void *
find_or_add(struct idmap *map, uint64_t key, size_t size)
{
	void *value = idmap_get(map, key);

	if (!value)
		idmap_set(map, key, value = g_malloc0(size));
	return value;
}

static struct own_thread *
own_thread(struct translator *translator, task_id task)
{
	return find_or_add(&translator->own_threads, task, sizeof(struct own_thread));
}

/*
 * Notes may start before the events and go on after them. They must not stretch the trace, or each
 * CPU's last slice with it, unless they are what opens and closes slices.
 */
static struct event *
add_note(const struct recording *recording, struct batch *batch, enum event_kind kind, ticks time,
	 uint16_t cpu)
{
	const struct range shown = recording->census.shown;

	if (recording->switches != SWITCHES_OWN && range_length(shown))
		time = CLAMP(time, shown.begin, shown.end - 1);
	return batch_add(batch, NULL, kind, time, cpu);
}

static void
add_loss(struct translator *translator, struct batch *batch, ticks time, uint16_t cpu,
	 uint64_t count)
{
	const struct range shown = translator->recording->census.shown;

	add_note(translator->recording, batch, EVENT_LOST, time ? time : shown.begin, cpu)->count =
		count;
	translator->losses[MIN(cpu, MAX_CPUS)]++;
}

static inline void
pass_holes(struct translator *translator, struct batch *batch, ticks now)
{
	const GArray *holes = translator->recording->holes;

	for (; G_UNLIKELY(translator->holes_passed < holes->len); translator->holes_passed++) {
		const struct hole hole =
			g_array_index(holes, struct hole, translator->holes_passed);

		if (hole.time >= now)
			break;
		add_loss(translator, batch, hole.time, hole.cpu,
			 hole.is_certain ? COUNT_UNKNOWN : 0);
	}
}

static uint32_t
losses_of(const struct translator *translator, uint16_t cpu)
{
	return translator->losses[MAX_CPUS] + (cpu == CPU_NONE ? 0 : translator->losses[cpu]);
}

/*
 * Each CPU has counters of its own, with their own ids, that start at zero. If they are inherited,
 * so has each thread. What one grew by across a loss was the work of unknown threads.
 */
static void
add_counters(struct translator *translator, const struct record *sample, const struct event *left,
	     struct batch *batch)
{
	const uint64_t owner = sample->attr->inherits ? (uint64_t)sample->tid << 40 : 0;
	const uint32_t losses = losses_of(translator, sample->cpu);

	for (struct reading reading = reading_start(sample); reading_next(&reading);) {
		if (!reading.counter || reading.counter == sample->attr)
			continue;

		struct counter *counter =
			find_or_add(&translator->counters, reading.id ^ owner, sizeof(*counter));

		if (counter->losses == losses && reading.value >= counter->value) {
			struct event *note =
				batch_add(batch, NULL, EVENT_COUNTER, sample->time, sample->cpu);

			note->task = left->task;
			note->pid = left->pid;
			note->other_name = reading.counter->counter_name;
			note->count = reading.value - counter->value;
		}
		*counter = (struct counter){ reading.value, losses };
	}
}

/* Puts the counters before the switch that has just been added. */
static void
insert_counters(struct translator *translator, const struct record *sample, struct batch *batch)
{
	const struct event left = batch->events[--batch->count];

	add_counters(translator, sample, &left, batch);
	*batch_add(batch, NULL, EVENT_OTHER, 0, CPU_NONE) = left;
}

/* In a recording of chosen processes, nothing more will be heard of a thread outside them. */
static void
keep_to_own_threads(struct translator *translator, const struct record *sample, struct event *event)
{
	const bool renumbered = translator->recording->renumbered;
	const struct tracepoint *tracepoint = sample->attr->tracepoint;

	if (renumbered)
		event->task = task_of(sample->tid);
	if (event->kind == EVENT_SWITCH_OUT) {
		if (!tracepoint || tracepoint->meaning.kind != EVENT_SWITCH)
			event->sw.prev_state = PREV_UNKNOWN;
		event->other = TASK_NONE;
		event->other_name = 0;
		/* It must leave from where it was seen to come. */
		if (translator->recording->census.switches_lack_cpu)
			event->cpu = CPU_NONE;
		own_thread(translator, event->task)->has_left = true;
	} else if ((renumbered && KINDS_SCHEDULER & KIND(event->kind)) ||
		   (KINDS_READYING & KIND(event->kind) &&
		    !idmap_get(&translator->own_threads, event->other))) {
		event->kind = EVENT_OTHER;
	}
}

static inline void
decode_sample(const struct record *sample, struct batch *batch, struct event *event)
{
	const struct cursor raw = record_raw(sample);

	event->task = task_of(sample->tid);
	if (sample->attr->tracepoint)
		tracepoint_decode(sample->attr->tracepoint, raw.base, raw.length, batch, event);
}

static inline void
give_process(const struct record *sample, struct event *event)
{
	if (event->task == (task_id)sample->tid)
		event->pid = process_of(sample->pid);
}

static inline bool
reads_counters(const struct attr *attr)
{
	return attr->is_at_switch && attr->sample_bits & SAMPLE_READ;
}

/* Whether what comes after its samples depends on what they say. The rest wait for fill_in(). */
static inline bool
is_decoded_in_order(const struct recording *recording, const struct attr *attr)
{
	return G_UNLIKELY(recording->switches == SWITCHES_OWN || reads_counters(attr));
}

static void
decode_in_order(struct translator *translator, const struct record *sample, struct batch *batch,
		struct event *event)
{
	decode_sample(sample, batch, event);
	if (translator->recording->switches == SWITCHES_OWN)
		keep_to_own_threads(translator, sample, event);
	give_process(sample, event);
	batch_keep(batch, event, sample->bytes, sample->size);
	if (reads_counters(sample->attr))
		insert_counters(translator, sample, batch);
}

__attribute__((flatten)) void
samples_fill_in(const struct recording *recording, struct batch *batch)
{
	for (size_t i = 0; i < batch->wanted_count; i++) {
		struct event *event = batch->wanted[i];

		if (!event->type || event->type->ops == &payload_switch_ops ||
		    is_decoded_in_order(recording, (const struct attr *)event->type))
			continue;

		const struct record sample = record_of_event(event);

		decode_sample(&sample, batch, event);
		give_process(&sample, event);
	}
}

static inline const char *
add_sample(struct translator *translator, const struct record *sample, struct batch *batch)
{
	const struct attr *attr = sample->attr;

	if (G_UNLIKELY(attr->tracepoint &&
		       !tracepoint_fits(attr->tracepoint, record_raw(sample).length))) {
		add_loss(translator, batch, sample->time, sample->cpu, 1);
		return attr->tracepoint->damaged ? "the format of this event is damaged"
						 : "an event's size does not fit its format";
	}

	struct event *event = batch_add(batch, &attr->type, attr->kind, sample->time, sample->cpu);

	if (is_decoded_in_order(translator->recording, attr))
		decode_in_order(translator, sample, batch, event);
	else if (batch_wants(batch, attr->kind))
		batch_copy_payload(batch, event, sample->bytes, sample->size);
	else if (!translator->recording->renumbered)
		event->task = task_of(sample->tid);
	return NULL;
}

/* EVENT_OTHER for a record that repeats what a sample has said. */
static enum event_kind
kind_of_switch(struct translator *translator, const struct switch_payload *told)
{
	const enum switch_source source = translator->recording->switches;

	if (source != (told->is_wide ? SWITCHES_WIDE_RECORDS : SWITCHES_OWN))
		return EVENT_OTHER;
	if (told->is_wide)
		return told->is_out ? EVENT_SWITCH : EVENT_SWITCH_IN;

	struct own_thread *thread = own_thread(translator, task_of(told->tid));
	const bool had_left = thread->has_left;

	thread->has_left = false;
	return !told->is_out ? EVENT_SWITCH_IN : had_left ? EVENT_OTHER : EVENT_SWITCH_OUT;
}

static void
add_switch(struct translator *translator, const struct record *record, struct batch *batch)
{
	const struct recording *recording = translator->recording;
	struct cursor body = record_body(record);
	struct switch_payload told = {
		.tid = record->tid,
		.is_wide = record->type == RECORD_SWITCH_CPU_WIDE,
		.is_out = record->misc & MISC_SWITCH_OUT,
		.has_preemption = recording->census.marks_preemption,
		.preempted = record->misc & MISC_SWITCH_PREEMPTED,
	};

	told.other_pid = (int32_t)cursor_u32(&body);
	told.other_tid = (int32_t)cursor_u32(&body);

	struct event *event =
		batch_add(batch, told.is_out ? &recording->switch_out : &recording->switch_in,
			  kind_of_switch(translator, &told), record->time, record->cpu);

	if (!recording->renumbered || recording->switches != SWITCHES_WIDE_SAMPLES) {
		event->task = task_of(record->tid);
		event->pid = process_of(record->pid);
	}
	if (event->kind == EVENT_SWITCH)
		event->other = task_of(told.other_tid);
	if (told.is_out)
		event->sw.prev_state = told.preempted	     ? PREV_PREEMPTED
				       : told.has_preemption ? PREV_VOLUNTARY
							     : PREV_UNKNOWN;
	batch_keep(batch, event, &told, sizeof(told));
}

static void
add_name(struct translator *translator, const struct record *record, struct batch *batch)
{
	const struct recording *recording = translator->recording;
	const bool is_own = recording->switches == SWITCHES_OWN;
	struct cursor body = record_body(record);
	const int32_t pid = process_of((int32_t)cursor_u32(&body));
	const task_id task = task_of((int32_t)cursor_u32(&body));
	struct event *note = add_note(recording, batch, EVENT_NAME, record->time, record->cpu);

	note->other = task;
	note->other_pid = pid;
	note->other_name = name_intern(body.base + body.offset, cursor_left(&body));
	if (is_own)
		own_thread(translator, task);
	if (!record->time) {
		note->time = 0;
		note->cpu = CPU_NONE;
		note->flags = EVENT_TIMELESS;
	} else if (is_own && record->misc & MISC_COMM_EXEC) {
		note->kind = EVENT_EXEC;
		note->flags = EVENT_OWN_THREADS_ONLY;
		note->task = task;
		note->pid = pid;
	}
}

static void
add_birth_or_death(struct translator *translator, const struct record *record, struct batch *batch)
{
	const enum switch_source source = translator->recording->switches;
	struct cursor body = record_body(record);
	const int32_t pid = (int32_t)cursor_u32(&body), parent_pid = (int32_t)cursor_u32(&body);
	const int32_t tid = (int32_t)cursor_u32(&body), parent_tid = (int32_t)cursor_u32(&body);
	struct event *note =
		add_note(translator->recording, batch, EVENT_FORK, record->time, record->cpu);

	note->other = task_of(tid);
	if (record->type == RECORD_FORK) {
		note->task = task_of(parent_tid);
		note->pid = process_of(parent_pid);
		note->other_pid = process_of(pid);
		if (source == SWITCHES_OWN)
			own_thread(translator, note->other);
	} else {
		/* Only the tracepoint says which switch is a thread's last. */
		note->kind = source == SWITCHES_WIDE_RECORDS ? EVENT_GONE : EVENT_EXIT;
		note->flags = source == SWITCHES_OWN ? EVENT_OWN_THREADS_ONLY : 0;
	}
}

static void
add_other(struct translator *translator, const struct record *record, struct batch *batch)
{
	const struct recording *recording = translator->recording;
	struct cursor body = record_body(record);

	if (record->type == RECORD_LOST) {
		cursor_u64(&body); /* an id */
		add_loss(translator, batch, record->time, record->cpu, cursor_u64(&body));
	} else if (recording->renumbered && recording->switches == SWITCHES_WIDE_SAMPLES &&
		   record->type != RECORD_LOST_SAMPLES) {
		return; /* its ids are not those of the switches */
	} else if (record->type == RECORD_COMM) {
		add_name(translator, record, batch);
	} else if (record->time && record->type != RECORD_LOST_SAMPLES) {
		add_birth_or_death(translator, record, batch);
	} else if (record->time && !(record->misc & MISC_LOST_TO_FILTER)) {
		add_loss(translator, batch, record->time, record->cpu, cursor_u64(&body));
	}
}

const char *
translator_add(struct translator *translator, const struct record *record, struct batch *batch)
{
	pass_holes(translator, batch, record->time);
	translator->now = record->time;
	if (G_LIKELY(record->type == RECORD_SAMPLE))
		return record->time ? add_sample(translator, record, batch) : NULL;
	if (record->type != RECORD_SWITCH && record->type != RECORD_SWITCH_CPU_WIDE)
		add_other(translator, record, batch);
	else if (record->time)
		add_switch(translator, record, batch);
	return NULL;
}

/* The kernel reports a loss with the next record that fits, so the last is only in perf's totals.
 */
void
translator_finish(struct translator *translator, struct batch *batch)
{
	const struct census *census = &translator->recording->census;

	pass_holes(translator, batch, TICKS_MAX);
	if (census->lost_in_all > census->lost && range_length(census->shown))
		add_loss(translator, batch, translator->now, CPU_NONE,
			 census->lost_in_all - census->lost);
}
