/* Every format that is read. A new one is a reader, and an entry in the table of readers.c. */
#pragma once

#include "lib/trace/reader.h"

extern const struct reader_ops evtr_ops, tracedat_ops, perf_ops, text_ops, ctf_ops, perfetto_ops,
	statemap_ops;
