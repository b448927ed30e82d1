#include "lib/export/excerpt/cut.h"

#include "lib/export/excerpt/excerpt.h"
#include "lib/query/pass.h"

struct cutting {
	struct query *query;
	struct excerpt *excerpt;
	struct observer observer;
};

static void
start(void *self)
{
	const struct cutting *cutting = self;

	pass_start(cutting->query, &cutting->observer);
	excerpt_start(cutting->excerpt);
}

static bool
take(void *self, struct batch *batch, const struct extent *extent G_GNUC_UNUSED,
     unsigned lane G_GNUC_UNUSED)
{
	const struct cutting *cutting = self;

	for (size_t i = 0; i < batch->count; i++)
		excerpt_take(cutting->excerpt, &batch->events[i],
			     batch_wants(batch, batch->events[i].kind));
	return true;
}

bool
query_cut(struct query *query, void (*write)(void *self, const struct event *), void *self,
	  GError **err)
{
	const struct excerpt_plan plan = { query_extent(query), query->has_events,
					   query->threads_picked, write, self };
	struct cutting cutting = { .query = query };

	cutting.excerpt = excerpt_new(query->sched, &plan, &cutting.observer);

	const struct scan scan = {
		.wants = { sched_kinds(&cutting.observer), 0 },
		.self = &cutting,
		.start = start,
		.take = take,
	};
	const bool scanned = trace_scan(query->trace, &scan, err);

	if (scanned) {
		excerpt_end(cutting.excerpt);
		sched_finish(query->sched, query->extent.last, query->slots_used, query->kinds);
	} else {
		g_prefix_error(err, "%s: ", query->path);
	}
	excerpt_free(cutting.excerpt);
	return scanned;
}
