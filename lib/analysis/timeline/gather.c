#include "lib/analysis/timeline/gather.h"

#include "lib/base/idmap.h"

/* A grouping will do if the groups that get colours have this share of the run time. */
#define ENOUGH_COVER 0.7
/* A coarser grouping hides threads, so it must colour this much more. */
#define WORTHWHILE_GAIN 0.15

struct sorting {
	const struct query *query;
	struct gathering *gathering;
	struct idmap by_identity; /* to the group's place in `all`, plus one */
	struct idmap stems;
};

/* "pool-12-thread-3" comes to "pool-*-thread-*". */
static name_id
stem_of(struct sorting *sorting, name_id name)
{
	name_id stem = GPOINTER_TO_UINT(idmap_get(&sorting->stems, name));

	if (stem)
		return stem;

	g_autoptr(GString) text = g_string_new(NULL);

	for (const char *at = name_text(name); *at; at++) {
		if (!g_ascii_isdigit(*at))
			g_string_append_c(text, *at);
		else if (!g_ascii_isdigit(at[1]))
			g_string_append_c(text, '*');
	}
	stem = name_for(text->str);
	idmap_set(&sorting->stems, name, GUINT_TO_POINTER(stem));
	return stem;
}

static name_id
group_name(struct sorting *sorting, const struct thread *thread)
{
	if (!thread->last_name)
		return name_for(query_thread_name(sorting->query, thread));
	return sorting->gathering->by == UNIT_STEM ? stem_of(sorting, thread->last_name)
						   : thread->last_name;
}

static uint32_t
find_group(struct sorting *sorting, const struct thread *thread)
{
	struct gathering *gathering = sorting->gathering;
	const name_id name = group_name(sorting, thread);
	const bool alone = gathering->by == UNIT_THREAD ||
			   (gathering->by == UNIT_PROCESS && thread->pid == PID_NONE);
	const uint64_t identity = gathering->by == UNIT_PROCESS ? (uint64_t)thread->pid : name;
	const uint32_t known =
		alone ? 0 : GPOINTER_TO_UINT(idmap_get(&sorting->by_identity, identity));

	if (!known) {
		gathering->all[gathering->count++] =
			(struct group){ .name = name, .least_id = TASK_NONE };
		if (!alone)
			idmap_set(&sorting->by_identity, identity,
				  GSIZE_TO_POINTER(gathering->count));
		return (uint32_t)gathering->count - 1;
	}
	/* A process goes by the name of its first thread. */
	if (thread->id == (task_id)thread->pid)
		gathering->all[known - 1].name = name;
	return known - 1;
}

static void
join_group(struct group *group, const struct thread *thread)
{
	const struct thread_totals *totals = &thread->totals;
	const struct range life = { thread->born, thread->died ? thread->death : TICKS_MAX };

	group->least_id = MIN(group->least_id, thread->id);
	group->run_overall += thread->run_overall;
	if (!thread_is_listed(thread))
		return;
	if (!group->threads++) {
		group->busiest = thread;
		group->life = life;
	}
	if (thread->run_overall > group->busiest->run_overall)
		group->busiest = thread;
	group->life.begin = MIN(group->life.begin, life.begin);
	group->life.end = MAX(group->life.end, life.end);
	group->run += totals->time[STATE_RUNNING];
	group->wait += totals->time[STATE_RUNNABLE] + totals->open_wait;
	group->wait_max = MAX(group->wait_max, MAX(totals->wait_max, totals->unfinished_wait));
}

static int
by_run_overall(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	if (a->run_overall != b->run_overall)
		return a->run_overall > b->run_overall ? -1 : 1;
	return group_compare_ids(a, b);
}

GPtrArray *
gathering_rank(const struct gathering *gathering)
{
	GPtrArray *ranked = g_ptr_array_sized_new((guint)gathering->count);
	struct idmap namesakes = { 0 };

	for (size_t i = 0; i < gathering->count; i++)
		g_ptr_array_add(ranked, &gathering->all[i]);
	g_ptr_array_sort(ranked, by_run_overall);
	for (size_t i = 0; i < gathering->count; i++) {
		struct group *group = ranked->pdata[i];
		const uint32_t busier = GPOINTER_TO_UINT(idmap_get(&namesakes, group->name));

		idmap_set(&namesakes, group->name, GUINT_TO_POINTER(busier + 1));
		group->key = (uint64_t)group->name << 32 | busier;
	}
	idmap_clear(&namesakes, NULL);
	return ranked;
}

void
gathering_init(struct gathering *gathering, const struct query *query, enum row_unit by)
{
	const struct sched *sched = query_sched(query);
	const size_t threads = sched_thread_count(sched);
	struct sorting sorting = { .query = query, .gathering = gathering };

	*gathering = (struct gathering){
		.by = by,
		.all = g_new(struct group, threads),
		.of_thread = g_new(uint32_t, threads),
	};
	for (size_t i = 0; i < threads; i++) {
		const struct thread *thread = sched_thread(sched, i);

		gathering->of_thread[i] = thread->idle ? NO_GROUP : find_group(&sorting, thread);
		if (!thread->idle)
			join_group(&gathering->all[gathering->of_thread[i]], thread);
	}

	idmap_clear(&sorting.by_identity, NULL);
	idmap_clear(&sorting.stems, NULL);
}

void
gathering_clear(struct gathering *gathering)
{
	g_free(gathering->all);
	g_free(gathering->of_thread);
	*gathering = (struct gathering){ 0 };
}

/* The share of the run time that would be in colour. */
static double
cover(const struct query *query, enum row_unit by, bool overall)
{
	struct gathering gathering;
	ticks longest[THREAD_COLOURS] = { 0 };
	double total = 0, covered = 0;

	gathering_init(&gathering, query, by);
	for (size_t i = 0; i < gathering.count; i++) {
		ticks run = overall ? gathering.all[i].run_overall : gathering.all[i].run;

		total += (double)run;
		for (size_t rank = 0; rank < THREAD_COLOURS; rank++) {
			const ticks longer = MAX(run, longest[rank]);

			run = MIN(run, longest[rank]);
			longest[rank] = longer;
		}
	}
	gathering_clear(&gathering);
	for (size_t rank = 0; rank < THREAD_COLOURS; rank++)
		covered += (double)longest[rank];
	return total > 0 ? covered / total : 1;
}

enum row_unit
grouping_choose(const struct query *query, bool overall)
{
	enum row_unit best = UNIT_THREAD;
	double best_cover = cover(query, best, overall);

	for (enum row_unit by = UNIT_NAME; by <= UNIT_STEM && best_cover < ENOUGH_COVER; by++) {
		const double covered = cover(query, by, overall);

		if (covered >= best_cover + WORTHWHILE_GAIN) {
			best = by;
			best_cover = covered;
		}
	}
	return best;
}
