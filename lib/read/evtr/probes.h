/* Makes a type of event from a probe's format, which says how to print it and how to decode it. */
#pragma once

#include "lib/read/evtr/printf.h"
#include "lib/trace/reader.h"

/* A pair is one key=value in the format of one of our own probes. */
struct pair {
	const char *key;
	const char *text; /* NULL if the value is an argument */
	size_t argument;
	uint8_t member; /* the enum member that the argument fills, or MEMBER_COUNT */
};

/* Whole probes of one type and size, whose arguments therefore lie in the same places. */
struct like_probes {
	struct event *const *first, *const *end;
	struct arguments arguments; /* the first one's */
};

struct probe_type {
	struct event_type type;
	struct event blank; /* what each of its events starts as */
	/* Fills in events from their arguments. It is NULL if they need only their kind. */
	void (*decode)(const struct like_probes *);
	/*
	 * Data of this size or more has 8-byte words. No size does in a stream known to have 4-byte
	 * ones.
	 */
	size_t wide_data_size;
	struct printf_format format;
	const struct evtr_strings *strings;
	/* The rest is only for our own probes. */
	struct pair *pairs; /* the last has no key */
	struct symbolizer *symbolizer;
	uint32_t least_size_with_task; /* no probe is so large if the format has no tid */
	struct argument_place task_place;
	bool has_other_name;
};

/* Makes the type for a format. `text` is NULL for probes that have no format. */
struct probe_type *probe_type_new(struct trace_info *info, const char *text,
				  const struct evtr_strings *strings, bool narrow_words);
/* Frees a type. */
void probe_type_free(struct probe_type *type);

/* Fills in the wanted events of a batch whose payloads are whole probes. */
void probes_decode(struct batch *batch);

/* Writes one argument as a field. `name` is NULL in an array. */
void probe_list_argument(struct field_list *list, const char *name,
			 const struct arguments *arguments, size_t index);

/* Returns the arguments of the whole probe at `record`. */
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

/* Returns where a probe's arguments start. */
static inline const uint8_t *
probe_data(const struct event *event)
{
	return event->payload + PROBE_HEAD_SIZE;
}

/* Returns where an argument lies in each of these probes. */
static inline struct argument_place
probes_place(const struct like_probes *probes, size_t index)
{
	return argument_place(&probes->arguments, index);
}

/* Returns the arguments of one of them. */
static inline struct arguments
probes_arguments(const struct like_probes *probes, const struct event *event)
{
	struct arguments arguments = probes->arguments;

	arguments.data = probe_data(event);
	return arguments;
}
