#include "lib/analysis/ledger.h"

#include <string.h>

#include "lib/analysis/caveats.h"
#include "lib/base/error.h"

#define MAX_ACCOUNTS 1000000
#define FIRST_CAPACITY 256
#define SPARSE_CAPACITY 65536

/* A second probe is a mispredicted branch, so the table is very sparse while that is cheap. */
static bool
is_crowded(const struct ledger *ledger)
{
	return ledger->accounts->len >=
	       ledger->capacity / (ledger->capacity < SPARSE_CAPACITY ? 16 : 2);
}

static void
grow(struct ledger *ledger)
{
	g_free(ledger->places);
	ledger->capacity = MAX(2 * ledger->capacity, FIRST_CAPACITY);
	ledger->places = g_new0(uint32_t, ledger->capacity);
	for (uint32_t place = 0; place < ledger->accounts->len; place++) {
		const struct account *account = ledger_at(ledger, place);

		*ledger_slot(ledger, account->subject, account->key) = place + 1;
	}
}

struct account *
ledger_open(struct ledger *ledger, uint32_t subject, uint32_t key)
{
	if (!ledger->accounts)
		ledger->accounts = g_array_new(FALSE, FALSE, sizeof(struct account));
	if (ledger->accounts->len == MAX_ACCOUNTS) {
		ledger->overflowed = true;
		return &ledger->spare;
	}
	if (is_crowded(ledger))
		grow(ledger);
	g_array_append_vals(ledger->accounts, &(struct account){ .subject = subject, .key = key },
			    1);
	*ledger_slot(ledger, subject, key) = ledger->accounts->len;
	return ledger_at(ledger, ledger->accounts->len - 1);
}

void
ledger_clear(void *self)
{
	struct ledger *ledger = self;

	g_free(ledger->places);
	g_clear_pointer(&ledger->accounts, g_array_unref);
	*ledger = (struct ledger){ 0 };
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
		has_account[ledger_at(ledger, i)->subject] = true;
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

/* In place, since there may be a million. Returns how many are left. */
static uint32_t
merge_accounts(struct ledger *ledger, const struct groups *groups,
	       uint32_t (*rekey)(void *self, uint32_t key), void *self)
{
	const bool may_meet = rekey || groups->by != BY_THREAD;
	uint32_t kept = 0;

	memset(ledger->places, 0, ledger->capacity * sizeof(*ledger->places));
	for (size_t i = 0; i < ledger->accounts->len; i++) {
		struct account part = *ledger_at(ledger, i);

		part.subject = group_of(groups, part.subject);
		part.key = rekey ? rekey(self, part.key) : part.key;

		uint32_t *slot =
			may_meet ? ledger_slot(ledger, part.subject, part.key) : &(uint32_t){ 0 };

		if (*slot) {
			add_account(ledger_at(ledger, *slot - 1), &part);
		} else if (part.subject != NO_GROUP) {
			*ledger_at(ledger, kept) = part;
			*slot = ++kept;
		}
	}
	return kept;
}

GArray *
ledger_by_group(struct ledger *ledger, const struct groups *groups,
		uint32_t (*rekey)(void *self, uint32_t key), void *self, GError **err)
{
	if (!ledger_check(ledger, groups->query, err))
		return NULL;
	if (!ledger->accounts)
		return g_array_new(FALSE, FALSE, sizeof(struct account));

	const uint32_t kept = merge_accounts(ledger, groups, rekey, self);
	GArray *all = g_array_set_size(g_steal_pointer(&ledger->accounts), kept);

	ledger_clear(ledger);
	g_array_sort(all, compare_subjects);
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
