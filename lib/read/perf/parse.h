/* Checking a record against its layout. Every pass does it for every sample, so it is inline. */
#pragma once

#include "lib/read/perf/record.h"

#define RECORD_TOO_SHORT "a record is too short for its layout"
/* `perf record --off-cpu` stamps its totals from here on, only so that they sort last. */
#define OFF_CPU_TIMESTAMP (UINT64_MAX << 32)

/* Where a sample's counters and call chain end; past `size` if they do not fit. */
size_t sample_skip_lists(const struct attr *attr, const uint8_t *bytes, size_t size,
			 size_t *chain_at);
const char *record_parse_other(struct record *record, const struct attrs *attrs);

__attribute__((always_inline)) static inline bool
sample_find_parts(struct record *record, const struct attr *attr, size_t size, bool big_endian)
{
	size_t raw_at = attr->sample.size, raw_size = 0;

	record->read_at = record->chain_at = attr->sample.size;
	if (attr->sample_bits & (SAMPLE_READ | SAMPLE_CALLCHAIN)) {
		size_t chain_at;

		raw_at = sample_skip_lists(attr, record->bytes, size, &chain_at);
		record->chain_at = (uint16_t)chain_at;
	}
	if (attr->sample_bits & SAMPLE_RAW) {
		raw_at += sizeof(uint32_t);
		if (raw_at <= size)
			raw_size = load_u32(record->bytes + raw_at - sizeof(uint32_t), big_endian);
	}
	record->raw_at = (uint16_t)raw_at;
	record->size = (uint16_t)(raw_at + raw_size);
	return raw_at <= size && raw_size <= size - raw_at;
}

/* The offsets are from the record's start. */
__attribute__((always_inline)) static inline const char *
record_read_stamp(struct record *record, size_t tid_at, size_t time_at, size_t cpu_at,
		  bool big_endian)
{
	const uint8_t *bytes = record->bytes;
	const uint32_t cpu = cpu_at ? load_u32(bytes + cpu_at, big_endian) : UINT32_MAX;
	const ticks time = time_at ? load_u64(bytes + time_at, big_endian) : 0;

	record->pid = tid_at ? (int32_t)load_u32(bytes + tid_at, big_endian) : -1;
	record->tid = tid_at ? (int32_t)load_u32(bytes + tid_at + 4, big_endian) : -1;
	record->time = time >= OFF_CPU_TIMESTAMP ? 0 : time;
	record->time_at = (uint16_t)time_at;
	record->cpu = (uint16_t)cpu;
	return cpu < MAX_CPUS || cpu == UINT32_MAX ? NULL : "a record's CPU number is too large";
}

/* NULL if there is none. */
__attribute__((always_inline)) static inline struct attr *
sample_attr(const struct attrs *attrs, const uint8_t *bytes, size_t size, bool big_endian)
{
	if (!attrs->id_at)
		return attrs->list->len ? attrs_at(attrs, 0) : NULL;
	if (G_UNLIKELY(size < attrs->id_at + sizeof(uint64_t)))
		return NULL;

	const uint64_t id = load_u64(bytes + attrs->id_at, big_endian);
	const struct idmap_slot *slot = &attrs->nearby[id % NEARBY_IDS];

	return G_LIKELY(slot->key == id) ? slot->value : idmap_get(&attrs->by_id, id);
}

__attribute__((always_inline)) static inline const char *
sample_parse(struct record *record, const struct attrs *attrs, size_t size, bool big_endian)
{
	struct attr *attr = record->attr = sample_attr(attrs, record->bytes, size, big_endian);

	if (G_UNLIKELY(!attr))
		return "a sample is of no event that the header lists";
	if (G_UNLIKELY(!sample_find_parts(record, attr, size, big_endian)))
		return RECORD_TOO_SHORT;
	return record_read_stamp(record, attr->sample.tid, attr->sample.time, attr->sample.cpu,
				 big_endian);
}

/* Of a whole record of a wanted type. Gives NULL, or else what is wrong with it. */
__attribute__((always_inline)) static inline const char *
record_parse(struct record *record, const struct attrs *attrs, const uint8_t *bytes,
	     struct record_header header)
{
	record->bytes = bytes;
	record->type = (uint16_t)header.type;
	record->misc = header.misc;
	record->size = header.size;
	if (G_UNLIKELY(header.type != RECORD_SAMPLE))
		return record_parse_other(record, attrs);
	/* Each branch is compiled for its own byte order. */
	return G_UNLIKELY(attrs->big_endian) ? sample_parse(record, attrs, header.size, true)
					     : sample_parse(record, attrs, header.size, false);
}
