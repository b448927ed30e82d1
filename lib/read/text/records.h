/* What `perf script` prints for --show-switch-events, --show-task-events and --show-lost-events. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/read/text/types.h"

/* Completes the batch's last event, or takes it away; false if that is because it is broken. */
bool record_decode(const struct text_type *type, struct token text, struct batch *batch);
/*
 * For a recording of chosen processes, which tells no more of another thread that they wake or
 * hand a CPU to. Takes the batches in order; `own` starts empty.
 */
void records_keep_to_own_threads(struct idmap *own, struct batch *batch);
