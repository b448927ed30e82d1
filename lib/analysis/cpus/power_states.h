/*
 * Follows each CPU's frequency and idle state. A value is known from the event that sets it until
 * the next, or until events are lost or the CPU goes offline. Suspended time is left out.
 */
#pragma once

#include "lib/query/query.h"

#define KINDS_HOTPLUG (KIND(EVENT_CPU_OFFLINE) | KIND(EVENT_CPU_ONLINE))

enum power_kind {
	POWER_FREQUENCY,
	POWER_IDLE,
	POWER_KINDS
};

/* A time for which a selected CPU kept one value. */
struct power_span {
	struct range whole, seen; /* the second is the part in the window, and is not empty */
	enum power_kind kind;
	uint32_t value; /* kHz, or the idle state's number */
	uint16_t cpu;
};

/* The caller sets the first three members, and zeroes the rest. */
struct power_states {
	const struct query *query;
	void (*on_span)(void *self, const struct power_span *);
	void *self;
	GArray *cpus;
};

/* Takes any event, selected or not. It needs KINDS_HOTPLUG besides those that set values. */
void power_states_take(struct power_states *states, const struct event *event);
/* Takes a SPAN_BUSY. One that began in an idle state shows that the end of that was lost. */
void power_states_take_slice(struct power_states *states, const struct span *slice);
/* Gives out the spans that the trace ends in. */
void power_states_finish(struct power_states *states);
/* Forgets all values, and frees their memory. */
void power_states_clear(struct power_states *states);
