#include "lib/read/statemap/contents.h"

#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/read/statemap/colours.h"

/* This limits entities times states, since each pair has a total. */
#define MAX_PAIRS (1 << 26)

/* Finds a key's index, or appends a zeroed element for it. Returns true if the key is new. */
static inline bool
find_index(struct idmap *map, uint64_t key, GArray *array, uint32_t *index)
{
	const uint32_t known = GPOINTER_TO_UINT(idmap_get(map, key));

	*index = known ? known - 1 : array->len;
	if (G_LIKELY(known))
		return false;
	g_array_set_size(array, array->len + 1);
	idmap_set(map, key, GUINT_TO_POINTER(array->len));
	return true;
}

static inline uint32_t
entity_index(struct contents *contents, name_id name)
{
	uint32_t index;

	if (find_index(&contents->entity_of_name, name, contents->entities, &index))
		g_array_index(contents->entities, struct entity, index).name = name_text(name);
	return index;
}

static inline bool
find_tag(struct contents *contents, const struct json_record *record, uint32_t *index)
{
	const uint32_t state =
		GPOINTER_TO_UINT(idmap_get(&contents->state_of_value, record->state));

	if (G_UNLIKELY(!state)) {
		if (record->state >= NUMBER_BAD)
			faults_add(&contents->faults, record->offset, "\"state\" is not a number");
		else
			faults_add(&contents->faults, record->offset,
				   "state %" PRIu64 " is not among the \"states\"", record->state);
		return false;
	}
	if (find_index(&contents->tag_of_pair, (uint64_t)state << 32 | record->tag, contents->tags,
		       index)) {
		g_array_index(contents->tags, struct entity_tag, *index) = (struct entity_tag){
			.name = name_text(record->tag),
			.state = state - 1,
		};
		g_array_set_size(contents->definitions, contents->tags->len);
	}
	return true;
}

static inline void
add_entry(struct contents *contents, const struct json_record *record, uint32_t index,
	  bool is_event_record)
{
	union entry entry = { 0 };

	if (G_UNLIKELY(record->time >= NUMBER_BAD || !record->entity)) {
		faults_add(&contents->faults, record->offset,
			   record->entity ? "\"time\" is not a number of nanoseconds"
					  : "a record has no \"entity\"");
		return;
	}
	entry.entity = entity_index(contents, record->entity);
	entry.index = index & INT32_MAX;
	entry.is_event_record = is_event_record;
	extsort_add(contents->sort, &(struct timed){ record->time, entry.value },
		    sizeof(struct timed));
}

static name_id
name_at_key(struct cursor members, const char *key)
{
	const char *value = json_member_find(members, key);

	return value ? name_intern(value, strlen(value)) : 0;
}

static void
parse_event(struct contents *contents, const struct json_record *record, struct cursor members)
{
	const struct event_record event_record = { name_at_key(members, "event"),
						   name_at_key(members, "target"), NULL };
	uint32_t index;

	if (!event_record.event) {
		faults_add(&contents->faults, record->offset,
			   "a record has neither \"state\" nor \"event\"");
		return;
	}
	find_index(&contents->event_record_of_pair,
		   (uint64_t)event_record.event << 32 | event_record.target,
		   contents->event_records, &index);
	g_array_index(contents->event_records, struct event_record, index) = event_record;
	add_entry(contents, record, index, true);
}

/* The last definition holds for every use. */
static void
parse_definition(struct contents *contents, const struct json_record *record, struct cursor members)
{
	uint32_t index;

	if (!find_tag(contents, record, &index))
		return;

	struct cursor *definition = &g_array_index(contents->definitions, struct cursor, index);

	g_free((void *)definition->base);
	*definition = cursor_over(g_memdup2(members.base, members.length), members.length, false);
}

/* Declares a state. `members` is just past the state's name. */
static void
parse_state(struct contents *contents, const struct json_record *record, const char *name,
	    struct cursor members)
{
	struct entity_state state = { g_string_chunk_insert(contents->texts, name), 0, false };
	uint64_t value = NUMBER_ABSENT;
	uint32_t index;

	for (struct json_member member; json_member_next(&members, &member) && member.depth > 2;) {
		if (strcmp(member.key, "value") == 0)
			value = whole_number(member.value, strlen(member.value));
		if (strcmp(member.key, "color") != 0)
			continue;
		state.has_colour = colour_parse(member.value, &state.rgb);
		if (!state.has_colour && !contents->bad_colour)
			contents->bad_colour = g_string_chunk_insert(contents->texts, member.value);
	}
	if (value >= NUMBER_BAD)
		faults_add(&contents->faults, record->offset, "state \"%s\" has no \"value\"",
			   name);
	else if (find_index(&contents->state_of_value, value, contents->states, &index))
		g_array_index(contents->states, struct entity_state, index) = state;
	else
		faults_add(&contents->faults, record->offset,
			   "state \"%s\" has the value of an earlier one", name);
}

static void
keep_member(struct contents *contents, struct cursor members, const char *key, const char **text)
{
	const char *value = json_member_find(members, key);

	if (value)
		*text = g_string_chunk_insert_const(contents->texts, value);
}

/* Handles the statemap's metadata, which may be split over several records. */
static void
parse_metadata(struct contents *contents, const struct json_record *record, struct cursor members)
{
	bool in_states = false;

	keep_member(contents, members, "title", &contents->title);
	keep_member(contents, members, "host", &contents->host);
	keep_member(contents, members, "entityKind", &contents->entity_kind);
	for (struct json_member member; json_member_next(&members, &member);) {
		if (member.depth == 1)
			in_states = strcmp(member.key, "states") == 0;
		else if (member.depth == 2 && in_states)
			parse_state(contents, record, member.key, members);
	}
}

static void
describe_entity(struct contents *contents, const struct json_record *record, struct cursor members)
{
	const uint32_t index = entity_index(contents, record->entity);

	keep_member(contents, members, "description",
		    &g_array_index(contents->entities, struct entity, index).description);
}

static bool
is_too_large(const struct contents *contents)
{
	return (uint64_t)contents->entities->len * contents->states->len > MAX_PAIRS;
}

static bool
handle_block(void *self, const struct record_block *block)
{
	struct contents *contents = self;

	for (size_t i = 0; i < block->count; i++) {
		const struct json_record *record = &block->records[i];
		const struct cursor members = record_members(block, record);
		const bool has_time = record->time != NUMBER_ABSENT;
		const bool has_state = record->state != NUMBER_ABSENT;
		uint32_t tag;

		if (G_LIKELY(has_state && (has_time || record->entity || !record->tag))) {
			if (find_tag(contents, record, &tag))
				add_entry(contents, record, tag, false);
		} else if (has_time) {
			parse_event(contents, record, members);
		} else if (record->entity) {
			describe_entity(contents, record, members);
		} else if (record->tag) {
			parse_definition(contents, record, members);
		} else {
			parse_metadata(contents, record, members);
		}
	}
	return extsort_check(contents->sort, NULL) && !is_too_large(contents);
}

const char *
contents_fault_text(const struct contents *contents, struct input *input)
{
	const struct faults *faults = &contents->faults;
	char bytes[16 * 1024];
	uint64_t line = 1;

	for (uint64_t at = 0; at < faults->offset; at += sizeof(bytes)) {
		const size_t got =
			input_read(input, at, bytes, MIN(sizeof(bytes), faults->offset - at));

		for (size_t i = 0; i < got; i++)
			line += bytes[i] == '\n';
	}
	return text_intern_printf("line %" PRIu64 ": %s", line, faults->cause);
}

static bool
fail_without_states(const struct contents *contents, struct input *input, GError **err)
{
	const char *fault = contents->faults.count ? contents_fault_text(contents, input) : NULL;

	return fail(err,
		    "a statemap starts with an object of \"states\", and none could be read%s%s",
		    fault ? "; " : "", fault ? fault : "");
}

bool
contents_read(struct contents *contents, struct input *input, GError **err)
{
	*contents = (struct contents){
		.states = g_array_new(FALSE, TRUE, sizeof(struct entity_state)),
		.entities = g_array_new(FALSE, TRUE, sizeof(struct entity)),
		.tags = g_array_new(FALSE, TRUE, sizeof(struct entity_tag)),
		.definitions = g_array_new(FALSE, TRUE, sizeof(struct cursor)),
		.event_records = g_array_new(FALSE, TRUE, sizeof(struct event_record)),
		.sort = extsort_new(sizeof(struct timed), NULL),
		.texts = g_string_chunk_new(4096),
	};
	records_read(input, handle_block, contents, &contents->faults);
	extsort_rewind(contents->sort);
	if (!extsort_check(contents->sort, err))
		return false;
	if (is_too_large(contents))
		return fail(err, "%u states for each of %u entities; the limit is %d in all",
			    contents->states->len, contents->entities->len, MAX_PAIRS);
	return contents->states->len || fail_without_states(contents, input, err);
}

void
contents_clear(struct contents *contents)
{
	for (size_t i = 0; i < contents->definitions->len; i++)
		g_free((void *)g_array_index(contents->definitions, struct cursor, i).base);
	g_array_unref(contents->states);
	g_array_unref(contents->entities);
	g_array_unref(contents->tags);
	g_array_unref(contents->definitions);
	g_array_unref(contents->event_records);
	extsort_free(contents->sort);
	g_string_chunk_free(contents->texts);
	g_free(contents->faults.cause);
	idmap_clear(&contents->state_of_value, NULL);
	idmap_clear(&contents->entity_of_name, NULL);
	idmap_clear(&contents->tag_of_pair, NULL);
	idmap_clear(&contents->event_record_of_pair, NULL);
}
