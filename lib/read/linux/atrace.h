/* Parses the markers that atrace and programs write to ftrace's trace_marker file. */
#pragma once

#include "lib/trace/batch.h"

/*
 * Fills in `mark` of each EVENT_MARK on the batch's `wanted` list, if the scan wants their
 * payloads. It works through the type's message(), and so for every format. Any thread may call it.
 */
void atrace_parse_markers(struct batch *batch);
