#include "lib/analysis/timeline/focus.h"

#include "lib/analysis/timeline/labels.h"

/* The wait takes two thirds of the picture. */
#define MARGIN_DIVISOR 4

struct holding {
	const struct wait *wait;
	ticks *held; /* by each thread, then by idleness, and then by what was not recorded */
	size_t threads;
};

static void
hear_slice(void *self, const struct slice *slice)
{
	struct holding *holding = self;

	if (slice->cpu == holding->wait->cpu)
		holding->held[slice->thread ? slice->thread->index
					    : holding->threads + (slice->state == CPU_UNKNOWN)] +=
			range_length(range_clip(slice->whole, holding->wait->range));
}

static struct range
window_around(struct range wait, struct range extent)
{
	const ticks margin = MAX(range_length(wait) / MARGIN_DIVISOR, 1);

	wait = range_clip(wait, extent); /* an excerpt's may reach beyond it */
	return (struct range){ wait.begin - MIN(margin, wait.begin - extent.begin),
			       wait.end + MIN(margin, extent.end - wait.end) };
}

static void
list_holders(struct panel *panel, struct holding *holding)
{
	struct focus *focus = panel->timeline->focus;

	while (focus->holder_count < FOCUS_HOLDERS) {
		size_t longest = 0;

		for (size_t i = 1; i <= holding->threads + 1; i++)
			if (holding->held[i] > holding->held[longest])
				longest = i;
		if (!holding->held[longest])
			break;

		struct holder *holder = &focus->holders[focus->holder_count++];

		holder->time = holding->held[longest];
		holding->held[longest] = 0;
		if (longest < holding->threads) {
			struct thread *thread = sched_thread(query_sched(panel->query), longest);

			holder->name = query_thread_name(panel->query, thread);
			holder->id = thread_id_text(panel->query, thread);
			g_ptr_array_add(panel->leads, thread);
		} else {
			holder->name = longest == holding->threads ? "idle" : "not recorded";
		}
	}
}

bool
focus_panel(struct panel *panel, GError **err)
{
	const struct wait *wait = panel->focus;
	const size_t threads = sched_thread_count(query_sched(panel->query));
	g_autofree ticks *held = g_new0(ticks, threads + 2);
	struct holding holding = { wait, held, threads };
	const struct observer observer = { .self = &holding,
					   .slice = hear_slice,
					   .stops_early = true };
	const struct thread *waker = wait->waker.thread;

	query_select_all_threads(panel->query);
	query_set_window(panel->query, window_around(wait->range, query_extent(panel->query)));
	if (!query_run(panel->query, &observer, err))
		return false;
	panel->timeline->focus = g_new(struct focus, 1);
	*panel->timeline->focus = (struct focus){
		.range = wait->range,
		.cpu = wait->cpu,
		.open = wait->open,
		.woken = wait->woken,
		.waker = wait->woken ? waker_name(panel->query, &wait->waker) : NULL,
	};
	g_ptr_array_add(panel->leads, (void *)wait->thread);
	list_holders(panel, &holding);
	if (waker && !waker->idle)
		g_ptr_array_add(panel->leads, (void *)waker);
	return true;
}
