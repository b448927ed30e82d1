#include "lib/analysis/ledger.h"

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

		*ledger_slot(ledger, account->subject, account->key, account->address) = place + 1;
	}
}

static void
mark_subjects(struct ledger *ledger)
{
	if (!ledger->has_account)
		ledger->has_account = g_array_new(FALSE, TRUE, sizeof(bool));
	for (size_t i = 0; ledger->accounts && i < ledger->accounts->len; i++) {
		const uint32_t subject = ledger_at(ledger, i)->subject;

		if (subject >= ledger->has_account->len)
			g_array_set_size(ledger->has_account, subject + 1);
		g_array_index(ledger->has_account, bool, subject) = true;
	}
}

void
ledger_spill(struct ledger *ledger)
{
	/* The hash table goes first, to leave its memory to the sort. */
	g_clear_pointer(&ledger->places, g_free);
	ledger->capacity = 0;
	mark_subjects(ledger);
	if (!ledger->spilled)
		ledger->spilled = extsort_new(sizeof(struct spilled_account), NULL);
	for (size_t i = 0; i < ledger->accounts->len; i++) {
		const struct account *account = ledger_at(ledger, i);
		const struct spilled_account record = { account->address, ledger->spilled_count++,
							*account };

		extsort_add(ledger->spilled, &record, sizeof(record));
	}
	g_clear_pointer(&ledger->accounts, g_array_unref);
}

struct account *
ledger_open(struct ledger *ledger, uint32_t subject, uint32_t key, uint64_t address)
{
	const struct account account = { .subject = subject, .key = key, .address = address };

	if (ledger->accounts && ledger->accounts->len == MAX_ACCOUNTS)
		ledger_spill(ledger);
	if (!ledger->accounts)
		ledger->accounts = g_array_new(FALSE, FALSE, sizeof(struct account));
	if (is_crowded(ledger))
		grow(ledger);
	g_array_append_val(ledger->accounts, account);
	*ledger_slot(ledger, subject, key, address) = ledger->accounts->len;
	return ledger_at(ledger, ledger->accounts->len - 1);
}

void
ledger_clear(void *self)
{
	struct ledger *ledger = self;

	g_free(ledger->places);
	g_clear_pointer(&ledger->accounts, g_array_unref);
	g_clear_pointer(&ledger->spilled, extsort_free);
	g_clear_pointer(&ledger->has_account, g_array_unref);
	*ledger = (struct ledger){ 0 };
}

struct groups *
ledger_groups(struct ledger *ledger, const struct query *query, enum grouping by, GError **err)
{
	mark_subjects(ledger);
	g_array_set_size(ledger->has_account, (guint)sched_thread_count(query_sched(query)));
	return groups_new(query, by, (const bool *)ledger->has_account->data, err);
}
