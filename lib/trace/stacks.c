#include "lib/trace/stacks.h"

/* These take 30 MB. The last part is kept for the kernel's frames, which tell a sleep's cause. */
#define MAX_DISTINCT_FRAMES (384 * 1024)
#define MAX_NODES (1536 * 1024)
#define KEPT_FOR_KERNEL (32 * 1024)

#define IS_KERNEL_PART (UINT32_C(1) << 31)

#define RECENT_HASH_BITS 14

/* Two stacks are taken to be equal if all 64 bits of their hashes are. */
struct recent_hash {
	uint64_t hash;
	stack_id stack;
};

struct node {
	uint32_t inner; /* a frame's number, or IS_KERNEL_PART and a stack of kernel frames */
	stack_id caller;
};

size_t
stacks_frames(const struct stacks *stacks, stack_id id, struct frame frames[MAX_FRAMES])
{
	stack_id user = 0;
	size_t count = 0;

	while (id) {
		const struct node *node = numbering_key(&stacks->nodes, id, sizeof(*node));

		if (node->inner & IS_KERNEL_PART) {
			user = node->caller;
			id = node->inner & ~IS_KERNEL_PART;
			continue;
		}
		frames[count++] = *stacks_frame(stacks, node->inner);
		id = node->caller;
		if (!id) {
			id = user;
			user = 0;
		}
	}
	return count;
}

static inline stack_id
intern_node(struct stacks *stacks, struct node node, uint32_t spare)
{
	const stack_id id =
		node.inner ? numbering_get(&stacks->nodes, &node, sizeof(node), MAX_NODES - spare)
			   : 0;

	stacks->overflowed |= !id;
	return id;
}

static inline stack_id
intern_part(struct stacks *stacks, const struct frame *frames, size_t count, uint32_t spare)
{
	stack_id id = 0;

	while (count--) {
		const uint32_t frame = numbering_get(&stacks->frames, &frames[count],
						     sizeof(*frames), MAX_DISTINCT_FRAMES - spare);

		if (!(id = intern_node(stacks, (struct node){ frame, id }, spare)))
			break;
	}
	return id;
}

stack_id
stacks_intern(struct stacks *stacks, const struct frame *frames, size_t count)
{
	const size_t split = kernel_frame_count(frames, count);
	const stack_id kernel = intern_part(stacks, frames, split, 0);
	const stack_id user = intern_part(stacks, frames + split, count - split, KEPT_FOR_KERNEL);

	if (!kernel || !user)
		return kernel | user;

	const stack_id whole = intern_node(stacks, (struct node){ IS_KERNEL_PART | kernel, user },
					   KEPT_FOR_KERNEL);

	return whole ? whole : kernel;
}

stack_id
stacks_intern_event(struct stacks *stacks, const struct event *event)
{
	const struct event_ops *ops = event->type->ops;
	const uint64_t hash = ops->stack_hash ? ops->stack_hash(event) : 0;
	struct frame frames[MAX_FRAMES];

	if (G_UNLIKELY(!stacks->recent))
		stacks->recent = g_new0(struct recent_hash, 1 << RECENT_HASH_BITS);

	struct recent_hash *recent = &stacks->recent[hash >> (64 - RECENT_HASH_BITS)];

	if (!hash || recent->hash != hash)
		*recent = (struct recent_hash){ hash, stacks_intern(stacks, frames,
								    ops->stack(event, frames)) };
	return recent->stack;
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
	return stacks_intern(stacks, frames, count);
}

void
stacks_clear(struct stacks *stacks)
{
	numbering_clear(&stacks->frames);
	numbering_clear(&stacks->nodes);
	g_clear_pointer(&stacks->recent, g_free);
}
