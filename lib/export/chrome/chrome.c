/*
 * Trace Event JSON, for Perfetto's UI. The format knows only processes and their threads, so the
 * CPUs are the threads of a made-up process. Its readers sort, so a span is written when it ends.
 *
 * A flow must start and end inside a slice, and a waker may have none: it may be an interrupt, or
 * left out, or not yet seen. So each wake-up has a slice of its own, of no length. Of events with
 * one time, Perfetto takes slices before flows, and the rest in the order written.
 *
 * A track's slices must nest, which a thread's states and its program's sections do not. So the
 * sections have a track of their own, and the asynchronous ones are asynchronous events.
 */
#include "lib/analysis/aggregate/keys.h"
#include "lib/analysis/sections/pairing.h"
#include "lib/export/chrome/items.h"
#include "lib/export/thread_list.h"

#define CPUS_PID FIRST_MADE_UP_ID
#define NO_PROCESS_PID (CPUS_PID + 1)
#define FIRST_CPU_TID (CPUS_PID + 2)
#define FIRST_SPARE_TID (FIRST_CPU_TID + 2 * MAX_CPUS)

struct thread_track {
	struct place place;
	struct title *title; /* of its slices on a CPU; NULL if the thread is not listed */
};

struct chrome {
	const struct query *query;
	struct item_queue *queue;
	struct item_texts texts;
	struct thread_track *threads; /* by index */
	size_t thread_count, listed_count;
	struct place process_of_cpus;
	struct place cpus[2 * MAX_CPUS]; /* two for each: its slices, and its interrupts */
	struct title *phases[PHASE_COUNT], *unknown, *other;
	struct idmap interrupts;     /* their titles */
	struct idmap section_places; /* by the thread's index */
	struct pairing *pairing;
	uint64_t flows, async_sections;
};

static struct item *
add_named(const struct chrome *chrome, enum item_type type, const struct place *place,
	  const char *name)
{
	const size_t length = strlen(name);
	struct item *item = item_queue_add(chrome->queue, sizeof(*item) + item_size(length));

	*item = (struct item){ .place = place, .type = type, .name_length = (uint32_t)length };
	memcpy(item->name, name, length);
	return item;
}

static inline void
add_slice(const struct chrome *chrome, const struct place *place, const struct title *title,
	  const struct span *span)
{
	struct item *item = item_queue_add(chrome->queue, sizeof(*item));

	item->type = ITEM_SLICE;
	item->range = span->seen;
	item->place = place;
	item->title = title;
}

/* Tracks */

G_GNUC_NO_INLINE static void
name_cpu_track(struct chrome *chrome, unsigned number)
{
	g_autofree char *name =
		g_strdup_printf("CPU %u%s", number / 2, number % 2 ? " interrupts" : "");

	chrome->cpus[number] = place_of(CPUS_PID, FIRST_CPU_TID + number);
	add_named(chrome, ITEM_THREAD_NAME, &chrome->cpus[number], name);
}

/* A track is named when it is first used, so that there are no empty ones. */
static inline const struct place *
place_of_cpu(struct chrome *chrome, uint16_t cpu, bool interrupts)
{
	const unsigned number = 2U * cpu + interrupts;

	if (G_UNLIKELY(!chrome->cpus[number].length))
		name_cpu_track(chrome, number);
	return &chrome->cpus[number];
}

static uint64_t
pid_of(const struct thread *thread)
{
	return thread->pid > 0 && thread->pid < CPUS_PID ? (uint64_t)thread->pid : NO_PROCESS_PID;
}

static void
name_thread_track(const struct chrome *chrome, const struct member *member, size_t number)
{
	const struct thread *thread = member->thread;
	const bool keeps_id = member->life == 1 && thread->id < CPUS_PID;
	struct thread_track *track = &chrome->threads[thread->index];
	char id[ID_TEXT_SIZE];

	query_id_text(chrome->query, thread->id, id);

	g_autofree char *name = keeps_id || !thread->last_name
					? g_strdup(member->name)
					: g_strdup_printf("%s %s", member->name, id);

	track->place = place_of(pid_of(thread), keeps_id ? thread->id : FIRST_SPARE_TID + number);
	track->title = title_new("cpu", member->name, id);
	if (member->opens_process)
		add_named(chrome, ITEM_PROCESS_NAME, &track->place,
			  pid_of(thread) == NO_PROCESS_PID ? "Threads" : member->process);
	add_named(chrome, ITEM_THREAD_NAME, &track->place, name);
}

/* Returns NULL if the thread is NULL or not listed. */
static inline const struct thread_track *
track_of(const struct chrome *chrome, const struct thread *thread)
{
	return thread && thread->index < chrome->thread_count &&
			       chrome->threads[thread->index].title
		       ? &chrome->threads[thread->index]
		       : NULL;
}

/* A thread that only writes markers is not on the list. */
static const struct place *
place_of_sections(struct chrome *chrome, const struct thread *thread)
{
	struct place *place = idmap_ensure(&chrome->section_places, thread->index, sizeof(*place));

	if (place->length)
		return place;

	char id[ID_TEXT_SIZE];
	g_autofree char *name =
		g_strdup_printf("%s %s spans", query_thread_name(chrome->query, thread),
				query_id_text(chrome->query, thread->id, id));

	*place = place_of(pid_of(thread), FIRST_SPARE_TID + chrome->listed_count + thread->index);
	add_named(chrome, ITEM_THREAD_NAME, place, name);
	return place;
}

/* Spans */

static void
add_wake_up(struct chrome *chrome, const struct span *wait, const struct thread_track *wakee)
{
	const struct waker *waker = span_waker(wait);
	const struct thread_track *track = track_of(chrome, waker->thread);

	if (!range_holds(query_held_bounds(chrome->query), waker->time) ||
	    !query_selects_cpu(chrome->query, waker->cpu) || (!track && waker->cpu == CPU_NONE))
		return;

	const struct place *from =
		track ? &track->place : place_of_cpu(chrome, waker->cpu, waker->is_interrupt);
	struct item *item = item_queue_add(chrome->queue, sizeof(*item));

	item->type = ITEM_WAKE_UP;
	item->range = (struct range){ waker->time, wait->seen.begin };
	item->place = from;
	item->wakee = &wakee->place;
	item->id = ++chrome->flows;
}

static void
add_state(struct chrome *chrome, const struct span *span)
{
	const struct thread_track *track = track_of(chrome, span->thread);

	if (!track)
		return;
	add_slice(chrome, &track->place, chrome->phases[phase_of(span)], span);
	if (span_waker(span))
		add_wake_up(chrome, span, track);
}

static void
add_cpu_slice(struct chrome *chrome, const struct span *slice)
{
	if (!query_shows_cpu(chrome->query, slice->cpu))
		return;

	const struct place *place = place_of_cpu(chrome, slice->cpu, false);
	const struct thread_track *track = track_of(chrome, slice->thread);

	if (slice->type == SPAN_NO_DATA)
		add_slice(chrome, place, chrome->unknown, slice);
	else if (slice->type == SPAN_BUSY)
		add_slice(chrome, place, track ? track->title : chrome->other, slice);
}

G_GNUC_NO_INLINE static void
add_interrupt(struct chrome *chrome, const struct span *span)
{
	const uint64_t key = interrupt_value(span->detail->of.interrupt);
	struct title *title = idmap_get(&chrome->interrupts, key);

	if (G_UNLIKELY(!title)) {
		g_autofree char *name = interrupt_text(span->detail->of.interrupt);

		idmap_set(&chrome->interrupts, key, title = title_new("interrupt", name, NULL));
	}
	add_slice(chrome, place_of_cpu(chrome, span->cpu, true), title, span);
}

__attribute__((flatten)) static void
on_span(void *chrome, const struct span *span)
{
	if (!range_length(span->seen))
		return;
	if (TYPES_OF_THREADS & TYPE(span->type))
		add_state(chrome, span);
	else if (TYPES_OF_SLICES & TYPE(span->type))
		add_cpu_slice(chrome, span);
	else
		add_interrupt(chrome, span);
}

static void
add_section(void *self, const struct marked_section *section)
{
	struct chrome *chrome = self;

	if (!section_is_selected(chrome->query, section) || !section_has_range(section))
		return;

	struct item *item = add_named(chrome, section->is_async ? ITEM_ASYNC_SECTION : ITEM_SECTION,
				      place_of_sections(chrome, section->thread), section->name);

	item->range = range_clip(section->range, query_held_bounds(chrome->query));
	item->is_unfinished = section->ending == SECTION_UNFINISHED;
	item->id = chrome->async_sections += section->is_async;
}

static void
on_event(void *self, const struct observed_event *observed)
{
	pairing_take(((struct chrome *)self)->pairing, observed->event, observed->task);
}

/* The export */

static struct chrome *
chrome_new(struct export_job *job)
{
	struct chrome *chrome = g_new0(struct chrome, 1);

	chrome->query = job->query;
	chrome->texts.job = job;
	chrome->queue = item_queue_new(item_texts_writer(&chrome->texts));
	chrome->thread_count = sched_thread_count(job->query->sched);
	chrome->threads = g_new0(struct thread_track, chrome->thread_count);
	chrome->process_of_cpus = place_of(CPUS_PID, FIRST_CPU_TID);
	for (size_t i = 0; i < PHASE_COUNT; i++)
		chrome->phases[i] = title_new("state", phase_names[i], NULL);
	chrome->unknown = title_new("cpu", "(unknown)", NULL);
	chrome->other = title_new("cpu", "(other threads)", NULL);
	chrome->pairing = pairing_new(job->query, (struct section_globs){ 0 }, add_section, chrome);
	return chrome;
}

static void
chrome_free(struct chrome *chrome)
{
	item_queue_free(chrome->queue);
	item_texts_clear(&chrome->texts);
	for (size_t i = 0; i < chrome->thread_count; i++)
		g_free(chrome->threads[i].title);
	g_free(chrome->threads);
	for (size_t i = 0; i < PHASE_COUNT; i++)
		g_free(chrome->phases[i]);
	g_free(chrome->unknown);
	g_free(chrome->other);
	idmap_clear(&chrome->interrupts, g_free);
	idmap_clear(&chrome->section_places, g_free);
	pairing_free(chrome->pairing);
	g_free(chrome);
}

static void
write_heading(struct chrome *chrome, GString *out)
{
	g_autoptr(ThreadList) list = thread_list_new(chrome->query);

	g_string_append_printf(
		out,
		"{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_sort_index\"%.*s,"
		"\"args\":{\"sort_index\":-1}}",
		chrome->process_of_cpus.length, chrome->process_of_cpus.text);
	add_named(chrome, ITEM_PROCESS_NAME, &chrome->process_of_cpus, "CPUs");
	for (size_t i = 0; i < list->count; i++)
		name_thread_track(chrome, &list->members[i], i);
	chrome->listed_count = list->count;
}

static bool
write_chrome(struct export_job *job, GError **err)
{
	if (!query_run_once(job->query, err) || !export_need_switches_or_markers(job->query, err))
		return false;

	struct chrome *chrome = chrome_new(job);
	const struct observer observer = {
		.self = chrome,
		.types = TYPES_OF_THREADS | TYPES_OF_SLICES | TYPES_OF_INTERRUPTS,
		.kinds = KIND(EVENT_MARK),
		.payloads = KIND(EVENT_MARK),
		.scope = ANY_EVENT,
		.needs = NEEDS_WAKERS,
		.on_span = on_span,
		.on_event = on_event,
		.stages = item_queue_stages(chrome->queue),
	};

	write_heading(chrome, job->out);

	const bool ran = query_run(job->query, &observer, 1, err);

	pairing_finish(chrome->pairing);
	item_queue_flush(chrome->queue);
	g_string_append(job->out, "\n],\"displayTimeUnit\":\"ns\"}\n");
	chrome_free(chrome);
	return ran;
}

const struct export_format chrome_format = {
	.name = "chrome",
	.purpose = "Trace Event JSON: CPUs, thread states, wake-ups and spans",
	.payloads = KIND(EVENT_MARK),
	.write = write_chrome,
};
