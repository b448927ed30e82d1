/* An event that is enabled in two instances is printed for both, and must count once. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/trace/batch.h"

/* Drops the duplicates from each batch, in order. `recent` is as for dedup_is_duplicate(). */
void instances_drop_duplicates(struct idmap *recent, struct batch *batch, const char *text);
