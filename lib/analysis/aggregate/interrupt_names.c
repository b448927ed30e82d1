#include "lib/analysis/aggregate/interrupt_names.h"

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
