/* This module draws a critical path as one bold line through its threads' rows. */
#pragma once

#include "lib/analysis/path/path.h"
#include "render/canvas.h"

/* Returns an <svg> element. The sentences of `answer` are its title, unless the style has one. */
GString *critical_path_draw(const struct path *path, GStrv answer, const struct style *style,
			    GError **err);
