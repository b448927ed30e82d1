#include "lib/base/radix.h"

#include <string.h>

#define DIGIT_BITS 11

static size_t
digit_of(const struct timed *item, unsigned shift)
{
	return item->time >> shift & ((1U << DIGIT_BITS) - 1);
}

void
radix_sort(struct timed *items, size_t count)
{
	g_autofree struct timed *spare = g_new(struct timed, count);
	ticks differing = 0;

	for (size_t i = 0; i < count; i++)
		differing |= items[i].time ^ items[0].time;
	for (unsigned shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
		uint32_t starts[(1U << DIGIT_BITS) + 1] = { 0 };

		for (size_t i = 0; i < count; i++)
			starts[digit_of(&items[i], shift) + 1]++;
		for (size_t digit = 1; digit < G_N_ELEMENTS(starts); digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			spare[starts[digit_of(&items[i], shift)]++] = items[i];
		memcpy(items, spare, count * sizeof(*items));
	}
}
