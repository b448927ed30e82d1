#include "lib/read/perf/payload.h"

#include "lib/read/perf/user_stacks.h"

static uint64_t
word_at(const struct perf_record *sample, size_t offset)
{
	return load_u64(sample->bytes + offset, sample->attr->all->big_endian);
}

static void
add_plain_fields(const struct perf_record *sample, struct field_list *list)
{
	const struct attr *attr = sample->attr;

	if (attr->ip_at)
		field_hex(list, "ip", word_at(sample, attr->ip_at));
	if (attr->addr_at)
		field_hex(list, "addr", word_at(sample, attr->addr_at));
	if (attr->period_at)
		field_unsigned(list, "period", word_at(sample, attr->period_at));
}

static void
add_counters(const struct perf_record *sample, struct field_list *list)
{
	for (struct read_iter iter = read_iter_start(sample); read_iter_next(&iter);)
		if (iter.counter && iter.counter != sample->attr)
			field_unsigned(list, iter.counter->field_name, iter.value);
}

static void
add_callchain(const struct event *event, const struct attrs *attrs, struct field_list *list)
{
	struct frame frames[MAX_FRAMES];

	field_frames(list, "callchain", attrs->user_stacks->symbolizer, frames,
		     sample_stack(event, frames));
}

/* Returns the raw part of a tracepoint's sample, as a payload for the tracepoint's own type. */
static struct event
raw_event(const struct perf_record *sample)
{
	const struct cursor raw = record_raw(sample);

	return (struct event){ .type = &sample->attr->tracepoint->type,
			       .payload = raw.base,
			       .size_low = (uint16_t)raw.length };
}

static void
sample_fields(const struct event *event, struct field_list *list)
{
	const struct perf_record sample = record_of_event(event);

	if (sample.attr->tracepoint) {
		const struct event raw = raw_event(&sample);

		raw.type->ops->fields(&raw, list);
	} else {
		add_plain_fields(&sample, list);
	}
	if (sample.attr->sample_type & PERF_SAMPLE_READ)
		add_counters(&sample, list);
	if (sample.attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		add_callchain(event, sample.attr->all, list);
}

static void
sample_message(const struct event *event, GString *out)
{
	const struct perf_record sample = record_of_event(event);
	const struct event raw = raw_event(&sample);

	raw.type->ops->message(&raw, out);
}

static size_t
raw_stack(const struct event *event, struct frame frames[MAX_FRAMES])
{
	const struct perf_record sample = record_of_event(event);
	const struct event raw = raw_event(&sample);

	return raw.type->ops->stack(&raw, frames);
}

struct event_ops
payload_sample_ops(const struct attr *attr)
{
	struct event_ops ops = { .fields = sample_fields };

	if (attr->tracepoint && attr->tracepoint->type.ops->message)
		ops.message = sample_message;
	if (attr->tracepoint && attr->tracepoint->type.ops->stack) {
		ops.stack = raw_stack;
	} else if (attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
		ops.stack = sample_stack;
		ops.stack_hash = sample_stack_hash;
	}
	return ops;
}

static void
switch_fields(const struct event *event, struct field_list *list)
{
	struct switch_payload payload;

	memcpy(&payload, event->payload, sizeof(payload));
	field_signed(list, "tid", payload.tid);
	if (payload.is_out && payload.has_preemption)
		field_unsigned(list, "preempted", payload.preempted);
	if (payload.is_wide) {
		field_signed(list, payload.is_out ? "next_pid" : "prev_pid", payload.other_pid);
		field_signed(list, payload.is_out ? "next_tid" : "prev_tid", payload.other_tid);
	}
}

const struct event_ops payload_switch_ops = { .fields = switch_fields };
