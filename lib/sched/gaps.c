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

G_GNUC_NO_INLINE bool
gaps_overlap(const struct gaps *gaps, struct range range)
{
	size_t low = 0, high = gaps->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (gaps->ranges[middle].end <= range.begin)
			low = middle + 1;
		else
			high = middle;
	}
	return low < gaps->count && gaps->ranges[low].begin < range.end;
}

void
gaps_clear(struct gaps *gaps)
{
	g_free(gaps->ranges);
	*gaps = (struct gaps){ 0 };
}
