/* An event that is enabled in two instances is printed for both, and must count once. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/trace/batch.h"

/* Takes the batches in order. `recent` starts empty, and its values are to be g_free()d. */
void instances_drop_twins(struct idmap *recent, struct batch *batch, const char *text);
