/* Interrupts, which lie on top of a CPU's slices. This is rule 8. */
#include "lib/sched/model.h"

/* A soft interrupt that is preempted more often than this has lost its exit. */
#define MAX_PREEMPTIONS 65536
#define SLEEP_HASH_BITS 21

/* A time for which an interrupt ran on one CPU. */
struct interrupt_part {
	struct range range;
	uint16_t cpu;
};

/* Its parts are emitted only once its exit shows that it did go on. */
struct preempted_softirq {
	struct open_interrupt interrupts[MAX_NESTED_INTERRUPTS];
	uint8_t depth;
	ticks resumed;
	GArray *parts; /* a struct interrupt_part for each time that it ran before */
};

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

__attribute__((always_inline)) static inline struct interrupt
interrupt_of(const struct event *event)
{
	static const uint8_t kinds[EVENT_KIND_COUNT] = {
		[EVENT_SOFTIRQ_ENTRY] = INTERRUPT_SOFTIRQ, [EVENT_SOFTIRQ_EXIT] = INTERRUPT_SOFTIRQ,
		[EVENT_VECTOR_ENTRY] = INTERRUPT_VECTOR,   [EVENT_VECTOR_EXIT] = INTERRUPT_VECTOR,
		[EVENT_TIMER_ENTRY] = INTERRUPT_TIMER,	   [EVENT_TIMER_EXIT] = INTERRUPT_TIMER,
	};
	const uint8_t kind = kinds[event->kind];
	const name_id soft_name = kind == INTERRUPT_SOFTIRQ ? softirq_name(event->irq.vector) : 0;

	return (struct interrupt){ soft_name ? soft_name : event->irq.name,
				   kind <= INTERRUPT_SOFTIRQ ? event->irq.vector : -1, kind };
}

static bool
same_interrupt(struct interrupt a, struct interrupt b)
{
	return a.kind == b.kind && a.number == b.number &&
	       (a.kind != INTERRUPT_VECTOR || a.name == b.name);
}

void
interrupts_forget(struct sched *sched, struct thread *thread)
{
	if (!thread || !thread->softirq)
		return;
	g_array_unref(thread->softirq->parts);
	g_clear_pointer(&thread->softirq, g_free);
	sched->preempted_softirqs--;
}

static bool
is_in_softirq(const struct cpu *cpu)
{
	return cpu->depth && cpu->interrupts[0].interrupt.kind == INTERRUPT_SOFTIRQ;
}

static void
preempt_softirq(struct sched *sched, uint16_t number, struct thread *thread, ticks now)
{
	const struct cpu *cpu = &sched->cpus[number];

	if (!thread->softirq) {
		thread->softirq = g_new0(struct preempted_softirq, 1);
		thread->softirq->parts = g_array_new(FALSE, FALSE, sizeof(struct interrupt_part));
		sched->preempted_softirqs++;
	}

	struct preempted_softirq *softirq = thread->softirq;
	const struct interrupt_part part = {
		{ MAX(softirq->resumed, cpu->interrupts[0].since), now }, number
	};

	memcpy(softirq->interrupts, cpu->interrupts, sizeof(softirq->interrupts));
	/* Only a timer's callback runs inside it and can be preempted too. */
	softirq->depth =
		cpu->depth > 1 && cpu->interrupts[1].interrupt.kind == INTERRUPT_TIMER ? 2 : 1;
	g_array_append_val(softirq->parts, part);
	if (softirq->parts->len > MAX_PREEMPTIONS)
		interrupts_forget(sched, thread);
}

G_GNUC_NO_INLINE void
interrupts_switch(struct sched *sched, uint16_t number, struct thread *prev, struct thread *next,
		  ticks now)
{
	struct cpu *cpu = &sched->cpus[number];

	if (prev && prev == sched->last_prev && !prev->idle && !cpu->seen_elsewhere &&
	    is_in_softirq(cpu))
		preempt_softirq(sched, number, prev, now);
	else
		interrupts_forget(sched, prev);
	cpu->depth = 0;
	if (next && next->softirq) {
		memcpy(cpu->interrupts, next->softirq->interrupts, sizeof(cpu->interrupts));
		cpu->depth = next->softirq->depth;
		next->softirq->resumed = now;
	}
}

void
handle_interrupt_entry(struct sched *sched, const struct event *event)
{
	if (event->cpu == CPU_NONE)
		return;

	struct cpu *cpu = &sched->cpus[event->cpu];
	const struct interrupt interrupt = interrupt_of(event);

	/*
	 * Nothing lies beneath a soft interrupt, nor does one nest in itself: an exit is missing.
	 */
	if (interrupt.kind == INTERRUPT_SOFTIRQ || cpu->depth == MAX_NESTED_INTERRUPTS) {
		cpu->depth = 0;
		interrupts_forget(sched, cpu->curr);
	} else if (cpu->depth &&
		   same_interrupt(cpu->interrupts[cpu->depth - 1].interrupt, interrupt) &&
		   /* A hard timer may interrupt a soft one, with no event for its vector. */
		   !(interrupt.kind == INTERRUPT_TIMER && cpu->depth == 2 && is_in_softirq(cpu))) {
		cpu->depth--;
	}
	if (interrupt.kind == INTERRUPT_TIMER)
		throttling_note_timer(sched, interrupt.name, event->time);
	cpu->interrupts[cpu->depth++] =
		(struct open_interrupt){ interrupt, event->flags & IN_INTERRUPT, event->time };
	sched->cpu_count = MAX(sched->cpu_count, event->cpu + 1U);
}

/* `length` is of this part and those before it. */
static void
emit_interrupt(struct sched *sched, struct interrupt interrupt, struct interrupt_part part,
	       ticks length, unsigned flags)
{
	if (range_length(suspended_part(sched, part.range)) ||
	    is_unrecorded(sched, part.cpu, part.range))
		return;
	emit(sched, interrupt.kind == INTERRUPT_SOFTIRQ ? SPAN_SOFTIRQ : SPAN_HARDIRQ, part.range,
	     NULL, part.cpu)
		->flags = (uint16_t)flags;
	last_detail(sched)->of.interrupt = interrupt;
	last_detail(sched)->of.length = length;
}

/* Emits the times that it ran before it was preempted, and returns their sum. */
static ticks
emit_earlier_parts(struct sched *sched, const struct preempted_softirq *softirq,
		   const struct open_interrupt *open, unsigned flags)
{
	ticks length = 0;

	for (size_t i = 0; i < softirq->parts->len; i++) {
		struct interrupt_part part =
			g_array_index(softirq->parts, struct interrupt_part, i);

		part.range = range_clip(part.range, (struct range){ open->since, TICKS_MAX });
		length += range_length(part.range);
		if (range_length(part.range))
			emit_interrupt(sched, open->interrupt, part, length,
				       flags | SPAN_PREEMPTED);
	}
	return length;
}

void
handle_interrupt_exit(struct sched *sched, const struct event *event)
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
	cpu->depth = --depth;
	if (G_UNLIKELY(event->flags & EVENT_OUTSIDE))
		return;

	const struct open_interrupt *open = &cpu->interrupts[depth];
	const bool on_softirq = depth == 1 && is_in_softirq(cpu);
	const bool is_soft_timer =
		interrupt.kind == INTERRUPT_TIMER && !(event->flags & EVENT_IN_HARDIRQ);
	const unsigned flags = !depth			      ? SPAN_OUTERMOST
			       : !on_softirq || is_soft_timer ? SPAN_NESTED
							      : 0;
	const struct preempted_softirq *softirq = cpu->curr ? cpu->curr->softirq : NULL;
	struct interrupt_part last = { { open->since, event->time }, event->cpu };
	ticks earlier = 0;

	if (G_UNLIKELY(softirq) && open->since < softirq->resumed) {
		earlier = emit_earlier_parts(sched, softirq, open, flags);
		last.range.begin = softirq->resumed;
	}
	emit_interrupt(sched, open->interrupt, last, earlier + range_length(last.range), flags);
	if (!depth)
		interrupts_forget(sched, cpu->curr);
}

/* These are woken on the way out of an interrupt, when the flags no longer show it. */
static bool
runs_softirqs(name_id name)
{
	return name && (g_str_has_prefix(name_text(name), "ksoftirqd/") ||
			g_str_has_prefix(name_text(name), "ktimers/"));
}

static size_t
hash_sleep(uint32_t thread, unsigned state, stack_id stack, const struct syscall *call)
{
	const uint64_t where =
		call->active ? (uint64_t)call->name << 32 | (uint32_t)call->number : UINT64_MAX;

	return (size_t)(idmap_hash(idmap_hash(idmap_hash(where) + state) ^
				   ((uint64_t)thread << 32 | stack)) >>
			(64 - SLEEP_HASH_BITS));
}

static unsigned
length_bits(ticks length)
{
	return 64 - (unsigned)__builtin_clzll(length | 1);
}

bool
sched_idle_ended_such_a_sleep(const struct sched *sched, const struct raw_span *sleep,
			      const struct span_detail *detail)
{
	if (!sched->idle_ended_sleeps)
		return false;

	const unsigned longest = sched->idle_ended_sleeps[hash_sleep(
		sleep->thread, sleep->type, detail->of.stack, &detail->syscall)];

	/* With no stack and no call, only its length tells a sleep from those on a timer. */
	return longest && (detail->of.stack || detail->syscall.active ||
			   length_bits(range_length(sleep->whole)) <= longest + 1);
}

/* An idle thread wakes nobody by itself. */
G_GNUC_NO_INLINE static void
note_unmarked_interrupt(struct sched *sched, const struct event *event, const struct thread *wakee)
{
	if (!sched->seen_caps.hides_interrupts)
		sched->seen_caps.hides_interrupts = !runs_softirqs(event->wakeup.comm);
	if (!(sched->pass.needs & NEEDS_STACKS) || !(sched->pass.needs & NEEDS_INTERRUPTS))
		return;

	if (!sched->idle_ended_sleeps)
		sched->idle_ended_sleeps = g_malloc0(1U << SLEEP_HASH_BITS);

	uint8_t *longest = &sched->idle_ended_sleeps[hash_sleep(wakee->index, wakee->status.state,
								wakee->stack, &wakee->syscall)];

	*longest = (uint8_t)MAX(*longest, length_bits(event->time - wakee->status.since));
}

struct waker
waker_of(struct sched *sched, const struct event *event, const struct thread *wakee)
{
	const size_t depth = event->cpu == CPU_NONE ? 0 : sched->cpus[event->cpu].depth;
	const struct open_interrupt *top =
		depth ? &sched->cpus[event->cpu].interrupts[depth - 1] : NULL;
	const bool hard = event->flags & EVENT_IN_HARDIRQ;
	struct waker waker = { .time = event->time, .cpu = event->cpu, .is_interrupt = true };

	/* A timer or an IPI has flags, but no handler event; some formats have only the events. */
	if (top && !(hard && top->interrupt.kind == INTERRUPT_SOFTIRQ) &&
	    (!top->flagged || event->flags & IN_INTERRUPT))
		waker.interrupt = top->interrupt;
	else if (event->flags & IN_INTERRUPT)
		waker.interrupt =
			(struct interrupt){ .number = -1,
					    .kind = hard ? INTERRUPT_IRQ : INTERRUPT_SOFTIRQ };
	else
		waker = (struct waker){ current_thread(sched, event), event->time,
					.cpu = event->cpu };
	if (waker.thread && waker.thread->idle && !(event->flags & EVENT_NEW_THREAD))
		note_unmarked_interrupt(sched, event, wakee);
	return waker;
}
