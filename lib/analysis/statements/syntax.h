/*
 * The syntax of evtr statements. A format that starts with # is a statement,
 * read with its arguments filled in:
 *
 *	#disk[0].depth = 15		#io = Start 61 "da0"		#load[cpu[0].td] = 0x3
 *
 * Variables and values are compared in a canonical spelling: a.b is a["b"], 0x10 is 16, and a
 * variable used as an index is its value.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum value_kind {
	VALUE_INTEGER,
	VALUE_STRING,
	VALUE_CONSTRUCTOR,
};

struct value {
	enum value_kind kind;
	uint64_t bits; /* of an integer, in two's complement */
	bool negative;
	GString *constructor;
	GString *text; /* canonical; of a constructor, only its arguments */
};

/* Gives the canonical value of a variable that is used as an index; NULL if it has none. */
struct scope {
	void *self;
	const char *(*look_up)(void *self, const char *variable);
};

/* Returns the length of the variable's name that starts the text; 0 if none does. */
size_t statement_name_length(const char *text);
/* Appends the variable at *text in its canonical spelling, and moves *text past it. */
bool statement_take_variable(const char **text, const struct scope *scope, GString *out);
/* Parses an assignment. Returns false if the text is not one, or an index has no value. */
bool statement_parse(const char *text, const struct scope *scope, GString *variable,
		     struct value *value);
