#include "lib/read/ctf/payload.h"

#include "lib/trace/fields.h"

static inline void
list_number(struct field_list *list, const char *name, enum item_tag tag, uint64_t value)
{
	double real;

	memcpy(&real, &value, sizeof(real));
	if (tag == ITEM_UNSIGNED)
		field_unsigned(list, name, value);
	else if (tag == ITEM_NEGATIVE)
		field_signed(list, name, (int64_t)~value);
	else if (tag == ITEM_HEX)
		field_hex(list, name, value);
	else
		field_real(list, name, real);
}

static void
list_fields(const struct event *event, struct field_list *list)
{
	const struct ctf_type *type = (const struct ctf_type *)event->type;
	struct cursor c = cursor_over(event->payload, event_size(event), false);

	for (size_t next = 0; cursor_left(&c);) {
		enum item_tag tag = cursor_u8(&c);
		const char *name = NULL;

		if (tag == ITEM_NAME) {
			name = cursor_string(&c);
			tag = cursor_u8(&c);
		} else if (!list->in_array) {
			name = next < type->count ? type->fields[next++] : "_";
		}
		if (tag <= ITEM_REAL) {
			list_number(list, name, tag, cursor_varint(&c));
		} else if (tag == ITEM_TEXT) {
			field_string(list, name, cursor_string(&c));
		} else if (tag == ITEM_ARRAY) {
			field_array_begin(list, name);
		} else if (tag == ITEM_ARRAY_END) {
			field_array_end(list);
		}
	}
	if (list->in_array) /* the payload was too long to keep whole */
		field_array_end(list);
}

/* Appends the text that follows the caller's address, without its newline. */
static void
append_message(const struct event *event, GString *out)
{
	struct cursor c = cursor_over(event->payload, event_size(event), false);
	enum item_tag tag;

	while ((tag = cursor_u8(&c)) <= ITEM_REAL && !c.overrun)
		cursor_varint(&c);
	if (tag == ITEM_TEXT)
		g_string_append(out, cursor_string(&c));
	if (tag == ITEM_TEXT && out->len && out->str[out->len - 1] == '\n')
		g_string_truncate(out, out->len - 1);
}

const struct event_ops ctf_event_ops = { .fields = list_fields };
const struct event_ops ctf_mark_ops = { .fields = list_fields, .message = append_message };
