#include "lib/write/plot_data.h"

#include <inttypes.h>

#include "lib/base/put.h"
#include "lib/base/wide.h"

struct point_writer {
	const struct bins *bins;
	ticks first;
	struct outfile *file;
	GString *text;
	GError **err;
	bool failed;
};

static void
append_points(void *self, const struct point *points, size_t count)
{
	struct point_writer *writer = self;
	const struct bins *bins = writer->bins;

	for (size_t i = 0; i < count && !writer->failed; i++) {
		const ticks time = MAX(points[i].time, writer->first) - writer->first;
		const uint64_t value = points[i].value;
		char *to = put_room(writer->text, 3 * PUT_NUMBER_ROOM);

		to = put_literal(put_unsigned(to, ticks_to_ns(time, bins->hz)), " ");
		if (bins->points->is_signed)
			to = put_signed(to, (int64_t)value);
		else
			to = put_unsigned(to, bins->points->are_durations
						      ? ticks_to_ns(value, bins->hz)
						      : value);
		put_done(writer->text, put_literal(to, "\n"));
		writer->failed = !outfile_drain(writer->file, writer->text, writer->err);
	}
}

bool
write_point_data(struct outfile *file, const struct bins *bins, ticks first, GError **err)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct point_writer writer = { bins, first, file, text, err, false };
	const char *unit = ticks_unit(bins->hz);

	if (bins->points->are_durations)
		g_string_printf(text, "# time_%s duration_%s\n", unit, unit);
	else
		g_string_printf(text, "# time_%s value\n", unit);
	return series_each(bins->points->series, append_points, &writer, err) && !writer.failed &&
	       outfile_write(file, text->str, text->len, err);
}

static void
append_bucket(GString *text, const struct bins *bins, size_t bucket, uint64_t count)
{
	g_string_append_printf(text, "%.0f %.0f %" PRIu64 "\n",
			       g_array_index(bins->edges, double, bucket),
			       g_array_index(bins->edges, double, bucket + 1), count);
}

bool
write_histogram_data(struct outfile *file, const struct bins *bins, ticks first G_GNUC_UNUSED,
		     GError **err)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "# from_%s below_%s count\n", ticks_unit(bins->hz),
			ticks_unit(bins->hz));
	for (size_t bucket = 0; bucket < bins_bucket_count(bins); bucket++)
		append_bucket(text, bins, bucket, bins->totals[bucket]);
	return outfile_write(file, text->str, text->len, err);
}

bool
write_heat_map_data(struct outfile *file, const struct bins *bins, ticks first, GError **err)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const char *unit = ticks_unit(bins->hz);

	g_string_printf(text, "# time_%s from_%s below_%s count\n", unit, unit, unit);
	for (size_t column = 0; column < bins->column_count; column++) {
		const ticks offset =
			multiply_divide(range_length(bins->time), column, bins->column_count);

		for (size_t bucket = 0; bucket < bins_bucket_count(bins); bucket++) {
			append_unsigned(text,
					ticks_to_ns(bins->time.begin - first + offset, bins->hz));
			append_bucket(g_string_append_c(text, ' '), bins, bucket,
				      bins->counts[column * bins_bucket_count(bins) + bucket]);
		}
	}
	return outfile_write(file, text->str, text->len, err);
}
