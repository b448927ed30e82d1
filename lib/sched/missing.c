/*
 * The evidence that events are missing, and what follows from it. These are rules 3 and 4.
 *
 * A loss that the trace marks, or a break in a CPU's chain of switches, says where the gap is. A
 * contradiction says only that something is missing, as when a thread is woken twice and does not
 * run between:
 *
 *	CPU 0   wakes alpha ............................ wakes alpha
 *	CPU 1               (alpha runs and sleeps here, unrecorded)
 *
 * Other waits may then be just as false with nothing to contradict them, so a trace with such a
 * contradiction is partial. The next pass trusts each CPU only from its first switch to its last
 * event, less the slices that the contradictions point to.
 */
#include "lib/sched/states.h"

/* With more broken switches than one in this many, and no loss to blame, the trace was filtered. */
#define FILTERED_ONE_IN 100
/* These prove all that more would. */
#define MAX_CONTRADICTIONS 65536
/* A recorder starts and stops its events and CPUs one by one, in at most this part of a trace. */
#define EDGE_DIVISOR 50
/* It may stall meanwhile, so one CPU may end up to this part of the trace before the others. */
#define STOPPED_DIVISOR 10
#define SWITCHES_THAT_SET_A_PACE 20

struct contradiction {
	struct range range;   /* in which events are missing */
	struct range suspect; /* the slice that most likely hides them; may be empty */
	uint16_t cpu;	      /* of that slice */
};

static bool
is_gathering(const struct sched *sched)
{
	return !sched->informed && weighs_evidence(sched);
}

G_GNUC_NO_INLINE void
missing_note_gap(struct sched *sched, struct range gap, bool marked)
{
	if (is_gathering(sched))
		gaps_add(&sched->found.gaps, gap);
	if (is_gathering(sched) && marked)
		gaps_add(&sched->found.losses, gap);
}

void
missing_note_break(struct sched *sched, const struct cpu *cpu, struct thread *leaving,
		   struct thread *coming, ticks now)
{
	sched->counting.broken_switches++;
	missing_note_gap(sched, (struct range){ cpu->since, now }, false);
	cpu->came->evidence.broken = true;
	if (leaving)
		leaving->evidence.broken = true;
	if (coming)
		coming->evidence.came_at_break++;
}

G_GNUC_NO_INLINE void
missing_note_contradiction(struct sched *sched, const struct thread *thread, ticks now)
{
	const struct thread_progress *progress = &thread->progress;
	const bool queued = thread_is_queued(thread);
	struct contradiction found = {
		.range = { queued ? thread_queued_since(thread) : progress->since, now },
		.cpu = queued ? progress->runqueue : progress->cpu,
	};

	if (!is_gathering(sched) || thread->idle)
		return;
	/* If the CPU has switched for most of that time, the thread ran on some other one. */
	if (found.cpu != CPU_NONE && (queued || progress->state == STATE_RUNNING) &&
	    sched->cpus[found.cpu].since <= now - range_length(found.range) / 2)
		found.suspect =
			(struct range){ MAX(sched->cpus[found.cpu].since, found.range.begin), now };
	if (!sched->found.contradictions)
		sched->found.contradictions = g_array_new(FALSE, FALSE, sizeof(found));
	if (sched->found.contradictions->len < MAX_CONTRADICTIONS ||
	    (range_length(found.suspect) > sched->source.millisecond &&
	     sched->found.contradictions->len < 4 * MAX_CONTRADICTIONS))
		g_array_append_val(sched->found.contradictions, found);
}

G_GNUC_NO_INLINE void
missing_contradict(struct sched *sched, struct thread *thread, ticks now)
{
	missing_note_contradiction(sched, thread, now);
	thread_doubt(sched, thread);
}

/* Some events fire between a switch and the next thread's start, and a guest may stall there. */
static bool
is_still_leaving(const struct sched *sched, const struct thread *thread, const struct event *event)
{
	return thread->progress.cpu == event->cpu &&
	       event->time - sched->cpus[event->cpu].since < 200 * sched->source.millisecond;
}

G_GNUC_NO_INLINE void
missing_check_context(struct sched *sched, const struct event *event)
{
	struct thread *thread = idmap_get(&sched->lives, event->task);

	/* Until a CPU's first switch, a thread that was woken may be running there. */
	if (!thread || thread->idle || thread->died || !thread->progress.seen ||
	    thread->progress.state == STATE_UNKNOWN || thread_runs_on(thread, event->cpu) ||
	    thread_runs_on(thread, CPU_NONE) || !weighs_evidence(sched))
		return;
	if (!(KIND(event->kind) & (KINDS_READYING | KINDS_SYSCALL | KIND(EVENT_MARK))) &&
	    (!event->type || is_still_leaving(sched, thread, event)))
		return;
	if (sched->cpus[event->cpu].switched)
		missing_note_contradiction(sched, thread, event->time);
	thread_doubt_aloud(sched, thread);
	cpu_doubt_aloud(sched, event->cpu);
}

/* Each CPU's idle thread has a name of its own. */
void
missing_note_running(struct sched *sched, const struct event *event, bool comes)
{
	struct findings *found = &sched->found;
	const uint64_t key = event->task == TASK_IDLE ? ~(uint64_t)event->task_name : event->task;

	if (!is_gathering(sched) || event->task == TASK_NONE)
		return;

	ticks *since = idmap_get(&found->running, key);

	if (!since)
		idmap_set(&found->running, key, since = g_new0(ticks, 1));
	found->running_count += (size_t)comes - (*since != 0);
	found->most_running = MAX(found->most_running, found->running_count);
	*since = comes ? event->time + 1 : 0;
}

/* Without CPU numbers, a loss may have begun at the last switch of any CPU. */
static ticks
earliest_unplaced_switch(struct sched *sched, ticks now)
{
	struct findings *found = &sched->found;
	ticks earliest = found->running_count < found->most_running ? found->last_loss : now;

	for (size_t i = 0; i < found->running.capacity; i++) {
		const ticks *since = found->running.slots[i].value;

		if (since && *since)
			earliest = MIN(earliest, *since - 1);
	}
	idmap_clear(&found->running, g_free);
	found->running_count = 0;
	found->last_loss = now;
	return MAX(earliest, sched->first);
}

static void
count_loss(struct sched *sched, const struct event *event)
{
	const bool counted = event->count != COUNT_UNKNOWN;

	if (!event->count || !range_holds(sched->window, MAX(event->time, sched->first)) ||
	    (event->cpu != CPU_NONE && !cpu_is_selected(sched, event->cpu)))
		return;
	sched->counting.losses++;
	sched->counting.uncounted_losses += !counted;
	sched->counting.lost_events += counted ? event->count : 1;
}

void
take_loss(struct sched *sched, const struct event *event)
{
	count_loss(sched, event);
	if (event->cpu == CPU_NONE) {
		const ticks begin = earliest_unplaced_switch(sched, event->time);

		missing_note_gap(sched,
				 (struct range){ MIN(begin, sched->latest_switch), event->time },
				 true);
		/* An excerpt states its source's gaps, but not the damage that it has had since. */
		if (!sched->informed && sched->stated.is_excerpt && !event->type)
			gaps_add(&sched->found.losses,
				 (struct range){ sched->latest_switch, event->time });
		for (size_t i = 0; i < sched->cpu_count; i++) {
			sched->cpus[i].lost = sched->cpus[i].switched;
			sched->cpus[i].depth = 0;
		}
		return;
	}

	struct cpu *cpu = &sched->cpus[event->cpu];

	cpu->lost = cpu->switched;
	cpu->depth = 0;
	if (!cpu->switched) /* its buffer was overwritten, and begins only here */
		missing_note_gap(
			sched, (struct range){ MAX(sched->first, cpu->online_since), event->time },
			true);
}

static bool
seems_followed(const struct filter_evidence *evidence)
{
	return !evidence->broken && (evidence->met_idle || evidence->came_at_break);
}

/*
 * A filter by pid keeps every switch of its threads and no other. So a thread that it follows is
 * never broken, and is the one that comes at each break; any other never meets an idle thread.
 */
static bool
is_filtered_by_pid(const struct sched *sched)
{
	uint64_t breaks_explained = 0, broken = 0, broken_by_idle = 0, followed_switches = 0;

	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread *thread = sched_thread(sched, i);

		if (thread->idle)
			continue;
		breaks_explained += thread->evidence.broken ? 0 : thread->evidence.came_at_break;
		followed_switches +=
			seems_followed(&thread->evidence) ? thread->evidence.switches : 0;
		broken += thread->evidence.broken;
		broken_by_idle += thread->evidence.broken && thread->evidence.met_idle;
	}
	return breaks_explained > (sched->facts.filtered ? 0 : 2) &&
	       10 * followed_switches >= 9 * sched->facts.switches &&
	       10 * breaks_explained >= 9 * sched->facts.broken_switches &&
	       10 * broken_by_idle <= broken;
}

static void
mark_filtered_out(struct sched *sched)
{
	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		struct thread *thread = sched_thread(sched, i);

		thread->filtered_out = !thread->idle && !seems_followed(&thread->evidence);
	}
}

static bool
proves_partial(const struct sched *sched, struct range range, ticks last)
{
	const ticks edge = (last - sched->first) / EDGE_DIVISOR;

	return range.end > sched->first + edge && range.begin < last - edge &&
	       !gaps_overlap(&sched->found.gaps, range);
}

static const struct contradiction *
contradiction_at(const struct sched *sched, size_t index)
{
	const GArray *all = sched->found.contradictions;

	return all && index < all->len ? &g_array_index(all, struct contradiction, index) : NULL;
}

/* Whether it shows only that its CPU's recording had ended. */
static bool
follows_last_event(const struct sched *sched, const struct contradiction *found)
{
	return range_length(found->suspect) &&
	       sched->cpus[found->cpu].last_event < found->range.end;
}

/* A CPU that has threads queued does not fall silent for long, unless its recording ends. */
static bool
falls_silent(const struct sched *sched, const struct thread *queued, ticks last)
{
	const struct cpu *cpu = &sched->cpus[queued->progress.runqueue];
	const ticks since = MAX(MAX(cpu->last_event, cpu->last_seen), thread_queued_since(queued));

	/* An idle one runs a thread at once when that is woken there. */
	if (queued->progress.wake != WAKE_NONE && queued->progress.runqueue_known && cpu->came &&
	    cpu->came->idle && since == thread_queued_since(queued))
		return last - since > sched->source.millisecond;
	return cpu->all_switches >= SWITCHES_THAT_SET_A_PACE &&
	       last - since > MAX((last - sched->first) / STOPPED_DIVISOR,
				  100 * sched->source.millisecond);
}

void
missing_find_stopped_cpus(struct sched *sched, ticks last)
{
	const struct contradiction *found;

	for (size_t i = 0; (found = contradiction_at(sched, i)); i++)
		if (follows_last_event(sched, found))
			sched->stopped_cpus[found->cpu] = true;
	for (size_t i = 0; !sched->source.never_overwritten && is_gathering(sched) &&
			   i < sched_thread_count(sched);
	     i++) {
		const struct thread *thread = sched_thread(sched, i);

		if (thread_is_queued(thread) && !thread->idle &&
		    thread->progress.runqueue != CPU_NONE && falls_silent(sched, thread, last))
			sched->stopped_cpus[thread->progress.runqueue] = true;
	}
}

static bool
is_contradicted(const struct sched *sched, ticks last)
{
	const struct range moved = { sched->found.untraced_migration,
				     sched->found.untraced_migration };
	const ticks length = last - sched->first;
	const struct contradiction *found;

	for (size_t i = 0; (found = contradiction_at(sched, i)); i++)
		if (proves_partial(sched, found->range, last) &&
		    !(follows_last_event(sched, found) &&
		      found->range.begin > last - length / STOPPED_DIVISOR))
			return true;
	return sched->facts.has_migrations && proves_partial(sched, moved, last);
}

/* Whether a CPU has no events at all, or none until long after it was first given a thread. */
static bool
starts_late(const struct sched *sched, size_t number, ticks enqueued, ticks last)
{
	const struct cpu *cpu = &sched->cpus[number];
	const ticks first = MIN(cpu->first_seen ? cpu->first_seen : last,
				cpu->switched ? cpu->first_switch : last);
	const ticks delay =
		MAX((last - sched->first) / STOPPED_DIVISOR, 20 * sched->source.millisecond);

	return (!sched->source.has_events[number] ||
		(!sched->source.never_overwritten && first > enqueued + delay)) &&
	       proves_partial(sched, (struct range){ enqueued, first }, last);
}

/*
 * Whether a CPU that was not being recorded was given a thread, or most of the CPUs have none.
 * Without wake-ups, a CPU that is mostly silent may be where a thread that was passed over went.
 */
static bool
lacks_cpus(const struct sched *sched, ticks last)
{
	const bool suspicious = sched->found.passed_over && !sched->facts.has_wakeups;
	size_t recorded = 0;

	for (size_t number = 0; number < MAX_CPUS; number++) {
		const ticks enqueued = sched->found.first_enqueue[number];
		const struct cpu *cpu = &sched->cpus[number];

		recorded += sched->source.has_events[number] || cpu->offline;
		if (enqueued && starts_late(sched, number, enqueued, last))
			return true;
		if (suspicious && number < MAX(sched->source.declared_cpus, sched->cpu_count) &&
		    (!cpu->switched || (!sched->source.never_overwritten &&
					MAX(cpu->last_event, cpu->since) - cpu->first_switch <
						(last - sched->first) / 2)))
			return true;
	}
	return 2 * recorded < sched->source.declared_cpus;
}

static void
find_unrecorded(struct sched *sched)
{
	const struct contradiction *found;

	sched->unrecorded = g_new0(struct gaps, MAX_CPUS);
	for (size_t number = 0; number < MAX_CPUS; number++) {
		const struct cpu *cpu = &sched->cpus[number];

		gaps_add(&sched->unrecorded[number],
			 (struct range){ 0, cpu->switched ? cpu->first_switch : TICKS_MAX });
	}
	for (size_t i = 0; (found = contradiction_at(sched, i)); i++)
		if (range_length(found->suspect) && sched->cpus[found->cpu].switched &&
		    found->suspect.end > sched->cpus[found->cpu].first_switch)
			gaps_add(&sched->unrecorded[found->cpu], found->suspect);
	for (size_t number = 0; number < sched->cpu_count; number++) {
		gaps_add(&sched->unrecorded[number],
			 (struct range){ sched->cpus[number].last_event, TICKS_MAX });
		sched->stopped_cpus[number] = true;
	}
}

bool
missing_conclude(struct sched *sched, ticks last)
{
	struct trace_caps *facts = &sched->facts;
	/* A recording of chosen threads follows them on every CPU, and has no other events. */
	const bool of_whole_cpus = facts->kinds & KIND(EVENT_SWITCH) && sched->cpu_count;

	if (weighs_evidence(sched)) {
		facts->filtered = facts->broken_switches * FILTERED_ONE_IN > facts->switches;
		sched->filtered_by_pid = is_filtered_by_pid(sched);
		facts->filtered |= sched->filtered_by_pid;
		facts->has_idle = !facts->filtered && facts->kinds & KIND(EVENT_SWITCH);
		facts->partial =
			of_whole_cpus && (facts->filtered || is_contradicted(sched, last) ||
					  lacks_cpus(sched, last));
		if (sched->filtered_by_pid)
			mark_filtered_out(sched);
		else if (facts->partial)
			find_unrecorded(sched);
	}

	/* The breaks hide nothing of a thread that the filter follows. A lone one may be a loss. */
	if (!sched->filtered_by_pid || facts->broken_switches == 1 || !weighs_evidence(sched))
		gaps_merge(&sched->gaps, &sched->found.gaps);
	gaps_merge(&sched->gaps, &sched->found.losses);
	return sched->gaps.count || (facts->partial && weighs_evidence(sched));
}

void
missing_clear(struct sched *sched)
{
	struct findings *found = &sched->found;

	gaps_clear(&found->gaps);
	gaps_clear(&found->losses);
	g_clear_pointer(&found->contradictions, g_array_unref);
	idmap_clear(&found->running, g_free);
	memset(found, 0, sizeof(*found));
}
