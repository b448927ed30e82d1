/*
 * Reads the settings that no tracepoint reports in full: each thread's cgroup and allowed CPUs, the
 * cgroups' limits, and without tracepoints priorities too. They are read at the start, and then now
 * and again for the threads that have run. An event is emitted only for what has changed.
 */
#pragma once

#include <sys/types.h>

#include "lib/trace/event.h"

struct thread_settings;

struct thread_settings_options {
	bool has_tracepoints; /* which give priorities, and moves between cgroups */
	void (*emit)(void *self, const struct event *);
	void *self;
};

/* Makes a reader that knows no threads. */
struct thread_settings *thread_settings_new(const struct thread_settings_options *options);
/* Frees it. */
void thread_settings_free(struct thread_settings *all);

/* Reads the settings of a thread that is there at the start. */
void thread_settings_add(struct thread_settings *all, pid_t pid, pid_t tid);
/* Emits what was read of such a thread, unless that has been done. */
void thread_settings_tell(struct thread_settings *all, pid_t tid, ticks time);

/*
 * Tells whether a move between cgroups is in the hierarchy that has the CPU controller. It clears
 * the hierarchy's number in the event, since only that hierarchy's moves are stored.
 */
bool thread_settings_follow_move(const struct thread_settings *all, struct event *move);
/* Returns a thread's priority as it was last read, or PRIORITY_UNKNOWN. */
priority thread_settings_priority(const struct thread_settings *all, task_id task);
/* Takes each event, once it has been stored. */
void thread_settings_take(struct thread_settings *all, const struct event *event);
/* Reads the settings that are due, and emits their changes at this time. */
void thread_settings_refresh(struct thread_settings *all, ticks time);
