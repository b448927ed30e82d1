/* Every way that the kernel, trace-cmd and perf print the events that have a meaning. */
#pragma once

#include "lib/read/text/body.h"

/* A new array, perhaps of none. `system` is set if the event is known to be in one. */
struct form *forms_compile(const char *event, size_t *count, const char **system);
