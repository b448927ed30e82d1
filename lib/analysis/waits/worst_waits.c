#include "lib/analysis/waits/worst_waits.h"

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

void
waits_add(GArray *waits, const struct wait *wait)
{
	g_array_ref(wait->queues);
	g_array_append_vals(waits, wait, 1);
}

void
append_queues(GString *out, const GArray *queues)
{
	if (!queues->len)
		g_string_append(out, "a CPU");
	if (queues->len > MAX_CPUS_NAMED)
		g_string_append_printf(out, "%u CPUs in turn", queues->len);
	for (guint i = 0; queues->len <= MAX_CPUS_NAMED && i < queues->len; i++)
		g_string_append_printf(out, "%s %u",
				       !i		     ? "CPU"
				       : i + 1 < queues->len ? ", then"
							     : " and then",
				       g_array_index(queues, struct queued, i).cpu);
}

static GArray *
queues_of(const struct span *span)
{
	GArray *queues = g_array_new(FALSE, FALSE, sizeof(struct queued));

	for (size_t i = 0; !span->runqueue_unknown && i < span_queue_count(span); i++) {
		const struct queued part = span_queued(span, i);

		if (part.cpu == CPU_NONE)
			return g_array_set_size(queues, 0);
		if (range_length(part.range) || (!queues->len && i + 1 == span_queue_count(span)))
			g_array_append_val(queues, part);
	}
	return queues;
}

static int
compare_waits(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;

	if (range_length(a->range) != range_length(b->range))
		return range_length(a->range) > range_length(b->range) ? -1 : 1;
	if (a->range.begin != b->range.begin)
		return a->range.begin < b->range.begin ? -1 : 1;
	return (a->thread->id > b->thread->id) - (a->thread->id < b->thread->id);
}

static void
keep_longest(struct worst_waits *worst)
{
	g_array_sort(worst->waits, compare_waits);
	if (worst->waits->len < worst->limit)
		return;
	g_array_set_size(worst->waits, (guint)worst->limit);
	worst->least =
		range_length(g_array_index(worst->waits, struct wait, worst->limit - 1).range);
}

void
worst_waits_add(struct worst_waits *worst, const struct span *span)
{
	if (range_length(span->whole) < worst->least)
		return;

	const struct wait wait = {
		.range = span->whole,
		.thread = span->thread,
		.cpu = span->cpu,
		.open = span->open,
		.woken = span->waker != NULL,
		.waker = span->waker ? *span->waker : (struct waker){ 0 },
		.queues = queues_of(span),
	};

	if (!worst->waits)
		worst->waits = waits_new();
	g_array_append_val(worst->waits, wait);
	/* Sorting only when there are twice too many keeps the cost of each wait small. */
	if (worst->waits->len / 2 >= worst->limit)
		keep_longest(worst);
}

GArray *
worst_waits_take(struct worst_waits *worst)
{
	if (!worst->waits)
		return waits_new();
	keep_longest(worst);
	worst->least = 0;
	return g_steal_pointer(&worst->waits);
}

static void
forget_waits(void *self)
{
	g_array_unref(worst_waits_take(self));
}

static void
hear_span(void *self, const struct span *span)
{
	if (range_length(span->whole) && (span->counted || range_length(span->seen)))
		worst_waits_add(self, span);
}

GArray *
worst_waits_find(struct query *query, size_t limit, GError **err)
{
	struct worst_waits worst = { .limit = limit };
	const struct observer observer = {
		.self = &worst,
		.start = forget_waits,
		.span = hear_span,
		.states = STATE(STATE_RUNNABLE),
		.wakers = true,
	};
	const bool ran = query_run(query, &observer, err);
	g_autoptr(GArray) waits = worst_waits_take(&worst);

	return ran ? g_steal_pointer(&waits) : NULL;
}
