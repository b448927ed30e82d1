#include "render/timeline/detail.h"

#include <math.h>

#include "render/timeline/grid.h"

/* A step of an outline and a tooltip take roughly this many bytes of SVG. */
#define STEP_BYTES 14
#define TOOLTIP_BYTES 200
#define TOOLTIP_PART 0.35
/* The rows under the CPUs may take this part of the steps. */
#define OTHER_PART 0.4
#define LEAST_TOOLTIP_WIDTH 3
/* A share that changes by less than this makes no step in an outline. */
#define LEAST_STEP 0.004

static void
list_coarse_lanes(GPtrArray *lanes, struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->cpu_count; i++) {
		g_ptr_array_add(lanes, &timeline->cpus[i].slices);
		g_ptr_array_add(lanes, &timeline->cpus[i].interrupts);
		g_ptr_array_add(lanes, &timeline->cpus[i].frequencies.lane);
	}
	for (size_t i = 0; i < timeline->entity_count; i++)
		g_ptr_array_add(lanes, &timeline->entities[i].states);
}

static void
list_other_lanes(GPtrArray *lanes, struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->row_count; i++) {
		g_ptr_array_add(lanes, &timeline->rows[i].running);
		g_ptr_array_add(lanes, &timeline->rows[i].kernel);
		g_ptr_array_add(lanes, &timeline->rows[i].stalls);
		for (size_t depth = 0; depth < SECTION_DEPTHS; depth++)
			g_ptr_array_add(lanes, &timeline->rows[i].sections[depth]);
	}
	g_ptr_array_add(lanes, &timeline->all_cpus);
	g_ptr_array_add(lanes, &timeline->queue);
	g_ptr_array_add(lanes, &timeline->gaps);
}

static size_t
count_steps(const struct lane *lane, unsigned columns, unsigned merge)
{
	struct grid grid;
	size_t steps = 0;

	if (lane_is_empty(lane))
		return 0;
	grid_init(&grid, lane, columns, merge);
	for (unsigned colour_index = 0; colour_index < grid.colours; colour_index++) {
		const double *shares = grid.shares[colour_index];

		for (size_t cell = 0; shares && cell < grid.cells; cell++)
			steps += shares[cell] > LEAST_STEP &&
				 (!cell || fabs(shares[cell] - shares[cell - 1]) > LEAST_STEP);
	}
	for (size_t i = 0; i < lane_piece_count(lane); i++)
		steps += grid_keeps(&grid, lane_piece(lane, i));
	grid_clear(&grid);
	return steps;
}

/* Chooses how many columns form a cell, and subtracts the steps that this needs from `*budget`. */
static unsigned
merge_for(const GPtrArray *lanes, unsigned columns, double plot_width, size_t *budget)
{
	const unsigned per_pixel = (unsigned)ceil(columns / plot_width);

	for (unsigned merge = per_pixel;; merge += per_pixel * (1 + merge / per_pixel / 3)) {
		size_t steps = 0;

		for (size_t i = 0; i < lanes->len && steps <= *budget; i++)
			steps += count_steps(lanes->pdata[i], columns, merge);
		if (steps <= *budget || merge >= columns) {
			*budget -= MIN(steps, *budget);
			return merge;
		}
	}
}

static double
tooltip_width_for(const GPtrArray *lanes, unsigned columns, double plot_width, size_t most)
{
	size_t width = (size_t)plot_width, wider = 0;
	g_autofree size_t *of_width = g_new0(size_t, width + 1);

	for (size_t i = 0; i < lanes->len; i++) {
		for (size_t j = 0; j < lane_piece_count(lanes->pdata[i]); j++) {
			const struct piece *piece = lane_piece(lanes->pdata[i], j);
			const double pixels =
				(double)(piece->to - piece->from) / COLUMN * plot_width / columns;

			of_width[MIN((size_t)(pixels + 0.1), width)]++;
		}
	}
	for (; width >= LEAST_TOOLTIP_WIDTH && (wider += of_width[width]) <= most; width--)
		continue;
	return (double)width + 1;
}

struct detail
detail_for(const GPtrArray *timelines, double plot_width, size_t bytes)
{
	const unsigned columns = ((const struct timeline *)timelines->pdata[0])->scale.columns;
	const double steps = (double)bytes * (1 - TOOLTIP_PART) / STEP_BYTES;
	g_autoptr(GPtrArray) lanes = g_ptr_array_new();
	g_autoptr(GPtrArray) coarse_lanes = g_ptr_array_new();
	size_t budget = (size_t)(steps * OTHER_PART);
	struct detail detail;

	for (size_t i = 0; i < timelines->len; i++) {
		list_coarse_lanes(coarse_lanes, timelines->pdata[i]);
		list_other_lanes(lanes, timelines->pdata[i]);
	}
	detail.merge = merge_for(lanes, columns, plot_width, &budget);
	budget += (size_t)(steps * (1 - OTHER_PART));
	detail.coarse_merge = merge_for(coarse_lanes, columns, plot_width, &budget);
	g_ptr_array_extend(lanes, coarse_lanes, NULL, NULL);
	detail.tooltip_width = tooltip_width_for(
		lanes, columns, plot_width, (size_t)((double)bytes * TOOLTIP_PART / TOOLTIP_BYTES));
	return detail;
}
