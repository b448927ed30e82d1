#include "lib/read/perfetto/index.h"

#include <inttypes.h>

#include "lib/read/perfetto/packets.h"

/* A larger bundle is read in pieces, unless it has compact events, which span all of it. */
#define LARGE_BUNDLE_BYTES (256 * 1024)
#define PIECE_BYTES (32 * 1024)
#define MAX_MESSAGE_MIB 32
#define MAX_TRACKS 65536
#define LAP_PACKETS 512

struct sequence {
	uint64_t number;
	uint64_t drops, drops_told;
	uint32_t ksym_table; /* 0 if it has none */
	bool has_start;	     /* the file has its first packet */
	/* These are of its generic kernel events. */
	ticks first_task_state; /* TICKS_MAX if there are none */
	uint64_t gaps_seen;
};

/* The packet of the input that is being taken. */
struct origin {
	uint64_t offset;
	bool quiet; /* its damage is reported anyway */
};

/* Packets of the input, of which only the last may be compressed. */
struct lap {
	struct packet packets[LAP_PACKETS];
	size_t count;
	struct places unpacked;
	const char *fault;
};

struct indexing {
	struct index *index;
	struct pbfile input; /* with a window of its own */
	struct places rest;
	struct lap laps[PIPELINE_MAX_WORKERS];
};

static void
add_damage(struct index *index, const struct origin *origin, const char *what)
{
	index->gaps++;
	if (!origin->quiet && !index->damage_count++)
		index->damage = g_strdup_printf("offset %" PRIu64 ": %s", origin->offset, what);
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

static struct track *
track_of(struct index *index, struct sequence *sequence, uint16_t cpu)
{
	struct track *track = idmap_get(&index->track_of_pair, sequence->number * MAX_CPUS + cpu);

	if (track || index->tracks->len == MAX_TRACKS)
		return track;
	track = g_new(struct track, 1);
	*track = (struct track){
		.cpu = cpu,
		.sequence = sequence,
		.pages = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
		.pieces = g_array_new(FALSE, FALSE, sizeof(struct piece)),
	};
	g_ptr_array_add(index->tracks, track);
	idmap_set(&index->track_of_pair, sequence->number * MAX_CPUS + cpu, track);
	return track;
}

static void
track_free(void *self)
{
	struct track *track = self;

	g_array_unref(track->pages);
	g_array_unref(track->pieces);
	g_free(track);
}

/* A packet that is missing may have been of any CPU. */
static uint32_t
take_gap_flags(const struct index *index, struct track *track)
{
	struct sequence *sequence = track->sequence;
	const uint64_t gaps = index->gaps + sequence->drops;
	const uint32_t flags = (track->gaps_seen < gaps ? PIECE_AFTER_GAP : 0U) |
			       (sequence->drops_told < sequence->drops ? PIECE_AFTER_DROP : 0U);

	track->gaps_seen = gaps;
	sequence->drops_told = sequence->drops;
	return flags;
}

static void
add_piece(struct index *index, struct track *track, struct piece piece)
{
	if (track->pieces->len == PAGE_PIECES) {
		const uint64_t place =
			pbfile_keep(&index->file, track->pieces->data, PAGE_PIECES * sizeof(piece));

		g_array_append_val(track->pages, place);
		g_array_set_size(track->pieces, 0);
	}
	piece.flags |= take_gap_flags(index, track);
	g_array_append_val(track->pieces, piece);
}

static uint64_t
end_of_piece(struct pbfile *file, struct places rest)
{
	const uint64_t enough = rest.begin + PIECE_BYTES;
	struct wire_field field;
	struct places inside;

	while (rest.begin < enough)
		if (!pbfile_field(file, &rest, &field, &inside))
			return rest.end;
	return MIN(rest.begin, rest.end);
}

static void
add_pieces(struct index *index, const struct origin *origin, struct track *track,
	   const struct packet *packet)
{
	struct pbfile *file = &index->file;
	struct places rest = packet->data;
	uint64_t compact, lost = false;
	const bool splits = rest.end - rest.begin > LARGE_BUNDLE_BYTES &&
			    !pbfile_find(file, rest, BUNDLE_COMPACT, &compact);

	if (splits)
		pbfile_find(file, rest, BUNDLE_LOST, &lost);
	for (uint64_t end; rest.begin < rest.end; rest.begin = end, lost = false) {
		end = splits ? end_of_piece(file, rest) : rest.end;
		if (end - rest.begin > MAX_MESSAGE_MIB << 20) {
			add_damage(index, origin,
				   "a bundle of over " G_STRINGIFY(MAX_MESSAGE_MIB) " MiB");
			return;
		}
		add_piece(index, track,
			  (struct piece){ rest.begin, origin->offset, (uint32_t)(end - rest.begin),
					  (lost ? PIECE_AFTER_LOSS : 0U) |
						  (splits ? PIECE_PART : 0U) |
						  (packet->cut ? PIECE_CUT : 0U),
					  track->sequence->ksym_table });
	}
}

static void
take_bundle(struct index *index, const struct origin *origin, const struct packet *packet,
	    struct sequence *sequence)
{
	uint64_t cpu;

	if (!pbfile_find(&index->file, packet->data, BUNDLE_CPU, &cpu) || cpu >= MAX_CPUS) {
		if (!packet->cut && packet->data.begin < packet->data.end)
			add_damage(index, origin,
				   "a bundle of events names no CPU that there can be");
		return;
	}

	struct track *track = track_of(index, sequence, (uint16_t)cpu);

	index->last_sequence = sequence->number;
	if (track)
		add_pieces(index, origin, track, packet);
	else
		add_damage(index, origin,
			   "over " G_STRINGIFY(MAX_TRACKS) " pairs of a data source and a CPU");
}

static struct cursor
load(struct pbfile *file, GByteArray *bytes, uint64_t place, size_t size)
{
	if (bytes->len <= size)
		g_byte_array_set_size(bytes, (unsigned)size + 1);
	return cursor_over(bytes->data, pbfile_read(file, place, bytes->data, size), false);
}

static void
take_task_state(struct index *index, const struct origin *origin, const struct packet *packet,
		struct sequence *sequence, struct cursor message)
{
	const bool follows_drop = sequence->drops_told < sequence->drops;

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
	sequence->drops_told = sequence->drops;
	sequence->gaps_seen = index->gaps;
}

/* A packet that was dropped may have begun another count. */
static void
take_ksyms(struct index *index, const struct packet *packet, struct sequence *sequence)
{
	const struct places data = packet->interned_data;

	if (packet->clears_interned_data || packet->after_drop)
		sequence->ksym_table = 0;
	if (packet->key == PACKET_BUNDLE && data.begin < data.end)
		ksyms_add(&index->ksyms, &sequence->ksym_table,
			  load(&index->file, index->message, data.begin,
			       MIN(data.end - data.begin, MAX_MESSAGE_MIB << 20)));
}

/* Of a packet that is not compressed. */
static void
take_packet(struct index *index, const struct origin *origin, const struct packet *packet)
{
	if (packet->damaged) {
		add_damage(index, origin, "a packet is damaged");
		return;
	}
	if (packet->machine) {
		index->foreign_packets += packet->key == PACKET_BUNDLE;
		return;
	}

	/* A packet names its sequence at its end, which one that is cut has lost. */
	const uint64_t number =
		packet->cut && !packet->sequence ? index->last_sequence : packet->sequence;
	struct sequence *sequence = sequence_of(index, number, packet);
	const size_t size = MIN(packet->data.end - packet->data.begin, MAX_MESSAGE_MIB << 20);

	take_ksyms(index, packet, sequence);
	if (packet->key == PACKET_BUNDLE)
		take_bundle(index, origin, packet, sequence);
	else if (packet->key == PACKET_TASK_STATE || packet->key == PACKET_TASK_RENAME)
		take_task_state(index, origin, packet, sequence,
				load(&index->file, index->message, packet->data.begin, size));
	else if (packet->key)
		machine_take(&index->machine, packet->key,
			     load(&index->file, index->message, packet->data.begin, size));
}

static void
take_unpacked(struct index *index, const struct packet *packed, const struct lap *lap)
{
	const struct origin origin = { packed->place, packed->cut };
	struct places rest = lap->unpacked;

	index->has_zstd |= packed->key == PACKET_ZSTD;
	index->has_deflate |= packed->key == PACKET_DEFLATED;
	/* What comes out of a damaged stream may look right and be wrong. */
	if (lap->fault && !packed->cut) {
		add_damage(index, &origin, lap->fault);
		return;
	}
	for (struct packet packet; packets_next(&index->file, &rest, &packet);) {
		if (packet_is_compressed(&packet))
			add_damage(index, &origin, "a compressed packet holds another");
		else
			take_packet(index, &origin, &packet);
		if (packet.cut)
			add_damage(index, &origin, "a compressed packet ends inside a packet");
	}
}

static bool
find_stage(void *self, unsigned lane)
{
	struct indexing *indexing = self;
	struct lap *lap = &indexing->laps[lane];

	for (lap->count = 0; lap->count < LAP_PACKETS;) {
		if (!packets_next(&indexing->input, &indexing->rest, &lap->packets[lap->count]))
			return false;
		if (packet_is_compressed(&lap->packets[lap->count++]))
			break;
	}
	return true;
}

static bool
unpack_stage(void *self, unsigned lane)
{
	struct indexing *indexing = self;
	struct lap *lap = &indexing->laps[lane];
	const struct packet *last = lap->count ? &lap->packets[lap->count - 1] : NULL;

	if (last && packet_is_compressed(last))
		lap->fault = pbfile_unpack(&indexing->index->file, lane, last->data,
					   last->key == PACKET_ZSTD, &lap->unpacked);
	return true;
}

static bool
take_stage(void *self, unsigned lane)
{
	const struct indexing *indexing = self;
	const struct lap *lap = &indexing->laps[lane];

	for (const struct packet *packet = lap->packets; packet < lap->packets + lap->count;
	     packet++) {
		const struct origin origin = { packet->place, false };

		if (packet_is_compressed(packet))
			take_unpacked(indexing->index, packet, lap);
		else
			take_packet(indexing->index, &origin, packet);
		if (packet->cut)
			add_damage(indexing->index, &origin, "the file ends inside a packet");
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
 * A ring buffer writes over the oldest bundles, so each track may begin at a time of its own.
 * Since v44 a bundle gives the time of the event before it, which is 0 in a track's first. Until
 * v47 that event may have been read for another recording, so there it proves no loss.
 */
static uint32_t
start_flags_of(struct index *index, const struct track *track)
{
	struct track_reader reader = { .track = track };
	struct cursor bundle;
	struct piece piece;
	uint32_t flags = is_whole_from_start(index, track->sequence) ? 0 : PIECE_AFTER_GAP;

	if (track_next(index, &reader, &piece, &bundle)) {
		const struct wire_field previous = wire_find(bundle, BUNDLE_PREVIOUS_END);
		const struct wire_field last_read = wire_find(bundle, BUNDLE_LAST_READ);

		if (previous.key)
			flags = previous.value ? PIECE_AFTER_DROP : 0;
		else if (last_read.key && !last_read.value)
			flags = 0;
	}
	track_reader_clear(&reader);
	return flags;
}

static uint64_t
count_kernel_losses(struct index *index, const struct track *track)
{
	struct track_reader reader = { .track = track };
	struct cursor bundle;
	uint64_t count = 0;

	for (struct piece piece; track_next(index, &reader, &piece, &bundle);)
		count += piece.flags & PIECE_PART ? (piece.flags & PIECE_AFTER_LOSS) != 0
						  : wire_find(bundle, BUNDLE_LOST).value != 0;
	track_reader_clear(&reader);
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
	for (size_t i = 0; i < index->tracks->len; i++) {
		struct track *track = index->tracks->pdata[i];

		track->start_flags = start_flags_of(index, track);
		index->has_all_starts &= !track->start_flags;
		/* A buffer that discards once it is full ends each track at a time of its own. */
		track->end_flags = take_gap_flags(index, track) |
				   (index->machine.has_discarded ? PIECE_AFTER_GAP : 0U);
		if (machine_lost(&index->machine, track->cpu))
			track->kernel_losses = count_kernel_losses(index, track);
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
		{ false, unpack_stage },
		{ true, take_stage },
	};
	g_autofree struct indexing *indexing = g_new(struct indexing, 1);

	*index = (struct index){
		.tracks = g_ptr_array_new_with_free_func(track_free),
		.message = g_byte_array_new(),
	};
	pbfile_init(&index->file, input);
	pbfile_init(&indexing->input, input);
	indexing->index = index;
	indexing->rest = (struct places){ 0, input_size(input) };
	pipeline_run(stages, G_N_ELEMENTS(stages), indexing);
	find_missing_ends(index);
}

void
index_clear(struct index *index)
{
	pbfile_clear(&index->file);
	machine_clear(&index->machine);
	ksyms_clear(&index->ksyms);
	task_states_clear(&index->task_states);
	g_ptr_array_unref(index->tracks);
	g_byte_array_unref(index->message);
	idmap_clear(&index->track_of_pair, NULL);
	idmap_clear(&index->sequences, g_free);
	g_free(index->damage);
}

static bool
next_piece(struct index *index, struct track_reader *reader, struct piece *piece)
{
	const struct track *track = reader->track;
	const size_t page = reader->next / PAGE_PIECES, at = reader->next % PAGE_PIECES;
	const size_t page_bytes = PAGE_PIECES * sizeof(*piece);

	if (reader->next == (size_t)track->pages->len * PAGE_PIECES + track->pieces->len)
		return false;
	if (page == track->pages->len) {
		*piece = g_array_index(track->pieces, struct piece, at);
		return true;
	}
	if (!reader->page)
		reader->page = g_malloc(page_bytes);
	if (!at && !pbfile_read(&index->file, g_array_index(track->pages, uint64_t, page),
				reader->page, page_bytes))
		return false;
	*piece = reader->page[at];
	return true;
}

bool
track_next(struct index *index, struct track_reader *reader, struct piece *piece,
	   struct cursor *bytes)
{
	if (!next_piece(index, reader, piece))
		return false;
	reader->next++;
	if (!reader->bytes)
		reader->bytes = g_byte_array_new();
	*bytes = load(&index->file, reader->bytes, piece->place, piece->size);
	return true;
}

void
track_reader_clear(struct track_reader *reader)
{
	g_free(reader->page);
	g_clear_pointer(&reader->bytes, g_byte_array_unref);
}

void
index_each(struct index *index, size_t limit, void (*hear)(void *self, struct cursor bytes),
	   void *self)
{
	for (size_t i = 0; i < index->tracks->len; i++) {
		struct track_reader reader = { .track = index->tracks->pdata[i] };
		struct piece piece;
		struct cursor bytes;

		while (reader.next < limit && track_next(index, &reader, &piece, &bytes))
			hear(self, bytes);
		track_reader_clear(&reader);
	}
}
