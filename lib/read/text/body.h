/*
 * The fields in the rest of an event's line. A known event is matched against its forms, so that a
 * name such as "a pid=1" cannot pass for a field. Any other is split at whatever looks like one.
 */
#pragma once

#include "lib/read/linux/meaning.h"
#include "lib/read/text/scan.h"

#define MAX_FIELDS 48
#define MAX_FIELD_NAME 48
#define MAX_PIECES 10
/* The name of a value that is not shown. */
#define FIELD_HIDDEN "-"

/* These follow % in a form's pattern. */
enum value_sort {
	VALUE_NONE = 0,
	VALUE_DECIMAL = 'd',
	VALUE_HEX = 'x',
	VALUE_WORD = 'w', /* up to a space, and perhaps empty */
	VALUE_NAME = 'n', /* a thread's: any bytes, but few */
	VALUE_TEXT = 's',
	VALUE_HEX_LIST = 'l', /* "a, 1, 7f" */
	VALUE_SPACES = '_',
};

struct value {
	struct token text;
	uint64_t number; /* of a decimal, where it wraps if negative, or of a hex */
	enum value_sort sort;
};

/* Fixed text, and then a value. The last piece has none. */
struct piece {
	scan_block text, first; /* `first` is its first byte, repeated */
	unsigned length, bits;	/* as many ones as `length` */
	enum value_sort sort;
};

struct form {
	struct piece pieces[MAX_PIECES];
	const char *names[MAX_PIECES];
	size_t count; /* of values */
	struct meaning meaning;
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

/* `names` is a list of words; if it is NULL, each value is named by the "name=" before it. */
void form_compile(struct form *form, const char *event, const char *pattern, const char *names);

/* Takes the first form that fits exactly, or else the first that leaves only more words. */
bool body_match(struct body *body, struct token text, const struct form *forms, size_t count);
/* "a=1 b=two words", with anything before the first name as the field "text". */
void body_split(struct body *body, struct token text);
/* "fd: 3, buf: 7ffe0bab", in hex, as the arguments of a system call are printed. */
bool body_split_arguments(struct body *body, struct token text);

/* The value as a decimal or hex one, if that is what its text is. */
struct value value_as_number(struct value value);
/* The bytes in trace-cmd's "ARRAY[73, 68, 00]"; 0 if it is something else. */
size_t value_bytes(struct token text, uint8_t *bytes, size_t room);
