/* A map's entries, added up by group after a pass, and the tables that are made of them. */
#pragma once

#include "lib/analysis/aggregate/agg_map.h"
#include "lib/analysis/analysis.h"

/* Gives one value to keys that belong in one row. It sees them by address, then as opened. */
typedef uint32_t rekey_func(void *self, uint32_t key);

typedef struct sums {
	struct groups *groups;
	ticks *group_totals; /* the sum of `total` for each group */
	struct analysis_run *run;
	rekey_func *rekey;
	/* The entries are in the array, or in the sort if the map spilled. */
	GArray *entries;
	size_t next;
	struct extsort *sorted;
} Sums;

/* Empties a run's map into an entry for each group and key. `rekey` may be NULL. */
struct sums *sums_new(struct analysis_run *run, rekey_func *rekey, GError **err);
/* Frees the sums and their groups. */
void sums_free(struct sums *sums);
/* Copies out the next entry, by group and then in the order of opening; false after the last. */
bool sums_next(struct sums *sums, struct agg_entry *entry);
/* Fails if sums_next() stopped early because a scratch file failed. */
bool sums_check(const struct sums *sums, GError **err);

/* The layout of a table with a row for each entry. Each function gets the run as its `self`. */
struct agg_layout {
	const struct column *columns; /* that follow the group's own */
	size_t column_count;
	void (*put_row)(void *self, const struct agg_entry *, struct table *);
	rekey_func *rekey; /* optional */
	const char *sort;  /* NULL for `total` */
};

/*
 * Empties a run's map into such a table, with notes on gaps and unnamed system calls. It may leave
 * out the rows that the run's view does not show.
 */
struct table *agg_table(struct analysis_run *run, const struct agg_layout *layout, GError **err);

/* clang-format off */
#define AGG_ENTRY_COLUMNS \
	{ "count", NULL, COLUMN_AMOUNT, COLUMN_COMPARED }, \
	{ "total", NULL, COLUMN_DURATION, COLUMN_COMPARED }, \
	{ "mean", NULL, COLUMN_DURATION, 0 }, \
	{ "max", NULL, COLUMN_DURATION, 0 }
/* clang-format on */

/* Puts the cells of AGG_ENTRY_COLUMNS. */
void agg_entry_put(const struct agg_entry *entry, struct table *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sums, sums_free)
