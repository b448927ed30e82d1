#include "lib/analysis/timeline/fill.h"

#include "lib/analysis/timeline/notes.h"

/* More than these would be a thicket of arrows or marks, so then none is shown. */
#define MAX_WAKEUPS 80
#define MAX_MIGRATIONS 48
#define CLOSE_UP_SWITCHES 600 /* for every four CPUs */
#define DRAWN_STATES                                                                               \
	(STATE(STATE_UNKNOWN) | STATE(STATE_RUNNING) | STATE(STATE_WAITING) | STATE(STATE_BLOCKED))
#define NO_ROW UINT16_MAX

/*
 * Where a span goes. Which thread comes next cannot be predicted, so it is quicker to look that up,
 * and to pour even what nobody wants, than to branch.
 */
struct sink {
	struct lane *lane;
	ticks least_piece; /* a shorter span is surely not one */
	enum ink ink;
};

struct row_sinks {
	struct sink states[LIVE_STATES], kernel;
};

struct filling {
	const struct query *query;
	struct timeline *timeline;
	struct scale scale;
	const struct role *roles;
	size_t role_count;
	uint16_t row_of_cpu[MAX_CPUS];
	uint16_t last_cpu[TIMELINE_MAX_TOP]; /* of each row's thread */
	struct row_sinks *sinks;	     /* by role.row */
	struct lane nowhere;

	size_t migrations;
	struct notes *notes;
	struct entities *entities; /* may be NULL */
};

const char *
thread_id_text(const struct query *query, const struct thread *thread)
{
	char text[ID_TEXT_SIZE];

	return text_intern(query_id_text(query, thread->id, text));
}

static const char *
interrupt_name(const struct interrupt *interrupt)
{
	g_autoptr(GString) text = g_string_new(interrupt->soft ? "soft interrupt" : "interrupt");

	if (interrupt->name)
		g_string_append_printf(text, " %s", name_text(interrupt->name));
	else if (interrupt->number >= 0)
		g_string_append_printf(text, " %d", interrupt->number);
	return text_intern(text->str);
}

const char *
waker_name(const struct query *query, const struct waker *waker)
{
	if (waker->is_interrupt)
		return interrupt_name(&waker->interrupt);
	return waker->thread ? query_thread_name(query, waker->thread) : NULL;
}

/* This pass hears more kinds of event than the one before it, and so may meet more threads. */
static struct role
role_at(const struct filling *filling, uint32_t thread_index)
{
	return thread_index < filling->role_count ? filling->roles[thread_index]
						  : (struct role){ .ink = INK_OTHER };
}

static struct role
role_of(const struct filling *filling, const struct thread *thread)
{
	return role_at(filling, thread->index);
}

static struct thread_row *
row_of(const struct filling *filling, const struct thread *thread)
{
	const uint16_t row = thread ? role_of(filling, thread).row : 0;

	return row ? &filling->timeline->rows[row - 1] : NULL;
}

static void
hear_slice(void *self, const struct slice *slice)
{
	struct filling *filling = self;
	const uint16_t row = filling->row_of_cpu[slice->cpu];

	if (row == NO_ROW)
		return;

	const struct thread *thread = slice->thread;
	struct piece *piece =
		lane_add(&filling->timeline->cpus[row].slices, &filling->scale,
			 thread ? role_of(filling, thread).ink : INK_UNKNOWN, slice->seen);

	if (!piece)
		return;
	piece->whole = slice->whole;
	piece->cpu = slice->cpu;
	if (thread) {
		piece->name = query_thread_name(filling->query, thread);
		piece->id = thread_id_text(filling->query, thread);
	}
}

static void
hear_interrupt(void *self, const struct interrupt_span *span)
{
	struct filling *filling = self;
	const uint16_t row = filling->row_of_cpu[span->cpu];

	if (row == NO_ROW)
		return;

	struct piece *piece =
		lane_add(&filling->timeline->cpus[row].interrupts, &filling->scale,
			 span->interrupt.soft ? INK_SOFTIRQ : INK_HARDIRQ, span->seen);

	if (piece) {
		piece->whole = span->whole;
		piece->cpu = span->cpu;
		piece->name = interrupt_name(&span->interrupt);
	}
}

static void
pour(const struct filling *filling, struct lane *lane, enum ink ink, struct range seen)
{
	const struct scale *scale = &filling->scale;

	lane_pour(lane, scale, ink, scale_place(scale, seen.begin), scale_place(scale, seen.end));
}

static G_GNUC_NO_INLINE void
add_piece(const struct filling *filling, struct lane *lane, enum ink ink, const struct span *span)
{
	struct piece *piece = lane_add(lane, &filling->scale, ink, span->seen);

	if (piece) {
		piece->whole = span->whole;
		piece->cpu = span->cpu;
		piece->name = span->waker ? waker_name(filling->query, span->waker) : NULL;
	}
}

static inline void
add_span(const struct filling *filling, const struct sink *sink, const struct span *span)
{
	if (G_UNLIKELY(range_length(span->seen) >= sink->least_piece))
		add_piece(filling, sink->lane, sink->ink, span);
	else
		pour(filling, sink->lane, sink->ink, span->seen);
}

/* Any span but a wait tells where its thread last ran, even one that began before the window. */
static void
note_cpu(struct filling *filling, struct thread_row *row, const struct span *span)
{
	uint16_t *last = &filling->last_cpu[row - filling->timeline->rows];

	if (span->state == STATE_RUNNING && *last != span->cpu && *last != CPU_NONE &&
	    span->seen.begin == span->whole.begin) {
		marks_add(&row->marks, &filling->scale,
			  (struct mark){ .time = span->seen.begin,
					 .kind = MARK_MIGRATION,
					 .cpu = span->cpu });
		filling->timeline->has_migrations = ++filling->migrations <= MAX_MIGRATIONS;
	}
	*last = span->state == STATE_UNKNOWN ? CPU_NONE : span->cpu;
}

static void
add_wakeup(const struct filling *filling, const struct thread_row *row, ticks time,
	   const struct waker *waker)
{
	const struct wakeup wakeup = {
		.time = time,
		.waker = waker_name(filling->query, waker),
		.from = waker->is_interrupt ? NULL : row_of(filling, waker->thread),
		.to = row,
		.cpu = waker->cpu,
		.by_interrupt = waker->is_interrupt,
	};

	if (wakeup.waker)
		g_array_append_val(filling->timeline->wakeups, wakeup);
}

/* Of too many, only the one that the timeline is about is kept. */
static void
thin_wakeups(const struct filling *filling, const struct wait *focus)
{
	struct timeline *timeline = filling->timeline;

	if (timeline->wakeups->len <= MAX_WAKEUPS && timeline->is_close_up)
		return;
	g_array_set_size(timeline->wakeups, 0);
	if (focus && focus->woken)
		add_wakeup(filling, &timeline->rows[0], focus->range.begin, &focus->waker);
}

static G_GNUC_NO_INLINE void
note_details(struct filling *filling, struct thread_row *row, const struct span *span)
{
	const bool woken_here = span->waker && span->seen.begin == span->whole.begin;

	if (woken_here && filling->timeline->wakeups->len <= MAX_WAKEUPS)
		add_wakeup(filling, row, span->whole.begin, span->waker);
	else if (span->state != STATE_WAITING && row->threads == 1 &&
		 filling->timeline->has_migrations)
		note_cpu(filling, row, span);
}

/* A table counts it in the next interval, but the picture shows it, so its figure must too. */
static void
note_wait_past_edge(struct thread_row *row, const struct span *span)
{
	row->wait_max = MAX(row->wait_max, range_length(span->whole));
}

static void
hear_span(void *self, const struct span *span)
{
	struct filling *filling = self;
	const uint16_t row = role_of(filling, span->thread).row;

	if (span->state == STATE_WAITING)
		pour(filling, &filling->timeline->queue, INK_WAITING, span->seen);
	if (DRAWN_STATES >> span->state & 1)
		add_span(filling, &filling->sinks[row].states[span->state], span);
	if (G_UNLIKELY(!span->counted) && row && span->state == STATE_WAITING)
		note_wait_past_edge(&filling->timeline->rows[row - 1], span);
	if (G_UNLIKELY(filling->timeline->is_close_up) && row)
		note_details(filling, &filling->timeline->rows[row - 1], span);
}

static void
hear_kernel(void *self, const struct span *span)
{
	const struct filling *filling = self;

	add_span(filling, &filling->sinks[role_of(filling, span->thread).row].kernel, span);
}

static inline const struct row_sinks *
sinks_of(const struct filling *filling, struct brief brief)
{
	return &filling->sinks[role_at(filling, brief_thread(brief)).row];
}

static inline void
pour_brief(const struct filling *filling, enum brief_kind kind, struct brief brief)
{
	const struct range range = brief_range(brief);
	const unsigned state = brief_state(brief);
	const struct row_sinks *sinks = sinks_of(filling, brief);
	const struct sink *sink = kind == BRIEF_IN_KERNEL ? &sinks->kernel
				  : kind == BRIEF_SLICE	  ? &sinks->states[STATE_RUNNING]
							  : &sinks->states[state];
	const uint16_t row = filling->row_of_cpu[brief_cpu(brief)];
	struct timeline *timeline = filling->timeline;
	const struct scale *scale = &filling->scale;
	const place from = scale_place(scale, range.begin), to = scale_place(scale, range.end);

	if (kind != BRIEF_INTERRUPT)
		lane_pour(sink->lane, scale, sink->ink, from, to);
	if (kind == BRIEF_SPAN && state == STATE_WAITING)
		lane_pour(&timeline->queue, scale, INK_WAITING, from, to);
	if (kind == BRIEF_SLICE && row != NO_ROW)
		lane_pour(&timeline->cpus[row].slices, scale,
			  state == CPU_BUSY ? role_at(filling, brief_thread(brief)).ink
					    : INK_UNKNOWN,
			  from, to);
	if (kind == BRIEF_INTERRUPT && row != NO_ROW)
		lane_pour(&timeline->cpus[row].interrupts, scale, state ? INK_SOFTIRQ : INK_HARDIRQ,
			  from, to);
}

/* Each kind gets a loop of its own. */
__attribute__((flatten)) static void
hear_briefs(void *self, enum brief_kind kind, const struct brief *briefs, size_t count)
{
	for (size_t i = 0; kind == BRIEF_SLICE && i < count; i++)
		pour_brief(self, BRIEF_SLICE, briefs[i]);
	for (size_t i = 0; kind == BRIEF_SPAN && i < count; i++)
		pour_brief(self, BRIEF_SPAN, briefs[i]);
	for (size_t i = 0; kind == BRIEF_IN_KERNEL && i < count; i++)
		pour_brief(self, BRIEF_IN_KERNEL, briefs[i]);
	for (size_t i = 0; kind == BRIEF_INTERRUPT && i < count; i++)
		pour_brief(self, BRIEF_INTERRUPT, briefs[i]);
}

/* `row` is NULL for the threads that have none. */
static struct row_sinks
sinks_for(struct filling *filling, struct thread_row *row)
{
	const struct sink nowhere = { &filling->nowhere, TICKS_MAX, 0 };
	const bool alone = row && row->threads == 1;
	const ticks least = !alone ? TICKS_MAX
			    : filling->scale.least_piece < COLUMN
				    ? 0
				    : filling->timeline->length / filling->scale.columns;
	struct row_sinks sinks = { .kernel = nowhere };

	for (size_t state = 0; state < LIVE_STATES; state++)
		sinks.states[state] = nowhere;
	if (alone)
		sinks.states[STATE_UNKNOWN] = (struct sink){ &row->running, least, INK_UNKNOWN };
	if (row) {
		sinks.states[STATE_RUNNING] = (struct sink){ &row->running, least, row->ink };
		sinks.states[STATE_WAITING] = (struct sink){ &row->stalls, least, INK_WAITING };
		sinks.states[STATE_BLOCKED] = (struct sink){ &row->stalls, least, INK_BLOCKED };
		sinks.kernel = (struct sink){ &row->kernel, least, INK_KERNEL };
	}
	return sinks;
}

static void
hear_event(void *self, const struct event *event, const struct thread *task,
	   const struct thread *other G_GNUC_UNUSED)
{
	struct filling *filling = self;

	if (event->kind == EVENT_ENTITY_STATE)
		entities_take(filling->entities, event, task);
	notes_take(filling->notes, event, task, row_of(filling, task));
}

static void
add_cpu_rows(struct filling *filling)
{
	const struct query *query = filling->query;
	const struct sched *sched = query_sched(query);
	struct timeline *timeline = filling->timeline;

	memset(filling->row_of_cpu, 0xff, sizeof(filling->row_of_cpu));
	timeline->cpus = g_new(struct cpu_row, query_cpu_count(query));
	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++) {
		/* A statemap's CPUs are its entities. */
		if (filling->entities || !query_shows_cpu(query, cpu))
			continue;

		const struct cpu_totals *totals = sched_cpu_totals(sched, cpu);

		filling->row_of_cpu[cpu] = (uint16_t)timeline->cpu_count;
		timeline->cpus[timeline->cpu_count++] = (struct cpu_row){
			.cpu = (uint16_t)cpu,
			.knows_busy =
				query_knows_busy(query, cpu) && sched_facts(sched)->tells_idle,
			.busy = totals->time[CPU_BUSY],
			.known = totals->time[CPU_BUSY] + totals->time[CPU_IDLE],
			.switches = totals->switches,
		};
	}
}

static void
begin_filling(struct filling *filling)
{
	struct timeline *timeline = filling->timeline;

	add_cpu_rows(filling);
	memset(filling->last_cpu, 0xff, sizeof(filling->last_cpu));
	filling->sinks = g_new(struct row_sinks, timeline->row_count + 1);
	for (size_t i = 0; i <= timeline->row_count; i++)
		filling->sinks[i] = sinks_for(filling, i ? &timeline->rows[i - 1] : NULL);
	timeline->is_close_up =
		timeline->switches <= CLOSE_UP_SWITCHES * MAX(timeline->cpu_count / 4, 1);
	timeline->has_migrations = timeline->is_close_up;
	timeline->wakeups = g_array_new(FALSE, FALSE, sizeof(struct wakeup));
	if (filling->entities)
		entities_start(filling->entities);
}

static void
finish_lanes(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->cpu_count; i++) {
		lane_finish(&timeline->cpus[i].slices, &timeline->scale);
		lane_finish(&timeline->cpus[i].interrupts, &timeline->scale);
		if (timeline->cpu_count >= MANY_CPUS)
			lane_pour_lane(&timeline->all_cpus, &timeline->scale,
				       &timeline->cpus[i].slices);
	}
	lane_finish(&timeline->all_cpus, &timeline->scale);
	for (size_t i = 0; i < timeline->row_count; i++) {
		lane_finish(&timeline->rows[i].running, &timeline->scale);
		lane_finish(&timeline->rows[i].kernel, &timeline->scale);
		lane_finish(&timeline->rows[i].stalls, &timeline->scale);
	}
	for (size_t i = 0; i < timeline->entity_count; i++)
		lane_finish(&timeline->entities[i].states, &timeline->scale);
	lane_finish(&timeline->queue, &timeline->scale);
	lane_finish(&timeline->gaps, &timeline->scale);
}

/* A birth or death is a fact about the thread, however the trace came to tell it. */
static void
mark_lives(const struct filling *filling)
{
	const struct sched *sched = query_sched(filling->query);
	const struct range window = filling->timeline->window;

	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread *thread = sched_thread(sched, i);
		struct thread_row *row = row_of(filling, thread);
		const struct mark fork = { thread->born, NULL, 1, MARK_FORK, NO_CPU };
		const struct mark exit = { thread->death, NULL, 1, MARK_EXIT, NO_CPU };

		if (!row || row->threads > 1)
			continue;
		if (!row->marks)
			row->marks = g_array_new(FALSE, FALSE, sizeof(struct mark));
		if (thread->forked && range_holds(window, thread->born))
			g_array_prepend_val(row->marks, fork);
		if (thread->died && thread->death >= window.begin && thread->death <= window.end)
			g_array_append_val(row->marks, exit);
	}
}

static void
pour_gaps(const struct filling *filling)
{
	const struct gaps *gaps = sched_gaps(query_sched(filling->query));

	for (size_t i = 0; i < gaps->count; i++) {
		const struct range seen = range_clip(gaps->ranges[i], filling->timeline->window);

		if (range_length(seen))
			pour(filling, &filling->timeline->gaps, INK_UNKNOWN, seen);
	}
}

/* Without close-up details, or any span kept whole that is narrower than a column. */
static struct observer
usual_observer(const struct timeline_request *request)
{
	return (struct observer){
		.slice = hear_slice,
		.span = hear_span,
		.interrupt = hear_interrupt,
		.in_kernel = hear_kernel,
		.event = hear_event,
		.briefs = hear_briefs,
		.parts = request->columns,
		.states = DRAWN_STATES,
		.cpu_states = STATE(CPU_BUSY) | STATE(CPU_UNKNOWN),
		.kinds = notes_kinds(request) | KIND(EVENT_ENTITY_STATE),
		.payloads = timeline_payloads(request),
		.replay = true,
		.wakers = true,
	};
}

bool
survey_panel(struct panel *panel, const struct timeline_request *request, GError **err)
{
	if (query_is_surveyed(panel->query) || request->marks || request->counters ||
	    request->keeps_all)
		return query_survey(panel->query, err);

	const struct observer player = usual_observer(request);

	panel->tape = tape_new();

	const struct observer recorder = tape_recorder(panel->tape, &player);

	return query_run(panel->query, &recorder, err);
}

static bool
hear_panel(const struct panel *panel, struct filling *filling,
	   const struct timeline_request *request, GError **err)
{
	/* These are not on a tape, and what they begin in the window ends at a later one. */
	const bool has_notes = sched_facts(query_sched(panel->query))->kinds &
			       (KIND(EVENT_MARK) | KIND(EVENT_COUNTER) | KIND(EVENT_ENTITY_STATE));
	const bool detailed = panel->timeline->is_close_up || request->keeps_all;
	struct observer observer = usual_observer(request);

	observer.self = filling;
	if (panel->tape && tape_is_whole(panel->tape) && !has_notes && !detailed)
		return tape_play(panel->tape, &observer, err);
	observer.stops_early = !has_notes;
	if (detailed) {
		observer.parts = 0;
		observer.states = STATES_ALL;
	}
	return query_run(panel->query, &observer, err);
}

bool
fill_panel(struct panel *panel, const struct timeline_request *request, GError **err)
{
	g_autoptr(Notes) notes = notes_new(panel->query, panel->timeline, request);
	struct filling filling = {
		.query = panel->query,
		.timeline = panel->timeline,
		.scale = panel->timeline->scale,
		.roles = panel->roles,
		.role_count = sched_thread_count(query_sched(panel->query)),
		.notes = notes,
		.entities = panel->entities ? entity_rows_source(panel->entities) : NULL,
	};

	begin_filling(&filling);

	const bool ran = hear_panel(panel, &filling, request, err);

	g_free(filling.sinks);
	lane_clear(&filling.nowhere);
	if (!ran)
		return false;
	notes_finish(notes);
	notes_check(notes, &panel->lack);
	if (filling.entities)
		entities_finish(filling.entities);
	mark_lives(&filling);
	pour_gaps(&filling);
	thin_wakeups(&filling, panel->focus);
	finish_lanes(panel->timeline);
	return true;
}
