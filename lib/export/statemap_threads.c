/* A statemap whose entities are threads. */
#include "lib/export/statemap.h"

static const uint32_t phase_colours[PHASE_COUNT] = {
	[PHASE_UNKNOWN] = 0xa9b0ba,   [PHASE_RUNNING] = 0x1f64c8, [PHASE_WOKEN] = 0xf2a92c,
	[PHASE_PREEMPTED] = 0xd9692a, [PHASE_ASLEEP] = 0xe1e4e8,  [PHASE_BLOCKED] = 0xb3261e,
	[PHASE_STOPPED] = 0x8a7cec,   [PHASE_OFF] = 0xeceef1,	  [PHASE_DEAD] = 0xffffff,
};

/* The lives of an id are one entity, if they are of one process. */
struct thread_entity {
	char name[32]; /* for a pid and an id */
	size_t length;
	const struct member *life; /* the latest to have a record */
	enum phase phase;
};

struct thread_entities {
	struct statemap *statemap;
	struct thread_entity **of_member;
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
	char *to = (char *)memcpy(begin_record(statemap), entity->name, sizeof(entity->name)) +
		   entity->length;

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

static inline void
show_changes(const struct thread_entities *entities, const struct moment *moment, bool deaths)
{
	const struct thread_list *list = entities->statemap->thread_list;

	for (size_t i = 0; i < moment->count; i++) {
		const struct change *change = &moment->changes[i].change;
		const struct member *life = list->of_thread[change->subject];

		if (life && (change->value == PHASE_DEAD) == deaths)
			show_thread(entities->statemap, entities->of_member[life - list->members],
				    life, change->value);
	}
}

__attribute__((flatten)) static void
on_moment(void *self, const struct moment *moment)
{
	const struct thread_entities *entities = self;

	entities->statemap->now = moment->ns;
	/* One life may end at the very time that the next begins. */
	show_changes(entities, moment, true);
	show_changes(entities, moment, false);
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

bool
statemap_write_threads(struct statemap *statemap, GError **err)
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
	if (!changes_play(statemap->changes, on_moment,
			  &(struct thread_entities){ statemap, entity_of }, err))
		return false;
	restate_threads(statemap, entities, count);
	return true;
}
