#include "lib/read/text/dumps.h"

#include <inttypes.h>

#include "lib/base/idmap.h"
#include "lib/read/text/losses.h"

#define MAX_DUMPS 4096
#define MAX_SAMPLES 32768
#define DIGEST_BITS 32

/* The ranges in this file include their ends. */
struct dump_cpu {
	struct range now; /* spans its events in this dump; begins at TICKS_MAX if it has none */
	struct range previous; /* the same for the dump before */
	ticks last_switch;
	ticks in_order_from; /* a time from here on only extends `now` */
	ticks covered_until; /* one past the end of `covered` */
	GArray *covered;     /* sorted, disjoint ranges that earlier dumps span, or NULL */
};

struct dumps {
	bool shuffled, stopped;
	size_t count;
	GArray *covered;       /* the same as a CPU's, but for all CPUs together */
	ticks first;	       /* the earliest time in this dump */
	struct range previous; /* the span of the dump before */
	bool is_proven;	     /* a header or a repeat shows that this dump is not just late lines */
	bool has_late_lines; /* some covered line has turned out not to be a repeat */
	bool after_late_line, began_after_late_line;

	/*
	 * These are digests of the events whose hash is below `limit`, which halves when they fill
	 * up.
	 */
	GArray *samples;
	uint64_t limit;
	struct idmap index; /* holds the first `indexed` samples; most files never need it */
	size_t indexed;

	/* Events with no CPU come first, and then each CPU's. */
	size_t cpu_count;
	struct dump_cpu *cpus;
};

struct dumps *
dumps_new(bool shuffled)
{
	struct dumps *dumps = g_new0(struct dumps, 1);

	dumps->shuffled = shuffled;
	dumps->first = dumps->previous.begin = TICKS_MAX;
	dumps->is_proven = true;
	dumps->samples = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	dumps->limit = UINT64_MAX;
	return dumps;
}

void
dumps_free(struct dumps *dumps)
{
	for (size_t i = 0; i < dumps->cpu_count; i++)
		g_clear_pointer(&dumps->cpus[i].covered, g_array_unref);
	g_clear_pointer(&dumps->covered, g_array_unref);
	g_array_unref(dumps->samples);
	idmap_clear(&dumps->index, NULL);
	g_free(dumps->cpus);
	g_free(dumps);
}

size_t
dumps_count(const struct dumps *dumps)
{
	return dumps->count;
}

static inline struct dump_cpu *
cpu_of(struct dumps *dumps, const struct event *event)
{
	const size_t index = (uint16_t)(event->cpu + 1);

	if (G_UNLIKELY(index >= dumps->cpu_count)) {
		dumps->cpus = g_renew(struct dump_cpu, dumps->cpus, index + 1);
		while (dumps->cpu_count <= index)
			dumps->cpus[dumps->cpu_count++] =
				(struct dump_cpu){ .now.begin = TICKS_MAX,
						   .previous.begin = TICKS_MAX,
						   .in_order_from = TICKS_MAX };
	}
	return &dumps->cpus[index];
}

/* Returns the index of the first range that ends at `time` or later, or else their number. */
static guint
range_index(const GArray *ranges, ticks time)
{
	guint low = 0;

	for (guint high = ranges->len; low < high;) {
		const guint middle = (low + high) / 2;

		if (g_array_index(ranges, struct range, middle).end < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct range
hull(struct range a, struct range b)
{
	return (struct range){ MIN(a.begin, b.begin), MAX(a.end, b.end) };
}

/* Adds a range, joined with those that it meets. */
static void
cover(GArray **ranges, struct range range)
{
	if (!*ranges)
		*ranges = g_array_new(FALSE, FALSE, sizeof(struct range));

	const guint index = range_index(*ranges, range.begin);

	while (index < (*ranges)->len) {
		const struct range met = g_array_index(*ranges, struct range, index);

		if (met.begin > range.end)
			break;
		range = hull(range, met);
		g_array_remove_index(*ranges, index);
	}
	g_array_insert_val(*ranges, index, range);
}

/*
 * Ends this dump. One that was never proven is taken for more of the dump before, so that it leaves
 * no gap, unless all of it is earlier than that one.
 */
static void
end_dump(struct dumps *dumps)
{
	struct range whole = { dumps->first, 0 };

	if (dumps->first == TICKS_MAX)
		return;
	for (size_t i = 0; i < dumps->cpu_count; i++)
		whole.end = MAX(whole.end, dumps->cpus[i].now.end);
	dumps->is_proven |= whole.end < dumps->previous.begin;
	for (struct dump_cpu *cpu = dumps->cpus; cpu < dumps->cpus + dumps->cpu_count; cpu++) {
		cpu->previous = dumps->is_proven ? cpu->now : hull(cpu->previous, cpu->now);
		if (cpu->now.begin == TICKS_MAX)
			continue;
		cover(&cpu->covered, cpu->previous);
		cpu->covered_until = MAX(cpu->covered_until, cpu->now.end + 1);
		cpu->now = (struct range){ TICKS_MAX, 0 };
		cpu->last_switch = 0;
		cpu->in_order_from = TICKS_MAX;
	}
	dumps->previous = dumps->is_proven ? whole : hull(dumps->previous, whole);
	cover(&dumps->covered, dumps->previous);
	dumps->first = TICKS_MAX;
	dumps->count += dumps->is_proven;
}

/* Sampling goes by time alone, so that it picks the same events from every dump. */
static inline uint64_t
hash_of(const struct event *event)
{
	return idmap_hash(event->time);
}

/* Names are left out, as the kernel may have forgotten one by the next dump. */
static uint64_t
digest_of(const struct event *event)
{
	const uint64_t what = (uint64_t)event->cpu << 48 | (uint64_t)event->kind << 40 |
			      (event->type ? event->type->index + 1 : 0);
	const uint64_t digest =
		idmap_hash(idmap_hash(idmap_hash(what) ^ event->task) ^ event->other);

	return hash_of(event) >> DIGEST_BITS << DIGEST_BITS | digest >> DIGEST_BITS;
}

G_GNUC_NO_INLINE static void
add_sample(struct dumps *dumps, const struct event *event)
{
	const uint64_t digest = digest_of(event);
	GArray *samples = g_array_append_val(dumps->samples, digest);
	uint64_t *all = (uint64_t *)samples->data;
	guint kept = 0;

	if (samples->len < MAX_SAMPLES)
		return;
	dumps->limit /= 2;
	for (guint i = 0; i < samples->len; i++) {
		all[kept] = all[i];
		kept += all[i] < dumps->limit;
	}
	g_array_set_size(samples, kept);
	idmap_clear(&dumps->index, NULL);
	dumps->indexed = 0;
}

static inline bool
is_sampled(const struct dumps *dumps, const struct event *event)
{
	return hash_of(event) < dumps->limit;
}

static bool
was_seen(struct dumps *dumps, const struct event *event)
{
	while (dumps->indexed < dumps->samples->len)
		idmap_set(&dumps->index, g_array_index(dumps->samples, uint64_t, dumps->indexed++),
			  dumps);
	return idmap_get(&dumps->index, digest_of(event)) != NULL;
}

static inline bool
has_time(const struct event *event)
{
	return event->time != NO_TIME && !(event->flags & EVENT_TIMELESS);
}

/* Without CPUs, perf may print one CPU's switches after another's later ones. */
static bool
suggests_new_dump(struct dumps *dumps, const struct dump_cpu *cpu, const struct event *event)
{
	if (event->kind == EVENT_SWITCH && event->cpu != CPU_NONE && event->time < cpu->last_switch)
		return true;
	return event->time < dumps->first || (is_sampled(dumps, event) && was_seen(dumps, event));
}

/* Looks through the lines from `event` on that go back in time, and sets *end past them. */
static bool
may_start_dump(struct dumps *dumps, const struct batch *batch, const struct event *event,
	       const struct event **end)
{
	for (*end = event; *end < batch->events + batch->count; ++*end) {
		if (!has_time(*end))
			continue;

		const struct dump_cpu *cpu = cpu_of(dumps, *end);

		if ((*end)->time >= cpu->now.end)
			return false;
		if (suggests_new_dump(dumps, cpu, *end))
			return true;
	}
	return false;
}

enum overlap {
	OVERLAP_NONE,
	OVERLAP_REPEAT,
	OVERLAP_CONFLICT,
};

/* Returns the range in which earlier dumps cover this event's time on its CPU, or NULL. */
static const struct range *
covering_range(struct dumps *dumps, const struct event *event)
{
	const struct dump_cpu *cpu = cpu_of(dumps, event);

	if (event->time >= cpu->covered_until)
		return NULL;

	const struct range *range =
		&g_array_index(cpu->covered, struct range, range_index(cpu->covered, event->time));

	return event->time < range->begin ? NULL : range;
}

static bool
is_at_edge(const struct range *range, const struct event *event)
{
	return event->time == range->begin || event->time == range->end;
}

static enum overlap
find_overlap(struct dumps *dumps, const struct event *event)
{
	const struct range *range = covering_range(dumps, event);

	if (!range)
		return OVERLAP_NONE;
	if (!is_sampled(dumps, event) || was_seen(dumps, event))
		return OVERLAP_REPEAT;
	/* A dump may start or end between two events that have the same time. */
	return is_at_edge(range, event) ? OVERLAP_NONE : OVERLAP_CONFLICT;
}

/*
 * Tells whether the covered lines from `event` on are repeats, and sets *end past those that it
 * looked at. The first that is sampled decides. Failing that, they are repeats if one is at the
 * edge of an earlier dump, or if they fill the rest of the batch.
 */
static bool
starts_repeats(struct dumps *dumps, const struct batch *batch, const struct event *event,
	       const struct event **end)
{
	bool meets_edge = false;

	for (*end = event; *end < batch->events + batch->count;) {
		const struct event *next = (*end)++;
		const struct range *range = has_time(next) ? covering_range(dumps, next) : NULL;

		if (range && is_sampled(dumps, next))
			return was_seen(dumps, next);
		if (!range && has_time(next) && next->time > dumps->previous.end)
			return meets_edge;
		meets_edge |= range && is_at_edge(range, next);
	}
	return meets_edge || !dumps->has_late_lines;
}

/* These say how far may_start_dump() and starts_repeats() have looked in a batch. */
struct lookahead {
	const struct event *for_dump, *for_repeats;
};

/* Returns the cause if reading cannot go on, and otherwise NULL. */
G_GNUC_NO_INLINE static const char *
take_event(struct dumps *dumps, const struct batch *batch, struct event *event,
	   struct lookahead *ahead)
{
	const bool is_late = event->time < cpu_of(dumps, event)->now.end && !dumps->shuffled;

	if (G_UNLIKELY(is_late) && event >= ahead->for_dump &&
	    may_start_dump(dumps, batch, event, &ahead->for_dump)) {
		end_dump(dumps);
		dumps->is_proven = false;
		dumps->began_after_late_line = dumps->after_late_line;
	}

	enum overlap overlap = find_overlap(dumps, event);

	if (overlap != OVERLAP_NONE && !dumps->is_proven) {
		dumps->is_proven = event >= ahead->for_repeats &&
				   starts_repeats(dumps, batch, event, &ahead->for_repeats);
		if (dumps->is_proven && dumps->began_after_late_line && !dumps->has_late_lines)
			return "another dump began shortly before this line, with no header";
		dumps->has_late_lines |= !dumps->is_proven;
		overlap = dumps->is_proven ? overlap : OVERLAP_NONE;
	}

	struct dump_cpu *cpu = cpu_of(dumps, event);

	if (G_UNLIKELY(overlap == OVERLAP_CONFLICT))
		return "earlier lines cover this time on this CPU with other events, as if two "
		       "recordings were joined";
	if (G_UNLIKELY(dumps->count >= MAX_DUMPS))
		return "more than " G_STRINGIFY(MAX_DUMPS) " dumps are joined";
	dumps->after_late_line = is_late && event->time < cpu->now.end;
	dumps->first = MIN(dumps->first, event->time);
	cpu->now = hull(cpu->now, (struct range){ event->time, event->time });
	cpu->in_order_from = MAX(MAX(cpu->now.end, cpu->covered_until), 1);
	cpu->last_switch = event->kind == EVENT_SWITCH ? event->time : cpu->last_switch;
	if (G_UNLIKELY(overlap == OVERLAP_REPEAT))
		*event = pending_placeholder(PENDING_REPEAT, event->cpu, 0);
	else if (is_sampled(dumps, event))
		add_sample(dumps, event);
	return NULL;
}

/* Does what take_event() would, but quicker, for an event in order. Returns false for any other. */
static inline bool
take_in_order(struct dumps *dumps, const struct event *event)
{
	struct dump_cpu *cpu = cpu_of(dumps, event);
	const ticks time = event->time;

	if (G_UNLIKELY(time < cpu->in_order_from || time == NO_TIME))
		return false;
	cpu->now.end = cpu->in_order_from = time;
	cpu->last_switch = MAX(cpu->last_switch, event->kind == EVENT_SWITCH ? time : 0);
	dumps->after_late_line = false;
	if (G_UNLIKELY(is_sampled(dumps, event)))
		add_sample(dumps, event);
	return true;
}

bool
dumps_take(struct dumps *dumps, struct batch *batch, struct event_lines lines)
{
	struct lookahead ahead = { batch->events, batch->events };
	bool repeats = false;

	if (dumps->stopped)
		batch->count = 0;
	for (size_t i = 0; i < batch->count; i++) {
		struct event *event = &batch->events[i];

		if (G_LIKELY(take_in_order(dumps, event)))
			continue;
		if (!has_time(event)) {
			if (event->time == NO_TIME && event->number == PENDING_HEADER) {
				end_dump(dumps);
				dumps->is_proven = true;
			}
			continue;
		}

		const char *cause = take_event(dumps, batch, event, &ahead);

		repeats |= event->time == NO_TIME;
		if (G_UNLIKELY(cause)) {
			batch_damage(batch,
				     "line %" PRIu64 ": %s; nothing from here on is read, so give "
				     "each dump as a file of its own",
				     lines.before + lines.within[i], cause);
			dumps->stopped = true;
			batch->count = i;
		}
	}
	return repeats;
}

void
dumps_add_gaps(struct dumps *dumps, struct batch *batch)
{
	end_dump(dumps);
	if (!dumps->covered)
		return;
	for (guint i = 1; i < dumps->covered->len; i++)
		batch_add(batch, NULL, EVENT_LOST,
			  g_array_index(dumps->covered, struct range, i).begin - 1, CPU_NONE)
			->lost.count = 0;
	/* Dumps that overlap on some CPUs may leave a gap on others. */
	for (size_t cpu = 1; cpu < dumps->cpu_count; cpu++) {
		const GArray *covered = dumps->cpus[cpu].covered;

		for (guint i = 1; covered && i < covered->len; i++) {
			const struct range *range = &g_array_index(covered, struct range, i);

			if (range_index(dumps->covered, range[-1].end) ==
			    range_index(dumps->covered, range->begin))
				batch_add(batch, NULL, EVENT_LOST, range->begin - 1,
					  (uint16_t)(cpu - 1))
					->lost.count = 0;
		}
	}
}
