/*
 * In a long trace nearly every slice and span is far too short to see, and matters only as part of
 * a sum. An observer can have these in bulk, which is several times quicker than one by one: they
 * come late, in no order between kinds, and say no more than is here. Each is all seen, and counts.
 */
#pragma once

#include "lib/trace/event.h"

#define MAX_BRIEFS 256 /* at a time */

#define BRIEF_LENGTH_BITS 27
#define BRIEF_STATE_BITS 3
#define BRIEF_CPU_BITS 13
#define BRIEF_THREAD_BITS 21

_Static_assert(MAX_CPUS <= 1 << BRIEF_CPU_BITS, "a brief can tell of any CPU");

enum brief_kind {
	BRIEF_SLICE,	 /* stands for its thread's running span too, asked for or not */
	BRIEF_SPAN,	 /* has no CPU */
	BRIEF_IN_KERNEL, /* has no CPU, and its state is 0 */
	BRIEF_INTERRUPT, /* has no thread, and its state is whether it is soft */
	BRIEF_KINDS
};

struct brief {
	ticks begin;
	uint64_t packed; /* from the lowest bits: length, state, CPU, and the thread's index */
};

static inline struct brief
brief_of(struct range range, uint32_t thread, uint16_t cpu, unsigned state)
{
	const uint64_t above =
		((uint64_t)thread << BRIEF_CPU_BITS | cpu) << BRIEF_STATE_BITS | state;

	return (struct brief){ range.begin, above << BRIEF_LENGTH_BITS | range_length(range) };
}

static inline struct range
brief_range(struct brief brief)
{
	return (struct range){ brief.begin,
			       brief.begin + brief.packed % (1U << BRIEF_LENGTH_BITS) };
}

static inline unsigned
brief_state(struct brief brief)
{
	return (brief.packed >> BRIEF_LENGTH_BITS) % (1U << BRIEF_STATE_BITS);
}

static inline uint16_t
brief_cpu(struct brief brief)
{
	return (brief.packed >> (BRIEF_LENGTH_BITS + BRIEF_STATE_BITS)) % (1U << BRIEF_CPU_BITS);
}

static inline uint32_t
brief_thread(struct brief brief)
{
	return (uint32_t)(brief.packed >> (64 - BRIEF_THREAD_BITS));
}
