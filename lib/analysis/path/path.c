#include "lib/analysis/path/path.h"

#include "lib/base/error.h"

/* These keep the memory under 100 MB. */
#define MAX_PARTS 400000
#define MAX_STEPS 500000
/* Past this many parts, a new one for a short wait does not say which thread it was behind. */
#define MAX_DETAILED_PARTS 100000
#define SHORT_WAIT_DIVISOR 10000
#define BUCKETS (1U << 18)

/* Parts are found by a chained hash table of their places plus 1; an idmap would be far larger. */
struct adding {
	struct path *path;
	uint32_t *buckets;
	GArray *next_places; /* a uint32_t for each part */
	bool overflows;
};

bool
activity_equals(const struct activity *a, const struct activity *b)
{
	return a->thread == b->thread && a->state == b->state && a->cause == b->cause &&
	       a->reason.kind == b->reason.kind && a->reason.by == b->reason.by;
}

static struct path_part *
part_for(struct adding *adding, const struct activity *activity)
{
	struct path *path = adding->path;
	const uint64_t what =
		(uint64_t)activity->cause << 32 | activity->state << 8 | activity->reason.kind;
	/* Threads that start together tend to run together, so their buckets are neighbours. */
	uint32_t *bucket = &adding->buckets[((idmap_hash(what ^ activity->reason.by << 16) >> 32) +
					     activity->thread->index) %
					    BUCKETS];

	for (uint32_t place = *bucket; place;
	     place = g_array_index(adding->next_places, uint32_t, place - 1))
		if (activity_equals(
			    activity,
			    &g_array_index(path->parts, struct path_part, place - 1).activity))
			return &g_array_index(path->parts, struct path_part, place - 1);
	if (path->parts->len == MAX_PARTS)
		return NULL;
	g_array_append_val(adding->next_places, *bucket);
	*bucket = g_array_append_vals(path->parts, &(struct path_part){ .activity = *activity }, 1)
			  ->len;
	return &g_array_index(path->parts, struct path_part, *bucket - 1);
}

/* Many threads that wait behind one another would make a part for each pair. */
static struct activity
without_excess_detail(struct path *path, const struct step *step)
{
	struct activity activity = step->activity;

	if (path->parts->len >= MAX_DETAILED_PARTS && !path->steps &&
	    range_length(step->range) < range_length(path->subject.range) / SHORT_WAIT_DIVISOR &&
	    activity.state == STATE_RUNNABLE &&
	    reason_thread(path->causes->query, activity.reason)) {
		activity.reason.by = 0;
		path->lacks_holders = true;
	}
	return activity;
}

static inline void
take_step(struct adding *adding, const struct step *step)
{
	GArray *steps = adding->path->steps;
	const struct activity activity = without_excess_detail(adding->path, step);
	struct path_part *part = part_for(adding, &activity);
	const ticks length = range_length(step->range);

	if (!part || (steps && steps->len == MAX_STEPS)) {
		adding->overflows = true;
		return;
	}
	part->time += length;
	if (length > part->longest) {
		part->longest = length;
		part->activity.stack = step->activity.stack;
	}
	if (steps)
		g_array_append_val(steps, *step);
	if (step->link == NO_LINK)
		return;
	if (step->link >= adding->path->link_times->len)
		g_array_set_size(adding->path->link_times, step->link + 1);
	g_array_index(adding->path->link_times, ticks, step->link) += length;
}

static void
on_steps(void *adding, const struct step *steps, size_t count)
{
	for (size_t i = 0; i < count; i++)
		take_step(adding, &steps[i]);
}

static int
compare_parts(const void *left, const void *right)
{
	const struct path_part *a = left, *b = right;

	if (a->time != b->time)
		return a->time > b->time ? -1 : 1;
	if (a->activity.thread->id != b->activity.thread->id)
		return a->activity.thread->id < b->activity.thread->id ? -1 : 1;
	return (int)a->activity.state - (int)b->activity.state;
}

static int
compare_steps(const void *left, const void *right)
{
	const ticks a = ((const struct step *)left)->range.begin,
		    b = ((const struct step *)right)->range.begin;

	return (a > b) - (a < b);
}

static void
join_steps(GArray *steps)
{
	struct step *all = (void *)steps->data;
	guint kept = 0;

	g_array_sort(steps, compare_steps);
	for (guint i = 0; i < steps->len; i++) {
		if (kept && activity_equals(&all[kept - 1].activity, &all[i].activity))
			all[kept - 1].range.end = all[i].range.end;
		else
			all[kept++] = all[i];
	}
	g_array_set_size(steps, kept);
}

/* A wait is cut up among many reasons, so each thread's states are compared first. */
static void
find_main(struct path *path)
{
	const struct path_part *parts = (const void *)path->parts->data;
	g_autofree ticks(*times)[LIVE_STATES] =
		g_malloc0_n(sched_thread_count(path->causes->query->sched), sizeof(*times));

	for (guint i = 0; i < path->parts->len; i++)
		times[parts[i].activity.thread->index][parts[i].activity.state] += parts[i].time;
	for (guint i = 0; i < path->parts->len; i++) {
		const ticks time = times[parts[i].activity.thread->index][parts[i].activity.state];

		if (time > path->main_time) {
			path->main_time = time;
			path->main = &parts[i];
		}
	}
	for (guint i = 0; i < path->parts->len; i++) {
		const struct activity *it = &parts[i].activity, *main = &path->main->activity;
		const ticks time = times[it->thread->index][it->state];
		const bool is_by_choice =
			it->thread == path->subject.thread &&
			(it->state == STATE_RUNNING || it->state == STATE_SLEEPING);

		if (time > path->next_time && !is_by_choice &&
		    (it->thread != main->thread || it->state != main->state)) {
			path->next_time = time;
			path->next = &parts[i];
		}
	}
}

static void
find_chain(struct path *path)
{
	const GArray *times = path->link_times;
	const struct link *all = (const void *)path->links->data;
	const struct link last = { .thread = path->main->activity.thread };
	uint32_t best = ROOT_LINK;
	ticks most = 0;

	for (uint32_t i = 0; i < times->len; i++) {
		if (all[i].thread == last.thread && g_array_index(times, ticks, i) > most) {
			best = i;
			most = g_array_index(times, ticks, i);
		}
	}

	guint length = 1;

	for (uint32_t at = best; at != ROOT_LINK; at = all[at].from)
		length++;
	g_array_set_size(path->chain, length);
	for (uint32_t at = best; length; at = all[at].from)
		g_array_index(path->chain, struct link, --length) = all[at];
	path->main_link = best;
	path->chain_is_cut = !most;
	if (path->chain_is_cut)
		g_array_append_val(path->chain, last);
}

struct path *
path_find(struct analysis_run *causes, struct path_subject subject, bool keeps_steps, GError **err)
{
	g_autoptr(Path) path = g_new(struct path, 1);

	/* Room that is not used costs no memory, and growing would leave copies behind. */
	*path = (struct path){ causes,
			       subject,
			       g_array_sized_new(FALSE, FALSE, sizeof(struct path_part), MAX_PARTS),
			       keeps_steps ? g_array_new(FALSE, FALSE, sizeof(struct step)) : NULL,
			       .link_times = g_array_new(FALSE, TRUE, sizeof(ticks)),
			       .chain = g_array_new(FALSE, FALSE, sizeof(struct link)) };

	struct adding adding = { path, g_new0(uint32_t, BUCKETS),
				 g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), MAX_PARTS),
				 false };

	path->links =
		path_walk(causes, subject,
			  (struct step_sink){ &adding, on_steps, NULL, &path->interrupted }, err);
	g_free(adding.buckets);
	g_array_unref(adding.next_places);
	if (adding.overflows && path->links)
		fail(err, "%s: the path has over %s; choose a part of it with -i",
		     causes->query->path,
		     path->parts->len == MAX_PARTS ? "400,000 rows" : "500,000 steps");
	if (adding.overflows || !path->links)
		return NULL;
	g_array_sort(path->parts, compare_parts);
	if (path->steps)
		join_steps(path->steps);
	find_main(path);
	if (path->main)
		find_chain(path);
	return g_steal_pointer(&path);
}

void
path_lead_with_next(struct path *path)
{
	const struct path was = *path;

	path->main = was.next;
	path->main_time = was.next_time;
	path->next = was.main;
	path->next_time = was.main_time;
	find_chain(path);
}

struct interrupted
path_interrupted(const struct path *path, const struct thread *thread)
{
	const struct interrupted *found = idmap_get(&path->interrupted, thread->index);

	return found ? *found : (struct interrupted){ 0 };
}

void
path_free(struct path *path)
{
	idmap_clear(&path->interrupted, g_free);
	g_array_unref(path->parts);
	g_array_unref(path->chain);
	g_array_unref(path->link_times);
	g_clear_pointer(&path->links, g_array_unref);
	g_clear_pointer(&path->steps, g_array_unref);
	g_free(path);
}
