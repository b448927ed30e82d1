/*
 * Decoded events, sorted by time and kept in a scratch file: for traces that are out of order, or
 * too slow to decode twice. Events of the same time keep their order. Memory is bounded.
 */
#pragma once

#include "lib/trace/batch.h"

struct store *store_new(GError **err);
void store_free(struct store *store);

bool store_add(struct store *store, const struct batch *batch, GError **err);
/* After the last store_add(). */
bool store_seal(struct store *store, GError **err);

/* As a reader's functions of these names. */
void store_rewind(struct store *store);
bool store_next(struct store *store, struct batch *batch);
