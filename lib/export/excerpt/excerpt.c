/* The snapshots at an excerpt's start and end; events.c writes what lies between. */
#include "lib/export/excerpt/parts.h"
#include "lib/sched/cgroups.h"
#include "lib/trace/batch.h"
#include "lib/trace/cgroup_path.h"

/* An excerpt keeps these, though the model has no use for them. */
#define KINDS_BESIDE_THE_MODEL                                                                     \
	(KINDS_LOCK | KIND(EVENT_COUNTER) | KIND(EVENT_MARK) | KIND(EVENT_CPU_FREQUENCY) |         \
	 KIND(EVENT_TIMER_START) | KIND(EVENT_AFFINITY) | KIND(EVENT_CPU_MAX))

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
keep_cgroup(struct excerpt *excerpt, name_id path)
{
	for (; path && !keeps_cgroup(excerpt, path); path = cgroup_parent(path))
		idmap_set(&excerpt->cgroups, path, excerpt);
}

static void
write_cgroups(struct excerpt *excerpt, const struct thread *thread)
{
	struct event event = snapshot_event(excerpt, SNAP_CGROUP, thread, CPU_NONE, 0);

	for (size_t i = 0; thread->cgroups && i < thread->cgroups->len; i++) {
		event.count = membership_at(thread->cgroups, i)->since;
		event.task_name = membership_at(thread->cgroups, i)->path;
		if (event.count >= excerpt->selection->window.end)
			break;
		put(excerpt, &event);
		keep_cgroup(excerpt, event.task_name);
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

/* Writes the stack that a thread left its CPU with, unless that is 0. */
static void
write_stack(const struct excerpt *excerpt, const struct thread *thread, stack_id stack)
{
	struct event event = event_at(NULL, EVENT_STACK, excerpt->now, CPU_NONE);

	event.task = thread->id;
	if (stack)
		put_with_stack(excerpt, event, stack, 0);
}

/* `has_id` says that the waker's id means that thread at this point. If not, it is left unknown. */
static void
write_waker(const struct excerpt *excerpt, const struct waker *waker, bool has_id)
{
	const struct thread *thread = has_id && !waker->is_interrupt ? waker->thread : NULL;
	struct event event = snapshot_event(
		excerpt, SNAP_WAKER, thread, waker->cpu,
		waker->is_interrupt
			? WAKER_IS_INTERRUPT | (int32_t)waker->interrupt.kind << WAKER_KIND_SHIFT
			: 0);

	event.count = waker->time;
	if (waker->is_interrupt) {
		event.task_name = waker->interrupt.name;
		event.pid = waker->interrupt.number;
	} else if (thread && !thread->idle) {
		event.task_name = thread->last_name;
	}
	put_with_stack(excerpt, event, waker->stack, 0);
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

	if (!entry->held && !(present && (status->seen || waking || status->exiting))) {
		/* A recording names a thread only once. */
		if (excerpt->is_last_state && present && thread->name && !thread->idle) {
			excerpt_snapshot_name(excerpt, thread, thread->name);
			write_priority(excerpt, thread, thread->own_prio);
		}
		return;
	}
	if (entry->held || !thread->idle)
		excerpt_snapshot(excerpt, SNAP_SINCE, thread, status->cpu, status->since,
				 details_of(status) | (thread->died ? SINCE_DIED : 0));
	if (waking && !thread->died && !thread->idle)
		excerpt_snapshot(excerpt, SNAP_WAKING, thread, status->runqueue,
				 status->wake == WAKE_DONE ? status->since : status->woken, 0);
	if (status->wake != WAKE_NONE && !thread->died && !thread->idle) {
		write_waker(excerpt, &thread->waker, is_living(thread->waker.thread));
		excerpt_snapshot(excerpt, SNAP_WOKEN, thread, CPU_NONE, TICKS_MAX, 0);
	}
	if (!thread->died && !thread->idle && status->state != STATE_RUNNING)
		write_stack(excerpt, thread, thread->stack ? thread->stack : thread->caller);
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
		else if (excerpt->is_last_state)
			entry->kept = entry->held ||
				      (is_living(thread) &&
				       !(excerpt->is_gone && excerpt->is_gone(thread->id)));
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

struct event
interrupt_event(const struct open_interrupt *open, uint16_t cpu, bool is_exit)
{
	static const uint8_t kinds[][2] = {
		[INTERRUPT_IRQ] = { EVENT_IRQ_ENTRY, EVENT_IRQ_EXIT },
		[INTERRUPT_SOFTIRQ] = { EVENT_SOFTIRQ_ENTRY, EVENT_SOFTIRQ_EXIT },
		[INTERRUPT_VECTOR] = { EVENT_VECTOR_ENTRY, EVENT_VECTOR_EXIT },
		[INTERRUPT_TIMER] = { EVENT_TIMER_ENTRY, EVENT_TIMER_EXIT },
	};
	struct event event = event_at(NULL, kinds[open->interrupt.kind][is_exit], open->since, cpu);

	event.irq.name = open->interrupt.name;
	event.irq.vector = open->interrupt.number;
	if (open->flagged)
		event.flags = open->interrupt.kind == INTERRUPT_SOFTIRQ ? EVENT_IN_SOFTIRQ
									: EVENT_IN_HARDIRQ;
	return event;
}

static void
write_interrupt_exits(const struct excerpt *excerpt, uint16_t number)
{
	const struct cpu *cpu = &excerpt->sched->cpus[number];

	for (size_t depth = cpu->depth; depth--;) {
		struct event event = interrupt_event(&cpu->interrupts[depth], number, true);

		event.time = excerpt->now;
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

/* Idle states and frequencies begin at the window's start. Those and interrupts end at its end. */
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
		if (ends && !cpu->lost)
			write_interrupt_exits(excerpt, number);
	}
}

void
excerpt_begin(struct excerpt *excerpt)
{
	const struct sched *sched = excerpt->sched;
	struct trace_caps caps = sched->caps;

	excerpt->stage = INSIDE;
	excerpt->now = excerpt->is_last_state
			       ? excerpt->extent.end
			       : MAX(excerpt->selection->window.begin, excerpt->extent.begin);
	caps.has_idle &= !excerpt->selection->threads;
	excerpt_snapshot(excerpt, excerpt->is_last_state ? SNAP_RESUMED : SNAP_EXCERPT, NULL,
			 CPU_NONE, excerpt->selection->window.end,
			 caps_to_bits(sched, &caps) |
				 (excerpt->selection->cpus ? CAP_SOME_CPUS : 0));
	excerpt_snapshot(excerpt, SNAP_RECORDED, NULL, CPU_NONE, TICKS_MAX,
			 kinds_to_bits(caps.kinds));
	write_gaps(excerpt);
	write_cpus(excerpt);
	write_threads(excerpt);
	outside_write_earlier(excerpt);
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
		entry->existed =
			is_living(thread) &&
			(thread->idle || thread == idmap_get(&excerpt->sched->by_id, thread->id)) &&
			(!thread->forked || thread->status.seen);
		entry->stack = thread->stack ? thread->stack : thread->caller;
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

	struct thread_entry *entry = &excerpt->entries[span->thread->index];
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
	if (TYPES_ASLEEP & TYPE(span->type)) {
		entry->sleeps_until = span->whole.end;
		if (span->detail->of.stack != entry->stack)
			write_stack(excerpt, span->thread, span->detail->of.stack);
	}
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
	const struct excerpt *excerpt = self;

	if (span->type == SPAN_NO_DATA)
		write_unknown_slice(excerpt, span);
	else if (span->type != SPAN_SYSCALL)
		write_open_span(excerpt, span);
	else if (keeps(excerpt, span->thread) && !excerpt->entries[span->thread->index].succeeded)
		outside_write_return(excerpt, span);
}

/* A path through a sleep that the end cuts goes to its waker, which the wait after it tells. */
static void
write_later_wait(const struct excerpt *excerpt, const struct raw_span *wait,
		 const struct waker *waker)
{
	if (wait->thread >= excerpt->entry_count ||
	    wait->whole.begin < excerpt->selection->window.end ||
	    wait->whole.begin != excerpt->entries[wait->thread].sleeps_until)
		return;
	write_waker(excerpt, waker,
		    waker->thread && waker->thread->index < excerpt->entry_count &&
			    excerpt->entries[waker->thread->index].existed);
	excerpt_snapshot(excerpt, SNAP_WOKEN, sched_thread(excerpt->sched, wait->thread), wait->cpu,
			 wait->whole.end, 0);
}

static void
on_batch(void *self, const struct observer *observer, const struct span_batch *batch)
{
	const struct excerpt *excerpt = self;

	for (size_t i = 0; excerpt->stage == AFTER && i < batch->count; i++) {
		const struct raw_span *span = &batch->spans[i];

		if (span->type == STATE_RUNNABLE && span->flags & SPAN_WOKEN)
			write_later_wait(excerpt, span, &batch->details[i].of.waker);
		if (span->type != SPAN_EVENT)
			observe_one(observer, excerpt->pass.query, batch, i);
	}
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
	struct excerpt *excerpt = (struct excerpt *)pass;

	if (!excerpt->is_last_state) {
		excerpt_end(excerpt);
		return;
	}
	excerpt_begin(excerpt);
	excerpt->stage = BEFORE; /* so that the spans that are open write nothing */
}

/* `asked` has the selection and what to write to. */
static bool
run_pass(struct query *query, const struct excerpt *asked, GError **err)
{
	struct sched *sched = query->sched;

	/* Which calls have their exits recorded shows only at the end of a pass that follows them.
	 */
	if (query->caps->kinds & KINDS_SYSCALL && !sched->syscalls.known &&
	    !query_run(query, &(struct observer){ .needs = NEEDS_SYSCALLS }, 1, err))
		return false;

	const kind_set payloads = query->info->payloads & EXCERPT_PAYLOADS;
	const bool has_stacks = (payloads | KIND(EVENT_MARK)) == EXCERPT_PAYLOADS;
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree struct thread_entry *entries =
		g_new(struct thread_entry, sched_thread_count(sched));
	g_autofree struct frequency_entry *frequencies = g_new0(struct frequency_entry, MAX_CPUS);
	struct excerpt excerpt = {
		.sched = sched,
		.selection = asked->selection,
		.extent = query_extent(query),
		.write = asked->write,
		.self = asked->self,
		.is_last_state = asked->is_last_state,
		.is_gone = asked->is_gone,
		.entries = entries,
		.frequencies = frequencies,
		.entry_count = sched_thread_count(sched),
		.outside = outside_new(),
		.markers = open_markers_new(),
		.payloads = payloads,
		.text = text,
	};
	const struct observer observer = {
		&excerpt,
		TYPES_OF_THREADS | TYPE(SPAN_NO_DATA) | TYPE(SPAN_SYSCALL),
		.kinds = KINDS_BESIDE_THE_MODEL,
		.payloads = payloads,
		.needs = NEEDS_WAKERS | NEEDS_THROTTLING | NEEDS_IDLE_STATES | NEEDS_SYSCALLS |
			 (has_stacks ? NEEDS_STACKS | NEEDS_PREEMPTION_STACKS | NEEDS_WAKER_STACKS
				     : 0),
		.on_span = on_span,
		.on_batch = on_batch
	};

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
	sched->verdicts = (struct verdicts){ &excerpt, on_unknown, on_assumed, on_throttled };

	const bool ran = pass_run(&excerpt.pass, err);

	sched->verdicts = (struct verdicts){ 0 };
	outside_free(excerpt.outside);
	open_markers_free(excerpt.markers);
	idmap_clear(&excerpt.cgroups, NULL);
	if (!ran)
		g_prefix_error(err, "%s: ", query->path);
	return ran;
}

bool
excerpt_write(struct query *query, void (*write)(void *self, const struct event *), void *self,
	      GError **err)
{
	return run_pass(
		query,
		&(struct excerpt){ .selection = &query->selection, .write = write, .self = self },
		err);
}

bool
excerpt_write_last_state(struct query *query, bool (*is_gone)(task_id),
			 void (*write)(void *self, const struct event *), void *self, GError **err)
{
	const struct selection after_all = { .window = { TICKS_MAX, TICKS_MAX } };

	return run_pass(query,
			&(struct excerpt){ .selection = &after_all,
					   .write = write,
					   .self = self,
					   .is_last_state = true,
					   .is_gone = is_gone },
			err);
}
