/* What a statemap of CPUs or of threads tells the scheduler model. */
#pragma once

#include "lib/read/statemap/contents.h"

/* The tags already have their labels. Sets info->ids_are_addresses. */
struct threads *threads_new(const struct contents *contents, struct trace_info *info);
void threads_free(struct threads *threads);
void threads_rewind(struct threads *threads);

/* CPU_NONE unless the entity is a CPU. */
uint16_t threads_cpu(const struct threads *threads, uint32_t entity);
/* Adds the notes for a state record. Gives the thread that the record is about, or TASK_NONE. */
task_id threads_note(struct threads *threads, struct batch *batch, ticks time, uint32_t entity,
		     uint32_t tag);
