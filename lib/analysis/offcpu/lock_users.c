#include "lib/analysis/offcpu/lock_users.h"

#include "lib/base/idmap.h"

#define MAX_LOCKS 16384
/*
 * A waiter for a busy mutex may sleep several times before it has it. A wait for a condition that
 * is woken before it sleeps looks like a release, but is rare.
 */
#define MAX_SLEEPS_PER_RELEASE 10

static guint
hash_id(const void *key)
{
	const struct lock_id *id = key;

	return (guint)(idmap_hash(id->address + id->key) >> 32);
}

static gboolean
same_id(const void *left, const void *right)
{
	const struct lock_id *a = left, *b = right;

	return a->address == b->address && a->key == b->key;
}

static int
compare_usages(const void *left, const void *right)
{
	const struct lock_usage *a = *(const struct lock_usage *const *)left,
				*b = *(const struct lock_usage *const *)right;

	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	if (a->id.address != b->id.address)
		return a->id.address < b->id.address ? -1 : 1;
	return (a->id.key > b->id.key) - (a->id.key < b->id.key);
}

GPtrArray *
lock_users_sorted(const struct lock_users *users)
{
	GPtrArray *sorted = g_ptr_array_new();
	GHashTableIter each;

	if (!users->locks)
		return sorted;
	g_hash_table_iter_init(&each, users->locks);
	for (void *usage; g_hash_table_iter_next(&each, &usage, NULL);)
		g_ptr_array_add(sorted, usage);
	g_ptr_array_sort(sorted, compare_usages);
	return sorted;
}

struct lock_usage *
lock_users_find(const struct lock_users *users, struct lock_id id)
{
	return users->locks ? g_hash_table_lookup(users->locks, &id) : NULL;
}

struct lock_usage *
lock_users_get(struct lock_users *users, struct lock_id id)
{
	struct lock_usage *usage = lock_users_find(users, id);

	if (usage)
		return usage;
	if (!users->locks)
		users->locks = g_hash_table_new_full(hash_id, same_id, g_free, NULL);
	if (g_hash_table_size(users->locks) == MAX_LOCKS) {
		g_autoptr(GPtrArray) sorted = lock_users_sorted(users);

		for (size_t i = MAX_LOCKS / 4; i < MAX_LOCKS; i++)
			g_hash_table_remove(users->locks, sorted->pdata[i]);
	}
	usage = g_new(struct lock_usage, 1);
	*usage = (struct lock_usage){ .id = id };
	g_hash_table_add(users->locks, usage);
	return usage;
}

void
lock_users_clear(struct lock_users *users)
{
	g_clear_pointer(&users->locks, g_hash_table_unref);
}

/* This is the Space-Saving algorithm: a newcomer takes the last place, and inherits its weight. */
void
lock_threads_add(struct lock_threads *list, const struct thread *thread, ticks time)
{
	size_t at = 0;

	if (!thread)
		return;
	while (at < list->count && list->threads[at] != thread)
		at++;
	if (at == LOCK_THREADS) {
		list->has_more = true;
		at--;
	} else if (at == list->count) {
		list->count++;
	}

	const ticks weight = list->weights[at] + time;

	for (; at && list->weights[at - 1] < weight; at--) {
		list->threads[at] = list->threads[at - 1];
		list->weights[at] = list->weights[at - 1];
	}
	list->threads[at] = thread;
	list->weights[at] = weight;
}

bool
futex_is_lock(const struct lock_usage *usage)
{
	return usage->releases_by_waiters &&
	       usage->releases_by_waiters * MAX_SLEEPS_PER_RELEASE >= usage->sleeps;
}
