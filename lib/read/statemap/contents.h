/* All that a statemap says. It is read whole at once, since a tag may be defined last of all. */
#pragma once

#include "lib/base/extsort.h"
#include "lib/base/idmap.h"
#include "lib/base/radix.h"
#include "lib/read/statemap/records.h"
#include "lib/trace/reader.h"

/* A record with an "event" member, which changes no state. */
struct happening {
	name_id event, target;
};

/* What the sort holds for a record, beside its time. */
union entry {
	uint64_t value;
	struct {
		uint32_t entity;
		uint32_t place : 31; /* among the tags, or the happenings */
		uint32_t is_happening : 1;
	};
};

struct contents {
	const char *title, *host, *entity_kind;
	const char *odd_colour; /* the first that is not understood */
	GArray *states;		/* of struct entity_state, in the order declared */
	GArray *entities;	/* of struct entity */
	GArray *tags;		/* of struct entity_tag, without label and text */
	GArray *definitions;	/* for each tag, a struct cursor over its members */
	GArray *happenings;
	struct extsort *sort; /* of struct timed */
	GStringChunk *texts;
	struct faults faults;

	/* Each gives a place in its array, plus one. */
	struct idmap state_of_value, entity_of_name, tag_of_pair, happening_of_pair;
};

/* Clear it even after a failure. */
bool contents_read(struct contents *contents, struct input *input, GError **err);
void contents_clear(struct contents *contents);

/* "line 12: ...", of the first fault. */
char *contents_fault_text(const struct contents *contents, struct input *input);
