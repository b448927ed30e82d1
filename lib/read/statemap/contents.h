/* Holds all that a statemap says. It is read whole at once, since a tag may be defined last. */
#pragma once

#include "lib/base/extsort.h"
#include "lib/base/idmap.h"
#include "lib/base/radix.h"
#include "lib/read/statemap/records.h"
#include "lib/trace/reader.h"

/* A record with an "event" member, which changes no state. */
struct event_record {
	name_id event, target;
	const struct event_type *type; /* set once all are read */
};

/* What the sort holds for a record, beside its time. */
union entry {
	uint64_t value;
	struct {
		uint32_t entity;
		uint32_t index : 31; /* into the tags, or the event records */
		uint32_t is_event_record : 1;
	};
};

struct contents {
	const char *title, *host, *entity_kind;
	const char *bad_colour; /* the first that is not understood */
	GArray *states;		/* of struct entity_state, in the order declared */
	GArray *entities;	/* of struct entity */
	GArray *tags;		/* of struct entity_tag, without label and text */
	GArray *definitions;	/* for each tag, a struct cursor over its members */
	GArray *event_records;
	struct extsort *sort; /* of struct timed */
	GStringChunk *texts;
	struct faults faults;

	/* Each maps a key to an index into its array, plus one. */
	struct idmap state_of_value, entity_of_name, tag_of_pair, event_record_of_pair;
};

/* Reads and sorts the whole input. The caller must clear the contents even after a failure. */
bool contents_read(struct contents *contents, struct input *input, GError **err);
/* Frees the contents. */
void contents_clear(struct contents *contents);

/* Returns "line 12: ..." for the first fault. */
const char *contents_fault_text(const struct contents *contents, struct input *input);
