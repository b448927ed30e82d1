/* The colours that a statemap may give its states. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* "#9bc362", "#fa0" or a name from CSS. */
bool colour_parse(const char *text, uint32_t *rgb);
