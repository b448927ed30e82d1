/* Checks a record against its layout. Every pass does so for every sample, so this is inline. */
#pragma once

#include "lib/read/perf/record.h"

#define RECORD_TOO_SHORT "a record is too short for its layout"
/* `perf record --off-cpu` stamps its totals from here on, only so that they sort last. */
#define OFF_CPU_TIMESTAMP (UINT64_MAX << 32)

/* Returns where a sample's counters and callchain end, which is past `size` if they do not fit. */
size_t sample_skip_lists(const struct attr *attr, const uint8_t *bytes, size_t size,
			 size_t *callchain_at);
/* Parses a record that is not a sample. Returns NULL, or else what is wrong with it. */
const char *record_parse_other(struct perf_record *record, const struct attrs *attrs);

/* Locates a sample's counters, callchain and raw data. Returns false if they do not fit. */
__attribute__((always_inline)) static inline bool
sample_find_parts(struct perf_record *record, const struct attr *attr, size_t size, bool big_endian)
{
	size_t raw_at = attr->sample.size, raw_size = 0;

	record->read_at = record->callchain_at = attr->sample.size;
	if (attr->sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN)) {
		size_t callchain_at;

		raw_at = sample_skip_lists(attr, record->bytes, size, &callchain_at);
		record->callchain_at = (uint16_t)callchain_at;
	}
	if (attr->sample_type & PERF_SAMPLE_RAW) {
		raw_at += sizeof(uint32_t);
		if (raw_at <= size)
			raw_size = load_u32(record->bytes + raw_at - sizeof(uint32_t), big_endian);
	}
	record->raw_at = (uint16_t)raw_at;
	record->size = (uint16_t)(raw_at + raw_size);
	return raw_at <= size && raw_size <= size - raw_at;
}

/*
 * Reads the thread, time and CPU at these offsets in the record. Returns NULL, or else what is
 * wrong with them.
 */
__attribute__((always_inline)) static inline const char *
record_read_sample_id(struct perf_record *record, size_t tid_at, size_t time_at, size_t cpu_at,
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

/* Returns the attr that a sample belongs to, or NULL if there is none. */
__attribute__((always_inline)) static inline struct attr *
sample_attr(const struct attrs *attrs, const uint8_t *bytes, size_t size, bool big_endian)
{
	if (!attrs->id_at)
		return attrs->list->len ? attrs_at(attrs, 0) : NULL;
	if (G_UNLIKELY(size < attrs->id_at + sizeof(uint64_t)))
		return NULL;

	const uint64_t id = load_u64(bytes + attrs->id_at, big_endian);
	const struct idmap_slot *slot = &attrs->id_cache[id % ID_CACHE_SIZE];

	return G_LIKELY(slot->key == id) ? slot->value : idmap_get(&attrs->by_id, id);
}

/* Parses a PERF_RECORD_SAMPLE. Returns NULL, or else what is wrong with it. */
__attribute__((always_inline)) static inline const char *
sample_parse(struct perf_record *record, const struct attrs *attrs, size_t size, bool big_endian)
{
	struct attr *attr = record->attr = sample_attr(attrs, record->bytes, size, big_endian);

	if (G_UNLIKELY(!attr))
		return "a sample is of no event that the header lists";
	if (G_UNLIKELY(!sample_find_parts(record, attr, size, big_endian)))
		return RECORD_TOO_SHORT;
	/* The merge waits for the time, which so need not wait for the attr. */
	return record_read_sample_id(record, attr->sample.tid,
				     G_LIKELY(attrs->time_at) ? attrs->time_at : attr->sample.time,
				     attr->sample.cpu, big_endian);
}

/* Parses a whole record of a wanted type. Returns NULL, or else what is wrong with it. */
__attribute__((always_inline)) static inline const char *
record_parse(struct perf_record *record, const struct attrs *attrs, const uint8_t *bytes,
	     struct record_header header)
{
	record->bytes = bytes;
	record->type = (uint16_t)header.type;
	record->misc = header.misc;
	record->size = header.size;
	if (G_UNLIKELY(header.type != PERF_RECORD_SAMPLE))
		return record_parse_other(record, attrs);
	/* Each branch is compiled for its own byte order. */
	return G_UNLIKELY(attrs->big_endian) ? sample_parse(record, attrs, header.size, true)
					     : sample_parse(record, attrs, header.size, false);
}
