/* The finding that threads took turns on one lock. */
#include <inttypes.h>

#include "lib/analysis/findings/evidence.h"

#define MAX_FINDINGS 2

/* Draws only the threads that took turns, for a few turns on each side of the longest wait. */
static void
draw_turns(const struct evidence *evidence, struct finding *finding)
{
	const struct query *query = evidence->run.query;
	const struct range wait = finding->subject.range;
	const ticks margin = 2 * range_length(wait);
	g_autofree char *interval =
		interval_around(range_clip((struct range){ wait.begin - MIN(wait.begin, margin),
							   wait.end + margin },
					   query_window(query)),
				query);
	GString *command = g_string_new("svg --thread ");
	char id[ID_TEXT_SIZE];

	for (guint i = 0; i < finding->victims->len; i++)
		g_string_append_printf(
			command, "%s%s", i ? "," : "",
			query_id_text(query,
				      ((const struct thread *)finding->victims->pdata[i])->id, id));
	g_string_append_printf(command, " -i %s -o convoy.svg", interval);
	finding->command = g_string_free(command, FALSE);
}

static bool
add_convoy(struct evidence *evidence, const struct lock_usage *lock, GError **err)
{
	g_autoptr(GPtrArray) waiters = g_ptr_array_new();

	for (size_t i = 0; i < lock->waiters.count; i++)
		if (is_program(evidence, lock->waiters.threads[i]))
			threads_add(waiters, lock->waiters.threads[i]);
	if (waiters->len < 2 || lock->count < CONVOY_WAITS ||
	    !is_notable(evidence, lock->total, CONVOY_PART))
		return true;

	struct finding *finding = finding_add(
		evidence, FINDING_CONVOY,
		(struct path_subject){ lock->longest_waiter,
				       range_clip(lock->longest, query_window(evidence->run.query)),
				       false });

	g_ptr_array_extend(finding->victims, waiters, NULL, NULL);
	for (size_t i = 0; i < lock->releasers.count; i++)
		threads_add(finding->culprits, lock->releasers.threads[i]);
	finding->time = lock->total;
	say_threads(evidence, finding, lock->waiters.has_more ? "at least " : "", waiters);
	say_lock(finding, " took turns on ", lock);
	g_string_append_printf(finding->text, ", and waited for it %" PRIu64 " times", lock->count);
	say_time(evidence, finding, ", for ", lock->total);

	g_autoptr(Path) path = NULL;

	if (!find_path(evidence, finding->subject, &path, err))
		return false;
	/*
	 * Some pools let one thread wait for work with a lock held, while the others queue for it.
	 * A trace shows that the last releaser slept, but not whether it held the lock then.
	 */
	finding->may_be_idle = path && path->main && path->main->activity.state == STATE_SLEEPING &&
			       path->main->activity.thread != finding->subject.thread;
	g_string_append(finding->text,
			finding->may_be_idle ? " in all. That is harmless if its holder only waits "
					       "for work; if not, hold it for less time."
					     : " in all. Hold it for less time, or split it.");
	draw_turns(evidence, finding);
	return true;
}

bool
find_convoys(struct evidence *evidence, const GPtrArray *locks, GError **err)
{
	const GPtrArray *findings = evidence->diagnosis.findings;

	for (guint i = 0, had = findings->len; i < locks->len && findings->len < had + MAX_FINDINGS;
	     i++)
		if (!add_convoy(evidence, locks->pdata[i], err))
			return false;
	return true;
}
