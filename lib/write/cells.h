/* This module spells one cell of a table. */
#pragma once

#include "lib/analysis/table/table.h"

/* Appends a number or a flag with every digit and no unit. */
void cell_append_exact(GString *out, const struct cell *cell, const struct column *column);
/* Appends a cell as people read it: with its unit, and safe to print. */
void cell_append_readable(GString *out, const struct cell *cell, const struct column *column,
			  uint64_t hz);
/* Appends one of the kernel's priorities as "DL", "nice 0", or "RT 80" as chrt(1) takes it. */
void append_priority(GString *out, int64_t number);
/* Returns whether a column's cells are aligned left, as text is. */
bool column_aligns_left(const struct column *column);
