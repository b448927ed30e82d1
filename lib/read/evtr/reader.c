/* DragonFly BSD's evtr stream: framing, definitions and recovery from damage. */
#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/read/evtr/probes.h"
#include "lib/read/readers.h"

#define READ_SIZE (BATCH_BYTES / EVTR_BLOCK_SIZE * EVTR_BLOCK_SIZE)
/* Each probe takes at least this much, and so do the zeros where one was wiped out. */
#define SMALLEST_PROBE (PROBE_HEAD_SIZE + 8)
#define MAX_DECLARED_CPUS 256
#define MAX_HZ 1e12

struct evtr {
	struct input *input;
	struct trace_info *info;
	bool narrow_words;
	uint64_t offset;
	uint64_t heading_size; /* SYSINFO and the CPUINFO records after it */
	bool in_gap;	       /* records have been skipped since the last event */
	bool was_damaged;      /* so definitions may be missing, which is no new fault */
	uint16_t highest_format;
	struct probe_type *types[EVTR_MAX_ID + 1];	    /* 0 is for probes without a format */
	const struct probe_type *in_scope[EVTR_MAX_ID + 1]; /* defined so far in this scan */
	struct evtr_strings strings;
};

/* One block, as it is being decoded. */
struct block {
	struct evtr *evtr;
	struct batch *batch;
	uint8_t *bytes;
	size_t size;
	uint64_t offset;
};

/* What a function that decodes a record returns in place of its size. */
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
undefined(const struct block *block, size_t at, const char *cause)
{
	if (!block->evtr->was_damaged)
		damaged(block, at, cause);
}

/* Makes each id that is not in scope 0, so that printing the probe later needs no check. */
static void
check_strings(const struct block *block, size_t at, const struct arguments *arguments)
{
	for (size_t i = 0; i < arguments->format->count; i++) {
		const struct conversion *conversion = &arguments->format->conversions[i];

		if (conversion->letter != 's' ||
		    evtr_strings_in_scope(arguments->strings, EVTR_ARGUMENTS,
					  argument_unsigned(arguments, i)))
			continue;
		undefined(block, at, "probe has a string that was never defined");
		memset(block->bytes + at + PROBE_HEAD_SIZE + conversion->offset[arguments->word], 0,
		       conversion->size[arguments->word]);
	}
}

static inline void
check_site(const struct block *block, size_t at, enum evtr_namespace space, size_t field)
{
	uint8_t *id = block->bytes + at + field;

	if (G_UNLIKELY(!evtr_strings_in_scope(&block->evtr->strings, space, load_u16(id, false)))) {
		undefined(block, at, "probe has a source location that was never defined");
		memset(id, 0, 2);
	}
}

static void
close_gap(struct evtr *evtr, struct batch *batch, ticks time)
{
	batch_add(batch, NULL, EVENT_LOST, time, CPU_NONE)->count = COUNT_UNKNOWN;
	evtr->in_gap = false;
}

static inline void
decode(const struct block *block, size_t at, const struct probe_type *type, struct event *event)
{
	const struct arguments arguments =
		probe_arguments(type, event->payload, event->payload_size);

	if (G_UNLIKELY(!arguments.data)) {
		event->kind = type->decode ? EVENT_OTHER : event->kind;
		return;
	}
	if (type->format.has_strings)
		check_strings(block, at, &arguments);
	if (type->decode)
		type->decode(&arguments, event);
}

static inline size_t
read_probe(const struct block *block, size_t at)
{
	struct evtr *evtr = block->evtr;
	const uint8_t *record = block->bytes + at;

	if (G_UNLIKELY(block->size - at < PROBE_HEAD_SIZE))
		return too_long(block, at, PROBE_HEAD_SIZE);

	const size_t size = PROBE_HEAD_SIZE + (size_t)load_u16(record + PROBE_DATA_SIZE, false);
	const ticks time = load_u64(record + PROBE_TIME, false);
	const struct probe_type *type = evtr->in_scope[load_u16(record + PROBE_FORMAT, false)];
	const uint8_t cpu = record[PROBE_CPU];
	const bool timeless = cpu == EVTR_NO_CPU && time == 0;

	if (G_UNLIKELY(size > block->size - at))
		return too_long(block, at, size);
	if (G_UNLIKELY(size < block->size - at && record[size] != 0))
		return damaged(block, at, "probe is longer than it says");
	if (G_UNLIKELY(cpu >= evtr->info->cpus && !timeless))
		return damaged(block, at, "probe is on a CPU that the machine did not have");
	if (G_UNLIKELY(!type)) {
		undefined(block, at, "probe has a format that was never defined");
		type = evtr->types[0];
	}
	check_site(block, at, EVTR_PATHS, PROBE_FILE);
	check_site(block, at, EVTR_FUNCTIONS, PROBE_FUNCTION);
	if (G_UNLIKELY(evtr->in_gap && !timeless))
		close_gap(evtr, block->batch, time);

	struct event *event = batch_add(block->batch, &type->type, type->kind, time, cpu);

	event->flags = timeless ? EVENT_TIMELESS : 0;
	event->payload = record;
	event->payload_size = (uint32_t)size;
	if (type->format.has_strings |
	    (block->batch->wants.kinds >> type->kind & (type->decode != NULL)))
		decode(block, at, type, event);
	return size;
}

static size_t
read_string(const struct block *block, size_t at, struct cursor *c)
{
	cursor_u64(c);

	const uint16_t space = cursor_u16(c);
	const uint32_t id = cursor_u32(c);
	const uint16_t length = cursor_u16(c);

	if (!c->overrun && (space < 1 || space > EVTR_NAMESPACES || id < 1 || id > EVTR_MAX_ID ||
			    length > EVTR_MAX_STRING))
		return damaged(block, at, "string has an impossible namespace, id or length");

	const char *text = (const char *)cursor_take(c, length);

	if (!text)
		return too_long(block, at, MAX(c->offset + length, c->length + 1));
	if (!evtr_strings_define(&block->evtr->strings, space, (uint16_t)id, text, length))
		return damaged(block, at, "string is defined again with other text");
	return c->offset;
}

/* Reads the rest of a FMT record. The text is NULL if it is cut short. */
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
		evtr->types[id] =
			probe_type_new(evtr->info, text, &evtr->strings, evtr->narrow_words);
	evtr->in_scope[id] = evtr->types[id];
	evtr->highest_format = MAX(evtr->highest_format, id);
	if (strcmp(evtr->types[id]->type.name, text) != 0)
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
read_other(const struct block *block, size_t at)
{
	struct cursor c = cursor_over(block->bytes + at, block->size - at, false);
	const uint8_t type = cursor_u8(&c);
	const size_t size = type == EVTR_SYSINFO ? 3 : 10;

	switch (type) {
	case EVTR_PAD:
		return read_padding(block, at);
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
	size_t at = 0;

	while (at < block->size) {
		const size_t size = G_LIKELY(block->bytes[at] == EVTR_PROBE)
					    ? read_probe(block, at)
					    : read_other(block, at);

		if (G_UNLIKELY(size == DAMAGED)) {
			block->evtr->in_gap = true;
			return;
		}
		at = evtr_next_record(at + size);
	}
	if (block->size % 8)
		damaged(block, block->size, "the file is cut short");
}

/* False at the end of the input. */
static bool
read_blocks(struct evtr *evtr, struct batch *batch, size_t wanted)
{
	uint8_t *bytes = batch_take(batch, wanted);
	const size_t size = input_read(evtr->input, evtr->offset, bytes, wanted);

	for (size_t at = 0; at < size; at += EVTR_BLOCK_SIZE)
		read_block(&(struct block){ evtr, batch, bytes + at,
					    MIN(EVTR_BLOCK_SIZE, size - at), evtr->offset + at });
	evtr->offset += size;
	return size == wanted;
}

static bool
evtr_next(void *evtr, struct batch *batch)
{
	return read_blocks(evtr, batch, READ_SIZE);
}

static void
evtr_rewind(void *reader)
{
	struct evtr *evtr = reader;

	evtr->offset = 0;
	evtr->in_gap = evtr->was_damaged = false;
	memset(evtr->in_scope + 1, 0, evtr->highest_format * sizeof(*evtr->in_scope));
	evtr_strings_rewind(&evtr->strings);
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

	info->ids_are_addresses = info->names_are_formats = true;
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
			probe_arguments(type, event->payload, event->payload_size);

		narrow += arguments.data && arguments.word == WORD_4;
		wide += arguments.word == WORD_8;
	}
	return narrow > wide / 100; /* a few may be damage */
}

static void *
evtr_open(struct input *input, struct trace_info *info, GError **err G_GNUC_UNUSED)
{
	struct trace_info trial_info = { 0 };
	struct evtr *trial = evtr_new(input, &trial_info, false);
	struct batch *sample = batch_new();

	read_blocks(trial, sample, input_head(input).length);

	const bool narrow_words = has_narrow_words(sample);

	batch_free(sample);
	evtr_close(trial);
	return evtr_new(input, info, narrow_words);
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
	.close = evtr_close,
	.sequential = true,
};
