/* The colours that a statemap may give its states. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Parses "#9bc362", "#fa0" or a name from CSS. Returns false for anything else. */
bool colour_parse(const char *text, uint32_t *rgb);
