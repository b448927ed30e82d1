#include "lib/read/text/instances.h"

#include "lib/read/text/columns.h"

#define REMEMBERED 32
/* Twins are microseconds apart, unless a hypervisor stalls the CPU between them. */
#define MAX_TICKS_APART 50000000

/* The latest events of one CPU. */
struct recent {
	struct sighting {
		uint64_t digest;
		uint64_t instances; /* a bit for each that has printed it */
		ticks time;
	} events[REMEMBERED];
	unsigned next;
};

static uint64_t
digest_of(uint64_t digest, struct token text)
{
	for (size_t i = 0; i < text.length; i++)
		digest = (digest ^ (uint8_t)text.at[i]) * UINT64_C(0x100000001b3); /* FNV-1a */
	return digest;
}

/* The top instance has no name, and the lowest bit. */
static uint64_t
instance_bit(const char *text, const char *body)
{
	const char *newline = memrchr(text, '\n', (size_t)(body - text));
	const char *const line = skip_spaces(newline ? newline + 1 : text);
	const struct token word = token_between(line, word_end(line, ' '));

	return token_ends(word, ":") ? UINT64_C(2) << digest_of(0, word) % 63 : 1;
}

static bool
is_twin(struct idmap *cpus, const struct event *event, const char *text)
{
	struct recent *recent = idmap_get(cpus, event->cpu);
	const struct token body = { (const char *)event->payload, event->payload_size };
	const struct sighting latest = {
		.digest = digest_of(event->task * UINT32_MAX + event->type->index, body),
		.instances = instance_bit(text, body.at),
		.time = event->time,
	};

	if (!recent)
		idmap_set(cpus, event->cpu, recent = g_new0(struct recent, 1));
	for (unsigned age = 1; age <= REMEMBERED; age++) {
		struct sighting *old = &recent->events[(recent->next - age) % REMEMBERED];

		if (old->digest == latest.digest && !(old->instances & latest.instances) &&
		    latest.time - old->time <= MAX_TICKS_APART) {
			old->instances |= latest.instances;
			return true;
		}
	}
	recent->events[recent->next++ % REMEMBERED] = latest;
	return false;
}

void
instances_drop_twins(struct idmap *recent, struct batch *batch, const char *text)
{
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++)
		if (!batch->events[i].type || !is_twin(recent, &batch->events[i], text))
			batch->events[kept++] = batch->events[i];
	batch->count = kept;
}
