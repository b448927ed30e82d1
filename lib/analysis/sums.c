/*
 * A ledger that never spilled is added up in place. One that did goes through three stable sorts:
 * by address as it spills; by group and key, which brings the parts of each row together; and,
 * once those are added up, by group and serial number, which is the order of the rows.
 */
#include "lib/analysis/sums.h"

#include "lib/analysis/caveats.h"

/* A scratch file cannot hold this many accounts, and a group's number fits in the other bits. */
#define SERIAL_BITS 40

struct regrouping {
	struct sums *sums;
	rekey_func *rekey;
	void *self;
};

/* Gives the account its group and its row's key. Returns false if it is in no group. */
static bool
regroup(const struct regrouping *how, struct account *account)
{
	account->subject = group_of(how->sums->groups, account->subject);
	account->key = how->rekey ? how->rekey(how->self, account->key) : account->key;
	if (account->subject != NO_GROUP)
		how->sums->group_totals[account->subject] += account->total;
	return account->subject != NO_GROUP;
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

static int
compare_subjects(const void *left, const void *right)
{
	const struct account *a = left, *b = right;

	return (a->subject > b->subject) - (a->subject < b->subject);
}

/* It uses the ledger's own array and hash table, since there may be a million accounts. */
static GArray *
add_up_in_place(struct ledger *ledger, const struct regrouping *how)
{
	const bool may_meet = how->rekey || how->sums->groups->by != BY_THREAD;
	uint32_t kept = 0;

	memset(ledger->places, 0, ledger->capacity * sizeof(*ledger->places));
	for (size_t i = 0; i < ledger->accounts->len; i++) {
		struct account part = *ledger_at(ledger, i);

		if (!regroup(how, &part))
			continue;

		uint32_t *slot = may_meet
					 ? ledger_slot(ledger, part.subject, part.key, part.address)
					 : &(uint32_t){ 0 };

		if (*slot) {
			add_account(ledger_at(ledger, *slot - 1), &part);
		} else {
			*ledger_at(ledger, kept) = part;
			*slot = ++kept;
		}
	}

	GArray *accounts = g_array_set_size(g_steal_pointer(&ledger->accounts), kept);

	ledger_clear(ledger);
	g_array_sort(accounts, compare_subjects);
	return accounts;
}

static struct extsort *
sort_by_row(struct ledger *ledger, const struct regrouping *how, GError **err)
{
	ledger_spill(ledger);

	g_autoptr(Extsort) from = g_steal_pointer(&ledger->spilled);
	g_autoptr(Extsort) to = extsort_new(sizeof(struct spilled_account), NULL);
	const struct spilled_account *next;

	for (extsort_rewind(from); (next = extsort_peek(from)); extsort_advance(from)) {
		struct spilled_account part = *next;

		if (!regroup(how, &part.account))
			continue;
		part.order = (uint64_t)part.account.subject << 32 | part.account.key;
		extsort_add(to, &part, sizeof(part));
	}
	return extsort_check(from, err) ? g_steal_pointer(&to) : NULL;
}

/* The parts of a row are in the order of opening, so the sum has the first one's serial number. */
static struct extsort *
add_up_spilled(struct ledger *ledger, const struct regrouping *how, GError **err)
{
	g_autoptr(Extsort) parts = sort_by_row(ledger, how, err);

	if (!parts)
		return NULL;

	g_autoptr(Extsort) rows = extsort_new(sizeof(struct spilled_account), NULL);

	extsort_rewind(parts);
	for (const struct spilled_account *part = extsort_peek(parts); part;) {
		struct spilled_account sum = *part;

		for (extsort_advance(parts);
		     (part = extsort_peek(parts)) && part->order == sum.order &&
		     part->account.address == sum.account.address;
		     extsort_advance(parts))
			add_account(&sum.account, &part->account);
		sum.order = (uint64_t)sum.account.subject << SERIAL_BITS | sum.serial;
		extsort_add(rows, &sum, sizeof(sum));
	}
	extsort_rewind(rows);
	return extsort_check(parts, err) && extsort_check(rows, err) ? g_steal_pointer(&rows)
								     : NULL;
}

struct sums *
sums_new(struct ledger *ledger, const struct query *query, enum grouping by, rekey_func *rekey,
	 void *self, GError **err)
{
	g_autoptr(Sums) sums = g_new0(struct sums, 1);
	const struct regrouping how = { sums, rekey, self };

	sums->groups = ledger_groups(ledger, query, by, err);
	if (!sums->groups)
		return NULL;
	sums->group_totals = g_new0(ticks, sums->groups->all->len + 1);
	if (ledger->spilled) {
		sums->sorted = add_up_spilled(ledger, &how, err);
		return sums->sorted ? g_steal_pointer(&sums) : NULL;
	}
	if (ledger->accounts)
		sums->accounts = add_up_in_place(ledger, &how);
	return g_steal_pointer(&sums);
}

void
sums_free(struct sums *sums)
{
	g_clear_pointer(&sums->groups, groups_free);
	g_clear_pointer(&sums->accounts, g_array_unref);
	g_clear_pointer(&sums->sorted, extsort_free);
	g_free(sums->group_totals);
	g_free(sums);
}

bool
sums_next(struct sums *sums, struct account *account)
{
	const struct spilled_account *sum = sums->sorted ? extsort_peek(sums->sorted) : NULL;

	if (sum) {
		*account = sum->account;
		extsort_advance(sums->sorted);
	} else if (sums->accounts && sums->next < sums->accounts->len) {
		*account = g_array_index(sums->accounts, struct account, sums->next++);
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
ledger_table(struct ledger *ledger, const struct query *query, const struct asking *asking,
	     const struct ledger_layout *layout, GError **err)
{
	g_autoptr(Sums) sums =
		sums_new(ledger, query, asking->by, layout->rekey, layout->self, err);

	if (!sums)
		return NULL;

	g_autoptr(Table) table = groups_table(sums->groups, layout->columns, layout->column_count);

	table->sort = layout->sort ? layout->sort : "total";
	for (struct account account; sums_next(sums, &account);) {
		groups_put(sums->groups, account.subject, table);
		layout->put_row(layout->self, &account, table);
		if (!view_limit_rows(table, asking->view, query_path(query), err))
			return NULL;
	}
	note_gaps(table, query);
	return sums_check(sums, err) ? g_steal_pointer(&table) : NULL;
}

void
account_put(const struct account *account, struct table *table)
{
	table_put_count(table, account->count);
	table_put_duration(table, account->total);
	table_put_mean(table, account->whole, account->count);
	table_put_duration_if(table, account->count, account->max);
}
