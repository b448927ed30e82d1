/* Makes the event for a line whose columns have been read. */
#pragma once

#include "lib/read/text/types.h"

/*
 * Adds the line's event. Some of perf's side-band records add an untyped event or none. For a
 * broken body it adds nothing and returns false. A line that may be `cut` short must fit a form
 * exactly.
 */
bool decode_event(struct text_type *type, const struct columns *columns, bool cut,
		  struct batch *batch);
