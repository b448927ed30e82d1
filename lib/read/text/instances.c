#include "lib/read/text/instances.h"

#include "lib/base/text.h"
#include "lib/read/linux/instance_dedup.h"
#include "lib/read/text/columns.h"

/* Returns a bit for the line's instance. The top instance has no name, and takes the lowest. */
static uint64_t
instance_bit(const char *text, const char *body)
{
	const char *newline = find_last_byte(text, '\n', (size_t)(body - text));
	const char *const line = skip_spaces(newline ? newline + 1 : text);
	const struct token word = token_between(line, word_end(line, ' '));

	return token_ends(word, ":") ? UINT64_C(2) << digest_add(0, word.at, word.length) % 63 : 1;
}

static bool
is_duplicate(struct idmap *cpus, const struct event *event, const char *text)
{
	const struct token body = { (const char *)event->payload, event_size(event) };
	const struct seen_event latest = {
		.digest = digest_add(event->task * UINT32_MAX + event->type->index, body.at,
				     body.length),
		.instances = instance_bit(text, body.at),
		.time = event->time,
	};

	return dedup_is_duplicate(cpus, event->cpu, latest);
}

void
instances_drop_duplicates(struct idmap *recent, struct batch *batch, const char *text)
{
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++)
		if (!batch->events[i].type || !is_duplicate(recent, &batch->events[i], text))
			batch->events[kept++] = batch->events[i];
	batch->count = kept;
}
