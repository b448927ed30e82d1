#include "lib/analysis/ledger.h"

#include "lib/analysis/caveats.h"
#include "lib/base/error.h"

#define MAX_ACCOUNTS 1000000

struct account *
ledger_open(struct ledger *ledger, uint32_t subject, uint32_t key)
{
	if (!ledger->accounts)
		ledger->accounts = g_array_new(FALSE, FALSE, sizeof(struct account));
	if (ledger->accounts->len == MAX_ACCOUNTS) {
		ledger->overflowed = true;
		return &ledger->spare;
	}
	g_array_append_vals(ledger->accounts, &(struct account){ .subject = subject, .key = key },
			    1);
	idmap_set(&ledger->places, (uint64_t)subject << 32 | key,
		  GSIZE_TO_POINTER(ledger->accounts->len));
	return &g_array_index(ledger->accounts, struct account, ledger->accounts->len - 1);
}

void
ledger_clear(void *self)
{
	struct ledger *ledger = self;

	idmap_clear(&ledger->places, NULL);
	g_clear_pointer(&ledger->accounts, g_array_unref);
	ledger->overflowed = false;
}

static int
compare_subjects(const void *left, const void *right)
{
	const struct account *a = left, *b = right;

	return (a->subject > b->subject) - (a->subject < b->subject);
}

struct groups *
ledger_groups(const struct ledger *ledger, const struct query *query, enum grouping by,
	      GError **err)
{
	g_autofree bool *has_account = g_new0(bool, sched_thread_count(query_sched(query)) + 1);

	for (size_t i = 0;
	     GROUPING(by) & GROUPINGS_OF_THREADS && ledger->accounts && i < ledger->accounts->len;
	     i++)
		has_account[g_array_index(ledger->accounts, struct account, i).subject] = true;
	return groups_new(query, by, has_account, err);
}

bool
ledger_check(const struct ledger *ledger, const struct query *query, GError **err)
{
	return !ledger->overflowed ||
	       fail(err,
		    "%s: over a million rows; narrow the table with -i, --thread, --by or --top",
		    query_path(query));
}

static void
add_account(struct account *sum, const struct account *part)
{
	sum->count += part->count;
	sum->total += part->total;
	sum->whole += part->whole;
	sum->max = MAX(sum->max, part->max);
	sum->extra += part->extra;
}

/* In place, since there may be a million. */
GArray *
ledger_by_group(struct ledger *ledger, const struct groups *groups,
		uint32_t (*rekey)(void *self, uint32_t key), void *self, GError **err)
{
	if (!ledger_check(ledger, groups->query, err))
		return NULL;

	GArray *all = ledger->accounts ? g_steal_pointer(&ledger->accounts)
				       : g_array_new(FALSE, FALSE, sizeof(struct account));
	struct account *accounts = &g_array_index(all, struct account, 0);
	const bool may_meet = rekey || groups->by != BY_THREAD;
	unsigned kept = 0;

	ledger_clear(ledger);
	for (size_t i = 0; i < all->len; i++) {
		struct account part = accounts[i];

		part.subject = group_of(groups, part.subject);
		part.key = rekey ? rekey(self, part.key) : part.key;

		const uint64_t pair = (uint64_t)part.subject << 32 | part.key;
		struct account *sum = idmap_get(&ledger->places, pair);

		if (sum) {
			add_account(sum, &part);
		} else if (part.subject != NO_GROUP) {
			if (may_meet)
				idmap_set(&ledger->places, pair, &accounts[kept]);
			accounts[kept++] = part;
		}
	}
	ledger_clear(ledger);
	g_array_sort(g_array_set_size(all, kept), compare_subjects);
	return all;
}

struct table *
ledger_table(struct ledger *ledger, const struct query *query, enum grouping by,
	     const struct ledger_layout *layout, GError **err)
{
	g_autoptr(Groups) groups = ledger_groups(ledger, query, by, err);
	g_autoptr(GArray) accounts =
		groups ? ledger_by_group(ledger, groups, layout->rekey, layout->self, err) : NULL;

	if (!accounts)
		return NULL;

	struct table *table = groups_table(groups, layout->columns, layout->column_count);

	for (size_t i = 0; i < accounts->len; i++) {
		const struct account *account = &g_array_index(accounts, struct account, i);

		groups_put(groups, account->subject, table);
		layout->put_row(layout->self, account, table);
	}
	table->sort = "total";
	note_gaps(table, query);
	return table;
}

void
account_put(const struct account *account, struct table *table)
{
	table_put_count(table, account->count);
	table_put_duration(table, account->total);
	table_put_mean(table, account->whole, account->count);
	table_put_duration_if(table, account->count, account->max);
}
