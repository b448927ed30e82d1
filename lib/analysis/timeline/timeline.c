#include "lib/analysis/timeline/timeline.h"

static void
clear_thread_row(struct thread_row *row)
{
	lane_clear(&row->running);
	lane_clear(&row->kernel);
	lane_clear(&row->stalls);
	for (size_t depth = 0; depth < SECTION_DEPTHS; depth++)
		lane_clear(&row->sections[depth]);
	g_clear_pointer(&row->marks, g_array_unref);
}

void
timeline_free(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->cpu_count; i++) {
		lane_clear(&timeline->cpus[i].slices);
		lane_clear(&timeline->cpus[i].interrupts);
		lane_clear(&timeline->cpus[i].frequencies.lane);
	}
	for (size_t i = 0; i < timeline->row_count; i++)
		clear_thread_row(&timeline->rows[i]);
	for (size_t i = 0; i < timeline->entity_count; i++)
		lane_clear(&timeline->entities[i].states);
	for (size_t i = 0; i < timeline->mark_row_count; i++)
		g_clear_pointer(&timeline->mark_rows[i].marks, g_array_unref);
	for (size_t i = 0; i < timeline->counter_count; i++)
		g_free(timeline->counters[i].counts);
	lane_clear(&timeline->all_cpus);
	lane_clear(&timeline->queue);
	lane_clear(&timeline->gaps);
	g_clear_pointer(&timeline->wakeups, g_array_unref);
	g_free(timeline->cpus);
	g_free(timeline->rows);
	g_free(timeline->roles);
	if (timeline->focus)
		g_array_unref(timeline->focus->queues);
	g_free(timeline->focus);
	g_free(timeline->entities);
	g_free(timeline->states);
	g_free(timeline->mark_rows);
	g_free(timeline->counters);
	g_free(timeline);
}

bool
marks_add(GArray **marks, const struct scale *scale, struct mark mark)
{
	const place column = scale_place(scale, mark.time) >> PLACE_BITS;

	if (!*marks)
		*marks = g_array_new(FALSE, FALSE, sizeof(mark));
	for (size_t i = (*marks)->len; i-- > 0;) {
		struct mark *earlier = &g_array_index(*marks, struct mark, i);

		if (scale_place(scale, earlier->time) >> PLACE_BITS < column)
			break;
		if (earlier->kind == mark.kind) {
			earlier->count++;
			return false;
		}
	}
	mark.count = 1;
	g_array_append_val(*marks, mark);
	return true;
}
