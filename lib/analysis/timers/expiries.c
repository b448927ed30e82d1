#include "lib/analysis/timers/expiries.h"

/* A cancelled timer is never taken out, so a full set drops its oldest. This is 10 MB at most. */
#define SET_BITS 15
#define WAYS 10
/* A hard timer may interrupt a soft one. */
#define MAX_DEPTH 2
/* hrtimers have four clocks. */
#define CLOCKS 4
#define CALLBACK_GAP_NS 100000

struct started_timer {
	ticks started;
	uint64_t softexpires; /* 0 in a free slot */
	const struct thread *setter;
	uint32_t slack;
	int32_t id;
};

struct callback {
	struct expiry expiry;
	const struct thread *interrupted;
	int32_t id;
	bool is_hard;
};

struct timer_cpu {
	struct callback callbacks[MAX_DEPTH]; /* the one at `depth` is the last to have ended */
	size_t depth;
	uint64_t now; /* of its last callback */
	ticks now_read, last_exit;
};

struct expiries {
	uint64_t hz;
	ticks callback_gap, second;
	ticks offsets[CLOCKS]; /* the trace's clock less a timer's, as last seen; it may wrap */
	size_t clocks_seen;
	struct timer_cpu cpus[MAX_CPUS];
	struct started_timer sets[1 << SET_BITS][WAYS];
};

struct expiries *
expiries_new(uint64_t hz)
{
	struct expiries *expiries = g_new0(struct expiries, 1);

	expiries->hz = hz;
	expiries->callback_gap = ticks_from_ns(CALLBACK_GAP_NS, hz);
	expiries->second = ticks_from_ns(NS_PER_SECOND, hz);
	return expiries;
}

void
expiries_free(struct expiries *expiries)
{
	g_free(expiries);
}

/* Returns the timer's slot, or else the one that it should take. */
static struct started_timer *
slot_of(struct expiries *expiries, int32_t id)
{
	struct started_timer *set = expiries->sets[idmap_hash((uint64_t)id) >> (64 - SET_BITS)];
	struct started_timer *oldest = set;

	for (struct started_timer *slot = set; slot < set + WAYS; slot++) {
		if (slot->id == id)
			return slot;
		oldest = slot->started < oldest->started ? slot : oldest;
	}
	return oldest;
}

bool
expiries_follows_callback(const struct expiries *expiries, const struct event *event)
{
	return event->cpu != CPU_NONE &&
	       event->time - expiries->cpus[event->cpu].last_exit < expiries->callback_gap;
}

static void
take_start(struct expiries *expiries, const struct observed_event *observed)
{
	const struct event *event = observed->event;
	const struct timer_cpu *cpu = &expiries->cpus[event->cpu];
	const struct callback *last = &cpu->callbacks[MIN(cpu->depth, MAX_DEPTH - 1)];
	/* LTTng has no flags to show that the kernel restarts a timer in its interrupt. */
	const bool is_restart =
		last->id == event->timer.id && last->interrupted == observed->task &&
		last->expiry.setter != observed->task && expiries_follows_callback(expiries, event);

	*slot_of(expiries, event->timer.id) = (struct started_timer){
		.started = event->time,
		.softexpires = event->timer.softexpires,
		.setter = event->flags & IN_INTERRUPT || is_restart ? NULL : observed->task,
		.slack = event->timer.slack,
		.id = event->timer.id,
	};
}

/* Returns the offset of the clock that is within a second of this one, or else a new one. */
static ticks *
clock_near(struct expiries *expiries, ticks offset)
{
	for (size_t i = 0; i < MIN(expiries->clocks_seen, CLOCKS); i++)
		if (offset - expiries->offsets[i] + expiries->second < 2 * expiries->second)
			return &expiries->offsets[i];

	ticks *clock = &expiries->offsets[expiries->clocks_seen++ % CLOCKS];

	*clock = offset;
	return clock;
}

/* Returns when, on the trace's clock, the kernel read the `now` of a callback. */
static ticks
when_now_was_read(struct expiries *expiries, const struct event *event)
{
	const struct timer_cpu *cpu = &expiries->cpus[event->cpu];

	if (event->timer.now == cpu->now)
		return cpu->now_read;

	const ticks now = ticks_from_ns(event->timer.now, expiries->hz);
	ticks *offset = clock_near(expiries, event->time - now);
	const ticks read = now + *offset;

	/* The callbacks of another clock may have come first in the same interrupt. */
	if (expiries_follows_callback(expiries, event) && read <= event->time &&
	    read + expiries->callback_gap >= cpu->now_read)
		return read;
	*offset = event->time - now;
	return event->time;
}

static struct expiry
expire(struct expiries *expiries, const struct event *event)
{
	struct timer_cpu *cpu = &expiries->cpus[event->cpu];
	struct started_timer *slot = slot_of(expiries, event->timer.id);
	const struct started_timer timer = *slot;

	cpu->now_read = when_now_was_read(expiries, event);
	cpu->now = event->timer.now;
	if (timer.id == event->timer.id)
		*slot = (struct started_timer){ 0 };
	/* No timer expires early, so such a start was replaced by one that was not recorded. */
	if (timer.id != event->timer.id || !timer.softexpires || timer.softexpires > cpu->now)
		return (struct expiry){ .function = event->irq.name };

	const ticks overdue = ticks_from_ns(cpu->now - timer.softexpires, expiries->hz);

	return (struct expiry){
		.started = timer.started,
		.due = MAX(cpu->now_read - MIN(overdue, cpu->now_read), timer.started),
		.slack = ticks_from_ns(timer.slack, expiries->hz),
		.setter = timer.setter,
		.function = event->irq.name,
		.is_known = true,
	};
}

static void
take_entry(struct expiries *expiries, const struct observed_event *observed)
{
	const struct event *event = observed->event;
	struct timer_cpu *cpu = &expiries->cpus[event->cpu];
	const struct callback callback = { !timer_has_times(event)
						   ? (struct expiry){ .function = event->irq.name }
						   : expire(expiries, event),
					   observed->task, event->timer.id,
					   event->flags & EVENT_IN_HARDIRQ };

	/* In any other nesting, an exit is missing. */
	cpu->depth = cpu->depth && !cpu->callbacks[0].is_hard && callback.is_hard;
	cpu->callbacks[cpu->depth++] = callback;
}

void
expiries_take(struct expiries *expiries, const struct observed_event *observed)
{
	const struct event *event = observed->event;

	if (event->cpu == CPU_NONE)
		return;

	struct timer_cpu *cpu = &expiries->cpus[event->cpu];

	if (event->kind == EVENT_TIMER_ENTRY) {
		take_entry(expiries, observed);
	} else if (event->kind == EVENT_TIMER_EXIT) {
		cpu->depth -= cpu->depth != 0;
		cpu->last_exit = event->time;
	} else if (timer_has_times(event)) {
		take_start(expiries, observed);
	}
}

const struct expiry *
expiries_running(const struct expiries *expiries, const struct observed_event *observed)
{
	const struct event *event = observed->event;
	const struct timer_cpu *cpu = event->cpu == CPU_NONE ? NULL : &expiries->cpus[event->cpu];
	const struct callback *top = cpu && cpu->depth ? &cpu->callbacks[cpu->depth - 1] : NULL;

	/* A soft callback may be interrupted, and under PREEMPT_RT preempted. */
	return top && top->interrupted == observed->task &&
			       top->is_hard == !!(event->flags & EVENT_IN_HARDIRQ)
		       ? &top->expiry
		       : NULL;
}
