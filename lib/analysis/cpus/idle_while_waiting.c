#include "lib/analysis/cpus/idle_while_waiting.h"

#include "lib/analysis/aggregate/series.h"

/* A point's time is an end, and its value a length above these bits: a CPU, and these flags. */
#define LENGTH_SHIFT 15
#define LATE_FLAG (1U << 14) /* it was logged after points that end later */
#define IDLE_FLAG (1U << 13)

_Static_assert(MAX_CPUS <= IDLE_FLAG, "a CPU's number fits below the flag");

struct cpu {
	size_t waiters;
	ticks alone; /* so far, with waiters for this CPU and for no other */
};

struct sweep {
	const struct selection *selection;
	ticks now;
	ticks waited;	    /* so far, with any waiter */
	size_t wanted_cpus; /* that have waiters */
	size_t wanted_sum;  /* of their numbers: the one, when there is only one */
	struct cpu *cpus;
	ticks *idle_while_waiting;
	GArray *open; /* a heap of points at their starts, or late ones at their ends */
};

static void
push(GArray *heap, struct point point)
{
	size_t at = heap->len;
	struct point *points =
		&g_array_index(g_array_set_size(heap, heap->len + 1), struct point, 0);

	for (; at > 0 && points[(at - 1) / 2].time < point.time; at = (at - 1) / 2)
		points[at] = points[(at - 1) / 2];
	points[at] = point;
}

static struct point
pop(GArray *heap)
{
	struct point *points = &g_array_index(heap, struct point, 0);
	const struct point top = points[0], last = points[--heap->len];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->len; at = child) {
		child += points[child + 1].time > points[child].time && child + 1 < heap->len;
		if (points[child].time <= last.time)
			break;
		points[at] = points[child];
	}
	points[at] = last;
	return top;
}

/* `step` is 1 where the sweep enters a stretch, and -1 where it leaves. */
static void
cross(struct sweep *sweep, struct point point, int step)
{
	const size_t number = point.value & (IDLE_FLAG - 1);
	struct cpu *cpu = &sweep->cpus[number];
	const ticks passed = sweep->wanted_cpus ? sweep->now - point.time : 0;

	sweep->waited += passed;
	if (sweep->wanted_cpus == 1)
		sweep->cpus[sweep->wanted_sum].alone += passed;
	sweep->now = point.time;
	if (point.value & IDLE_FLAG) {
		sweep->idle_while_waiting[number] -= (sweep->waited - cpu->alone) * (ticks)step;
		return;
	}
	cpu->waiters += (size_t)step;
	if (cpu->waiters == (step > 0)) {
		sweep->wanted_cpus += (size_t)step;
		sweep->wanted_sum += number * (size_t)step;
	}
}

static void
enter(struct sweep *sweep, struct point point)
{
	cross(sweep, point, 1);
	push(sweep->open, (struct point){ point.time - (point.value >> LENGTH_SHIFT),
					  point.value & ~(uint64_t)LATE_FLAG });
}

static void
sweep_back_to(struct sweep *sweep, ticks time)
{
	while (sweep->open->len && g_array_index(sweep->open, struct point, 0).time >= time) {
		const struct point point = pop(sweep->open);

		if (point.value & LATE_FLAG)
			enter(sweep, point);
		else
			cross(sweep, point, -1);
	}
}

/* Lists a block's idle slices, and the parts of its waits, as points. */
static size_t
list_points(const struct sweep *sweep, const struct span_batch *batch, ticks latest,
	    struct point *points)
{
	size_t count = 0;

	for (const struct raw_span *span = batch->spans; span < batch->spans + batch->count;
	     span++) {
		struct range whole = span->whole;

		if (count_earlier_queues(batch, span))
			whole.begin = span[-1].whole.end;

		const struct range seen = range_clip(whole, sweep->selection->window);

		points[count] =
			(struct point){ seen.end,
					MIN(range_length(seen), UINT64_MAX >> LENGTH_SHIFT)
							<< LENGTH_SHIFT |
						span->cpu | IDLE_FLAG * (span->type == SPAN_IDLE) |
						LATE_FLAG * (seen.end < latest) };

		const bool wanted =
			(IDLE_WHILE_WAITING_TYPES >> span->type) & (range_length(seen) > 0) &
			(span->cpu != CPU_NONE) &
			(span->type == SPAN_IDLE ||
			 selects_thread_at(sweep->selection, span->thread, span->whole.end));

		latest = MAX(latest, seen.end * wanted);
		count += wanted;
	}
	return count;
}

static void
sweep_block(void *self, const struct span_batch *batch, ticks latest_before)
{
	struct sweep *sweep = self;
	g_autofree struct point *points = g_new0(struct point, batch->count + 1);

	for (size_t count = list_points(sweep, batch,
					MIN(latest_before, sweep->selection->window.end), points);
	     count--;) {
		if (points[count].value & LATE_FLAG) {
			push(sweep->open, points[count]);
			continue;
		}
		sweep_back_to(sweep, points[count].time);
		enter(sweep, points[count]);
	}
}

static bool
touches_window(void *sweep, struct range covered)
{
	return range_length(range_clip(covered, ((const struct sweep *)sweep)->selection->window));
}

ticks *
idle_while_waiting_times(const struct query *query, GError **err)
{
	g_autofree struct cpu *states = g_new0(struct cpu, MAX_CPUS);
	g_autofree ticks *idle_while_waiting = g_new0(ticks, MAX_CPUS);
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(struct point));
	struct sweep sweep = { &query->selection, .cpus = states,
			       .idle_while_waiting = idle_while_waiting, .open = open };

	if (!span_log_read(query->log,
			   &(struct log_reader){ &sweep, IDLE_WHILE_WAITING_TYPES, touches_window,
						 sweep_block, .backwards = true },
			   err))
		return NULL;
	sweep_back_to(&sweep, 0);
	return g_steal_pointer(&idle_while_waiting);
}
