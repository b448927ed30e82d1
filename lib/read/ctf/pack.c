#include "lib/read/ctf/pack.h"

#include <inttypes.h>

#include "lib/base/put.h"
#include "lib/trace/fields.h"

#define MAX_NAME_LENGTH 200
#define ITEM_NUMBER_ROOM (1 + VARINT_ROOM)
/* Kept free at the end of a payload, for a name and its number. */
#define MARGIN (MAX_NAME_LENGTH + 2 + ITEM_NUMBER_ROOM)

struct field_form
field_form_of(const bt_field_class *class)
{
	const bt_field_class_type type = bt_field_class_get_type(class);

	if (type == BT_FIELD_CLASS_TYPE_STRING)
		return (struct field_form){ .shape = SHAPE_TEXT };
	if (!bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_INTEGER))
		return (struct field_form){ .shape = SHAPE_NESTED };

	const bool is_signed = bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
	const uint64_t bits = CLAMP(bt_field_class_integer_get_field_value_range(class), 1, 64);
	const bool hex = bt_field_class_integer_get_preferred_display_base(class) ==
			 BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL;

	return (struct field_form){ is_signed ? SHAPE_SIGNED : SHAPE_UNSIGNED,
				    hex ? UINT64_MAX >> (64 - bits) : 0 };
}

static inline bool
has_room(const struct packer *packer)
{
	return packer->out->len + MARGIN < packer->limit;
}

static void
pack_tag(const struct packer *packer, enum item_tag tag)
{
	g_string_append_c(packer->out, (char)tag);
}

void
pack_text(const struct packer *packer, const char *text, size_t length)
{
	if (packer->out->len + 2 > packer->limit)
		return;
	length = MIN(length, packer->limit - packer->out->len - 2);

	char *to = put_room(packer->out, length + 2);

	*to++ = ITEM_TEXT;
	to = put_bytes(to, text, length);
	*to++ = '\0';
	put_done(packer->out, to);
}

static inline void
pack_number(const struct packer *packer, enum item_tag tag, uint64_t value)
{
	char *to = put_room(packer->out, ITEM_NUMBER_ROOM);

	*to++ = (char)tag;
	put_done(packer->out, put_varint(to, value));
}

static inline void
pack_plain(const struct packer *packer, struct field_form form, const bt_field *field)
{
	if (form.shape == SHAPE_TEXT) {
		const char *text = bt_field_string_get_value(field);

		pack_text(packer, text, strlen(text));
		return;
	}

	const int64_t value = field_number(form, field);

	if (form.hex_mask)
		pack_number(packer, ITEM_HEX, (uint64_t)value & form.hex_mask);
	else if (form.shape == SHAPE_SIGNED && value < 0)
		pack_number(packer, ITEM_NEGATIVE, ~(uint64_t)value);
	else
		pack_number(packer, ITEM_UNSIGNED, (uint64_t)value);
}

static bool
is_a(const bt_field *field, bt_field_class_type type)
{
	return bt_field_class_type_is(bt_field_get_class_type(field), type);
}

static bool
is_scalar(const bt_field *field)
{
	return is_a(field, BT_FIELD_CLASS_TYPE_INTEGER) ||
	       is_a(field, BT_FIELD_CLASS_TYPE_STRING) || is_a(field, BT_FIELD_CLASS_TYPE_REAL);
}

static void
pack_scalar(const struct packer *packer, const bt_field *field)
{
	if (!is_a(field, BT_FIELD_CLASS_TYPE_REAL)) {
		pack_plain(packer, field_form_of(bt_field_borrow_class_const(field)), field);
		return;
	}

	const double real = is_a(field, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL)
				    ? bt_field_real_single_precision_get_value(field)
				    : bt_field_real_double_precision_get_value(field);
	uint64_t bits;

	memcpy(&bits, &real, sizeof(bits));
	pack_number(packer, ITEM_REAL, bits);
}

static bool
is_plain_array(const bt_field *field)
{
	return is_a(field, BT_FIELD_CLASS_TYPE_ARRAY) &&
	       (!bt_field_array_get_length(field) ||
		is_scalar(bt_field_array_borrow_element_field_by_index_const(field, 0)));
}

static void
pack_plain_array(const struct packer *packer, const bt_field *array)
{
	pack_tag(packer, ITEM_ARRAY);
	for (uint64_t i = 0; i < bt_field_array_get_length(array) && has_room(packer); i++)
		pack_scalar(packer, bt_field_array_borrow_element_field_by_index_const(array, i));
	if (packer->out->len < packer->limit)
		pack_tag(packer, ITEM_ARRAY_END);
}

/* Packs a compound field. The recursion ends when the name grows past MAX_NAME_LENGTH. */
static void // NOLINTNEXTLINE(misc-no-recursion)
pack_nested(const struct packer *packer, GString *name, const bt_field *field)
{
	const size_t length = name->len;

	while (is_a(field, BT_FIELD_CLASS_TYPE_VARIANT))
		field = bt_field_variant_borrow_selected_option_field_const(field);
	if (length > MAX_NAME_LENGTH || !has_room(packer))
		return;
	if (is_scalar(field) || is_plain_array(field)) {
		pack_tag(packer, ITEM_NAME);
		append_bytes(packer->out, name->str, length + 1);
		if (is_scalar(field))
			pack_scalar(packer, field);
		else
			pack_plain_array(packer, field);
	} else if (is_a(field, BT_FIELD_CLASS_TYPE_ARRAY)) {
		for (uint64_t i = 0; i < bt_field_array_get_length(field) && has_room(packer);
		     i++) {
			g_string_append_printf(g_string_truncate(name, length), ".%" PRIu64, i);
			pack_nested(packer, name,
				    bt_field_array_borrow_element_field_by_index_const(field, i));
		}
	} else if (is_a(field, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
		const bt_field_class *class = bt_field_borrow_class_const(field);

		for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(class); i++) {
			const char *member = member_name_at(class, i);

			g_string_append_printf(g_string_truncate(name, length), ".%s",
					       field_name_new(member, strlen(member)));
			pack_nested(
				packer, name,
				bt_field_structure_borrow_member_field_by_index_const(field, i));
		}
	}
}

void
pack_field(const struct packer *packer, const char *name, struct field_form form,
	   const bt_field *field)
{
	if (!has_room(packer))
		return;
	if (G_LIKELY(form.shape != SHAPE_NESTED)) {
		pack_plain(packer, form, field);
	} else if (is_plain_array(field)) {
		pack_plain_array(packer, field);
	} else {
		g_autoptr(GString) path = g_string_new(name);

		pack_tag(packer, ITEM_SKIP);
		pack_nested(packer, path, field);
	}
}
