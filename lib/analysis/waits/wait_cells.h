/* What the tables of single waits and sleeps have in common. */
#pragma once

#include "lib/analysis/table/table.h"
#include "lib/query/query.h"

/* Puts a waker's name and id. If `waker` is NULL the name is `otherwise`, which may be too. */
void put_waker(struct table *table, const struct query *query, const struct waker *waker,
	       const char *otherwise);
