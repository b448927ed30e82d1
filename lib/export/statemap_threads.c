/* A statemap whose entities are threads. */
#include "lib/export/statemap.h"

static const uint32_t phase_colours[PHASE_COUNT] = {
	[PHASE_UNKNOWN] = 0xa9b0ba,   [PHASE_RUNNING] = 0x1f64c8, [PHASE_WOKEN] = 0xf2a92c,
	[PHASE_PREEMPTED] = 0xd9692a, [PHASE_ASLEEP] = 0xe1e4e8,  [PHASE_BLOCKED] = 0xb3261e,
	[PHASE_STOPPED] = 0x8a7cec,   [PHASE_OFF] = 0xeceef1,	  [PHASE_DEAD] = 0xffffff,
};

/* The lives of an id are one entity, if they are of one process. */
struct thread_entity {
	char name[2 * ID_TEXT_SIZE];
	size_t length;
	const struct member *life; /* the latest to have a record */
	enum phase phase;
};

static bool
shares_entity(const struct member *member, const struct member *next)
{
	return !next->opens_process && next->thread->id == member->thread->id;
}

static void
describe_thread(struct statemap *statemap, struct thread_entity *entity,
		const struct member *member)
{
	char id[ID_TEXT_SIZE];

	query_id_text(statemap->job->query, member->thread->id, id);
	if (member->process)
		g_snprintf(entity->name, sizeof(entity->name), "%d/", member->pid);
	entity->length = g_strlcat(entity->name, id, sizeof(entity->name));
	g_string_append_printf(statemap->job->out, "{\"entity\":\"%s\"", entity->name);
	statemap_append_text(statemap->job->out, "description", member->name,
			     UNSAFE_IN_DESCRIPTION);
	g_string_append(statemap->job->out, "}\n");
	export_drain(statemap->job);
}

static inline void
write_thread(struct statemap *statemap, struct thread_entity *entity, enum phase phase)
{
	char *to = put_bytes(begin_record(statemap), entity->name, entity->length);

	put_done(statemap->job->out, put_literal(put_state(to, entity->phase = phase), "}\n"));
	export_drain(statemap->job);
}

static inline void
show_thread(struct statemap *statemap, struct thread_entity *entity, const struct member *life,
	    enum phase phase)
{
	/* An id may pass on before its last owner has left the CPU. */
	if (G_UNLIKELY(entity->life && life != entity->life)) {
		if (life < entity->life)
			return;
		if (entity->phase != PHASE_DEAD)
			write_thread(statemap, entity, PHASE_DEAD);
	}
	entity->life = life;
	write_thread(statemap, entity, phase);
}

/* `entity_of` has the entity of each of the list's members. */
static inline void
show_changes(struct statemap *statemap, struct thread_entity *const *entity_of,
	     const struct moment *moment, bool deaths)
{
	const struct sched *sched = statemap->job->query->sched;

	for (size_t i = 0; i < moment->count; i++) {
		const struct change *change = &moment->changes[i];

		if ((change->value == PHASE_DEAD) != deaths)
			continue;

		const struct member *life = thread_list_find(statemap->thread_list,
							     sched_thread(sched, change->subject));

		if (life)
			show_thread(statemap, entity_of[life - statemap->thread_list->members],
				    life, change->value);
	}
}

/*
 * Ends the picture with a record for each live thread, or for one dead one if none is alive. A dead
 * thread's id may have been reused.
 */
static void
restate_threads(struct statemap *statemap, struct thread_entity *entities, size_t count)
{
	bool any = false;

	statemap->now = changes_window(statemap->changes).end;
	for (size_t i = 0; i < count; i++) {
		if (entities[i].phase != PHASE_DEAD || (!any && i + 1 == count)) {
			write_thread(statemap, &entities[i], entities[i].phase);
			any = true;
		}
	}
}

void
statemap_write_threads(struct statemap *statemap)
{
	const struct thread_list *list = statemap->thread_list;
	g_autofree struct thread_entity *entities = g_new0(struct thread_entity, list->count);
	g_autofree struct thread_entity **entity_of = g_new(struct thread_entity *, list->count);
	size_t count = 0;

	statemap_write_heading(statemap, "thread", phase_names, phase_colours, PHASE_COUNT);
	for (size_t i = 0; i < list->count; i++) {
		const struct member *member = &list->members[i];

		entity_of[i] = &entities[count];
		if (i + 1 == list->count || !shares_entity(member, member + 1))
			describe_thread(statemap, &entities[count++], member);
	}
	for (struct moment moment; changes_next(statemap->changes, &moment);) {
		statemap->now = moment.ns;
		/* One life may end at the very time that the next begins. */
		show_changes(statemap, entity_of, &moment, true);
		show_changes(statemap, entity_of, &moment, false);
	}
	restate_threads(statemap, entities, count);
}
