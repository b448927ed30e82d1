/* PNG and PDF, rendered from a finished SVG so that all three are one picture. */
#pragma once

#include <glib.h>

/* `scale` is the PNG's pixels for each of the SVG's. */
GString *svg_to_png(const GString *svg, double scale, GError **err);
GString *svg_to_pdf(const GString *svg, GError **err);
