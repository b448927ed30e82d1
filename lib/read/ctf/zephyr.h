/*
 * Interprets Zephyr's events, in a child. They name a thread by its address, give no CPU, and do
 * not say why a thread is switched out.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/trace/event.h"

enum zephyr_event {
	ZEPHYR_NONE,
	ZEPHYR_SWITCHED_OUT,
	ZEPHYR_SWITCHED_IN,
	ZEPHYR_READY,
	ZEPHYR_PEND,
	ZEPHYR_CREATE,
	ZEPHYR_ABORT,
	ZEPHYR_NAME_SET,
	ZEPHYR_ISR_ENTER,
	ZEPHYR_ISR_EXIT,
};

/* The decoder's state starts zeroed, and is never freed. */
struct zephyr {
	struct idmap threads;
	bool has_ready_events;
	bool is_smp; /* the idle thread of a second CPU has run */
};

/* What can be inferred from an event about threads and about earlier events. */
struct zephyr_inference {
	task_id idle_thread; /* TASK_NONE unless one has just been recognised */
	/* This is the prev_state of the earlier switch at `switch_offset`, or PREV_UNKNOWN. */
	enum prev_state prev_state;
	uint64_t switch_offset;
};

/* Returns what the events of this name are, in any version of Zephyr. */
enum zephyr_event zephyr_event_named(const char *name);
/*
 * Completes an event that has its thread_id in `thread.task` and its name in `thread.comm`. The
 * caller will pack it at `offset`, unless it is of an idle thread.
 */
struct zephyr_inference zephyr_decode(struct zephyr *zephyr, enum zephyr_event what,
				      struct event *event, uint64_t offset);
