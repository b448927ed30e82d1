#include "lib/trace/stacks.h"

/* These take 32 MB. A kernel has far fewer distinct stacks that sleep. */
#define MAX_FRAMES_KEPT (2 * 1024 * 1024)

const struct frame *
stacks_frames(const struct stacks *stacks, stack_id id, size_t *count)
{
	const uint32_t *end = &g_array_index(stacks->ends, uint32_t, id);

	*count = end[0] - end[-1];
	return &g_array_index(stacks->frames, struct frame, end[-1]);
}

static bool
is_same_stack(const struct stacks *stacks, stack_id id, const struct frame *frames, size_t count)
{
	size_t kept_count;
	const struct frame *kept = stacks_frames(stacks, id, &kept_count);

	for (size_t i = 0; i < count && count == kept_count; i++)
		if (kept[i].address != frames[i].address || kept[i].symbol != frames[i].symbol)
			return false;
	return count == kept_count;
}

static stack_id
intern_frames(struct stacks *stacks, const struct frame *frames, size_t count)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < count; i++)
		hash = idmap_hash(hash) + frames[i].address + frames[i].symbol;
	for (stack_id id; (id = GPOINTER_TO_UINT(idmap_get(&stacks->by_hash, hash))); hash++)
		if (is_same_stack(stacks, id, frames, count))
			return id;
	if (!stacks->frames) {
		stacks->frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
		stacks->ends = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint32_t)), 1);
	}
	if (!count || stacks->frames->len > MAX_FRAMES_KEPT)
		return 0;
	g_array_append_vals(stacks->frames, frames, (guint)count);
	g_array_append_val(stacks->ends, stacks->frames->len);
	idmap_set(&stacks->by_hash, hash, GUINT_TO_POINTER(stacks->ends->len - 1));
	return stacks_count(stacks);
}

stack_id
stacks_intern(struct stacks *stacks, const struct event *event)
{
	struct frame frames[MAX_FRAMES];

	return intern_frames(stacks, frames, event->type->ops->stack(event, frames));
}

stack_id
stacks_intern_caller(struct stacks *stacks, const struct event *event)
{
	struct frame frames[2];
	size_t count = 0;

	if (event->blocked.io_wait > 0)
		frames[count++] = (struct frame){ .symbol = name_for(IOWAIT_FRAME) };
	if (event->blocked.caller)
		frames[count++] = (struct frame){ .symbol = event->blocked.caller };
	return intern_frames(stacks, frames, count);
}

void
stacks_clear(struct stacks *stacks)
{
	idmap_clear(&stacks->by_hash, NULL);
	g_clear_pointer(&stacks->frames, g_array_unref);
	g_clear_pointer(&stacks->ends, g_array_unref);
}
