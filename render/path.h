/* SVG path data, in few bytes. */
#pragma once

#include <glib.h>

/*
 * Appends `path`, which has only the absolute M, L, C and Z that cairo writes, as relative steps
 * rounded to `decimals` (1 or 2) places. Points are rounded, not steps, so no error builds up.
 */
void append_compact_path(GString *out, const char *path, unsigned decimals);
