#include "lib/base/merge.h"

void
merge_init(struct merge *merge, size_t sources)
{
	for (merge->leaves = 1; merge->leaves < sources;)
		merge->leaves *= 2;
	merge->times = g_new(ticks, 2 * merge->leaves);
	merge->sources = g_new(uint32_t, 2 * merge->leaves);
	for (size_t node = 2 * merge->leaves - 1; node > 0; node--) {
		merge->times[node] = MERGE_DONE;
		merge->sources[node] = node >= merge->leaves ? (uint32_t)(node - merge->leaves)
							     : merge->sources[2 * node];
	}
}

void
merge_clear(struct merge *merge)
{
	g_free(merge->times);
	g_free(merge->sources);
	*merge = (struct merge){ 0 };
}
