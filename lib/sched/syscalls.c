/* System calls, which lie on top of a thread's spans. This is rule 9. */
#include "lib/sched/model.h"

void
emit_in_kernel(struct sched *sched, const struct thread *thread, ticks now)
{
	const struct range whole = { thread->kernel_since, now };

	if (!(sched->pass.needs & NEEDS_IN_KERNEL) ||
	    (G_UNLIKELY(sched->has_gaps) &&
	     (is_in_gap(sched, whole) || thread->pid_filter.filtered_out ||
	      range_length(suspended_part(sched, whole)))))
		return;
	/* Whether it is in a call cannot be predicted, so the span is made and then taken back. */
	struct raw_span *span = emit(sched, SPAN_IN_KERNEL, whole, thread, thread->status.cpu);

	sched->next_span = span + thread->syscall.active;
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
handle_syscall_entry(struct sched *sched, const struct event *event)
{
	struct thread *thread = current_thread(sched, event);

	/* With NEEDS_PROCESSES alone, the event is taken only for its process. */
	if (!thread || thread->idle || !(sched->pass.needs & (NEEDS_SYSCALLS | NEEDS_IN_KERNEL)))
		return;

	/* A call may be traced twice, once by number and once by name. */
	const struct syscall *open = &thread->syscall;
	/* Whether a call is open cannot be predicted. */
	const bool twice = open->active & (open->number == event->syscall.nr) &
			   ((open->name == 0) != (event->syscall.name == 0));

	if (G_UNLIKELY(twice)) {
		thread->syscall.name |= event->syscall.name;
		return;
	}
	if (G_UNLIKELY(open->active & (open->wakeups > 0)))
		note_returned(sched, open);
	if (G_UNLIKELY(sched->syscalls.ignores_all ||
		       idmap_get(&sched->syscalls.ignored,
				 call_key(event->syscall.name, event->syscall.nr)))) {
		thread->syscall.active = false;
		return;
	}
	thread->syscall = (struct syscall){ event->time,
					    event->syscall.first_argument,
					    event->syscall.name,
					    event->syscall.nr,
					    true,
					    0 };
	thread->kernel_since = event->time;
}

__attribute__((flatten)) void
handle_syscall_exit(struct sched *sched, const struct event *event)
{
	struct thread *thread = current_thread(sched, event);

	if (!thread)
		return;
	if (!sched->syscalls.known & thread->syscall.active & (thread->syscall.wakeups > 0))
		add_key(&sched->syscalls.exited,
			call_key(thread->syscall.name, thread->syscall.number));

	const struct range whole = { thread->syscall.since, event->time };

	if (thread->status.state == STATE_RUNNING)
		emit_in_kernel(sched, thread, event->time);
	if (sched->pass.needs & NEEDS_SYSCALLS && thread->syscall.active &&
	    !is_in_gap(sched, whole)) {
		emit(sched, SPAN_SYSCALL, whole, thread, event->cpu);
		*last_detail(sched) =
			(struct span_detail){ .of.result = event->syscall.ret, thread->syscall };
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

	if (calls->known || !(sched->pass.needs & (NEEDS_SYSCALLS | NEEDS_IN_KERNEL)))
		return false;
	/* An excerpt has only the calls that its source followed, and `record` follows all. */
	calls->known = sched->snapshot.has_statements;
	if (calls->known)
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
