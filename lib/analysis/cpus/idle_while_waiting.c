#include "lib/analysis/cpus/idle_while_waiting.h"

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
	ticks now;
	ticks waited;	    /* so far, with any waiter */
	size_t wanted_cpus; /* that have waiters */
	size_t wanted_sum;  /* of their numbers: the one, when there is only one */
	struct cpu *cpus;
	ticks *idle_while_waiting;
	GArray *open; /* a heap of points at their starts, or late ones at their ends */
};

static void
log_stretch(struct idle_while_waiting_log *log, struct range seen, unsigned what)
{
	if (!range_length(seen))
		return;
	series_add(log->series, seen.end,
		   MIN(range_length(seen), UINT64_MAX >> LENGTH_SHIFT) << LENGTH_SHIFT | what |
			   (seen.end < log->latest ? LATE_FLAG : 0));
	log->latest = MAX(log->latest, seen.end);
}

static void
hear_slice(void *log, const struct slice *slice)
{
	log_stretch(log, slice->seen, IDLE_FLAG | slice->cpu);
}

static void
hear_span(void *log, const struct span *span)
{
	for (size_t i = 0; i < span_queue_count(span); i++) {
		const struct queued part = span_queued(span, i);

		if (part.cpu != CPU_NONE)
			log_stretch(log, range_clip(part.range, span->seen), part.cpu);
	}
}

static void
start(void *self)
{
	struct idle_while_waiting_log *log = self;

	series_clear(log->series);
	log->latest = 0;
}

struct observer
idle_while_waiting_observer(struct idle_while_waiting_log *log)
{
	return (struct observer){ .self = log,
				  .start = start,
				  .slice = hear_slice,
				  .span = hear_span,
				  .states = STATE(STATE_RUNNABLE),
				  .cpu_states = STATE(CPU_IDLE),
				  .everywhere = true,
				  .wakers = true };
}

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

static void
sweep_points(void *self, const struct point *points, size_t count)
{
	struct sweep *sweep = self;

	while (count--) {
		if (points[count].value & LATE_FLAG) {
			push(sweep->open, points[count]);
			continue;
		}
		sweep_back_to(sweep, points[count].time);
		enter(sweep, points[count]);
	}
}

ticks *
idle_while_waiting_times(struct series *log, GError **err)
{
	g_autofree struct cpu *states = g_new0(struct cpu, MAX_CPUS);
	g_autofree ticks *idle_while_waiting = g_new0(ticks, MAX_CPUS);
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(struct point));
	struct sweep sweep = { .cpus = states,
			       .idle_while_waiting = idle_while_waiting,
			       .open = open };

	if (!series_each_backwards(log, sweep_points, &sweep, err))
		return NULL;
	sweep_back_to(&sweep, 0);
	return g_steal_pointer(&idle_while_waiting);
}
