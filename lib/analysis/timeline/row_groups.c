#include "lib/analysis/timeline/row_groups.h"

#include "lib/base/idmap.h"

/* A grouping will do if the groups that get colours have this share of the run time. */
#define ENOUGH_COVER 0.7
/* A coarser grouping hides threads, so it must colour this much more. */
#define WORTHWHILE_GAIN 0.15

/* Returns a thread's life, from when it first came to the subject's cgroups until it last left. */
static struct range
life_of(const struct query *query, enum grouping by, uint32_t subject)
{
	const struct thread *thread = subject_thread(query, by, subject);
	const struct range life = thread_life(thread);
	const struct memberships *moves = selection_moves(&query->selection, thread->index);
	struct range extent = { TICKS_MAX, 0 };

	for (size_t i = 0; moves && i < moves->len; i++)
		if (subject < count_members(query, by)
			    ? membership_at(moves, i)->member == subject
			    : selects_member(&query->selection, membership_at(moves, i)->member))
			extent = (struct range){ MIN(extent.begin, membership_at(moves, i)->since),
						 membership_range(moves, i).end };
	return extent.end ? range_clip(life, extent) : life;
}

static void
join_group(struct group_sums *group, const struct query *query, enum grouping by, uint32_t subject)
{
	const struct thread *thread = subject_thread(query, by, subject);
	const struct thread_totals *totals = subject_totals(query, by, subject);
	const struct range life = life_of(query, by, subject);

	group->least_id = MIN(group->least_id, thread->id);
	/* Only colours depend on this, so a thread that moved gives it all to its last cgroup. */
	if (subject == own_subject_at(query, by, thread, CPU_NONE, TICKS_MAX))
		group->run_overall += thread->run_overall;
	if (!subject_is_listed(query, by, subject))
		return;
	if (!group->threads++)
		group->life = life;
	if (!group->busiest || thread->run_overall > group->busiest->run_overall) {
		group->busiest = thread;
		group->busiest_subject = subject;
	}
	group->life.begin = MIN(group->life.begin, life.begin);
	group->life.end = MAX(group->life.end, life.end);
	group->run += totals->time[STATE_RUNNING];
	group->wait += totals->time[STATE_RUNNABLE] + totals->open_wait;
	group->wait_max = MAX(group->wait_max, MAX(totals->wait_max, totals->unfinished_wait));
}

static int
by_run_overall(const void *left, const void *right)
{
	const struct group_sums *a = *(struct group_sums *const *)left,
				*b = *(struct group_sums *const *)right;

	if (a->run_overall != b->run_overall)
		return a->run_overall > b->run_overall ? -1 : 1;
	return group_compare_ids(a, b);
}

GPtrArray *
row_groups_rank(const struct row_groups *row_groups)
{
	GPtrArray *ranked = g_ptr_array_sized_new((guint)row_groups->count);
	struct idmap namesakes = { 0 };

	for (size_t i = 0; i < row_groups->count; i++)
		g_ptr_array_add(ranked, &row_groups->all[i]);
	g_ptr_array_sort(ranked, by_run_overall);
	for (size_t i = 0; i < row_groups->count; i++) {
		struct group_sums *group = ranked->pdata[i];
		const uint32_t busier = GPOINTER_TO_UINT(idmap_get(&namesakes, group->name));

		idmap_set(&namesakes, group->name, GUINT_TO_POINTER(busier + 1));
		group->key = (uint64_t)group->name << 32 | busier;
	}
	idmap_clear(&namesakes, NULL);
	return ranked;
}

enum grouping
row_unit_grouping(enum row_unit by)
{
	static const enum grouping groupings[] = { [UNIT_THREAD] = BY_THREAD,
						   [UNIT_NAME] = BY_NAME,
						   [UNIT_STEM] = BY_STEM,
						   [UNIT_PROCESS] = BY_PROCESS,
						   [UNIT_CGROUP] = BY_CGROUP };

	return groupings[by];
}

void
row_groups_init(struct row_groups *row_groups, const struct query *query, enum row_unit by)
{
	g_autoptr(Groups) groups = groups_of_all_threads(query, row_unit_grouping(by));

	*row_groups = (struct row_groups){ by, g_new(struct group_sums, groups->all->len),
					   groups->all->len, g_steal_pointer(&groups->of_subject) };
	for (uint32_t i = 0; i < row_groups->count; i++)
		row_groups->all[i] =
			(struct group_sums){ .name = group_name(groups, i), .least_id = TASK_NONE };
	for (uint32_t i = 0; i < groups->subjects; i++)
		if (row_groups->of_subject[i] != NO_GROUP)
			join_group(&row_groups->all[row_groups->of_subject[i]], query, groups->by,
				   i);
}

void
row_groups_clear(struct row_groups *row_groups)
{
	g_free(row_groups->all);
	g_free(row_groups->of_subject);
}

/* Returns the share of the run time that would be in colour. */
static double
cover(const struct row_groups *row_groups, bool overall)
{
	ticks longest[THREAD_COLOURS] = { 0 };
	double total = 0, covered = 0;

	for (size_t i = 0; i < row_groups->count; i++) {
		ticks run = overall ? row_groups->all[i].run_overall : row_groups->all[i].run;

		total += (double)run;
		for (size_t rank = 0; run > longest[THREAD_COLOURS - 1] && rank < THREAD_COLOURS;
		     rank++) {
			const ticks longer = MAX(run, longest[rank]);

			run = MIN(run, longest[rank]);
			longest[rank] = longer;
		}
	}
	for (size_t rank = 0; rank < THREAD_COLOURS; rank++)
		covered += (double)longest[rank];
	return total > 0 ? covered / total : 1;
}

static void
prefer_if_worthwhile(enum row_unit *best, double *best_cover, enum row_unit by, double covered)
{
	if (by == UNIT_THREAD ||
	    (*best_cover < ENOUGH_COVER && covered >= *best_cover + WORTHWHILE_GAIN)) {
		*best = by;
		*best_cover = covered;
	}
}

struct row_units
row_units_choose(const struct query *query)
{
	struct row_units best = { UNIT_THREAD, UNIT_THREAD };
	double overall = 0, in_window = 0;

	for (enum row_unit by = UNIT_THREAD;
	     by <= UNIT_STEM && MIN(overall, in_window) < ENOUGH_COVER; by++) {
		struct row_groups row_groups;

		row_groups_init(&row_groups, query, by);
		prefer_if_worthwhile(&best.overall, &overall, by, cover(&row_groups, true));
		prefer_if_worthwhile(&best.in_window, &in_window, by, cover(&row_groups, false));
		row_groups_clear(&row_groups);
	}
	return best;
}
