/* Recognises files that are not read, in order to give advice. */
#pragma once

#include "lib/input/input.h"

/* Says what the input is and how to get a trace from it, or returns NULL if that is not known. */
const char *foreign_explain(const struct input *input);
