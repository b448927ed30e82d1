/* Files that are recognised but not read. */
#pragma once

#include "lib/input/input.h"

/* What the input is, and how to get a trace from it; NULL if that is not known either. */
const char *foreign_explain(const struct input *input);
