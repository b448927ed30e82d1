#include "lib/analysis/waits/worst_waits.h"

#include "lib/analysis/threads/thread_cpus.h"

#define MAX_CPUS_NAMED 3

static void
clear_wait(void *wait)
{
	g_array_unref(((struct wait *)wait)->queues);
}

GArray *
waits_new(void)
{
	GArray *waits = g_array_new(FALSE, FALSE, sizeof(struct wait));

	g_array_set_clear_func(waits, clear_wait);
	return waits;
}

static GArray *
waits_of(struct worst_waits *worst)
{
	return worst->waits ? worst->waits : (worst->waits = waits_new());
}

static unsigned
count_cpus(const GArray *queues)
{
	struct cpu_set seen = { 0 };
	unsigned count = 0;

	for (guint i = 0; i < queues->len; i++) {
		const uint16_t cpu = g_array_index(queues, struct queued, i).cpu;

		count += !cpu_set_has(&seen, cpu);
		cpu_set_add(&seen, cpu);
	}
	return count;
}

void
append_queues(GString *out, const GArray *queues)
{
	if (!queues->len)
		g_string_append(out, "a CPU");
	if (queues->len > MAX_CPUS_NAMED)
		g_string_append_printf(out, "%u CPUs in turn", count_cpus(queues));
	for (guint i = 0; queues->len <= MAX_CPUS_NAMED && i < queues->len; i++)
		g_string_append_printf(out, "%s %u",
				       !i		     ? "CPU"
				       : i + 1 < queues->len ? ", then"
							     : " and then",
				       g_array_index(queues, struct queued, i).cpu);
}

static GArray *
queues_of(const struct span *span, struct range within)
{
	GArray *queues = g_array_new(FALSE, FALSE, sizeof(struct queued));

	for (size_t i = 0; !(span->flags & SPAN_RUNQUEUE_UNKNOWN) && i <= span->earlier_queues;
	     i++) {
		struct queued part = span_queued(span, i);

		part.range = range_clip(part.range, within);
		if (part.cpu == CPU_NONE)
			return g_array_set_size(queues, 0);

		struct queued *last =
			queues->len ? &g_array_index(queues, struct queued, queues->len - 1) : NULL;

		/* A thread may be moved away and back in no time. */
		if (last && last->cpu == part.cpu && last->range.end == part.range.begin)
			last->range.end = MAX(last->range.end, part.range.end);
		else if (range_length(part.range) || (!queues->len && i == span->earlier_queues))
			g_array_append_val(queues, part);
	}
	return queues;
}

struct wait
wait_of(const struct span *span, struct range part)
{
	return (struct wait){
		.range = part,
		.thread = span->thread,
		.cpu = span->cpu,
		.open = span->flags & SPAN_OPEN,
		.woken = span->flags & SPAN_WOKEN,
		.prio = span->raw->prio,
		.throttled_until = throttled_until(span->raw, span->detail),
		.waker = span_waker(span) ? *span_waker(span) : (struct waker){ 0 },
		.queues = queues_of(span, part),
	};
}

static int
compare_waits(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;

	return compare_thread_spans(a->range, a->thread, b->range, b->thread);
}

static void
keep_longest(struct worst_waits *worst)
{
	g_array_sort(waits_of(worst), compare_waits);
	if (worst->waits->len < worst->limit)
		return;
	g_array_set_size(worst->waits, (guint)worst->limit);

	const struct range last = g_array_index(worst->waits, struct wait, worst->limit - 1).range;

	worst->least = range_length(last);
	worst->least_begin = last.begin;
}

void
worst_waits_add(struct worst_waits *worst, const struct span *span)
{
	/* Under a coarse clock many waits tie, and the earlier one wins. */
	if (range_length(span->whole) <
	    worst->least + (worst->least && span->whole.begin > worst->least_begin))
		return;

	const struct wait wait = wait_of(span, span->whole);

	g_array_append_val(waits_of(worst), wait);
	/* Sorting only when there are twice too many keeps the cost of each wait small. */
	if (worst->waits->len / 2 >= worst->limit)
		keep_longest(worst);
}

const GArray *
worst_waits_sorted(struct worst_waits *worst)
{
	keep_longest(worst);
	return worst->waits;
}

void
worst_waits_clear(void *self)
{
	struct worst_waits *worst = self;

	g_clear_pointer(&worst->waits, g_array_unref);
	worst->least = 0;
}

static void
add_if_visible(void *self, const struct span *span)
{
	if (range_length(span->whole) && (span->counted || range_length(span->seen)))
		worst_waits_add(self, span);
}

struct observer
worst_waits_observer(struct worst_waits *worst)
{
	return (struct observer){ worst,
				  TYPE(STATE_RUNNABLE),
				  .scope = ANY_QUEUE,
				  .needs = NEEDS_WAKERS | NEEDS_THROTTLING,
				  .start = worst_waits_clear,
				  .on_span = add_if_visible };
}
