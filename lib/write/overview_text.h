/* An overview on one screen, as text or Markdown. */
#pragma once

#include "lib/analysis/overview/overview.h"
#include "lib/write/tables.h"

/* The request is for the table of threads, or of states. */
bool overview_append(GString *out, const struct overview *overview, struct view_request request,
		     enum table_format format, GError **err);
