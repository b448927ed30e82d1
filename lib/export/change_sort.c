#include "lib/export/change_sort.h"

#include "lib/base/extsort.h"
#include "lib/base/pipeline.h"
#include "lib/base/put.h"
#include "lib/base/radix.h"
#include "lib/export/export.h"

/* One word holds most changes: the time since the last, the value, and the subject and kind. */
#define FIELD_BITS 21
#define FIELD_MASK ((UINT64_C(1) << FIELD_BITS) - 1)
#define KIND_BITS 3
/* Any other change follows this word, as it is. */
#define NOT_PACKED UINT64_MAX

union change_bits {
	struct change change;
	uint64_t value;
};

struct block {
	uint64_t first_ns;
	uint32_t size, count; /* in bytes, with this head; and in changes */
	uint64_t words[];
};

/* A worker's part of the changes. The first and last are arrays of struct timed. */
struct part {
	GString *changes, *block, *late;
	uint64_t first_ns; /* a change before this is late */
};

struct change_sort {
	struct observer_stages stages;
	struct extsort *blocks, *late;
	GString *filling;
	uint64_t first_ns, next_ns; /* of the batch in hand, and of the next */
	struct part of_worker[PIPELINE_MAX_WORKERS];
	moment_func *on_moment;
	void *self;
};

static inline size_t
count_of(const GString *changes)
{
	return changes->len / sizeof(struct timed);
}

void
change_sort_add(struct change_sort *sort, uint64_t ns, struct change change)
{
	struct timed *added = (void *)put_room(sort->filling, sizeof(*added));

	ns = MIN(ns, TICKS_MAX - 1);
	*added = (struct timed){ ns, (union change_bits){ change }.value };
	sort->filling->len += sizeof(*added);
	sort->next_ns = MAX(sort->next_ns, ns + 1);
}

/* During the pass */

static void
end_batch(void *self, unsigned worker)
{
	struct change_sort *sort = self;

	exchange_strings(&sort->filling, &sort->of_worker[worker].changes);
	sort->of_worker[worker].first_ns = sort->first_ns;
	sort->first_ns = sort->next_ns;
}

/* Moves the late changes to their own array, without a branch. */
static void
set_late_aside(const struct part *part)
{
	struct timed *const first = (void *)part->changes->str, *kept = first;
	struct timed *late = (void *)put_room(part->late, part->changes->len);
	const uint64_t first_ns = part->first_ns;

	for (size_t i = 0, count = count_of(part->changes); i < count; i++) {
		const struct timed change = first[i];

		*kept = *late = change;
		kept += change.time >= first_ns;
		late += change.time < first_ns;
	}
	put_done(part->changes, (char *)kept);
	put_done(part->late, (char *)late);
}

static void
pack(GString *packed, const struct timed *changes, size_t count)
{
	struct block *block =
		(void *)put_room(packed, sizeof(*block) + 3 * sizeof(uint64_t) * count);
	uint64_t *to = block->words, ns = changes[0].time;

	for (const struct timed *next = changes; next < changes + count; ns = next++->time) {
		const struct change change = (union change_bits){ .value = next->value }.change;
		const uint64_t what = (uint64_t)change.subject << KIND_BITS | change.kind;

		if (G_LIKELY(((next->time - ns) | what | change.value) <= FIELD_MASK)) {
			*to++ = ((next->time - ns) << FIELD_BITS | change.value) << FIELD_BITS |
				what;
		} else {
			*to = NOT_PACKED;
			to = put_bytes(to + 1, next, sizeof(*next));
		}
	}
	put_done(packed, (char *)to);
	*block = (struct block){ changes[0].time, (uint32_t)packed->len, (uint32_t)count };
}

static void
pack_batch(void *self, unsigned worker)
{
	const struct part *part = &((const struct change_sort *)self)->of_worker[worker];

	set_late_aside(part);
	if (!part->changes->len)
		return;
	radix_sort((void *)part->changes->str, count_of(part->changes));
	pack(part->block, (void *)part->changes->str, count_of(part->changes));
}

static void
empty_part(const struct part *part)
{
	part->changes->len = part->block->len = part->late->len = 0;
}

static void
store_batch(void *self, unsigned worker)
{
	const struct change_sort *sort = self;
	const struct part *part = &sort->of_worker[worker];

	if (part->block->len)
		extsort_add(sort->blocks, part->block->str, part->block->len);
	for (size_t at = 0; at < part->late->len; at += sizeof(struct timed))
		extsort_add(sort->late, part->late->str + at, sizeof(struct timed));
	empty_part(part);
}

/* After the pass */

static bool
check(const struct change_sort *sort, GError **err)
{
	return extsort_check(sort->blocks, err) && extsort_check(sort->late, err);
}

bool
change_sort_finish(struct change_sort *sort, GError **err)
{
	end_batch(sort, 0);
	pack_batch(sort, 0);
	store_batch(sort, 0);
	extsort_rewind(sort->blocks);
	extsort_rewind(sort->late);
	return check(sort, err);
}

/* Takes the next block, and the late changes from before the one after it. */
static bool
fetch(void *self, unsigned worker)
{
	const struct change_sort *sort = self;
	const struct part *part = &sort->of_worker[worker];
	const struct block *block = extsort_peek(sort->blocks);
	const struct timed *late;

	empty_part(part);
	if (block) {
		append_bytes(part->block, block, block->size);
		extsort_advance(sort->blocks);
		block = extsort_peek(sort->blocks);
	}
	while ((late = extsort_peek(sort->late)) && (!block || late->time < block->first_ns)) {
		append_bytes(part->late, late, sizeof(*late));
		extsort_advance(sort->late);
	}
	return block;
}

static inline struct timed_change
timed_change_of(const struct timed *stored)
{
	return (struct timed_change){ stored->time,
				      (union change_bits){ .value = stored->value }.change };
}

/* Returns the word after the change. `change` comes with the time of the one before. */
static inline const uint64_t *
unpack(const uint64_t *word, struct timed_change *change)
{
	if (G_UNLIKELY(*word == NOT_PACKED)) {
		*change = timed_change_of(&(struct timed){ word[1], word[2] });
		return word + 3;
	}
	change->ns += *word >> 2 * FIELD_BITS;
	change->change =
		(struct change){ *word % (1U << KIND_BITS), (*word & FIELD_MASK) >> KIND_BITS,
				 *word >> FIELD_BITS & FIELD_MASK };
	return word + 1;
}

/* Leaves an array of struct timed_change. Of one time, a block's changes came before late ones. */
static bool
merge_part(void *self, unsigned worker)
{
	const struct part *part = &((const struct change_sort *)self)->of_worker[worker];
	const struct block *block =
		part->block->len ? (const void *)part->block->str : &(const struct block){ 0 };
	const struct timed *late = (const void *)part->late->str;
	const struct timed *const late_end = late + count_of(part->late);
	struct timed_change *to = (void *)put_room(
		part->changes, (block->count + count_of(part->late)) * sizeof(*to));
	struct timed_change change = { .ns = block->first_ns };
	const uint64_t *word = block->words;

	for (uint32_t left = block->count; left; left--) {
		word = unpack(word, &change);
		for (; late < late_end && late->time < change.ns; late++)
			*to++ = timed_change_of(late);
		*to++ = change;
	}
	for (; late < late_end; late++)
		*to++ = timed_change_of(late);
	put_done(part->changes, (char *)to);
	return true;
}

static bool
play_part(void *self, unsigned worker)
{
	const struct change_sort *sort = self;
	const GString *changes = sort->of_worker[worker].changes;
	const struct timed_change *next = (const void *)changes->str;
	const struct timed_change *const end = next + changes->len / sizeof(*next);

	while (next < end) {
		struct moment moment = { next->ns, next, 0 };

		for (; next < end && next->ns == moment.ns; next++)
			moment.count++;
		sort->on_moment(sort->self, &moment);
	}
	return true;
}

bool
change_sort_play(struct change_sort *sort, moment_func *on_moment, void *self, GError **err)
{
	static const struct pipeline_stage stages[] = { { true, fetch },
							{ false, merge_part },
							{ true, play_part } };

	sort->on_moment = on_moment;
	sort->self = self;
	pipeline_run(stages, G_N_ELEMENTS(stages), sort);
	return check(sort, err);
}

/* The sort itself */

static size_t
size_of_block(const void *block)
{
	return ((const struct block *)block)->size;
}

static void
drop_sorts(struct change_sort *sort)
{
	g_clear_pointer(&sort->blocks, extsort_free);
	g_clear_pointer(&sort->late, extsort_free);
}

void
change_sort_start(struct change_sort *sort)
{
	drop_sorts(sort);
	sort->blocks = extsort_new(sizeof(struct block), size_of_block);
	sort->late = extsort_new(sizeof(struct timed), NULL);
	sort->filling->len = sort->first_ns = sort->next_ns = 0;
}

struct change_sort *
change_sort_new(void)
{
	struct change_sort *sort = g_new0(struct change_sort, 1);

	sort->stages = (struct observer_stages){ sort, end_batch, pack_batch, store_batch };
	sort->filling = g_string_new(NULL);
	for (size_t worker = 0; worker < PIPELINE_MAX_WORKERS; worker++)
		sort->of_worker[worker] = (struct part){ g_string_new(NULL), g_string_new(NULL),
							 g_string_new(NULL), 0 };
	return sort;
}

void
change_sort_free(struct change_sort *sort)
{
	drop_sorts(sort);
	g_string_free(sort->filling, TRUE);
	for (size_t worker = 0; worker < PIPELINE_MAX_WORKERS; worker++) {
		g_string_free(sort->of_worker[worker].changes, TRUE);
		g_string_free(sort->of_worker[worker].block, TRUE);
		g_string_free(sort->of_worker[worker].late, TRUE);
	}
	g_free(sort);
}

const struct observer_stages *
change_sort_stages(const struct change_sort *sort)
{
	return &sort->stages;
}
