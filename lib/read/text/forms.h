/* Lists every way that the kernel, trace-cmd and perf print the events that bind to a kind. */
#pragma once

#include "lib/read/text/body.h"

/* Returns a new array of an event's forms, which may be empty. It sets *system if that is known. */
struct form *forms_compile(const char *event, size_t *count, const char **system);
