#include "lib/analysis/path/path.h"

#include "lib/base/error.h"

/* These keep the memory under 100 MB. */
#define MAX_PARTS 400000
#define MAX_STEPS 500000
#define STATE_BITS 3

struct adding {
	struct path *path;
	struct keys reasons, causes;
	struct idmap places; /* in the parts, plus 1 */
	GArray *link_times;  /* a ticks for each link */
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
	GArray *parts = adding->path->parts;
	const uint32_t reason = reason_key(&adding->reasons, activity->reason);
	const uint64_t why =
		key_of_value(&adding->causes, (uint64_t)activity->cause << 32 | reason);
	const uint64_t key = (why << STATE_BITS | activity->state) << 32 | activity->thread->index;
	guint place = GPOINTER_TO_UINT(idmap_get(&adding->places, key));

	if (!place && parts->len < MAX_PARTS) {
		place = g_array_append_vals(parts, &(struct path_part){ .activity = *activity }, 1)
				->len;
		idmap_set(&adding->places, key, GUINT_TO_POINTER(place));
	}
	return place ? &g_array_index(parts, struct path_part, place - 1) : NULL;
}

static void
on_step(void *self, const struct step *step)
{
	struct adding *adding = self;
	GArray *steps = adding->path->steps;
	struct path_part *part = part_for(adding, &step->activity);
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
	if (step->link >= adding->link_times->len)
		g_array_set_size(adding->link_times, step->link + 1);
	g_array_index(adding->link_times, ticks, step->link) += length;
	if (steps)
		g_array_append_val(steps, *step);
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
find_chain(struct path *path, const GArray *links, const GArray *times)
{
	const struct link *all = (const void *)links->data;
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

	*path = (struct path){ causes, subject, g_array_new(FALSE, FALSE, sizeof(struct path_part)),
			       keeps_steps ? g_array_new(FALSE, FALSE, sizeof(struct step)) : NULL,
			       .chain = g_array_new(FALSE, FALSE, sizeof(struct link)) };

	g_autoptr(GArray) times = g_array_new(FALSE, TRUE, sizeof(ticks));
	struct adding adding = { path, .link_times = times };
	g_autoptr(GArray) links =
		path_walk(causes, subject, (struct step_sink){ &adding, on_step, NULL }, err);

	keys_clear(&adding.reasons);
	keys_clear(&adding.causes);
	idmap_clear(&adding.places, NULL);
	if (adding.overflows && links)
		fail(err, "%s: the path has over %s; choose a part of it with -i",
		     causes->query->path,
		     path->parts->len == MAX_PARTS ? "400,000 rows" : "500,000 steps");
	if (adding.overflows || !links)
		return NULL;
	g_array_sort(path->parts, compare_parts);
	if (path->steps)
		join_steps(path->steps);
	find_main(path);
	if (path->main)
		find_chain(path, links, times);
	return g_steal_pointer(&path);
}

void
path_free(struct path *path)
{
	g_array_unref(path->parts);
	g_array_unref(path->chain);
	g_clear_pointer(&path->steps, g_array_unref);
	g_free(path);
}
