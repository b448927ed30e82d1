#include "lib/read/evtr/tail.h"

#include "lib/base/numbering.h"
#include "lib/evtr/vocabulary.h"
#include "lib/read/evtr/probes.h"
#include "lib/symbols/module.h"

static struct cursor
tail_of(const struct event *event)
{
	const struct probe_type *type = (const struct probe_type *)event->type;
	struct cursor probe = cursor_over(event->payload, event_size(event), false);

	if (!cursor_take(&probe, PROBE_HEAD_SIZE + type->format.data_size[WORD_8]))
		return cursor_over("", 0, false);
	return cursor_part(&probe, cursor_left(&probe));
}

void
tail_message(const struct event *event, GString *out)
{
	const struct cursor tail = tail_of(event);
	const char *text = (const char *)tail.base;

	g_string_append_len(out, text, (gssize)strnlen(text, tail.length));
}

/* A module has only a base name, so no file is ever opened for it. */
static module_id
module_named(const struct evtr_strings *strings, uint32_t id)
{
	struct evtr_string *name = evtr_strings_get(strings, EVTR_ARGUMENTS, id);

	if (!name || strchr(name->raw.str, '/'))
		return id == STORED_KERNEL ? MODULE_KERNEL : MODULE_UNKNOWN;
	if (!name->module)
		name->module = module_intern(
			&(struct module){ .path = name->raw.str, .origin = FROM_FILE_START });
	return name->module;
}

size_t
tail_stack(const struct event *event, struct frame frames[MAX_FRAMES])
{
	const struct evtr_strings *strings = ((const struct probe_type *)event->type)->strings;
	struct cursor tail = tail_of(event);
	size_t count = 0;

	while (count < MAX_FRAMES) {
		const uint32_t module = cursor_u32(&tail), id = cursor_u32(&tail);
		const uint64_t address = id ? 0 : cursor_u64(&tail);
		const struct evtr_string *function = evtr_strings_get(strings, EVTR_ARGUMENTS, id);

		if (tail.overrun || (id && !function))
			break;
		frames[count++] = (struct frame){ address, function ? function->name : 0,
						  module_named(strings, module) };
	}
	return count;
}

uint64_t
tail_hash(const struct event *event)
{
	const struct cursor tail = tail_of(event);

	return numbering_hash(tail.base, tail.length - tail.length % sizeof(uint64_t));
}
