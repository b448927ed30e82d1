/*
 * A statemap's states mean nothing by themselves, so this goes by the spelling of the DTrace
 * scripts that come with the statemap program, and by that of `export statemap`:
 *
 *	{ "entityKind": "CPU", "states": { "uthread": ..., "level-5": ..., "idle": ... } }
 *	{ "state": 0, "tag": "497d20a", "pid": "566150", "tid": "1", "execname": "postgres" }
 *	{ "time": "136037", "entity": "4", "state": 0, "tag": "497d20a" }
 *
 * An interrupt lies on top of the thread that ran before it. Why a thread left is never told.
 */
#include "lib/read/statemap/threads.h"

enum activity {
	DOING_UNKNOWN,
	DOING_IDLE,
	DOING_RUN,
	DOING_INTERRUPT,
	DOING_SOFTIRQ,
	DOING_OFF,
	DOING_DEAD,
};

struct actor {
	task_id id; /* TASK_NONE if it is no thread */
	name_id name;
	int32_t pid;
	uint64_t life; /* sets apart the threads that had one id */
};

/* What a tag means. Of an interrupt, `actor` has only the name. */
struct doing {
	enum activity activity;
	struct actor actor;
	int32_t irq;
};

/* An entity, and where a scan has got to with it. */
struct place {
	uint16_t cpu;
	struct actor actor; /* if the entity is a thread */
	task_id running;
	const struct doing *doing;
};

/* What the model was last told of an id. */
struct presence {
	const struct actor *actor; /* NULL while it has no life */
	struct place *place;
};

struct threads {
	bool cpus_are_tagged;
	struct doing *doings;
	struct place *places;
	size_t place_count;
	struct idmap presences;
};

static const struct doing nothing_yet;
static const struct actor nobody = { .id = TASK_NONE, .pid = PID_NONE };

static enum activity
activity_of(const char *state)
{
	static const struct {
		const char *name;
		enum activity activity;
	} known[] = {
		{ "idle", DOING_IDLE },		{ "running", DOING_RUN },
		{ "on-cpu", DOING_RUN },	{ "uthread", DOING_RUN },
		{ "kthread", DOING_RUN },	{ "interrupt", DOING_INTERRUPT },
		{ "softirq", DOING_SOFTIRQ },	{ "dead", DOING_DEAD },
		{ "off-cpu-dead", DOING_DEAD }, { "no-data", DOING_UNKNOWN },
		{ "unknown", DOING_UNKNOWN },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
		if (g_ascii_strcasecmp(state, known[i].name) == 0)
			return known[i].activity;
	return g_str_has_prefix(state, "level-") ? DOING_INTERRUPT : DOING_OFF;
}

static bool
is_interrupt(const struct doing *doing)
{
	return doing->activity == DOING_INTERRUPT || doing->activity == DOING_SOFTIRQ;
}

static bool
is_address(const char *text)
{
	return text && g_str_has_prefix(text, "0x");
}

/* TASK_NONE if the text is no id. */
static task_id
parse_id(const char *text, unsigned base)
{
	guint64 id;

	if (is_address(text)) {
		text += 2;
		base = 16;
	}
	return text && g_ascii_string_to_unsigned(text, base, 1, TASK_NONE - 1, &id, NULL)
		       ? id
		       : TASK_NONE;
}

/* -1 if the text is none. */
static int32_t
parse_small(const char *text)
{
	const uint64_t number = text ? whole_number(text, strlen(text)) : NUMBER_ABSENT;

	return number <= INT32_MAX ? (int32_t)number : -1;
}

static struct doing
doing_of(const struct trace_info *info, const struct entity_tag *tag, struct cursor members)
{
	const char *state = info->states[tag->state].name;
	struct doing doing = { activity_of(state), nobody, -1 };

	if (is_interrupt(&doing)) {
		doing.actor.name = name_intern(tag->text ? tag->label : state, SIZE_MAX);
		doing.irq = parse_small(members_find(members, "irq"));
	} else if (tag->name && (doing.activity == DOING_RUN ||
				 (doing.activity == DOING_OFF && members_find(members, "tid")))) {
		doing.actor = (struct actor){
			.id = parse_id(members_find(members, "tid"), 10),
			.name = name_intern(tag->label, SIZE_MAX),
			.pid = parse_small(members_find(members, "pid")),
			.life = (uint32_t)parse_small(members_find(members, "life")),
		};
	}
	return doing;
}

static struct cursor
definition_of(const struct contents *contents, size_t tag)
{
	return g_array_index(contents->definitions, struct cursor, tag);
}

/* Not if one is missing, nor on illumos, where each process numbers its threads from 1. */
static bool
tids_tell_threads_apart(const struct threads *threads, const struct contents *contents)
{
	struct idmap seen = { 0 };
	bool apart = true;

	for (size_t i = 0; apart && i < contents->tags->len; i++) {
		struct actor *actor = &threads->doings[i].actor;

		if (!actor->name || is_interrupt(&threads->doings[i]))
			continue;

		const struct actor *earlier = idmap_get(&seen, actor->id);

		apart = actor->id != TASK_NONE &&
			(!earlier || earlier->pid == actor->pid ||
			 !members_find(definition_of(contents, i), "execname"));
		idmap_set(&seen, actor->id, actor);
	}
	idmap_clear(&seen, NULL);
	return apart;
}

/* On illumos a tag is the kernel's own id of the thread, in hexadecimal. Others are numbered. */
static void
take_ids_from_tags(struct threads *threads, const struct trace_info *info)
{
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	bool all_hex = true;

	for (size_t i = 0; i < info->tag_count; i++)
		if (threads->doings[i].actor.name && !is_interrupt(&threads->doings[i]))
			all_hex &= parse_id(info->tags[i].name, 16) != TASK_NONE;
	for (size_t i = 0; i < info->tag_count; i++) {
		struct doing *doing = &threads->doings[i];
		void *name = (void *)info->tags[i].name; /* interned */

		if (!doing->actor.name || is_interrupt(doing))
			continue;
		if (!g_hash_table_contains(numbers, name))
			g_hash_table_insert(numbers, name,
					    GUINT_TO_POINTER(g_hash_table_size(numbers) + 1));
		doing->actor.id = all_hex ? parse_id(name, 16)
					  : GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
	}
}

static void
find_cpus(struct threads *threads, const struct contents *contents, struct trace_info *info)
{
	for (size_t i = 0; i < info->entity_count; i++) {
		const char *name = info->entities[i].name;
		const int32_t cpu =
			parse_small(g_ascii_strncasecmp(name, "cpu", 3) ? name : name + 3);

		if (cpu >= 0 && cpu < MAX_CPUS)
			threads->places[i].cpu = (uint16_t)cpu;
	}
	if (!tids_tell_threads_apart(threads, contents))
		take_ids_from_tags(threads, info);
	for (size_t i = 0; i < info->tag_count; i++) {
		threads->cpus_are_tagged |= threads->doings[i].actor.id != TASK_NONE;
		if (is_address(members_find(definition_of(contents, i), "tid")))
			trace_info_set_address_ids(info, true);
	}
}

/* An entity is TID or PID/TID, and its description is the thread's name. */
static void
find_threads(struct threads *threads, struct trace_info *info)
{
	for (size_t i = 0; i < info->entity_count; i++) {
		const struct entity *entity = &info->entities[i];
		const char *slash = strchr(entity->name, '/');
		const char *tid = slash ? slash + 1 : entity->name;
		g_autofree char *pid =
			slash ? g_strndup(entity->name, (size_t)(slash - entity->name)) : NULL;

		threads->places[i].actor = (struct actor){
			.id = parse_id(tid, 10),
			.name = name_intern(
				entity->description ? entity->description : entity->name, SIZE_MAX),
			.pid = parse_small(pid),
		};
		if (is_address(tid))
			trace_info_set_address_ids(info, true);
	}
}

struct threads *
threads_new(const struct contents *contents, struct trace_info *info)
{
	struct threads *threads = g_new0(struct threads, 1);
	/* The script for CPUs without tags gives only a title. */
	const char *kind = info->entity_kind ? info->entity_kind : info->title;

	threads->doings = g_new(struct doing, info->tag_count);
	threads->places = g_new(struct place, info->entity_count);
	threads->place_count = info->entity_count;
	for (size_t i = 0; i < info->tag_count; i++)
		threads->doings[i] = doing_of(info, &info->tags[i], definition_of(contents, i));
	for (size_t i = 0; i < info->entity_count; i++)
		threads->places[i] = (struct place){ .cpu = CPU_NONE, .actor = nobody };
	if (kind && g_ascii_strcasecmp(kind, "CPU") == 0)
		find_cpus(threads, contents, info);
	else if (kind && g_ascii_strcasecmp(kind, "thread") == 0)
		find_threads(threads, info);
	return threads;
}

void
threads_free(struct threads *threads)
{
	idmap_clear(&threads->presences, g_free);
	g_free(threads->doings);
	g_free(threads->places);
	g_free(threads);
}

void
threads_rewind(struct threads *threads)
{
	idmap_clear(&threads->presences, g_free);
	for (size_t i = 0; i < threads->place_count; i++) {
		threads->places[i].running = TASK_NONE;
		threads->places[i].doing = &nothing_yet;
	}
}

uint16_t
threads_cpu(const struct threads *threads, uint32_t entity)
{
	return threads->places[entity].cpu;
}

static inline struct presence *
presence_of(struct threads *threads, task_id id)
{
	struct presence *presence = idmap_get(&threads->presences, id);

	if (G_UNLIKELY(!presence))
		idmap_set(&threads->presences, id, presence = g_new0(struct presence, 1));
	return presence;
}

static void
note_death(struct presence *presence, struct batch *batch, ticks time)
{
	batch_add(batch, NULL, EVENT_GONE, time, CPU_NONE)->other = presence->actor->id;
	presence->actor = NULL;
}

/* Whether it takes the place of another life of its id. */
static inline bool
introduce(struct presence *presence, struct batch *batch, ticks time, const struct actor *actor)
{
	const struct actor *before = presence->actor;

	if (G_LIKELY(before == actor))
		return false;

	const bool reborn = before && (before->pid != actor->pid || before->life != actor->life);

	if (reborn)
		note_death(presence, batch, time);
	presence->actor = actor;

	struct event *note = batch_add(batch, NULL, EVENT_NAME, time, CPU_NONE);

	note->other = actor->id;
	note->other_name = actor->name;
	note->other_pid = actor->pid;
	return reborn;
}

static inline void
note_interrupt(struct batch *batch, ticks time, uint16_t cpu, const struct doing *doing, bool entry)
{
	const enum event_kind kind = doing->activity == DOING_SOFTIRQ
					     ? entry ? EVENT_SOFTIRQ_ENTRY : EVENT_SOFTIRQ_EXIT
				     : entry ? EVENT_IRQ_ENTRY
					     : EVENT_IRQ_EXIT;
	struct event *note = batch_add(batch, NULL, kind, time, cpu);

	note->number = doing->irq;
	note->other_name = doing->actor.name;
}

static inline void
note_switch(struct batch *batch, ticks time, struct place *place, task_id coming)
{
	struct event *note = batch_add(batch, NULL, EVENT_SWITCH, time, place->cpu);

	note->other = place->running = coming;
	note->sw.prev_state = PREV_UNKNOWN;
}

/*
 * A thread may turn up while its old CPU has not yet said that it left: records of one time come
 * in any order, and illumos moves a thread from under an interrupt that blocks.
 */
static inline void
note_arrival(struct threads *threads, struct batch *batch, ticks time, struct place *place,
	     const struct actor *actor)
{
	struct presence *presence = presence_of(threads, actor->id);
	struct place *before = presence->place;

	if (G_UNLIKELY(before && before != place && before->running == actor->id))
		note_switch(batch, time, before, TASK_NONE);
	presence->place = place;
	if (introduce(presence, batch, time, actor) || place->running != actor->id)
		note_switch(batch, time, place, actor->id);
}

static inline void
note_cpu(struct threads *threads, struct batch *batch, ticks time, struct place *place,
	 const struct doing *doing)
{
	if (is_interrupt(place->doing))
		note_interrupt(batch, time, place->cpu, place->doing, false);
	if (is_interrupt(doing)) {
		note_interrupt(batch, time, place->cpu, doing, true);
	} else if (doing->actor.id != TASK_NONE) {
		note_arrival(threads, batch, time, place, &doing->actor);
	} else if (doing->activity == DOING_IDLE) {
		if (place->running != TASK_IDLE)
			note_switch(batch, time, place, TASK_IDLE);
	} else if (place->running != TASK_NONE) {
		note_switch(batch, time, place, TASK_NONE);
		/* No event was lost, but any thread may be running here now. */
		batch_add(batch, NULL, EVENT_LOST, time, place->cpu)->count = 0;
	}
}

static void
note_switch_half(struct batch *batch, enum event_kind kind, ticks time, task_id id)
{
	struct event *note = batch_add(batch, NULL, kind, time, CPU_NONE);

	note->task = id;
	note->sw.prev_state = PREV_UNKNOWN;
}

static void
note_thread(struct threads *threads, struct batch *batch, ticks time, const struct place *place,
	    const struct doing *doing)
{
	const enum activity was = place->doing->activity, is = doing->activity;
	const task_id id = place->actor.id;

	if (is == was)
		return;

	struct presence *presence = presence_of(threads, id);

	introduce(presence, batch, time, &place->actor);
	/* To leave a second time makes the time since the first unknown. */
	if (was == DOING_RUN || (was == DOING_UNKNOWN && place->doing != &nothing_yet))
		note_switch_half(batch, EVENT_SWITCH_OUT, time, id);
	if (is == DOING_RUN)
		note_switch_half(batch, EVENT_SWITCH_IN, time, id);
	else if (is == DOING_DEAD)
		note_death(presence, batch, time);
}

task_id
threads_note(struct threads *threads, struct batch *batch, ticks time, uint32_t entity,
	     uint32_t tag)
{
	struct place *place = &threads->places[entity];
	const struct doing *doing = &threads->doings[tag];

	if (threads->cpus_are_tagged && place->cpu != CPU_NONE)
		note_cpu(threads, batch, time, place, doing);
	else if (place->actor.id != TASK_NONE)
		note_thread(threads, batch, time, place, doing);
	place->doing = doing;
	return place->actor.id != TASK_NONE ? place->actor.id : place->running;
}
