#include "lib/query/listing.h"

#include "lib/base/cache.h"
#include "lib/base/pipeline.h"
#include "lib/query/pass.h"

enum verdict {
	NOT_ASKED,
	ADMITTED,
	REFUSED,
};

struct lap {
	_Alignas(CACHE_LINE) GString *text; /* a cache line for each lane */
	const struct event *events;	    /* that are not in it yet */
	size_t count;
	ticks previous, first;
};

struct lister {
	struct query *query;
	const struct listing *listing;
	bool trusts_task;     /* DragonFly's tool goes by the switches alone, so evtr does too */
	GByteArray *verdicts; /* for each type */
	ticks previous;
	GError *error;
	struct lap laps[PIPELINE_MAX_WORKERS];
};

static void
start(void *self)
{
	const struct lister *lister = self;

	pass_start(lister->query, &(struct observer){ 0 });
}

static bool
admits(struct lister *lister, const struct event_type *type)
{
	while (lister->verdicts->len <= type->index)
		g_byte_array_append(lister->verdicts, &(uint8_t){ NOT_ASKED }, 1);

	uint8_t *verdict = &lister->verdicts->data[type->index];

	if (*verdict == NOT_ASKED)
		*verdict =
			lister->listing->admits(lister->listing->self, type) ? ADMITTED : REFUSED;
	return *verdict == ADMITTED;
}

static inline bool
is_listed(struct lister *lister, const struct event *event)
{
	return event->type && (!lister->listing->admits || admits(lister, event->type)) &&
	       pass_selects_place(lister->query, event) &&
	       pass_selects_thread(lister->query, event);
}

static inline void
attribute(struct event *event, const struct thread *thread)
{
	event->task = thread ? thread->id : TASK_NONE;
	event->pid = thread ? thread->pid : PID_NONE;
	if (thread)
		event->task_name = thread->name;
}

/* Leaves in the batch only the events to list. */
static bool
take(void *self, struct batch *batch, const struct extent *extent, unsigned lane)
{
	struct lister *lister = self;
	struct sched *sched = lister->query->sched;
	ticks earliest = TICKS_MAX;
	size_t kept = 0;

	pass_advance(lister->query, extent);
	/* Nobody asks for the totals, and the model is quickest where nothing is clipped. */
	sched_open_window(sched, (struct range){ 0, TICKS_MAX }, 0);
	sched_begin_batch(sched, batch->count, extent->last);
	lister->laps[lane].previous = lister->previous;
	lister->laps[lane].first = extent->first;
	for (size_t i = 0; i < batch->count; i++) {
		struct event *event = &batch->events[i];
		const struct thread *before = sched_running(sched, event->cpu);

		if (i % SCHED_LOOK_AHEAD == 0)
			sched_expect(sched, batch->wanted + i,
				     MIN(batch->count - i, SCHED_LOOK_AHEAD));
		if (KINDS_SCHEDULER & KIND(event->kind))
			sched_take(sched, event);
		earliest = MIN(earliest, event->time);
		if (!is_listed(lister, event))
			continue;
		if (kept != i)
			batch->events[kept] = *event;
		attribute(&batch->events[kept++],
			  lister->trusts_task ? sched_task_of(sched, event) : before);
	}
	if (kept)
		lister->previous = listing_time(&batch->events[kept - 1]);

	const bool past_window = batch->count && earliest >= lister->query->window.end;

	batch->count = kept;
	if (!pass_within_limits(lister->query, NULL))
		return false;
	/* A window before the first event is an error, whose message needs the last one. */
	return !past_window || !extent->any || lister->query->window.end <= extent->first;
}

static void
format_more(const struct listing *listing, struct lap *lap)
{
	/* Its length changes at every word, and on the heap it may share a cache line with
	 * another's. */
	GString text = *g_string_truncate(lap->text, 0);
	const size_t done = listing->format(listing->self, lap->events, lap->count, lap->previous,
					    lap->first, &text);

	*lap->text = text;
	if (done)
		lap->previous = listing_time(&lap->events[done - 1]);
	lap->events += done;
	lap->count -= done;
}

static void
format(void *self, const struct batch *batch, unsigned lane)
{
	struct lister *lister = self;
	struct lap *lap = &lister->laps[lane];

	if (!lap->text)
		lap->text = g_string_new(NULL);
	lap->events = batch->events;
	lap->count = batch->count;
	format_more(lister->listing, lap);
}

static bool
deliver(void *self, unsigned lane)
{
	struct lister *lister = self;
	struct lap *lap = &lister->laps[lane];

	while (lister->listing->write(lister->listing->self, lap->text, &lister->error)) {
		if (!lap->count)
			return true;
		format_more(lister->listing, lap);
	}
	return false;
}

bool
query_list(struct query *query, const struct listing *listing, GError **err)
{
	g_autoptr(GByteArray) verdicts = g_byte_array_new();
	struct lister lister = {
		.query = query,
		.listing = listing,
		.trusts_task = !trace_info(query->trace)->ids_are_addresses,
		.verdicts = verdicts,
		.previous = TICKS_MAX,
	};
	const struct scan scan = {
		.wants = { KINDS_ALL, KINDS_ALL },
		.final = true,
		.self = &lister,
		.start = start,
		.take = take,
		.format = format,
		.deliver = deliver,
	};
	const bool listed = pass_prepare(query, err) && trace_scan(query->trace, &scan, err) &&
			    pass_within_limits(query, err) &&
			    (lister.error || pass_check_window(query, err));

	for (size_t lane = 0; lane < PIPELINE_MAX_WORKERS; lane++)
		if (lister.laps[lane].text)
			g_string_free(lister.laps[lane].text, TRUE);
	if (!listed)
		g_prefix_error(err, "%s: ", query->path);
	else if (lister.error)
		g_propagate_error(err, lister.error);
	return listed && !lister.error;
}
