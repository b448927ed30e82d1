/* A probe's format as a type of event: how it is printed, and what it means. */
#pragma once

#include "lib/read/evtr/printf.h"
#include "lib/trace/reader.h"

/* A key=value in the format of one of our own probes. */
struct pair {
	const char *key;
	const char *text; /* NULL if the value is an argument */
	size_t argument;
	uint8_t member; /* the enum member that the argument fills, or MEMBER_COUNT */
};

struct probe_type {
	struct event_type type;
	struct event blank; /* what each of its events starts as */
	/* Fills in the event from whole arguments; NULL if the kind says it all. */
	void (*decode)(const struct arguments *, struct event *);
	/* The least data that holds 8-byte words, or never, in a stream known to have 4-byte ones.
	 */
	size_t wide_data_size;
	struct printf_format format;
	const struct evtr_strings *strings;
	struct pair *pairs; /* only in our own probes; the last has no key */
};

/* `text` is NULL for probes that have no format. */
struct probe_type *probe_type_new(struct trace_info *info, const char *text,
				  const struct evtr_strings *strings, bool narrow_words);
void probe_type_free(struct probe_type *type);

/* A reader's fill_in(): fills in the wanted events of a batch whose payloads are whole probes. */
void probes_decode(void *reader, struct batch *batch);

/* `name` is NULL in an array. */
void probe_list_argument(struct field_list *list, const char *name,
			 const struct arguments *arguments, size_t index);

/* `record` is a whole probe. */
static inline struct arguments
probe_arguments(const struct probe_type *type, const uint8_t *record, size_t size)
{
	const size_t data_size = size - PROBE_HEAD_SIZE;
	const bool whole = data_size && data_size >= type->format.data_size[WORD_4];

	return (struct arguments){
		.format = &type->format,
		.strings = type->strings,
		.data = whole ? record + PROBE_HEAD_SIZE : NULL,
		.word = data_size >= type->wide_data_size ? WORD_8 : WORD_4,
	};
}
