/* The finding that threads were blocked for long, in the kernel or on a program's own lock. */
#include <inttypes.h>

#include "lib/analysis/findings/evidence.h"

static const struct episodes *
long_blocks_of(const struct evidence *evidence, const struct thread *thread)
{
	const struct blocked_sleeps *sleeps = idmap_get(&evidence->blocked, thread->index);

	return sleeps ? &sleeps->long_ones : NULL;
}

static bool
is_long_in_all(const struct evidence *evidence, ticks time)
{
	return is_notable(evidence, time, BLOCKED_PART) || lasts(evidence, time, BLOCKED_ENOUGH);
}

/* A whole sleep ends where the wait after it begins, so the walk can leave out all that is later.
 */
static struct path_subject
subject_of(const struct evidence *evidence, const struct thread *thread, struct range range)
{
	const struct range window = query_window(evidence->run.query);

	return (struct path_subject){ thread, range_clip(range, window), range.end < window.end };
}

static int
compare_blocks(const void *left, const void *right, void *evidence)
{
	const ticks a =
		range_length(long_blocks_of(evidence, *(const struct thread *const *)left)->worst);
	const ticks b =
		range_length(long_blocks_of(evidence, *(const struct thread *const *)right)->worst);

	return (a < b) - (a > b);
}

/* Drivers' threads sleep uninterruptibly until a timer, or until there is work for another. */
static bool
is_only_pausing(const struct path *path)
{
	const struct activity *main = path && path->main ? &path->main->activity : NULL;
	const struct interrupt waker =
		interrupt_of_value(main && main->state == STATE_BLOCKED ? main->reason.by : 0);

	return (main && main->state == STATE_SLEEPING) || is_timer(waker);
}

/* A thread that is blocked on one that lacks a CPU suffers from what another finding names. */
static bool
is_a_symptom(const struct evidence *evidence, const struct path *path)
{
	const struct activity *main = path && path->main ? &path->main->activity : NULL;

	return main && main->state == STATE_RUNNABLE &&
	       (has_finding(evidence, FINDING_OVERLOADED, NULL) ||
		has_finding(evidence, FINDING_THROTTLED, main->thread) ||
		has_finding(evidence, FINDING_CONFINED, main->thread));
}

/* The sentence that follows is about the longest, so this says whose that was. */
static void
say_longest(const struct evidence *evidence, struct finding *finding, const char *words)
{
	const struct query *query = evidence->run.query;

	g_string_append_printf(finding->text, "%s; the longest", words);
	if (finding->victims->len > 1)
		g_string_append_printf(finding->text, ", of %s,",
				       query_thread_name(query, finding->subject.thread));
	say_time(evidence, finding, " took ", range_length(finding->subject.range));
}

static void
add_blocked(struct evidence *evidence, GPtrArray *victims, const struct path *path)
{
	const struct episodes *worst = long_blocks_of(evidence, victims->pdata[0]);
	struct finding *finding = finding_add(
		evidence, FINDING_BLOCKED, subject_of(evidence, victims->pdata[0], worst->worst));
	const bool is_own =
		path && path->main && path->main->activity.thread == finding->subject.thread;
	const name_id cause =
		is_own && path->main->activity.cause ? path->main->activity.cause : worst->cause;
	uint64_t count = 0;

	g_ptr_array_extend(finding->victims, victims, NULL, NULL);
	for (guint i = 0; i < victims->len; i++) {
		finding->time += long_blocks_of(evidence, victims->pdata[i])->time;
		count += long_blocks_of(evidence, victims->pdata[i])->count;
	}
	say_threads(evidence, finding, "", victims);
	say_time(evidence, finding, victims->len > 1 ? " were blocked for " : " was blocked for ",
		 finding->time);
	if (count > 1) {
		g_string_append_printf(finding->text, " in %" PRIu64, count);
		say_longest(evidence, finding, " long sleeps");
	}
	if (strcmp(name_text(cause), "blocked") != 0)
		g_string_append_printf(finding->text, " (%s)", name_text(cause));
	say_path(evidence, finding, path);
}

/* All the blocked threads make one finding, which explains the longest sleep. */
static bool
find_uninterruptible(struct evidence *evidence, GError **err)
{
	const struct sched *sched = evidence->run.query->sched;
	g_autoptr(GPtrArray) victims = g_ptr_array_new();

	for (size_t i = 0; evidence->blocked.count && i < sched_thread_count(sched); i++) {
		const struct episodes *own = long_blocks_of(evidence, sched_thread(sched, i));

		if (own && is_long_in_all(evidence, own->time) &&
		    !has_finding(evidence, FINDING_CONVOY, sched_thread(sched, i)) &&
		    is_program(evidence, sched_thread(sched, i)) &&
		    !is_in_a_slow_span(evidence, own->worst))
			g_ptr_array_add(victims, sched_thread(sched, i));
	}
	g_ptr_array_sort_with_data(victims, compare_blocks, evidence);
	for (unsigned tries = 0; victims->len && tries < MAX_TRIES; tries++) {
		const struct thread *first = victims->pdata[0];
		g_autoptr(Path) path = NULL;

		if (!find_path(evidence,
			       subject_of(evidence, first, long_blocks_of(evidence, first)->worst),
			       &path, err))
			return false;
		if (!is_a_symptom(evidence, path) && !is_only_pausing(path)) {
			add_blocked(evidence, victims, path);
			break;
		}
		g_ptr_array_remove_index(victims, 0);
	}
	return true;
}

/* Too few waits for a convoy may still be long ones. */
static bool
is_held_long(const struct evidence *evidence, const struct lock_usage *lock, struct range longest)
{
	return is_programs_futex(evidence, lock) &&
	       lasts(evidence, range_length(longest), BLOCKED_MILLISECONDS) &&
	       is_long_in_all(evidence, lock->total) &&
	       !has_finding(evidence, FINDING_CONVOY, lock->longest_waiter) &&
	       !has_finding(evidence, FINDING_INVERSION, lock->longest_waiter) &&
	       !is_in_a_slow_span(evidence, longest);
}

static void
add_lock_wait(struct evidence *evidence, const struct lock_usage *lock, struct path_subject subject,
	      const struct path *path)
{
	struct finding *finding = finding_add(evidence, FINDING_BLOCKED, subject);

	finding->is_lock_wait = true;
	finding->time = lock->total;
	threads_add(finding->victims, subject.thread);
	for (size_t i = 0; i < lock->waiters.count; i++)
		threads_add(finding->victims, lock->waiters.threads[i]);
	for (size_t i = 0; i < lock->releasers.count; i++)
		threads_add(finding->culprits, lock->releasers.threads[i]);
	say_threads(evidence, finding, lock->waiters.has_more ? "at least " : "", finding->victims);
	say_lock(finding, finding->victims->len > 1 ? " were blocked on " : " was blocked on ",
		 lock);
	say_time(evidence, finding, " for ", lock->total);
	if (lock->total > range_length(subject.range))
		say_longest(evidence, finding, " in all");
	say_path(evidence, finding, path);
}

static bool
find_lock_wait(struct evidence *evidence, const GPtrArray *locks, GError **err)
{
	for (guint i = 0, tries = 0; i < locks->len && tries < MAX_TRIES; i++) {
		const struct lock_usage *lock = locks->pdata[i];
		const struct path_subject subject =
			subject_of(evidence, lock->longest_waiter, lock->longest);
		g_autoptr(Path) path = NULL;

		if (!is_held_long(evidence, lock, subject.range))
			continue;
		tries++;
		if (!find_path(evidence, subject, &path, err))
			return false;
		if (!is_a_symptom(evidence, path) && !is_only_pausing(path)) {
			add_lock_wait(evidence, lock, subject, path);
			break;
		}
	}
	return true;
}

bool
find_blocked(struct evidence *evidence, const GPtrArray *locks, GError **err)
{
	return find_lock_wait(evidence, locks, err) && find_uninterruptible(evidence, err);
}
