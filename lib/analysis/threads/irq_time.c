/* An interrupt is emitted before the slice that it lies in, so it is held until that ends. */
#include "lib/analysis/threads/irq_time.h"

#include <string.h>

#include "lib/base/wide.h"

/* Beyond this, neighbours are joined. That matters only where a slice is cut between them. */
#define MAX_HELD 256

struct held {
	struct range range;
	ticks time;
};

struct open_slice {
	struct held *held; /* in time order */
	size_t count;
	ticks preempted; /* a soft interrupt's time in earlier runs of the thread that is here */
};

static void
clear_slice(void *slice)
{
	g_free(((struct open_slice *)slice)->held);
}

static struct open_slice *
slice_of(struct irq_time *irq_time, uint16_t cpu)
{
	if (!irq_time->cpus) {
		irq_time->cpus = g_array_new(FALSE, TRUE, sizeof(struct open_slice));
		g_array_set_clear_func(irq_time->cpus, clear_slice);
	}
	if (cpu >= irq_time->cpus->len)
		g_array_set_size(irq_time->cpus, cpu + 1U);
	return &g_array_index(irq_time->cpus, struct open_slice, cpu);
}

static void
hold(struct open_slice *slice, struct range range)
{
	if (!slice->held)
		slice->held = g_new(struct held, MAX_HELD);
	if (slice->count == MAX_HELD) {
		slice->count /= 2;
		for (size_t i = 0; i < slice->count; i++) {
			const struct held a = slice->held[2 * i], b = slice->held[2 * i + 1];

			slice->held[i] =
				(struct held){ { a.range.begin, b.range.end }, a.time + b.time };
		}
	}
	slice->held[slice->count++] = (struct held){ range, range_length(range) };
}

/* Removes and returns the time that is held from before `end`. */
static ticks
release(struct open_slice *slice, ticks end)
{
	ticks time = 0;
	size_t done = 0;

	for (; done < slice->count && slice->held[done].range.end <= end; done++)
		time += slice->held[done].time;
	slice->count -= done;
	if (!slice->count)
		return time;

	struct held *next = memmove(slice->held, slice->held + done, slice->count * sizeof(*next));

	if (next->range.begin < end) {
		const ticks part = multiply_divide(next->time, end - next->range.begin,
						   range_length(next->range));

		*next = (struct held){ { end, next->range.end }, next->time - part };
		time += part;
	}
	return time;
}

ticks
irq_time_take(struct irq_time *irq_time, const struct span *span)
{
	const bool is_interrupt = TYPES_OF_INTERRUPTS & TYPE(span->type);

	if (span->cpu == CPU_NONE || (is_interrupt && !(span->flags & SPAN_OUTERMOST)))
		return 0;

	struct open_slice *slice = slice_of(irq_time, span->cpu);

	if (is_interrupt && span->flags & SPAN_PREEMPTED) {
		irq_time->preempted += range_length(span->seen);
	} else if (is_interrupt) {
		slice->preempted += irq_time->preempted;
		irq_time->preempted = 0;
		hold(slice, span->seen);
	} else if (slice->count) {
		release(slice, span->seen.begin);

		const ticks time = release(slice, span->seen.end) + slice->preempted;

		slice->preempted = 0;
		return time;
	}
	return 0;
}

void
irq_time_clear(struct irq_time *irq_time)
{
	g_clear_pointer(&irq_time->cpus, g_array_unref);
	irq_time->preempted = 0;
}
