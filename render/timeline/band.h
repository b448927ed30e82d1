/* Paints a lane into a box, so that each ink's area is its time. */
#pragma once

#include "render/timeline/sheet.h"

void band_paint(struct sheet *sheet, const struct band *band);
