#include "lib/analysis/aggregate/keys.h"

uint32_t
keys_add(struct keys *keys, uint64_t value)
{
	if (!keys->values)
		keys->values = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_array_append_val(keys->values, value);
	idmap_set(&keys->numbers, value, GUINT_TO_POINTER(keys->values->len));
	return keys->values->len - 1;
}

void
keys_clear(struct keys *keys)
{
	idmap_clear(&keys->numbers, NULL);
	g_clear_pointer(&keys->values, g_array_unref);
}
