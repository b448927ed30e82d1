#include "lib/read/statemap/contents.h"

#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/read/statemap/colours.h"

/* Of entities times states: each pair has a total. */
#define MAX_PAIRS (1 << 26)

/* Whether the key is new; it then has the next place in the array, which grows by zeros. */
static inline bool
find_place(struct idmap *map, uint64_t key, GArray *array, uint32_t *place)
{
	const uint32_t known = GPOINTER_TO_UINT(idmap_get(map, key));

	*place = known ? known - 1 : array->len;
	if (G_LIKELY(known))
		return false;
	g_array_set_size(array, array->len + 1);
	idmap_set(map, key, GUINT_TO_POINTER(array->len));
	return true;
}

static inline uint32_t
entity_place(struct contents *contents, name_id name)
{
	uint32_t place;

	if (find_place(&contents->entity_of_name, name, contents->entities, &place))
		g_array_index(contents->entities, struct entity, place).name = name_text(name);
	return place;
}

static inline bool
find_tag(struct contents *contents, const struct record *record, uint32_t *place)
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
	if (find_place(&contents->tag_of_pair, (uint64_t)state << 32 | record->tag, contents->tags,
		       place)) {
		g_array_index(contents->tags, struct entity_tag, *place) = (struct entity_tag){
			.name = name_text(record->tag),
			.state = state - 1,
		};
		g_array_set_size(contents->definitions, contents->tags->len);
	}
	return true;
}

static inline void
add_entry(struct contents *contents, const struct record *record, uint32_t place, bool is_happening)
{
	union entry entry = { 0 };

	if (G_UNLIKELY(record->time >= NUMBER_BAD || !record->entity)) {
		faults_add(&contents->faults, record->offset,
			   record->entity ? "\"time\" is not a number of nanoseconds"
					  : "a record has no \"entity\"");
		return;
	}
	entry.entity = entity_place(contents, record->entity);
	entry.place = place & INT32_MAX;
	entry.is_happening = is_happening;
	extsort_add(contents->sort, &(struct timed){ record->time, entry.value },
		    sizeof(struct timed));
}

static name_id
member_name(struct cursor members, const char *key)
{
	const char *value = members_find(members, key);

	return value ? name_intern(value, strlen(value)) : 0;
}

static void
take_happening(struct contents *contents, const struct record *record, struct cursor members)
{
	const struct happening happening = { member_name(members, "event"),
					     member_name(members, "target") };
	uint32_t place;

	if (!happening.event) {
		faults_add(&contents->faults, record->offset,
			   "a record has neither \"state\" nor \"event\"");
		return;
	}
	find_place(&contents->happening_of_pair, (uint64_t)happening.event << 32 | happening.target,
		   contents->happenings, &place);
	g_array_index(contents->happenings, struct happening, place) = happening;
	add_entry(contents, record, place, true);
}

/* The last definition holds for every use. */
static void
take_definition(struct contents *contents, const struct record *record, struct cursor members)
{
	uint32_t place;

	if (!find_tag(contents, record, &place))
		return;

	struct cursor *definition = &g_array_index(contents->definitions, struct cursor, place);

	g_free((void *)definition->base);
	*definition = cursor_over(g_memdup2(members.base, members.length), members.length, false);
}

/* `members` is just past the state's name. */
static void
take_state(struct contents *contents, const struct record *record, const char *name,
	   struct cursor members)
{
	struct entity_state state = { g_string_chunk_insert(contents->texts, name), 0, false };
	uint64_t value = NUMBER_ABSENT;
	uint32_t place;

	for (struct member member; members_next(&members, &member) && member.depth > 2;) {
		if (strcmp(member.key, "value") == 0)
			value = whole_number(member.value, strlen(member.value));
		if (strcmp(member.key, "color") != 0)
			continue;
		state.has_colour = colour_parse(member.value, &state.rgb);
		if (!state.has_colour && !contents->odd_colour)
			contents->odd_colour = g_string_chunk_insert(contents->texts, member.value);
	}
	if (value >= NUMBER_BAD)
		faults_add(&contents->faults, record->offset, "state \"%s\" has no \"value\"",
			   name);
	else if (find_place(&contents->state_of_value, value, contents->states, &place))
		g_array_index(contents->states, struct entity_state, place) = state;
	else
		faults_add(&contents->faults, record->offset,
			   "state \"%s\" has the value of an earlier one", name);
}

static void
keep_member(struct contents *contents, struct cursor members, const char *key, const char **text)
{
	const char *value = members_find(members, key);

	if (value)
		*text = g_string_chunk_insert_const(contents->texts, value);
}

/* It may be split over several records. */
static void
take_metadata(struct contents *contents, const struct record *record, struct cursor members)
{
	bool in_states = false;

	keep_member(contents, members, "title", &contents->title);
	keep_member(contents, members, "host", &contents->host);
	keep_member(contents, members, "entityKind", &contents->entity_kind);
	for (struct member member; members_next(&members, &member);) {
		if (member.depth == 1)
			in_states = strcmp(member.key, "states") == 0;
		else if (member.depth == 2 && in_states)
			take_state(contents, record, member.key, members);
	}
}

static void
take_description(struct contents *contents, const struct record *record, struct cursor members)
{
	const uint32_t place = entity_place(contents, record->entity);

	keep_member(contents, members, "description",
		    &g_array_index(contents->entities, struct entity, place).description);
}

static bool
is_too_large(const struct contents *contents)
{
	return (uint64_t)contents->entities->len * contents->states->len > MAX_PAIRS;
}

static bool
take_block(void *self, const struct record_block *block)
{
	struct contents *contents = self;

	for (size_t i = 0; i < block->count; i++) {
		const struct record *record = &block->records[i];
		const struct cursor members = record_members(block, record);
		const bool has_time = record->time != NUMBER_ABSENT;
		const bool has_state = record->state != NUMBER_ABSENT;
		uint32_t tag;

		if (G_LIKELY(has_state && (has_time || record->entity || !record->tag))) {
			if (find_tag(contents, record, &tag))
				add_entry(contents, record, tag, false);
		} else if (has_time) {
			take_happening(contents, record, members);
		} else if (record->entity) {
			take_description(contents, record, members);
		} else if (record->tag) {
			take_definition(contents, record, members);
		} else {
			take_metadata(contents, record, members);
		}
	}
	return extsort_check(contents->sort, NULL) && !is_too_large(contents);
}

char *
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
	return g_strdup_printf("line %" PRIu64 ": %s", line, faults->cause);
}

static bool
fail_without_states(const struct contents *contents, struct input *input, GError **err)
{
	g_autofree char *fault =
		contents->faults.count ? contents_fault_text(contents, input) : NULL;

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
		.happenings = g_array_new(FALSE, TRUE, sizeof(struct happening)),
		.sort = extsort_new(sizeof(struct timed), NULL),
		.texts = g_string_chunk_new(4096),
	};
	records_read(input, take_block, contents, &contents->faults);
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
	g_array_unref(contents->happenings);
	extsort_free(contents->sort);
	g_string_chunk_free(contents->texts);
	g_free(contents->faults.cause);
	idmap_clear(&contents->state_of_value, NULL);
	idmap_clear(&contents->entity_of_name, NULL);
	idmap_clear(&contents->tag_of_pair, NULL);
	idmap_clear(&contents->happening_of_pair, NULL);
}
