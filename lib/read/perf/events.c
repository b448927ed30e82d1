/*
 * Samples and switch records become events with a type. COMM, FORK, EXIT and LOST are side-band
 * records. They become events without a type, which are not counted, as in perf's own tools.
 */
#include "lib/read/perf/events.h"

#include "lib/read/perf/cgroups.h"
#include "lib/read/perf/payload.h"

struct traced_thread {
	bool switched_out; /* a sample switched it out, and the SWITCH record is still to come */
};

struct counter {
	uint64_t value;
	uint32_t losses; /* of its CPU, when it was last read */
};

void
record_decoder_clear(struct record_decoder *decoder)
{
	idmap_clear(&decoder->traced_threads, g_free);
	idmap_clear(&decoder->counters, g_free);
	idmap_clear(&decoder->cgroups, g_free);
	memset(decoder->losses, 0, sizeof(decoder->losses));
	decoder->gaps_passed = 0;
}

static struct traced_thread *
traced_thread(struct record_decoder *decoder, task_id task)
{
	return idmap_ensure(&decoder->traced_threads, task, sizeof(struct traced_thread));
}

/*
 * Side-band records may start before the samples and go on after them. They must not stretch the
 * trace, or each CPU's last slice with it, unless they are what opens and closes slices.
 */
static struct event *
add_side_band(const struct perf_session *session, struct batch *batch, enum event_kind kind,
	      ticks time, uint16_t cpu)
{
	const struct range extent = session->stats.extent;

	if (session->switches != SWITCHES_PER_TASK && range_length(extent))
		time = CLAMP(time, extent.begin, extent.end - 1);
	return batch_add(batch, NULL, kind, time, cpu);
}

G_GNUC_NO_INLINE static void
add_loss(struct record_decoder *decoder, struct batch *batch, ticks time, uint16_t cpu,
	 uint64_t count)
{
	const struct range extent = decoder->session->stats.extent;

	add_side_band(decoder->session, batch, EVENT_LOST, time ? time : extent.begin, cpu)
		->lost.count = count;
	decoder->losses[MIN(cpu, MAX_CPUS)]++;
}

static inline void
pass_gaps(struct record_decoder *decoder, struct batch *batch, ticks now)
{
	const GArray *gaps = decoder->session->gaps;

	for (; G_UNLIKELY(decoder->gaps_passed < gaps->len); decoder->gaps_passed++) {
		const struct gap gap = g_array_index(gaps, struct gap, decoder->gaps_passed);

		if (gap.time >= now)
			break;
		add_loss(decoder, batch, gap.time, gap.cpu, gap.is_certain ? COUNT_UNKNOWN : 0);
	}
}

static uint32_t
losses_of(const struct record_decoder *decoder, uint16_t cpu)
{
	return decoder->losses[MAX_CPUS] + (cpu == CPU_NONE ? 0 : decoder->losses[cpu]);
}

/*
 * Each CPU has counters of its own, with their own ids, that start at zero. If they are inherited,
 * so has each thread. What one grew by across a loss was the work of unknown threads.
 */
static void
add_counters(struct record_decoder *decoder, const struct perf_record *sample,
	     const struct event *sw, struct batch *batch)
{
	const uint64_t owner = sample->attr->inherit ? (uint64_t)sample->tid << 40 : 0;
	const uint32_t losses = losses_of(decoder, sample->cpu);

	for (struct read_iter iter = read_iter_start(sample); read_iter_next(&iter);) {
		if (!iter.counter || iter.counter == sample->attr)
			continue;

		struct counter *counter =
			idmap_ensure(&decoder->counters, iter.id ^ owner, sizeof(*counter));

		if (counter->losses == losses && iter.value >= counter->value) {
			struct event *event =
				batch_add(batch, NULL, EVENT_COUNTER, sample->time, sample->cpu);

			event->task = sw->task;
			event->pid = sw->pid;
			event->counter.name = iter.counter->counter_name;
			event->counter.count = iter.value - counter->value;
		}
		*counter = (struct counter){ iter.value, losses };
	}
}

/* Puts the counters before the switch that has just been added. */
static void
put_counters(struct record_decoder *decoder, const struct perf_record *sample, struct batch *batch)
{
	const struct event sw = batch->events[--batch->count];

	add_counters(decoder, sample, &sw, batch);
	*batch_add(batch, NULL, EVENT_OTHER, 0, CPU_NONE) = sw;
}

/* If only chosen tasks were recorded, drops what an event says about any other thread. */
static void
keep_to_traced_threads(struct record_decoder *decoder, const struct perf_record *sample,
		       struct event *event)
{
	const bool renumbered = decoder->session->renumbered;
	const struct tracepoint *tracepoint = sample->attr->tracepoint;

	if (renumbered)
		event->task = task_of_tid(sample->tid);
	if (event->kind == EVENT_SWITCH_OUT) {
		if (!tracepoint || tracepoint->binding.kind != EVENT_SWITCH)
			event->sw.prev_state = PREV_UNKNOWN;
		event->sw.next = TASK_NONE;
		event->sw.next_comm = 0;
		/* The switch-out must be on the same CPU as the switch-in, which has none. */
		if (decoder->session->stats.switches_lack_cpu)
			event->cpu = CPU_NONE;
		traced_thread(decoder, event->task)->switched_out = true;
	} else if ((renumbered && (KINDS_SCHEDULER | KIND(EVENT_CGROUP)) & KIND(event->kind)) ||
		   (KINDS_READYING & KIND(event->kind) &&
		    !idmap_get(&decoder->traced_threads, event->other))) {
		event->kind = EVENT_OTHER;
	}
}

static inline void
decode_sample(const struct perf_record *sample, struct batch *batch, struct event *event)
{
	const struct cursor raw = record_raw(sample);

	event->task = task_of_tid(sample->tid);
	if (sample->attr->tracepoint)
		tracepoint_decode(sample->attr->tracepoint, raw.base, raw.length, batch, event);
}

static inline void
set_tgid(const struct perf_record *sample, struct event *event)
{
	if (event->task == (task_id)sample->tid)
		event->pid = MAX(sample->pid, PID_NONE);
}

static inline bool
reads_counters(const struct attr *attr)
{
	return attr->is_at_switch && attr->sample_type & PERF_SAMPLE_READ;
}

/* Tells whether later events depend on this attr's samples. Others are deferred to fill_in(). */
static inline bool
is_decoded_in_order(const struct perf_session *session, const struct attr *attr)
{
	return G_UNLIKELY(session->switches == SWITCHES_PER_TASK || reads_counters(attr));
}

/* The copy of a user stack is large, and only a scan that looks into the payload needs it. */
static inline size_t
payload_size(const struct perf_record *sample, const struct batch *batch, enum event_kind kind)
{
	return G_UNLIKELY(sample->attr->sample_type & PERF_SAMPLE_STACK_USER) &&
			       batch->wants.payloads & KIND(kind)
		       ? record_whole_size(sample)
		       : sample->size;
}

G_GNUC_NO_INLINE static void
decode_in_order(struct record_decoder *decoder, const struct perf_record *sample,
		struct batch *batch, struct event *event)
{
	decode_sample(sample, batch, event);
	if (decoder->session->switches == SWITCHES_PER_TASK)
		keep_to_traced_threads(decoder, sample, event);
	set_tgid(sample, event);
	batch_keep(batch, event, sample->bytes, payload_size(sample, batch, event->kind));
	if (reads_counters(sample->attr))
		put_counters(decoder, sample, batch);
}

__attribute__((flatten)) void
samples_fill_in(const struct perf_session *session, struct batch *batch)
{
	for (size_t i = 0; i < batch->wanted_count; i++) {
		struct event *event = batch->wanted[i];

		if (!event->type || event->type->ops == &payload_switch_ops ||
		    is_decoded_in_order(session, (const struct attr *)event->type))
			continue;

		const struct perf_record sample = record_of_event(event);

		decode_sample(&sample, batch, event);
		set_tgid(&sample, event);
	}
}

static inline const char *
add_sample(struct record_decoder *decoder, const struct perf_record *sample, struct batch *batch)
{
	const struct attr *attr = sample->attr;

	if (G_UNLIKELY(attr->tracepoint &&
		       !tracepoint_fits(attr->tracepoint, record_raw(sample).length))) {
		add_loss(decoder, batch, sample->time, sample->cpu, 1);
		return tracepoint_misfit(attr->tracepoint);
	}

	struct event *event = batch_add(batch, &attr->type, attr->kind, sample->time, sample->cpu);

	if (is_decoded_in_order(decoder->session, attr))
		decode_in_order(decoder, sample, batch, event);
	else if (batch_wants(batch, attr->kind))
		batch_copy_payload(batch, event, sample->bytes,
				   payload_size(sample, batch, attr->kind));
	else if (!decoder->session->renumbered)
		event->task = task_of_tid(sample->tid);
	if (G_UNLIKELY(attr->sample_type & PERF_SAMPLE_CGROUP))
		cgroups_take_sample(decoder->session, &decoder->cgroups, sample, batch);
	return NULL;
}

/* Returns a switch record's kind, which is EVENT_OTHER if it repeats what a sample has said. */
static enum event_kind
kind_of_switch(struct record_decoder *decoder, const struct switch_payload *payload)
{
	const enum switch_source source = decoder->session->switches;

	if (source != (payload->is_wide ? SWITCHES_WIDE_RECORDS : SWITCHES_PER_TASK))
		return EVENT_OTHER;
	if (payload->is_wide)
		return payload->is_out ? EVENT_SWITCH : EVENT_SWITCH_IN;

	struct traced_thread *thread = traced_thread(decoder, task_of_tid(payload->tid));
	const bool was_out = thread->switched_out;

	thread->switched_out = false;
	if (!payload->is_out)
		return EVENT_SWITCH_IN;
	return was_out ? EVENT_OTHER : EVENT_SWITCH_OUT;
}

G_GNUC_NO_INLINE static void
add_switch(struct record_decoder *decoder, const struct perf_record *record, struct batch *batch)
{
	const struct perf_session *session = decoder->session;
	struct cursor body = record_body(record);
	struct switch_payload payload = {
		.tid = record->tid,
		.is_wide = record->type == PERF_RECORD_SWITCH_CPU_WIDE,
		.is_out = record->misc & MISC_SWITCH_OUT,
		.has_preemption = session->stats.marks_preemption,
		.preempted = record->misc & MISC_SWITCH_OUT_PREEMPT,
	};

	payload.other_pid = (int32_t)cursor_u32(&body);
	payload.other_tid = (int32_t)cursor_u32(&body);

	struct event *event =
		batch_add(batch, payload.is_out ? &session->switch_out : &session->switch_in,
			  kind_of_switch(decoder, &payload), record->time, record->cpu);

	if (!session->renumbered || session->switches != SWITCHES_WIDE_SAMPLES) {
		event->task = task_of_tid(record->tid);
		event->pid = MAX(record->pid, PID_NONE);
	}
	if (event->kind == EVENT_SWITCH)
		event->sw.next = task_of_tid(payload.other_tid);
	if (payload.is_out)
		event->sw.prev_state = payload.preempted	? PREV_PREEMPTED
				       : payload.has_preemption ? PREV_VOLUNTARY
								: PREV_UNKNOWN;
	batch_keep(batch, event, &payload, sizeof(payload));
}

static void
add_comm(struct record_decoder *decoder, const struct perf_record *record, struct batch *batch)
{
	const struct perf_session *session = decoder->session;
	const bool per_task = session->switches == SWITCHES_PER_TASK;
	struct cursor body = record_body(record);
	const int32_t pid = (int32_t)cursor_u32(&body);
	const task_id task = task_of_tid((int32_t)cursor_u32(&body));
	struct event *event = add_side_band(session, batch, EVENT_NAME, record->time, record->cpu);

	event->thread.task = task;
	event->thread.tgid = MAX(pid, PID_NONE);
	event->thread.comm = name_intern(body.base + body.offset, cursor_left(&body));
	if (per_task)
		traced_thread(decoder, task);
	if (!record->time) {
		event->time = 0;
		event->cpu = CPU_NONE;
		event->flags = EVENT_TIMELESS;
	} else if (per_task && record->misc & MISC_COMM_EXEC) {
		event->kind = EVENT_EXEC;
		event->flags = EVENT_OWN_THREADS_ONLY;
		event->task = task;
		event->pid = MAX(pid, PID_NONE);
	}
}

static void
add_fork_exit(struct record_decoder *decoder, const struct perf_record *record, struct batch *batch)
{
	const enum switch_source source = decoder->session->switches;
	struct cursor body = record_body(record);
	const int32_t pid = (int32_t)cursor_u32(&body), parent_pid = (int32_t)cursor_u32(&body);
	const int32_t tid = (int32_t)cursor_u32(&body), parent_tid = (int32_t)cursor_u32(&body);
	struct event *event =
		add_side_band(decoder->session, batch, EVENT_FORK, record->time, record->cpu);

	if (record->type == PERF_RECORD_FORK) {
		event->fork.parent = task_of_tid(parent_tid);
		event->fork.parent_tgid = MAX(parent_pid, PID_NONE);
		event->fork.child = task_of_tid(tid);
		event->fork.child_tgid = MAX(pid, PID_NONE);
		cgroups_forget_thread(&decoder->cgroups, event->fork.child);
		if (source == SWITCHES_PER_TASK)
			traced_thread(decoder, event->fork.child);
	} else {
		event->thread.task = task_of_tid(tid);
		/* Only the tracepoint says which switch is a thread's last. */
		event->kind = source == SWITCHES_WIDE_RECORDS ? EVENT_GONE : EVENT_EXIT;
		event->flags = source == SWITCHES_PER_TASK ? EVENT_OWN_THREADS_ONLY : 0;
	}
}

G_GNUC_NO_INLINE static void
add_other(struct record_decoder *decoder, const struct perf_record *record, struct batch *batch)
{
	const struct perf_session *session = decoder->session;
	struct cursor body = record_body(record);

	if (record->type == PERF_RECORD_LOST) {
		cursor_u64(&body); /* an id */
		add_loss(decoder, batch, record->time, record->cpu, cursor_u64(&body));
	} else if (session->renumbered && session->switches == SWITCHES_WIDE_SAMPLES &&
		   record->type != PERF_RECORD_LOST_SAMPLES) {
		return; /* its ids are not those of the switches */
	} else if (record->type == PERF_RECORD_COMM) {
		add_comm(decoder, record, batch);
	} else if (record->time && record->type != PERF_RECORD_LOST_SAMPLES) {
		add_fork_exit(decoder, record, batch);
	} else if (record->time && !(record->misc & MISC_LOST_SAMPLES_BPF)) {
		add_loss(decoder, batch, record->time, record->cpu, cursor_u64(&body));
	}
}

const char *
record_decoder_add(struct record_decoder *decoder, const struct perf_record *record,
		   struct batch *batch)
{
	pass_gaps(decoder, batch, record->time);
	decoder->now = record->time;
	if (G_LIKELY(record->type == PERF_RECORD_SAMPLE))
		return record->time ? add_sample(decoder, record, batch) : NULL;
	if (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_SWITCH_CPU_WIDE)
		add_other(decoder, record, batch);
	else if (record->time)
		add_switch(decoder, record, batch);
	return NULL;
}

/* The kernel reports a loss with the next record that fits, so only perf's totals have the last. */
void
record_decoder_finish(struct record_decoder *decoder, struct batch *batch)
{
	const struct record_stats *stats = &decoder->session->stats;

	pass_gaps(decoder, batch, TICKS_MAX);
	if (stats->lost_total > stats->lost && range_length(stats->extent))
		add_loss(decoder, batch, decoder->now, CPU_NONE, stats->lost_total - stats->lost);
}
