/* The latency plots in a report. Two traces' plots have the same axes and shades. */
#include "render/plot/plots.h"
#include "render/report/contents_parts.h"

static bool
add_plot(const struct reporting *reporting, size_t trace, struct plotting plotting,
	 enum plot_kind kind, const struct bins *bins, GError **err)
{
	struct block block = {
		.kind = BLOCK_PICTURE,
		.ending = picture_ending(reporting, trace,
					 kind == PLOT_HISTOGRAM ? "histogram" : "heatmap"),
	};
	const char *side = side_of(reporting, trace);
	g_autofree char *title = g_strconcat(
		kind == PLOT_HISTOGRAM ? "How long threads waited for a CPU" : "When they waited",
		side ? ": " : NULL, side, NULL);
	bool drawn = true;

	for (size_t size = 0; drawn && size < picture_sizes(reporting); size++) {
		plotting.style = style_of_size(size);
		plotting.style.title = title;
		block.svg[size] = plot_draw(&plotting, kind, bins, err);
		drawn = block.svg[size];
	}
	report_add(reporting->report, SECTION_LATENCY, block);
	return drawn;
}

static bool
add_pair(const struct reporting *reporting, struct analysis_run *const *runs, GError **err)
{
	struct plotting plots[MAX_REPORTED];

	for (size_t i = 0; i < MAX_REPORTED; i++) {
		const struct query *other = runs[!i]->query;
		const uint64_t ns = ticks_to_ns(range_length(query_window(other)), other->hz);

		plots[i] =
			(struct plotting){ runs[i],
					   .least_length = ticks_from_ns(ns, runs[i]->query->hz) };
	}

	/* Each one's buckets must cover the other's values, so the first is binned twice. */
	g_autoptr(Bins) alone = plot_bins(&plots[0], PLOT_HEAT_MAP, err);

	plots[1].other = alone;

	g_autoptr(Bins) after = alone ? plot_bins(&plots[1], PLOT_HEAT_MAP, err) : NULL;

	plots[0].other = after;

	g_autoptr(Bins) before = after ? plot_bins(&plots[0], PLOT_HEAT_MAP, err) : NULL;

	plots[1].other = before;
	return before && add_plot(reporting, 0, plots[0], PLOT_HISTOGRAM, before, err) &&
	       add_plot(reporting, 1, plots[1], PLOT_HISTOGRAM, after, err) &&
	       add_plot(reporting, 0, plots[0], PLOT_HEAT_MAP, before, err) &&
	       add_plot(reporting, 1, plots[1], PLOT_HEAT_MAP, after, err);
}

bool
report_plots(const struct reporting *reporting, struct analysis_run *const *runs, GError **err)
{
	const size_t trace = runs[0] ? 0 : 1;
	const struct plotting plotting = { .run = runs[trace] };

	if (!runs[trace])
		return true;
	if (runs[0] && runs[1])
		return add_pair(reporting, runs, err);

	g_autoptr(Bins) bins = plot_bins(&plotting, PLOT_HEAT_MAP, err);

	return bins && add_plot(reporting, trace, plotting, PLOT_HISTOGRAM, bins, err) &&
	       add_plot(reporting, trace, plotting, PLOT_HEAT_MAP, bins, err);
}
