/* This module writes text into a page as gzip in base64, which a browser unpacks by itself. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Starts a stream at the end of `out`. */
struct gzip_text *gzip_text_new(GString *out);
/* Packs the text, and empties it. Text that repeats nothing, such as times, packs faster. */
void gzip_text_take(struct gzip_text *stream, GString *text, bool repeats);
/* Ends the stream, and frees it. */
void gzip_text_finish(struct gzip_text *stream);
