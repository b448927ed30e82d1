/*
 * The generic kernel events, which kernels without ftrace write. Each gives the new state or name
 * of one thread, so whether it is a switch or a wake-up depends on the state before it.
 */
#pragma once

#include "lib/base/extsort.h"
#include "lib/base/idmap.h"
#include "lib/read/perfetto/packets.h"
#include "lib/trace/reader.h"

/* This starts zeroed. */
struct task_states {
	struct extsort *sort; /* NULL if there are none */
	ticks whole_from;     /* earlier states are shown, but are too few to mean anything */
	bool has_idle;	      /* the idle threads are known, so the events account for whole CPUs */
	struct event_type state_type, rename_type;

	/* The rest belongs to one scan. */
	ticks next_time;      /* TICKS_MAX at the end */
	struct idmap threads; /* by tid */
	struct idmap running; /* the same threads, by the CPU that each last ran on */
};

/* Keeps the event of a packet, which may come in any order. It returns false if that is damaged. */
bool task_states_add(struct task_states *states, const struct packet *packet,
		     struct cursor message);
/* Records that events of any CPU may be missing before this time; `count` is as in EVENT_LOST. */
void task_states_add_loss(struct task_states *states, ticks time, uint64_t count);
/* Declares the types of the events, after the last has been added. */
void task_states_seal(struct task_states *states, struct trace_info *info);
/* Frees all that the states hold. */
void task_states_clear(struct task_states *states);

/* Starts a scan. */
void task_states_rewind(struct task_states *states);
/* Adds the events whose time is states->next_time to the batch. */
void task_states_next(struct task_states *states, struct batch *batch);
