/*
 * What the CPUs did during some waits. Which waits matter is known only at the end, so the pass
 * logs each CPU slice, in far less time than a second pass would take.
 */
#pragma once

#include "lib/analysis/ledger.h"
#include "lib/analysis/series.h"

/* One of these, or a thread's index after them. */
enum holder {
	HOLDER_UNKNOWN,
	HOLDER_IDLE,
	FIRST_THREAD,
};

/* A subject is a wait's rank. The accounts are in that order, and then the longest first. */
typedef struct meanwhile {
	struct ledger held; /* the wait's CPU, by each holder */
	struct ledger idle; /* each other CPU */
} Meanwhile;

void meanwhile_log(struct series *log, const struct slice *slice);
/* `found` is all zeros, and `waits` has a struct wait for each rank. */
bool meanwhile_find(struct meanwhile *found, const struct query *query, const GArray *waits,
		    struct series *log, GError **err);
void meanwhile_clear(struct meanwhile *found);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Meanwhile, meanwhile_clear)
