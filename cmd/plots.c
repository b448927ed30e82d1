#include "cmd/plots.h"

#include "lib/base/outfile.h"
#include "lib/base/put.h"

struct data_file {
	const struct points *points;
	uint64_t hz;
	ticks first;
	struct outfile *file;
	GString *text;
	GError *error;
};

static void
append_points(void *self, const struct point *points, size_t count)
{
	struct data_file *data = self;

	for (size_t i = 0; i < count && !data->error; i++) {
		const uint64_t value = points[i].value;
		char *to = put_room(data->text, 3 * PUT_NUMBER_ROOM);

		to = put_literal(
			put_unsigned(to, ticks_to_ns(MAX(points[i].time, data->first) - data->first,
						     data->hz)),
			" ");
		if (data->points->is_signed)
			to = put_signed(to, (int64_t)value);
		else
			to = put_unsigned(to, data->points->are_durations
						      ? ticks_to_ns(value, data->hz)
						      : value);
		put_done(data->text, put_literal(to, "\n"));
		outfile_drain(data->file, data->text, &data->error);
	}
}

static bool
save_points(const struct query *query, const struct points *points, const char *path, GError **err)
{
	g_autoptr(Outfile) file = outfile_open(path, err);
	g_autoptr(GString) text = g_string_new(NULL);
	const char *unit = ticks_unit(query_hz(query));
	struct data_file data = { points, query_hz(query), query_extent(query).begin, file, text,
				  NULL };

	g_string_printf(text, "# time_%s %s%s\n", unit,
			points->are_durations ? "duration_" : "value",
			points->are_durations ? unit : "");
	if (!file || !series_each(points->series, append_points, &data, err))
		return false;
	if (data.error) {
		g_propagate_error(err, data.error);
		return false;
	}
	return outfile_write(file, text->str, text->len, err) && outfile_commit(file, err);
}

bool
save_plots(const struct invocation *run, const struct question *question G_GNUC_UNUSED,
	   const struct points *points, const char *basename, GError **err)
{
	g_autofree char *path = g_strconcat(basename, ".data", NULL);

	return save_points(cli_query(run, 0), points, path, err);
}
