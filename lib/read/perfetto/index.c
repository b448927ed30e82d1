#include "lib/read/perfetto/index.h"

#include <inttypes.h>

/* A larger bundle is read in pieces, unless it has compact events, which span all of it. */
#define LARGE_BUNDLE_BYTES (256 * 1024)
#define PIECE_BYTES (32 * 1024)
#define MAX_MESSAGE_MIB 32
#define MAX_PACKET_FIELDS 64
#define MAX_TRACKS 65536
#define PROBED_PACKETS 2

struct sequence {
	uint64_t drops, drops_told;
};

struct packet {
	uint64_t key; /* of the one field that is wanted, or 0 */
	struct places data;
	uint64_t sequence, machine;
	bool after_drop;
	bool cut;
};

/* A run of packets: the input's, or those of a compressed packet. */
struct walk {
	struct places rest;
	uint64_t offset; /* for messages */
	bool unpacked;
	bool quiet; /* its damage has been reported */
};

static bool
is_packet(struct cursor fields, uint64_t length)
{
	for (struct wire_field field; fields.offset < fields.length;) {
		if (!wire_head(&fields, &field))
			return fields.length < length && fields.offset == fields.length;
		if (wire_has_bytes(&field) && !cursor_take(&fields, field.value))
			return field.value <= length - fields.offset;
	}
	return true;
}

bool
index_probe(struct cursor head)
{
	for (unsigned whole = 0; whole < PROBED_PACKETS; whole++) {
		struct wire_field field;

		if (!wire_head(&head, &field))
			return whole && head.offset == head.length;

		const struct cursor fields =
			cursor_part(&head, MIN(field.value, cursor_left(&head)));

		if (field.key != TRACE_PACKET || !is_packet(fields, field.value))
			return false;
		/* The key is a newline, so any short text could pass for a packet that is cut. */
		if (fields.length < field.value)
			return whole || field.value > INT8_MAX;
	}
	return true;
}

static void
add_damage(struct index *index, struct walk *walk, const char *what)
{
	index->gaps++;
	if (!walk->quiet && !index->damage_count++)
		index->damage = g_strdup_printf("offset %" PRIu64 ": %s", walk->offset, what);
}

static struct sequence *
sequence_of(struct index *index, const struct packet *packet)
{
	struct sequence *sequence = idmap_get(&index->sequences, packet->sequence);

	/* The first packet of a sequence always claims to follow a drop. */
	if (!sequence)
		idmap_set(&index->sequences, packet->sequence,
			  sequence = g_new0(struct sequence, 1));
	else
		sequence->drops += packet->after_drop;
	return sequence;
}

static struct track *
track_of(struct index *index, uint64_t number, struct sequence *sequence, uint16_t cpu)
{
	struct track *track = idmap_get(&index->track_of_pair, number * MAX_CPUS + cpu);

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
	idmap_set(&index->track_of_pair, number * MAX_CPUS + cpu, track);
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

static bool
find_field(struct pbfile *file, struct places message, uint64_t key, uint64_t *value)
{
	struct places inside;

	for (struct wire_field field; pbfile_field(file, &message, &field, &inside);) {
		if (field.key == key) {
			*value = field.value;
			return true;
		}
	}
	return false;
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
add_pieces(struct index *index, struct walk *walk, struct track *track, const struct packet *packet)
{
	struct pbfile *file = &index->file;
	struct places rest = packet->data;
	uint64_t compact, lost = false;
	const bool splits = rest.end - rest.begin > LARGE_BUNDLE_BYTES &&
			    !find_field(file, rest, BUNDLE_COMPACT, &compact);

	if (splits)
		find_field(file, rest, BUNDLE_LOST, &lost);
	for (uint64_t end; rest.begin < rest.end; rest.begin = end, lost = false) {
		end = splits ? end_of_piece(file, rest) : rest.end;
		if (end - rest.begin > MAX_MESSAGE_MIB << 20) {
			add_damage(index, walk,
				   "a bundle of over " G_STRINGIFY(MAX_MESSAGE_MIB) " MiB");
			return;
		}
		add_piece(index, track,
			  (struct piece){ rest.begin, walk->offset, (uint32_t)(end - rest.begin),
					  (lost ? PIECE_AFTER_LOSS : 0U) |
						  (splits ? PIECE_PART : 0U) |
						  (packet->cut ? PIECE_CUT : 0U) });
	}
}

static void
take_bundle(struct index *index, struct walk *walk, const struct packet *packet,
	    struct sequence *sequence)
{
	uint64_t cpu;

	if (!find_field(&index->file, packet->data, BUNDLE_CPU, &cpu) || cpu >= MAX_CPUS) {
		if (!packet->cut && packet->data.begin < packet->data.end)
			add_damage(index, walk,
				   "a bundle of events names no CPU that there can be");
		return;
	}

	struct track *track = track_of(index, packet->sequence, sequence, (uint16_t)cpu);

	index->last_sequence = packet->sequence;
	if (track)
		add_pieces(index, walk, track, packet);
	else
		add_damage(index, walk,
			   "over " G_STRINGIFY(MAX_TRACKS) " pairs of a data source and a CPU");
}

static struct cursor
load(struct pbfile *file, GByteArray *bytes, uint64_t place, size_t size)
{
	if (bytes->len <= size)
		g_byte_array_set_size(bytes, (unsigned)size + 1);
	return cursor_over(bytes->data, pbfile_read(file, place, bytes->data, size), false);
}

static bool
is_compressed(const struct packet *packet)
{
	return packet->key == PACKET_DEFLATED || packet->key == PACKET_ZSTD;
}

/* Of a packet that is not compressed. */
static void
take_packet(struct index *index, struct walk *walk, const struct packet *packet)
{
	if (packet->machine) {
		index->foreign_packets += packet->key == PACKET_BUNDLE;
		return;
	}

	struct sequence *sequence = sequence_of(index, packet);
	const size_t size = MIN(packet->data.end - packet->data.begin, MAX_MESSAGE_MIB << 20);

	if (packet->key == PACKET_BUNDLE)
		take_bundle(index, walk, packet, sequence);
	else if (packet->key)
		machine_take(&index->machine, packet->key,
			     load(&index->file, index->message, packet->data.begin, size));
}

static void
take_packet_field(struct packet *packet, const struct wire_field *field, struct places inside)
{
	switch (field->key) {
	case PACKET_BUNDLE:
	case PACKET_PROCESS_TREE:
	case PACKET_FTRACE_STATS:
	case PACKET_SYSTEM_INFO:
	case PACKET_DEFLATED:
	case PACKET_ZSTD:
		packet->key = field->key;
		packet->data = inside;
		break;
	case PACKET_SEQUENCE:
		packet->sequence = (uint32_t)field->value;
		break;
	case PACKET_AFTER_DROP:
		packet->after_drop = field->value;
		break;
	case PACKET_MACHINE:
		packet->machine = field->value;
		break;
	default:
		break;
	}
}

/* If it is whole, moves `rest` past it. If not, `packet` has what could be read. */
static bool
read_packet(struct pbfile *file, struct places *rest, struct packet *packet)
{
	struct places after = *rest, fields, inside;
	struct wire_field field;

	*packet = (struct packet){ .cut = rest->end - rest->begin < WIRE_HEAD_BYTES };
	if (!pbfile_field(file, &after, &field, &fields) || field.key != TRACE_PACKET)
		return false;
	packet->cut = fields.end > rest->end;
	for (unsigned count = 0;
	     count < MAX_PACKET_FIELDS && pbfile_field(file, &fields, &field, &inside); count++)
		take_packet_field(packet, &field,
				  (struct places){ inside.begin, MIN(inside.end, rest->end) });
	if (packet->cut || fields.begin != fields.end)
		return false;
	*rest = after;
	return true;
}

/* The next packet that is whole, holds events and is followed by another; or the end. */
static uint64_t
next_good_packet(struct pbfile *file, struct places rest)
{
	uint8_t bytes[4096];

	for (uint64_t at = rest.begin + 1; at < rest.end; at += sizeof(bytes)) {
		const size_t got = pbfile_read(file, at, bytes, MIN(sizeof(bytes), rest.end - at));

		for (size_t i = 0; i < got; i++) {
			struct places after = { at + i, rest.end };
			struct packet packet, following;
			uint64_t cpu;

			if (bytes[i] == TRACE_PACKET && read_packet(file, &after, &packet) &&
			    (is_compressed(&packet) ||
			     (packet.key == PACKET_BUNDLE && packet.sequence &&
			      find_field(file, packet.data, BUNDLE_CPU, &cpu))) &&
			    (after.begin == after.end || read_packet(file, &after, &following) ||
			     following.cut))
				return at + i;
		}
	}
	return rest.end;
}

/* The next packet that can be read, the last perhaps in part; false at the end. */
static bool
walk_next(struct index *index, struct walk *walk, struct packet *packet)
{
	while (walk->rest.begin < walk->rest.end) {
		if (!walk->unpacked)
			walk->offset = walk->rest.begin;
		if (read_packet(&index->file, &walk->rest, packet))
			return true;
		walk->rest.begin = next_good_packet(&index->file, walk->rest);
		if (packet->cut && walk->rest.begin == walk->rest.end) {
			/* Its sequence is named at its end. */
			packet->sequence =
				packet->sequence ? packet->sequence : index->last_sequence;
			return true;
		}
		add_damage(index, walk, "a packet is damaged");
	}
	return false;
}

static void
take_compressed(struct index *index, struct walk *outer, const struct packet *packed)
{
	const bool is_zstd = packed->key == PACKET_ZSTD;
	struct walk walk = { .offset = outer->offset, .unpacked = true };
	const char *fault = pbfile_unpack(&index->file, packed->data, is_zstd, &walk.rest);

	index->has_zstd |= is_zstd;
	index->has_deflate |= !is_zstd;
	/* What comes out of a damaged stream may look right and be wrong. */
	if (fault && !packed->cut) {
		add_damage(index, outer, fault);
		return;
	}
	walk.quiet = packed->cut;
	for (struct packet packet; walk_next(index, &walk, &packet);) {
		if (is_compressed(&packet))
			add_damage(index, &walk, "a compressed packet holds another");
		else
			take_packet(index, &walk, &packet);
		if (packet.cut)
			add_damage(index, &walk, "a compressed packet ends inside a packet");
	}
}

void
index_read(struct index *index, struct input *input)
{
	struct walk walk = { .rest = { 0, input_size(input) } };

	*index = (struct index){
		.tracks = g_ptr_array_new_with_free_func(track_free),
		.message = g_byte_array_new(),
	};
	pbfile_init(&index->file, input);
	for (struct packet packet; !index->file.fault && walk_next(index, &walk, &packet);) {
		if (is_compressed(&packet))
			take_compressed(index, &walk, &packet);
		else
			take_packet(index, &walk, &packet);
		if (packet.cut)
			add_damage(index, &walk, "the file ends inside a packet");
	}
	for (size_t i = 0; i < index->tracks->len; i++) {
		struct track *track = index->tracks->pdata[i];

		track->end_flags = take_gap_flags(index, track);
	}
}

void
index_clear(struct index *index)
{
	pbfile_clear(&index->file);
	machine_clear(&index->machine);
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
