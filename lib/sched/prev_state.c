/*
 * Two faults of Linux from 4.14 on, in the state that sched_switch records. This is rule 10.
 *
 *	true state               R  S  D  T    t  X    Z    P      I  preempted
 *	its index, in 4.14       R  S  D  S|D  T  S|T  D|T  S|D|T  t  R
 *	shifted, until 4.20      S  D  T  t    X  Z    P    I      R+ R+
 *
 * Both were copied into stable and vendors' kernels, so the version proves nothing. The readers
 * undo the letters that only an index can give.
 */
#include "lib/sched/model.h"

/* An idle thread never sleeps. Seeing it do so this often shows the shift. */
#define SLEEPING_IDLE_THREADS 2

void
prev_state_set_bug(struct sched *sched, enum state_bug bug)
{
	static const uint8_t unshifted[LEAVE_REASONS] = {
		[LEAVE_VOLUNTARY] = LEAVE_VOLUNTARY, [LEAVE_PREEMPTED] = LEAVE_PREEMPTED,
		[LEAVE_SLEEP] = LEAVE_PREEMPTED,     [LEAVE_BLOCK] = LEAVE_SLEEP,
		[LEAVE_STOP] = LEAVE_BLOCK,	     [LEAVE_TRACED] = LEAVE_STOP,
		[LEAVE_REAPED] = LEAVE_STOP,	     [LEAVE_DEAD] = LEAVE_DEAD,
		[LEAVE_PARKED] = LEAVE_DEAD,	     [LEAVE_IDLE] = LEAVE_SLEEP,
	};

	sched->facts.state_bug = bug;
	for (int32_t recorded = 0; recorded < LEAVE_REASONS; recorded++)
		sched->reasons[recorded] = bug == STATES_SHIFTED
						   ? unshifted[recorded]
						   : (uint8_t)leave_in_general(recorded);
	if (bug == STATES_INDEXED)
		sched->reasons[LEAVE_TRACED] = LEAVE_SLEEP;
}

/* These kernel threads wait for work in the state I, and cannot be stopped. */
static bool
idles_in_the_kernel(name_id name)
{
	static const char *const prefixes[] = { "kworker/", "rcu_", "rcuo" };

	for (size_t i = 0; name && i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(name_text(name), prefixes[i]))
			return true;
	return false;
}

G_GNUC_NO_INLINE enum leave_reason
prev_state_resolve(struct sched *sched, const struct event *event)
{
	const struct thread *known = event->task_name ? NULL : sched_running(sched, event->cpu);
	const name_id name = known ? known->name : event->task_name;

	if (event->leave == LEAVE_TRACED && idles_in_the_kernel(name)) {
		sched->counting.state_bug = STATES_INDEXED;
		return LEAVE_SLEEP;
	}
	if (sched->reasons[event->leave] == LEAVE_STOP && idles_in_the_kernel(name))
		return LEAVE_SLEEP;
	/* Nothing is preempted for the idle thread. */
	if (event->leave == LEAVE_PREEMPTED &&
	    (event->other == TASK_IDLE || idles_in_the_kernel(name)))
		return LEAVE_SLEEP;
	return sched->reasons[event->leave];
}

/* Under the shift an idle thread leaves as S, and a thread that makes way for one hardly does. */
static bool
is_shifted(const struct sched *sched)
{
	uint64_t of_idle[LEAVE_REASONS], from_idle = 0, to_idle = 0;

	for (size_t reason = 0; reason < LEAVE_REASONS; reason++) {
		of_idle[reason] = sched->departures[reason][true][false];
		from_idle += of_idle[reason];
		to_idle += sched->departures[reason][false][true];
	}
	return of_idle[LEAVE_SLEEP] >= SLEEPING_IDLE_THREADS &&
	       10 * of_idle[LEAVE_SLEEP] >= 9 * from_idle &&
	       4 * sched->departures[LEAVE_SLEEP][false][true] < to_idle;
}

void
prev_state_conclude(struct sched *sched)
{
	prev_state_set_bug(sched, !weighs_evidence(sched) ? sched->facts.state_bug
				  : is_shifted(sched)	  ? STATES_SHIFTED
							  : sched->counting.state_bug);
}
