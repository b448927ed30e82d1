/* The probes that `record` and `export evtr` write, which a heading probe announces. */
#pragma once

#include "lib/read/evtr/probes.h"

struct own_stream;

/* Whether a stream's first probe makes it one of ours. */
bool own_is_heading(const struct event *first);
/* Fills in `info`, whose strings last as long as the result. NULL for a later version. */
struct own_stream *own_stream_new(const struct event *heading, struct trace_info *info,
				  GError **err);
void own_stream_free(struct own_stream *stream);

/* As probe_type_new(). A probe whose verb is not known is shown, and means nothing. */
struct probe_type *own_type_new(struct trace_info *info, const char *text,
				const struct evtr_strings *strings);
