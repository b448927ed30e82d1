/* Lists every format that is read. To add one, write a reader and enter it in readers.c. */
#pragma once

#include "lib/trace/reader.h"

extern const struct reader_ops evtr_ops, tracedat_ops, perf_ops, text_ops, ctf_ops, perfetto_ops,
	statemap_ops;

/* Returns the reader for this input, or NULL with an error that says what the input is instead. */
const struct reader_ops *reader_find(const struct input *input, GError **err);
/* Tells whether any reader takes this input. It is a trace_test for input_open(). */
bool reader_exists(const struct input *input, GError **err);
