/* Parses a tracepoint's `format` file from tracefs, which gives the layout of its records. */
#pragma once

#include "lib/base/cursor.h"

enum field_place {
	PLACE_FIXED,
	PLACE_TAIL,	/* from its offset to the end of the record */
	PLACE_DATA_LOC, /* a word there holds its length, and its offset in the record */
	PLACE_REL_LOC,	/* the same, but the offset is from the end of that word */
};

enum field_style {
	STYLE_UNSIGNED,
	STYLE_SIGNED,
	STYLE_HEX,
	STYLE_TEXT,
	STYLE_CODE,	     /* an address in a kernel function */
	STYLE_KERNEL_STRING, /* the address of a string that printk_formats may list */
	STYLE_STATE,	     /* prev_state */
};

struct format_field {
	const char *name; /* safe for a field_list */
	uint32_t offset, size;
	uint8_t width; /* the size of the number or of each element: 1, 2, 4 or 8 */
	uint8_t place; /* enum field_place */
	uint8_t style; /* enum field_style */
	bool is_array;
};

struct format {
	const char *name;	     /* interned, and safe to print */
	struct format_field *fields; /* without the common ones */
	size_t count;
	/* Their size is 0 if the format lacks them. */
	struct format_field common_flags, common_pid;
	char *print_format;
};

/* Returns the format's id, which starts its records, or -1. It does not parse the fields. */
int32_t format_id(struct cursor text);
/* Parses a format, on any thread. The cursor's byte order must be that of the records. */
bool format_parse(struct format *format, struct cursor text, unsigned long_size);
/* Frees the format's fields. */
void format_clear(struct format *format);

/* Unlike a cursor, this is passed in registers. */
struct bytes {
	const uint8_t *start;
	size_t size;
};

/* Returns the bytes of a field in a record. Their start is NULL if the record is too short. */
static inline struct bytes
format_field_bytes(const struct format_field *field, struct bytes record, bool big_endian)
{
	size_t offset = field->offset, size = field->size;

	if (field->place == PLACE_TAIL) {
		size = record.size - MIN(offset, record.size);
	} else if (field->place != PLACE_FIXED) {
		if (offset + 4 > record.size)
			return (struct bytes){ 0 };

		const uint32_t location = load_u32(record.start + offset, big_endian);

		offset = (location & 0xffff) + (field->place == PLACE_REL_LOC ? offset + 4 : 0);
		size = location >> 16;
	}
	if (offset + size > record.size)
		return (struct bytes){ 0 };
	return (struct bytes){ record.start + offset, size };
}

/* Returns a field's number, or the first of an array, or 0 if the record is too short. */
static inline uint64_t
format_field_number(const struct format_field *field, struct bytes record, bool big_endian)
{
	const struct bytes bytes = format_field_bytes(field, record, big_endian);

	return bytes.size >= field->width && bytes.start
		       ? load_unsigned(bytes.start, field->width, big_endian)
		       : 0;
}

/* Sign-extends one of a field's numbers. */
static inline int64_t
format_field_signed(const struct format_field *field, uint64_t value)
{
	if (field->width == 4)
		return (int32_t)value;
	if (field->width == 8)
		return (int64_t)value;
	return field->width == 2 ? (int16_t)value : (int8_t)value;
}
