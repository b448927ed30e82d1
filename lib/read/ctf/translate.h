/* Translates libbabeltrace2's events into packed events. This runs in a child. */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "lib/base/idmap.h"
#include "lib/read/ctf/child_output.h"
#include "lib/read/ctf/zephyr.h"
#include "lib/read/linux/task_state.h"
#include "lib/trace/batch.h"

struct translator {
	kind_set payloads;
	bool kernel;	 /* the events may be Linux tracepoints */
	bool from_lttng; /* else from perf, or another tracer */
	bool from_zephyr;
	struct zephyr zephyr;
	int out_fd;	  /* holds the events that came before those in `out` */
	uint64_t flushed; /* where `out` goes in that file */
	struct state_layout states;
	struct idmap decoders; /* by event class */
	GPtrArray *types;      /* the name and the field names of each, as a GStrv */
	struct batch *names;
	name_id last_name;
};

/* Sets up a translator that is zeroed but for `out_fd` and `flushed`. It is never freed. */
void translator_init(struct translator *translator, const bt_trace *trace, kind_set payloads);

/* Appends the packed event and any that it implies. Returns false if there are too many types. */
bool translate(struct translator *translator, const bt_event *event, ticks time, uint16_t cpu,
	       GString *out);
/* Appends an EVENT_LOST. */
void translate_loss(uint64_t count, ticks time, uint16_t cpu, GString *out);
