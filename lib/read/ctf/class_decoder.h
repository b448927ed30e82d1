/* Works out, once for each class of event, which of its fields mean what. This runs in a child. */
#pragma once

#include "lib/read/ctf/pack.h"
#include "lib/read/ctf/translate.h"
#include "lib/read/linux/event_binding.h"

enum scope {
	SCOPE_PAYLOAD,
	SCOPE_COMMON_CONTEXT,
	SCOPE_OWN_CONTEXT,
	SCOPE_COUNT
};

struct class_field {
	const char *name; /* safe for a field_list */
	uint64_t index;
	enum scope scope;
	struct field_form form;
	bool shown;
};

/* Says how to decode the events of one class. A field that the class lacks is NULL. */
struct class_decoder {
	uint16_t type;
	bool is_side_band; /* perf's side-band record of a thread or a mapping */
	bool has_context;
	struct event_binding binding;
	enum zephyr_event zephyr_event;
	GArray *fields;
	const struct class_field *roles[ROLE_COUNT];
	const struct class_field *tid, *pid, *name; /* of the thread that it happened in */
	/* the thread that `pid` belongs to, in perf's events */
	const struct class_field *sampled_tid;
	const struct class_field *cpu, *flags;
	const struct class_field *status, *queue; /* in a state dump */
};

/* Makes a class's decoder and adds it to the translator. Returns NULL if there are too many. */
const struct class_decoder *class_decoder_new(struct translator *translator,
					      const bt_event_class *class);

/* Returns one of a class's fields. */
static inline struct class_field *
field_at(const struct class_decoder *decoder, size_t index)
{
	return &g_array_index(decoder->fields, struct class_field, index);
}
