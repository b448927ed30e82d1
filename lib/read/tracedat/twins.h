/*
 * An event that is enabled in two instances is recorded in both, a moment apart, and must count
 * once. Filters may keep any event from either, so twins are told by what they say.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/ticks.h"

#define TWINS_REMEMBERED 32

/* The latest events of one CPU. All zeros is none. */
struct twins {
	struct {
		uint64_t digest;
		uint64_t instances; /* a bit for each that has given it */
		ticks time;
	} events[TWINS_REMEMBERED];
	unsigned next;
};

/* Whether another instance has just given this event. If not, it is remembered. */
bool twins_has(struct twins *twins, uint64_t digest, unsigned instance, ticks time);
