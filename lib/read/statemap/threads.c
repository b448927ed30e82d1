/*
 * A statemap's states mean nothing by themselves, so this goes by the spelling of the DTrace
 * scripts that come with the statemap program, and by that of `export statemap`:
 *
 *	{ "entityKind": "CPU", "states": { "uthread": ..., "level-5": ..., "idle": ... } }
 *	{ "state": 0, "tag": "497d20a", "pid": "566150", "tid": "1", "execname": "postgres" }
 *	{ "time": "136037", "entity": "4", "state": 0, "tag": "497d20a" }
 *
 * An interrupt lies on top of the thread that ran before it. No record gives a prev_state.
 */
#include "lib/read/statemap/threads.h"

enum activity {
	ACTIVITY_UNKNOWN,
	ACTIVITY_IDLE,
	ACTIVITY_RUN,
	ACTIVITY_INTERRUPT,
	ACTIVITY_SOFTIRQ,
	ACTIVITY_OFF,
	ACTIVITY_DEAD,
};

struct thread_info {
	task_id id; /* TASK_NONE if it is no thread */
	name_id name;
	int32_t pid;
	uint64_t generation; /* distinguishes threads that had the same id */
};

/* What a tag means. For an interrupt, `thread` has only the name. */
struct tag_info {
	enum activity activity;
	struct thread_info thread;
	int32_t irq;
};

/* An entity, and its state in the current scan. */
struct entity_info {
	uint16_t cpu;
	struct thread_info thread; /* if the entity is a thread */
	task_id running;
	const struct tag_info *info;
};

/* What the events so far have said of one thread id. */
struct last_state {
	const struct thread_info *thread; /* NULL if no live thread has the id */
	struct entity_info *entity;
};

struct threads {
	bool cpus_are_tagged;
	struct tag_info *tags;
	struct entity_info *entities;
	size_t entity_count;
	struct idmap last_states;
};

static const struct tag_info no_tag;
static const struct thread_info no_thread = { .id = TASK_NONE, .pid = PID_NONE };

static enum activity
activity_of(const char *state)
{
	static const struct {
		const char *name;
		enum activity activity;
	} known[] = {
		{ "idle", ACTIVITY_IDLE },	   { "running", ACTIVITY_RUN },
		{ "on-cpu", ACTIVITY_RUN },	   { "uthread", ACTIVITY_RUN },
		{ "kthread", ACTIVITY_RUN },	   { "interrupt", ACTIVITY_INTERRUPT },
		{ "softirq", ACTIVITY_SOFTIRQ },   { "dead", ACTIVITY_DEAD },
		{ "off-cpu-dead", ACTIVITY_DEAD }, { "no-data", ACTIVITY_UNKNOWN },
		{ "unknown", ACTIVITY_UNKNOWN },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
		if (g_ascii_strcasecmp(state, known[i].name) == 0)
			return known[i].activity;
	return g_str_has_prefix(state, "level-") ? ACTIVITY_INTERRUPT : ACTIVITY_OFF;
}

static bool
is_interrupt(const struct tag_info *info)
{
	return info->activity == ACTIVITY_INTERRUPT || info->activity == ACTIVITY_SOFTIRQ;
}

static bool
is_address(const char *text)
{
	return text && g_str_has_prefix(text, "0x");
}

/* Returns the thread id in a text, or TASK_NONE. */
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

/* Returns the 31-bit number in a text, or -1. */
static int32_t
parse_small(const char *text)
{
	const uint64_t number = text ? whole_number(text, strlen(text)) : NUMBER_ABSENT;

	return number <= INT32_MAX ? (int32_t)number : -1;
}

static struct tag_info
tag_info_of(const struct trace_info *trace, const struct entity_tag *tag, struct cursor members)
{
	const char *state = trace->states[tag->state].name;
	struct tag_info info = { activity_of(state), no_thread, -1 };

	if (is_interrupt(&info)) {
		info.thread.name = name_intern(tag->text ? tag->label : state, SIZE_MAX);
		info.irq = parse_small(json_member_find(members, "irq"));
	} else if (tag->name &&
		   (info.activity == ACTIVITY_RUN ||
		    (info.activity == ACTIVITY_OFF && json_member_find(members, "tid")))) {
		info.thread = (struct thread_info){
			.id = parse_id(json_member_find(members, "tid"), 10),
			.name = name_intern(tag->label, SIZE_MAX),
			.pid = parse_small(json_member_find(members, "pid")),
			.generation = (uint32_t)parse_small(json_member_find(members, "life")),
		};
	}
	return info;
}

static struct cursor
definition_of(const struct contents *contents, size_t tag)
{
	return g_array_index(contents->definitions, struct cursor, tag);
}

/* Tids are not unique if one is missing, or on illumos, where each process counts from 1. */
static bool
tids_are_unique(const struct threads *threads, const struct contents *contents)
{
	struct idmap seen = { 0 };
	bool unique = true;

	for (size_t i = 0; unique && i < contents->tags->len; i++) {
		struct thread_info *thread = &threads->tags[i].thread;

		if (!thread->name || is_interrupt(&threads->tags[i]))
			continue;

		const struct thread_info *earlier = idmap_get(&seen, thread->id);

		unique = thread->id != TASK_NONE &&
			 (!earlier || earlier->pid == thread->pid ||
			  !json_member_find(definition_of(contents, i), "execname"));
		idmap_set(&seen, thread->id, thread);
	}
	idmap_clear(&seen, NULL);
	return unique;
}

/* On illumos a tag is the kernel's own id of the thread, in hexadecimal. Others are numbered. */
static void
derive_ids_from_tags(struct threads *threads, const struct trace_info *trace)
{
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	bool all_hex = true;

	for (size_t i = 0; i < trace->tag_count; i++)
		if (threads->tags[i].thread.name && !is_interrupt(&threads->tags[i]))
			all_hex &= parse_id(trace->tags[i].name, 16) != TASK_NONE;
	for (size_t i = 0; i < trace->tag_count; i++) {
		struct tag_info *info = &threads->tags[i];
		void *name = (void *)trace->tags[i].name; /* interned */

		if (!info->thread.name || is_interrupt(info))
			continue;
		if (!g_hash_table_contains(numbers, name))
			g_hash_table_insert(numbers, name,
					    GUINT_TO_POINTER(g_hash_table_size(numbers) + 1));
		info->thread.id = all_hex ? parse_id(name, 16)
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
			threads->entities[i].cpu = (uint16_t)cpu;
	}
	if (!tids_are_unique(threads, contents))
		derive_ids_from_tags(threads, info);
	for (size_t i = 0; i < info->tag_count; i++) {
		threads->cpus_are_tagged |= threads->tags[i].thread.id != TASK_NONE;
		if (is_address(json_member_find(definition_of(contents, i), "tid")))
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

		threads->entities[i].thread = (struct thread_info){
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

	threads->tags = g_new(struct tag_info, info->tag_count);
	threads->entities = g_new(struct entity_info, info->entity_count);
	threads->entity_count = info->entity_count;
	for (size_t i = 0; i < info->tag_count; i++)
		threads->tags[i] = tag_info_of(info, &info->tags[i], definition_of(contents, i));
	for (size_t i = 0; i < info->entity_count; i++)
		threads->entities[i] = (struct entity_info){ .cpu = CPU_NONE, .thread = no_thread };
	if (kind && g_ascii_strcasecmp(kind, "CPU") == 0)
		find_cpus(threads, contents, info);
	else if (kind && g_ascii_strcasecmp(kind, "thread") == 0)
		find_threads(threads, info);
	return threads;
}

void
threads_free(struct threads *threads)
{
	idmap_clear(&threads->last_states, g_free);
	g_free(threads->tags);
	g_free(threads->entities);
	g_free(threads);
}

void
threads_rewind(struct threads *threads)
{
	idmap_clear(&threads->last_states, g_free);
	for (size_t i = 0; i < threads->entity_count; i++) {
		threads->entities[i].running = TASK_NONE;
		threads->entities[i].info = &no_tag;
	}
}

uint16_t
threads_cpu(const struct threads *threads, uint32_t entity)
{
	return threads->entities[entity].cpu;
}

static void
add_gone(struct last_state *last, struct batch *batch, ticks time)
{
	batch_add(batch, NULL, EVENT_GONE, time, CPU_NONE)->thread.task = last->thread->id;
	last->thread = NULL;
}

/* Adds an EVENT_NAME if the thread is new. Returns true if it reuses another thread's id. */
static inline bool
add_name(struct last_state *last, struct batch *batch, ticks time, const struct thread_info *thread)
{
	const struct thread_info *before = last->thread;

	if (G_LIKELY(before == thread))
		return false;

	const bool reused =
		before && (before->pid != thread->pid || before->generation != thread->generation);

	if (reused)
		add_gone(last, batch, time);
	last->thread = thread;

	struct event *event = batch_add(batch, NULL, EVENT_NAME, time, CPU_NONE);

	event->thread.task = thread->id;
	event->thread.comm = thread->name;
	event->thread.tgid = thread->pid;
	return reused;
}

static inline void
add_irq(struct batch *batch, ticks time, uint16_t cpu, const struct tag_info *info, bool entry)
{
	const enum event_kind softirq = entry ? EVENT_SOFTIRQ_ENTRY : EVENT_SOFTIRQ_EXIT;
	const enum event_kind hardirq = entry ? EVENT_IRQ_ENTRY : EVENT_IRQ_EXIT;
	struct event *event = batch_add(
		batch, NULL, info->activity == ACTIVITY_SOFTIRQ ? softirq : hardirq, time, cpu);

	event->irq.vector = info->irq;
	event->irq.name = info->thread.name;
}

static inline void
add_switch(struct batch *batch, ticks time, struct entity_info *entity, task_id next)
{
	struct event *event = batch_add(batch, NULL, EVENT_SWITCH, time, entity->cpu);

	event->sw.next = entity->running = next;
	event->sw.prev_state = PREV_UNKNOWN;
}

/*
 * A thread may turn up while its old CPU has not yet said that it left: records of one time come
 * in any order, and illumos moves a thread from under an interrupt that blocks.
 */
static inline void
add_switch_in(struct threads *threads, struct batch *batch, ticks time, struct entity_info *entity,
	      const struct thread_info *thread)
{
	struct last_state *last = idmap_ensure(&threads->last_states, thread->id, sizeof(*last));
	struct entity_info *before = last->entity;

	if (G_UNLIKELY(before && before != entity && before->running == thread->id))
		add_switch(batch, time, before, TASK_NONE);
	last->entity = entity;
	if (add_name(last, batch, time, thread) || entity->running != thread->id)
		add_switch(batch, time, entity, thread->id);
}

static inline void
add_cpu_events(struct threads *threads, struct batch *batch, ticks time, struct entity_info *entity,
	       const struct tag_info *info)
{
	if (is_interrupt(entity->info))
		add_irq(batch, time, entity->cpu, entity->info, false);
	if (is_interrupt(info)) {
		add_irq(batch, time, entity->cpu, info, true);
	} else if (info->thread.id != TASK_NONE) {
		add_switch_in(threads, batch, time, entity, &info->thread);
	} else if (info->activity == ACTIVITY_IDLE) {
		if (entity->running != TASK_IDLE)
			add_switch(batch, time, entity, TASK_IDLE);
	} else if (entity->running != TASK_NONE) {
		add_switch(batch, time, entity, TASK_NONE);
		/* No event was lost, but any thread may be running here now. */
		batch_add(batch, NULL, EVENT_LOST, time, entity->cpu)->lost.count = 0;
	}
}

static void
add_switch_half(struct batch *batch, enum event_kind kind, ticks time, task_id id)
{
	struct event *event = batch_add(batch, NULL, kind, time, CPU_NONE);

	event->sw.prev = id;
	event->sw.prev_state = PREV_UNKNOWN;
}

static void
add_thread_events(struct threads *threads, struct batch *batch, ticks time,
		  const struct entity_info *entity, const struct tag_info *info)
{
	const enum activity was = entity->info->activity, is = info->activity;
	const task_id id = entity->thread.id;

	if (is == was)
		return;

	struct last_state *last = idmap_ensure(&threads->last_states, id, sizeof(*last));

	add_name(last, batch, time, &entity->thread);
	/* A second switch-out makes the time since the first one unknown. */
	if (was == ACTIVITY_RUN || (was == ACTIVITY_UNKNOWN && entity->info != &no_tag))
		add_switch_half(batch, EVENT_SWITCH_OUT, time, id);
	if (is == ACTIVITY_RUN)
		add_switch_half(batch, EVENT_SWITCH_IN, time, id);
	else if (is == ACTIVITY_DEAD)
		add_gone(last, batch, time);
}

task_id
threads_add_events(struct threads *threads, struct batch *batch, ticks time, uint32_t index,
		   uint32_t tag)
{
	struct entity_info *entity = &threads->entities[index];
	const struct tag_info *info = &threads->tags[tag];

	if (threads->cpus_are_tagged && entity->cpu != CPU_NONE)
		add_cpu_events(threads, batch, time, entity, info);
	else if (entity->thread.id != TASK_NONE)
		add_thread_events(threads, batch, time, entity, info);
	entity->info = info;
	return entity->thread.id != TASK_NONE ? entity->thread.id : entity->running;
}
