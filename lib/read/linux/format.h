/* The layout of a tracepoint's records, from the text of its `format` file in tracefs. */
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
	uint8_t width; /* of the number, or of each element: 1, 2, 4 or 8 */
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

/* The id that records of this format start with; -1 if the text has none. Quick. */
int32_t format_id(struct cursor text);
/* The text's byte order is that of the records. Any thread. */
bool format_parse(struct format *format, struct cursor text, unsigned long_size);
void format_clear(struct format *format);

/* Passed in registers, which a cursor is not. */
struct bytes {
	const uint8_t *start;
	size_t size;
};

/* The part of a record that a field takes. Its start is NULL if the record is too short. */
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

/* The number in a field, or the first of its numbers; 0 if the record is too short. */
static inline uint64_t
format_field_number(const struct format_field *field, struct bytes record, bool big_endian)
{
	const struct bytes bytes = format_field_bytes(field, record, big_endian);

	return bytes.size >= field->width && bytes.start
		       ? load_unsigned(bytes.start, field->width, big_endian)
		       : 0;
}

/* One of a field's numbers, taken as signed. */
static inline int64_t
format_field_signed(const struct format_field *field, uint64_t value)
{
	if (field->width == 4)
		return (int32_t)value;
	if (field->width == 8)
		return (int64_t)value;
	return field->width == 2 ? (int16_t)value : (int8_t)value;
}
