#include "lib/analysis/timeline/focus.h"

#include "lib/analysis/timeline/labels.h"
#include "lib/analysis/waits/main_reasons.h"

/* The wait takes two thirds of the picture. */
#define MARGIN_DIVISOR 4

static struct range
window_around(struct range wait, struct range extent)
{
	const ticks margin = MAX(range_length(wait) / MARGIN_DIVISOR, 1);

	wait = range_clip(wait, extent); /* an excerpt's may reach beyond it */
	return (struct range){ wait.begin - MIN(margin, wait.begin - extent.begin),
			       wait.end + MIN(margin, extent.end - wait.end) };
}

static void
list_holders(struct panel *panel, const struct holders *holders)
{
	struct focus *focus = panel->timeline->focus;

	focus->holder_count = MIN(holders->count, HOLDERS_NAMED);
	for (size_t i = 0; i < focus->holder_count; i++) {
		const struct holder_time *held = &holders->longest[i];

		focus->holders[i] =
			(struct holder){ held->idle ? "idle" : "not recorded", NULL, held->time };
		if (held->thread) {
			focus->holders[i].name = query_thread_name(panel->query, held->thread);
			focus->holders[i].id = thread_id_text(panel->query, held->thread);
			g_ptr_array_add(panel->pinned_threads, (void *)held->thread);
		}
	}
}

bool
focus_panel(struct panel *panel, const struct observer *observer, GError **err)
{
	const struct wait *wait = panel->focus;
	const struct thread *waker = wait->waker.thread;
	struct query *zoomed =
		query_zoom(panel->query, window_around(wait->range, query_extent(panel->query)),
			   observer, err);

	if (!zoomed)
		return false;
	panel->query = zoomed;

	g_autofree struct holders *holders = holders_find(zoomed, wait, 1, err);
	g_autoptr(GString) queues = g_string_new(NULL);

	g_autofree struct main_reason *main =
		holders ? main_reasons_find(zoomed, wait, 1, err) : NULL;
	g_autoptr(GString) reason = g_string_new(NULL);

	if (!main)
		return false;
	append_main_reason(reason, zoomed, *main, range_length(wait->range));
	append_queues(queues, wait->queues);
	panel->timeline->focus = g_new(struct focus, 1);
	*panel->timeline->focus = (struct focus){
		.range = wait->range,
		.queues = g_array_ref(wait->queues),
		.queues_text = text_intern(queues->str),
		.reason = text_intern(reason->str),
		.is_throttled = main->reason.kind == REASON_THROTTLED,
		.open = wait->open,
		.woken = wait->woken,
		.waker = wait->woken ? waker_name(panel->query, &wait->waker) : NULL,
	};
	g_ptr_array_add(panel->pinned_threads, (void *)wait->thread);
	list_holders(panel, holders);
	if (waker && !waker->idle)
		g_ptr_array_add(panel->pinned_threads, (void *)waker);
	return true;
}
