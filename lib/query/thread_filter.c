/* Which threads and entities --thread, --pid and --cgroup select, once a pass has met them all. */
#include "lib/base/error.h"
#include "lib/base/text.h"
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

bool
query_check_patterns(const struct query *query, const struct filter *filter, GError **err)
{
	const GPtrArray *all = filter->threads;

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

/* Adds the paths of the known cgroups that match to a set. Returns false if none does. */
static bool
match_cgroups(const struct idmap *known, const char *glob, struct idmap *picked)
{
	bool any = false;

	for (const struct idmap_slot *slot = known->slots; slot < known->slots + known->capacity;
	     slot++) {
		if (!slot->value ||
		    (strcmp(glob, slot->value) != 0 && !text_matches(glob, slot->value)))
			continue;
		idmap_set(picked, slot->key, slot->value);
		any = true;
	}
	return any;
}

/* Fills a set with the paths that --cgroup picks. Each glob must match one. */
static bool
pick_cgroups(const struct query *query, struct idmap *picked, GError **err)
{
	const GPtrArray *globs = query->filter->cgroups;
	struct idmap known = { 0 };
	bool matched = true;

	for (size_t i = 0; i < sched_thread_count(query->sched); i++) {
		const struct memberships *all = sched_thread(query->sched, i)->cgroups;

		for (size_t j = 0; all && j < all->len; j++)
			if (membership_at(all, j)->path)
				idmap_set(&known, membership_at(all, j)->path,
					  (void *)name_text(membership_at(all, j)->path));
	}
	for (size_t i = 0; matched && i < globs->len; i++) {
		const char *glob = globs->pdata[i];
		g_autofree char *looser = g_strconcat("*", glob, "*", NULL);

		if (match_cgroups(&known, glob, picked))
			continue;
		matched = match_cgroups(&known, looser, picked)
				  ? fail(err,
					 "no thread is in the cgroup '%s', but some match --cgroup "
					 "'%s'",
					 glob, looser)
				  : fail(err,
					 "no cgroup matches --cgroup '%s'; `stats threads --by "
					 "cgroup` lists them",
					 glob);
	}
	idmap_clear(&known, NULL);
	return matched;
}

static bool
was_in(const struct thread *thread, const struct idmap *paths)
{
	for (size_t i = 0; thread->cgroups && i < thread->cgroups->len; i++)
		if (idmap_get(paths, membership_at(thread->cgroups, i)->path))
			return true;
	return false;
}

/* Leaves picked only the threads that were ever in these cgroups. Returns false if none was. */
static bool
keep_to_cgroups(struct query *query, const struct idmap *paths)
{
	const struct cgroups *cgroups = sched_cgroups(query->sched);
	bool any = false;

	for (size_t i = 0; i < query->selection.thread_count; i++) {
		query->threads_picked[i] &= was_in(sched_thread(query->sched, i), paths);
		any |= query->threads_picked[i];
	}
	if (!cgroups->member_count)
		return any;
	query->selection.cgroups = cgroups;
	query->selection.members = query->members_picked = g_new(bool, cgroups->member_count);
	for (size_t i = 0; i < cgroups->member_count; i++)
		query->members_picked[i] = idmap_get(paths, cgroups->members[i].path);
	return any;
}

static bool
pick_by_cgroup(struct query *query, GError **err)
{
	struct idmap paths = { 0 };
	const bool picked = query_need_cgroups(query, err) && pick_cgroups(query, &paths, err) &&
			    (keep_to_cgroups(query, &paths) ||
			     fail(err, "no thread matches both --cgroup and %s",
				  query->filter->threads ? "--thread" : "--pid"));

	idmap_clear(&paths, NULL);
	return picked;
}

bool
query_need_cgroups(const struct query *query, GError **err)
{
	return sched_cgroups(query->sched)->any ||
	       fail(err, "this trace does not say which cgroup a thread is in; record with `perf "
			 "sched record --all-cgroups`, or add the event cgroup:cgroup_attach_task "
			 "and start the work after the recording");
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

	/*
	 * An exec gives one thread's process, which is not enough to find all of a process's
	 * threads.
	 */
	if (filter->pids && !query->caps->has_pids)
		return fail(err, "--pid: this trace does not say which process a thread is in; use "
				 "--thread");
	if (!query_check_patterns(query, query->filter, err))
		return false;
	if (!pick_all(query) && (filter->threads || filter->pids))
		return fail(err, "no thread matches %s; `stats processes` lists them",
			    filter->threads ? "both --thread and --pid" : "--pid");
	return !filter->cgroups || pick_by_cgroup(query, err);
}

bool
query_picks_entity(const struct query *query, uint32_t entity)
{
	return !query->selection.threads || query->entities_picked[entity];
}
