/* Draws a flame graph of time off the CPU. */
#pragma once

#include "lib/analysis/flame/tree.h"
#include "render/canvas.h"

/* Returns an <svg> element. The style must have a title. `notes` are sentences, and may be NULL. */
GString *flame_draw(const struct flame_tree *tree, const struct style *style,
		    const GPtrArray *notes, GError **err);
