/*
 * A source gives an input's text as UTF-8. It converts UTF-16, decompresses the output of `atrace
 * -z`, and extracts systemTraceEvents from Chrome's JSON.
 */
#pragma once

#include "lib/input/input.h"

struct source;

/* Makes a source from an input and its head. If `input` is NULL, the source ends with the head. */
struct source *source_new(struct cursor head, struct input *input);
/* Frees the source. */
void source_free(struct source *source);

/* Goes back to the start of the text. */
void source_rewind(struct source *source);
/* Reads at least one byte, unless the text has ended. `size` must be at least 16. */
size_t source_read(struct source *source, char *into, size_t size);

/* Tells whether the text is compressed, as by `atrace -z`. */
bool source_is_packed(const struct source *source);
/* Tells whether the input is Chrome's JSON, with or without a text in it. */
bool source_is_json(const struct source *source);
/* Tells whether the text ended because its encoding is damaged or truncated. */
bool source_is_damaged(const struct source *source);
