#include "lib/base/merge.h"

void
merge_init(struct merge *merge, size_t sources)
{
	for (merge->leaves = 1; merge->leaves < sources;)
		merge->leaves *= 2;
	merge->nodes = g_new(struct merge_node, 2 * merge->leaves);
	for (size_t node = 2 * merge->leaves - 1; node > 0; node--)
		merge->nodes[node] =
			node >= merge->leaves
				? (struct merge_node){ MERGE_DONE, node - merge->leaves }
				: merge->nodes[2 * node];
	merge->root = merge->nodes[1];
}

void
merge_clear(struct merge *merge)
{
	g_free(merge->nodes);
	*merge = (struct merge){ 0 };
}
