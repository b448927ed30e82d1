/* What a diagnosis says whether or not it has findings: what held threads up, and which most. */
#include "lib/analysis/findings/evidence.h"

static int
compare_causes(const void *left, const void *right)
{
	const struct cause_time *a = left, *b = right;

	return a->time != b->time ? (a->time < b->time) - (a->time > b->time)
				  : strcmp(name_text(a->cause), name_text(b->cause));
}

static bool
waited_long(const struct evidence *evidence, ticks longest_wait, ticks all_waits)
{
	return lasts(evidence, longest_wait, HEALTHY_ENOUGH) ||
	       (lasts(evidence, longest_wait, HEALTHY_MILLISECONDS) &&
		is_notable(evidence, longest_wait, HEALTHY_PART)) ||
	       (lasts(evidence, all_waits, HEALTHY_MILLISECONDS) &&
		is_notable(evidence, all_waits, HEALTHY_TOTAL_PART));
}

/* Returns the time for which a thread was blocked, if that is too long to be healthy; or else 0. */
static ticks
long_blocked_time(const struct evidence *evidence, const struct thread *thread)
{
	const struct blocked_sleeps *sleeps = idmap_get(&evidence->blocked, thread->index);

	return sleeps && lasts(evidence, sleeps->time, BLOCKED_MILLISECONDS) &&
			       (is_notable(evidence, sleeps->time, HEALTHY_TOTAL_PART) ||
				lasts(evidence, range_length(sleeps->long_ones.worst),
				      HEALTHY_ENOUGH))
		       ? sleeps->time
		       : 0;
}

struct long_delay {
	const struct thread *thread;
	const char *words;
	ticks time;
};

static void
keep_longer(struct long_delay *longest, struct long_delay delay)
{
	if (delay.time > longest->time)
		*longest = delay;
}

static char *
delay_text(const struct query *query, struct long_delay delay)
{
	GString *text = g_string_new(NULL);

	append_thread(text, query, delay.thread);
	append_duration(g_string_append(text, delay.words), delay.time, query->hz);
	return g_string_free(g_string_append(text, " in all"), FALSE);
}

static void
add_cause(struct diagnosis *diagnosis, name_id cause, ticks time)
{
	if (time)
		g_array_append_vals(diagnosis->held_up, &(struct cause_time){ cause, time }, 1);
}

/* The kernel's own locks are among the causes of blocked sleeps. */
static ticks
time_on_futexes(const struct evidence *evidence, const GPtrArray *locks, struct long_delay *longest)
{
	ticks time = 0;

	for (guint i = 0; i < locks->len; i++) {
		const struct lock_usage *lock = locks->pdata[i];

		if (!is_programs_futex(evidence, lock))
			continue;
		time += lock->total;
		if (lasts(evidence, range_length(lock->longest), BLOCKED_MILLISECONDS) &&
		    is_notable(evidence, lock->waiters.weights[0], HEALTHY_TOTAL_PART))
			keep_longer(longest, (struct long_delay){ lock->waiters.threads[0],
								  " waited for a lock for ",
								  lock->waiters.weights[0] });
	}
	return time;
}

void
verdict_sum_up(struct evidence *evidence, const GPtrArray *locks)
{
	const struct query *query = evidence->run.query;
	struct diagnosis *diagnosis = &evidence->diagnosis;
	struct long_delay longest = { 0 };
	ticks waiting = 0;

	for (size_t i = 0; i < sched_thread_count(query->sched); i++) {
		const struct thread *thread = sched_thread(query->sched, i);
		const struct thread_totals *totals = query_thread_totals(query, thread);
		const ticks waited = totals->time[STATE_RUNNABLE] + totals->open_wait;

		if (!is_program(evidence, thread))
			continue;
		diagnosis->has_programs = true;
		waiting += waited;
		if (waited_long(evidence, MAX(totals->wait_max, totals->unfinished_wait), waited))
			keep_longer(&longest, (struct long_delay){ thread, " waited for a CPU for ",
								   waited });
		keep_longer(&longest, (struct long_delay){ thread, " was blocked for ",
							   long_blocked_time(evidence, thread) });
	}
	add_cause(diagnosis, name_for("waiting for a CPU"), waiting);
	add_cause(diagnosis, name_for("futex locks"), time_on_futexes(evidence, locks, &longest));
	for (size_t i = 0; i < evidence->blocked_times.capacity; i++) {
		const struct idmap_slot *slot = &evidence->blocked_times.slots[i];

		if (slot->value)
			add_cause(diagnosis, (name_id)slot->key, *(const ticks *)slot->value);
	}
	g_array_sort(diagnosis->held_up, compare_causes);
	diagnosis->unexplained = longest.thread ? delay_text(query, longest) : NULL;
}

struct wait_search {
	const struct evidence *evidence;
	/* The worst so far: of any thread, and of a program's. */
	struct path_subject of_any, of_program;
};

static void
search_waits(void *self, const struct span_batch *batch)
{
	struct wait_search *search = self;
	const struct query *query = search->evidence->run.query;
	const struct range window = query_window(query);

	for (const struct raw_span *span = batch->spans; span < batch->spans + batch->count;
	     span++) {
		const struct range seen = range_clip(span->whole, window);

		if (range_length(seen) * (span->type == STATE_RUNNABLE) <=
		    range_length(search->of_program.range))
			continue;

		const struct path_subject wait = { sched_thread(query->sched, span->thread), seen,
						   false };

		if (range_length(seen) > range_length(search->of_any.range))
			search->of_any = wait;
		if (is_program(search->evidence, wait.thread))
			search->of_program = wait;
	}
}

bool
diagnosis_worst_wait(struct analysis_run *run, struct path_subject *subject, GError **err)
{
	struct wait_search search = { .evidence = (const struct evidence *)run };
	const bool read = read_spans(search.evidence, query_window(run->query),
				     TYPE(STATE_RUNNABLE), search_waits, &search, err);

	*subject = search.of_program.thread ? search.of_program : search.of_any;
	return read;
}
