/* Parses one line of a stack. */
#pragma once

#include "lib/read/text/lines.h"
#include "lib/trace/event.h"

/*
 * Parses a line that line_is_frame() accepts. `caller` is the frame on the next line, or NULL.
 * Returns false if the line stands for no frame.
 */
bool frame_parse(struct token line, bool is_user_stack, const struct frame *caller,
		 struct frame *frame);
