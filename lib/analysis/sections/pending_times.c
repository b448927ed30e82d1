#include "lib/analysis/sections/pending_times.h"

#include "lib/base/idmap.h"

/* Past this, the last part of a section counts as unknown. */
#define MAX_PENDING 32768

/* One thread's ranges that go to the same sums. */
struct entry {
	ticks *time_in;
	uint32_t thread;
	struct range range; /* that covers them */
	ticks time;	    /* 0 once they have been added; the entry stays for the next ones */
	struct entry *next; /* of the same thread */
};

struct pending_times {
	GHashTable *entries;  /* a set, by `time_in` and thread */
	GPtrArray *of_thread; /* the first that has a time, by index */
	size_t count;	      /* that have a time */
	struct entry *last;   /* the next range is often for the same */
};

static guint
hash_entry(const void *key)
{
	const struct entry *entry = key;

	return (guint)(idmap_hash((uintptr_t)entry->time_in ^ idmap_hash(entry->thread)) >> 32);
}

static gboolean
same_entry(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->time_in == b->time_in && a->thread == b->thread;
}

struct pending_times *
pending_times_new(void)
{
	struct pending_times *pending = g_new0(struct pending_times, 1);

	pending->entries = g_hash_table_new_full(hash_entry, same_entry, g_free, NULL);
	pending->of_thread = g_ptr_array_new();
	return pending;
}

void
pending_times_free(struct pending_times *pending)
{
	g_hash_table_unref(pending->entries);
	g_ptr_array_unref(pending->of_thread);
	g_free(pending);
}

static gboolean
is_empty(void *entry, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
	return !((const struct entry *)entry)->time;
}

static struct entry *
entry_for(struct pending_times *pending, const struct entry *key)
{
	if (pending->last && same_entry(pending->last, key))
		return pending->last;
	if (g_hash_table_size(pending->entries) >= 2 * MAX_PENDING)
		g_hash_table_foreach_remove(pending->entries, is_empty, NULL);
	if (!(pending->last = g_hash_table_lookup(pending->entries, key)))
		g_hash_table_add(pending->entries, pending->last = g_memdup2(key, sizeof(*key)));
	return pending->last;
}

void
pending_times_add(struct pending_times *pending, ticks time_in[LIVE_STATES], uint32_t thread,
		  struct range range)
{
	struct entry *entry = entry_for(pending, &(struct entry){ time_in, .thread = thread });
	GPtrArray *first = pending->of_thread;

	if (!entry->time && pending->count == MAX_PENDING)
		return;
	if (!entry->time) {
		if (thread >= first->len)
			g_ptr_array_set_size(first, (int)thread + 1);
		entry->range = range;
		entry->next = first->pdata[thread];
		first->pdata[thread] = entry;
		pending->count++;
	}
	entry->range = (struct range){ MIN(entry->range.begin, range.begin), range.end };
	entry->time += range_length(range);
}

void
pending_times_take_span(struct pending_times *pending, const struct span *span)
{
	GPtrArray *first = pending->of_thread;

	while (span->thread->index < first->len && first->pdata[span->thread->index]) {
		struct entry *entry = first->pdata[span->thread->index];

		if (entry->range.begin >= span->whole.begin && entry->range.end <= span->whole.end)
			entry->time_in[span->type] += entry->time;
		first->pdata[span->thread->index] = entry->next;
		entry->time = 0;
		pending->count--;
	}
}
