#include "lib/sched/gaps.h"

/* Past this, gaps are joined: more becomes unknown, but nothing wrong, and memory is bounded. */
#define MAX_GAPS (1024 * 1024)

void
gaps_add(struct gaps *gaps, struct range gap)
{
	while (gaps->count &&
	       (gaps->ranges[gaps->count - 1].end >= gap.begin || gaps->count == MAX_GAPS)) {
		gaps->count--;
		gap.begin = MIN(gap.begin, gaps->ranges[gaps->count].begin);
	}
	if (gaps->count == gaps->capacity) {
		gaps->capacity = MAX(2 * gaps->capacity, 16);
		gaps->ranges = g_renew(struct range, gaps->ranges, gaps->capacity);
	}
	gaps->ranges[gaps->count++] = gap;
}

void
gaps_merge(struct gaps *gaps, const struct gaps *from)
{
	struct gaps own = *gaps;

	*gaps = (struct gaps){ 0 };
	for (size_t i = 0, j = 0; i < own.count || j < from->count;)
		gaps_add(gaps, j == from->count || (i < own.count &&
						    own.ranges[i].end < from->ranges[j].end)
				       ? own.ranges[i++]
				       : from->ranges[j++]);
	gaps_clear(&own);
}

size_t
gaps_ended_by(const struct gaps *gaps, ticks time)
{
	size_t low = 0, high = gaps->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (gaps->ranges[middle].end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

G_GNUC_NO_INLINE bool
gaps_overlap(const struct gaps *gaps, struct range range)
{
	const size_t next = gaps_ended_by(gaps, range.begin);

	return next < gaps->count && gaps->ranges[next].begin < range.end;
}

void
gaps_clear(struct gaps *gaps)
{
	g_free(gaps->ranges);
	*gaps = (struct gaps){ 0 };
}
