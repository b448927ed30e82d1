/* The tables that have a row for each span: thread_states, cpu_slices, interrupts and spans. */
#pragma once

#include "lib/export/export.h"
#include "lib/export/sqlite/database.h"

/*
 * Runs a pass after the first, and fills and indexes the tables. `named` gets a bool for each
 * thread, which is set if some row names it.
 */
bool span_tables_write(struct database *database, const struct export_job *job, GArray *named,
		       GError **err);
