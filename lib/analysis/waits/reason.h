/* Why a thread was waiting at some instant, and the words for that. */
#pragma once

#include "lib/analysis/aggregate/keys.h"
#include "lib/analysis/table/table.h"
#include "lib/query/query.h"

/* The first that applies is the reason. */
enum reason_kind {
	REASON_THROTTLED,
	REASON_INTERRUPT,
	REASON_IDLE,
	REASON_HIGHER,
	REASON_LOWER,
	REASON_SHARED,
	REASON_UNKNOWN,
	REASON_KINDS
};

/* What throttles a thread, where that is not a cgroup that the trace names. */
enum limit {
	LIMIT_UNKNOWN,
	LIMIT_QUOTA,
	LIMIT_REAL_TIME,
	LIMIT_DEADLINE,
	LIMIT_CGROUP, /* and up: plus the name of its path */
};

struct reason {
	enum reason_kind kind;
	/*
	 * By kind: an enum limit; an interrupt_value(); an idle state plus 1; or else the index of
	 * the thread that ran, plus 1. It is 0 if the trace does not say.
	 */
	uint64_t by;
};

/* Returns the reason of a thread of this priority that is throttled at this time. */
struct reason reason_of_throttling(const struct thread *thread, priority prio, ticks time);
/* Returns "throttled", "higher priority" and so on. */
const char *reason_name(enum reason_kind kind);
/* Returns the thread that ran instead, or NULL. */
const struct thread *reason_thread(const struct query *query, struct reason reason);
/* Returns what a reason is `by`, or NULL. It is interned, and not yet safe to print. */
const char *reason_by_text(const struct query *query, struct reason reason);
/* Appends what completes "it waited", such as "behind softirq NET_RX". */
void append_reason(GString *out, const struct query *query, struct reason reason);
/* Appends a thread's name and id, as in "redis (231)". */
void append_thread(GString *out, const struct query *query, const struct thread *thread);

/* Returns a dense number for a reason. `keys` numbers the interrupts. */
uint32_t reason_key(struct keys *keys, struct reason reason);
/* Returns the reason that has such a number. */
struct reason reason_of_key(const struct keys *keys, uint32_t key);

/* clang-format off */
#define REASON_COLUMNS(flags) \
	{ "reason", NULL, COLUMN_TEXT, flags }, \
	{ "by", NULL, COLUMN_TEXT, (flags) | COLUMN_CGROUP }
/* clang-format on */

/* Puts the cells of REASON_COLUMNS. */
void table_put_reason(struct table *table, const struct query *query, struct reason reason);
