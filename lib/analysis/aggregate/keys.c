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

const char *
interrupt_kind_name(enum interrupt_kind kind)
{
	static const char *const names[] = { "irq", "softirq", "vector", "timer" };

	return names[kind];
}

char *
interrupt_text(struct interrupt interrupt)
{
	const bool soft = interrupt.kind == INTERRUPT_SOFTIRQ;
	const bool numbered = interrupt.number >= 0 && !(soft && interrupt.name);
	GString *text = g_string_new(interrupt.kind == INTERRUPT_IRQ && !numbered
					     ? "interrupt"
					     : interrupt_kind_name(interrupt.kind));

	if (numbered)
		g_string_append_printf(text, " %d", interrupt.number);
	if (interrupt.name)
		g_string_append_printf(text, " %s", name_text(interrupt.name));
	return g_string_free(text, FALSE);
}
