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

enum read_format {
	PERF_FORMAT_TOTAL_TIME_ENABLED = 1 << 0,
	PERF_FORMAT_TOTAL_TIME_RUNNING = 1 << 1,
	PERF_FORMAT_ID = 1 << 2,
	PERF_FORMAT_GROUP = 1 << 3,
	PERF_FORMAT_LOST = 1 << 4,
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

/* Returns the offset of a sample's next field, or 0 if the attr does not have that field. */
static uint8_t
place_next(struct attr *attr, enum sample_type bit)
{
	if (!(attr->sample_type & bit))
		return 0;
	attr->sample.size += WORD;
	return attr->sample.size - WORD;
}

static void
lay_out_sample(struct attr *attr)
{
	attr->sample.size = RECORD_HEADER_SIZE;

	const uint8_t identifier = place_next(attr, PERF_SAMPLE_IDENTIFIER);

	attr->ip_at = place_next(attr, PERF_SAMPLE_IP);
	attr->sample.tid = place_next(attr, PERF_SAMPLE_TID);
	attr->sample.time = place_next(attr, PERF_SAMPLE_TIME);
	attr->addr_at = place_next(attr, PERF_SAMPLE_ADDR);
	attr->sample.id = place_next(attr, PERF_SAMPLE_ID);
	place_next(attr, PERF_SAMPLE_STREAM_ID);
	attr->sample.cpu = place_next(attr, PERF_SAMPLE_CPU);
	attr->period_at = place_next(attr, PERF_SAMPLE_PERIOD);
	if (identifier)
		attr->sample.id = identifier;
}

static uint8_t
place_before(struct attr *attr, enum sample_type bit)
{
	if (!(attr->sample_type & bit))
		return 0;
	return attr->trailer.size += WORD;
}

static void
lay_out_trailer(struct attr *attr)
{
	const uint8_t identifier = place_before(attr, PERF_SAMPLE_IDENTIFIER);

	attr->trailer.cpu = place_before(attr, PERF_SAMPLE_CPU);
	place_before(attr, PERF_SAMPLE_STREAM_ID);
	attr->trailer.id = place_before(attr, PERF_SAMPLE_ID);
	attr->trailer.time = place_before(attr, PERF_SAMPLE_TIME);
	attr->trailer.tid = place_before(attr, PERF_SAMPLE_TID);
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
	attr.sample_type = cursor_u64(&bytes);
	attr.read_format = cursor_u64(&bytes);

	const uint64_t flags = cursor_u64(&bytes);

	if (bytes.overrun || attrs->list->len == MAX_ATTRS)
		return NULL;
	/* An older attr ends before some of these, which are then 0. */
	cursor_take(&bytes, (size_t)3 * WORD); /* from wakeup_events to config2 */
	attr.branch_sample_type = cursor_u64(&bytes);
	attr.sample_regs_user = cursor_u64(&bytes);
	cursor_u64(&bytes); /* sample_stack_user and clockid */
	attr.sample_regs_intr = cursor_u64(&bytes);
	attr.inherit = has_flag(flags, FLAG_INHERIT, attrs->big_endian);
	attr.enable_on_exec = has_flag(flags, FLAG_ENABLE_ON_EXEC, attrs->big_endian);
	attr.write_backward = has_flag(flags, FLAG_WRITE_BACKWARD, attrs->big_endian);
	attrs->has_callchains |= (attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
	lay_out_sample(&attr);
	if (has_flag(flags, FLAG_SAMPLE_ID_ALL, attrs->big_endian))
		lay_out_trailer(&attr);
	g_ptr_array_add(attrs->list, g_memdup2(&attr, sizeof(attr)));
	attrs->id_at = attrs->list->len > 1 ? attrs_at(attrs, 0)->sample.id : 0;
	attrs->time_at =
		attrs->list->len == 1 || attrs->time_at == attr.sample.time ? attr.sample.time : 0;
	return attrs_at(attrs, attrs->list->len - 1);
}

void
attrs_add_id(struct attrs *attrs, struct attr *attr, uint64_t id)
{
	if (attrs->by_id.count < MAX_IDS)
		idmap_set(&attrs->by_id, id, attr);
	attrs->id_cache[id % ID_CACHE_SIZE] = (struct idmap_slot){ id, attr };
}

static size_t
counter_size(uint64_t read_format)
{
	return WORD * (1 + (size_t)__builtin_popcountll(read_format &
							(PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

static size_t
times_size(uint64_t read_format)
{
	return WORD * (size_t)__builtin_popcountll(read_format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
								  PERF_FORMAT_TOTAL_TIME_RUNNING));
}

/* No record holds more than this many of anything, so a product with it cannot wrap. */
static uint64_t
parse_count(struct cursor *c)
{
	const uint64_t count = cursor_u64(c);

	return MIN(count, UINT16_MAX);
}

size_t
sample_skip_lists(const struct attr *attr, const uint8_t *bytes, size_t size, size_t *callchain_at)
{
	struct cursor c = cursor_over(bytes, size, attr->all->big_endian);

	cursor_take(&c, attr->sample.size);
	if (attr->sample_type & PERF_SAMPLE_READ) {
		const uint64_t count = attr->read_format & PERF_FORMAT_GROUP ? parse_count(&c) : 1;

		cursor_take(&c, times_size(attr->read_format) +
					count * counter_size(attr->read_format));
	}
	*callchain_at = c.offset;
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		cursor_take(&c, parse_count(&c) * WORD);
	return c.overrun ? size + 1 : c.offset;
}

static size_t
min_size(enum record_type type)
{
	static const uint8_t words[PERF_RECORD_CALLCHAIN_DEFERRED + 1] = {
		[PERF_RECORD_LOST] = 2,		[PERF_RECORD_COMM] = 2,
		[PERF_RECORD_EXIT] = 2,		[PERF_RECORD_FORK] = 2,
		[PERF_RECORD_LOST_SAMPLES] = 1, [PERF_RECORD_SWITCH_CPU_WIDE] = 1,
	};

	return RECORD_HEADER_SIZE + WORD * (size_t)words[type];
}

static size_t
from_end(size_t end, size_t distance)
{
	return distance ? end - distance : 0;
}

const char *
record_parse_other(struct perf_record *record, const struct attrs *attrs)
{
	if (!attrs->list->len)
		return "a record comes before any event is described";
	record->attr = attrs_at(attrs, 0);

	const size_t end = record->size, id_at = record->attr->trailer.id;

	if (id_at && end >= id_at) {
		struct attr *owner = idmap_get(
			&attrs->by_id, load_u64(record->bytes + end - id_at, attrs->big_endian));

		/* A synthesized record has the first attr's trailer, full of zeros. */
		if (owner)
			record->attr = owner;
	}

	const struct sample_id_layout *at = &record->attr->trailer;

	if (end < min_size(record->type) + at->size)
		return RECORD_TOO_SHORT;
	record->size = (uint16_t)(end - at->size);
	return record_read_sample_id(record, from_end(end, at->tid), from_end(end, at->time),
				     from_end(end, at->cpu), attrs->big_endian);
}

struct perf_record
record_of_event(const struct event *event)
{
	struct perf_record record = {
		.bytes = event->payload,
		.attr = (struct attr *)event->type,
		.size = (uint16_t)event_size(event),
	};
	const struct attr *attr = record.attr;

	sample_find_parts(&record, attr, record.size, attr->all->big_endian);
	record_read_sample_id(&record, attr->sample.tid, attr->sample.time, attr->sample.cpu,
			      attr->all->big_endian);
	return record;
}

static struct cursor
take_words(struct cursor *c, uint64_t count)
{
	return cursor_part(c, WORD * MIN(count, UINT16_MAX));
}

static struct cursor
take_registers(struct cursor *c, uint64_t mask, uint64_t *abi)
{
	*abi = cursor_u64(c);
	return take_words(c, *abi ? (uint64_t)__builtin_popcountll(mask) : 0);
}

static void
skip_branches(struct cursor *c, uint64_t type)
{
	const uint64_t count = parse_count(c);

	take_words(c, !!(type & PERF_SAMPLE_BRANCH_HW_INDEX));
	take_words(c, count * (type & PERF_SAMPLE_BRANCH_COUNTERS ? 4 : 3));
}

/* The room for the copy comes first, and then how much of it was filled. */
static struct cursor
take_user_stack(struct cursor *c)
{
	struct cursor room = cursor_part(c, parse_count(c));

	return room.length ? cursor_part(&room, parse_count(c)) : room;
}

struct sample_tail
sample_tail_of(const struct perf_record *sample, size_t size)
{
	const struct attr *attr = sample->attr;
	const uint64_t type = attr->sample_type;
	struct cursor c = record_part(sample, MIN(sample->size, size), size);
	struct sample_tail tail = { 0 };
	uint64_t abi;

	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&c, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		tail.user_registers = take_registers(&c, attr->sample_regs_user, &tail.user_abi);
	if (type & PERF_SAMPLE_STACK_USER)
		tail.user_stack = take_user_stack(&c);
	take_words(&c, !!(type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)));
	take_words(&c, !!(type & PERF_SAMPLE_DATA_SRC));
	take_words(&c, !!(type & PERF_SAMPLE_TRANSACTION));
	if (type & PERF_SAMPLE_REGS_INTR)
		take_registers(&c, attr->sample_regs_intr, &abi);
	take_words(&c, !!(type & PERF_SAMPLE_PHYS_ADDR));
	if (type & PERF_SAMPLE_CGROUP)
		tail.cgroup = cursor_u64(&c);
	return tail;
}

struct read_iter
read_iter_start(const struct perf_record *sample)
{
	struct read_iter iter = {
		.values = record_part(sample, sample->read_at, sample->callchain_at),
		.leader = sample->attr,
	};

	if (sample->attr->read_format & PERF_FORMAT_GROUP)
		cursor_take(&iter.values, WORD + times_size(sample->attr->read_format));
	return iter;
}

bool
read_iter_next(struct read_iter *iter)
{
	const uint64_t bits = iter->leader->read_format;
	struct cursor *c = &iter->values;

	iter->value = cursor_u64(c);
	if (!(bits & PERF_FORMAT_GROUP))
		cursor_take(c, times_size(bits));
	iter->id = bits & PERF_FORMAT_ID ? cursor_u64(c) : 0;
	iter->counter =
		bits & PERF_FORMAT_ID ? idmap_get(&iter->leader->all->by_id, iter->id) : NULL;
	if (bits & PERF_FORMAT_LOST)
		cursor_u64(c);
	return !c->overrun;
}
