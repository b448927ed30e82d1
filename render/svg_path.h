/* This module writes SVG path data in few bytes. */
#pragma once

#include <cairo.h>
#include <glib.h>

/*
 * Appends `path` as relative steps rounded to `decimals` (1 or 2) places. Points are rounded, not
 * steps, so no error builds up.
 */
void append_compact_path(GString *out, const cairo_path_t *path, unsigned decimals);
