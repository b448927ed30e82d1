/*
 * A child writes this to a scratch file for its parent: sorted runs of packed events, then a footer
 * that lists what they refer to, and then the footer's size in eight bytes.
 */
#pragma once

#include "lib/trace/event.h"

/* A struct event in fewer bytes. Its payload follows it, if that is wanted. */
struct __attribute__((packed)) packed_event {
	ticks time;
	uint64_t other;
	uint32_t task; /* UINT32_MAX for TASK_NONE */
	int32_t pid;   /* in an EVENT_STATEDUMP, the CPU that the thread is queued on */
	/* or sw.prev_state, in a kind that has nothing else there */
	int32_t number;
	name_id task_name, other_name; /* as the child interned them */
	uint16_t type;		       /* counts from 1 in the footer; 0 means no type */
	uint16_t cpu;
	uint16_t payload_size;
	uint8_t kind, flags;
};

/* Tells whether a packed event of this kind keeps sw.prev_state in its `number`. */
static inline bool
packs_prev_state(enum event_kind kind)
{
	return kind == EVENT_SWITCH_OUT || kind == EVENT_SWITCH_IN || kind == EVENT_STATEDUMP;
}

#define MAX_PAYLOAD UINT16_MAX

/* Zephyr's traces have no environment, so the child gives them this tracer_name, and "smp". */
#define ZEPHYR_TRACER "zephyr"

struct run_header {
	uint64_t begin, end; /* in the scratch file */
	ticks opened;	     /* when the stream's first packet began; 0 in its later runs */
	ticks first, last;   /* of its events, if it has any */
	uint32_t range;	     /* the index of the job's range in which the stream starts */
	uint32_t cpu;
	uint64_t ends_in_damage; /* its stream could be read no further */
};

/*
 * The footer is a GVariant. It holds the clock's frequency; the count of events lost from user
 * space; the environment, as alternating keys and values; the text of each name from 1 on; each
 * type, as its name and then its field names; and the run headers.
 */
#define FOOTER_FORMAT "(tt^aay^aay@aaay@ay)"
#define FOOTER_BORROWED "(tt^a&ay^a&ay@aaay@ay)"
#define FOOTER_TYPE "(ttaayaayaaayay)"
