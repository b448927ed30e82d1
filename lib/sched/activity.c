/* Interrupts and system calls: what lies on top of a CPU's slices and a thread's spans. */
#include "lib/sched/model.h"

#define IN_INTERRUPT (EVENT_IN_HARDIRQ | EVENT_IN_SOFTIRQ)

static name_id
softirq_name(int32_t vector)
{
	static const char *const names[] = {
		"HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
		"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU",
	};
	static name_id interned[G_N_ELEMENTS(names)];

	if (vector < 0 || (size_t)vector >= G_N_ELEMENTS(names))
		return 0;
	if (!interned[vector])
		interned[vector] = name_intern(names[vector], strlen(names[vector]));
	return interned[vector];
}

static struct interrupt
interrupt_of(const struct event *event)
{
	const bool soft = event->kind == EVENT_SOFTIRQ_ENTRY || event->kind == EVENT_SOFTIRQ_EXIT;
	const name_id vector_name = soft ? softirq_name(event->number) : 0;

	return (struct interrupt){ vector_name ? vector_name : event->other_name, event->number,
				   soft };
}

static bool
same_interrupt(struct interrupt a, struct interrupt b)
{
	return a.soft == b.soft && a.number == b.number;
}

void
take_interrupt_entry(struct sched *sched, const struct event *event)
{
	if (event->cpu == CPU_NONE)
		return;

	struct cpu *cpu = &sched->cpus[event->cpu];
	const struct interrupt interrupt = interrupt_of(event);

	/* Nothing lies beneath a soft interrupt, nor does one nest in itself: an exit is missing.
	 */
	if (interrupt.soft || cpu->depth == MAX_NESTED_INTERRUPTS)
		cpu->depth = 0;
	else if (cpu->depth && same_interrupt(cpu->interrupts[cpu->depth - 1].interrupt, interrupt))
		cpu->depth--;
	cpu->interrupts[cpu->depth++] =
		(struct open_interrupt){ interrupt, event->time, event->flags & IN_INTERRUPT };
	sched->cpu_count = MAX(sched->cpu_count, event->cpu + 1U);
}

void
take_interrupt_exit(struct sched *sched, const struct event *event)
{
	if (event->cpu == CPU_NONE)
		return;

	struct cpu *cpu = &sched->cpus[event->cpu];
	const struct interrupt interrupt = interrupt_of(event);
	uint8_t depth = cpu->depth;

	while (depth && !same_interrupt(cpu->interrupts[depth - 1].interrupt, interrupt))
		depth--;
	if (!depth)
		return;
	cpu->depth = depth - 1;

	const struct open_interrupt *open = &cpu->interrupts[cpu->depth];
	const struct range whole = { open->since, event->time };

	if (!sched->observer.interrupt)
		return;
	if (is_brief(sched, whole) && is_plain(sched, whole, event->cpu)) {
		hold_brief(sched, BRIEF_INTERRUPT, brief_of(whole, 0, event->cpu, interrupt.soft),
			   true);
	} else if (is_in_view(sched, whole, event->cpu)) {
		const struct interrupt_span span = {
			.whole = whole,
			.seen = range_clip(whole, sched->window),
			.interrupt = open->interrupt,
			.cpu = event->cpu,
			.counted = whole.end < sched->window.end,
		};

		sched->observer.interrupt(sched->observer.self, &span);
	}
}

struct waker
waker_of(struct sched *sched, const struct event *event)
{
	const size_t depth = event->cpu == CPU_NONE ? 0 : sched->cpus[event->cpu].depth;
	const struct open_interrupt *top =
		depth ? &sched->cpus[event->cpu].interrupts[depth - 1] : NULL;
	const bool hard = event->flags & EVENT_IN_HARDIRQ;
	struct waker waker = { .time = event->time, .cpu = event->cpu, .is_interrupt = true };

	/* A timer or an IPI has flags, but no handler event; some formats have only the events. */
	if (top && !(hard && top->interrupt.soft) && (!top->flagged || event->flags & IN_INTERRUPT))
		waker.interrupt = top->interrupt;
	else if (event->flags & IN_INTERRUPT)
		waker.interrupt = (struct interrupt){ .number = -1, .soft = !hard };
	else
		waker = (struct waker){
			context_of(sched, event), { 0 }, event->time, event->cpu, false
		};
	if (waker.thread && !(event->flags & EVENT_NEW_THREAD))
		sched->counting.hides_interrupts |= waker.thread->idle;
	return waker;
}

G_GNUC_NO_INLINE static void
tell_in_kernel(const struct sched *sched, const struct thread *thread, struct range whole)
{
	const uint16_t cpu = thread->progress.cpu;

	if (!is_in_view(sched, whole, cpu) || is_in_gap(sched, whole))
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
	thread->syscall = (struct syscall){ event->time, event->address, event->other_name,
					    event->number, true };
	thread->kernel_since = event->time;
}

__attribute__((flatten)) void
take_syscall_exit(struct sched *sched, const struct event *event)
{
	struct thread *thread = context_of(sched, event);

	if (!thread)
		return;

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
