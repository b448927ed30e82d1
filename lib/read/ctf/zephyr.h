/*
 * In a child: what Zephyr's events mean. They name a thread by its address, give no CPU, and do not
 * say why a thread is switched out.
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

/* All zeros is the start of a trace. It lasts as long as the child. */
struct zephyr {
	struct idmap threads;
	bool has_ready_events;
	bool is_smp; /* the idle thread of a second CPU has run */
};

/* What an event tells beyond itself. */
struct zephyr_findings {
	task_id idle_thread; /* TASK_NONE unless one has just been recognised */
	/* Why the thread left in the record at an earlier offset; PREV_UNKNOWN if there is no news.
	 */
	enum prev_state leave;
	uint64_t leave_offset;
};

/* Returns what the events of this name are, in any version of Zephyr. */
enum zephyr_event zephyr_event_named(const char *name);
/*
 * Completes an event that has its thread_id in `other` and its name in `other_name`. Its record
 * will be written at `offset`, unless it is of an idle thread.
 */
struct zephyr_findings zephyr_decode(struct zephyr *zephyr, enum zephyr_event what,
				     struct event *event, uint64_t offset);
