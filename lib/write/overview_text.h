/* This module writes an overview on one screen, as text or Markdown. */
#pragma once

#include "lib/analysis/overview/overview.h"
#include "lib/write/prose.h"
#include "lib/write/tables.h"

/* Appends the overview. The request applies to its table of threads, or of states. */
bool overview_append(GString *out, const struct overview *overview, struct view_request request,
		     enum table_format format, GError **err);
/* Appends one finding, as the overview has it. `width` is the terminal's, or 0. */
void finding_append(GString *out, const char *label, const char *text, bool markdown,
		    unsigned width);
