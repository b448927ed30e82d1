/* These functions write the parts of the report's HTML page. */
#pragma once

#include "lib/analysis/table/view.h"
#include "render/report/report.h"

/*
 * Appends any bytes as an element's text. Past `limit` bytes of safe text it ends in an ellipsis.
 */
void append_html(GString *out, const char *text, size_t limit);
/* Appends the text, escaped, between the markup `open` and `close`. */
void append_element(GString *out, const char *open, const char *text, const char *close);

/* Appends a sortable table. The view must have all rows; a long one keeps only its leading ones. */
void append_html_table(GString *out, const struct view *all);

/*
 * Returns the JSON that lanes.js reads, which has no "<" in it. It is as fine as fits in
 * `max_bytes`, and never coarser than a few pixels of the picture.
 */
GString *zoom_data(const struct zoomable *zoomable, size_t max_bytes);
