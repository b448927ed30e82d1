/*
 * A map that never spilled is added up in place. One that did goes through three stable sorts:
 * by address as it spills; by group and key, which brings the parts of each row together; and,
 * once those are added up, by group and serial number, which is the order of the rows.
 */
#include "lib/analysis/aggregate/sums.h"

#include "lib/analysis/caveats.h"

/* A scratch file cannot hold this many entries, and a group's number fits in the other bits. */
#define SERIAL_BITS 40

/* Gives the entry its group and its row's key. Returns false if it is in no group. */
static bool
regroup(struct sums *sums, struct agg_entry *entry)
{
	entry->subject = group_of(sums->groups, entry->subject);
	entry->key = sums->rekey ? sums->rekey(sums->run, entry->key) : entry->key;
	if (entry->subject != NO_GROUP)
		sums->group_totals[entry->subject] += entry->total;
	return entry->subject != NO_GROUP;
}

static void
add_entry(struct agg_entry *sum, const struct agg_entry *part)
{
	sum->count += part->count;
	sum->total += part->total;
	sum->whole += part->whole;
	sum->max = MAX(sum->max, part->max);
	sum->own_sum += part->own_sum;
}

static int
compare_subjects(const void *left, const void *right)
{
	const struct agg_entry *a = left, *b = right;

	return (a->subject > b->subject) - (a->subject < b->subject);
}

/* It uses the map's own array and hash table, since there may be a million entries. */
static GArray *
add_up_in_place(struct agg_map *map, struct sums *sums)
{
	const bool may_meet = sums->rekey || sums->groups->by != BY_THREAD;
	uint32_t kept = 0;

	memset(map->positions, 0, map->capacity * sizeof(*map->positions));
	for (size_t i = 0; i < map->entries->len; i++) {
		struct agg_entry part = *agg_map_at(map, i);

		if (!regroup(sums, &part))
			continue;

		uint32_t *slot = may_meet ? agg_map_slot(map, part.subject, part.key, part.address)
					  : &(uint32_t){ 0 };

		if (*slot) {
			add_entry(agg_map_at(map, *slot - 1), &part);
		} else {
			*agg_map_at(map, kept) = part;
			*slot = ++kept;
		}
	}

	GArray *entries = g_array_set_size(g_steal_pointer(&map->entries), kept);

	agg_map_clear(map);
	g_array_sort(entries, compare_subjects);
	return entries;
}

static struct extsort *
sort_by_row(struct agg_map *map, struct sums *sums, GError **err)
{
	agg_map_spill(map);

	g_autoptr(Extsort) from = g_steal_pointer(&map->spilled);
	g_autoptr(Extsort) to = extsort_new(sizeof(struct spilled_entry), NULL);
	const struct spilled_entry *next;

	for (extsort_rewind(from); (next = extsort_peek(from)); extsort_advance(from)) {
		struct spilled_entry part = *next;

		if (!regroup(sums, &part.entry))
			continue;
		part.order = (uint64_t)part.entry.subject << 32 | part.entry.key;
		extsort_add(to, &part, sizeof(part));
	}
	return extsort_check(from, err) ? g_steal_pointer(&to) : NULL;
}

/* The parts of a row are in the order of opening, so the sum has the first one's serial number. */
static struct extsort *
add_up_spilled(struct agg_map *map, struct sums *sums, GError **err)
{
	g_autoptr(Extsort) parts = sort_by_row(map, sums, err);

	if (!parts)
		return NULL;

	g_autoptr(Extsort) rows = extsort_new(sizeof(struct spilled_entry), NULL);

	extsort_rewind(parts);
	for (const struct spilled_entry *part = extsort_peek(parts); part;) {
		struct spilled_entry sum = *part;

		for (extsort_advance(parts);
		     (part = extsort_peek(parts)) && part->order == sum.order &&
		     part->entry.address == sum.entry.address;
		     extsort_advance(parts))
			add_entry(&sum.entry, &part->entry);
		sum.order = (uint64_t)sum.entry.subject << SERIAL_BITS | sum.serial;
		extsort_add(rows, &sum, sizeof(sum));
	}
	extsort_rewind(rows);
	return extsort_check(parts, err) && extsort_check(rows, err) ? g_steal_pointer(&rows)
								     : NULL;
}

struct sums *
sums_new(struct analysis_run *run, rekey_func *rekey, GError **err)
{
	g_autoptr(Sums) sums = g_new0(struct sums, 1);
	struct agg_map *map = &run->agg_map;

	*sums = (struct sums){ .run = run, .rekey = rekey };
	agg_map_include_all(map);
	sums->groups = groups_new(run->query, run->options.by, map->has_entry, err);
	if (!sums->groups)
		return NULL;
	sums->group_totals = g_new0(ticks, sums->groups->all->len + 1);
	if (map->spilled && !(sums->sorted = add_up_spilled(map, sums, err)))
		return NULL;
	if (map->entries)
		sums->entries = add_up_in_place(map, sums);
	return g_steal_pointer(&sums);
}

void
sums_free(struct sums *sums)
{
	g_clear_pointer(&sums->groups, groups_free);
	g_clear_pointer(&sums->entries, g_array_unref);
	g_clear_pointer(&sums->sorted, extsort_free);
	g_free(sums->group_totals);
	g_free(sums);
}

bool
sums_next(struct sums *sums, struct agg_entry *entry)
{
	const struct spilled_entry *sum = sums->sorted ? extsort_peek(sums->sorted) : NULL;

	if (sum) {
		*entry = sum->entry;
		extsort_advance(sums->sorted);
	} else if (sums->entries && sums->next < sums->entries->len) {
		*entry = g_array_index(sums->entries, struct agg_entry, sums->next++);
	} else {
		return false;
	}
	return true;
}

bool
sums_check(const struct sums *sums, GError **err)
{
	return !sums->sorted || extsort_check(sums->sorted, err);
}

struct table *
agg_table(struct analysis_run *run, const struct agg_layout *layout, GError **err)
{
	const struct query *query = run->query;
	g_autoptr(Sums) sums = sums_new(run, layout->rekey, err);

	if (!sums)
		return NULL;

	g_autoptr(Table) table = groups_table(sums->groups, layout->columns, layout->column_count);

	table->sort = layout->sort ? layout->sort : "total";
	for (struct agg_entry entry; sums_next(sums, &entry);) {
		groups_put(sums->groups, entry.subject, table);
		layout->put_row(run, &entry, table);
		if (!view_limit_rows(table, run->options.view, query->path, err))
			return NULL;
	}
	note_gaps(table, query);
	note_unnamed_syscalls(table, query, &run->syscalls);
	return sums_check(sums, err) ? g_steal_pointer(&table) : NULL;
}

void
agg_entry_put(const struct agg_entry *entry, struct table *table)
{
	table_put_count(table, entry->count);
	table_put_duration(table, entry->total);
	table_put_mean(table, entry->whole, entry->count);
	table_put_duration_if(table, entry->count, entry->max);
}
