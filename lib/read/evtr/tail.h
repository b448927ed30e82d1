/* Reads what follows the arguments of one of our own probes: a marker's text, or a stack. */
#pragma once

#include "lib/trace/event.h"

/* Appends the tail as text. It is a message(). */
void tail_message(const struct event *event, GString *out);
/* Decodes the tail as frames. It is a stack(). */
size_t tail_stack(const struct event *event, struct frame frames[MAX_FRAMES]);
/* Hashes the tail. It is a stack_hash(). */
uint64_t tail_hash(const struct event *event);
