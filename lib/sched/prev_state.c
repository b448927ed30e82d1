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
	static const uint8_t unshifted[PREV_STATES] = {
		[PREV_VOLUNTARY] = PREV_VOLUNTARY, [PREV_PREEMPTED] = PREV_PREEMPTED,
		[PREV_SLEEPING] = PREV_PREEMPTED,  [PREV_BLOCKED] = PREV_SLEEPING,
		[PREV_STOPPED] = PREV_BLOCKED,	   [PREV_TRACED] = PREV_STOPPED,
		[PREV_REAPED] = PREV_STOPPED,	   [PREV_DEAD] = PREV_DEAD,
		[PREV_PARKED] = PREV_DEAD,	   [PREV_IDLE] = PREV_SLEEPING,
	};

	sched->caps.state_bug = bug;
	sched->unsettled_states =
		bug == STATES_SHIFTED ? ~0U : 1U << PREV_TRACED | 1U << PREV_STOPPED;
	for (int32_t recorded = 0; recorded < PREV_STATES; recorded++)
		sched->prev_states[recorded] = bug == STATES_SHIFTED
						       ? unshifted[recorded]
						       : (uint8_t)prev_state_general(recorded);
	if (bug == STATES_INDEXED)
		sched->prev_states[PREV_TRACED] = PREV_SLEEPING;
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

G_GNUC_NO_INLINE enum prev_state
prev_state_resolve(struct sched *sched, const struct event *event)
{
	const struct thread *known = event->sw.prev_comm ? NULL : sched_running(sched, event->cpu);
	const name_id name = known ? known->name : event->sw.prev_comm;

	if (event->sw.prev_state == PREV_TRACED && idles_in_the_kernel(name)) {
		sched->seen_caps.state_bug = STATES_INDEXED;
		return PREV_SLEEPING;
	}
	if (sched->prev_states[event->sw.prev_state] == PREV_STOPPED && idles_in_the_kernel(name))
		return PREV_SLEEPING;
	/* Nothing is preempted for the idle thread. */
	if (event->sw.prev_state == PREV_PREEMPTED &&
	    (event->sw.next == TASK_IDLE || idles_in_the_kernel(name)))
		return PREV_SLEEPING;
	return sched->prev_states[event->sw.prev_state];
}

enum prev_state
sched_prev_state(struct sched *sched, const struct event *event, const struct thread *prev)
{
	struct event named = *event;

	/* The model may have moved on since the event. */
	if (!named.sw.prev_comm && prev)
		named.sw.prev_comm = prev->last_name;
	return prev_state_of(sched, &named);
}

/* Under the shift an idle thread leaves as S, and a thread that makes way for one hardly does. */
static bool
is_shifted(const struct sched *sched)
{
	uint64_t of_idle[PREV_STATES], from_idle = 0, to_idle = 0;

	for (size_t reason = 0; reason < PREV_STATES; reason++) {
		of_idle[reason] = sched->switch_counts[reason][true][false];
		from_idle += of_idle[reason];
		to_idle += sched->switch_counts[reason][false][true];
	}
	return of_idle[PREV_SLEEPING] >= SLEEPING_IDLE_THREADS &&
	       10 * of_idle[PREV_SLEEPING] >= 9 * from_idle &&
	       4 * sched->switch_counts[PREV_SLEEPING][false][true] < to_idle;
}

void
prev_state_conclude(struct sched *sched)
{
	prev_state_set_bug(sched, !judges_evidence(sched) ? sched->caps.state_bug
				  : is_shifted(sched)	  ? STATES_SHIFTED
							  : sched->seen_caps.state_bug);
}
