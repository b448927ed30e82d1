#include "lib/read/perfetto/track_events.h"

#define MAX_INTERNED_BYTES 4096
#define TEXT_CHUNK_BYTES 512
#define NS_PER_US 1000
#define MAX_CATEGORY_BYTES 256

enum {
	INTERNED_CATEGORY = BYTES(1),
	INTERNED_NAME = BYTES(2),

	DEFAULTS_TRACK_EVENT = BYTES(11),
	DEFAULTS_CLOCK = VARINT(58),
	DEFAULTS_TRACK = VARINT(11),

	LEGACY_NAME_INDEX = VARINT(1),
	LEGACY_PHASE = VARINT(2),
	LEGACY_DURATION_US = VARINT(3),
	LEGACY_INSTANT_SCOPE = VARINT(14),
	LEGACY_PID = VARINT(18),
	LEGACY_TID = VARINT(19),
};

enum {
	SCOPE_GLOBAL = 1,
	SCOPE_PROCESS = 2,
};

/* What clearing the incremental state resets, beside the names. */
struct incremental_state {
	uint32_t clock;
	uint64_t track;
	struct track_thread thread;
	bool has_reference;
	uint64_t reference_us; /* what a legacy event's time counts from */
};

struct track_sequence {
	bool is_valid;	    /* nothing is missing since its state was cleared */
	bool lost_defaults; /* so even a packet that claims to need no state may */
	uint64_t gaps_seen;
	struct incremental_state state;
	struct idmap names, categories; /* a text by index */
	GStringChunk *texts;		/* which holds those; may be NULL */
	struct clocks clocks;
	/* These say where its latest slice event was, and when. */
	struct track_place place;
	ticks latest;
};

/* The fields of a TrackEvent. The key of one that it lacks is 0. */
struct track_event {
	struct wire_field delta_us, absolute_us, track, type, name, name_index;
	struct cursor legacy;
	size_t category_size;
	char category[MAX_CATEGORY_BYTES];
};

static struct cursor
load(const struct track_events *events, struct byte_range range)
{
	return packets_load_message(events->file, events->message, range);
}

static void
clear_state(struct track_sequence *sequence)
{
	idmap_clear(&sequence->names, NULL);
	idmap_clear(&sequence->categories, NULL);
	g_clear_pointer(&sequence->texts, g_string_chunk_free);
	sequence->state = (struct incremental_state){ 0 };
}

/* Keeps the slices that are open in the sequence's thread from being ended by the wrong events. */
static void
add_loss(struct track_events *events, struct track_sequence *sequence)
{
	if (sequence->place.track || sequence->place.thread.id)
		track_slices_add(&events->slices,
				 &(struct slice_event){ .time = sequence->latest,
							.phase = SLICE_LOSS,
							.place = sequence->place });
	sequence->place = (struct track_place){ 0 };
}

static void
lose_state(struct track_events *events, struct track_sequence *sequence)
{
	add_loss(events, sequence);
	sequence->is_valid = false;
	sequence->lost_defaults |= sequence->state.clock || sequence->state.track;
	clear_state(sequence);
	clocks_forget_incremental(&sequence->clocks);
}

static void
add_interned(struct track_sequence *sequence, struct cursor data)
{
	for (struct wire_field field; wire_next(&data, &field);) {
		if (field.key != INTERNED_NAME && field.key != INTERNED_CATEGORY)
			continue;

		const struct cursor entry = wire_inside(&field);
		const struct cursor text = wire_find_bytes(entry, STRING_TEXT);

		if (!sequence->texts)
			sequence->texts = g_string_chunk_new(TEXT_CHUNK_BYTES);
		idmap_set(field.key == INTERNED_NAME ? &sequence->names : &sequence->categories,
			  wire_find(entry, STRING_INDEX).value,
			  g_string_chunk_insert_len(sequence->texts,
						    text.length ? (const char *)text.base : "",
						    (gssize)MIN(text.length, MAX_INTERNED_BYTES)));
	}
}

/* Returns an interned text, whose base is NULL if there is none. */
static struct cursor
find_interned(const struct idmap *texts, uint64_t index)
{
	const char *text = idmap_get(texts, index);

	return text ? cursor_over(text, strlen(text), false) : (struct cursor){ 0 };
}

static void
update_state(struct track_events *events, struct track_sequence *sequence,
	     const struct packet *packet)
{
	if (packet->clears_state) {
		clear_state(sequence);
		sequence->is_valid = true;
		sequence->lost_defaults = false;
	}
	if (packet->defaults.begin < packet->defaults.end) {
		const struct cursor defaults = load(events, packet->defaults);

		sequence->state.clock = (uint32_t)wire_find(defaults, DEFAULTS_CLOCK).value;
		sequence->state.track =
			wire_find(wire_find_bytes(defaults, DEFAULTS_TRACK_EVENT), DEFAULTS_TRACK)
				.value;
		sequence->lost_defaults = false;
	}
	if (packet->interned_data.begin < packet->interned_data.end)
		add_interned(sequence, load(events, packet->interned_data));
}

static void
parse_process(struct track_events *events, struct cursor process)
{
	machine_describe_process(events->machine, wire_find(process, PROCESS_PID).value, process,
				 wire_find(process, PROCESS_NAME).value ? PROCESS_NAME
									: PROCESS_ARGUMENT);
}

/* A tid of a sandbox's namespace is not the kernel's, so its pid is put above it. */
static struct track_thread
thread_of(uint64_t pid, uint64_t tid, bool is_sandboxed)
{
	const bool has_pid = pid && pid <= INT32_MAX;

	if (!tid || tid > INT64_MAX)
		return (struct track_thread){ 0 };
	return (struct track_thread){ is_sandboxed && has_pid ? pid << 32 | (uint32_t)tid : tid,
				      has_pid ? (int32_t)pid : PID_NONE };
}

static struct track_thread
parse_thread(struct track_events *events, struct cursor descriptor, bool is_sandboxed)
{
	const uint64_t pid = wire_find(descriptor, THREAD_PID).value;
	const struct track_thread thread =
		thread_of(pid, wire_find(descriptor, THREAD_TID).value, is_sandboxed);

	machine_describe_thread(events->machine, thread.id, pid,
				wire_find_bytes(descriptor, THREAD_NAME), false);
	return thread;
}

/* Makes a thread the one that the sequence's legacy events are in. */
static void
set_thread(struct track_sequence *sequence, struct track_thread thread, struct cursor descriptor)
{
	sequence->state.thread = thread;
	sequence->state.reference_us = wire_find(descriptor, THREAD_REFERENCE_US).value;
	sequence->state.has_reference = sequence->is_valid;
}

static void
parse_track(struct track_events *events, struct track_sequence *sequence, struct cursor track)
{
	const struct cursor descriptor = wire_find_bytes(track, TRACK_THREAD);
	const struct cursor chrome = wire_find_bytes(track, TRACK_CHROME_THREAD);
	const struct track_thread thread =
		parse_thread(events, descriptor, wire_find(chrome, CHROME_TID_IS_SANDBOXED).value);

	parse_process(events, wire_find_bytes(track, TRACK_PROCESS));
	if (!thread.id)
		return;
	track_slices_add_track(&events->slices, wire_find(track, TRACK_UUID).value, thread);
	if (!sequence->state.thread.id || wire_find(descriptor, THREAD_REFERENCE_US).key)
		set_thread(sequence, thread, descriptor);
}

static void
add_category(struct track_event *event, struct cursor text)
{
	if (!text.length || text.length >= sizeof(event->category) - event->category_size)
		return;
	if (event->category_size)
		event->category[event->category_size++] = ',';
	memcpy(event->category + event->category_size, text.base, text.length);
	event->category_size += text.length;
}

static bool
read_event(const struct track_sequence *sequence, struct cursor message, struct track_event *event)
{
	for (struct wire_field field; wire_next(&message, &field);) {
		if (field.key == TRACK_EVENT_TYPE)
			event->type = field;
		else if (field.key == TRACK_EVENT_NAME_INDEX)
			event->name_index = field;
		else if (field.key == TRACK_EVENT_NAME)
			event->name = field;
		else if (field.key == TRACK_EVENT_TRACK)
			event->track = field;
		else if (field.key == TRACK_EVENT_DELTA_US)
			event->delta_us = field;
		else if (field.key == TRACK_EVENT_ABSOLUTE_US)
			event->absolute_us = field;
		else if (field.key == TRACK_EVENT_LEGACY)
			event->legacy = wire_inside(&field);
		else if (field.key == TRACK_EVENT_CATEGORY)
			add_category(event, wire_inside(&field));
		else if (field.key == TRACK_EVENT_CATEGORY_INDEX)
			add_category(event, find_interned(&sequence->categories, field.value));
	}
	if (!event->name_index.key)
		event->name_index = wire_find(event->legacy, LEGACY_NAME_INDEX);
	return !message.overrun;
}

/* Returns an event's time, or TICKS_MAX. A legacy event has its own, by the monotonic clock. */
static ticks
time_of(struct track_events *events, struct track_sequence *sequence,
	const struct track_event *event, ticks packet_time)
{
	uint64_t us = event->absolute_us.value;

	if (event->delta_us.key && !sequence->state.has_reference)
		return TICKS_MAX;
	if (event->delta_us.key)
		us = sequence->state.reference_us += event->delta_us.value;
	else if (!us)
		return packet_time;
	return us > INT64_MAX / NS_PER_US
		       ? TICKS_MAX
		       : clocks_convert(&events->clocks, &sequence->clocks,
					PERFETTO_CLOCK_MONOTONIC, us * NS_PER_US);
}

/* Returns the letter that Chrome's JSON has for an event's type, or 0 if no thread has it. */
static uint64_t
phase_of(const struct track_event *event)
{
	static const uint8_t by_type[] = { 0, 'B', 'E', 'I' };
	const uint64_t phase = wire_find(event->legacy, LEGACY_PHASE).value;
	const uint64_t scope = wire_find(event->legacy, LEGACY_INSTANT_SCOPE).value;

	if (scope == SCOPE_GLOBAL || scope == SCOPE_PROCESS)
		return 0;
	if (!phase)
		return event->type.value < G_N_ELEMENTS(by_type) ? by_type[event->type.value] : 0;
	if (phase == 'B' || phase == 'E' || phase == 'X' || phase == 'I')
		return phase;
	return phase == 'i' ? 'I' : 0;
}

static struct track_place
place_of(const struct track_sequence *sequence, const struct track_event *event)
{
	const struct track_thread own = sequence->state.thread;
	const uint64_t track = event->track.key ? event->track.value : sequence->state.track;
	const struct wire_field pid = wire_find(event->legacy, LEGACY_PID);
	const struct wire_field tid = wire_find(event->legacy, LEGACY_TID);

	if (track)
		return (struct track_place){ .track = track };
	if (pid.key || tid.key)
		return (struct track_place){ .thread = thread_of(pid.key ? pid.value
									 : (uint64_t)own.pid,
								 tid.value, own.id > UINT32_MAX) };
	/* An event with a type that asks for track 0 is of the whole trace. */
	return event->track.key && event->type.key ? (struct track_place){ 0 }
						   : (struct track_place){ .thread = own };
}

static void
add_event(struct track_events *events, struct track_sequence *sequence,
	  const struct track_event *event, ticks time, uint64_t phase)
{
	const struct wire_field duration_us = wire_find(event->legacy, LEGACY_DURATION_US);
	const bool looks_up_name = phase != 'E' && !event->name.key && event->name_index.value;
	struct slice_event slice = { .time = time,
				     .phase = phase == 'E'   ? SLICE_END
					      : phase == 'I' ? SLICE_INSTANT
							     : SLICE_BEGIN,
				     .place = place_of(sequence, event) };

	if (phase != 'E') {
		slice.name = looks_up_name
				     ? find_interned(&sequence->names, event->name_index.value)
				     : wire_inside(&event->name);
		slice.category = cursor_over(event->category, event->category_size, false);
	}
	if (time == TICKS_MAX || (looks_up_name && !slice.name.base)) {
		events->skipped++;
		add_loss(events, sequence);
		return;
	}
	if (!slice.place.track && !slice.place.thread.id)
		return;
	/* A complete slice that was still open at the end has a negative duration. */
	if (phase == 'X' && duration_us.key && duration_us.value <= (INT64_MAX - time) / NS_PER_US)
		track_slices_add_complete(&events->slices, &slice, duration_us.value * NS_PER_US);
	else
		track_slices_add(&events->slices, &slice);
	if (!sequence->state.track || slice.place.track == sequence->state.track) {
		sequence->place = slice.place;
		sequence->latest = MAX(sequence->latest, time);
	}
}

static bool
parse_event(struct track_events *events, struct track_sequence *sequence, struct cursor message,
	    ticks packet_time)
{
	struct track_event event = { 0 };

	if (!read_event(sequence, message, &event))
		return false;

	const ticks time = time_of(events, sequence, &event, packet_time);
	const uint64_t phase = phase_of(&event);

	if (phase)
		add_event(events, sequence, &event, time, phase);
	return true;
}

/* Any packet but a snapshot moves an incremental clock, whatever it holds. */
static ticks
time_of_packet(struct track_events *events, struct track_sequence *sequence,
	       const struct packet *packet)
{
	const uint32_t clock = packet->clock ? packet->clock : sequence->state.clock;

	if (packet->time == UINT64_MAX || packet->key == PACKET_CLOCK_SNAPSHOT)
		return TICKS_MAX;
	return clocks_convert(&events->clocks, &sequence->clocks,
			      clock ? clock : PERFETTO_CLOCK_BOOT, packet->time);
}

bool
track_events_add(struct track_events *events, const struct packet *packet, uint64_t gaps)
{
	struct track_sequence *sequence =
		idmap_ensure(&events->sequences, packet->sequence, sizeof(*sequence));

	if (packet->after_drop || sequence->gaps_seen < gaps)
		lose_state(events, sequence);
	sequence->gaps_seen = gaps;
	update_state(events, sequence, packet);

	const ticks time = time_of_packet(events, sequence, packet);
	const bool lacks_state =
		(packet->needs_state && !sequence->is_valid) || sequence->lost_defaults;

	if (packet->key == PACKET_TRACK_EVENT && lacks_state) {
		events->skipped++;
	} else if (packet->key == PACKET_TRACK_EVENT) {
		return parse_event(events, sequence, load(events, packet->data), time);
	} else if (packet->key == PACKET_CLOCK_SNAPSHOT) {
		clocks_add_snapshot(&events->clocks, &sequence->clocks, load(events, packet->data));
	} else if (packet->key == PACKET_TRACK_DESCRIPTOR) {
		parse_track(events, sequence, load(events, packet->data));
	} else if (packet->key == PACKET_PROCESS_DESCRIPTOR) {
		parse_process(events, load(events, packet->data));
	} else if (packet->key == PACKET_THREAD_DESCRIPTOR) {
		const struct cursor descriptor = load(events, packet->data);

		set_thread(sequence, parse_thread(events, descriptor, false), descriptor);
	}
	return true;
}

static void
sequence_free(void *self)
{
	struct track_sequence *sequence = self;

	clear_state(sequence);
	clocks_clear(&sequence->clocks);
	g_free(sequence);
}

void
track_events_clear(struct track_events *events)
{
	track_slices_clear(&events->slices);
	clocks_clear(&events->clocks);
	idmap_clear(&events->sequences, sequence_free);
}
