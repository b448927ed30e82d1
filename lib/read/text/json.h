/*
 * Extracts the "systemTraceEvents" string from Chrome's Trace Event JSON. That string can take
 * gigabytes, and yajl would hold all of it in memory.
 */
#pragma once

#include "lib/base/cursor.h"

/* Tells whether this starts an object that may have the string. */
bool json_is_chrome_trace(struct cursor head);

/* A zeroed one is at the start of a file. */
struct json {
	enum {
		JSON_SEARCHING,
		JSON_IN_TEXT,
		JSON_DONE
	} stage;
	size_t depth;
	bool in_string, escaped;
	size_t matched; /* how much of the key the last string matches; SIZE_MAX if it differs */
};

/* Reads on towards the start of the text, and gives the number of bytes that it took. */
size_t json_search(struct json *json, const char *bytes, size_t size);
/*
 * Unescapes text from the cursor, and gives its size. An escape that the cursor holds only the
 * start of is left there. `room` is at least 4.
 */
size_t json_unescape(struct json *json, struct cursor *c, char *into, size_t room);
