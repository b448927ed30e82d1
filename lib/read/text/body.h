/*
 * Parses the fields in the rest of an event's line. A known event is matched against its forms, so
 * that a name such as "a pid=1" cannot pass for a field. Any other is split at whatever looks like
 * one.
 */
#pragma once

#include "lib/read/linux/event_binding.h"
#include "lib/read/text/scan.h"

#define MAX_FIELDS 48
#define MAX_FIELD_NAME 48
#define MAX_SEGMENTS 10
/* A value with this name is not shown. */
#define FIELD_HIDDEN "-"

/* These follow % in a form's pattern. */
enum value_sort {
	VALUE_NONE = 0,
	VALUE_DECIMAL = 'd',
	VALUE_HEX = 'x',
	VALUE_WORD = 'w', /* up to a space, and perhaps empty */
	VALUE_NAME = 'n', /* a comm: a few bytes of any kind */
	VALUE_TEXT = 's',
	VALUE_HEX_LIST = 'l', /* "a, 1, 7f" */
	VALUE_SPACES = '_',
};

struct value {
	struct token text;
	uint64_t number; /* set for a decimal or hex value; a negative one wraps */
	enum value_sort sort;
};

/* A segment is fixed text and then a value. The last segment has no value. */
struct segment {
	scan_block text, first; /* `first` is its first byte, repeated */
	unsigned length, bits;	/* `bits` has its lowest `length` bits set */
	enum value_sort sort;
};

struct form {
	struct segment segments[MAX_SEGMENTS];
	const char *names[MAX_SEGMENTS];
	size_t count; /* the number of values */
	struct event_binding binding;
};

struct body {
	const char *const *names;
	size_t count;
	struct value values[MAX_FIELDS];
	const struct form *form; /* NULL if it was split */
	struct token rest;	 /* what follows the form */
	const char *split_names[MAX_FIELDS];
	char split_name_text[MAX_FIELDS][MAX_FIELD_NAME];
};

/*
 * Compiles a form. `names` lists the fields; if it is NULL, each is named by the "name=" before it.
 */
void form_compile(struct form *form, const char *event, const char *pattern, const char *names);

/* Matches the first form that fits exactly, or else the first that leaves only more words. */
bool body_match(struct body *body, struct token text, const struct form *forms, size_t count);
/* Splits text such as "a=1 b=two words". Anything before the first name is the field "text". */
void body_split(struct body *body, struct token text);
/* Splits a system call's arguments, which are in hex, as in "fd: 3, buf: 7ffe0bab". */
bool body_split_arguments(struct body *body, struct token text);

/* Returns the value as a decimal or hex number if its text is one, and otherwise unchanged. */
struct value value_as_number(struct value value);
/* Reads the bytes in trace-cmd's "ARRAY[73, 68, 00]". Returns their number, or 0 for other text. */
size_t value_bytes(struct token text, uint8_t *bytes, size_t room);
