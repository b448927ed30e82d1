/*
 * Perfetto writes a small index in place of every `void *`, and starts to count again several
 * times a second. With symbolize_ksyms, packets give the symbols of the latest count, as a table.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/read/perfetto/wire.h"
#include "lib/trace/event.h"

/* A number from here on is an address, not an index. */
#define MAX_KSYM_INDEX 65536

/* The tables start zeroed. */
struct ksyms {
	struct idmap names; /* by table and index */
	uint32_t table_count;
};

/* Adds the symbols in a packet's interned data to a table, or to a new one if *table is 0. */
void ksyms_add(struct ksyms *ksyms, uint32_t *table, struct cursor interned_data);
/* Returns the name at an index below MAX_KSYM_INDEX, or 0 if the table has none. */
name_id ksyms_find(const struct ksyms *ksyms, uint32_t table, uint64_t index);
/* Frees every table. */
void ksyms_clear(struct ksyms *ksyms);
