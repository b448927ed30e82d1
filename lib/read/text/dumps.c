#include "lib/read/text/dumps.h"

#include <inttypes.h>

#include "lib/base/idmap.h"
#include "lib/read/text/losses.h"

#define MAX_DUMPS 4096
#define MAX_SAMPLES 32768
#define DIGEST_BITS 32

/* The ranges in this file include their ends. */
struct dump_cpu {
	struct range now; /* its events in this dump; it begins at TICKS_MAX if there are none */
	ticks last_switch;
	ticks in_order_from; /* a time from here on only extends `now`; TICKS_MAX if that is empty
			      */
	ticks covered_until; /* one past the end of `covered` */
	GArray *covered;     /* by earlier dumps: sorted ranges that do not meet, or NULL */
};

struct dumps {
	bool shuffled, stopped;
	size_t count;
	GArray *covered; /* as a CPU's, for all of them */
	ticks first;	 /* of this dump */
	bool after_late_line;

	/* Digests of the events whose hash is at most `limit`, which falls as they fill up. */
	GArray *samples;
	uint64_t limit;
	struct idmap index; /* of the first `indexed` samples; most files never need it */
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
	dumps->first = TICKS_MAX;
	dumps->samples = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	dumps->limit = UINT64_MAX;
	return dumps;
}

void
dumps_free(struct dumps *dumps)
{
	if (!dumps)
		return;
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
						   .in_order_from = TICKS_MAX };
	}
	return &dumps->cpus[index];
}

/* The first range that ends at `time` or later; else their number. */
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
		range = (struct range){ MIN(range.begin, met.begin), MAX(range.end, met.end) };
		g_array_remove_index(*ranges, index);
	}
	g_array_insert_val(*ranges, index, range);
}

static void
end_dump(struct dumps *dumps)
{
	struct range whole = { dumps->first, 0 };

	if (dumps->first == TICKS_MAX)
		return;
	for (struct dump_cpu *cpu = dumps->cpus; cpu < dumps->cpus + dumps->cpu_count; cpu++) {
		if (cpu->now.begin == TICKS_MAX)
			continue;
		cover(&cpu->covered, cpu->now);
		whole.end = MAX(whole.end, cpu->now.end);
		cpu->covered_until = MAX(cpu->covered_until, cpu->now.end + 1);
		cpu->now = (struct range){ TICKS_MAX, 0 };
		cpu->last_switch = 0;
		cpu->in_order_from = TICKS_MAX;
	}
	cover(&dumps->covered, whole);
	dumps->first = TICKS_MAX;
	dumps->count++;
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
proves_new_dump(struct dumps *dumps, const struct dump_cpu *cpu, const struct event *event)
{
	if (event->kind == EVENT_SWITCH && event->cpu != CPU_NONE && event->time < cpu->last_switch)
		return true;
	return event->time < dumps->first || (is_sampled(dumps, event) && was_seen(dumps, event));
}

/* Looks through the lines from `event` on that go back in time, and sets *end past them. */
static bool
starts_dump(struct dumps *dumps, const struct batch *batch, const struct event *event,
	    const struct event **end)
{
	for (*end = event; *end < batch->events + batch->count; ++*end) {
		if (!has_time(*end))
			continue;

		const struct dump_cpu *cpu = cpu_of(dumps, *end);

		if ((*end)->time >= cpu->now.end)
			return false;
		if (proves_new_dump(dumps, cpu, *end))
			return true;
	}
	return false;
}

enum overlap {
	OVERLAP_NONE,
	OVERLAP_REPEAT,
	OVERLAP_CONFLICT,
};

static enum overlap
find_overlap(struct dumps *dumps, const struct dump_cpu *cpu, const struct event *event)
{
	const struct range range =
		g_array_index(cpu->covered, struct range, range_index(cpu->covered, event->time));

	if (event->time < range.begin)
		return OVERLAP_NONE;
	if (!is_sampled(dumps, event) || was_seen(dumps, event))
		return OVERLAP_REPEAT;
	/* A dump may start or end between two events that have the same time. */
	return event->time == range.begin || event->time == range.end ? OVERLAP_NONE
								      : OVERLAP_CONFLICT;
}

/* Gives the cause if reading cannot go on. `looked_until` is as starts_dump() left it. */
G_GNUC_NO_INLINE static const char *
take_event(struct dumps *dumps, const struct batch *batch, struct event *event,
	   const struct event **looked_until)
{
	const bool is_late = event->time < cpu_of(dumps, event)->now.end && !dumps->shuffled;

	if (G_UNLIKELY(is_late) && event >= *looked_until &&
	    starts_dump(dumps, batch, event, looked_until)) {
		if (dumps->after_late_line)
			return "another dump began shortly before this line, with no header";
		end_dump(dumps);
	}

	struct dump_cpu *cpu = cpu_of(dumps, event);
	const enum overlap overlap = G_UNLIKELY(event->time < cpu->covered_until)
					     ? find_overlap(dumps, cpu, event)
					     : OVERLAP_NONE;

	if (G_UNLIKELY(overlap == OVERLAP_CONFLICT))
		return "earlier lines cover this time on this CPU with other events, as if two "
		       "recordings were joined";
	if (G_UNLIKELY(dumps->count >= MAX_DUMPS))
		return "more than " G_STRINGIFY(MAX_DUMPS) " dumps are joined";
	dumps->after_late_line = is_late && event->time < cpu->now.end;
	dumps->first = MIN(dumps->first, event->time);
	cpu->now =
		(struct range){ MIN(cpu->now.begin, event->time), MAX(cpu->now.end, event->time) };
	cpu->in_order_from = MAX(MAX(cpu->now.end, cpu->covered_until), 1);
	cpu->last_switch = event->kind == EVENT_SWITCH ? event->time : cpu->last_switch;
	if (G_UNLIKELY(overlap == OVERLAP_REPEAT))
		*event = pending_note(PENDING_REPEAT, event->cpu, 0);
	else if (is_sampled(dumps, event))
		add_sample(dumps, event);
	return NULL;
}

/* Does what take_event() would for nearly every event, and quicker. False for the others. */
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
	const struct event *looked_until = batch->events;
	bool repeats = false;

	if (dumps->stopped)
		batch->count = 0;
	for (size_t i = 0; i < batch->count; i++) {
		struct event *event = &batch->events[i];

		if (G_LIKELY(take_in_order(dumps, event)))
			continue;
		if (!has_time(event)) {
			if (event->time == NO_TIME && event->number == PENDING_HEADER)
				end_dump(dumps);
			continue;
		}

		const char *cause = take_event(dumps, batch, event, &looked_until);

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
			->count = 0;
	/* Dumps that overlap on some CPUs may leave a gap on others. */
	for (size_t cpu = 1; cpu < dumps->cpu_count; cpu++) {
		const GArray *covered = dumps->cpus[cpu].covered;

		for (guint i = 1; covered && i < covered->len; i++) {
			const struct range *range = &g_array_index(covered, struct range, i);

			if (range_index(dumps->covered, range[-1].end) ==
			    range_index(dumps->covered, range->begin))
				batch_add(batch, NULL, EVENT_LOST, range->begin - 1,
					  (uint16_t)(cpu - 1))
					->count = 0;
		}
	}
}
