#include "lib/read/linux/atrace.h"

#include "lib/trace/fields.h"

/*
 * atrace writes "B|PID|NAME" and "E|PID" around a slice, "S|PID|NAME|COOKIE" and the same with an F
 * around one that may end in another thread, and other letters for other things.
 */
static void
parse_marker(const char *text, struct event *event)
{
	const bool is_atrace =
		(g_ascii_isupper(text[0]) && text[1] == '|') || strcmp(text, "E") == 0;

	event->mark.name_offset = 0;
	if (!is_atrace) {
		event->mark.type =
			g_str_has_prefix(text, "trace_event_clock") ? MARKER_OTHER : MARKER_TEXT;
	} else if (text[0] == 'B' || text[0] == 'S' || text[0] == 'F') {
		const char *bar = strchr(text + 2, '|');

		event->mark.type = text[0] == 'B'   ? MARKER_BEGIN
				   : text[0] == 'S' ? MARKER_ASYNC_BEGIN
						    : MARKER_ASYNC_END;
		event->mark.name_offset = (uint16_t)(bar ? MIN(bar + 1 - text, UINT16_MAX) : 2);
	} else {
		event->mark.type = text[0] == 'E' ? MARKER_END : MARKER_OTHER;
	}
}

void
atrace_parse_markers(struct batch *batch)
{
	if (!(batch->kinds & batch->wants.payloads & KIND(EVENT_MARK)))
		return;

	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < batch->wanted_count; i++) {
		struct event *event = batch->wanted[i];

		if (event->kind != EVENT_MARK || !event->type)
			continue;
		event_read_text(event, text);
		parse_marker(text->str, event);
	}
}
