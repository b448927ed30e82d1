/* The pass that makes an excerpt. */
#include "lib/export/excerpt/parts.h"

/* An excerpt keeps these, though the model has no use for them. */
#define KINDS_BESIDE_THE_MODEL                                                                     \
	(KINDS_LOCK | KIND(EVENT_COUNTER) | KIND(EVENT_MARK) | KIND(EVENT_CPU_FREQUENCY) |         \
	 KIND(EVENT_TIMER_START) | KIND(EVENT_AFFINITY) | KIND(EVENT_CPU_MAX))

struct event_sink {
	event_func *write;
	void *self;
};

static void
write_events(void *self, const GString *items, unsigned worker G_GNUC_UNUSED)
{
	const struct event_sink sink = *(const struct event_sink *)self;

	for (char *at = items->str, *end = at + items->len; at < end;) {
		struct event *event = (void *)at;

		at += sizeof(*event);
		if (G_UNLIKELY(event->payload)) {
			event->payload = (const uint8_t *)at;
			at += item_size(event_size(event));
		}
		sink.write(sink.self, event);
	}
}

static bool
take_batch(struct pass *pass, struct batch *batch, const struct extent *extent G_GNUC_UNUSED,
	   unsigned worker)
{
	struct excerpt *excerpt = (struct excerpt *)pass;

	excerpt_take_events(excerpt, batch);
	item_queue_stages(excerpt->queue)->end_batch(excerpt->queue, worker);
	return true;
}

static bool
deliver(void *self, unsigned worker)
{
	const struct excerpt *excerpt = self;

	item_queue_stages(excerpt->queue)->deliver(excerpt->queue, worker);
	return true;
}

static void
end_pass(struct pass *pass)
{
	struct excerpt *excerpt = (struct excerpt *)pass;

	if (!excerpt->is_last_state) {
		excerpt_end(excerpt);
		return;
	}
	excerpt_begin(excerpt);
	excerpt->stage = BEFORE; /* so that the spans that are open write nothing */
}

static struct thread_entry *
list_threads(const struct query *query)
{
	struct thread_entry *entries = g_new(struct thread_entry, sched_thread_count(query->sched));

	for (size_t i = 0; i < sched_thread_count(query->sched); i++) {
		const struct thread *thread = sched_thread(query->sched, i);

		entries[i] = (struct thread_entry){ .last_name = thread->last_name,
						    .pid = thread->pid,
						    .last_prio = thread_own_priority(thread),
						    .listed = query_lists_thread(query, thread) };
	}
	return entries;
}

static void
prepare(struct excerpt *excerpt, const struct query *query, struct event_sink *sink)
{
	excerpt->sched = query->sched;
	excerpt->extent = query_extent(query);
	excerpt->queue = item_queue_new((struct item_writer){ sink, .write = write_events });
	excerpt->entries = list_threads(query);
	excerpt->entry_count = sched_thread_count(query->sched);
	excerpt->frequencies = g_new0(struct frequency_entry, MAX_CPUS);
	excerpt->outside = outside_new();
	excerpt->markers = open_markers_new();
	excerpt->payloads = query->info->payloads & EXCERPT_PAYLOADS;
	excerpt->text = g_string_new(NULL);
	for (enum snapshot_word snap = SNAP_EXCERPT; snap < SNAP_NOTHING_KNOWN; snap++)
		excerpt->words[snap] = snapshot_word_name(snap);
}

static void
clear(struct excerpt *excerpt)
{
	item_queue_free(excerpt->queue);
	g_free(excerpt->entries);
	g_free(excerpt->frequencies);
	outside_free(excerpt->outside);
	open_markers_free(excerpt->markers);
	g_string_free(excerpt->text, TRUE);
	idmap_clear(&excerpt->cgroups, NULL);
}

static struct observer
observer_of(struct excerpt *excerpt)
{
	const bool has_stacks = (excerpt->payloads | KIND(EVENT_MARK)) == EXCERPT_PAYLOADS;

	return (struct observer){
		.self = excerpt,
		.types = TYPES_OF_THREADS | TYPES_OF_INTERRUPTS | TYPE(SPAN_IDLE_STATE) |
			 TYPE(SPAN_NO_DATA) | TYPE(SPAN_SYSCALL),
		.kinds = KINDS_BESIDE_THE_MODEL,
		.payloads = excerpt->payloads,
		.needs = NEEDS_WAKERS | NEEDS_THROTTLING | NEEDS_IDLE_STATES | NEEDS_SYSCALLS |
			 (has_stacks ? NEEDS_STACKS | NEEDS_PREEMPTION_STACKS | NEEDS_WAKER_STACKS
				     : 0),
		.on_span = excerpt_take_span,
		.on_batch = excerpt_take_spans,
	};
}

/* The caller sets only the excerpt's selection and options. This function fills in the rest. */
static bool
run_pass(struct query *query, struct excerpt *excerpt, struct event_sink sink, GError **err)
{
	/* Only a whole pass that follows the calls shows which have their exits recorded. */
	if (query->caps->kinds & KINDS_SYSCALL && !query->sched->syscalls.known &&
	    !query_run(query, &(struct observer){ .needs = NEEDS_SYSCALLS }, 1, err))
		return false;
	prepare(excerpt, query, &sink);

	const struct observer observer = observer_of(excerpt);

	excerpt->pass =
		(struct pass){ query, &observer, 1, take_batch, end_pass, .scan.deliver = deliver };
	query->sched->verdicts = excerpt_verdicts(excerpt);

	const bool ran = pass_run(&excerpt->pass, err);

	query->sched->verdicts = (struct verdicts){ 0 };
	item_queue_flush(excerpt->queue);
	clear(excerpt);
	if (!ran)
		g_prefix_error(err, "%s: ", query->path);
	return ran;
}

bool
excerpt_write(struct query *query, event_func *write, void *self, GError **err)
{
	return run_pass(query, &(struct excerpt){ .selection = &query->selection },
			(struct event_sink){ write, self }, err);
}

bool
excerpt_write_last_state(struct query *query, bool (*is_gone)(task_id), event_func *write,
			 void *self, GError **err)
{
	const struct selection after_all = { .window = { TICKS_MAX, TICKS_MAX } };
	struct excerpt excerpt = { .selection = &after_all,
				   .is_last_state = true,
				   .is_gone = is_gone };

	return run_pass(query, &excerpt, (struct event_sink){ write, self }, err);
}
