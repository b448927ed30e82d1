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

/* Most files are little-endian, have one instance, and have times that need only an offset. */
static bool
is_usual_file(const struct tracedat *reader)
{
	return !reader->layout.data->kernel.big_endian && !reader->has_instances &&
	       !reader->layout.scale.to_host.cpus && !reader->layout.scale.multiplier;
}

static inline ticks
time_of(const struct time_scale *scale, const struct stream *stream, bool is_usual)
{
	uint64_t time = stream->page.time;

	if (!is_usual && scale->to_host.cpus)
		time = time_shift_apply(&scale->to_host, stream->data.cpu, time);
	if (!is_usual && scale->multiplier)
		time = wide_shift(wide_multiply(time, scale->multiplier), scale->shift);
	return MIN(time + scale->offset, MERGE_DONE - 1);
}

G_GNUC_NO_INLINE static void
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

/* Moves to the stream's next record, and returns its time. */
static inline ticks
advance(const struct tracedat *reader, struct stream *stream, struct batch *batch, bool is_usual)
{
	return stream_next(stream, batch, !is_usual && reader->layout.data->kernel.big_endian)
		       ? time_of(&reader->layout.scale, stream, is_usual)
		       : MERGE_DONE;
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
		merge_set(&reader->merge, i, advance(reader, &reader->streams[i], batch, false));
	}
	reader->started = true;
}

__attribute__((always_inline)) static inline void
add_record(struct tracedat *reader, struct stream *stream, struct batch *restrict batch, ticks time,
	   bool is_usual)
{
	const uint8_t *record = stream->page.record;
	const size_t size = stream->page.record_size;
	const struct tracepoint *tracepoint = tracing_data_find(
		reader->layout.data, load_u16(record, !is_usual && stream->page.big_endian));

	if (G_UNLIKELY(!tracepoint_fits(tracepoint, size) || size > BATCH_SPARE_BYTES)) {
		stream_reject(stream, batch, tracepoint_misfit(tracepoint));
		return;
	}
	if (G_UNLIKELY(stream->lost || stream->lost_uncounted || stream->after_gap))
		add_losses(stream, batch, time);
	if (!is_usual && reader->has_instances &&
	    instance_dedup_drops(&reader->dedup, stream, tracepoint, time))
		return;

	struct event *event = batch_add(batch, &tracepoint->type, tracepoint->binding.kind, time,
					stream->data.cpu);

	if (G_LIKELY(batch_wants(batch, event->kind)))
		event_set_payload(event, batch_copy_with_slack(batch, record, size), size);
	else
		event->task = tracepoint_task(tracepoint, record);
}

/* Fills the batch, or else adds all that is left. Returns the time of the last record. */
__attribute__((always_inline)) static inline ticks
add_records(struct tracedat *reader, struct batch *batch, bool is_usual)
{
	struct merge merge = reader->merge;
	ticks latest = 0;

	while (merge_time(&merge) != MERGE_DONE && !batch_is_full(batch)) {
		const size_t source = merge_source(&merge);
		struct stream *stream = &reader->streams[source];

		latest = merge_time(&merge);
		add_record(reader, stream, batch, latest, is_usual);
		merge_set(&merge, source, advance(reader, stream, batch, is_usual));
	}
	reader->merge = merge;
	return latest;
}

static bool
tracedat_next(void *self, struct batch *batch)
{
	struct tracedat *reader = self;

	if (!reader->started)
		start(reader, batch);

	/* The usual file is compiled apart, with the tests for all else folded away. */
	const ticks latest = is_usual_file(reader) ? add_records(reader, batch, true)
						   : add_records(reader, batch, false);

	if (merge_time(&reader->merge) != MERGE_DONE)
		return true;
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
