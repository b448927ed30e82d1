/* What a timeline calls threads and interrupts. Each text is interned. */
#pragma once

#include "lib/query/query.h"

const char *thread_id_text(const struct query *query, const struct thread *thread);
const char *interrupt_name(const struct interrupt *interrupt);
/* NULL if it is unknown. */
const char *waker_name(const struct query *query, const struct waker *waker);
