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
	const char *name;	     /* interned */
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

/* The part of a record that a field takes. It has overrun if the record is too short. */
static inline struct cursor
format_field_bytes(const struct format_field *field, struct cursor record)
{
	cursor_take(&record, field->offset);
	if (field->place == PLACE_FIXED)
		return cursor_part(&record, field->size);
	if (field->place == PLACE_TAIL)
		return cursor_part(&record, cursor_left(&record));

	const uint32_t location = cursor_u32(&record);

	if (field->place == PLACE_DATA_LOC)
		record.offset = 0;
	cursor_take(&record, location & 0xffff);
	return cursor_part(&record, location >> 16);
}
