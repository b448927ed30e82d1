#include "lib/analysis/timeline/builder.h"
#include "lib/analysis/timeline/labels.h"

/* More than these would make the picture unreadable, so then none is shown. */
#define MAX_WAKEUPS 80
#define MAX_MIGRATIONS 48
#define CLOSE_UP_SWITCHES 600 /* for every four CPUs */

void
close_up_begin(struct builder *builder)
{
	struct timeline *timeline = builder->timeline;

	timeline->is_close_up =
		timeline->switches <= CLOSE_UP_SWITCHES * MAX(timeline->cpu_count / 4, 1);
	timeline->has_migrations = timeline->is_close_up;
	timeline->wakeups = g_array_new(FALSE, FALSE, sizeof(struct wakeup));
}

static void
add_migration(struct builder *builder, struct thread_row *row, ticks time, uint16_t cpu)
{
	marks_add(&row->marks, &builder->scale,
		  (struct mark){ .time = time, .kind = MARK_MIGRATION, .cpu = cpu });
	builder->timeline->has_migrations = ++builder->migrations <= MAX_MIGRATIONS;
}

void
close_up_take_migration(struct builder *builder, struct thread_row *row, const struct event *event)
{
	if (row && row->threads == 1 && builder->timeline->has_migrations &&
	    event->target_cpu >= 0 && event->target_cpu != event->orig_cpu &&
	    range_holds(builder->timeline->window, event->time) &&
	    query_selects_cpu(builder->query, (uint16_t)event->target_cpu))
		add_migration(builder, row, event->time, (uint16_t)event->target_cpu);
}

static void
add_wakeup(const struct builder *builder, const struct thread_row *row, ticks time,
	   const struct waker *waker)
{
	const struct wakeup wakeup = {
		.time = time,
		.waker = waker_name(builder->query, waker),
		.from = waker->is_interrupt ? NULL : row_of(builder, waker->thread),
		.to = row,
		.cpu = waker->cpu,
		.by_interrupt = waker->is_interrupt,
	};

	if (wakeup.waker)
		g_array_append_val(builder->timeline->wakeups, wakeup);
}

void
close_up_finish(const struct builder *builder, const struct wait *focus)
{
	struct timeline *timeline = builder->timeline;

	if (timeline->wakeups->len <= MAX_WAKEUPS && timeline->is_close_up)
		return;
	g_array_set_size(timeline->wakeups, 0);
	if (focus && focus->woken)
		add_wakeup(builder, &timeline->rows[0], focus->range.begin, &focus->waker);
}

G_GNUC_NO_INLINE void
close_up_take(struct builder *builder, struct thread_row *row, const struct span *span)
{
	if (span->seen.begin != span->whole.begin)
		return;
	if (span_waker(span) && builder->timeline->wakeups->len <= MAX_WAKEUPS)
		add_wakeup(builder, row, span->whole.begin, span_waker(span));
	/* Without migration events, a thread is seen to have moved only when it runs. */
	if (span->type == STATE_RUNNING && span->flags & SPAN_MIGRATED && row->threads == 1 &&
	    builder->timeline->has_migrations && !builder->query->caps->has_migrations)
		add_migration(builder, row, span->whole.begin, span->cpu);
}
