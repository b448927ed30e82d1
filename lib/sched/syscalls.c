/* System calls, which lie on top of a thread's spans. This is rule 9. */
#include "lib/sched/model.h"

G_GNUC_NO_INLINE static void
tell_in_kernel(const struct sched *sched, const struct thread *thread, struct range whole)
{
	const uint16_t cpu = thread->progress.cpu;

	if (!is_in_view(sched, whole, cpu) || is_in_gap(sched, whole) || thread->filtered_out ||
	    range_length(suspended_part(sched, whole)))
		return;

	const struct span span = {
		.whole = whole,
		.seen = range_clip(whole, sched->window),
		.thread = thread,
		.state = STATE_RUNNING,
		.cpu = cpu,
	};

	sched->observer.in_kernel(sched->observer.self, &span);
}

void
report_in_kernel(struct sched *sched, const struct thread *thread, ticks now)
{
	if (!sched->observer.in_kernel)
		return;

	const struct range whole = { thread->kernel_since, now };
	const bool heard = thread->syscall.active & thread->selected;

	if (is_brief(sched, whole) && is_plain(sched, whole, thread->progress.cpu))
		hold_brief(sched, BRIEF_IN_KERNEL, brief_of(whole, thread->index, 0, 0), heard);
	else if (heard)
		tell_in_kernel(sched, thread, whole);
}

/* A call goes by its name, or else by its number. */
static uint64_t
call_key(name_id name, int32_t number)
{
	return name ? name : UINT64_C(1) << 32 | (uint32_t)number;
}

static void
add_key(struct idmap *calls, uint64_t key)
{
	if (G_UNLIKELY(!idmap_get(calls, key)))
		idmap_set(calls, key, calls);
}

/* The call has most likely returned, and no exit says so. */
G_GNUC_NO_INLINE static void
note_returned(struct sched *sched, const struct syscall *call)
{
	if (!sched->syscalls.known)
		add_key(&sched->syscalls.returned, call_key(call->name, call->number));
}

__attribute__((flatten)) void
take_syscall_entry(struct sched *sched, const struct event *event)
{
	struct thread *thread = context_of(sched, event);

	if (!thread || thread->idle)
		return;

	/* A call may be traced twice, once by number and once by name. */
	const struct syscall *open = &thread->syscall;
	const bool twice =
		!open->name != !event->other_name && open->active && open->number == event->number;

	if (twice) {
		thread->syscall.name |= event->other_name;
		return;
	}
	if (G_UNLIKELY(open->active & (open->wakeups > 0)))
		note_returned(sched, open);
	if (G_UNLIKELY(sched->syscalls.ignores_all ||
		       idmap_get(&sched->syscalls.ignored,
				 call_key(event->other_name, event->number)))) {
		thread->syscall.active = false;
		return;
	}
	thread->syscall = (struct syscall){ event->time,   event->address, event->other_name,
					    event->number, true,	   0 };
	thread->kernel_since = event->time;
}

__attribute__((flatten)) void
take_syscall_exit(struct sched *sched, const struct event *event)
{
	struct thread *thread = context_of(sched, event);

	if (!thread)
		return;
	if (!sched->syscalls.known && thread->syscall.active && thread->syscall.wakeups)
		add_key(&sched->syscalls.exited,
			call_key(thread->syscall.name, thread->syscall.number));

	const struct range whole = { thread->syscall.since, event->time };

	if (thread->progress.state == STATE_RUNNING)
		report_in_kernel(sched, thread, event->time);
	if (sched->observer.syscall && thread->syscall.active && thread->selected &&
	    is_in_view(sched, whole, event->cpu) && !is_in_gap(sched, whole)) {
		const struct syscall_span span = {
			.whole = whole,
			.seen = range_clip(whole, sched->window),
			.thread = thread,
			.call = &thread->syscall,
			.result = event->result,
			.cpu = event->cpu,
			.counted = whole.end < sched->window.end,
		};

		sched->observer.syscall(sched->observer.self, &span);
	}
	thread->syscall.active = false;
}

/* A call whose thread has slept twice since, and is not dying, has most likely returned. */
static void
note_calls_left_open(struct sched *sched)
{
	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread *thread = sched_thread(sched, i);
		const char *name = name_text(thread->syscall.name);

		if (thread->syscall.active &&
		    thread->syscall.wakeups + thread_is_asleep(thread) > 1 &&
		    !(name && g_str_has_prefix(name, "exit")))
			note_returned(sched, &thread->syscall);
	}
}

bool
syscalls_conclude(struct sched *sched, kind_set kinds)
{
	struct syscall_coverage *calls = &sched->syscalls;

	if (calls->known || !(sched_kinds(&sched->observer) & KIND(EVENT_SYSCALL_EXIT)))
		return false;
	note_calls_left_open(sched);
	for (size_t i = 0; i < calls->returned.capacity; i++) {
		const struct idmap_slot *slot = &calls->returned.slots[i];

		if (slot->value && !idmap_get(&calls->exited, slot->key))
			add_key(&calls->ignored, slot->key);
	}
	calls->ignores_all = (kinds & KINDS_SYSCALL) == KIND(EVENT_SYSCALL_ENTRY);
	calls->known = true;
	return calls->ignores_all || calls->ignored.count;
}
