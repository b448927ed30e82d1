/*
 * Spans that lie within one column are only summed, and the sums go to the lanes when the column
 * is left. Types and threads cannot be predicted, so every span adds to a row and to a CPU, and
 * what nobody draws goes to sums that nobody reads.
 */
#include <string.h>

#include "lib/analysis/timeline/builder.h"

/* A CPU's row has only the colours before this. */
#define COLOUR_NOT_DRAWN (COLOUR_HARDIRQ + 1)

struct row_sums {
	ticks of_type[SPAN_TYPES][2]; /* by whether the thread is selected */
};

struct cpu_sums {
	ticks of_colour[COLOUR_NOT_DRAWN + 1];
};

struct column_sums {
	struct lane_column column;
	bool any;
	struct row_sums *rows;			       /* by role.row */
	struct cpu_sums *cpus;			       /* by row_of_cpu */
	uint8_t colours[SPAN_TYPES][COLOUR_OTHER + 1]; /* on a CPU's row, by the thread's own */
};

void
column_sums_begin(struct builder *builder)
{
	struct column_sums *sums = builder->sums = g_new0(struct column_sums, 1);

	sums->rows = g_new0(struct row_sums, builder->timeline->row_count + 1);
	sums->cpus = g_new0(struct cpu_sums, builder->timeline->cpu_count + 1);
	for (unsigned type = 0; type < SPAN_TYPES; type++)
		for (unsigned own = 0; own <= COLOUR_OTHER; own++)
			sums->colours[type][own] =
				(uint8_t)(type == SPAN_RUN || type == SPAN_BUSY ? own
					  : (TYPES_OF_INTERRUPTS | TYPE(SPAN_NO_DATA)) & TYPE(type)
						  ? colour_on_cpu_row(type)
						  : COLOUR_NOT_DRAWN);
}

G_GNUC_NO_INLINE const struct raw_span *
column_sums_add(const struct builder *builder, const struct raw_span *span,
		const struct raw_span *end)
{
	struct column_sums *const sums = builder->sums;
	struct row_sums *const rows = sums->rows;
	struct cpu_sums *const cpus = sums->cpus;
	const struct range range = sums->column.range;
	const struct raw_span *const first = span;

	for (; span < end; span++) {
		const size_t type = span->type;

		if (G_UNLIKELY(type == SPAN_EVENT) ||
		    G_UNLIKELY(span->flags & (SPAN_THROTTLED | SPAN_NESTED)) ||
		    !lies_within(span->whole, range))
			break;

		const ticks length = span->whole.end - span->whole.begin;
		const struct role role = role_at(builder, span->thread);
		struct cpu_sums *cpu = &cpus[builder->row_of_cpu[MIN(span->cpu, MAX_CPUS)]];

		rows[role.row].of_type[type][role.selected] += length;
		cpu->of_colour[sums->colours[type][role.colour_index]] += length;
	}
	sums->any |= span > first;
	return span;
}

static void
add_to_lane(const struct builder *builder, struct lane *lane, enum colour_index colour_index,
	    ticks sum)
{
	if (sum)
		lane_add_share(lane, &builder->scale, colour_index, builder->sums->column.index,
			       scale_length(&builder->scale, sum));
}

static void
flush(const struct builder *builder)
{
	struct timeline *timeline = builder->timeline;
	struct column_sums *sums = builder->sums;

	if (!sums->any)
		return;
	for (size_t i = 0; i <= timeline->row_count; i++) {
		const struct row_sums *row = &sums->rows[i];

		for (size_t type = 0; i && type < SPAN_TYPES; type++) {
			const struct sink *sink = &builder->sinks[i].of_type[type];

			add_to_lane(builder, sink->lane, sink->colour_index,
				    row->of_type[type][false] + row->of_type[type][true]);
		}
		add_to_lane(builder, &timeline->queue, COLOUR_RUNNABLE,
			    row->of_type[STATE_RUNNABLE][true]);
	}
	for (size_t i = 0; i < timeline->cpu_count; i++)
		for (unsigned colour_index = 0; colour_index < COLOUR_NOT_DRAWN; colour_index++)
			add_to_lane(builder, cpu_row_lane(&timeline->cpus[i], colour_index),
				    colour_index, sums->cpus[i + 1].of_colour[colour_index]);
	memset(sums->rows, 0, (timeline->row_count + 1) * sizeof(*sums->rows));
	memset(sums->cpus, 0, (timeline->cpu_count + 1) * sizeof(*sums->cpus));
	sums->any = false;
}

void
column_sums_advance(struct builder *builder, struct range window, ticks time)
{
	struct lane_column *column = &builder->sums->column;

	if (time < column->range.end || !range_holds(window, time))
		return;
	flush(builder);
	*column = scale_column(&builder->scale, time);
	column->range = range_clip(column->range, window);
}

void
column_sums_finish(struct builder *builder)
{
	flush(builder);
	g_free(builder->sums->rows);
	g_free(builder->sums->cpus);
	g_clear_pointer(&builder->sums, g_free);
}
