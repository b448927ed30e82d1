#include "lib/query/trace.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "lib/base/error.h"
#include "lib/base/pipeline.h"
#include "lib/query/event_sort.h"
#include "lib/read/linux/atrace.h"
#include "lib/read/readers.h"
#include "lib/symbols/symbolizer.h"

struct trace {
	struct input *input;
	const struct reader_ops *ops;
	void *reader;
	struct trace_info info;
	struct extsort *sorted; /* once it exists, scans read it instead */
	bool known_in_order;
	unsigned scans;
	struct batch *batches[PIPELINE_MAX_WORKERS];
	GError *damage; /* the first */
	uint64_t damage_count;
};

struct reading_progress reading_progress;

struct slot {
	struct extent extent;
	bool in_order;
	struct extent so_far; /* of this batch and those before it */
	bool refused;
};

struct scanning {
	struct trace *trace;
	const struct scan *scan;
	bool needs_order;
	bool disordered;
	struct extent extent;
	uint64_t damage_count;
	struct slot slots[PIPELINE_MAX_WORKERS];
};

struct trace *
trace_open(const char *path, kind_set payloads, GError **err)
{
	g_autoptr(Trace) trace = g_new0(struct trace, 1);
	struct stat file;

	trace->info.payloads = payloads;
	trace->info.symbolizer =
		symbolizer_new(&trace->info, stat(path, &file) == 0 ? file.st_mtime : time(NULL));
	if ((trace->input = input_open(path, reader_exists, err)) &&
	    (trace->ops = reader_find(trace->input, err)))
		trace->reader = trace->ops->open(trace->input, &trace->info, err);
	if (trace->reader) {
		mappings_seal(&symbolizer_code(trace->info.symbolizer)->mappings);
		return g_steal_pointer(&trace);
	}
	if (trace->input && input_fault(trace->input)) { /* the cause of whatever the reader says */
		g_clear_error(err);
		error_set(err, ERROR_FAILED, "%s", input_fault(trace->input)->message);
	}
	return NULL;
}

void
trace_retire(struct trace *trace)
{
	trace->info.notice = text_intern(trace->info.notice);
	g_clear_pointer(&trace->sorted, extsort_free);
	if (trace->reader)
		trace->ops->close(g_steal_pointer(&trace->reader));
	g_clear_pointer(&trace->info.symbolizer, symbolizer_free);
}

void
trace_close(struct trace *trace)
{
	trace_retire(trace);
	g_clear_pointer(&trace->input, input_close);
	g_clear_error(&trace->damage);
	g_free(trace);
}

const char *
trace_format(const struct trace *trace)
{
	return trace->ops->name;
}

const struct trace_info *
trace_info(const struct trace *trace)
{
	return &trace->info;
}

char *
trace_debug_text(const struct trace *trace)
{
	return g_strdup_printf(
		"read as %s; %" PRIu64 " Hz; %u types of event; %u scans%s; %" PRIu64 " faults",
		trace->ops->name, trace->info.hz, trace->info.type_count, trace->scans,
		trace->sorted ? ", through a sorted copy" : "", trace->damage_count);
}

static bool
read_stage(void *self, unsigned worker)
{
	const struct scanning *scanning = self;
	struct trace *trace = scanning->trace;

	if (!trace->batches[worker])
		trace->batches[worker] = batch_new();

	struct batch *batch = trace->batches[worker];

	batch_reset(batch, scanning->scan->wants);
	return trace->sorted ? event_sort_next(trace->sorted, batch)
			     : trace->ops->next(trace->reader, batch);
}

/* Finds a batch's time range and order, and lists its wanted events without a branch. */
static struct slot
survey_batch(struct batch *batch)
{
	struct event *const end = batch->events + batch->count, **wanted = batch->wanted;
	const struct event *timed = batch->events;
	const kind_set kinds = batch_wanted_kinds(batch);

	while (timed < end && timed->flags & EVENT_TIMELESS)
		timed++;

	ticks first = timed < end ? timed->time : 0, last = first;
	uint8_t is_wanted[EVENT_KIND_COUNT];
	bool is_present[EVENT_KIND_COUNT] = { false }, in_order = true;

	for (unsigned kind = 0; kind < EVENT_KIND_COUNT; kind++)
		is_wanted[kind] = kinds >> kind & 1;
#pragma GCC unroll 4
	for (struct event *event = batch->events; event < end; event++) {
		const uint8_t kind = event->kind;

		*wanted = event;
		is_present[kind] = true;
		wanted += is_wanted[kind];
		if (G_LIKELY(event->time >= last)) {
			last = event->time;
		} else if (!(event->flags & EVENT_TIMELESS)) {
			first = MIN(first, event->time);
			in_order = false;
		}
	}
	batch->kinds = 0;
	for (unsigned kind = 0; kind < EVENT_KIND_COUNT; kind++)
		batch->kinds |= is_present[kind] ? KIND(kind) : 0;
	batch->wanted_count = (size_t)(wanted - batch->wanted);
	return (struct slot){ .extent = { timed < end, first, last }, .in_order = in_order };
}

static bool
needs_settling(const struct trace *trace)
{
	return !trace->sorted && trace->ops->settle;
}

static bool
parse_stage(void *self, unsigned worker)
{
	struct scanning *scanning = self;
	const struct trace *trace = scanning->trace;

	if (!trace->sorted && trace->ops->parse)
		trace->ops->parse(trace->reader, trace->batches[worker]);
	if (!needs_settling(trace))
		scanning->slots[worker] = survey_batch(trace->batches[worker]);
	if (!trace->sorted && trace->ops->fill_in)
		trace->ops->fill_in(trace->reader, trace->batches[worker]);
	if (!needs_settling(trace) && !scanning->scan->final)
		atrace_parse_markers(trace->batches[worker]);
	return true;
}

static void
note_damage(struct scanning *scanning, struct batch *batch)
{
	struct trace *trace = scanning->trace;

	if (!trace->damage)
		trace->damage = g_steal_pointer(&batch->damage);
	scanning->damage_count += batch->damage_count;
	trace->damage_count = MAX(trace->damage_count, scanning->damage_count);
}

static void
extend(struct scanning *scanning, const struct slot *slot)
{
	struct extent *extent = &scanning->extent;

	if (!slot->extent.any)
		return;
	if (!extent->any)
		*extent = (struct extent){ true, slot->extent.first, slot->extent.first };
	scanning->disordered |= !slot->in_order || slot->extent.first < extent->last;
	extent->last = MAX(extent->last, slot->extent.last);
}

static bool
count_stage(void *self, unsigned worker)
{
	struct scanning *scanning = self;
	const struct trace *trace = scanning->trace;
	struct batch *batch = trace->batches[worker];
	struct slot *slot = &scanning->slots[worker];

	if (needs_settling(trace)) {
		trace->ops->settle(trace->reader, batch);
		*slot = survey_batch(batch);
		if (!scanning->scan->final)
			atrace_parse_markers(batch);
	}
	reading_progress.events += batch->count;
	note_damage(scanning, batch);
	extend(scanning, slot);
	slot->so_far = scanning->extent;
	slot->refused = scanning->disordered && scanning->needs_order;
	if (!slot->refused && scanning->scan->count)
		scanning->scan->count(scanning->scan->self, batch, &slot->so_far);
	return !slot->refused;
}

static bool
take_stage(void *self, unsigned worker)
{
	const struct scanning *scanning = self;
	const struct slot *slot = &scanning->slots[worker];

	return !slot->refused &&
	       scanning->scan->take(scanning->scan->self, scanning->trace->batches[worker],
				    &slot->so_far, worker);
}

static bool
format_stage(void *self, unsigned worker)
{
	const struct scanning *scanning = self;

	if (scanning->scan->format)
		scanning->scan->format(scanning->scan->self, scanning->trace->batches[worker],
				       worker);
	return true;
}

static bool
deliver_stage(void *self, unsigned worker)
{
	const struct scanning *scanning = self;

	return scanning->scan->deliver(scanning->scan->self, worker);
}

/* False if the events must be in order, and are not. */
static bool
run_scan(struct trace *trace, const struct scan *scan, bool needs_order)
{
	static const struct pipeline_stage stages[] = {
		{ true, read_stage }, { false, parse_stage },  { true, count_stage },
		{ true, take_stage }, { false, format_stage }, { true, deliver_stage },
	};
	struct scanning scanning = { .trace = trace, .scan = scan, .needs_order = needs_order };

	if (trace->sorted)
		extsort_rewind(trace->sorted);
	else
		trace->ops->rewind(trace->reader);
	trace->scans++;
	reading_progress.events = 0;
	if (scan->start)
		scan->start(scan->self);
	pipeline_run(stages, G_N_ELEMENTS(stages) - (scan->deliver ? 0 : 2), &scanning);
	for (size_t worker = 0; worker < PIPELINE_MAX_WORKERS; worker++)
		g_clear_pointer(&trace->batches[worker], batch_free);
	return !(needs_order && scanning.disordered);
}

static bool
take_into_sort(void *self, struct batch *batch, const struct extent *extent G_GNUC_UNUSED,
	       unsigned worker G_GNUC_UNUSED)
{
	event_sort_add(self, batch);
	return extsort_check(self, NULL);
}

static void
read_for_the_last_time(const struct trace *trace)
{
	if (trace->ops->sequential)
		input_stop_keeping(trace->input);
}

static bool
sort_events(struct trace *trace, GError **err)
{
	struct extsort *sort = event_sort_new();
	const struct scan scan = {
		.wants = { KINDS_ALL, trace->info.payloads },
		.self = sort,
		.take = take_into_sort,
	};

	read_for_the_last_time(trace);
	run_scan(trace, &scan, false);
	trace->sorted = sort;
	extsort_rewind(sort);
	return extsort_check(sort, err);
}

static bool
take_nothing(void *self G_GNUC_UNUSED, struct batch *batch G_GNUC_UNUSED,
	     const struct extent *extent G_GNUC_UNUSED, unsigned worker G_GNUC_UNUSED)
{
	return true;
}

static bool
must_sort_first(struct trace *trace, const struct scan *scan)
{
	static const struct scan check = { .take = take_nothing };

	return !trace->sorted && scan->final && trace->ops->unordered && !trace->known_in_order &&
	       !run_scan(trace, &check, true);
}

bool
trace_scan(struct trace *trace, const struct scan *scan, GError **err)
{
	g_assert(!(scan->wants.payloads & ~trace->info.payloads));
	if (must_sort_first(trace, scan) && !sort_events(trace, err))
		return false;
	if (scan->final && !trace->sorted)
		read_for_the_last_time(trace);
	if (!run_scan(trace, scan, !scan->final)) {
		if (!sort_events(trace, err))
			return false;
		run_scan(trace, scan, false);
	}
	trace->known_in_order = true;
	return true;
}

bool
trace_check(const struct trace *trace, GError **err)
{
	const GError *fault = input_fault(trace->input);

	/* A stream that ends early leaves a record cut short too, which is not the cause. */
	if (fault && trace->damage_count <= 1)
		return fail(err, "%s", fault->message);
	if (trace->damage_count > 1)
		return fail(err, "%s (the first of %" PRIu64 " faults)", trace->damage->message,
			    trace->damage_count + (fault != NULL));
	return !trace->damage || fail(err, "%s", trace->damage->message);
}
