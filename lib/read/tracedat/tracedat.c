/* Reads trace-cmd's trace.dat. It merges the streams of every CPU and instance by time. */
#include "lib/base/merge.h"
#include "lib/base/wide.h"
#include "lib/read/readers.h"
#include "lib/read/tracedat/instances.h"
#include "lib/read/tracedat/stream.h"

struct tracedat {
	struct layout layout;
	struct stream *streams;
	size_t stream_count;
	struct merge merge;
	bool has_instances; /* more than one instance has events */
	struct instance_dedup dedup;
	bool started;
};

static bool
tracedat_probe(const struct input *input)
{
	struct cursor head = input_head(input);

	return cursor_match(&head, TRACING_MAGIC, strlen(TRACING_MAGIC));
}

static void
tracedat_close(void *self)
{
	struct tracedat *reader = self;

	for (size_t i = 0; i < reader->stream_count; i++)
		stream_clear(&reader->streams[i]);
	g_free(reader->streams);
	merge_clear(&reader->merge);
	instance_dedup_clear(&reader->dedup);
	layout_clear(&reader->layout);
	g_free(reader);
}

static void
find_missing_starts(struct tracedat *reader, struct trace_info *info)
{
	struct batch *scratch = batch_new();

	for (size_t i = 0; i < reader->stream_count; i++) {
		reader->streams[i].lacks_start = stream_lacks_events(&reader->streams[i], scratch);
		info->never_overwritten &= !reader->streams[i].lacks_start;
	}
	batch_free(scratch);
}

static void *
tracedat_open(struct input *input, struct trace_info *info, GError **err)
{
	struct tracedat *reader = g_new0(struct tracedat, 1);

	if (!layout_read(&reader->layout, input, info, err)) {
		tracedat_close(reader);
		return NULL;
	}

	const struct cpu_data *cpus = (const struct cpu_data *)reader->layout.cpus->data;

	reader->stream_count = reader->layout.cpus->len;
	reader->streams = g_new(struct stream, reader->stream_count);
	for (size_t i = 0; i < reader->stream_count; i++) {
		stream_init(&reader->streams[i], &reader->layout, cpus[i]);
		reader->has_instances |= cpus[i].instance != cpus[0].instance;
	}
	find_missing_starts(reader, info);
	merge_init(&reader->merge, reader->stream_count);
	return reader;
}

static void
tracedat_rewind(void *self)
{
	struct tracedat *reader = self;

	reader->started = false;
	instance_dedup_clear(&reader->dedup);
}

static inline ticks
time_of(const struct time_scale *scale, const struct stream *stream)
{
	uint64_t time = stream->page.time;

	if (G_UNLIKELY(scale->to_host.cpus))
		time = time_shift_apply(&scale->to_host, stream->data.cpu, time);
	if (scale->multiplier)
		time = wide_shift(wide_multiply(time, scale->multiplier), scale->shift);
	return MIN(time + scale->offset, MERGE_DONE - 1);
}

static void
add_losses(struct stream *stream, struct batch *batch, ticks time)
{
	if (stream->lost)
		batch_add(batch, NULL, EVENT_LOST, time, stream->data.cpu)->count = stream->lost;
	if (stream->lost_uncounted)
		batch_add(batch, NULL, EVENT_LOST, time, stream->data.cpu)->count = COUNT_UNKNOWN;
	if (stream->after_gap)
		batch_add(batch, NULL, EVENT_LOST, time, stream->data.cpu)->count = 0;
	stream->lost = 0;
	stream->lost_uncounted = stream->after_gap = false;
}

static inline void
advance(struct tracedat *reader, size_t source, struct batch *batch)
{
	struct stream *stream = &reader->streams[source];

	merge_set(&reader->merge, source,
		  stream_next(stream, batch) ? time_of(&reader->layout.scale, stream) : MERGE_DONE);
}

static void
start(struct tracedat *reader, struct batch *batch)
{
	const GPtrArray *damage = reader->layout.damage;

	for (size_t i = 0; i < damage->len; i++)
		batch_damage(batch, "%s", (const char *)damage->pdata[i]);
	tracing_data_add_names(reader->layout.data, batch);
	for (size_t i = 0; i < reader->stream_count; i++) {
		stream_rewind(&reader->streams[i]);
		advance(reader, i, batch);
	}
	reader->started = true;
}

static inline void
add_record(struct tracedat *reader, struct stream *stream, struct batch *batch, ticks time)
{
	const uint8_t *record = stream->page.record;
	const size_t size = stream->page.record_size;
	const struct tracepoint *tracepoint =
		tracing_data_find(reader->layout.data, load_u16(record, stream->page.big_endian));

	if (G_UNLIKELY(!tracepoint_fits(tracepoint, size) || size > BATCH_SPARE_BYTES)) {
		stream_reject(stream, batch,
			      tracepoint->damaged ? "the format of this event is damaged"
						  : "an event's size does not fit its format");
		return;
	}
	if (G_UNLIKELY(stream->lost || stream->lost_uncounted || stream->after_gap))
		add_losses(stream, batch, time);
	if (reader->has_instances && instance_dedup_drops(&reader->dedup, stream, tracepoint, time))
		return;

	struct event *event = batch_add(batch, &tracepoint->type, tracepoint->binding.kind, time,
					stream->data.cpu);

	if (batch_wants(batch, event->kind))
		event_set_payload(event, batch_copy_with_slack(batch, record, size), size);
	else
		event->task = tracepoint_task(tracepoint, record);
}

static bool
tracedat_next(void *self, struct batch *batch)
{
	struct tracedat *reader = self;
	ticks latest = 0;

	if (!reader->started)
		start(reader, batch);
	for (ticks time; (time = merge_time(&reader->merge)) != MERGE_DONE; latest = time) {
		const size_t source = merge_source(&reader->merge);

		if (batch_is_full(batch))
			return true;
		add_record(reader, &reader->streams[source], batch, time);
		advance(reader, source, batch);
	}
	/* What a CPU lost after its last event may have come at any time up to the end. */
	for (size_t i = 0; i < reader->stream_count; i++)
		add_losses(&reader->streams[i], batch, latest);
	return false;
}

__attribute__((flatten)) static void
tracedat_fill_in(void *self G_GNUC_UNUSED, struct batch *batch)
{
	for (size_t i = 0; i < batch->wanted_count; i++) {
		struct event *event = batch->wanted[i];

		if (event->type)
			tracepoint_decode((const struct tracepoint *)event->type, event->payload,
					  event_size(event), batch, event);
	}
}

const struct reader_ops tracedat_ops = {
	.name = "trace.dat",
	.probe = tracedat_probe,
	.open = tracedat_open,
	.rewind = tracedat_rewind,
	.next = tracedat_next,
	.fill_in = tracedat_fill_in,
	.close = tracedat_close,
};
