/*
 * What a row is about: a thread, a process, a name, a cgroup, a CPU or the whole system. Names and
 * processes are known only when a pass has finished, so an analysis sums its figures by subject, a
 * thread's index or a CPU's number, and adds them up by group afterwards.
 *
 * By cgroup, a thread that moved is several subjects: the members of lib/sched/cgroups.h. Those
 * come first, and the threads' indexes follow. Most figures go straight to a cgroup's common
 * member.
 */
#pragma once

#include "lib/analysis/table/table.h"
#include "lib/base/idmap.h"
#include "lib/query/query.h"

enum grouping {
	BY_THREAD,
	BY_PROCESS,
	BY_NAME,
	BY_CGROUP,
	BY_CPU,
	BY_SYSTEM,
	BY_UNSET,
	BY_STEM, /* names that differ only in their numbers; only pictures go by it */
};

/* For set_choice(), in the order above. */
#define GROUPINGS "thread|process|name|cgroup|cpu|system"
#define GROUPING(by) (1U << (by))
#define GROUPINGS_OF_THREADS                                                                       \
	(GROUPING(BY_THREAD) | GROUPING(BY_PROCESS) | GROUPING(BY_NAME) | GROUPING(BY_CGROUP))
#define GROUPINGS_ALL (GROUPING(BY_UNSET) - 1)
#define NO_GROUP UINT32_MAX
#define NO_SUBJECT UINT32_MAX

struct group {
	const struct thread *thread; /* that it is named after */
	name_id cgroup;		     /* its path, if the groups are cgroups and it is known */
	uint32_t members;	     /* counts its subjects, but for a common one */
	uint32_t first_member;	     /* a subject; the others follow through next_member */
};

typedef struct groups {
	const struct query *query;
	enum grouping by;
	GArray *all; /* by id and then birth for a table; as first seen for a picture */
	uint32_t *of_subject;
	uint32_t *next_member; /* for each subject; NO_SUBJECT after the last */
	size_t subjects;
} Groups;

/* Counts the subjects that come before the threads' own. */
static inline uint32_t
count_members(const struct query *query, enum grouping by)
{
	return by == BY_CGROUP && query->selection.sums_members
		       ? query->selection.cgroups->member_count
		       : 0;
}

/* Whether a subject stands for all the threads of a cgroup. */
static inline bool
subject_is_common(const struct query *query, enum grouping by, uint32_t subject)
{
	return count_members(query, by) && subject < query->selection.cgroups->common_count;
}

/* Returns the subject that has a thread's own totals, for this grouping and at this time. */
static inline uint32_t
own_subject_at(const struct query *query, enum grouping by, const struct thread *thread,
	       uint16_t cpu, ticks time)
{
	if (by == BY_CPU)
		return cpu == CPU_NONE ? 0 : cpu + 1U;
	if (by == BY_SYSTEM || !thread)
		return 0;
	if (G_LIKELY(!count_members(query, by)))
		return thread->index;

	const struct memberships *moves = selection_moves(&query->selection, thread->index);

	return moves ? membership_at(moves, membership_find(moves, time))->member
		     : count_members(query, by) + thread->index;
}

/* Returns the subject that a pass sums figures under, for this grouping and at this time. */
static inline uint32_t
subject_at(const struct query *query, enum grouping by, const struct thread *thread, uint16_t cpu,
	   ticks time)
{
	if (G_UNLIKELY(count_members(query, by)) && thread && !thread->idle)
		return cgroups_common_member(query->selection.cgroups, thread, time);
	return own_subject_at(query, by, thread, cpu, time);
}

/* These are for the groupings of threads, after a pass. */

/* Counts the subjects. */
size_t subject_count(const struct query *query, enum grouping by);
/* Returns a subject's thread. */
const struct thread *subject_thread(const struct query *query, enum grouping by, uint32_t subject);
/* Returns the path of a subject of BY_CGROUP, or 0 if that is unknown. */
name_id subject_cgroup(const struct query *query, uint32_t subject);
/* Returns a subject's totals. Of the members of a cgroup, the first listed has those of all. */
const struct thread_totals *subject_totals(const struct query *query, enum grouping by,
					   uint32_t subject);
/* Returns what a subject itself did in the selection. */
struct member_activity subject_activity(const struct query *query, enum grouping by,
					uint32_t subject);
/* Does for a subject what query_lists_thread() does for a thread. */
bool subject_is_listed(const struct query *query, enum grouping by, uint32_t subject);
/* Returns a value that is the same for the subjects that belong in one group. */
uint64_t grouping_key(const struct query *query, enum grouping by, uint32_t subject);
/* Returns the first subject of this one's group that it was given. `firsts` remembers those. */
uint32_t first_of_group(struct idmap *firsts, const struct query *query, enum grouping by,
			uint32_t subject);

/*
 * Groups the listed threads, or the CPUs, for a table. Fails if the trace cannot tell the groups
 * apart. `also` may be NULL, or has a bool for each subject that needs a group anyway.
 */
struct groups *groups_new(const struct query *query, enum grouping by, const GArray *also,
			  GError **err);
/* Groups all but the idle threads, for a picture. One of an unknown process stands alone. */
struct groups *groups_of_all_threads(const struct query *query, enum grouping by);
/* Returns the name that a group of threads goes by in a picture, which omits a program's folder. */
name_id group_name(const struct groups *groups, uint32_t index);
/* Replaces the numbers in a name, so that "pool-12-thread-3" becomes "pool-*-thread-*". */
name_id name_stem(name_id name);
/* Frees the groups. */
void groups_free(struct groups *groups);

/* Returns a subject's group, or NO_GROUP for a thread or CPU that is not listed. */
static inline uint32_t
group_of(const struct groups *groups, size_t subject)
{
	return subject < groups->subjects ? groups->of_subject[subject] : NO_GROUP;
}

/* Returns the subject that a walk through a group's members begins at. */
static inline uint32_t
group_first_member(const struct groups *groups, uint32_t index)
{
	return g_array_index(groups->all, struct group, index).first_member;
}

/* Makes a table whose first columns say which group a row is about, and then these. */
struct table *groups_table(const struct groups *groups, const struct column *columns, size_t count);
/* Puts the cells that say which group a row is about. */
void groups_put(const struct groups *groups, uint32_t index, struct table *table);

/* Puts a thread's id, or null if the thread is NULL. */
void table_put_thread_id(struct table *table, const struct query *query,
			 const struct thread *thread);
/* Puts the name of a subject's group, and the id of its thread or process if it is one. */
void table_put_group_of(struct table *table, const struct query *query, enum grouping by,
			uint32_t subject);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Groups, groups_free)
