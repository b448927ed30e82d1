#include "lib/read/perfetto/ksyms.h"

static uint64_t
key_of(uint32_t table, uint64_t index)
{
	return (uint64_t)table * MAX_KSYM_INDEX + index;
}

void
ksyms_add(struct ksyms *ksyms, uint32_t *table, struct cursor interned_data)
{
	for (struct cursor symbol; wire_next_of(&interned_data, INTERNED_KERNEL_SYMBOL, &symbol);) {
		const uint64_t index = wire_find(symbol, STRING_INDEX).value;
		const struct cursor text = wire_find_bytes(symbol, STRING_TEXT);
		const name_id name = text.length ? name_intern(text.base, text.length) : 0;

		if (!*table)
			*table = ++ksyms->table_count;
		if (name && index < MAX_KSYM_INDEX)
			idmap_set(&ksyms->names, key_of(*table, index), GUINT_TO_POINTER(name));
	}
}

name_id
ksyms_find(const struct ksyms *ksyms, uint32_t table, uint64_t index)
{
	return GPOINTER_TO_UINT(idmap_get(&ksyms->names, key_of(table, index)));
}

void
ksyms_clear(struct ksyms *ksyms)
{
	idmap_clear(&ksyms->names, NULL);
}
