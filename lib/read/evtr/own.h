/* Reads the probes that `record` and `export evtr` write. A heading probe starts such a stream. */
#pragma once

#include "lib/read/evtr/probes.h"

/* Tells whether a stream's first probe is our heading. */
bool own_is_heading(const struct event *first);
/* Fills in `info` from the heading. It fails for a later version. */
bool own_read_heading(const struct event *heading, struct trace_info *info, GError **err);

/* Works as probe_type_new() does, for our own probes. One with an unknown verb is EVENT_OTHER. */
struct probe_type *own_type_new(struct trace_info *info, const char *text,
				const struct evtr_strings *strings);
/*
 * Gives every event of a batch its task, which the model checks even in a kind that it does not
 * want.
 */
void own_fill_in_tasks(struct batch *batch);
