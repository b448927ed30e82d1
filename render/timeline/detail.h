/* This module chooses how finely to draw. */
#pragma once

#include "render/timeline/draw_context.h"

/* Returns the finest detail at which these timelines' lanes take about `bytes` of SVG. */
struct detail detail_for(const GPtrArray *timelines, double plot_width, size_t bytes);
