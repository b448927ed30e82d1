/* Writes an event's fields as name=value words, or as the members of a JSON object. */
#pragma once

#include "lib/trace/event.h"

struct field_list {
	GString *out;
	bool json;
	bool started; /* so the next field needs a separator */
	bool in_array;
};

/*
 * Writes a decimal field. Every name must be safe, as from field_name_new(), or NULL in an array.
 */
void field_unsigned(struct field_list *list, const char *name, uint64_t value);
/* Writes a signed decimal field. */
void field_signed(struct field_list *list, const char *name, int64_t value);
/* Writes a field as 0x..., which is a string in JSON, whose numbers cannot hold an address. */
void field_hex(struct field_list *list, const char *name, uint64_t value);
/* Writes a floating-point field. */
void field_real(struct field_list *list, const char *name, double value);
/* Writes a text field, which may hold any bytes. */
void field_text(struct field_list *list, const char *name, const char *text, size_t length);
/* Writes the event's message() as a text field. */
void field_message(struct field_list *list, const char *name, const struct event *event);
/* Starts an array, whose elements are the fields that follow. */
void field_array_begin(struct field_list *list, const char *name);
/* Ends the array. */
void field_array_end(struct field_list *list);

/* Interns a name from a trace, after replacing all but letters, digits and "_.-:". */
const char *field_name_new(const char *text, size_t length);

/* Adds a text that ends with a NUL, unless it is NULL. */
static inline void
field_string(struct field_list *list, const char *name, const char *text)
{
	if (text)
		field_text(list, name, text, strlen(text));
}

/* Replaces `text` with an event's message, or else its fields, less any space at the end. */
void event_read_text(const struct event *event, GString *text);
