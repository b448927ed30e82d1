/* Reads Perfetto's protobuf: the events of every CPU and data source, merged by time. */
#include "lib/base/error.h"
#include "lib/base/merge.h"
#include "lib/base/put.h"
#include "lib/read/perfetto/packets.h"
#include "lib/read/perfetto/stand_in.h"
#include "lib/read/perfetto/stream_decoder.h"
#include "lib/read/readers.h"

/* In the merge, these sources follow the decoders. */
enum {
	SOURCE_TASK_STATES,
	SOURCE_TRACK_SLICES,
	OTHER_SOURCES
};

struct cpu_streams {
	unsigned decoders;
	/* These say which stream reported the kernel's latest loss in this scan, and when. */
	const struct stream_decoder *loss_reporter;
	ticks loss_time;
};

/* The latest event of one type on one CPU. */
struct last_event {
	ticks time;
	const struct stream_decoder *decoder;
};

struct perfetto {
	struct index index;
	struct types types;
	struct stream_decoder *decoders;
	size_t decoder_count;
	struct merge merge;
	struct cpu_streams cpus[MAX_CPUS];
	struct idmap last_events;
	uint64_t clock;	       /* FtraceClock; 0 is the boot clock */
	uint64_t clock_offset; /* from that to the boot clock */
	bool has_compact, has_other_sources;
	bool started;
	ticks latest, latest_task_state;
};

static bool
perfetto_probe(const struct input *input)
{
	return packets_probe(input_head(input));
}

static void
perfetto_close(void *self)
{
	struct perfetto *reader = self;

	for (size_t i = 0; i < reader->decoder_count; i++)
		stream_decoder_clear(&reader->decoders[i]);
	g_free(reader->decoders);
	merge_clear(&reader->merge);
	idmap_clear(&reader->last_events, g_free);
	types_clear(&reader->types);
	index_clear(&reader->index);
	g_free(reader);
}

/* One offset serves the whole trace: one for each bundle would change order and durations. */
static void
parse_first_bundle(void *self, struct cursor bundle)
{
	struct perfetto *reader = self;
	const struct wire_field then = wire_find(bundle, BUNDLE_CLOCK_TIME);
	const struct wire_field boot = wire_find(bundle, BUNDLE_BOOT_TIME);

	reader->has_compact |= wire_find(bundle, BUNDLE_COMPACT).key != 0;
	if (reader->clock)
		return;
	reader->clock = wire_find(bundle, BUNDLE_CLOCK).value;
	if (reader->clock && then.value && boot.value)
		reader->clock_offset = boot.value - then.value;
}

static void
gather_clues(void *clues, struct cursor bundle)
{
	*(uint64_t *)clues |= bundle_state_clues(bundle);
}

static void
choose_state_layout(struct perfetto *reader)
{
	struct state_evidence evidence = { .kernel = reader->index.machine.kernel };

	state_layout_init(&reader->types.states, evidence);
	if (reader->types.states.preempted)
		return;
	index_each(&reader->index, SIZE_MAX, gather_clues, &evidence.seen);
	state_layout_init(&reader->types.states, evidence);
}

static const char *
describe_omissions(const struct index *index)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (index->foreign_bundles) {
		append_literal(text, "only the host is read; left out: ");
		append_counted(text, index->foreign_bundles, "bundle", "bundles");
		append_literal(text, " of events from other machines");
	}
	if (index->track_events.skipped) {
		g_string_append(text, text->len ? ", and " : "left out: ");
		append_counted(text, index->track_events.skipped, "track event", "track events");
		append_literal(text,
			       " whose names or times depend on packets that the trace lacks");
	}
	return text->len ? text_intern(text->str) : NULL;
}

static void
fill_info(struct perfetto *reader, struct trace_info *info)
{
	static const char *const clocks[] = { NULL, "unknown clock", "global clock", "local clock",
					      "mono_raw clock" };
	const struct index *index = &reader->index;

	trace_info_add_trait(info, reader->has_compact, "compact_sched");
	trace_info_add_trait(info, index->has_deflate, "deflate");
	trace_info_add_trait(info, index->has_zstd, "zstd");
	trace_info_add_trait(info, reader->clock,
			     clocks[reader->clock < G_N_ELEMENTS(clocks) ? reader->clock : 1]);
	info->hz = NS_PER_SECOND;
	info->never_overwritten = index->has_all_starts;
	info->cpus = index->machine.cpus;
	info->kernel = index->machine.kernel;
	info->machine = index->machine.architecture;
	info->notice = describe_omissions(index);
}

static bool
check_index(const struct index *index, GError **err)
{
	if (packet_file_fault(&index->file))
		return fail(err, "%s", packet_file_fault(&index->file)->message);
	if (index->streams->len || index->task_states.sort ||
	    (index->track_events.slices.sort && index->machine.threads.count))
		return true;
	if (index->damage)
		return fail(err, "%s", index->damage);
	if (index->track_events.skipped)
		return fail(err, "%s", describe_omissions(index));
	return fail(err, "a Perfetto trace without ftrace events; record them with `perfetto -o "
			 "trace.pftrace -t 10s sched/sched_switch sched/sched_waking`");
}

static void
make_decoders(struct perfetto *reader)
{
	reader->decoder_count = reader->index.streams->len;
	reader->decoders = g_new(struct stream_decoder, reader->decoder_count);
	for (size_t i = 0; i < reader->decoder_count; i++) {
		const struct cpu_stream *stream = reader->index.streams->pdata[i];

		reader->decoders[i] =
			(struct stream_decoder){ .reader.stream = stream, .types = &reader->types };
		reader->cpus[stream->cpu].decoders++;
	}
	/* Each source deepens the merge, so most traces do without the others. */
	reader->has_other_sources =
		reader->index.task_states.sort || reader->index.track_events.slices.sort;
	merge_init(&reader->merge,
		   reader->decoder_count + (reader->has_other_sources ? OTHER_SOURCES : 0));
}

static void *
perfetto_open(struct input *input, struct trace_info *info, GError **err)
{
	struct perfetto *reader = g_new0(struct perfetto, 1);

	index_read(&reader->index, input);
	reader->types = (struct types){ .info = info, .index = &reader->index };
	if (!track_slices_seal(&reader->index.track_events.slices, info, err) ||
	    !check_index(&reader->index, err)) {
		perfetto_close(reader);
		return NULL;
	}
	index_each(&reader->index, 1, parse_first_bundle, reader);
	choose_state_layout(reader);
	fill_info(reader, info);
	make_decoders(reader);
	task_states_seal(&reader->index.task_states, info);
	return reader;
}

static void
perfetto_rewind(void *self)
{
	struct perfetto *reader = self;

	reader->started = false;
	reader->latest = 0;
	idmap_clear(&reader->last_events, g_free);
}

static inline void
merge_update(struct perfetto *reader, size_t source)
{
	const ticks time = reader->decoders[source].time;

	merge_set(&reader->merge, source,
		  time == TICKS_MAX ? MERGE_DONE
				    : MIN(time + reader->clock_offset, MERGE_DONE - 1));
}

static void
start(struct perfetto *reader, struct batch *batch)
{
	if (reader->index.damage)
		batch_damages(batch, reader->index.damage_count, reader->index.damage);
	machine_add_names(&reader->index.machine, batch);
	for (size_t i = 0; i < reader->decoder_count; i++) {
		reader->cpus[reader->decoders[i].reader.stream->cpu].loss_reporter = NULL;
		stream_decoder_rewind(&reader->decoders[i], batch);
		merge_update(reader, i);
	}
	task_states_rewind(&reader->index.task_states);
	track_slices_rewind(&reader->index.track_events.slices);
	if (reader->has_other_sources) {
		merge_set(&reader->merge, reader->decoder_count + SOURCE_TASK_STATES,
			  reader->index.task_states.next_time);
		merge_set(&reader->merge, reader->decoder_count + SOURCE_TRACK_SLICES,
			  reader->index.track_events.slices.next_time);
	}
	reader->started = true;
}

/*
 * Bundles say where the kernel lost events, and the statistics how many in all, so each loss counts
 * as at least one, and a CPU's first carries the rest. Every data source reports the same losses,
 * at its own next event.
 */
static void
add_kernel_loss(struct perfetto *reader, const struct stream_decoder *decoder, struct batch *batch,
		ticks time)
{
	const uint16_t number = decoder->reader.stream->cpu;
	struct cpu_streams *cpu = &reader->cpus[number];
	const uint64_t total = machine_lost(&reader->index.machine, number);
	const uint64_t later = MAX(decoder->reader.stream->kernel_losses, 1) - 1;

	if (cpu->loss_reporter && cpu->loss_reporter != decoder &&
	    cpu->loss_time > decoder->previous)
		return;
	batch_add(batch, NULL, EVENT_LOST, time, number)->lost.count =
		!cpu->loss_reporter && total > later ? total - later : COUNT_UNKNOWN;
	cpu->loss_reporter = decoder;
	cpu->loss_time = time;
}

static void
add_losses(struct perfetto *reader, struct stream_decoder *decoder, struct batch *batch, ticks time)
{
	const uint16_t cpu = decoder->reader.stream->cpu;

	if (decoder->before & PART_AFTER_LOSS)
		add_kernel_loss(reader, decoder, batch, time);
	if (decoder->before & (PART_AFTER_GAP | PART_AFTER_DROP))
		batch_add(batch, NULL, EVENT_LOST, time, cpu)->lost.count =
			decoder->before & PART_AFTER_DROP ? COUNT_UNKNOWN : 0;
	decoder->before = 0;
}

/* Data sources that ask for the same event each get a copy, with the same time. */
static bool
is_duplicate(struct perfetto *reader, const struct stream_decoder *decoder,
	     const struct event *event)
{
	const uint64_t key = (uint64_t)event->type->index * MAX_CPUS + event->cpu;
	struct last_event *last = idmap_ensure(&reader->last_events, key, sizeof(*last));

	if (last->decoder && last->time == event->time && last->decoder != decoder)
		return true;
	*last = (struct last_event){ event->time, decoder };
	return false;
}

/* A program may write track events for a while after ftrace has stopped. */
static ticks
find_kernel_end(const struct perfetto *reader)
{
	ticks end = reader->latest_task_state;

	for (size_t i = 0; i < reader->decoder_count; i++)
		end = MAX(end, reader->decoders[i].previous);
	return end;
}

/* What is missing after a CPU's last event may have come at any time up to the end. */
static void
finish(struct perfetto *reader, struct batch *batch)
{
	for (size_t i = 0; reader->latest && i < reader->decoder_count; i++) {
		struct stream_decoder *decoder = &reader->decoders[i];
		const uint16_t cpu = decoder->reader.stream->cpu;

		if (!reader->cpus[cpu].loss_reporter && machine_lost(&reader->index.machine, cpu))
			decoder->before |= PART_AFTER_LOSS;
		add_losses(reader, decoder, batch, reader->latest);
	}
	if (reader->index.track_events.slices.sort)
		reader->types.info->kernel_end = find_kernel_end(reader);
	if (packet_file_fault(&reader->index.file))
		batch_damage(batch, "%s", packet_file_fault(&reader->index.file)->message);
}

/* Adds the next events of a source that is not a decoder, and returns the time of those after. */
static ticks
next_of_other(struct perfetto *reader, size_t source, struct batch *batch)
{
	if (source == reader->decoder_count + SOURCE_TASK_STATES) {
		reader->latest_task_state = reader->index.task_states.next_time;
		task_states_next(&reader->index.task_states, batch);
		return reader->index.task_states.next_time;
	}
	track_slices_next(&reader->index.track_events.slices, batch);
	return reader->index.track_events.slices.next_time;
}

static bool
perfetto_next(void *self, struct batch *batch)
{
	struct perfetto *reader = self;

	if (!reader->started)
		start(reader, batch);
	for (ticks time; (time = merge_time(&reader->merge)) != MERGE_DONE; reader->latest = time) {
		const size_t source = merge_source(&reader->merge);

		if (batch_is_full(batch))
			return true;
		if (G_UNLIKELY(source >= reader->decoder_count)) {
			merge_set(&reader->merge, source, next_of_other(reader, source, batch));
			continue;
		}

		struct stream_decoder *decoder = &reader->decoders[source];

		if (G_UNLIKELY(decoder->before))
			add_losses(reader, decoder, batch, time);
		stream_decoder_next(decoder, batch, time);
		merge_update(reader, source);

		const struct event *event = &batch->events[batch->count - 1];

		if (reader->cpus[event->cpu].decoders > 1 && is_duplicate(reader, decoder, event))
			batch->count--;
	}
	finish(reader, batch);
	return false;
}

static void
perfetto_parse(void *self, struct batch *batch)
{
	const bool is_export = ((const struct perfetto *)self)->index.machine.is_export;

	for (size_t i = 0; i < batch->count; i++) {
		struct event *event = &batch->events[i];

		if (!event->payload ||
		    (event->type->ops != &ftrace_event_ops && event->type->ops != &ftrace_mark_ops))
			continue;
		message_decode(batch, event);
		if (G_UNLIKELY(event->kind == EVENT_TIMER_ENTRY ||
			       event->kind == EVENT_TIMER_START))
			message_decode_timer(event);
		else if (G_UNLIKELY(is_export) && event->kind == EVENT_SWITCH)
			stand_in_restore(event);
	}
}

const struct reader_ops perfetto_ops = {
	.name = "perfetto",
	.probe = perfetto_probe,
	.open = perfetto_open,
	.rewind = perfetto_rewind,
	.next = perfetto_next,
	.parse = perfetto_parse,
	.close = perfetto_close,
};
