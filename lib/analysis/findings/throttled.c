/* The finding that a quota, or the real-time limit, held threads back. */
#include <math.h>

#include "lib/analysis/findings/evidence.h"
#include "lib/trace/cgroup_path.h"

#define MAX_FINDINGS 3
/* By Rayleigh's test, random times line up this well once in a thousand tries. */
#define LEAST_ALIGNMENT 7
/* A few times must line up nearly exactly instead. */
#define FEW_ENDS 3
#define NEARLY_EXACT 0.999

struct victim {
	const struct thread *thread;
	const struct episodes *episodes;
	uint64_t limit;
};

/* The victims of one limit lie together. */
struct victims {
	const struct victim *first;
	size_t count;
	ticks time;
};

static int
compare_victims(const void *left, const void *right)
{
	const struct victim *a = left, *b = right;

	if (a->limit != b->limit)
		return a->limit < b->limit ? -1 : 1;
	/* The thread that fills the CPU loses most, but one that outranks it has the deadline. */
	if (a->limit == LIMIT_REAL_TIME && a->episodes->prio != b->episodes->prio)
		return a->episodes->prio < b->episodes->prio ? -1 : 1;
	if (a->episodes->time != b->episodes->time)
		return a->episodes->time > b->episodes->time ? -1 : 1;
	return a->thread->index < b->thread->index ? -1 : 1;
}

static int
compare_groups(const void *left, const void *right)
{
	const ticks a = ((const struct victims *)left)->time,
		    b = ((const struct victims *)right)->time;

	return (a < b) - (a > b);
}

/*
 * Whether a thread's throttling tends to end at one phase of a period, and at most once in each.
 * Some ends must be one period apart, or any divisor of the true period would fit.
 */
static bool
fits_period(const struct evidence *evidence, const struct thread *thread, ticks period)
{
	const struct throttling_end *ends = (const void *)evidence->throttling_ends->data;
	struct range all = { TICKS_MAX, 0 };
	double x = 0, y = 0, count = 0;
	bool has_neighbours = false;

	for (guint i = 0; i < evidence->throttling_ends->len; i++) {
		const double angle = 2 * G_PI * (double)(ends[i].time % period) / (double)period;

		if (ends[i].thread != thread)
			continue;
		x += cos(angle);
		y += sin(angle);
		has_neighbours |= count > 0 && (ends[i].time - all.end + period / 2) / period == 1;
		count++;
		all = (struct range){ MIN(all.begin, ends[i].time), ends[i].time };
	}
	if (count < FEW_ENDS || !has_neighbours ||
	    count > (double)range_length(all) / (double)period + 1.5)
		return false;
	return (x * x + y * y) / count > LEAST_ALIGNMENT || hypot(x, y) / count > NEARLY_EXACT;
}

/* People choose round periods. Returns the longest that fits, or 0. */
static ticks
find_period(const struct evidence *evidence, const struct thread *thread)
{
	static const unsigned milliseconds[] = { 1000, 500, 400, 300, 250, 200, 150, 100, 80,
						 60,   50,  40,	 30,  25,  20,	15,  10 };

	for (size_t i = 0; i < G_N_ELEMENTS(milliseconds); i++)
		if (fits_period(evidence, thread, milliseconds[i] * evidence->millisecond))
			return milliseconds[i] * evidence->millisecond;
	return 0;
}

static double
share_of(const struct cpu_max *max)
{
	return (double)max->quota / max->period;
}

/*
 * Returns the cgroup, of a victim's and those above it, that is recorded to have the least share of
 * a CPU; or 0.
 */
static name_id
tightest_cgroup(const struct evidence *evidence, const struct victim *victim)
{
	const struct cpu_max *least = NULL;
	name_id tightest = 0;

	if (victim->episodes->prio < PRIORITY_FAIR)
		return 0;
	for (name_id path = thread_cgroup_at(victim->thread, victim->episodes->worst.begin); path;
	     path = cgroup_parent(path)) {
		const struct cpu_max *max = idmap_get(&evidence->cpu_maxes, path);

		if (max && max->changed)
			return 0;
		if (max && max->quota && (!least || share_of(max) < share_of(least))) {
			least = max;
			tightest = path;
		}
	}
	return tightest;
}

static ticks
ticks_of_microseconds(const struct evidence *evidence, uint64_t count)
{
	return ticks_from_ns(count * 1000, evidence->run.query->hz);
}

/* Where the quota was not recorded, the period may still show in when the throttling ends. */
static void
say_limit(const struct evidence *evidence, struct finding *finding, const struct victim *victim)
{
	const name_id path = tightest_cgroup(evidence, victim);
	const struct cpu_max *max = path ? idmap_get(&evidence->cpu_maxes, path) : NULL;
	const ticks period = max ? 0 : find_period(evidence, victim->thread);

	if (period)
		say_time(evidence, finding, "; the period seems to be ", period);
	if (!max)
		return;
	if (victim->limit == (uint64_t)LIMIT_CGROUP + path)
		g_string_append(finding->text, "; its quota");
	else
		g_string_append_printf(finding->text, "; the quota of %s", name_text(path));
	say_time(evidence, finding, " is ", ticks_of_microseconds(evidence, max->quota));
	say_time(evidence, finding, " in every ",
		 ticks_of_microseconds(evidence, (uint64_t)max->period));
}

static const char *
remedy_for(uint64_t limit)
{
	if (limit == LIMIT_DEADLINE)
		return "Give it a longer runtime, or less work.";
	if (limit == LIMIT_REAL_TIME)
		return "Keep real-time threads from filling the CPU, or change sched_rt_runtime_us "
		       "or the fair server.";
	return limit == LIMIT_UNKNOWN
		       ? "Look at the cgroup's cpu.max, and at the real-time limit."
		       : "Raise or remove the quota (cpu.max, or the container's CPU limit).";
}

static void
add_finding(struct evidence *evidence, struct victims victims)
{
	const struct victim *worst = victims.first;
	struct finding *finding =
		finding_add(evidence, FINDING_THROTTLED,
			    (struct path_subject){ worst->thread, worst->episodes->worst, false });
	ticks longest = 0, ran = 0;

	for (size_t i = 0; i < victims.count; i++) {
		g_ptr_array_add(finding->victims, (void *)victims.first[i].thread);
		longest = MAX(longest, range_length(victims.first[i].episodes->worst));
		ran += query_thread_totals(evidence->run.query, victims.first[i].thread)
			       ->time[STATE_RUNNING];
	}
	finding->time = victims.time;
	finding->is_real_time = worst->episodes->prio < PRIORITY_FAIR;
	say_threads(evidence, finding, "", finding->victims);
	g_string_append(finding->text, victims.count > 1 ? " were " : " was ");
	append_reason(finding->text, evidence->run.query,
		      (struct reason){ REASON_THROTTLED, worst->limit });
	say_time(evidence, finding, " for ", victims.time);
	if (victims.count > 1 || worst->episodes->count > 1)
		say_time(evidence, finding, " in all, up to ", longest);
	say_time(evidence, finding,
		 victims.count > 1 || worst->episodes->count > 1 ? " at a time, and ran for "
								 : ", and ran for ",
		 ran);
	say_limit(evidence, finding, worst);
	g_string_append_printf(finding->text, ". %s", remedy_for(worst->limit));
	draw_with_svg(evidence, finding, (struct range){ 0 });
}

void
find_throttled(struct evidence *evidence)
{
	g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct victim));
	g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(struct victims));

	for (size_t i = 0; i < evidence->throttled.capacity; i++) {
		const struct idmap_slot *slot = &evidence->throttled.slots[i];
		const struct episodes *episodes = slot->value;
		const struct thread *thread =
			episodes ? sched_thread(evidence->run.query->sched, slot->key) : NULL;

		if (thread && is_program(evidence, thread))
			g_array_append_vals(
				all,
				&(struct victim){ thread, episodes,
						  reason_of_throttling(thread, episodes->prio,
								       episodes->worst.begin)
							  .by },
				1);
	}
	g_array_sort(all, compare_victims);
	for (guint i = 0; i < all->len; i++) {
		const struct victim *victim = &g_array_index(all, struct victim, i);

		if (!i || victim[-1].limit != victim->limit)
			g_array_append_vals(groups, &(struct victims){ .first = victim }, 1);
		g_array_index(groups, struct victims, groups->len - 1).count++;
		g_array_index(groups, struct victims, groups->len - 1).time +=
			victim->episodes->time;
	}
	g_array_sort(groups, compare_groups);
	for (guint i = 0; i < MIN(groups->len, MAX_FINDINGS); i++) {
		const struct victims victims = g_array_index(groups, struct victims, i);

		if (is_notable(evidence, victims.time, THROTTLED_PART) ||
		    lasts(evidence, victims.time, THROTTLED_ENOUGH))
			add_finding(evidence, victims);
	}
}
