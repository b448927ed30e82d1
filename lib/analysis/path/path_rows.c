#include "lib/analysis/path/path_rows.h"

#include "lib/base/wide.h"

#define MAX_ROWS 9
/* A thread outside the chain needs this part of the path to get a row. */
#define LEAST_SHARE_DIVISOR 100

struct filling {
	const struct path_rows *rows;
	const uint8_t *places; /* of each thread's row plus 1, by its index; 0 if it has none */
	size_t last_column;
	struct range last_range; /* that column's */
};

static struct path_row *
row_at(const struct path_rows *rows, size_t index)
{
	return &g_array_index(rows->rows, struct path_row, index);
}

static size_t
find_row(const struct path_rows *rows, const struct thread *thread)
{
	size_t index = 0;

	while (index < rows->rows->len && row_at(rows, index)->thread != thread)
		index++;
	return index;
}

size_t
path_row_of(const struct path_rows *rows, const struct thread *thread)
{
	const size_t index = find_row(rows, thread);

	return index < rows->rows->len ? index : find_row(rows, NULL);
}

unsigned
shown_state(const struct activity *activity)
{
	const bool is_throttled =
		activity->state == STATE_RUNNABLE && activity->reason.kind == REASON_THROTTLED;

	return is_throttled ? SHOWN_THROTTLED : activity->state;
}

static void
add_row(struct path_rows *rows, struct path_row row)
{
	if (find_row(rows, row.thread) < rows->rows->len)
		return;
	row.first = TICKS_MAX;
	row.on_path = g_malloc0_n(rows->scale.columns + 1, sizeof(*row.on_path));
	row.in_all = g_malloc0_n(rows->scale.columns + 1, sizeof(*row.in_all));
	g_array_append_val(rows->rows, row);
}

static void
choose_rows(struct path_rows *rows)
{
	const struct path *path = rows->path;
	const struct path_part *parts = (const void *)path->parts->data;
	const struct link *chain = (const void *)path->chain->data;
	const guint length = path->chain->len, end = MAX_ROWS / 2 - 1;
	const struct activity *main = &path->main->activity;
	const struct thread *holder =
		main->cause ? NULL : reason_thread(path->causes->query, main->reason);

	for (guint i = 0; i < length; i++)
		if (i < end || i + end + 1 >= length)
			add_row(rows, (struct path_row){
					      chain[i].thread,
					      .cause = i + 1 < length && !chain[i + 1].is_parent
							       ? chain[i + 1].cause
							       : 0 });
	if (holder)
		add_row(rows, (struct path_row){ holder, .is_holder = true });
	rows->fixed = rows->rows->len;
	for (guint i = 0; i < path->parts->len; i++) {
		const struct thread *thread = parts[i].activity.thread;
		const bool gets_row =
			parts[i].time >= range_length(path->subject.range) / LEAST_SHARE_DIVISOR &&
			rows->rows->len < MAX_ROWS;

		if (find_row(rows, thread) == rows->rows->len)
			add_row(rows, (struct path_row){ .thread = gets_row ? thread : NULL });
		row_at(rows, path_row_of(rows, thread))->time += parts[i].time;
	}
}

static size_t
column_of(const struct path_rows *rows, ticks time)
{
	return MIN((size_t)(scale_place(&rows->scale, time) >> PLACE_BITS),
		   rows->scale.columns - 1);
}

static ticks
column_begin(const struct path_rows *rows, size_t column)
{
	return rows->window.begin +
	       multiply_divide(range_length(rows->window), column, rows->scale.columns);
}

/* Nearly every span lies in the column that the last one did, as they come in order. */
static inline bool
is_in_last_column(const struct filling *filling, struct range range)
{
	return range.begin >= filling->last_range.begin && range.end < filling->last_range.end;
}

G_GNUC_NO_INLINE static void
spread_time(struct filling *filling, ticks (*columns)[SHOWN_STATES], unsigned state,
	    struct range range)
{
	const struct path_rows *rows = filling->rows;
	const size_t first = filling->last_column = column_of(rows, range.begin);

	filling->last_range =
		(struct range){ column_begin(rows, first), column_begin(rows, first + 1) };
	for (size_t column = first, last = column_of(rows, range.end); column <= last; column++) {
		const ticks end = column == last ? range.end
						 : CLAMP(column_begin(rows, column + 1),
							 range.begin, range.end);

		columns[column][state] += end - range.begin;
		range.begin = end;
	}
}

static inline void
add_time(struct filling *filling, ticks (*columns)[SHOWN_STATES], unsigned state,
	 struct range range)
{
	if (is_in_last_column(filling, range))
		columns[filling->last_column][state] += range_length(range);
	else
		spread_time(filling, columns, state, range);
}

static inline void
take_step(struct filling *filling, const struct step *step)
{
	const struct path_rows *rows = filling->rows;
	const uint8_t number = filling->places[step->activity.thread->index];
	struct path_row *row = row_at(rows, number ? number - 1U : find_row(rows, NULL));

	if (row->thread)
		row->first = MIN(row->first, step->range.begin);
	add_time(filling, row->on_path, shown_state(&step->activity), step->range);
	for (size_t column = filling->last_column,
		    last = is_in_last_column(filling, step->range)
				   ? column
				   : column_of(rows, step->range.end);
	     column <= last; column++)
		if (range_length(step->range) > range_length(rows->longest[column].range))
			rows->longest[column] = *step;
}

static void
on_steps(void *filling, const struct step *steps, size_t count)
{
	for (size_t i = 0; i < count; i++)
		take_step(filling, &steps[i]);
}

static void
on_block(void *self, const struct span_batch *batch)
{
	struct filling *filling = self;
	const struct path_rows *rows = filling->rows;

	for (const struct raw_span *span = batch->spans; span < batch->spans + batch->count;
	     span++) {
		const uint8_t number = span->type <= SPAN_RUN ? filling->places[span->thread] : 0;
		const struct range seen = range_clip(span->whole, rows->window);

		if (number && range_length(seen))
			add_time(filling, row_at(rows, number - 1U)->in_all,
				 span->type == SPAN_RUN ? STATE_RUNNING : span->type, seen);
	}
}

static int
compare_firsts(const void *left, const void *right)
{
	const ticks a = ((const struct path_row *)left)->first,
		    b = ((const struct path_row *)right)->first;

	return (a > b) - (a < b);
}

struct path_rows *
path_rows_new(const struct path *path, unsigned columns, GError **err)
{
	g_autoptr(PathRows) rows = g_new(struct path_rows, 1);
	const struct range window = path->subject.range;

	*rows = (struct path_rows){ path,
				    window,
				    scale_new(window.begin, range_length(window), columns),
				    g_array_new(FALSE, FALSE, sizeof(struct path_row)),
				    g_new0(struct step, columns),
				    0 };
	choose_rows(rows);

	g_autofree uint8_t *places =
		g_new0(uint8_t, sched_thread_count(path->causes->query->sched));
	struct filling filling = { rows, .places = places };

	for (guint i = 0; i < rows->rows->len; i++)
		if (row_at(rows, i)->thread)
			places[row_at(rows, i)->thread->index] = (uint8_t)(i + 1);

	g_autoptr(GArray) links =
		path_walk(path->causes, path->subject,
			  (struct step_sink){ &filling, on_steps, on_block, NULL }, err);

	qsort(row_at(rows, rows->fixed), rows->rows->len - rows->fixed, sizeof(struct path_row),
	      compare_firsts);
	return links ? g_steal_pointer(&rows) : NULL;
}

void
path_rows_free(struct path_rows *rows)
{
	for (size_t i = 0; i < rows->rows->len; i++) {
		g_free(row_at(rows, i)->on_path);
		g_free(row_at(rows, i)->in_all);
	}
	g_array_unref(rows->rows);
	g_free(rows->longest);
	g_free(rows);
}
