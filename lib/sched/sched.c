/* A pass from start to finish: which handler takes each event, and what the pass concludes. */
#include "lib/sched/model.h"

#include <string.h>

/* Spans that sched_take_batch() does not collect are given out this many at a time. */
#define SPANS_IN_A_BATCH 256
/* Room that is not used costs no memory, and growing would copy details that were never set. */
#define FIRST_CAPACITY (3 * BATCH_EVENTS)

/* A reader may give the other kinds in the name of a thread that does not run. */
#define KINDS_IN_CURRENT_THREAD                                                                    \
	(KIND(EVENT_OTHER) | KIND(EVENT_PRIORITY) | KIND(EVENT_CGROUP) |                           \
	 KIND(EVENT_BLOCKED_REASON) | KIND(EVENT_CPU_FREQUENCY) | KIND(EVENT_CPU_IDLE) |           \
	 KINDS_READYING | KIND(EVENT_FORK) | KINDS_INTERRUPT | KINDS_SYSCALL | KINDS_LOCK |        \
	 KIND(EVENT_MARK) | KIND(EVENT_TIMER_START))

struct sched *
sched_new(void)
{
	struct sched *sched = g_new0(struct sched, 1);

	sched->threads = g_ptr_array_new_with_free_func(g_free);
	sched->coverage.window.end = TICKS_MAX;
	prev_state_set_bug(sched, STATES_SOUND);
	sched_grow_output(sched);
	return sched;
}

void
sched_free(struct sched *sched)
{
	thread_table_forget(sched);
	g_ptr_array_unref(sched->threads);
	idmap_clear(&sched->syscalls.exited, NULL);
	idmap_clear(&sched->syscalls.returned, NULL);
	idmap_clear(&sched->syscalls.ignored, NULL);
	idmap_clear(&sched->declared_idle, NULL);
	idmap_clear(&sched->throttled_cgroups, g_free);
	gaps_clear(&sched->gaps);
	gaps_clear(&sched->suspends);
	for (size_t cpu = 0; sched->unrecorded && cpu < MAX_CPUS; cpu++)
		gaps_clear(&sched->unrecorded[cpu]);
	g_free(sched->unrecorded);
	missing_clear(sched);
	stacks_clear(&sched->stacks);
	g_free(sched->out.spans);
	g_free(sched->out.details);
	g_free(sched);
}

void
sched_declare_idle(struct sched *sched, task_id id)
{
	idmap_set(&sched->declared_idle, id, sched);
}

kind_set
sched_kinds(unsigned needs)
{
	return KINDS_SCHEDULER | KIND(EVENT_PRIORITY) | KIND(EVENT_CGROUP) |
	       (needs & NEEDS_IDLE_STATES ? KIND(EVENT_CPU_IDLE) : 0) |
	       (needs & (NEEDS_INTERRUPTS | NEEDS_WAKERS | NEEDS_THROTTLING) ? KINDS_INTERRUPT
									     : 0) |
	       (needs & (NEEDS_SYSCALLS | NEEDS_IN_KERNEL) ? KINDS_SYSCALL : 0) |
	       (needs & NEEDS_PROCESSES ? KIND(EVENT_SYSCALL_ENTRY) : 0) |
	       (needs & NEEDS_STACKS ? KIND(EVENT_STACK) | KIND(EVENT_BLOCKED_REASON) : 0);
}

void
sched_start(struct sched *sched, const struct sched_pass *pass)
{
	/* An unfinished first pass met its events out of order, so its threads are not kept. */
	if (sched->caps.is_complete) {
		thread_table_rewind(sched);
	} else {
		thread_table_forget(sched);
		gaps_clear(&sched->suspends);
		memset(sched->stopped_cpus, 0, sizeof(sched->stopped_cpus));
	}
	/* Only the end of a pass tells which CPUs its events have touched. */
	memset(sched->cpus, 0,
	       (sched->in_pass ? MAX_CPUS : sched->cpu_count) * sizeof(*sched->cpus));
	sched->in_pass = true;
	sched->last_prev = NULL;
	memset(sched->switch_counts, 0, sizeof(sched->switch_counts));
	missing_clear(sched);
	idmap_clear(&sched->syscalls.returned, NULL);
	idmap_clear(&sched->throttled_cgroups, g_free);
	sched->period_timers.count = 0;
	sched->pass = *pass;
	if (pass->never_throttles || sched->caps.partial)
		sched->pass.needs &= ~(unsigned)NEEDS_THROTTLING;
	sched->has_gaps = sched->gaps.count || sched->suspends.count || sched->caps.filtered;
	sched->checks_all_waits = true;
	sched->first = sched->latest_switch = 0;
	sched->first_switch = sched->suspended_at = sched->kernel_end = TICKS_MAX;
	sched->cpu_count = 0;
	sched->next_span = sched->out.spans;
	sched->seen_caps = (struct trace_caps){ 0 };
	sched->snapshot = (struct snapshot){ 0 };
	sched->idled_too_late = sched->has_blocked_reasons = sched->has_throttled = false;
}

void
sched_set_first(struct sched *sched, ticks first)
{
	sched->first = sched->latest_switch = first;
}

void
sched_set_kernel_end(struct sched *sched, ticks end)
{
	sched->kernel_end = end ? end : TICKS_MAX;
}

/* The spans that `out` has so far are kept. */
static void
set_output(struct sched *sched, struct span_batch out)
{
	sched->out = out;
	sched->next_span = out.spans ? out.spans + out.count : NULL;
	sched->out_end = out.spans ? out.spans + out.capacity : NULL;
}

G_GNUC_NO_INLINE void
sched_grow_output(struct sched *sched)
{
	const size_t count = sched->out.capacity, capacity = MAX(2 * count, FIRST_CAPACITY);

	set_output(sched,
		   (struct span_batch){ g_renew(struct raw_span, sched->out.spans, capacity),
					g_renew(struct span_detail, sched->out.details, capacity),
					count, capacity });
}

G_GNUC_NO_INLINE void
sched_flush(struct sched *sched)
{
	sched->out.count = (size_t)(sched->next_span - sched->out.spans);
	sched->next_span = sched->out.spans;
	if (sched->out.count)
		sched->pass.on_batch(sched->pass.self, &sched->out);
}

static inline void
flush_if_full(struct sched *sched)
{
	if (G_UNLIKELY(sched->next_span - sched->out.spans >= SPANS_IN_A_BATCH))
		sched_flush(sched);
}

const struct thread *
sched_running(const struct sched *sched, uint16_t cpu)
{
	return cpu == CPU_NONE || sched->cpus[cpu].lost ? NULL : sched->cpus[cpu].curr;
}

const struct thread *
sched_task_of(struct sched *sched, const struct event *event)
{
	const bool is_switch = event->kind == EVENT_SWITCH || event->kind == EVENT_SWITCH_OUT;

	return is_switch ? sched->last_prev : current_thread(sched, event);
}

const struct thread *
sched_other_of(struct sched *sched, const struct event *event)
{
	static const kind_set about_another =
		KIND(EVENT_SWITCH) | KIND(EVENT_WAKING) | KIND(EVENT_WAKEUP) | KIND(EVENT_FORK) |
		KIND(EVENT_EXIT) | KIND(EVENT_FREE) | KIND(EVENT_GONE) | KIND(EVENT_NAME) |
		KIND(EVENT_STATEDUMP) | KIND(EVENT_MIGRATE) | KIND(EVENT_PRIORITY) |
		KIND(EVENT_CGROUP) | KIND(EVENT_BLOCKED_REASON) | KIND(EVENT_AFFINITY);

	return about_another & KIND(event->kind) ? thread_lookup(sched, event->other, event->cpu)
						 : NULL;
}

G_GNUC_NO_INLINE static void
emit_event(struct sched *sched, const struct event *event)
{
	const struct thread *task = sched_task_of(sched, event),
			    *other = sched_other_of(sched, event);
	const ticks time = sched_time_of(sched, event);

	emit(sched, SPAN_EVENT, (struct range){ time, time }, task, event->cpu)->flags =
		event->kind == EVENT_LOST ? SPAN_LOSS : 0;
	last_detail(sched)->of.event = event;
	last_detail(sched)->of.other = other ? other->index : NO_THREAD;
}

/* Rule 4: an event can only happen in the thread that is on its CPU. */
static inline void
check_context(struct sched *sched, const struct event *event)
{
	if (event->cpu == CPU_NONE || sched->pass.events_lack_task)
		return;

	const struct thread *curr = sched->cpus[event->cpu].curr;

	if (G_UNLIKELY(!sched->cpus[event->cpu].first_seen))
		sched->cpus[event->cpu].first_seen = event->time;
	sched->cpus[event->cpu].last_seen = event->time;
	sched->cpus[event->cpu].events++;
	if (G_UNLIKELY((!curr || curr->id != event->task) & (event->task != TASK_NONE) &
		       (KINDS_IN_CURRENT_THREAD >> event->kind & 1)))
		missing_check_context(sched, event);
}

static inline void
take_event(struct sched *sched, const struct event *event, struct thread *hint)
{
	static void (*const handlers[EVENT_KIND_COUNT])(struct sched *, const struct event *) = {
		[EVENT_SWITCH_OUT] = handle_any_switch,
		[EVENT_SWITCH_IN] = handle_switch_in,
		[EVENT_FORK] = handle_fork,
		[EVENT_EXEC] = handle_exec,
		[EVENT_EXIT] = handle_end,
		[EVENT_FREE] = handle_end,
		[EVENT_GONE] = handle_end,
		[EVENT_NAME] = handle_name,
		[EVENT_STATEDUMP] = handle_statedump,
		[EVENT_LOST] = handle_loss,
		[EVENT_SNAPSHOT] = handle_snapshot,
		[EVENT_SUSPEND] = handle_suspend,
		[EVENT_RESUME] = handle_suspend,
		[EVENT_CPU_OFFLINE] = handle_hotplug,
		[EVENT_CPU_ONLINE] = handle_hotplug,
		[EVENT_MIGRATE] = handle_migration,
		[EVENT_VECTOR_ENTRY] = handle_interrupt_entry,
		[EVENT_VECTOR_EXIT] = handle_interrupt_exit,
		[EVENT_TIMER_ENTRY] = handle_interrupt_entry,
		[EVENT_TIMER_EXIT] = handle_interrupt_exit,
		[EVENT_IRQ_ENTRY] = handle_interrupt_entry,
		[EVENT_IRQ_EXIT] = handle_interrupt_exit,
		[EVENT_SOFTIRQ_ENTRY] = handle_interrupt_entry,
		[EVENT_SOFTIRQ_EXIT] = handle_interrupt_exit,
		[EVENT_SYSCALL_ENTRY] = handle_syscall_entry,
		[EVENT_SYSCALL_EXIT] = handle_syscall_exit,
		[EVENT_STACK] = handle_stack,
		[EVENT_BLOCKED_REASON] = handle_blocked_reason,
		[EVENT_PRIORITY] = handle_priority,
		[EVENT_CGROUP] = handle_cgroup,
		[EVENT_CPU_IDLE] = handle_cpu_idle,
	};
	const unsigned kind = event->kind;

	if (kind == EVENT_SWITCH) {
		handle_switch(sched, event, hint);
	} else if (G_UNLIKELY(event->flags & EVENT_OUTSIDE)) {
		handle_outside(sched, event);
	} else if (kind == EVENT_WAKING || kind == EVENT_WAKEUP) {
		check_context(sched, event);
		handle_wakeup(sched, event, hint);
		note_recorded(sched, event->cpu, event->time);
	} else {
		if (kind != EVENT_SWITCH_OUT)
			check_context(sched, event);
		if (handlers[kind])
			handlers[kind](sched, event);
		if (kind == EVENT_MIGRATE || kind == EVENT_SWITCH_IN)
			note_recorded(sched, event->cpu, event->time);
	}
	if (G_UNLIKELY(sched->pass.kinds >> kind & 1))
		emit_event(sched, event);
}

static void
warm_caches(struct sched *sched, const struct batch *batch)
{
	thread_table_warm(sched, batch->count);
	cache_claim(sched->cpus, sched->cpu_count * sizeof(*sched->cpus));
}

/* The events that are not wanted lie between those that are, and have only their task. */
__attribute__((flatten)) void
sched_take_batch(struct sched *sched, const struct batch *batch, struct span_batch *out)
{
	const struct span_batch own = { sched->out.spans, sched->out.details, 0,
					sched->out.capacity };
	const size_t held_back = (size_t)(sched->next_span - own.spans);
	const bool checks = !sched->pass.events_lack_task;
	const struct event *skipped = batch->events;

	out->count = 0;
	set_output(sched, *out);
	blocked_reason_release(sched, &own, held_back);
	warm_caches(sched, batch);
	for (size_t done = 0; done < batch->wanted_count; done += LOOK_AHEAD) {
		struct event *const *const events = batch->wanted + done;
		const size_t count = MIN(batch->wanted_count - done, LOOK_AHEAD);

		thread_table_look_ahead(sched, events, count);
		for (size_t i = 0; i < count; skipped = events[i++] + 1) {
			for (; checks && G_UNLIKELY(skipped < events[i]); skipped++)
				check_context(sched, skipped);
			take_event(sched, events[i], sched->hints[i]);
		}
	}
	for (; checks && skipped < batch->events + batch->count; skipped++)
		check_context(sched, skipped);
	*out = sched->out;
	out->count = (size_t)(sched->next_span - out->spans);
	set_output(sched, own);
	if (G_UNLIKELY(sched->has_blocked_reasons))
		blocked_reason_hold_back(sched, out);
}

__attribute__((flatten)) void
sched_take_one(struct sched *sched, const struct batch *batch, size_t index)
{
	const struct event *event = &batch->events[index];
	const bool wants_all = batch->wanted_count == batch->count;

	if (G_UNLIKELY(!index))
		warm_caches(sched, batch);
	if (index % LOOK_AHEAD == 0 && wants_all)
		thread_table_look_ahead(sched, batch->wanted + index,
					MIN(batch->count - index, LOOK_AHEAD));
	if (sched_kinds(sched->pass.needs) >> event->kind & 1)
		take_event(
			sched, event,
			wants_all ? sched->hints[index % LOOK_AHEAD]
				  : idmap_get(&sched->by_id, thread_key(event->other, event->cpu)));
	else
		check_context(sched, event);
	flush_if_full(sched);
}

/* Sets the capabilities, but for those that partial.c does. */
static void
conclude(struct sched *sched)
{
	const enum state_bug bug = sched->caps.state_bug;
	struct trace_caps *caps = &sched->caps;
	unsigned reasons = 0; /* a bit for each that occurs */

	*caps = sched->seen_caps;
	caps->state_bug = bug;
	for (size_t reason = 0; reason < PREV_STATES; reason++) {
		const uint64_t *counts = sched->switch_counts[reason][0];
		const uint64_t *of_idle = sched->switch_counts[reason][1];
		const uint64_t count = counts[0] + counts[1] + of_idle[0] + of_idle[1];

		caps->switches += count;
		reasons |= count ? 1U << sched->prev_states[reason] : 0;
	}

	const bool vague = reasons & (1U << PREV_UNKNOWN | 1U << PREV_VOLUNTARY);

	caps->has_preemption = reasons & ~(1U << PREV_UNKNOWN);
	caps->has_sleep = caps->has_wakeups &&
			  (!vague || reasons & (1U << PREV_SLEEPING | 1U << PREV_BLOCKED |
						1U << PREV_STOPPED));
	snapshot_caps(sched, caps);
}

static void
finish_spans(struct sched *sched, ticks last)
{
	for (uint16_t number = 0; number < (uint16_t)sched->cpu_count; number++)
		cpu_finish(sched, number, last);
	for (size_t i = 0; !sched->snapshot.ended && i < sched_thread_count(sched); i++) {
		thread_finish(sched, sched_thread(sched, i), last);
		flush_if_full(sched);
	}
	sched_flush(sched);
}

bool
sched_finish(struct sched *sched, ticks last, size_t cpus, kind_set kinds)
{
	const ticks recorded = MIN(last, sched->kernel_end);
	bool wrong = syscalls_conclude(sched, kinds);

	sched->cpu_count = MAX(sched->cpu_count, cpus);
	sched->in_pass = false;
	sched->seen_caps.kinds = kinds;
	if (!sched->caps.is_complete)
		partial_find_stopped_cpus(sched, recorded);
	finish_spans(sched, last);
	if (!sched->caps.is_complete) {
		prev_state_conclude(sched);
		/* Misread states give false evidence, so the first pass is run again. */
		if (sched->caps.state_bug == STATES_SHIFTED && !sched->unshifts) {
			sched->unshifts = true;
			return false;
		}
		conclude(sched);
		cgroups_conclude(sched);
		/* Only now can one thread's throttling be seen to hold for its cgroup. */
		wrong |= sched->has_throttled && sched->cgroups.any && judges_evidence(sched);
		wrong |= partial_conclude(sched, recorded) || sched->idled_too_late ||
			 sched->suspends.count || sched->caps.state_bug == STATES_INDEXED;
		sched->caps.hides_migrations =
			!sched->caps.has_migrations && sched->missing.untraced_migration;
		sched->caps.is_complete = true;
	}
	/* These two depend on the kinds of event that the pass took. */
	sched->caps.hides_interrupts = sched->seen_caps.hides_interrupts;
	sched->caps.has_pids |= sched->seen_caps.has_pids && judges_evidence(sched);
	thread_table_finish(sched);
	return !wrong;
}

const struct trace_caps *
sched_caps(const struct sched *sched)
{
	return &sched->caps;
}

const struct gaps *
sched_gaps(const struct sched *sched)
{
	return &sched->gaps;
}

const struct gaps *
sched_suspends(const struct sched *sched)
{
	return &sched->suspends;
}

const struct coverage *
sched_coverage(const struct sched *sched)
{
	return &sched->coverage;
}

const struct stacks *
sched_stacks(const struct sched *sched)
{
	return &sched->stacks;
}

bool
sched_has_switched(const struct sched *sched, size_t cpu)
{
	return sched->cpus[cpu].switched;
}

bool
sched_knows_idle(const struct sched *sched, size_t cpu)
{
	size_t in_use = 0;

	for (size_t i = 0; i < sched->cpu_count; i++)
		in_use += sched->cpus[i].switched;
	return sched->cpus[cpu].has_idled || sched->idle_count >= in_use;
}
