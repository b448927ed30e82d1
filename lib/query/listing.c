#include "lib/query/listing.h"

#include "lib/base/cache.h"
#include "lib/base/pipeline.h"
#include "lib/query/pass.h"

enum verdict {
	NOT_ASKED,
	ADMITTED,
	REFUSED,
};

struct slot {
	_Alignas(CACHE_LINE) GString *text; /* a cache line for each worker */
	const struct event *events;	    /* that are not in it yet */
	size_t count;
	ticks previous, first;
};

struct lister {
	struct pass pass;
	const struct listing *listing;
	bool trusts_task;     /* DragonFly's tool goes by the switches alone, so evtr does too */
	GByteArray *verdicts; /* for each type */
	ticks previous;
	GError *error;
	struct slot slots[PIPELINE_MAX_WORKERS];
};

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

static uint32_t
index_of(const struct thread *thread)
{
	return thread ? thread->index : NO_THREAD;
}

static inline bool
is_listed(struct lister *lister, const struct event *event)
{
	const struct query *query = lister->pass.query;

	return event->type && (!lister->listing->admits || admits(lister, event->type)) &&
	       pass_selects_place(query, event) &&
	       (!query->picks_threads ||
		pass_selects_threads(query, event, index_of(sched_task_of(query->sched, event)),
				     index_of(sched_other_of(query->sched, event))));
}

static inline void
attribute(struct event *event, const struct thread *thread)
{
	event->task = thread ? thread->id : TASK_NONE;
	event->pid = thread ? thread->pid : PID_NONE;
	if (thread)
		event->task_name = thread->name;
}

/* Our own traces give a thread's name only once. */
static inline void
name_other(struct sched *sched, struct event *event)
{
	if (event->other_name || !((KIND(EVENT_SWITCH) | KINDS_READYING) & KIND(event->kind)))
		return;

	const struct thread *other = sched_other_of(sched, event);

	event->other_name = other ? other->name : 0;
}

/* Leaves in the batch only the events to list. */
static bool
take(struct pass *pass, struct batch *batch, const struct extent *extent, unsigned worker)
{
	struct lister *lister = (struct lister *)pass;
	struct sched *sched = pass->query->sched;
	ticks earliest = TICKS_MAX;
	size_t kept = 0;

	lister->slots[worker].previous = lister->previous;
	lister->slots[worker].first = extent->first;
	for (size_t i = 0; i < batch->count; i++) {
		struct event *event = &batch->events[i];
		const struct thread *before = sched_running(sched, event->cpu);

		sched_take_one(sched, batch, i);
		earliest = MIN(earliest, event->time);
		if (!is_listed(lister, event))
			continue;
		if (lister->trusts_task)
			name_other(sched, event);
		if (kept != i)
			batch->events[kept] = *event;
		attribute(&batch->events[kept++],
			  lister->trusts_task ? sched_task_of(sched, event) : before);
	}
	if (kept)
		lister->previous = listing_time(&batch->events[kept - 1]);

	const bool past_window = batch->count && earliest >= pass->query->bounds.end;

	batch->count = kept;

	/* A window before the first event is an error, whose message needs the last one. */
	return !past_window || !extent->any || pass->query->bounds.end <= extent->first;
}

static void
format_more(const struct listing *listing, struct slot *slot)
{
	/*
	 * Its length changes at every word, and on the heap it may share a cache line with
	 * another's.
	 */
	GString text = *g_string_truncate(slot->text, 0);
	const size_t done = listing->format(listing->self, slot->events, slot->count,
					    slot->previous, slot->first, &text);

	*slot->text = text;
	if (done)
		slot->previous = listing_time(&slot->events[done - 1]);
	slot->events += done;
	slot->count -= done;
}

static void
format(void *self, const struct batch *batch, unsigned worker)
{
	struct lister *lister = self;
	struct slot *slot = &lister->slots[worker];

	if (!slot->text)
		slot->text = g_string_new(NULL);
	slot->events = batch->events;
	slot->count = batch->count;
	format_more(lister->listing, slot);
}

static bool
deliver(void *self, unsigned worker)
{
	struct lister *lister = self;
	struct slot *slot = &lister->slots[worker];

	while (lister->listing->write(lister->listing->self, slot->text, &lister->error)) {
		if (!slot->count)
			return true;
		format_more(lister->listing, slot);
	}
	return false;
}

bool
query_list(struct query *query, const struct listing *listing, GError **err)
{
	g_autoptr(GByteArray) verdicts = g_byte_array_new();
	const struct observer everything = { .kinds = KINDS_ALL, .payloads = KINDS_ALL };
	struct lister lister = {
		.pass = { query, &everything, 1, take,
			  .scan = { .final = true, .format = format, .deliver = deliver } },
		.listing = listing,
		.trusts_task = !query->info->events_lack_task,
		.verdicts = verdicts,
		.previous = TICKS_MAX,
	};
	const bool listed = pass_prepare(query, err) && pass_run(&lister.pass, err) &&
			    (lister.error || pass_check_window(query, err));

	for (size_t worker = 0; worker < PIPELINE_MAX_WORKERS; worker++)
		if (lister.slots[worker].text)
			g_string_free(lister.slots[worker].text, TRUE);
	if (!listed)
		g_prefix_error(err, "%s: ", query->path);
	else if (lister.error)
		g_propagate_error(err, lister.error);
	return listed && !lister.error;
}
