/*
 * Which cgroup a thread is in. The first pass lists moves, samples and forks. They become
 * memberships when it ends, since only then is each thread's process known.
 *
 * A move names one thread. The kernel traces a write to cgroup.procs as a move of the process's
 * leader alone, so the leader's other threads are assumed to go with it. A sample tells the cgroup
 * of the thread that it was taken in, and corrects what was assumed or unknown, back to the last
 * move or to the thread's start. A child that still has no first cgroup gets its parent's.
 */
#include "lib/sched/cgroups.h"

#include "lib/sched/model.h"

/* These bound the memory. Past either, every thread's cgroup is unknown. */
#define MAX_NOTES 200000
#define MAX_MOVES 200000
/* The kernel has fewer controllers than this, but for named hierarchies. */
#define MAX_HIERARCHIES 64
/* A membership has this for its member until it is confirmed, and then 0 until it is numbered. */
#define ASSUMED UINT32_MAX

struct cgroup_note {
	ticks time;
	struct thread *thread;
	name_id path;
	uint8_t root;
	bool is_sample;
};

struct fork_note {
	ticks time;
	const struct thread *parent;
	struct thread *child;
};

size_t
membership_find(const struct memberships *memberships, ticks time)
{
	size_t index = 0;

	for (size_t left = memberships->len; left > 1; left -= left / 2)
		index += membership_at(memberships, index + left / 2)->since <= time ? left / 2 : 0;
	return index;
}

name_id
thread_cgroup_at(const struct thread *thread, ticks time)
{
	const struct memberships *all = thread->cgroups;

	return all ? membership_at(all, membership_find(all, time))->path : 0;
}

const struct cgroups *
sched_cgroups(const struct sched *sched)
{
	return &sched->cgroups;
}

static void
append(GArray **array, const void *element, guint size)
{
	if (!*array)
		*array = g_array_new(FALSE, FALSE, size);
	g_array_append_vals(*array, element, 1);
}

static void
add_note(struct sched *sched, struct cgroup_note note)
{
	if (!sched->caps.is_complete && note.thread && !note.thread->idle &&
	    note.root < MAX_HIERARCHIES &&
	    (!sched->cgroup_notes || sched->cgroup_notes->len <= MAX_NOTES))
		append(&sched->cgroup_notes, &note, sizeof(note));
}

void
handle_cgroup(struct sched *sched, const struct event *event)
{
	add_note(sched, (struct cgroup_note){
				event->time,
				thread_lookup(sched, event->cgroup.task, event->cpu),
				event->cgroup.path,
				(uint8_t)CLAMP(event->cgroup.root, 0, MAX_HIERARCHIES),
				.is_sample = !event->type || event->flags & EVENT_HINT,
			});
}

void
cgroups_note_sample(struct sched *sched, struct thread *thread, name_id path, ticks time)
{
	add_note(sched, (struct cgroup_note){ time, thread, path, .is_sample = true });
}

void
cgroups_note_fork(struct sched *sched, const struct thread *parent, struct thread *child, ticks now)
{
	const struct fork_note note = { now, parent, child };
	const GArray *notes = sched->fork_notes;

	/* Several events may tell of one birth. */
	if (parent && !sched->caps.is_complete &&
	    (!notes || g_array_index(notes, struct fork_note, notes->len - 1).child != child))
		append(&sched->fork_notes, &note, sizeof(note));
}

/*
 * A trace does not say which hierarchy of cgroup v1 has the CPU controller, so the one with the
 * most moves is followed. Samples are of the hierarchy of perf_event, which is usually cgroup v2.
 */
static void
choose_hierarchy(struct cgroups *cgroups, const GArray *notes)
{
	size_t moves[MAX_HIERARCHIES] = { 0 };

	for (size_t i = 0; i < notes->len; i++) {
		const struct cgroup_note *note = &g_array_index(notes, struct cgroup_note, i);

		cgroups->sampled |= note->is_sample;
		cgroups->hierarchies += !note->is_sample && !moves[note->root]++;
	}
	for (int32_t root = 1; !cgroups->sampled && root < MAX_HIERARCHIES; root++)
		if (moves[root] > moves[cgroups->root])
			cgroups->root = root;
}

/* The room is doubled whenever the length is a power of two. */
static void
add_membership(struct thread *thread, struct membership next)
{
	const size_t len = thread->cgroups ? thread->cgroups->len : 0;

	if (!(len & (len - 1)))
		thread->cgroups = g_realloc(
			thread->cgroups, sizeof(*thread->cgroups) + MAX(2 * len, 1) * sizeof(next));
	thread->cgroups->all[len] = next;
	thread->cgroups->len = len + 1;
}

static struct membership *
last_membership(struct thread *thread)
{
	if (!thread->cgroups)
		add_membership(thread, (struct membership){ .member = ASSUMED });
	return &thread->cgroups->all[thread->cgroups->len - 1];
}

static void
move(struct thread *thread, struct membership next)
{
	struct membership *last = last_membership(thread);

	if (last->since >= next.since)
		*last = (struct membership){ last->since, next.path, next.member };
	else
		add_membership(thread, next);
}

static void
take_sample(const struct cgroup_note *note)
{
	struct membership *last = last_membership(note->thread);

	if (last->member == ASSUMED)
		*last = (struct membership){ .since = last->since, .path = note->path };
	else if (last->path != note->path)
		move(note->thread, (struct membership){ .since = note->time, .path = note->path });
}

static bool
is_alive_at(const struct thread *thread, ticks time)
{
	return (!thread->forked || thread->born <= time) && (!thread->died || time < thread->death);
}

/* Returns how many threads it looked at. */
static size_t
take_move(const struct cgroup_note *note, const struct idmap *followers)
{
	const GPtrArray *others =
		note->thread->id == (task_id)note->thread->pid || note->thread->pid == PID_NONE
			? idmap_get(followers, note->thread->id)
			: NULL;

	move(note->thread, (struct membership){ .since = note->time, .path = note->path });
	for (size_t i = 0; others && i < others->len; i++)
		if (is_alive_at(others->pdata[i], note->time))
			move(others->pdata[i],
			     (struct membership){ note->time, note->path, ASSUMED });
	return 1 + (others ? others->len : 0);
}

/* Maps each pid to its threads other than the leader. */
static struct idmap
list_followers(const struct sched *sched)
{
	struct idmap followers = { 0 };

	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		struct thread *thread = sched_thread(sched, i);
		GPtrArray *others = idmap_get(&followers, (uint64_t)thread->pid);

		if (thread->pid <= 0 || thread->id == (task_id)thread->pid || thread->idle)
			continue;
		if (!others)
			idmap_set(&followers, (uint64_t)thread->pid, others = g_ptr_array_new());
		g_ptr_array_add(others, thread);
	}
	return followers;
}

/* Returns the time from which nothing is known, or TICKS_MAX. */
static ticks
take_notes(struct sched *sched)
{
	struct idmap followers = list_followers(sched);
	ticks cut_at = TICKS_MAX;

	for (size_t i = 0, moves = 0; i < sched->cgroup_notes->len && cut_at == TICKS_MAX; i++) {
		const struct cgroup_note *note =
			&g_array_index(sched->cgroup_notes, struct cgroup_note, i);

		if (i == MAX_NOTES || moves > MAX_MOVES)
			cut_at = note->time;
		else if (note->is_sample)
			take_sample(note);
		else if (note->root == sched->cgroups.root)
			moves += take_move(note, &followers);
	}
	idmap_clear(&followers, (GDestroyNotify)g_ptr_array_unref);
	return cut_at;
}

static void
inherit(const struct fork_note *fork)
{
	const name_id path = thread_cgroup_at(fork->parent, fork->time);

	if (path && last_membership(fork->child) && !fork->child->cgroups->all[0].path)
		fork->child->cgroups->all[0].path = path;
}

/* Joins a thread's neighbouring memberships that are of one cgroup. */
static void
join_memberships(struct memberships *list)
{
	size_t kept = 1;

	for (size_t i = 1; i < list->len; i++)
		if (list->all[i].path != list->all[kept - 1].path)
			list->all[kept++] = list->all[i];
	list->len = kept;
}

/* Returns the number of a cgroup's common member. `numbers` has each, plus 1. */
static uint32_t
common_member(GArray *members, struct idmap *numbers, const struct thread *thread, name_id path)
{
	const struct cgroup_member member = { thread, path, .common = members->len };
	const uint32_t known = GPOINTER_TO_UINT(idmap_get(numbers, path));

	if (known)
		return known - 1;
	idmap_set(numbers, path, GUINT_TO_POINTER(g_array_append_val(members, member)->len));
	return member.common;
}

/* Gives each membership the common member of its cgroup. */
static void
add_common_members(const struct sched *sched, GArray *members)
{
	struct idmap numbers = { 0 };

	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread *thread = sched_thread(sched, i);

		if (thread->cgroups && !members->len)
			common_member(members, &numbers, thread, 0);
		for (size_t j = 0; thread->cgroups && j < thread->cgroups->len; j++) {
			struct membership *membership = &thread->cgroups->all[j];

			membership->member =
				common_member(members, &numbers, thread, membership->path);
		}
	}
	idmap_clear(&numbers, NULL);
}

/* Replaces the common members of a thread that moved with its own. */
static void
add_own_members(const struct thread *thread, GArray *members)
{
	struct idmap by_path = { 0 };

	for (size_t i = 0; i < thread->cgroups->len; i++) {
		struct membership *membership = &thread->cgroups->all[i];
		const struct cgroup_member member = { thread, membership->path,
						      membership->member };

		if (!idmap_get(&by_path, member.path))
			idmap_set(&by_path, member.path,
				  GUINT_TO_POINTER(g_array_append_val(members, member)->len));
		membership->member = GPOINTER_TO_UINT(idmap_get(&by_path, member.path)) - 1;
	}
	idmap_clear(&by_path, NULL);
}

static void
make_members(struct sched *sched)
{
	struct cgroups *cgroups = &sched->cgroups;
	GArray *members = g_array_new(FALSE, FALSE, sizeof(struct cgroup_member));

	add_common_members(sched, members);
	cgroups->common_count = members->len;
	for (size_t i = 0; i < cgroups->thread_count; i++)
		if (cgroups->moves[i])
			add_own_members(sched_thread(sched, i), members);
	cgroups->member_count = members->len;
	cgroups->members = (struct cgroup_member *)g_array_free(members, FALSE);
}

/* Returns whether some thread moved. */
static bool
make_memberships(struct sched *sched)
{
	struct cgroups *cgroups = &sched->cgroups;
	bool has_moves = false;

	choose_hierarchy(cgroups, sched->cgroup_notes);

	const ticks cut_at = take_notes(sched);

	for (size_t i = 0; sched->fork_notes && i < sched->fork_notes->len; i++)
		inherit(&g_array_index(sched->fork_notes, struct fork_note, i));
	cgroups->cut = cut_at != TICKS_MAX;
	cgroups->thread_count = sched_thread_count(sched);
	cgroups->moves = g_new0(const struct memberships *, cgroups->thread_count);
	for (size_t i = 0; i < cgroups->thread_count; i++) {
		struct thread *thread = sched_thread(sched, i);

		if (!thread->cgroups)
			continue;
		if (cgroups->cut)
			move(thread, (struct membership){ .since = cut_at });
		join_memberships(thread->cgroups);
		cgroups->moves[i] = thread->cgroups->len > 1 ? thread->cgroups : NULL;
		has_moves |= cgroups->moves[i] != NULL;
		cgroups->any |= has_moves || thread_cgroup_at(thread, 0);
	}
	return has_moves;
}

static void
forget_notes(struct sched *sched)
{
	g_clear_pointer(&sched->cgroup_notes, g_array_unref);
	g_clear_pointer(&sched->fork_notes, g_array_unref);
}

void
cgroups_conclude(struct sched *sched)
{
	const bool has_moves = sched->cgroup_notes && make_memberships(sched);

	/* The notes go first, to leave their memory to the members. */
	forget_notes(sched);
	if (has_moves)
		make_members(sched);
}

void
cgroups_forget(struct sched *sched)
{
	forget_notes(sched);
	g_free(sched->cgroups.members);
	g_free((void *)sched->cgroups.moves);
	sched->cgroups = (struct cgroups){ 0 };
}
