/*
 * The text in an input, as UTF-8: UTF-16 is converted, what `atrace -z` packed is unpacked, and
 * Chrome's JSON gives its systemTraceEvents.
 */
#pragma once

#include "lib/input/input.h"

struct source;

/* `head` is the input's. With no `input`, the source ends where that does. */
struct source *source_new(struct cursor head, struct input *input);
void source_free(struct source *source);

void source_rewind(struct source *source);
/* Gives at least one byte unless the text has ended. `size` is at least 16. */
size_t source_read(struct source *source, char *into, size_t size);

bool source_is_packed(const struct source *source);
/* Tells whether the input is Chrome's JSON, with or without a text in it. */
bool source_is_json(const struct source *source);
/* Whether the text ended because its packing is damaged or cut short. */
bool source_is_damaged(const struct source *source);
