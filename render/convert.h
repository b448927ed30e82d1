/* PNG and PDF are rendered from a finished SVG, so that all three show one picture. */
#pragma once

#include <glib.h>

/* Renders the SVG as a PNG that has `scale` pixels for each of the SVG's. */
GString *svg_to_png(const GString *svg, double scale, GError **err);
/* Renders the SVG as a PDF of one page. */
GString *svg_to_pdf(const GString *svg, GError **err);
