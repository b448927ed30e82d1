/* The same table from two traces, side by side. */
#pragma once

#include "lib/analysis/table/table.h"

/*
 * Joins two tables into one.
 *
 * Rows are matched by their COLUMN_JOINS cells; several with the same are paired in their tables'
 * order. Each figure KEY becomes KEY_before, KEY_after and KEY_change, and the rows whose main
 * figure changed most come first. A row that one trace lacks is null there, and counts as 0 in
 * the change, since what is new is the commonest regression.
 */
struct table *table_compare(const struct table *before, const struct table *after, GError **err);
