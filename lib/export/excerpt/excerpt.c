/* The snapshots at an excerpt's start and end; events.c writes what lies between. */
#include "lib/export/excerpt/parts.h"
#include "lib/sched/cgroups.h"
#include "lib/trace/batch.h"

static struct event
snapshot_event(const struct excerpt *excerpt, enum snapshot_word snap, const struct thread *thread,
	       uint16_t cpu, int32_t details)
{
	struct event event = event_at(NULL, EVENT_SNAPSHOT, excerpt->now, CPU_NONE);

	details |= cpu == CPU_NONE ? 0 : (cpu + 1) << CPU_SHIFT;
	event.other_name = excerpt->words[snap];
	event.task = thread ? thread->id : TASK_NONE;
	event.number = details ? details : -1;
	/* A CPU is shown if it has events, and so is one that is quiet in the window. */
	if (snap == SNAP_CPU && excerpt->pass.query->has_events[cpu])
		event.cpu = cpu;
	return event;
}

void
excerpt_snapshot(const struct excerpt *excerpt, enum snapshot_word snap,
		 const struct thread *thread, uint16_t cpu, ticks time, int32_t details)
{
	struct event event = snapshot_event(excerpt, snap, thread, cpu, details);

	event.count = time;
	put(excerpt, &event);
}

static void
write_cgroups(const struct excerpt *excerpt, const struct thread *thread)
{
	struct event event = snapshot_event(excerpt, SNAP_CGROUP, thread, CPU_NONE, 0);

	for (size_t i = 0; thread->cgroups && i < thread->cgroups->len; i++) {
		event.count = membership_at(thread->cgroups, i)->since;
		event.task_name = membership_at(thread->cgroups, i)->path;
		if (event.count < excerpt->selection->window.end)
			put(excerpt, &event);
	}
}

static void
write_priority(const struct excerpt *excerpt, const struct thread *thread, priority own)
{
	if (MIN(thread->status.prio, own) != PRIORITY_UNKNOWN && thread->id != TASK_IDLE)
		excerpt_snapshot(excerpt, SNAP_PRIORITY, thread, CPU_NONE, TICKS_MAX,
				 thread->status.prio | own << OWN_SHIFT);
}

void
excerpt_snapshot_name(struct excerpt *excerpt, const struct thread *thread, name_id name)
{
	struct thread_entry *entry = &excerpt->entries[thread->index];
	struct event event = snapshot_event(
		excerpt, SNAP_NAMED, thread, CPU_NONE,
		(thread->idle ? NAMED_IDLE : 0) | (thread->filtered_out ? NAMED_FILTERED_OUT : 0));

	event.task_name = entry->written_name = name;
	event.pid = entry->pid;
	entry->named = true;
	put(excerpt, &event);
	if (!entry->has_cgroups)
		write_cgroups(excerpt, thread);
	entry->has_cgroups = true;
}

void
excerpt_write_loss(const struct excerpt *excerpt, uint16_t cpu)
{
	struct event gap = event_at(NULL, EVENT_LOST, excerpt->now, cpu);

	gap.count = 0;
	put(excerpt, &gap);
}

/* The start */

static void
write_gaps(const struct excerpt *excerpt)
{
	const struct gaps *gaps = &excerpt->sched->gaps;

	for (size_t i = 0;
	     i < gaps->count && gaps->ranges[i].begin < excerpt->selection->window.end; i++) {
		/* A span that reaches the window across earlier gaps crosses the last of them. */
		if (i + 1 < gaps->count && gaps->ranges[i + 1].end < excerpt->now)
			continue;
		excerpt_snapshot(excerpt, SNAP_GAP_BEGIN, NULL, CPU_NONE, gaps->ranges[i].begin, 0);
		excerpt_snapshot(excerpt, SNAP_GAP_END, NULL, CPU_NONE, gaps->ranges[i].end, 0);
	}
	for (size_t i = 0; i < excerpt->sched->suspends.count; i++) {
		const struct range suspend = excerpt->sched->suspends.ranges[i];

		excerpt_snapshot(excerpt, SNAP_GAP_BEGIN, NULL, CPU_NONE, suspend.begin, 0);
		excerpt_snapshot(excerpt, SNAP_SUSPENDED, NULL, CPU_NONE, suspend.end, 0);
	}
}

static void
write_holds(const struct excerpt *excerpt, const struct thread *thread)
{
	for (uint16_t number = 0; number < (uint16_t)excerpt->sched->cpu_count; number++) {
		const struct cpu *cpu = &excerpt->sched->cpus[number];

		if (cpu->curr == thread && keeps_on(excerpt, thread, number))
			excerpt_snapshot(excerpt, SNAP_HOLDS, thread, number, cpu->since,
					 (cpu->lost ? HOLDS_LOST : 0) |
						 (cpu->seen_elsewhere ? HOLDS_EVICTED : 0));
	}
}

static int32_t
details_of(const struct thread_status *status)
{
	return status->state | status->wake << SINCE_WAKE_SHIFT |
	       (status->seen ? 0 : SINCE_UNSEEN) | (status->newborn ? SINCE_NEWBORN : 0) |
	       (status->dies_at_switch_out ? SINCE_DOOMED : 0) |
	       (status->exiting ? SINCE_EXITING : 0) |
	       (status->runqueue_known ? SINCE_RUNQUEUE_KNOWN : 0) |
	       (status->awaits_waking ? SINCE_AWAITS_WAKING : 0);
}

static void
write_thread(struct excerpt *excerpt, const struct thread *thread)
{
	const struct thread_status *status = &thread->status;
	const struct thread_entry *entry = &excerpt->entries[thread->index];
	const bool waking = status->wake != WAKE_NONE || status->runqueue != status->cpu;
	const bool present = !thread->succeeded;

	if (!entry->held && !(present && (status->seen || waking || status->exiting)))
		return;
	if (entry->held || !thread->idle)
		excerpt_snapshot(excerpt, SNAP_SINCE, thread, status->cpu, status->since,
				 details_of(status) | (thread->died ? SINCE_DIED : 0));
	if (waking && !thread->died && !thread->idle)
		excerpt_snapshot(excerpt, SNAP_WAKING, thread, status->runqueue,
				 status->wake == WAKE_DONE ? status->since : status->woken, 0);
	for (size_t i = 0; thread->migrations && i < thread->migrations->len; i++) {
		const struct migration *migration =
			&g_array_index(thread->migrations, struct migration, i);

		excerpt_snapshot(excerpt, SNAP_MOVED, thread, migration->orig_cpu, migration->time,
				 0);
	}
	if (thread->id != TASK_IDLE)
		excerpt_snapshot_name(excerpt, thread, name_now(excerpt, thread));
	write_priority(excerpt, thread, thread->own_prio);
	if (entry->held)
		write_holds(excerpt, thread);
	if (!present)
		excerpt_snapshot(excerpt, SNAP_SUCCEEDED, thread, CPU_NONE, TICKS_MAX, 0);
}

static void
write_threads(struct excerpt *excerpt)
{
	const struct sched *sched = excerpt->sched;

	for (size_t i = 0; i < excerpt->entry_count; i++) {
		const struct thread *thread = sched_thread(sched, i);
		struct thread_entry *entry = &excerpt->entries[i];

		if (thread->idle)
			entry->kept = !excerpt->selection->threads;
		else if ((thread->died && !entry->held) || excerpt->selection->cpus)
			entry->kept = entry->listed;
		else
			entry->kept = selects_thread(excerpt->selection, thread->index);
		if (entry->kept)
			write_thread(excerpt, thread);
	}
}

static void
write_cpus(struct excerpt *excerpt)
{
	for (uint16_t number = 0; number < MAX_CPUS; number++) {
		const struct cpu *cpu = &excerpt->sched->cpus[number];

		if (excerpt->selection->cpus ? excerpt->selection->cpus[number]
					     : excerpt->pass.query->has_events[number])
			excerpt_snapshot(excerpt, SNAP_CPU, NULL, number, TICKS_MAX,
					 cpu->has_idled);
		if (cpu->curr && cpu->curr->index < excerpt->entry_count)
			excerpt->entries[cpu->curr->index].held = true;
	}
}

/* Writes an entry, or an exit, for each interrupt that a CPU is in. */
static void
write_interrupts(const struct excerpt *excerpt, uint16_t number, bool exits)
{
	static const uint8_t kinds[][2] = {
		[INTERRUPT_IRQ] = { EVENT_IRQ_ENTRY, EVENT_IRQ_EXIT },
		[INTERRUPT_SOFTIRQ] = { EVENT_SOFTIRQ_ENTRY, EVENT_SOFTIRQ_EXIT },
		[INTERRUPT_VECTOR] = { EVENT_VECTOR_ENTRY, EVENT_VECTOR_EXIT },
		[INTERRUPT_TIMER] = { EVENT_TIMER_ENTRY, EVENT_TIMER_EXIT },
	};
	const struct cpu *cpu = &excerpt->sched->cpus[number];

	for (size_t i = 0; i < cpu->depth; i++) {
		const struct interrupt *open =
			&cpu->interrupts[exits ? cpu->depth - 1 - i : i].interrupt;
		struct event event = event_at(NULL, kinds[open->kind][exits], excerpt->now, number);

		event.irq.name = open->name;
		event.irq.vector = open->number;
		put(excerpt, &event);
	}
}

static void
write_power(const struct excerpt *excerpt, enum event_kind kind, uint16_t cpu, int32_t state)
{
	struct event event = event_at(NULL, kind, excerpt->now, CPU_NONE);

	event.power.cpu = cpu;
	event.power.state = state;
	put(excerpt, &event);
}

/* The interrupts, idle states and frequencies that an edge of the window cuts begin or end there.
 */
static void
write_cut_spans(const struct excerpt *excerpt, bool ends)
{
	for (uint16_t number = 0; number < MAX_CPUS; number++) {
		const struct cpu *cpu = &excerpt->sched->cpus[number];
		const struct frequency_entry *frequency = &excerpt->frequencies[number];

		if (!selects_cpu(excerpt->selection, number) || cpu->offline)
			continue;
		if (!ends && frequency->khz > 0 &&
		    !is_in_gap(excerpt->sched, (struct range){ frequency->since, excerpt->now }))
			write_power(excerpt, EVENT_CPU_FREQUENCY, number, frequency->khz);
		if (cpu->idle_state_since && cpu->idle_state_since >= cpu->since && !cpu->lost)
			write_power(excerpt, EVENT_CPU_IDLE, number, ends ? -1 : cpu->idle_state);
		if (!cpu->lost)
			write_interrupts(excerpt, number, ends);
	}
}

void
excerpt_begin(struct excerpt *excerpt)
{
	const struct sched *sched = excerpt->sched;
	struct trace_caps caps = sched->caps;

	excerpt->stage = INSIDE;
	excerpt->now = MAX(excerpt->selection->window.begin, excerpt->extent.begin);
	caps.has_idle &= !excerpt->selection->threads;
	excerpt_snapshot(excerpt, SNAP_EXCERPT, NULL, CPU_NONE, excerpt->selection->window.end,
			 caps_to_bits(sched, &caps) |
				 (excerpt->selection->cpus ? CAP_SOME_CPUS : 0));
	write_gaps(excerpt);
	write_cpus(excerpt);
	write_threads(excerpt);
	write_cut_spans(excerpt, false);
}

/* The end */

void
excerpt_end(struct excerpt *excerpt)
{
	if (excerpt->stage == BEFORE)
		excerpt_begin(excerpt);
	if (excerpt->stage == AFTER)
		return;
	sched_flush(excerpt->sched);
	excerpt->stage = AFTER;
	excerpt->now = MIN(excerpt->selection->window.end, excerpt->extent.end);
	if (excerpt->now == excerpt->selection->window.end)
		write_cut_spans(excerpt, true);
	excerpt_snapshot(excerpt, SNAP_END, NULL, CPU_NONE, TICKS_MAX, 0);
	for (size_t i = 0; i < excerpt->entry_count; i++) {
		const struct thread *thread = sched_thread(excerpt->sched, i);
		struct thread_entry *entry = &excerpt->entries[i];

		entry->succeeded = thread->succeeded;
		entry->ran = thread->status.state == STATE_RUNNING;
		if (entry->named && !entry->succeeded && entry->written_name != entry->last_name)
			excerpt_snapshot_name(excerpt, thread, entry->last_name);
		if (entry->named && !entry->succeeded &&
		    entry->last_prio != thread_own_priority(thread))
			write_priority(excerpt, thread, entry->last_prio);
	}
}

static void
write_open_span(const struct excerpt *excerpt, const struct span *span)
{
	if (!keeps(excerpt, span->thread))
		return;

	const struct thread_entry *entry = &excerpt->entries[span->thread->index];
	const int32_t whose = entry->succeeded ? OF_PREDECESSOR : 0;
	const enum switch_part ends_with = span->raw->ends_with;
	const bool unwoken = ends_with == SWITCH_IN || ends_with == SWITCH_IN_MIGRATED;

	if (entry->succeeded && !entry->ran)
		return;
	excerpt_snapshot(
		excerpt, SNAP_SINCE, span->thread, span->cpu, span->whole.begin,
		whose | span->type | (unwoken ? SINCE_UNWOKEN : 0) |
			(span->flags & SPAN_WOKEN ? WAKE_DONE << SINCE_WAKE_SHIFT : 0) |
			(span->flags & SPAN_RUNQUEUE_UNKNOWN ? SINCE_RUNQUEUE_UNKNOWN : 0));
	for (size_t i = 0; i < span->earlier_queues; i++)
		excerpt_snapshot(excerpt, SNAP_MOVED, span->thread, span_queued(span, i).cpu,
				 span_queued(span, i).range.end, whose);
	if (span->flags & SPAN_THROTTLED)
		excerpt_snapshot(excerpt, SNAP_THROTTLED, span->thread, span->cpu,
				 span->detail->throttled_until, whose);
	excerpt_snapshot(excerpt, SNAP_UNTIL, span->thread, span->cpu, span->whole.end,
			 whose | (span->flags & SPAN_OPEN ? 1 : 0));
}

static void
write_unknown_slice(const struct excerpt *excerpt, const struct span *slice)
{
	if (!keeps_on(excerpt, slice->thread, slice->cpu) ||
	    range_length(suspended_part(excerpt->sched, slice->whole)) ==
		    range_length(slice->whole))
		return;
	if (slice->flags & SPAN_AFTER_STOP)
		excerpt_snapshot(excerpt, SNAP_STOPPED, NULL, slice->cpu, slice->whole.begin, 0);
	else
		excerpt_write_loss(excerpt, slice->cpu);
}

/* What is open at the window's end is written once later events have shown what it was. */
static void
on_span(void *self, const struct span *span)
{
	(span->type == SPAN_NO_DATA ? write_unknown_slice : write_open_span)(self, span);
}

static void
on_batch(void *self, const struct observer *observer, const struct span_batch *batch)
{
	const struct excerpt *excerpt = self;

	for (size_t i = 0; excerpt->stage == AFTER && i < batch->count; i++)
		if (batch->spans[i].type != SPAN_EVENT)
			observe_one(observer, excerpt->pass.query, batch, i);
}

static void
on_unknown(void *self, const struct thread *thread, uint16_t cpu)
{
	const struct excerpt *excerpt = self;

	if (excerpt->stage == INSIDE &&
	    (thread ? keeps(excerpt, thread) && !thread->succeeded
		    : keeps_on(excerpt, excerpt->sched->cpus[cpu].curr, cpu)))
		excerpt_snapshot(excerpt, SNAP_UNKNOWN, thread, cpu, TICKS_MAX, 0);
}

static void
on_assumed(void *self, const struct thread *thread, uint16_t cpu, ticks since)
{
	struct excerpt *excerpt = self;

	if (excerpt->stage == BEFORE || !keeps_on(excerpt, thread, cpu) || since > excerpt->now)
		return;
	sched_flush(excerpt->sched);
	excerpt_snapshot(excerpt, SNAP_ASSUMED, thread, cpu, since, 0);
	if (thread->id != TASK_IDLE)
		excerpt_snapshot_name(excerpt, thread, excerpt->entries[thread->index].last_name);
}

static void
on_throttled(void *self, const struct thread *thread, ticks until)
{
	const struct excerpt *excerpt = self;

	if (excerpt->stage == INSIDE && keeps(excerpt, thread) && !thread->succeeded)
		excerpt_snapshot(excerpt, SNAP_THROTTLED, thread, CPU_NONE, until, 0);
}

static void
end_pass(struct pass *pass)
{
	excerpt_end((struct excerpt *)pass);
}

bool
excerpt_write(struct query *query, void (*write)(void *self, const struct event *), void *self,
	      GError **err)
{
	struct sched *sched = query->sched;
	g_autofree struct thread_entry *entries =
		g_new(struct thread_entry, sched_thread_count(sched));
	g_autofree struct frequency_entry *frequencies = g_new0(struct frequency_entry, MAX_CPUS);
	struct excerpt excerpt = {
		.sched = sched,
		.selection = &query->selection,
		.extent = query_extent(query),
		.write = write,
		.self = self,
		.entries = entries,
		.frequencies = frequencies,
		.entry_count = sched_thread_count(sched),
	};
	const struct observer observer = { &excerpt,
					   TYPES_OF_THREADS | TYPE(SPAN_NO_DATA),
					   .kinds = KIND(EVENT_CPU_FREQUENCY),
					   .needs = NEEDS_WAKERS | NEEDS_THROTTLING |
						    NEEDS_IDLE_STATES,
					   .on_span = on_span,
					   .on_batch = on_batch };

	for (size_t i = 0; i < excerpt.entry_count; i++) {
		const struct thread *thread = sched_thread(sched, i);

		entries[i] = (struct thread_entry){ .last_name = thread->last_name,
						    .pid = thread->pid,
						    .last_prio = thread_own_priority(thread),
						    .listed = query_lists_thread(query, thread) };
	}
	for (enum snapshot_word snap = SNAP_EXCERPT; snap < SNAP_NOTHING_KNOWN; snap++)
		excerpt.words[snap] = snapshot_word_name(snap);
	excerpt.pass =
		(struct pass){ query, &observer, 1, excerpt_take_batch, .before_finish = end_pass };
	/* An excerpt has no system calls: its threads' processes are in its snapshots. */
	query->standing_needs = 0;
	sched->verdicts = (struct verdicts){ &excerpt, on_unknown, on_assumed, on_throttled };

	const bool ran = pass_run(&excerpt.pass, err);

	sched->verdicts = (struct verdicts){ 0 };
	if (!ran)
		g_prefix_error(err, "%s: ", query->path);
	return ran;
}
