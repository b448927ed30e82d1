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
#include <inttypes.h>

#include "lib/analysis/aggregate/keys.h"
#include "lib/analysis/sections/pairing.h"
#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/export/export.h"
#include "lib/export/thread_list.h"

#define CPUS_PID FIRST_MADE_UP_ID
#define NO_PROCESS_PID (CPUS_PID + 1)
#define FIRST_CPU_TID (CPUS_PID + 2)
#define FIRST_SPARE_TID (FIRST_CPU_TID + 2 * MAX_CPUS)
/* For an event's keys and numbers. */
#define EVENT_ROOM 256

/* Parts of events, ready to copy. */
struct track {
	GString *place; /* ,"pid":1,"tid":2 */
	GString *title; /* of a thread: its slices on a CPU, from their name on */
};

struct chrome {
	struct export_job *job;
	const struct thread_list *thread_list;
	struct track *threads;		  /* one for each member of the list */
	struct track *cpus;		  /* two for each: its slices, and its interrupts */
	GString *phases[PHASE_COUNT];	  /* as titles */
	GString *unknown, *other, *wakes; /* the same */
	struct idmap interrupts;	  /* their titles */
	GPtrArray *texts;		  /* it owns every place and title */
	struct pairing *pairing;
	struct idmap section_places; /* by the thread's index */
	uint64_t flows, async_sections;
};

static void
text_free(void *text)
{
	g_string_free(text, TRUE);
}

static GString *
title_new(struct chrome *chrome, const char *category, const char *name)
{
	GString *title = g_string_new(NULL);

	g_string_printf(title, ",\"cat\":\"%s\",\"name\":", category);
	append_json(title, name, strlen(name));
	g_ptr_array_add(chrome->texts, title);
	return title;
}

static void
write_name(struct chrome *chrome, const char *of, const GString *place, const char *name)
{
	GString *out = chrome->job->out;

	g_string_append_printf(
		out, ",\n{\"ph\":\"M\",\"name\":\"%s_name\"%s,\"args\":{\"name\":", of, place->str);
	append_json(out, name, strlen(name));
	g_string_append(out, "}}");
}

static GString *
place_new(struct chrome *chrome, uint64_t pid, uint64_t tid)
{
	GString *place = g_string_new(",\"pid\":");

	append_unsigned(place, pid);
	append_unsigned(g_string_append(place, ",\"tid\":"), tid);
	g_ptr_array_add(chrome->texts, place);
	return place;
}

/* A track is named when it is first used, so that there are no empty ones. */
static const GString *
place_of_cpu(struct chrome *chrome, uint16_t cpu, bool interrupts)
{
	const unsigned number = 2U * cpu + interrupts;
	struct track *track = &chrome->cpus[number];

	if (G_UNLIKELY(!track->place)) {
		g_autofree char *name =
			g_strdup_printf("CPU %u%s", cpu, interrupts ? " interrupts" : "");

		track->place = place_new(chrome, CPUS_PID, FIRST_CPU_TID + number);
		write_name(chrome, "thread", track->place, name);
	}
	return track->place;
}

static void
introduce_thread(struct chrome *chrome, size_t number)
{
	const struct member *member = &chrome->thread_list->members[number];
	const task_id id = member->thread->id;
	const bool has_process = member->process && member->pid > 0 && member->pid < CPUS_PID;
	const bool keeps_id = member->life == 1 && id < CPUS_PID;
	struct track *track = &chrome->threads[number];
	char id_text[ID_TEXT_SIZE];

	query_id_text(chrome->job->query, id, id_text);

	g_autofree char *name = keeps_id || !member->thread->last_name
					? g_strdup(member->name)
					: g_strdup_printf("%s %s", member->name, id_text);

	track->place = place_new(chrome, has_process ? (uint64_t)member->pid : NO_PROCESS_PID,
				 keeps_id ? id : FIRST_SPARE_TID + number);
	track->title = title_new(chrome, "cpu", member->name);
	g_string_append_printf(track->title, ",\"args\":{\"id\":\"%s\"}", id_text);
	if (member->opens_process)
		write_name(chrome, "process", track->place,
			   has_process ? member->process : "Threads");
	write_name(chrome, "thread", track->place, name);
	export_drain(chrome->job);
}

static const struct track *
track_of(const struct chrome *chrome, const struct thread *thread)
{
	const struct member *member = thread_list_find(chrome->thread_list, thread);

	return member ? &chrome->threads[member - chrome->thread_list->members] : NULL;
}

static const GString *
title_of_interrupt(struct chrome *chrome, struct interrupt interrupt)
{
	GString *title = idmap_get(&chrome->interrupts, interrupt_value(interrupt));

	if (G_UNLIKELY(!title)) {
		g_autofree char *name = interrupt_text(interrupt);

		title = title_new(chrome, "interrupt", name);
		idmap_set(&chrome->interrupts, interrupt_value(interrupt), title);
	}
	return title;
}

static inline char *
put_microseconds(char *to, uint64_t ns)
{
	return put_padded(put_literal(put_unsigned(to, ns / 1000), "."), ns % 1000, 3);
}

static inline void
write_slice(struct chrome *chrome, const GString *place, const GString *title, struct range range)
{
	const uint64_t begin = export_ns(chrome->job->query, range.begin);
	const uint64_t end = export_ns(chrome->job->query, range.end);
	char *to = put_room(chrome->job->out, EVENT_ROOM + title->len);

	to = put_microseconds(put_literal(to, ",\n{\"ph\":\"X\",\"ts\":"), begin);
	to = put_microseconds(put_literal(to, ",\"dur\":"), end - begin);
	put_done(chrome->job->out, put_literal(put_string(put_string(to, place), title), "}"));
	export_drain(chrome->job);
}

static inline void
write_flow(struct chrome *chrome, bool ends, const GString *place, ticks time)
{
	char *to = put_room(chrome->job->out, EVENT_ROOM);

	to = ends ? put_literal(to, ",\n{\"ph\":\"f\",\"bp\":\"e\",\"ts\":")
		  : put_literal(to, ",\n{\"ph\":\"s\",\"ts\":");
	to = put_microseconds(to, export_ns(chrome->job->query, time));
	to = put_unsigned(put_literal(to, ",\"id\":"), chrome->flows);
	put_done(chrome->job->out,
		 put_literal(put_string(put_string(to, place), chrome->wakes), "}"));
}

static void
write_wake_up(struct chrome *chrome, const struct span *wait, const struct track *woken)
{
	const struct waker *waker = span_waker(wait);
	const struct query *query = chrome->job->query;
	const struct track *track = track_of(chrome, waker->thread);

	if (!range_holds(query_held_bounds(query), waker->time) ||
	    !query_selects_cpu(query, waker->cpu) || (!track && waker->cpu == CPU_NONE))
		return;

	const GString *from =
		track ? track->place : place_of_cpu(chrome, waker->cpu, waker->is_interrupt);

	chrome->flows++;
	write_slice(chrome, from, chrome->wakes, (struct range){ waker->time, waker->time });
	write_flow(chrome, false, from, waker->time);
	write_flow(chrome, true, woken->place, wait->seen.begin);
}

static void
write_state(struct chrome *chrome, const struct span *span)
{
	const struct track *track = track_of(chrome, span->thread);

	if (!track || !range_length(span->seen))
		return;
	write_slice(chrome, track->place, chrome->phases[phase_of(span)], span->seen);
	if (span_waker(span))
		write_wake_up(chrome, span, track);
}

static void
write_cpu_slice(struct chrome *chrome, const struct span *slice)
{
	if (!range_length(slice->seen) || !query_shows_cpu(chrome->job->query, slice->cpu))
		return;

	const GString *place = place_of_cpu(chrome, slice->cpu, false);
	const struct track *track = track_of(chrome, slice->thread);

	if (slice->type == SPAN_NO_DATA)
		write_slice(chrome, place, chrome->unknown, slice->seen);
	else if (slice->type == SPAN_BUSY)
		write_slice(chrome, place, track ? track->title : chrome->other, slice->seen);
}

static void
on_span(void *chrome, const struct span *span)
{
	if (TYPES_OF_THREADS & TYPE(span->type))
		write_state(chrome, span);
	else if (TYPES_OF_SLICES & TYPE(span->type))
		write_cpu_slice(chrome, span);
	else if (range_length(span->seen))
		write_slice(chrome, place_of_cpu(chrome, span->cpu, true),
			    title_of_interrupt(chrome, span->detail->of.interrupt), span->seen);
}

/* A thread that only writes markers is not on the list. */
static const GString *
place_of_sections(struct chrome *chrome, const struct thread *thread)
{
	GString *place = idmap_get(&chrome->section_places, thread->index);

	if (place)
		return place;

	const struct query *query = chrome->job->query;
	const bool has_process = thread->pid > 0 && thread->pid < CPUS_PID;
	char id[ID_TEXT_SIZE];
	g_autofree char *name = g_strdup_printf("%s %s spans", query_thread_name(query, thread),
						query_id_text(query, thread->id, id));

	place = place_new(chrome, has_process ? (uint64_t)thread->pid : NO_PROCESS_PID,
			  FIRST_SPARE_TID + chrome->thread_list->count + thread->index);
	idmap_set(&chrome->section_places, thread->index, place);
	write_name(chrome, "thread", place, name);
	return place;
}

static void
write_async_edge(struct chrome *chrome, char phase, const GString *place, const GString *title,
		 ticks time)
{
	GString *out = chrome->job->out;

	g_string_append_printf(
		out, ",\n{\"ph\":\"%c\",\"id2\":{\"local\":\"%" PRIu64 "\"}%s%s,\"ts\":", phase,
		chrome->async_sections, place->str, title->str);
	put_done(out, put_literal(put_microseconds(put_room(out, EVENT_ROOM),
						   export_ns(chrome->job->query, time)),
				  "}"));
	export_drain(chrome->job);
}

static void
write_section(void *self, const struct marked_section *section)
{
	struct chrome *chrome = self;
	const struct query *query = chrome->job->query;
	const struct range seen = range_clip(section->range, query_held_bounds(query));

	if (!section_is_selected(query, section) || section->ending == SECTION_CUT ||
	    section->ending == SECTION_FORGOTTEN)
		return;

	const GString *place = place_of_sections(chrome, section->thread);
	GString *title = title_new(chrome, "span", section->name);

	if (section->ending == SECTION_UNFINISHED)
		g_string_append(title, ",\"args\":{\"unfinished\":true}");
	if (section->is_async) {
		chrome->async_sections++;
		write_async_edge(chrome, 'b', place, title, seen.begin);
		write_async_edge(chrome, 'e', place, title, seen.end);
	} else {
		write_slice(chrome, place, title, seen);
	}
	g_ptr_array_set_size(chrome->texts, (int)chrome->texts->len - 1); /* names are countless */
}

static void
on_event(void *self, const struct observed_event *observed)
{
	pairing_take(((struct chrome *)self)->pairing, observed->event, observed->task);
}

static void
begin(struct chrome *chrome)
{
	const GString *cpus = place_new(chrome, CPUS_PID, FIRST_CPU_TID);

	for (size_t i = 0; i < PHASE_COUNT; i++)
		chrome->phases[i] = title_new(chrome, "state", phase_names[i]);
	chrome->unknown = title_new(chrome, "cpu", "(unknown)");
	chrome->other = title_new(chrome, "cpu", "(other threads)");
	chrome->wakes = title_new(chrome, "wake", "wakes");
	g_string_append_printf(
		chrome->job->out,
		"{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_sort_index\"%s,"
		"\"args\":{\"sort_index\":-1}}",
		cpus->str);
	write_name(chrome, "process", cpus, "CPUs");
	for (size_t i = 0; i < chrome->thread_list->count; i++)
		introduce_thread(chrome, i);
}

static bool
write_chrome(struct export_job *job, GError **err)
{
	if (!query_run_once(job->query, err) || (!(job->query->caps->kinds & KIND(EVENT_MARK)) &&
						 !query_need_switches(job->query, err)))
		return false;

	g_autoptr(ThreadList) thread_list = thread_list_new(job->query);
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(text_free);
	g_autofree struct track *threads = g_new0(struct track, thread_list->count);
	g_autofree struct track *cpus = g_new0(struct track, 2 * MAX_CPUS);
	struct chrome chrome = { job, thread_list, threads, cpus, .texts = texts };
	g_autoptr(Pairing) pairing = chrome.pairing =
		pairing_new(job->query, (struct section_globs){ 0 }, write_section, &chrome);
	const struct observer observer = {
		.self = &chrome,
		.types = TYPES_OF_THREADS | TYPES_OF_SLICES | TYPES_OF_INTERRUPTS,
		.kinds = KIND(EVENT_MARK),
		.payloads = KIND(EVENT_MARK),
		.scope = ANY_EVENT,
		.needs = NEEDS_WAKERS,
		.on_span = on_span,
		.on_event = on_event,
	};

	begin(&chrome);

	const bool ran = query_run(job->query, &observer, 1, err);

	pairing_finish(pairing);
	idmap_clear(&chrome.section_places, NULL);
	g_string_append(job->out, "\n],\"displayTimeUnit\":\"ns\"}\n");
	idmap_clear(&chrome.interrupts, NULL);
	return ran;
}

const struct export_format chrome_format = {
	.name = "chrome",
	.purpose = "Trace Event JSON: CPUs, thread states, wake-ups and spans",
	.payloads = KIND(EVENT_MARK),
	.write = write_chrome,
};
