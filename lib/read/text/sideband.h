/*
 * Reads perf's side-band records, which `perf script` prints for --show-switch-events,
 * --show-task-events and --show-lost-events.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/read/text/types.h"

/* Completes the batch's last event, or removes it. It returns false if the line is broken. */
bool sideband_decode(const struct text_type *type, struct token text, struct batch *batch);
/*
 * In a recording of chosen processes, this hides the other threads that they wake or switch to,
 * since no more is known of those. Pass the batches in order, with `own` empty at first.
 */
void sideband_keep_to_own_threads(struct idmap *own, struct batch *batch);
