/* What a timeline calls threads and interrupts. Each text is interned. */
#pragma once

#include "lib/query/query.h"

/* Returns a thread's id as text. */
const char *thread_id_text(const struct query *query, const struct thread *thread);
/* Returns what interrupt_text() calls an interrupt. */
const char *interrupt_name(const struct interrupt *interrupt);
/* Returns the name of the thread or interrupt that woke a thread; NULL if it is unknown. */
const char *waker_name(const struct query *query, const struct waker *waker);
