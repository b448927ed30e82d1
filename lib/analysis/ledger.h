/*
 * Counts and times for each pair of a subject (see groups.h) and a key, such as a thread and a
 * system call. A full ledger spills its accounts to a scratch file and starts again, so one pair
 * may have several; sums.h adds them up. All zeros is an empty ledger.
 */
#pragma once

#include "lib/analysis/groups.h"
#include "lib/base/extsort.h"
#include "lib/base/idmap.h"

struct account {
	uint32_t subject; /* from sums_next(), the group */
	uint32_t key;
	uint64_t address; /* the rest of a key that needs more bits; usually 0 */
	uint64_t count;
	ticks total;	  /* inside the window */
	ticks whole, max; /* of those counted, at their full lengths */
	uint64_t extra;	  /* a sum for the analysis to use */
};

struct spilled_account {
	uint64_t order;	 /* the key of the sort that holds it */
	uint64_t serial; /* how many accounts were opened before it */
	struct account account;
};

struct ledger {
	GArray *accounts; /* in the order that they were opened */
	/* A hash table of their places, each plus 1. An idmap would be as large as the accounts. */
	uint32_t *places;
	size_t capacity;	 /* 0 or a power of two */
	struct extsort *spilled; /* by address; NULL until the ledger has been full */
	uint64_t spilled_count;
	GArray *has_account; /* a bool for each subject; the open accounts are not yet in it */
};

/* Adds an account that the ledger does not have. */
struct account *ledger_open(struct ledger *ledger, uint32_t subject, uint32_t key,
			    uint64_t address);

/* Returns the account at a place in the order of opening. */
static inline struct account *
ledger_at(const struct ledger *ledger, size_t place)
{
	return &g_array_index(ledger->accounts, struct account, place);
}

/* Finds where the account's place is, or would go. The capacity is not 0. */
static inline uint32_t *
ledger_slot(const struct ledger *ledger, uint32_t subject, uint32_t key, uint64_t address)
{
	const uint64_t pair = (uint64_t)subject << 32 | key;

	for (size_t at = idmap_hash(pair ^ idmap_hash(address)) >> 32;; at++) {
		uint32_t *slot = &ledger->places[at & (ledger->capacity - 1)];

		if (G_UNLIKELY(!*slot))
			return slot;

		const struct account *account = ledger_at(ledger, *slot - 1);

		if (G_LIKELY(account->subject == subject && account->key == key &&
			     account->address == address))
			return slot;
	}
}

/* Finds or opens an account, which is good until the next call. */
static inline struct account *
ledger_account_at(struct ledger *ledger, uint32_t subject, uint32_t key, uint64_t address)
{
	const uint32_t place = ledger->capacity ? *ledger_slot(ledger, subject, key, address) : 0;

	return place ? ledger_at(ledger, place - 1) : ledger_open(ledger, subject, key, address);
}

/* Does the same for a key that needs no address. */
static inline struct account *
ledger_account(struct ledger *ledger, uint32_t subject, uint32_t key)
{
	return ledger_account_at(ledger, subject, key, 0);
}

/* Adds something that lasted `whole`, of which `seen` is in the window. */
static inline void
account_add(struct account *account, struct range whole, struct range seen, bool counted)
{
	const ticks length = counted ? range_length(whole) : 0;

	account->count += counted;
	account->total += range_length(seen);
	account->whole += length;
	account->max = MAX(account->max, length);
}

/* Empties the ledger. It is also an observer's start(), for a struct that begins with one. */
void ledger_clear(void *self);
/* Moves the open accounts to `spilled`. */
void ledger_spill(struct ledger *ledger);

/* Makes the groups, with one for every thread that has an account. */
struct groups *ledger_groups(struct ledger *ledger, const struct query *query, enum grouping by,
			     GError **err);

typedef struct ledger Ledger;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ledger, ledger_clear)
