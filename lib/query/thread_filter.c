/* Which threads and entities --thread and --pid select, once a pass has met them all. */
#include "lib/base/error.h"
#include "lib/query/pass.h"

static bool
is_met(const struct query *query, const char *pattern)
{
	const struct trace_info *info = query->info;

	for (size_t i = 0; i < sched_thread_count(query->sched); i++) {
		const struct thread *thread = sched_thread(query->sched, i);

		if (pattern_picks(pattern, thread->id, query_thread_name(query, thread)))
			return true;
	}
	for (size_t i = 0; i < info->entity_count; i++)
		if (pattern_picks(pattern, TASK_NONE, info->entities[i].name))
			return true;
	return false;
}

static bool
matches_nothing(const struct query *query, const char *pattern, GError **err)
{
	g_autofree char *looser = g_strconcat("*", pattern, "*", NULL);

	if (is_met(query, looser))
		return fail(err, "no thread is called '%s', but some match --thread '%s'", pattern,
			    looser);
	if (query->info->state_count)
		return fail(err,
			    "no entity or thread matches --thread '%s'; `stats states` lists them",
			    pattern);
	return fail(err, "no thread matches --thread '%s'; `stats threads` lists them", pattern);
}

/* A mistyped name must not be dropped in silence because another one matches. */
static bool
check_patterns(const struct query *query, GError **err)
{
	const GPtrArray *all = query->filter->threads;

	for (size_t i = 0; all && i < all->len; i++) {
		char *const *patterns = g_ptr_array_index(all, i);

		if (is_met(query, patterns[0]))
			continue;
		for (char *const *item = patterns + (patterns[1] != NULL); *item; item++)
			if (!is_met(query, *item))
				return matches_nothing(query, *item, err);
	}
	return true;
}

static bool
pick_all(struct query *query)
{
	const struct trace_info *info = query->info;
	bool any = false;

	query->entities_picked = g_new(bool, info->entity_count);
	for (size_t i = 0; i < info->entity_count; i++) {
		query->entities_picked[i] =
			filter_picks(query->filter, TASK_NONE, info->entities[i].name, PID_NONE);
		any |= query->entities_picked[i];
	}
	query->selection.thread_count = sched_thread_count(query->sched);
	query->selection.threads = query->threads_picked =
		g_new0(bool, query->selection.thread_count + 1);
	for (size_t i = 0; i < query->selection.thread_count; i++) {
		const struct thread *thread = sched_thread(query->sched, i);

		query->threads_picked[i] = filter_picks(
			query->filter, thread->id, query_thread_name(query, thread), thread->pid);
		any |= query->threads_picked[i];
	}
	return any;
}

bool
pass_pick_threads(struct query *query, GError **err)
{
	const struct filter *filter = query->filter;

	/* An exec gives one thread's process, which is not enough to find all of a process's
	 * threads. */
	if (filter->pids && !query->caps->has_pids)
		return fail(err, "--pid: this trace does not say which process a thread is in; use "
				 "--thread");
	return check_patterns(query, err) &&
	       (pick_all(query) || fail(err, "no thread matches %s; `stats processes` lists them",
					filter->threads ? "both --thread and --pid" : "--pid"));
}

bool
query_picks_entity(const struct query *query, uint32_t entity)
{
	return !query->selection.threads || query->entities_picked[entity];
}
