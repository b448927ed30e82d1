#include "lib/read/perfetto/index.h"

#include <inttypes.h>

#include "lib/read/perfetto/packets.h"
#include "lib/read/perfetto/part_reader.h"

/* A larger bundle is read in parts, unless it has compact events, which span all of it. */
#define LARGE_BUNDLE_BYTES (256 * 1024)
#define PART_BYTES (32 * 1024)
#define MAX_STREAMS 65536
#define JOB_PACKETS 512

struct sequence {
	uint64_t number;
	uint64_t drops, drops_reported;
	uint32_t ksym_table; /* 0 if it has none */
	bool has_start;	     /* the file has its first packet */
	/* These are of its generic kernel events. */
	ticks first_task_state; /* TICKS_MAX if there are none */
	uint64_t gaps_seen;
};

/* Says which of the input's packets is being handled, for messages. */
struct origin {
	uint64_t offset;
	bool quiet; /* its damage is reported anyway */
};

/* One pipeline job holds packets of the input, of which only the last may be compressed. */
struct index_job {
	struct packet packets[JOB_PACKETS];
	size_t count;
	struct byte_range decompressed;
	const char *fault;
};

struct indexer {
	struct index *index;
	struct packet_file input; /* with a window of its own */
	struct byte_range rest;
	struct index_job jobs[PIPELINE_MAX_WORKERS];
};

static void
add_damage(struct index *index, const struct origin *origin, const char *what)
{
	index->gaps++;
	if (!origin->quiet && !index->damage_count++)
		index->damage = text_intern_printf("offset %" PRIu64 ": %s", origin->offset, what);
}

static struct sequence *
sequence_of(struct index *index, uint64_t number, const struct packet *packet)
{
	struct sequence *sequence = idmap_get(&index->sequences, number);

	/* The first packet of a sequence always claims to follow a drop. */
	if (sequence) {
		sequence->drops += packet->after_drop;
		return sequence;
	}
	sequence = g_new(struct sequence, 1);
	*sequence = (struct sequence){ .number = number,
				       .has_start = packet->is_first_on_sequence,
				       .first_task_state = TICKS_MAX };
	idmap_set(&index->sequences, number, sequence);
	return sequence;
}

static struct cpu_stream *
stream_of(struct index *index, struct sequence *sequence, uint16_t cpu)
{
	struct cpu_stream *stream =
		idmap_get(&index->stream_of_pair, sequence->number * MAX_CPUS + cpu);

	if (stream || index->streams->len == MAX_STREAMS)
		return stream;
	stream = g_new(struct cpu_stream, 1);
	*stream = (struct cpu_stream){
		.cpu = cpu,
		.sequence = sequence,
		.pages = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
		.parts = g_array_new(FALSE, FALSE, sizeof(struct bundle_part)),
	};
	g_ptr_array_add(index->streams, stream);
	idmap_set(&index->stream_of_pair, sequence->number * MAX_CPUS + cpu, stream);
	return stream;
}

static void
stream_free(void *self)
{
	struct cpu_stream *stream = self;

	g_array_unref(stream->pages);
	g_array_unref(stream->parts);
	g_free(stream);
}

/* Returns and resets a stream's gap flags. A missing packet may have been of any CPU. */
static uint32_t
consume_gap_flags(const struct index *index, struct cpu_stream *stream)
{
	struct sequence *sequence = stream->sequence;
	const uint64_t gaps = index->gaps + sequence->drops;
	const uint32_t flags = (stream->gaps_seen < gaps ? PART_AFTER_GAP : 0U) |
			       (sequence->drops_reported < sequence->drops ? PART_AFTER_DROP : 0U);

	stream->gaps_seen = gaps;
	sequence->drops_reported = sequence->drops;
	return flags;
}

static void
add_part(struct index *index, struct cpu_stream *stream, struct bundle_part part)
{
	if (stream->parts->len == PAGE_PARTS) {
		const uint64_t position = packet_file_keep(&index->file, stream->parts->data,
							   PAGE_PARTS * sizeof(part));

		g_array_append_val(stream->pages, position);
		g_array_set_size(stream->parts, 0);
	}
	part.flags |= consume_gap_flags(index, stream);
	g_array_append_val(stream->parts, part);
}

static uint64_t
end_of_part(struct packet_file *file, struct byte_range rest)
{
	const uint64_t enough = rest.begin + PART_BYTES;
	struct wire_field field;
	struct byte_range inside;

	while (rest.begin < enough)
		if (!packet_file_field(file, &rest, &field, &inside))
			return rest.end;
	return MIN(rest.begin, rest.end);
}

static void
add_parts(struct index *index, const struct origin *origin, struct cpu_stream *stream,
	  const struct packet *packet)
{
	struct packet_file *file = &index->file;
	struct byte_range rest = packet->data;
	uint64_t compact, lost = false;
	const bool splits = rest.end - rest.begin > LARGE_BUNDLE_BYTES &&
			    !packet_file_find(file, rest, BUNDLE_COMPACT, &compact);

	if (splits)
		packet_file_find(file, rest, BUNDLE_LOST, &lost);
	for (uint64_t end; rest.begin < rest.end; rest.begin = end, lost = false) {
		end = splits ? end_of_part(file, rest) : rest.end;
		if (end - rest.begin > MAX_MESSAGE_MIB << 20) {
			add_damage(index, origin,
				   "a bundle of over " G_STRINGIFY(MAX_MESSAGE_MIB) " MiB");
			return;
		}
		add_part(index, stream,
			 (struct bundle_part){
				 rest.begin, origin->offset, (uint32_t)(end - rest.begin),
				 (lost ? PART_AFTER_LOSS : 0U) | (splits ? PART_OF_SPLIT : 0U) |
					 (packet->cut ? PART_CUT : 0U),
				 stream->sequence->ksym_table });
	}
}

static void
parse_bundle(struct index *index, const struct origin *origin, const struct packet *packet,
	     struct sequence *sequence)
{
	uint64_t cpu;

	if (!packet_file_find(&index->file, packet->data, BUNDLE_CPU, &cpu) || cpu >= MAX_CPUS) {
		if (!packet->cut && packet->data.begin < packet->data.end)
			add_damage(index, origin,
				   "a bundle of events names no CPU that there can be");
		return;
	}

	struct cpu_stream *stream = stream_of(index, sequence, (uint16_t)cpu);

	index->last_sequence = sequence->number;
	if (stream)
		add_parts(index, origin, stream, packet);
	else
		add_damage(index, origin,
			   "over " G_STRINGIFY(MAX_STREAMS) " pairs of a data source and a CPU");
}

static void
parse_task_state(struct index *index, const struct origin *origin, const struct packet *packet,
		 struct sequence *sequence, struct cursor message)
{
	const bool follows_drop = sequence->drops_reported < sequence->drops;

	if (packet->cut)
		return;
	if (packet->time <= INT64_MAX && (follows_drop || sequence->gaps_seen < index->gaps))
		task_states_add_loss(&index->task_states, packet->time,
				     follows_drop ? COUNT_UNKNOWN : 0);
	if (!task_states_add(&index->task_states, packet, message)) {
		add_damage(index, origin, "a task's state is damaged, or has no time");
		return;
	}
	sequence->first_task_state = MIN(sequence->first_task_state, packet->time);
	sequence->drops_reported = sequence->drops;
	sequence->gaps_seen = index->gaps;
}

/* Adds a packet's kernel symbols. A dropped packet may have restarted their numbering. */
static void
parse_ksyms(struct index *index, const struct packet *packet, struct sequence *sequence)
{
	const struct byte_range data = packet->interned_data;

	if (packet->clears_state || packet->after_drop)
		sequence->ksym_table = 0;
	if (packet->key == PACKET_BUNDLE && data.begin < data.end)
		ksyms_add(&index->ksyms, &sequence->ksym_table,
			  packets_load_message(&index->file, index->message, data));
}

/* Indexes a packet that is not compressed. */
static void
parse_packet(struct index *index, const struct origin *origin, const struct packet *packet)
{
	if (packet->damaged) {
		add_damage(index, origin, "a packet is damaged");
		return;
	}
	if (packet->machine) {
		index->foreign_bundles += packet->key == PACKET_BUNDLE;
		return;
	}

	/* A packet names its sequence at its end, which one that is cut has lost. */
	const uint64_t number =
		packet->cut && !packet->sequence ? index->last_sequence : packet->sequence;
	struct sequence *sequence = sequence_of(index, number, packet);

	parse_ksyms(index, packet, sequence);
	if (packet->key != PACKET_BUNDLE && !packet->cut &&
	    !track_events_add(&index->track_events, packet, index->gaps))
		add_damage(index, origin, "a track event is damaged");
	if (packet->key == PACKET_BUNDLE)
		parse_bundle(index, origin, packet, sequence);
	else if (packet->key == PACKET_TASK_STATE || packet->key == PACKET_TASK_RENAME)
		parse_task_state(index, origin, packet, sequence,
				 packets_load_message(&index->file, index->message, packet->data));
	else if (packet->key && packet->key != PACKET_TRACK_EVENT)
		machine_parse(&index->machine, packet->key,
			      packets_load_message(&index->file, index->message, packet->data));
}

static void
parse_decompressed(struct index *index, const struct packet *packed, const struct index_job *job)
{
	const struct origin origin = { packed->position, packed->cut };
	struct byte_range rest = job->decompressed;

	index->has_zstd |= packed->key == PACKET_ZSTD;
	index->has_deflate |= packed->key == PACKET_DEFLATED;
	/* What comes out of a damaged stream may look right and be wrong. */
	if (job->fault && !packed->cut) {
		add_damage(index, &origin, job->fault);
		return;
	}
	for (struct packet packet; packets_next(&index->file, &rest, &packet);) {
		if (packet_is_compressed(&packet))
			add_damage(index, &origin, "a compressed packet holds another");
		else
			parse_packet(index, &origin, &packet);
		if (packet.cut)
			add_damage(index, &origin, "a compressed packet ends inside a packet");
	}
}

static bool
find_stage(void *self, unsigned worker)
{
	struct indexer *indexer = self;
	struct index_job *job = &indexer->jobs[worker];

	for (job->count = 0; job->count < JOB_PACKETS;) {
		if (!packets_next(&indexer->input, &indexer->rest, &job->packets[job->count]))
			return false;
		if (packet_is_compressed(&job->packets[job->count++]))
			break;
	}
	return true;
}

static bool
decompress_stage(void *self, unsigned worker)
{
	struct indexer *indexer = self;
	struct index_job *job = &indexer->jobs[worker];
	const struct packet *last = job->count ? &job->packets[job->count - 1] : NULL;

	if (last && packet_is_compressed(last))
		job->fault = packet_file_decompress(&indexer->index->file, worker, last->data,
						    last->key == PACKET_ZSTD, &job->decompressed);
	return true;
}

static bool
index_stage(void *self, unsigned worker)
{
	const struct indexer *indexer = self;
	const struct index_job *job = &indexer->jobs[worker];

	for (const struct packet *packet = job->packets; packet < job->packets + job->count;
	     packet++) {
		const struct origin origin = { packet->position, false };

		if (packet_is_compressed(packet))
			parse_decompressed(indexer->index, packet, job);
		else
			parse_packet(indexer->index, &origin, packet);
		if (packet->cut)
			add_damage(indexer->index, &origin, "the file ends inside a packet");
	}
	return true;
}

static bool
is_whole_from_start(const struct index *index, const struct sequence *sequence)
{
	return sequence->has_start ||
	       (index->machine.has_buffer_stats && !index->machine.has_overwritten);
}

/*
 * A ring buffer overwrites the oldest bundles, so each stream may begin at a time of its own.
 * Since v44 a bundle gives the time of the event before it, which is 0 in a stream's first. Until
 * v47 that event may have been read for another recording, so there it proves no loss.
 */
static uint32_t
start_flags_of(struct index *index, const struct cpu_stream *stream)
{
	struct part_reader reader = { .stream = stream };
	struct cursor bundle;
	struct bundle_part part;
	uint32_t flags = is_whole_from_start(index, stream->sequence) ? 0 : PART_AFTER_GAP;

	if (part_reader_next(index, &reader, &part, &bundle)) {
		const struct wire_field previous = wire_find(bundle, BUNDLE_PREVIOUS_END);
		const struct wire_field last_read = wire_find(bundle, BUNDLE_LAST_READ);

		if (previous.key)
			flags = previous.value ? PART_AFTER_DROP : 0;
		else if (last_read.key && !last_read.value)
			flags = 0;
	}
	part_reader_clear(&reader);
	return flags;
}

static uint64_t
count_kernel_losses(struct index *index, const struct cpu_stream *stream)
{
	struct part_reader reader = { .stream = stream };
	struct cursor bundle;
	uint64_t count = 0;

	for (struct bundle_part part; part_reader_next(index, &reader, &part, &bundle);)
		count += part.flags & PART_OF_SPLIT ? (part.flags & PART_AFTER_LOSS) != 0
						    : wire_find(bundle, BUNDLE_LOST).value != 0;
	part_reader_clear(&reader);
	return count;
}

/* The generic kernel events are whole only once every sequence that was overwritten has begun. */
static void
find_late_task_states(struct index *index)
{
	ticks earliest = TICKS_MAX, whole_from = 0;

	for (size_t i = 0; i < index->sequences.capacity; i++) {
		const struct sequence *sequence = index->sequences.slots[i].value;

		if (!sequence || sequence->first_task_state == TICKS_MAX)
			continue;
		earliest = MIN(earliest, sequence->first_task_state);
		if (index->machine.has_overwritten && !sequence->has_start)
			whole_from = MAX(whole_from, sequence->first_task_state);
	}
	if (whole_from > earliest) {
		index->task_states.whole_from = whole_from;
		task_states_add_loss(&index->task_states, whole_from - 1, 0);
	}
}

static void
find_missing_ends(struct index *index)
{
	index->has_all_starts = !index->damage;
	for (size_t i = 0; i < index->streams->len; i++) {
		struct cpu_stream *stream = index->streams->pdata[i];

		stream->start_flags = start_flags_of(index, stream);
		index->has_all_starts &= !stream->start_flags;
		/* An export marks its source's gaps. That source may only not have said. */
		if (index->machine.is_export)
			stream->start_flags = 0;
		/* A buffer that discards when full ends each stream at a time of its own. */
		stream->end_flags = consume_gap_flags(index, stream) |
				    (index->machine.has_discarded ? PART_AFTER_GAP : 0U);
		if (machine_lost(&index->machine, stream->cpu))
			stream->kernel_losses = count_kernel_losses(index, stream);
	}
	find_late_task_states(index);
	index->task_states.has_idle |= index->machine.has_idle_threads;
	/* A generic kernel's first event on a CPU does not say which thread ran there before. */
	index->has_all_starts &= !index->task_states.sort;
}

void
index_read(struct index *index, struct input *input)
{
	static const struct pipeline_stage stages[] = {
		{ true, find_stage },
		{ false, decompress_stage },
		{ true, index_stage },
	};
	g_autofree struct indexer *indexer = g_new(struct indexer, 1);

	*index = (struct index){
		.streams = g_ptr_array_new_with_free_func(stream_free),
		.message = g_byte_array_new(),
	};
	index->track_events = (struct track_events){ .file = &index->file,
						     .machine = &index->machine,
						     .message = index->message };
	packet_file_init(&index->file, input);
	packet_file_init(&indexer->input, input);
	indexer->index = index;
	indexer->rest = (struct byte_range){ 0, input_size(input) };
	pipeline_run(stages, G_N_ELEMENTS(stages), indexer);
	find_missing_ends(index);
}

void
index_clear(struct index *index)
{
	packet_file_clear(&index->file);
	machine_clear(&index->machine);
	ksyms_clear(&index->ksyms);
	track_events_clear(&index->track_events);
	task_states_clear(&index->task_states);
	g_ptr_array_unref(index->streams);
	g_byte_array_unref(index->message);
	idmap_clear(&index->stream_of_pair, NULL);
	idmap_clear(&index->sequences, g_free);
}
