/*
 * Perfetto knows only whole switches, each with one of Linux's states, and other tracers record
 * less. For those, `export perfetto` writes a plain sched_switch that stands in for what was
 * recorded. Perfetto reads the low 16 bits of prev_state, and the bits above say what it stands
 * for. A thread that was not recorded has a negative tid.
 *
 * Users keep their exports, so none of these numbers may change.
 */
#pragma once

#include "lib/trace/event.h"

/* The tracing_service_version of an export starts with this. */
#define EXPORT_WRITER "evtranalyze "

#define STAND_IN_SHIFT 16

enum stand_in {
	STAND_IN_NONE,
	STAND_IN_SWITCH_OUT,
	STAND_IN_SWITCH_IN,
	STAND_IN_EXEC,	  /* that opens a slice: see EVENT_OWN_THREADS_ONLY */
	STAND_IN_EXIT,	  /* that closes one */
	STAND_IN_ASSUMED, /* the start of a slice that the model infers from the next switch */
	STAND_IN_EVENT = 7,
	/* Either may be added to one of those. */
	STAND_IN_VOLUNTARY = 1 << 3,
	STAND_IN_UNKNOWN_STATE = 1 << 4,
};

/* Turns a decoded sched_switch of an export into the event that it stands for. */
void stand_in_restore(struct event *event);
