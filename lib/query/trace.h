/* An open trace: its events in time order, as many times over as they are needed. */
#pragma once

#include "lib/trace/reader.h"

typedef struct trace Trace;

/* What a scan has met so far. */
struct extent {
	bool any; /* events with a time, that is; without them the rest is 0 */
	ticks first, last;
};

/* One reading of a trace. Its steps are stages of a pipeline: see lib/base/pipeline.h. */
struct scan {
	struct wants wants;
	/* There will be no other scan, and this one cannot start again, as when it prints. */
	bool final;
	void *self;
	/* Called first, and again if the events prove to be out of order and have been sorted. */
	void (*start)(void *self);
	/* Optional: sees the batches in order, while take() may be at an earlier one. */
	void (*count)(void *self, const struct batch *, const struct extent *);
	/* Batches in order. False stops the scan after this one. */
	bool (*take)(void *self, struct batch *, const struct extent *, unsigned worker);
	/* Optional: several format() run at once, then deliver() in order. */
	void (*format)(void *self, const struct batch *, unsigned worker);
	bool (*deliver)(void *self, unsigned worker);
};

/* The progress of the scan under way, in any trace. A signal handler may read it. */
extern struct reading_progress {
	_Atomic uint64_t events;
} reading_progress;

/* Opens a trace. `payloads` holds every kind of event whose payload any scan will want. */
struct trace *trace_open(const char *path, kind_set payloads, GError **err);
/* Frees the trace. */
void trace_close(struct trace *trace);
/* Frees the reader, after the last scan. Of the info, only the numbers and the notice remain. */
void trace_retire(struct trace *trace);

/* Returns the name of the trace's format. */
const char *trace_format(const struct trace *trace);
/* Returns what the trace says of itself. */
const struct trace_info *trace_info(const struct trace *trace);

/* Returns how it has been read so far, for -D. */
char *trace_debug_text(const struct trace *trace);

/* Runs a scan. Damage is no failure here: it gets what can be read, and trace_check() fails. */
bool trace_scan(struct trace *trace, const struct scan *scan, GError **err);
/* Fails, and says where, if any scan met damage. */
bool trace_check(const struct trace *trace, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_close)
