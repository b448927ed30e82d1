/*
 * The writer and the reader share these words for our own probes: see evtr(5). A format is a verb
 * and then key=value pairs, as in "switch_out tid=%u leave=preempted". Traces that users have kept
 * hold these words, so more may be added, but none may ever change.
 */
#pragma once

#include "lib/trace/event.h"

#define HEADING_PREFIX "evtranalyze version="
#define FIRST_VERSION 1
/*
 * This version adds CPUs from 255 up. Only traces that need it use it, so old releases read the
 * rest.
 */
#define HIGH_CPUS_VERSION 2
#define LATEST_VERSION HIGH_CPUS_VERSION
#define ADDRESS_IDS "addresses"
#define NO_CPUS "none" /* the stream itself must declare one */
/* A verb has this before it for EVENT_OUTSIDE, so that a release without that passes it over. */
#define OUTSIDE_PREFIX "outside_"

/* This key says what the bytes after a probe's arguments are. */
#define TAIL_KEY "tail"
#define TAIL_TEXT "text"
#define TAIL_STACK "stack"
/*
 * A stored frame has the string ids of its module and its function, or else of no function and then
 * an address.
 */
#define STORED_KERNEL 0
#define STORED_NO_MODULE UINT32_MAX

/* These members of struct event are stored as arguments, in this order. */
enum member {
	MEMBER_TASK,
	MEMBER_PID,
	MEMBER_TASK_NAME,
	MEMBER_OTHER,
	MEMBER_OTHER_NAME,
	MEMBER_NUMBER,
	MEMBER_TARGET_CPU,
	MEMBER_ORIG_CPU,
	MEMBER_TASK_PRIO, /* these two are stored as the kernel's numbers */
	MEMBER_OTHER_PRIO,
	MEMBER_TIMER_TIME, /* these two take the places of `other` and `other_name` */
	MEMBER_SLACK,
	MEMBER_COUNT
};

/* This says what a verb keeps in `other`. */
enum other_use {
	OTHER_THREAD,
	OTHER_ADDRESS,
	OTHER_COUNT,
	OTHER_RESULT,
};

struct verb {
	const char *name;		/* NULL for a kind that is not stored */
	const char *keys[MEMBER_COUNT]; /* NULL for a member that it does not use */
	enum other_use other;
	bool has_prev_state; /* the format spells out sw.prev_state */
};

extern const struct verb verbs[EVENT_KIND_COUNT];
extern const char *const prev_state_words[PREV_DEAD + 1];
/* The index is the number of the bit in enum event_flags. */
extern const char *const flag_words[9];
