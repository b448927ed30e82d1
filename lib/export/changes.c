#include "lib/export/changes.h"

#include "lib/analysis/aggregate/keys.h"

#define KINDS_ARRIVAL (KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_IN) | KIND(EVENT_MIGRATE))

/* What has been added for one thread. A zeroed history means nothing yet. */
struct history {
	uint64_t until; /* the end of its last span */
	uint16_t cpu;	/* where it last came, plus 1 */
	uint8_t kinds;
	uint8_t first_mode; /* enum mode, at the window's start */
	bool makes_calls;
};

struct changes {
	struct query *query;
	unsigned kinds;
	struct change_sort *sort;
	GArray *histories;
	struct keys interrupts, lines;
};

static inline struct history *
history_of(const struct changes *changes, const struct thread *thread)
{
	if (G_UNLIKELY(thread->index >= changes->histories->len))
		g_array_set_size(changes->histories, thread->index + 1);
	return &g_array_index(changes->histories, struct history, thread->index);
}

static inline void
add(struct changes *changes, uint64_t ns, enum change_kind kind, uint32_t subject, uint32_t value)
{
	change_sort_add(changes->sort, ns,
			(struct change){ kind & 7, subject & 0x1fffffff, value });
}

static inline void
add_for(struct changes *changes, uint64_t ns, enum change_kind kind, const struct thread *thread,
	uint32_t value)
{
	history_of(changes, thread)->kinds |= (uint8_t)CHANGES(kind);
	add(changes, ns, kind, thread->index, value);
}

static void
start(void *self)
{
	struct changes *changes = self;

	change_sort_start(changes->sort);
	g_array_set_size(changes->histories, 0);
	keys_clear(&changes->interrupts);
	keys_clear(&changes->lines);
}

static void
take_slice(struct changes *changes, const struct span *slice)
{
	const struct range ns = export_range(changes->query, slice->seen);
	const uint32_t occupant = slice->type == SPAN_NO_DATA ? OCCUPANT_UNKNOWN
				  : slice->type == SPAN_IDLE  ? OCCUPANT_IDLE
				  : slice->thread_selected ? OCCUPANT_THREAD + slice->thread->index
							   : OCCUPANT_OTHER;

	if (range_length(ns))
		add(changes, ns.begin, CHANGE_CPU, slice->cpu, occupant);
}

G_GNUC_NO_INLINE static void
take_interrupt(struct changes *changes, const struct span *span)
{
	const struct range ns = export_range(changes->query, span->seen);

	if (!range_length(ns))
		return;

	const uint64_t which =
		key_of_value(&changes->interrupts, interrupt_value(span->detail->of.interrupt));
	const uint32_t line = key_of_value(&changes->lines, which << 16 | span->cpu);

	add(changes, ns.begin, CHANGE_INTERRUPT, line, 1);
	add(changes, ns.end, CHANGE_INTERRUPT, line, 0);
}

/* --cpu leaves holes between a thread's spans. */
static inline void
close_hole(struct changes *changes, const struct thread *thread, uint64_t ns)
{
	const uint64_t until = history_of(changes, thread)->until;

	if (G_UNLIKELY(until && until < ns))
		add_for(changes, until, CHANGE_THREAD, thread, PHASE_UNKNOWN);
}

static void
take_state(struct changes *changes, const struct span *span)
{
	const struct range ns = export_range(changes->query, span->seen);

	if (!range_length(ns))
		return;
	close_hole(changes, span->thread, ns.begin);
	add_for(changes, ns.begin, CHANGE_THREAD, span->thread, phase_of(span));
	history_of(changes, span->thread)->until = ns.end;
}

static void
take_syscall(struct changes *changes, const struct event *event, const struct thread *thread)
{
	const bool enters = event->kind == EVENT_SYSCALL_ENTRY;
	const uint8_t mode = enters ? MODE_KERNEL : MODE_USER;
	const struct range window = query_held_bounds(changes->query);
	struct history *history = history_of(changes, thread);

	/* To make its first call, it must have been outside the kernel. */
	if (enters && !history->makes_calls)
		history->first_mode = MODE_USER;
	if (event->time < window.begin)
		history->first_mode = mode;
	history->makes_calls = true;
	if (range_holds(window, event->time))
		add_for(changes, export_ns(changes->query, event->time), CHANGE_MODE, thread, mode);
}

static bool
is_selected(const struct changes *changes, const struct thread *thread, ticks time, uint16_t cpu)
{
	return range_holds(query_held_bounds(changes->query), time) &&
	       query_selects_thread_at(changes->query, thread, time) &&
	       query_selects_cpu(changes->query, cpu);
}

static void
take_arrival(struct changes *changes, const struct event *event, const struct thread *thread)
{
	const uint32_t before = history_of(changes, thread)->cpu;
	const uint16_t cpu =
		event->kind == EVENT_MIGRATE ? (uint16_t)event->target_cpu : event->cpu;

	if (cpu == CPU_NONE || before == cpu + 1U)
		return;
	history_of(changes, thread)->cpu = (uint16_t)(cpu + 1);
	if (before && is_selected(changes, thread, event->time, cpu))
		add_for(changes, export_ns(changes->query, event->time), CHANGE_MIGRATION, thread,
			(before - 1) << 16 | cpu);
}

__attribute__((flatten)) static void
on_span(void *changes, const struct span *span)
{
	if (TYPES_OF_THREADS & TYPE(span->type))
		take_state(changes, span);
	else if (TYPES_OF_SLICES & TYPE(span->type))
		take_slice(changes, span);
	else
		take_interrupt(changes, span);
}

__attribute__((flatten)) static void
on_event(void *self, const struct observed_event *observed)
{
	struct changes *changes = self;
	const struct event *event = observed->event;
	const struct thread *task = observed->task, *other = observed->other;
	const struct thread *thread =
		event->kind == EVENT_SWITCH || event->kind == EVENT_MIGRATE ? other : task;

	if (!thread || thread->idle || !query_selects_thread(changes->query, thread))
		return;
	if (KINDS_ARRIVAL & KIND(event->kind))
		take_arrival(changes, event, thread);
	else if (event->kind != EVENT_FORK)
		take_syscall(changes, event, thread);
	else if (other && is_selected(changes, thread, event->time, event->cpu))
		add_for(changes, export_ns(changes->query, event->time), CHANGE_FORK, thread,
			other->index);
}

static void
add_endings(struct changes *changes)
{
	const struct sched *sched = changes->query->sched;
	const struct range window = query_window(changes->query);

	for (size_t i = 0; i < sched_thread_count(sched); i++) {
		const struct thread *thread = sched_thread(sched, i);
		const bool dies = thread->died && thread->death <= window.end;
		const uint64_t end = export_ns(
			changes->query, dies ? MAX(thread->death, window.begin) : window.end);

		if (!query_lists_thread(changes->query, thread))
			continue;
		close_hole(changes, thread, end);
		if (dies)
			add_for(changes, end, CHANGE_THREAD, thread, PHASE_DEAD);
	}
}

static struct observer
observer_for(struct changes *changes)
{
	const unsigned kinds = changes->kinds;

	return (struct observer){
		.self = changes,
		.start = start,
		.types = (kinds & CHANGES(CHANGE_CPU) ? TYPES_OF_SLICES : 0) |
			 (kinds & CHANGES(CHANGE_INTERRUPT) ? TYPES_OF_INTERRUPTS : 0) |
			 (kinds & CHANGES(CHANGE_THREAD) ? TYPES_OF_THREADS : 0),
		.needs = NEEDS_PROCESSES |
			 (kinds & CHANGES(CHANGE_INTERRUPT) ? NEEDS_INTERRUPTS : 0),
		.on_span = on_span,
		.on_event = on_event,
		.kinds = (kinds & CHANGES(CHANGE_MODE) ? KINDS_SYSCALL : 0) |
			 (kinds & CHANGES(CHANGE_MIGRATION) ? KINDS_ARRIVAL : 0) |
			 (kinds & CHANGES(CHANGE_FORK) ? KIND(EVENT_FORK) : 0),
		.scope = ANY_EVENT,
		.stages = change_sort_stages(changes->sort),
	};
}

struct changes *
changes_new(struct query *query, unsigned kinds, GError **err)
{
	g_autoptr(Changes) changes = g_new0(struct changes, 1);

	changes->query = query;
	changes->kinds = kinds;
	changes->sort = change_sort_new();
	changes->histories = g_array_new(FALSE, TRUE, sizeof(struct history));

	const struct observer observer = observer_for(changes);

	if (!query_run(query, &observer, 1, err) || !query_need_switches(query, err))
		return NULL;
	if (kinds & CHANGES(CHANGE_THREAD))
		add_endings(changes);
	return change_sort_finish(changes->sort, err) ? g_steal_pointer(&changes) : NULL;
}

void
changes_free(struct changes *changes)
{
	change_sort_free(changes->sort);
	g_array_unref(changes->histories);
	keys_clear(&changes->interrupts);
	keys_clear(&changes->lines);
	g_free(changes);
}

struct range
changes_window(const struct changes *changes)
{
	return export_range(changes->query, query_window(changes->query));
}

size_t
changes_line_count(const struct changes *changes)
{
	return keys_count(&changes->lines);
}

struct line
changes_line(const struct changes *changes, uint32_t subject)
{
	const uint64_t value = value_of_key(&changes->lines, subject);
	const uint32_t which = (uint32_t)(value >> 16);

	return (struct line){ interrupt_of_value(value_of_key(&changes->interrupts, which)), which,
			      (uint16_t)value };
}

unsigned
changes_of_thread(const struct changes *changes, const struct thread *thread)
{
	return history_of(changes, thread)->kinds;
}

enum mode
changes_first_mode(const struct changes *changes, const struct thread *thread)
{
	return history_of(changes, thread)->first_mode;
}

bool
changes_play(struct changes *changes, moment_func *on_moment, void *self, GError **err)
{
	return change_sort_play(changes->sort, on_moment, self, err);
}
