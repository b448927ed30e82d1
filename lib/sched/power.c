/* Time in which the machine, or one CPU, runs nothing. It is nobody's: this is rule 7. */
#include "lib/sched/model.h"

void
handle_suspend(struct sched *sched, const struct event *event)
{
	if (event->kind == EVENT_SUSPEND) {
		sched->suspended_at = event->time;
		return;
	}

	const struct range suspend = { sched->suspended_at, event->time };

	sched->suspended_at = TICKS_MAX;
	/* A switch since then shows that this is the end of some later suspend. */
	if (sched->caps.is_complete || !judges_evidence(sched) || suspend.begin >= suspend.end ||
	    suspend.begin < sched->latest_switch)
		return;
	gaps_add(&sched->suspends, suspend);
}

struct range
suspended_part(const struct sched *sched, struct range whole)
{
	const struct gaps *suspends = &sched->suspends;

	if (G_LIKELY(!suspends->count) || !gaps_overlap(suspends, whole))
		return (struct range){ 0 };

	size_t last = gaps_ended_by(suspends, whole.end);

	last -= last == suspends->count || suspends->ranges[last].begin >= whole.end;
	return range_clip(
		(struct range){ suspends->ranges[gaps_ended_by(suspends, whole.begin)].begin,
				suspends->ranges[last].end },
		whole);
}

void
handle_hotplug(struct sched *sched, const struct event *event)
{
	if (event->number < 0 || event->number >= MAX_CPUS)
		return;

	const uint16_t number = (uint16_t)event->number;
	struct cpu *cpu = &sched->cpus[number];

	sched->cpu_count = MAX(sched->cpu_count, number + 1U);
	if (event->kind == EVENT_CPU_ONLINE) {
		/* The kernel also says this of a CPU that is on its way down. */
		if (cpu->offline || !cpu->switched)
			cpu->online_since = event->time;
		if (cpu->offline || (!cpu->switched && !cpu->first_seen && !cpu->last_offline.end))
			cpu->last_offline.end = event->time;
		cpu->offline = false;
		return;
	}
	if (!cpu->offline)
		cpu->last_offline = (struct range){ event->time, TICKS_MAX };
	cpu->offline = true;
	throttling_note_switch(sched, number, NULL, NULL, event->time);
	if (cpu->curr || cpu->lost) /* it is unknown from here to its next switch */
		slice_close(sched, cpu->curr && cpu->curr->idle ? cpu->curr : NULL, PREV_UNKNOWN,
			    number, event->time);
}

void
handle_cpu_idle(struct sched *sched, const struct event *event)
{
	if (event->power.cpu >= MAX_CPUS || !(sched->pass.needs & NEEDS_IDLE_STATES))
		return;

	const uint16_t number = (uint16_t)event->power.cpu;
	struct cpu *cpu = &sched->cpus[number];
	const struct range whole = { cpu->idle_state_since, event->time };
	const bool enters = event->power.state >= 0 && event->power.state <= UINT8_MAX;

	/* A switch since it began shows that its end was lost. */
	if (whole.begin && whole.begin >= cpu->since && !cpu->lost)
		emit(sched, SPAN_IDLE_STATE, whole, NULL, number)->idle_state = cpu->idle_state;
	cpu->idle_state_since = enters ? event->time : 0;
	cpu->idle_state = (uint8_t)event->power.state;
	/* The next pass clears only so many CPUs. */
	if (number >= sched->cpu_count && number != event->cpu)
		cpu->idle_state_since = 0;
}
