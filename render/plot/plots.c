#include "render/plot/plots.h"

#include "lib/base/put.h"
#include "lib/write/plot_data.h"
#include "render/plot.h"

#define HEAT_MAP_COLUMNS 100

static struct plot_time
time_of(const struct plotting *plotting, const struct bins *bins)
{
	return (struct plot_time){ bins->time.begin - query_extent(plotting->run->query).begin,
				   range_length(bins->time), bins->hz };
}

static struct plot_buckets
buckets_of(const struct bins *bins)
{
	return (struct plot_buckets){ &g_array_index(bins->edges, double, 0),
				      bins_bucket_count(bins) };
}

static GString *
draw_values(const struct plotting *plotting, const struct bins *bins, struct plot_captions words,
	    GError **err)
{
	g_autofree struct value_column *columns = g_new(struct value_column, bins->column_count);
	const struct value_plot plot = { words, time_of(plotting, bins), columns,
					 bins->column_count, !bins->points->are_durations };

	for (size_t i = 0; i < bins->column_count; i++) {
		const struct column_of_values *values = &bins->columns[i];

		columns[i] = (struct value_column){ values->count, values->min,
						    values->sum / (double)MAX(values->count, 1),
						    values->max, values->last };
	}
	return value_plot_draw(&plot, &plotting->style, err);
}

static GString *
draw_histogram(const struct plotting *plotting, const struct bins *bins, struct plot_captions words,
	       GError **err)
{
	const struct notable_value *notable = bins->points->notable;
	struct landmark landmarks[MAX_NOTABLE_VALUES];
	struct histogram_plot plot = { words,
				       buckets_of(bins),
				       bins->totals,
				       landmarks,
				       0,
				       plotting->other ? plotting->other->totals : NULL };

	for (; plot.landmark_count < MAX_NOTABLE_VALUES && notable->name; notable++)
		landmarks[plot.landmark_count++] =
			(struct landmark){ notable->name,
					   (double)ticks_to_ns(notable->value, bins->hz) };
	return histogram_draw(&plot, &plotting->style, err);
}

static GString *
draw_heat_map(const struct plotting *plotting, const struct bins *bins, struct plot_captions words,
	      GError **err)
{
	const struct heat_map map = { words,
				      time_of(plotting, bins),
				      buckets_of(bins),
				      bins->column_count,
				      bins->counts,
				      plotting->other ? plotting->other->counts : NULL };

	return heat_map_draw(&map, &plotting->style, err);
}

static const struct {
	const char *suffix;
	GString *(*draw)(const struct plotting *, const struct bins *, struct plot_captions,
			 GError **);
	bool (*write_data)(struct outfile *, const struct bins *, ticks first, GError **);
} kinds[PLOT_KINDS] = {
	[PLOT_VALUES] = { "", draw_values, write_point_data },
	[PLOT_HISTOGRAM] = { "-histogram", draw_histogram, write_histogram_data },
	[PLOT_HEAT_MAP] = { "-heatmap", draw_heat_map, write_heat_map_data },
};

struct bins *
plot_bins(const struct plotting *plotting, enum plot_kind kind, GError **err)
{
	struct range time = query_window(plotting->run->query);

	time.end = MAX(time.end, time.begin + plotting->least_length);
	return bins_new(&plotting->run->points, time, plotting->run->query->hz,
			kind == PLOT_VALUES ? plot_width(&plotting->style) : HEAT_MAP_COLUMNS,
			plotting->other, err);
}

GString *
plot_draw(const struct plotting *plotting, enum plot_kind kind, const struct bins *bins,
	  GError **err)
{
	const struct analysis_run *run = plotting->run;
	const struct plot_names *names = &run->analysis->plots;
	const enum plot_unit of_durations = bins->hz ? PLOT_NANOSECONDS : PLOT_CYCLES;
	const enum plot_unit unit = run->points.are_durations ? of_durations : PLOT_NUMBERS;
	const char *subject = names->title ? names->title : run->options.operands[0];
	g_autofree char *title = g_strconcat(run->query->name, ": ", subject, NULL);
	g_autoptr(GString) facts = g_string_new(NULL);

	append_counted(facts, series_count(run->points.series), names->one, names->many);
	append_duration(g_string_append(facts, " in "), range_length(query_window(run->query)),
			bins->hz);
	return kinds[kind].draw(
		plotting, bins,
		(struct plot_captions){ title, facts->str, names->value, names->many, unit }, err);
}

static bool
write_plot(const struct plotting *plotting, enum plot_kind kind, const char *basename,
	   struct outfile_set *outputs, GError **err)
{
	g_autofree char *svg_path = g_strconcat(basename, kinds[kind].suffix, ".svg", NULL);
	g_autofree char *data_path = g_strconcat(basename, kinds[kind].suffix, ".data", NULL);
	g_autoptr(Bins) bins = plot_bins(plotting, kind, err);
	g_autoptr(GString) svg = bins ? plot_draw(plotting, kind, bins, err) : NULL;
	struct outfile *data = svg && outfile_set_add(outputs, svg_path, svg, err)
				       ? outfile_set_open(outputs, data_path, err)
				       : NULL;

	return data &&
	       kinds[kind].write_data(data, bins, query_extent(plotting->run->query).begin, err);
}

bool
plots_write(const struct plotting *plotting, const char *basename, struct outfile_set *outputs,
	    GError **err)
{
	for (enum plot_kind kind = 0; kind < PLOT_KINDS; kind++)
		if (plotting->run->analysis->plots.kinds & 1U << kind &&
		    !write_plot(plotting, kind, basename, outputs, err))
			return false;
	return true;
}
