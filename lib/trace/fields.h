/* Where an event's fields are written: as name=value words, or as the members of a JSON object. */
#pragma once

#include "lib/trace/event.h"

struct field_list {
	GString *out;
	bool json;
	bool started; /* so the next field needs a separator */
	bool in_array;
};

/* A name must be safe in both forms: see field_name_new(). In an array it is NULL. */
void field_unsigned(struct field_list *list, const char *name, uint64_t value);
void field_signed(struct field_list *list, const char *name, int64_t value);
/* 0x..., and a string in JSON, whose numbers cannot hold an address. */
void field_hex(struct field_list *list, const char *name, uint64_t value);
void field_real(struct field_list *list, const char *name, double value);
/* Any bytes. */
void field_text(struct field_list *list, const char *name, const char *text, size_t length);
/* What the event's message() gives. */
void field_message(struct field_list *list, const char *name, const struct event *event);
void field_array_begin(struct field_list *list, const char *name);
void field_array_end(struct field_list *list);

/* A name from a trace, with anything but letters, digits and "_.-:" replaced. Interned. */
const char *field_name_new(const char *text, size_t length);

/* Adds a text that ends with a NUL, unless it is NULL. */
static inline void
field_string(struct field_list *list, const char *name, const char *text)
{
	if (text)
		field_text(list, name, text, strlen(text));
}
