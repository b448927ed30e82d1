/* In a child: the library's events as records. */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "lib/base/idmap.h"
#include "lib/read/ctf/handover.h"
#include "lib/read/ctf/zephyr.h"
#include "lib/read/linux/task_state.h"
#include "lib/trace/batch.h"

struct translator {
	kind_set payloads;
	bool kernel;	 /* so its events may have a meaning */
	bool from_lttng; /* else from perf, or another tracer */
	bool from_zephyr;
	struct zephyr zephyr;
	int out_fd;	  /* which has the records that came before those in `out` */
	uint64_t flushed; /* where `out` goes in that file */
	struct state_layout states;
	struct idmap plans; /* by event class */
	GPtrArray *types;   /* the name and the field names of each, as a GStrv */
	struct batch *names;
	name_id last_name;
};

/* The value of a key in the trace's environment, or "". */
const char *trace_text(const bt_trace *trace, const char *key);

/* Fills in a translator that is all zeros but for its file. It lasts as long as the child. */
void translator_init(struct translator *translator, const bt_trace *trace, kind_set payloads);

/* Appends the event's record, and perhaps a note. False if the trace has too many types. */
bool translate(struct translator *translator, const bt_event *event, ticks time, uint16_t cpu,
	       GString *out);
void translate_loss(uint64_t count, ticks time, uint16_t cpu, GString *out);
