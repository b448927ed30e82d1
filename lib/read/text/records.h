/* What `perf script` prints for --show-switch-events, --show-task-events and --show-lost-events. */
#pragma once

#include "lib/read/text/types.h"

/* Completes the batch's last event, or takes it away; false if that is because it is broken. */
bool record_decode(const struct text_type *type, struct token text, struct batch *batch);
