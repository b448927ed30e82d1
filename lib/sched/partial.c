/*
 * Whether a trace is partial, and which of its CPUs and threads to trust (rules 2 and 4).
 *
 * Where one wait is contradicted, others may be just as false with nothing to contradict them. So
 * the next pass trusts each CPU only from its first switch to its last event, less the slices that
 * the contradictions point to.
 */
#include "lib/sched/model.h"

/* With more broken switches than one in this many, and no loss to blame, the trace was filtered. */
#define FILTERED_ONE_IN 100
/* A recorder starts and stops its events and CPUs one by one, in at most this part of a trace. */
#define EDGE_DIVISOR 50
/* It may stall meanwhile, so one CPU may end up to this part of the trace before the others. */
#define STOPPED_DIVISOR 10
#define SWITCHES_THAT_SET_A_PACE 20
/* A CPU that has threads queued is seldom silent for longer. */
#define SILENT_MS 100

static bool
met_idle(const struct pid_filter_evidence *evidence)
{
	return evidence->switches[true];
}

static bool
seems_followed(const struct pid_filter_evidence *evidence)
{
	return !evidence->broken && (met_idle(evidence) || evidence->came_at_break);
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
		breaks_explained +=
			thread->pid_filter.broken ? 0 : thread->pid_filter.came_at_break;
		if (seems_followed(&thread->pid_filter))
			followed_switches += (uint64_t)thread->pid_filter.switches[false] +
					     thread->pid_filter.switches[true];
		broken += thread->pid_filter.broken;
		broken_by_idle += thread->pid_filter.broken && met_idle(&thread->pid_filter);
	}
	return breaks_explained > (sched->caps.filtered ? 0 : 2) &&
	       10 * followed_switches >= 9 * sched->caps.switches &&
	       10 * breaks_explained >= 9 * sched->caps.broken_switches &&
	       10 * broken_by_idle <= broken;
}

static void
mark_filtered_out(struct sched *sched)
{
	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		struct thread *thread = sched_thread(sched, i);

		thread->pid_filter.filtered_out =
			!thread->idle && !seems_followed(&thread->pid_filter);
	}
}

static bool
proves_partial(const struct sched *sched, struct range range, ticks last)
{
	const ticks edge = (last - sched->first) / EDGE_DIVISOR;

	return range.end > sched->first + edge && range.begin < last - edge &&
	       !gaps_overlap(&sched->missing.gaps, range);
}

static const struct contradiction *
contradiction_at(const struct sched *sched, size_t index)
{
	const GArray *all = sched->missing.contradictions;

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
	const struct cpu *cpu = &sched->cpus[queued->status.runqueue];
	const ticks since = MAX(MAX(cpu->last_event, cpu->last_seen), runqueue_since(queued));

	/* An idle one runs a thread at once when that is woken there. */
	if (queued->status.wake != WAKE_NONE && queued->status.runqueue_known && cpu->curr &&
	    cpu->curr->idle && since == runqueue_since(queued))
		return last - since > sched->pass.millisecond;
	return cpu->switches >= SWITCHES_THAT_SET_A_PACE &&
	       last - since > MAX((last - sched->first) / STOPPED_DIVISOR,
				  SILENT_MS * sched->pass.millisecond);
}

void
partial_find_stopped_cpus(struct sched *sched, ticks last)
{
	const struct contradiction *found;

	for (size_t i = 0; (found = contradiction_at(sched, i)); i++)
		if (follows_last_event(sched, found))
			sched->stopped_cpus[found->cpu] = true;
	for (size_t i = 0; !sched->pass.never_overwritten && judges_evidence(sched) &&
			   i < sched_thread_count(sched);
	     i++) {
		const struct thread *thread = sched_thread(sched, i);

		if (thread_is_queued(thread) && !thread->idle &&
		    thread->status.runqueue != CPU_NONE && falls_silent(sched, thread, last))
			sched->stopped_cpus[thread->status.runqueue] = true;
	}
}

/*
 * Returns whether some wait went on after its CPU's recording had ended, and then left that CPU.
 * Where migrations are not traced, any waiter that changed CPUs may have passed through that one.
 */
static bool
find_silent_cpus(struct sched *sched, ticks last)
{
	bool any = false;

	for (size_t number = 0; number < sched->cpu_count; number++) {
		const struct cpu *cpu = &sched->cpus[number];

		if (!sched->stopped_cpus[number] ||
		    last <= cpu->last_event + SILENT_MS * sched->pass.millisecond)
			continue;
		if (cpu->waiter_left > cpu->last_event) {
			sched->silent_from[number] = cpu->last_event;
			any = true;
		}
		if (!sched->caps.has_migrations &&
		    sched->missing.untraced_migration > cpu->last_event &&
		    (!sched->any_silent_from || cpu->last_event < sched->any_silent_from))
			sched->any_silent_from = cpu->last_event;
	}
	return any || sched->any_silent_from;
}

static bool
is_contradicted(const struct sched *sched, ticks last)
{
	const struct range moved = { sched->missing.untraced_migration,
				     sched->missing.untraced_migration };
	const ticks length = last - sched->first;
	const struct contradiction *found;

	for (size_t i = 0; (found = contradiction_at(sched, i)); i++)
		if (proves_partial(sched, found->range, last) &&
		    !(follows_last_event(sched, found) &&
		      found->range.begin > last - length / STOPPED_DIVISOR))
			return true;
	return sched->caps.has_migrations && proves_partial(sched, moved, last);
}

/* Whether a CPU has no events at all, or none until long after it was first given a thread. */
static bool
starts_late(const struct sched *sched, size_t number, ticks enqueued, ticks last)
{
	const struct cpu *cpu = &sched->cpus[number];
	const ticks first = MIN(cpu->first_seen ? cpu->first_seen : last,
				cpu->switched ? cpu->first_switch : last);
	const ticks delay =
		MAX((last - sched->first) / STOPPED_DIVISOR, 20 * sched->pass.millisecond);

	return (!sched->pass.has_events[number] ||
		(!sched->pass.never_overwritten && first > enqueued + delay)) &&
	       proves_partial(sched, (struct range){ enqueued, first }, last);
}

/*
 * Whether a CPU that was not being recorded was given a thread, or most of the CPUs have none.
 * Without wake-ups, a CPU that is mostly silent may be where a thread that was passed over went.
 */
static bool
lacks_cpus(const struct sched *sched, ticks last)
{
	const bool suspicious = sched->missing.passed_over && !sched->caps.has_wakeups;
	size_t recorded = 0;

	for (size_t number = 0; number < MAX_CPUS; number++) {
		const ticks enqueued = sched->missing.first_enqueue[number];
		const struct cpu *cpu = &sched->cpus[number];

		/* To look at every possible CPU would take a small trace's time in page faults. */
		recorded += sched->pass.has_events[number] ||
			    (number < sched->cpu_count && cpu->offline);
		if (enqueued && starts_late(sched, number, enqueued, last))
			return true;
		if (suspicious && number < MAX(sched->pass.declared_cpus, sched->cpu_count) &&
		    (!cpu->switched || (!sched->pass.never_overwritten &&
					MAX(cpu->last_event, cpu->since) - cpu->first_switch <
						(last - sched->first) / 2)))
			return true;
	}
	return 2 * recorded < sched->pass.declared_cpus;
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
partial_conclude(struct sched *sched, ticks last)
{
	struct trace_caps *caps = &sched->caps;
	/* A recording of chosen threads follows them on every CPU, and has no other events. */
	const bool of_whole_cpus = caps->kinds & KIND(EVENT_SWITCH) && sched->cpu_count;
	const bool any_silent = judges_evidence(sched) && find_silent_cpus(sched, last);

	if (judges_evidence(sched)) {
		caps->filtered = caps->broken_switches * FILTERED_ONE_IN > caps->switches;
		sched->filtered_by_pid = is_filtered_by_pid(sched);
		caps->filtered |= sched->filtered_by_pid;
		caps->has_idle = !caps->filtered && caps->kinds & KIND(EVENT_SWITCH);
		caps->partial = of_whole_cpus && (caps->filtered || is_contradicted(sched, last) ||
						  lacks_cpus(sched, last));
		if (sched->filtered_by_pid)
			mark_filtered_out(sched);
		else if (caps->partial)
			find_unrecorded(sched);
	}

	/* The breaks hide nothing of a thread that the filter follows. A lone one may be a loss. */
	if (!sched->filtered_by_pid || caps->broken_switches == 1 || !judges_evidence(sched))
		gaps_merge(&sched->gaps, &sched->missing.gaps);
	gaps_merge(&sched->gaps, &sched->missing.losses);
	return sched->gaps.count || any_silent || (caps->partial && judges_evidence(sched));
}
