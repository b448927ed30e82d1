/* Small numbers for things that need more bits than a ledger's key has. All zeros is empty. */
#pragma once

#include <glib.h>

#include "lib/base/idmap.h"
#include "lib/sched/sched.h"

struct keys {
	struct idmap numbers; /* each plus 1 */
	GArray *values;	      /* of uint64_t */
};

uint32_t keys_add(struct keys *keys, uint64_t value);
void keys_clear(struct keys *keys);

static inline uint32_t
key_of_value(struct keys *keys, uint64_t value)
{
	const uint32_t known = GPOINTER_TO_UINT(idmap_get(&keys->numbers, value));

	return known ? known - 1 : keys_add(keys, value);
}

static inline size_t
keys_count(const struct keys *keys)
{
	return keys->numbers.count;
}

static inline uint64_t
value_of_key(const struct keys *keys, uint32_t key)
{
	return g_array_index(keys->values, uint64_t, key);
}

/* An interrupt as such a value, and back. No name's number has 30 bits. */
static inline uint64_t
interrupt_value(struct interrupt interrupt)
{
	return (uint64_t)(interrupt.name << 2 | interrupt.kind) << 32 | (uint32_t)interrupt.number;
}

static inline struct interrupt
interrupt_of_value(uint64_t value)
{
	return (struct interrupt){ (name_id)(value >> 34), (int32_t)(uint32_t)value,
				   value >> 32 & 3 };
}

/* Returns "irq", "softirq", "vector" or "timer". */
const char *interrupt_kind_name(enum interrupt_kind kind);
/* "irq 25 eth0", "softirq TIMER", "timer hrtimer_wakeup", or just "interrupt"; not yet safe to
 * print. */
char *interrupt_text(struct interrupt interrupt);

typedef struct keys Keys;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Keys, keys_clear)
