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

/*
 * Appends a sortable table. The view must have all rows; a long one keeps only its leading ones.
 * `moments` is NULL, or has for each of the table's rows the moment that it leads to, or NULL.
 */
void append_html_table(GString *out, const struct view *all, const GPtrArray *moments);
/* Appends the start of a link to a moment. Without scripts, it leads to the timeline. */
void append_link_to(GString *out, const struct moment *moment);

/* The bytes that a trace's slices may take: if they are all there, and if only a part is. */
struct slices_room {
	size_t whole, part;
};

/* Appends the text that slices.js reads for one trace, and says whether it has every slice. */
bool append_slices(GString *out, const struct zoomable *zoomable, size_t trace,
		   struct slices_room room, bool *is_whole, GError **err);
/*
 * Returns the JSON that lanes.js reads. It is as fine as fits in `max_bytes`, and never coarser
 * than a few pixels of the picture. `has_all_slices` has a flag for each timeline.
 */
GString *zoom_data(const struct zoomable *zoomable, const bool *has_all_slices, size_t max_bytes);
