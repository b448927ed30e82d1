/* What an interrupt is called, and a value that stands for it in a key. */
#pragma once

#include "lib/sched/sched.h"

/* Packs an interrupt into a value. A name's id needs fewer than 30 bits. */
static inline uint64_t
interrupt_value(struct interrupt interrupt)
{
	return (uint64_t)(interrupt.name << 2 | interrupt.kind) << 32 | (uint32_t)interrupt.number;
}

/* Unpacks what interrupt_value() made. */
static inline struct interrupt
interrupt_of_value(uint64_t value)
{
	return (struct interrupt){ (name_id)(value >> 34), (int32_t)(uint32_t)value,
				   value >> 32 & 3 };
}

/* Returns "irq", "softirq", "vector" or "timer". */
const char *interrupt_kind_name(enum interrupt_kind kind);
/*
 * Returns a new string such as "irq 25 eth0", "softirq TIMER", "timer hrtimer_wakeup" or just
 * "interrupt". It is not yet safe to print.
 */
char *interrupt_text(struct interrupt interrupt);
