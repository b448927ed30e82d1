/*
 * Counts and times for each pair of a subject (see groups.h) and a key, such as a thread and a
 * system call. All zeros is an empty ledger.
 */
#pragma once

#include "lib/analysis/groups.h"
#include "lib/base/idmap.h"

struct account {
	uint32_t subject; /* after ledger_by_group(), the group */
	uint32_t key;
	uint64_t count;
	ticks total;	  /* inside the window */
	ticks whole, max; /* of those counted, at their full lengths */
	uint64_t extra;	  /* a sum for the analysis to use */
};

struct ledger {
	GArray *accounts; /* in the order that they were opened */
	/* A hash table of their places, each plus 1. An idmap would be as large as the accounts. */
	uint32_t *places;
	size_t capacity; /* 0 or a power of two */
	bool overflowed;
	struct account spare; /* takes what there is no room for */
};

struct account *ledger_open(struct ledger *ledger, uint32_t subject, uint32_t key);

static inline struct account *
ledger_at(const struct ledger *ledger, size_t place)
{
	return &g_array_index(ledger->accounts, struct account, place);
}

/* Where the account's place is, or would go. The capacity is not 0. */
static inline uint32_t *
ledger_slot(const struct ledger *ledger, uint32_t subject, uint32_t key)
{
	for (size_t at = idmap_hash((uint64_t)subject << 32 | key) >> 32;; at++) {
		uint32_t *slot = &ledger->places[at & (ledger->capacity - 1)];

		if (G_UNLIKELY(!*slot))
			return slot;

		const struct account *account = ledger_at(ledger, *slot - 1);

		if (G_LIKELY(account->subject == subject && account->key == key))
			return slot;
	}
}

/* Good until the next call. */
static inline struct account *
ledger_account(struct ledger *ledger, uint32_t subject, uint32_t key)
{
	const uint32_t place = ledger->capacity ? *ledger_slot(ledger, subject, key) : 0;

	return place ? ledger_at(ledger, place - 1) : ledger_open(ledger, subject, key);
}

/* Something that lasted `whole`, of which `seen` is in the window. */
static inline void
account_add(struct account *account, struct range whole, struct range seen, bool counted)
{
	const ticks length = counted ? range_length(whole) : 0;

	account->count += counted;
	account->total += range_length(seen);
	account->whole += length;
	account->max = MAX(account->max, length);
}

/* Also an observer's start(), for a struct that begins with its ledger. */
void ledger_clear(void *self);

/* The groups of all that has an account. */
struct groups *ledger_groups(const struct ledger *ledger, const struct query *query,
			     enum grouping by, GError **err);
/* Fails if the ledger ran out of room. */
bool ledger_check(const struct ledger *ledger, const struct query *query, GError **err);

/*
 * Empties the ledger into accounts added up by group, in the groups' order. `rekey`, unless it is
 * NULL, gives one value to keys that belong in one row.
 */
GArray *ledger_by_group(struct ledger *ledger, const struct groups *groups,
			uint32_t (*rekey)(void *self, uint32_t key), void *self, GError **err);

/* A table with a row for each of those accounts. */
struct ledger_layout {
	const struct column *columns; /* that follow the group's own */
	size_t column_count;
	void *self;
	void (*put_row)(void *self, const struct account *, struct table *);
	uint32_t (*rekey)(void *self, uint32_t key);
};

/* It is sorted by `total`. */
struct table *ledger_table(struct ledger *ledger, const struct query *query, enum grouping by,
			   const struct ledger_layout *layout, GError **err);

/* The columns count, total, mean and max, and their cells. */
/* clang-format off */
#define ACCOUNT_COLUMNS \
	{ "count", NULL, COLUMN_AMOUNT, COLUMN_COMPARED }, \
	{ "total", NULL, COLUMN_DURATION, COLUMN_COMPARED }, \
	{ "mean", NULL, COLUMN_DURATION, 0 }, \
	{ "max", NULL, COLUMN_DURATION, 0 }
/* clang-format on */

void account_put(const struct account *account, struct table *table);

typedef struct ledger Ledger;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ledger, ledger_clear)
