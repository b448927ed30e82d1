/* From a line whose columns have been read to its event. */
#pragma once

#include "lib/read/text/types.h"

/*
 * Adds the event, or for some of perf's records a note or nothing. If the body is broken it adds
 * nothing and gives false. One that may have been `cut` short must fit a form exactly.
 */
bool decode_event(struct text_type *type, const struct columns *columns, bool cut,
		  struct batch *batch);
