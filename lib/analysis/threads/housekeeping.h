/* The threads that a user did not record the trace for. */
#pragma once

#include "lib/sched/sched.h"

/*
 * Whether a thread is the kernel's or a recorder's. A trace shows that only by its name or parent.
 */
bool is_housekeeping(const struct thread *thread);
/* Whether a name is such a thread's. */
bool is_housekeeping_name(const char *name);
