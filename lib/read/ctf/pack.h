/* Packs libbabeltrace2's fields as the items of a payload. This runs in a child. */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "lib/read/ctf/payload.h"

enum shape {
	SHAPE_NESTED,
	SHAPE_UNSIGNED,
	SHAPE_SIGNED,
	SHAPE_TEXT,
};

/* This caches what packing needs to know of a field's class. */
struct field_form {
	uint8_t shape;	   /* enum shape */
	uint64_t hex_mask; /* the bits to show, if it is written in hex; else 0 */
};

/* Returns the shape and the display base of a field class. */
struct field_form field_form_of(const bt_field_class *class);

/* Returns the name of a structure's member. */
static inline const char *
member_name_at(const bt_field_class *structure, uint64_t index)
{
	const char *name = bt_field_class_structure_member_get_name(
		bt_field_class_structure_borrow_member_by_index_const(structure, index));

	/* perf 7 escapes each name once more than CTF undoes. */
	return name + (name[0] == '_' && g_ascii_isalpha(name[1]));
}

/* Returns the value of an integer field. */
static inline int64_t
field_number(struct field_form form, const bt_field *field)
{
	return form.shape == SHAPE_SIGNED ? bt_field_integer_signed_get_value(field)
					  : (int64_t)bt_field_integer_unsigned_get_value(field);
}

/* Items that would make `out` longer than `limit` are shortened or left out. */
struct packer {
	GString *out;
	size_t limit;
};

/* Appends an ITEM_TEXT. */
void pack_text(const struct packer *packer, const char *text, size_t length);
/* Appends the items for a field of any type. `name` prefixes the names of nested members. */
void pack_field(const struct packer *packer, const char *name, struct field_form form,
		const bt_field *field);
