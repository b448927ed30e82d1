/* Reads DragonFly BSD's evtr stream: its framing and definitions, with recovery from damage. */
#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/read/evtr/own.h"
#include "lib/read/readers.h"

/* This much, with the events that it makes, about fills a core's own cache. */
#define READ_SIZE (SMALLER_IF_FUZZING(14, 1) * EVTR_BLOCK_SIZE)
/* Each probe takes at least this much, and so do the zeros where one was wiped out. */
#define SMALLEST_PROBE (PROBE_HEAD_SIZE + 8)
#define MAX_DECLARED_CPUS 256
#define KINDS_NEEDING_NO_TIME (KIND(EVENT_NAME) | KIND(EVENT_EVTR_ASSIGN))

_Static_assert(PROBE_HEAD_SIZE % 8 == 0, "a probe's head needs no padding");

struct evtr {
	struct input *input;
	struct trace_info *info;
	bool narrow_words;
	bool own; /* false in a stream from DragonFly */
	uint64_t offset;
	uint64_t heading_size; /* the size of SYSINFO and the CPUINFO records after it */
	bool in_gap;	       /* records have been skipped since the last event */
	bool was_damaged;      /* so a missing definition is not a new fault */
	uint16_t highest_format;
	struct probe_type *types[EVTR_MAX_ID + 1];	    /* 0 is for probes without a format */
	const struct probe_type *in_scope[EVTR_MAX_ID + 1]; /* defined so far in this scan */
	struct evtr_strings strings;
};

/* This is the state of decoding one block. */
struct block {
	struct evtr *evtr;
	struct batch *batch;
	uint8_t *bytes;
	size_t size;
	uint64_t offset;
};

/* A function that decodes a record returns this in place of its size if it is damaged. */
#define DAMAGED 0

static size_t
damaged(const struct block *block, size_t at, const char *cause)
{
	batch_damage(block->batch, "offset %" PRIu64 ": %s", block->offset + at, cause);
	block->evtr->was_damaged = true;
	return DAMAGED;
}

static size_t
too_long(const struct block *block, size_t at, size_t size)
{
	char cause[96];

	g_snprintf(cause, sizeof(cause), "record needs %zu bytes, %zu remain in the %s", size,
		   block->size - at, block->size < EVTR_BLOCK_SIZE ? "file" : "16 KiB block");
	return damaged(block, at, cause);
}

static void
close_gap(const struct block *block, ticks time)
{
	batch_add(block->batch, NULL, EVENT_LOST, time, CPU_NONE)->count = COUNT_UNKNOWN;
	block->evtr->in_gap = false;
}

static inline size_t
probe_size(const uint8_t *record)
{
	return PROBE_HEAD_SIZE + (size_t)load_u16(record + PROBE_DATA_SIZE, false);
}

static inline void
make_event(struct event *event, const struct probe_type *type, const uint8_t *record, size_t size)
{
	const uint8_t cpu = record[PROBE_CPU];

	*event = type->blank;
	event->time = load_u64(record + PROBE_TIME, false);
	event->cpu = cpu;
	event_set_payload(event, record, (uint16_t)size); /* it lies within one block */
}

/* Takes probes for as long as nothing about them needs a closer look; returns where it stopped. */
static size_t
skim_probes(const struct block *block, size_t at)
{
	const struct probe_type *const *types = block->evtr->in_scope;
	const uint32_t cpus = MIN(block->evtr->info->cpus, EVTR_NO_CPU);
	const uint8_t *record = block->bytes + at, *const end = block->bytes + block->size;
	struct event *event = block->batch->events + block->batch->count;

	while (end - record >= SMALLEST_PROBE && *record == EVTR_PROBE) {
		const struct probe_type *type = types[load_u16(record + PROBE_FORMAT, false)];
		const size_t size = probe_size(record);

		if (size >= (size_t)(end - record) || record[size] != 0 ||
		    record[PROBE_CPU] >= cpus || !type)
			break;
		make_event(event++, type, record, size);
		/*
		 * Each step depends on this sum, so the header, which is whole words, is kept out
		 * of the rounding.
		 */
		record += PROBE_HEAD_SIZE + evtr_next_record(size - PROBE_HEAD_SIZE);
	}
	block->batch->count = (size_t)(event - block->batch->events);
	return (size_t)(record - block->bytes);
}

/*
 * Tells whether a probe with no CPU is timeless. Ours may be at time 0, so they have a flag for it.
 */
static bool
is_timeless(const struct probe_type *type, ticks time)
{
	if (type && type->pairs && type->blank.kind != EVENT_OTHER)
		return type->blank.flags & EVENT_TIMELESS;
	return time == 0;
}

/* Our own probes keep a CPU that does not fit its byte in another field. */
static uint16_t
cpu_of(const struct evtr *evtr, const uint8_t *record)
{
	if (!evtr->own || record[PROBE_CPU] != EVTR_NO_CPU)
		return record[PROBE_CPU];

	const uint16_t high = load_u16(record + PROBE_HIGH_CPU, false);

	return high ? high : CPU_NONE;
}

static size_t
read_probe(const struct block *block, size_t at)
{
	struct evtr *evtr = block->evtr;
	const uint8_t *record = block->bytes + at;
	const size_t left = block->size - at;
	const size_t size = left < PROBE_HEAD_SIZE ? PROBE_HEAD_SIZE : probe_size(record);

	if (size > left)
		return too_long(block, at, size);

	const ticks time = load_u64(record + PROBE_TIME, false);
	const struct probe_type *type = evtr->in_scope[load_u16(record + PROBE_FORMAT, false)];
	const uint16_t cpu = cpu_of(evtr, record);
	const bool no_cpu = evtr->own ? cpu == CPU_NONE : cpu == EVTR_NO_CPU && time == 0;
	const bool timeless = no_cpu && is_timeless(type, time);

	if (size < left && record[size] != 0)
		return damaged(block, at, "probe is longer than it says");
	if (cpu >= evtr->info->cpus && !no_cpu)
		return damaged(block, at, "probe is on a CPU that the machine did not have");
	if (!type && !evtr->was_damaged)
		damaged(block, at, "probe has a format that was never defined");
	/* What was skipped may have been a switch. */
	if ((evtr->in_gap || !type) && !timeless)
		close_gap(block, time);

	struct event *event = batch_add(block->batch, NULL, EVENT_OTHER, time, CPU_NONE);

	make_event(event, type ? type : evtr->types[0], record, size);
	event->flags |= timeless ? EVENT_TIMELESS : 0;
	if (timeless && !(KIND(event->kind) & KINDS_NEEDING_NO_TIME))
		event->kind = EVENT_OTHER;
	event->cpu = cpu;
	return size;
}

static size_t
read_string(const struct block *block, size_t at, struct cursor *c)
{
	cursor_u64(c);

	const uint16_t space = cursor_u16(c);
	const uint32_t id = cursor_u32(c);
	const uint16_t length = cursor_u16(c);
	const uint32_t highest =
		block->evtr->own && space == EVTR_ARGUMENTS ? EVTR_MAX_OWN_ID : EVTR_MAX_ID;

	if (!c->overrun && (space < 1 || space > EVTR_NAMESPACES || id < 1 || id > highest ||
			    length > EVTR_MAX_STRING))
		return damaged(block, at, "string has an impossible namespace, id or length");

	const struct cursor text = cursor_part(c, length);

	if (text.overrun)
		return damaged(block, at, "string is cut short");
	if (!evtr_strings_define(&block->evtr->strings, space, id, text, block->offset + at))
		return damaged(block, at, "string is defined again with other text");
	return c->offset;
}

/* Reads the rest of a FMT record, and returns its text, or NULL if it is truncated. */
static char *
take_format(struct cursor *c, uint16_t *id)
{
	cursor_u64(c);
	*id = cursor_u16(c);

	const uint8_t subsystem_length = cursor_u8(c), length = cursor_u8(c);

	cursor_take(c, subsystem_length);
	return g_strndup((const char *)cursor_take(c, length), length);
}

static size_t
read_format(const struct block *block, size_t at, struct cursor *c)
{
	struct evtr *evtr = block->evtr;
	uint16_t id;
	g_autofree char *text = take_format(c, &id);

	if (!text)
		return damaged(block, at, "format is cut short");
	if (id == 0)
		return damaged(block, at, "format has the id 0");
	if (!evtr->types[id])
		evtr->types[id] = evtr->own ? own_type_new(evtr->info, text, &evtr->strings)
					    : probe_type_new(evtr->info, text, &evtr->strings,
							     evtr->narrow_words);
	evtr->in_scope[id] = evtr->types[id];
	evtr->highest_format = MAX(evtr->highest_format, id);
	if (strcmp(evtr->types[id]->format.whole.raw->str, text) != 0)
		return damaged(block, at, "format is defined again with other text");
	return c->offset;
}

static size_t
read_padding(const struct block *block, size_t at)
{
	size_t end = at;

	while (end < block->size && !block->bytes[end])
		end++;
	if (end == block->size && (at > 0 || end < SMALLEST_PROBE))
		return end - at;
	if (end - at < 8 || end - at >= SMALLEST_PROBE)
		return damaged(block, at, "zeros where a record should be");
	return 1;
}

static size_t
read_record(const struct block *block, size_t at)
{
	struct cursor c = cursor_over(block->bytes + at, block->size - at, false);
	const uint8_t type = cursor_u8(&c);
	const size_t size = type == EVTR_SYSINFO ? 3 : 10;

	switch (type) {
	case EVTR_PAD:
		return read_padding(block, at);
	case EVTR_PROBE:
		return read_probe(block, at);
	case EVTR_STRING:
		return read_string(block, at, &c);
	case EVTR_FORMAT:
		return read_format(block, at, &c);
	case EVTR_SYSINFO:
	case EVTR_CPUINFO:
		if (block->offset + at >= block->evtr->heading_size)
			return damaged(block, at, "a second heading, as if two traces were joined");
		return size <= c.length ? size : too_long(block, at, size);
	default:
		return damaged(block, at, "unknown type of record");
	}
}

static void
read_block(const struct block *block)
{
	/* Each probe may give two events: itself, and a loss before it. */
	batch_reserve(block->batch, 2 * EVTR_BLOCK_SIZE / SMALLEST_PROBE);
	for (size_t at = 0; at < block->size;) {
		if (!block->evtr->in_gap && (at = skim_probes(block, at)) >= block->size)
			break;

		const size_t size = read_record(block, at);

		if (size == DAMAGED) {
			block->evtr->in_gap = true;
			return;
		}
		at = evtr_next_record(at + size);
	}
	if (block->size % 8)
		damaged(block, block->size, "the file is cut short");
}

/* Decodes blocks into the batch, and returns false at the end of the input. */
static bool
read_blocks(struct evtr *evtr, struct batch *batch, size_t wanted)
{
	uint8_t *bytes = batch_take(batch, wanted);
	const size_t size = input_read(evtr->input, evtr->offset, bytes, wanted);

	for (size_t at = 0; at < size; at += EVTR_BLOCK_SIZE)
		read_block(&(struct block){ evtr, batch, bytes + at,
					    MIN(EVTR_BLOCK_SIZE, size - at), evtr->offset + at });
	batch->offset = evtr->offset;
	evtr->offset += size;
	return size == wanted;
}

static bool
evtr_next(void *evtr, struct batch *batch)
{
	return read_blocks(evtr, batch, READ_SIZE);
}

static void
evtr_fill_in(void *reader, struct batch *batch)
{
	if (((const struct evtr *)reader)->own && batch->wanted_count < batch->count)
		own_fill_in_tasks(batch);
	probes_decode(batch);
}

static void
evtr_rewind(void *reader)
{
	struct evtr *evtr = reader;

	evtr->offset = 0;
	evtr->in_gap = evtr->was_damaged = false;
	memset(evtr->in_scope + 1, 0, evtr->highest_format * sizeof(*evtr->in_scope));
}

static void
evtr_close(void *reader)
{
	struct evtr *evtr = reader;

	for (size_t id = 0; id <= evtr->highest_format; id++)
		g_clear_pointer(&evtr->types[id], probe_type_free);
	evtr_strings_clear(&evtr->strings);
	g_free(evtr);
}

/* Reads SYSINFO and each CPUINFO. Frequencies that disagree leave it unknown. */
static size_t
read_heading(struct cursor head, struct trace_info *info)
{
	size_t at = 8;

	info->cpus = load_u16(head.base + 1, false);
	for (; at + 16 <= head.length && head.base[at] == EVTR_CPUINFO; at += 16) {
		const uint64_t bits = load_u64(head.base + at + 1, false);
		double stated;

		memcpy(&stated, &bits, sizeof(stated));

		const uint64_t hz = stated >= 1 && stated <= MAX_HZ ? (uint64_t)(stated + 0.5) : 0;

		info->hz = at == 8 || hz == info->hz ? hz : 0;
	}
	return at + 16 > head.length ? head.length : at;
}

static struct evtr *
evtr_new(struct input *input, struct trace_info *info, bool narrow_words)
{
	struct evtr *evtr = g_new0(struct evtr, 1);

	trace_info_set_address_ids(info, true);
	info->names_are_formats = true;
	info->switches_advice = "build the kernel with KTR_CTXSW and record with "
				"`sysctl debug.ktr.ctxsw_enable=-1; ktrdump -d -o trace.evtr`";
	evtr->input = input;
	evtr->info = info;
	evtr->narrow_words = narrow_words;
	evtr->heading_size = read_heading(input_head(input), info);
	evtr->in_scope[0] = evtr->types[0] =
		probe_type_new(info, NULL, &evtr->strings, narrow_words);
	return evtr;
}

/*
 * The stream does not say its word size. A probe may have more data than it needs, so what fits
 * 8-byte words proves little, but what fits only 4-byte words proves much.
 */
static bool
has_narrow_words(const struct batch *sample)
{
	size_t narrow = 0, wide = 0;

	for (size_t i = 0; i < sample->count; i++) {
		const struct event *event = &sample->events[i];
		const struct probe_type *type = (const struct probe_type *)event->type;

		if (!type || type->format.data_size[WORD_4] == type->format.data_size[WORD_8])
			continue;

		const struct arguments arguments =
			probe_arguments(type, event->payload, event_size(event));

		narrow += arguments.data && arguments.word == WORD_4;
		wide += arguments.word == WORD_8;
	}
	return narrow > wide / 100; /* a few may be damage */
}

static void *
evtr_open(struct input *input, struct trace_info *info, GError **err)
{
	struct trace_info trial_info = { 0 };
	struct evtr *trial = evtr_new(input, &trial_info, false);
	struct batch *sample = batch_new();

	read_blocks(trial, sample, input_head(input).length);

	const bool is_own = sample->count && own_is_heading(sample->events);
	struct evtr *evtr = evtr_new(input, info, !is_own && has_narrow_words(sample));

	evtr->own = is_own;
	if (is_own && !own_read_heading(sample->events, info, err))
		g_clear_pointer(&evtr, evtr_close);
	batch_free(sample);
	evtr_close(trial);
	return evtr;
}

/* There is no magic number, but the first eight bytes leave little to chance. */
static bool
evtr_probe(const struct input *input)
{
	struct cursor head = input_head(input);
	const bool starts_right = cursor_u8(&head) == EVTR_SYSINFO;
	const uint16_t cpus = cursor_u16(&head);

	return starts_right && cpus >= 1 && cpus <= MAX_DECLARED_CPUS &&
	       cursor_match(&head, "\0\0\0\0", 5) && cursor_u8(&head) <= EVTR_CPUINFO;
}

const struct reader_ops evtr_ops = {
	.name = "evtr",
	.probe = evtr_probe,
	.open = evtr_open,
	.rewind = evtr_rewind,
	.next = evtr_next,
	.fill_in = evtr_fill_in,
	.close = evtr_close,
	.sequential = true,
};
