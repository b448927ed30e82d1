/* The flame graph in a report. It leaves out waits for a CPU, which have sections of their own. */
#include "render/flame.h"
#include "render/report/contents_parts.h"

static const size_t flame_bytes[PICTURE_SIZES] = { 120000, 50000 };

bool
report_begin_flame(struct reporting *reporting, size_t index, GError **err)
{
	struct reported_trace *trace = &reporting->traces[index];
	const struct profile_request request = { TYPES_ASLEEP, .for_picture = true,
						 .only_with_stacks = true };

	trace->profile = profile_begin(trace->query, &reporting->request->options, request, err);
	if (trace->profile)
		g_ptr_array_add(trace->runs, trace->profile);
	return trace->profile;
}

bool
report_flame(const struct reporting *reporting, GError **err)
{
	struct analysis_run *profiles[MAX_REPORTED];

	for (size_t i = 0; i < reporting->count; i++) {
		const struct query *query = reporting->traces[i].query;

		profiles[i] = reporting->traces[i].profile;

		/* Its notes are those of the table of causes. */
		g_autoptr(Table) notes = stacks_count(sched_stacks(query->sched))
						 ? analysis_finish(profiles[i], NULL)
						 : NULL;

		if (!notes || !profile_entries(profiles[i])->len ||
		    !query->hz != !profiles[0]->query->hz)
			return true;
	}

	g_autoptr(FlameTree) tree = flame_tree_new(profiles, reporting->count);
	struct block block = { BLOCK_PICTURE, .ending = g_strdup("-flame.svg") };
	bool drawn = true;

	for (size_t size = 0; drawn && size < picture_sizes(reporting); size++) {
		struct style style = style_of_size(size);

		style.title = "Where threads slept";
		style.max_bytes = reporting->report->is_page ? flame_bytes[size] : 0;
		drawn = (block.svg[size] = flame_draw(tree, &style, NULL, err));
	}
	report_add(reporting->report, SECTION_CAUSES, block);
	return drawn;
}
