/* A trace's summary as text. */
#pragma once

#include "lib/analysis/overview/summary.h"

/* Appends the summary, with the notes of the table that summary_table() made. */
void summary_append_text(GString *out, const struct query *query, const struct table *table);
