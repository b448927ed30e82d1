#include "lib/analysis/timeline/fill.h"

#include "lib/analysis/timeline/builder.h"
#include "lib/analysis/timeline/frequency.h"

static void
add_cpu_rows(struct builder *builder)
{
	const struct query *query = builder->query;
	struct timeline *timeline = builder->timeline;

	timeline->cpus = g_new(struct cpu_row, query_cpu_count(query));
	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++) {
		/* A statemap's CPUs are its entities. */
		if (builder->entities || !query_shows_cpu(query, cpu))
			continue;

		const struct cpu_totals *totals = &query->totals.cpus[cpu];

		builder->row_of_cpu[cpu] = (uint16_t)(timeline->cpu_count + 1);
		timeline->cpus[timeline->cpu_count++] = (struct cpu_row){
			.cpu = (uint16_t)cpu,
			.knows_busy = query_knows_busy(query, cpu) && query->caps->has_idle,
			.busy = totals->time[CPU_BUSY],
			.known = totals->time[CPU_BUSY] + totals->time[CPU_IDLE],
			.interrupted = totals->time[CPU_INTERRUPTED],
			.switches = totals->switches,
		};
	}
}

static void
finish_lanes(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->cpu_count; i++) {
		lane_finish(&timeline->cpus[i].slices, &timeline->scale);
		lane_finish(&timeline->cpus[i].interrupts, &timeline->scale);
		lane_finish(&timeline->cpus[i].frequencies.lane, &timeline->scale);
		if (timeline->cpu_count >= MANY_CPUS)
			lane_accumulate_lane(&timeline->all_cpus, &timeline->scale,
					     &timeline->cpus[i].slices);
	}
	lane_finish(&timeline->all_cpus, &timeline->scale);
	for (size_t i = 0; i < timeline->row_count; i++) {
		lane_finish(&timeline->rows[i].running, &timeline->scale);
		lane_finish(&timeline->rows[i].kernel, &timeline->scale);
		lane_finish(&timeline->rows[i].stalls, &timeline->scale);
	}
	for (size_t i = 0; i < timeline->entity_count; i++)
		lane_finish(&timeline->entities[i].states, &timeline->scale);
	lane_finish(&timeline->queue, &timeline->scale);
	lane_finish(&timeline->gaps, &timeline->scale);
}

/* Marks births and deaths. They come from the threads, whichever events showed them. */
static void
mark_lives(const struct builder *builder)
{
	const struct sched *sched = builder->query->sched;
	const struct range window = builder->timeline->window;

	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread *thread = sched_thread(sched, i);
		struct thread_row *row = row_of(builder, thread);
		const struct mark fork = { thread->born, NULL, 1, MARK_FORK, CPU_NONE };
		const struct mark exit = { thread->death, NULL, 1, MARK_EXIT, CPU_NONE };

		if (!row || row->threads > 1)
			continue;
		if (!row->marks)
			row->marks = g_array_new(FALSE, FALSE, sizeof(struct mark));
		if (thread->forked && range_holds(window, thread->born))
			g_array_prepend_val(row->marks, fork);
		if (thread->died && thread->death >= window.begin && thread->death <= window.end)
			g_array_append_val(row->marks, exit);
	}
}

static void
accumulate_gaps(const struct builder *builder)
{
	const struct gaps *gaps = sched_gaps(builder->query->sched);

	for (size_t i = 0; i < gaps->count; i++) {
		const struct range seen = range_clip(gaps->ranges[i], builder->timeline->window);

		if (range_length(seen))
			accumulate(builder, &builder->timeline->gaps, COLOUR_UNKNOWN, seen);
	}
}

bool
fill_panel(struct panel *panel, const struct timeline_request *request, GError **err)
{
	g_autoptr(Annotations) annotations =
		annotations_new(panel->query, panel->timeline, request);
	struct builder builder = {
		.query = panel->query,
		.timeline = panel->timeline,
		.scale = panel->timeline->scale,
		.roles = panel->timeline->roles,
		.role_count = panel->timeline->role_count,
		.power = { panel->query, frequency_add, &builder, NULL },
		.annotations = annotations,
		.entities = panel->entities ? panel->entities->source : NULL,
	};

	add_cpu_rows(&builder);
	builder.sinks = row_sinks_new(&builder);
	column_sums_begin(&builder);
	close_up_begin(&builder);
	if (builder.entities)
		entities_start(builder.entities);

	const struct observer observer = builder_observer(&builder, request);
	const bool ran =
		query_replay(panel->query, &observer, err) && wait_reasons_finish(&builder, err);

	column_sums_finish(&builder);
	g_clear_pointer(&builder.waits, g_array_unref);
	g_clear_pointer(&builder.wait_pieces, g_array_unref);
	power_states_finish(&builder.power);
	power_states_clear(&builder.power);
	g_free(builder.sinks);
	lane_clear(&builder.nowhere);
	if (!ran)
		return false;
	annotations_finish(annotations);
	annotations_check(annotations, &panel->missing_name);
	if (builder.entities)
		entities_finish(builder.entities);
	mark_lives(&builder);
	accumulate_gaps(&builder);
	close_up_finish(&builder, panel->focus);
	finish_lanes(panel->timeline);
	return true;
}
