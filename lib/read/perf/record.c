#include "lib/read/perf/parse.h"

#define WORD 8
#define MAX_ATTRS 65536
#define MAX_IDS (1 << 20)

enum attr_flag {
	FLAG_INHERIT = 1,
	FLAG_ENABLE_ON_EXEC = 12,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_WRITE_BACKWARD = 27,
};

enum read_bits {
	READ_TIME_ENABLED = 1 << 0,
	READ_TIME_RUNNING = 1 << 1,
	READ_ID = 1 << 2,
	READ_GROUP = 1 << 3,
	READ_LOST = 1 << 4,
};

void
attrs_init(struct attrs *attrs, bool big_endian)
{
	*attrs = (struct attrs){ .big_endian = big_endian,
				 .list = g_ptr_array_new_with_free_func(g_free) };
}

void
attrs_clear(struct attrs *attrs)
{
	g_clear_pointer(&attrs->list, g_ptr_array_unref);
	idmap_clear(&attrs->by_id, NULL);
}

/* Gives the next word of a sample to a field, if the attr has it. */
static uint8_t
place_next(struct attr *attr, enum sample_bits bit)
{
	if (!(attr->sample_bits & bit))
		return 0;
	attr->sample.size += WORD;
	return attr->sample.size - WORD;
}

static void
lay_out_sample(struct attr *attr)
{
	attr->sample.size = RECORD_HEADER_SIZE;

	const uint8_t identifier = place_next(attr, SAMPLE_IDENTIFIER);

	attr->ip_at = place_next(attr, SAMPLE_IP);
	attr->sample.tid = place_next(attr, SAMPLE_TID);
	attr->sample.time = place_next(attr, SAMPLE_TIME);
	attr->addr_at = place_next(attr, SAMPLE_ADDR);
	attr->sample.id = place_next(attr, SAMPLE_ID);
	place_next(attr, SAMPLE_STREAM_ID);
	attr->sample.cpu = place_next(attr, SAMPLE_CPU);
	attr->period_at = place_next(attr, SAMPLE_PERIOD);
	if (identifier)
		attr->sample.id = identifier;
}

static uint8_t
place_before(struct attr *attr, enum sample_bits bit)
{
	if (!(attr->sample_bits & bit))
		return 0;
	return attr->trailer.size += WORD;
}

static void
lay_out_trailer(struct attr *attr)
{
	const uint8_t identifier = place_before(attr, SAMPLE_IDENTIFIER);

	attr->trailer.cpu = place_before(attr, SAMPLE_CPU);
	place_before(attr, SAMPLE_STREAM_ID);
	attr->trailer.id = place_before(attr, SAMPLE_ID);
	attr->trailer.time = place_before(attr, SAMPLE_TIME);
	attr->trailer.tid = place_before(attr, SAMPLE_TID);
	if (identifier)
		attr->trailer.id = identifier;
}

/* The flags are C bit-fields, which a big-endian machine fills from the top. */
static bool
has_flag(uint64_t flags, enum attr_flag flag, bool big_endian)
{
	return flags >> (big_endian ? 63 - flag : flag) & 1;
}

struct attr *
attrs_add(struct attrs *attrs, struct cursor bytes)
{
	struct attr attr = { .all = attrs, .pmu = cursor_u32(&bytes) };

	cursor_u32(&bytes); /* its size */
	attr.config = cursor_u64(&bytes);
	cursor_u64(&bytes); /* its period */
	attr.sample_bits = cursor_u64(&bytes);
	attr.read_bits = cursor_u64(&bytes);

	const uint64_t flags = cursor_u64(&bytes);

	if (bytes.overrun || attrs->list->len == MAX_ATTRS)
		return NULL;
	attr.inherits = has_flag(flags, FLAG_INHERIT, attrs->big_endian);
	attr.starts_at_exec = has_flag(flags, FLAG_ENABLE_ON_EXEC, attrs->big_endian);
	attr.overwrites = has_flag(flags, FLAG_WRITE_BACKWARD, attrs->big_endian);
	lay_out_sample(&attr);
	if (has_flag(flags, FLAG_SAMPLE_ID_ALL, attrs->big_endian))
		lay_out_trailer(&attr);
	g_ptr_array_add(attrs->list, g_memdup2(&attr, sizeof(attr)));
	attrs->id_at = attrs->list->len > 1 ? attrs_at(attrs, 0)->sample.id : 0;
	return attrs_at(attrs, attrs->list->len - 1);
}

void
attrs_add_id(struct attrs *attrs, struct attr *attr, uint64_t id)
{
	if (attrs->by_id.count < MAX_IDS)
		idmap_set(&attrs->by_id, id, attr);
	attrs->nearby[id % NEARBY_IDS] = (struct idmap_slot){ id, attr };
}

static size_t
counter_size(uint64_t read_bits)
{
	return WORD * (size_t)(1 + !!(read_bits & READ_ID) + !!(read_bits & READ_LOST));
}

static size_t
times_size(uint64_t read_bits)
{
	return WORD *
	       (size_t)(!!(read_bits & READ_TIME_ENABLED) + !!(read_bits & READ_TIME_RUNNING));
}

/* No record holds more than this many of anything, so a product with it cannot wrap. */
static uint64_t
take_count(struct cursor *c)
{
	const uint64_t count = cursor_u64(c);

	return MIN(count, UINT16_MAX);
}

size_t
sample_skip_lists(const struct attr *attr, const uint8_t *bytes, size_t size, size_t *chain_at)
{
	struct cursor c = cursor_over(bytes, size, attr->all->big_endian);

	cursor_take(&c, attr->sample.size);
	if (attr->sample_bits & SAMPLE_READ) {
		const uint64_t count = attr->read_bits & READ_GROUP ? take_count(&c) : 1;

		cursor_take(&c,
			    times_size(attr->read_bits) + count * counter_size(attr->read_bits));
	}
	*chain_at = c.offset;
	if (attr->sample_bits & SAMPLE_CALLCHAIN)
		cursor_take(&c, take_count(&c) * WORD);
	return c.overrun ? size + 1 : c.offset;
}

static size_t
least_size(enum record_type type)
{
	static const uint8_t words[] = {
		[RECORD_LOST] = 2, [RECORD_COMM] = 2,	      [RECORD_EXIT] = 2,
		[RECORD_FORK] = 2, [RECORD_LOST_SAMPLES] = 1, [RECORD_SWITCH_CPU_WIDE] = 1,
	};

	return RECORD_HEADER_SIZE + WORD * (size_t)words[type];
}

static size_t
from_end(size_t end, size_t distance)
{
	return distance ? end - distance : 0;
}

const char *
record_parse_other(struct record *record, const struct attrs *attrs)
{
	if (!attrs->list->len)
		return "a record comes before any event is described";
	record->attr = attrs_at(attrs, 0);

	const size_t end = record->size, id_at = record->attr->trailer.id;

	if (id_at && end >= id_at) {
		struct attr *owner = idmap_get(
			&attrs->by_id, load_u64(record->bytes + end - id_at, attrs->big_endian));

		/* What perf makes up has the first attr's trailer, full of zeros. */
		if (owner)
			record->attr = owner;
	}

	const struct stamp_layout *at = &record->attr->trailer;

	if (end < least_size(record->type) + at->size)
		return RECORD_TOO_SHORT;
	record->size = (uint16_t)(end - at->size);
	return record_read_stamp(record, from_end(end, at->tid), from_end(end, at->time),
				 from_end(end, at->cpu), attrs->big_endian);
}

struct record
record_of_event(const struct event *event)
{
	struct record record = {
		.bytes = event->payload,
		.attr = (struct attr *)event->type,
		.size = (uint16_t)event->payload_size,
	};
	const struct attr *attr = record.attr;

	sample_find_parts(&record, attr, record.size, attr->all->big_endian);
	record_read_stamp(&record, attr->sample.tid, attr->sample.time, attr->sample.cpu,
			  attr->all->big_endian);
	return record;
}

struct reading
reading_start(const struct record *sample)
{
	struct reading reading = {
		.values = record_part(sample, sample->read_at, sample->chain_at),
		.leader = sample->attr,
	};

	if (sample->attr->read_bits & READ_GROUP)
		cursor_take(&reading.values, WORD + times_size(sample->attr->read_bits));
	return reading;
}

bool
reading_next(struct reading *reading)
{
	const uint64_t bits = reading->leader->read_bits;
	struct cursor *c = &reading->values;

	reading->value = cursor_u64(c);
	if (!(bits & READ_GROUP))
		cursor_take(c, times_size(bits));
	reading->id = bits & READ_ID ? cursor_u64(c) : 0;
	reading->counter =
		bits & READ_ID ? idmap_get(&reading->leader->all->by_id, reading->id) : NULL;
	if (bits & READ_LOST)
		cursor_u64(c);
	return !c->overrun;
}
