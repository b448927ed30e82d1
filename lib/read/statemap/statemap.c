/* Reads the input of the statemap program (github.com/TritonDataCenter/statemap) as events. */
#include "lib/read/readers.h"
#include "lib/read/statemap/threads.h"
#include "lib/trace/fields.h"

/* Events carry only indices, so their fields are found through their type. */
struct record_type {
	struct event_type type;
	const struct contents *contents;
};

struct statemap {
	struct contents contents;
	struct threads *threads;
	struct trace_info *info;
	struct record_type state_type;
	struct idmap event_record_types; /* by name */
	const char *fault;
	bool faults_reported; /* in this scan */
};

static const struct contents *
contents_of(const struct event *event)
{
	return ((const struct record_type *)event->type)->contents;
}

static void
entity_fields(const struct event *event, struct field_list *list)
{
	const struct entity *entity =
		&g_array_index(contents_of(event)->entities, struct entity, event->entity);

	field_string(list, "entity", entity->name);
	field_string(list, "description", entity->description);
}

static void
state_fields(const struct event *event, struct field_list *list)
{
	const struct contents *contents = contents_of(event);
	const struct entity_tag *tag =
		&g_array_index(contents->tags, struct entity_tag, event->tag);

	entity_fields(event, list);
	field_string(list, "state",
		     g_array_index(contents->states, struct entity_state, tag->state).name);
	field_string(list, "tag", tag->name);
	field_string(list, "definition", tag->text);
}

static void
event_record_fields(const struct event *event, struct field_list *list)
{
	entity_fields(event, list);
	field_string(list, "target", name_text(event->other_name));
}

static const struct event_ops state_ops = { .fields = state_fields };
static const struct event_ops event_record_ops = { .fields = event_record_fields };

static void
make_types(struct statemap *statemap)
{
	const struct contents *contents = &statemap->contents;

	statemap->state_type = (struct record_type){
		event_type_new(statemap->info, NULL, "state", &state_ops),
		contents,
	};
	for (size_t i = 0; i < contents->event_records->len; i++) {
		struct event_record *record =
			&g_array_index(contents->event_records, struct event_record, i);
		struct record_type *type =
			idmap_ensure(&statemap->event_record_types, record->event, sizeof(*type));

		if (!type->contents)
			type->type = event_type_new(statemap->info, NULL, name_text(record->event),
						    &event_record_ops);
		type->contents = contents;
		record->type = &type->type;
	}
}

static const char *
label_of(const struct entity_tag *tag, struct cursor members)
{
	static const char *const naming[] = { "name",  "execname", "comm",
					      "taskq", "thread",   "driver" };

	for (size_t i = 0; i < G_N_ELEMENTS(naming); i++) {
		const char *value = json_member_find(members, naming[i]);

		if (value && *value && strcmp(value, "<none>") != 0)
			return value;
	}
	return tag->name;
}

static void
describe_tags(struct contents *contents)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < contents->tags->len; i++) {
		struct entity_tag *tag = &g_array_index(contents->tags, struct entity_tag, i);
		struct cursor members = g_array_index(contents->definitions, struct cursor, i);

		tag->label = label_of(tag, members);
		g_string_truncate(text, 0);
		for (struct json_member member;
		     text->len < MAX_TEXT && json_member_next(&members, &member);)
			g_string_append_printf(text, " %s=%s", member.key, member.value);
		if (text->len)
			tag->text = g_string_chunk_insert(contents->texts, text->str + 1);
	}
}

static void
fill_info(struct trace_info *info, const struct contents *contents)
{
	info->hz = NS_PER_SECOND;
	info->host = contents->host;
	info->title = contents->title;
	info->entity_kind = contents->entity_kind;
	info->states = &g_array_index(contents->states, struct entity_state, 0);
	info->state_count = contents->states->len;
	info->entities = (const void *)contents->entities->data;
	info->entity_count = contents->entities->len;
	info->tags = (const void *)contents->tags->data;
	info->tag_count = contents->tags->len;
}

static bool
probe(const struct input *input)
{
	size_t start;

	return records_start(input_head(input), &start);
}

static void
close_statemap(void *self)
{
	struct statemap *statemap = self;

	g_clear_pointer(&statemap->threads, threads_free);
	contents_clear(&statemap->contents);
	idmap_clear(&statemap->event_record_types, g_free);
	g_free(statemap);
}

static void *
open_statemap(struct input *input, struct trace_info *info, GError **err)
{
	struct statemap *statemap = g_new0(struct statemap, 1);
	struct contents *contents = &statemap->contents;

	statemap->info = info;
	if (!contents_read(contents, input, err)) {
		close_statemap(statemap);
		return NULL;
	}
	describe_tags(contents);
	fill_info(info, contents);
	make_types(statemap);
	statemap->threads = threads_new(contents, info);
	if (contents->faults.count)
		statemap->fault = contents_fault_text(contents, input);
	if (contents->bad_colour)
		info->notice =
			text_intern_printf("\"%s\" is not a colour, so one is chosen for its state",
					   contents->bad_colour);
	return statemap;
}

static void
rewind_statemap(void *self)
{
	struct statemap *statemap = self;

	extsort_rewind(statemap->contents.sort);
	threads_rewind(statemap->threads);
	statemap->faults_reported = false;
}

static inline void
add_state(struct statemap *statemap, struct batch *batch, ticks time, union entry entry)
{
	const task_id task =
		threads_add_events(statemap->threads, batch, time, entry.entity, entry.index);
	struct event *event = batch_add(batch, &statemap->state_type.type, EVENT_ENTITY_STATE, time,
					threads_cpu(statemap->threads, entry.entity));

	event->task = task;
	event->entity = entry.entity;
	event->tag = entry.index;
	event->number = (int32_t)statemap->info->tags[entry.index].state;
}

static void
add_event(const struct statemap *statemap, struct batch *batch, ticks time, union entry entry)
{
	const struct event_record *record =
		&g_array_index(statemap->contents.event_records, struct event_record, entry.index);
	struct event *event = batch_add(batch, record->type, EVENT_OTHER, time,
					threads_cpu(statemap->threads, entry.entity));

	event->entity = entry.entity;
	event->other_name = record->target;
}

static bool
next(void *self, struct batch *batch)
{
	struct statemap *statemap = self;
	struct extsort *sort = statemap->contents.sort;
	g_autoptr(GError) fault = NULL;

	if (statemap->fault && !statemap->faults_reported) {
		batch_damages(batch, statemap->contents.faults.count, statemap->fault);
		statemap->faults_reported = true;
	}
	for (const struct timed *item; (item = extsort_peek(sort));) {
		const union entry entry = { item->value };

		if (G_UNLIKELY(entry.is_event_record))
			add_event(statemap, batch, item->time, entry);
		else
			add_state(statemap, batch, item->time, entry);
		extsort_advance(sort);
		if (batch_is_full(batch))
			return true;
	}
	if (!extsort_check(sort, &fault))
		batch_damage(batch, "%s", fault->message);
	return false;
}

const struct reader_ops statemap_ops = {
	.name = "statemap",
	.probe = probe,
	.open = open_statemap,
	.rewind = rewind_statemap,
	.next = next,
	.close = close_statemap,
};
