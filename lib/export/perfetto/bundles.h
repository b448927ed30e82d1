/*
 * Gathers each CPU's ftrace events into bundles, and writes those and other packets. Switches and
 * wakings go into compact_sched wherever a reader would infer the rest of them rightly.
 */
#pragma once

#include "lib/export/export.h"
#include "lib/export/perfetto/proto.h"

/* Where and when an event happened. Times must not go back on a CPU. */
struct ftrace_head {
	uint64_t ns;
	int32_t tid;
	uint16_t cpu;
	uint8_t common_flags;
};

struct ftrace_task {
	int32_t tid, prio;
	name_id comm;
};

struct ftrace_switch {
	struct ftrace_task prev, next;
	int64_t prev_state;
};

/* The kernel has no such priority, and so readers take it for unknown. */
#define FTRACE_NO_PRIO 255

typedef struct bundles Bundles;

/* Starts the events of the CPUs that are flagged, of which there is at least one. */
struct bundles *bundles_new(struct export_job *job, const bool cpus[MAX_CPUS],
			    bool never_overwritten);
/* Frees the bundles, and drops what they hold. */
void bundles_free(struct bundles *bundles);

/* Writes a packet that holds one message, and empties that. */
void bundles_write_packet(struct bundles *bundles, uint64_t ns, unsigned key, GString *message);
/* Adds an event, whose type is its number in FtraceEvent, and empties its fields. */
void bundles_add(struct bundles *bundles, struct ftrace_head head, unsigned type, GString *fields);
/* Adds a sched_switch. */
void bundles_add_switch(struct bundles *bundles, struct ftrace_head head,
			const struct ftrace_switch *sw);
/* Adds a sched_waking, or a wake-up of another type with the same fields. */
void bundles_add_wakeup(struct bundles *bundles, struct ftrace_head head, unsigned type,
			struct ftrace_task wakee, int16_t target_cpu);
/* Says that a CPU lost events before its next one. `count` may be 0 or COUNT_UNKNOWN. */
void bundles_add_loss(struct bundles *bundles, uint16_t cpu, uint64_t count);
/* Whether the CPU's last switch brought this thread, and nothing has cast doubt on it since. */
bool bundles_is_running(const struct bundles *bundles, uint16_t cpu, int32_t tid);
/* Says that a reader may not know the CPU's thread, so that the next events name it. */
void bundles_forget_running(struct bundles *bundles, uint16_t cpu);
/* Returns the index that stands for a kernel function in an event. */
uint32_t bundles_intern_symbol(struct bundles *bundles, name_id function);
/* Writes all that is left. */
void bundles_finish(struct bundles *bundles);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundles, bundles_free)
