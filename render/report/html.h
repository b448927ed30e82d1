/* The parts of the page. */
#pragma once

#include "lib/analysis/table/view.h"
#include "render/report/report.h"

/* Any bytes, as an element's text; past `limit` bytes of safe text it ends in an ellipsis. */
void append_html(GString *out, const char *text, size_t limit);
void append_element(GString *out, const char *open, const char *text, const char *close);

/* The view has all of its table's rows. */
void append_html_table(GString *out, const struct view *all);

/*
 * The JSON that lanes.js reads, with no "<" in it. It is as fine as fits in `max_bytes`, and never
 * coarser than a few pixels of the picture.
 */
GString *zoom_data(const struct zoomable *zoomable, size_t max_bytes);
