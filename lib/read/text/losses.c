#include "lib/read/text/losses.h"

#define ANY_CPU MAX_CPUS

void
losses_rewind(struct losses *losses)
{
	if (!losses->placed)
		losses->placed = g_array_new(FALSE, FALSE, sizeof(struct event));
	if (losses->waiting)
		memset(losses->slots, 0, sizeof(losses->slots));
	losses->waiting = 0;
	losses->latest = 0;
	losses->overwritten = false;
	losses->last_counted = 0;
}

void
losses_clear(struct losses *losses)
{
	g_clear_pointer(&losses->placed, g_array_unref);
}

static void
hold(struct losses *losses, uint16_t cpu, uint64_t count)
{
	struct waiting_loss *slot = &losses->slots[cpu == CPU_NONE ? ANY_CPU : cpu];

	losses->waiting += !slot->waits;
	slot->waits = true;
	if (!g_uint64_checked_add(&slot->count, slot->count, count))
		slot->count = COUNT_UNKNOWN;
}

static void
release(struct losses *losses, size_t slot, ticks time)
{
	if (!losses->slots[slot].waits)
		return;

	const struct event loss = event_loss(time, slot == ANY_CPU ? CPU_NONE : (uint16_t)slot,
					     losses->slots[slot].count);

	g_array_append_val(losses->placed, loss);
	losses->slots[slot] = (struct waiting_loss){ 0 };
	losses->waiting--;
}

static bool
begins_buffer(const struct losses *losses, const struct event *event)
{
	return losses->overwritten && event->cpu != CPU_NONE && !losses->begun[event->cpu];
}

static void
place_before(struct losses *losses, const struct event *event)
{
	if (begins_buffer(losses, event)) {
		losses->begun[event->cpu] = true;
		hold(losses, event->cpu, losses->overwritten_count);
		losses->overwritten_count = 0;
	}
	release(losses, ANY_CPU, event->time);
	if (event->cpu != CPU_NONE)
		release(losses, event->cpu, event->time);
}

static void
release_all(struct losses *losses)
{
	for (size_t slot = 0; losses->waiting && losses->latest && slot <= ANY_CPU; slot++)
		release(losses, slot, losses->latest);
}

static void
start_dump(struct losses *losses, uint64_t overwritten)
{
	release_all(losses);
	losses->overwritten = overwritten && overwritten != COUNT_UNKNOWN;
	if (!losses->overwritten)
		return;
	memset(losses->begun, 0, sizeof(losses->begun));
	/* The header of each CPU's own file counts the losses of all CPUs. */
	losses->overwritten_count = overwritten == losses->last_counted ? 0 : overwritten;
	losses->last_counted = overwritten;
}

static void
forget_before(struct losses *losses, const struct event *repeat)
{
	struct waiting_loss *slot = &losses->slots[repeat->cpu == CPU_NONE ? ANY_CPU : repeat->cpu];

	losses->waiting -= slot->waits;
	*slot = (struct waiting_loss){ 0 };
	losses->overwritten_count = 0;
	if (repeat->cpu != CPU_NONE)
		losses->begun[repeat->cpu] = true;
}

static void
take_pending(struct losses *losses, const struct event *loss)
{
	if (loss->number == PENDING_HEADER)
		start_dump(losses, loss->lost.count);
	else if (loss->number == PENDING_REPEAT)
		forget_before(losses, loss);
	else if (loss->number == PENDING_LOSS || !begins_buffer(losses, loss))
		hold(losses, loss->cpu, loss->lost.count);
}

static void
rebuild(struct losses *losses, struct batch *batch, bool last)
{
	g_array_set_size(losses->placed, 0);
	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];

		if (event->time == NO_TIME) {
			take_pending(losses, event);
			continue;
		}
		if (!(event->flags & EVENT_TIMELESS)) {
			place_before(losses, event);
			losses->latest = MAX(losses->latest, event->time);
		}
		g_array_append_vals(losses->placed, event, 1);
	}
	if (last)
		release_all(losses);
	batch->count = 0;
	batch_reserve(batch, losses->placed->len);
	batch->count = losses->placed->len;
	if (batch->count)
		memcpy(batch->events, losses->placed->data, batch->count * sizeof(struct event));
}

static bool
has_place(const struct losses *losses, const struct batch *batch)
{
	if (losses->slots[ANY_CPU].waits)
		return true;
	for (size_t i = 0; (losses->waiting || losses->overwritten) && i < batch->count; i++) {
		const struct event *event = &batch->events[i];

		if (begins_buffer(losses, event) ||
		    (event->cpu != CPU_NONE && losses->slots[event->cpu].waits))
			return true;
	}
	return false;
}

void
losses_place(struct losses *losses, struct batch *batch, bool added, bool last)
{
	if (added || (last && losses->waiting) || has_place(losses, batch))
		rebuild(losses, batch, last);
	else if (batch->count)
		losses->latest = MAX(losses->latest, batch->events[batch->count - 1].time);
}
