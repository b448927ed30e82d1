/* Choosing how finely to draw. */
#pragma once

#include "render/timeline/draw_context.h"

/* The finest detail at which the lanes of these timelines come to about `bytes` of SVG. */
struct detail detail_for(const GPtrArray *timelines, double plot_width, size_t bytes);
