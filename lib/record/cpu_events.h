/*
 * Opens CPU-wide events, which watch every thread on a CPU.
 *
 * A thread's events can be opened on a CPU that is offline, and last through hotplug. These cannot:
 * the kernel ends them without a record when their CPU goes offline, as most do in a suspend. So
 * each CPU is checked in every round, and what may have been missed since the last one is a gap.
 */
#pragma once

#include "lib/record/cpu_rings.h"
#include "lib/trace/event.h"

struct cpu_events;

/* Makes a set with no events, which will write to these rings. */
struct cpu_events *cpu_events_new(const struct cpu_rings *rings, bool whole_machine);
/* Closes the events. */
void cpu_events_free(struct cpu_events *all);

/* Adds an event to those that cpu_events_open() opens. */
void cpu_events_add(struct cpu_events *all, const struct perf_event_attr *attr);
/*
 * Opens the events on each CPU that is online. It sets `start` to when all are open; the other CPUs
 * are offline from then.
 */
bool cpu_events_open(struct cpu_events *all, ticks *start, GError **err);
/* Follows CPU hotplug, and returns whether records may have been missed since the last call. */
bool cpu_events_check(struct cpu_events *all);
/* Tells whether the CPU's other records may be missing around one of this time. */
bool cpu_events_missed(const struct cpu_events *all, uint16_t cpu, ticks time);

/* Returns the earliest pending gap or hotplug event, or NULL. */
const struct event *cpu_events_peek(const struct cpu_events *all);
/* Removes the event that cpu_events_peek() returned. */
void cpu_events_pop(struct cpu_events *all);
