/* Derives scheduler events from a statemap of CPUs or of threads. */
#pragma once

#include "lib/read/statemap/contents.h"

/* Works out what each tag and entity stands for. The tags must already have their labels. */
struct threads *threads_new(const struct contents *contents, struct trace_info *info);
/* Frees what threads_new() made. */
void threads_free(struct threads *threads);
/* Starts a scan. */
void threads_rewind(struct threads *threads);

/* Returns an entity's CPU number, or CPU_NONE if it is not a CPU. */
uint16_t threads_cpu(const struct threads *threads, uint32_t entity);
/* Adds the scheduler events for entity `index` taking a tag. Returns its thread, or TASK_NONE. */
task_id threads_add_events(struct threads *threads, struct batch *batch, ticks time, uint32_t index,
			   uint32_t tag);
