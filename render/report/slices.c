/*
 * This packs a trace's own spans for the page, from which slices.js can draw any thread's row and
 * any moment. It is JSON, in gzip:
 *
 *	spans	   chunks of them, each a string of numbers (json.h) for each enum field
 *	stretches  where every span is there; elsewhere only the longer stalls are
 *	reasons	   of the longer waits: the thread, the wait's start and the text
 *	moments	   what the page's links lead to
 *	threads	   those that the rest refers to, and all the others unless they are a crowd
 *	names	   of wakers and interrupts
 */
#include <math.h>

#include "lib/analysis/timeline/labels.h"
#include "lib/analysis/waits/main_reasons.h"
#include "lib/query/span_list.h"
#include "render/report/gzip_text.h"
#include "render/report/html.h"
#include "render/report/json.h"
#include "render/report/span_density.h"
#include "render/timeline/text.h"

#define SPANS_IN_A_CHUNK 32768
/* What a span takes in the page: at least, as a rule, and where it often brings a new thread. */
#define LEAST_SPAN_BYTES 2.5
#define USUAL_SPAN_BYTES 6.5
#define CROWDED_SPAN_BYTES 16.0
/* A second try aims this far under the limit, so that a third is rare. */
#define AIM 0.93
#define MAX_TRIES 6
#define MAX_REASONS 20000
#define SPANS_FOR_A_REASON 100
/* To find a wait's reason takes a step for each span on its CPU meanwhile. */
#define MAX_REASON_STEPS 300000
#define TEXT_AT_A_TIME 262144
#define MAX_TEXT_BYTES 1000

enum field {
	FIELD_KIND,
	FIELD_CPU,    /* plus 1, or 0 */
	FIELD_THREAD, /* its place in `threads` plus 1, or 0 */
	FIELD_END,    /* the step from the end of the span before */
	FIELD_LENGTH, /* 0 if it began where its thread's last span ended */
	FIELD_NAME,   /* its place in `names` plus 1, or 0 */
	FIELDS
};

/* A kind is a type of span, or one of these. */
enum {
	KIND_THROTTLED = SPAN_TYPES,
	KIND_UNSELECTED, /* the slice of a thread that the filter leaves out */
	KINDS
};

#define THREADS_COLOUR (-1)

/* The bands are named as zoom_data.c names their sources. */
static const struct {
	const char *of_cpu, *of_thread;
	int colour_index;
} kinds[KINDS] = {
	[SPAN_RUN] = { "slices", "running", THREADS_COLOUR },
	[SPAN_BUSY] = { "slices", NULL, THREADS_COLOUR },
	[KIND_UNSELECTED] = { "slices", NULL, COLOUR_OTHER },
	[SPAN_NO_DATA] = { "slices", NULL, COLOUR_UNKNOWN },
	[SPAN_HARDIRQ] = { "interrupts", NULL, COLOUR_HARDIRQ },
	[SPAN_SOFTIRQ] = { "interrupts", NULL, COLOUR_SOFTIRQ },
	[STATE_RUNNING] = { NULL, "running", THREADS_COLOUR },
	[STATE_UNKNOWN] = { NULL, "running", COLOUR_UNKNOWN },
	[SPAN_IN_KERNEL] = { NULL, "kernel", COLOUR_KERNEL },
	[STATE_RUNNABLE] = { NULL, "stalls", COLOUR_RUNNABLE },
	[KIND_THROTTLED] = { NULL, "stalls", COLOUR_THROTTLED },
	[STATE_BLOCKED] = { NULL, "stalls", COLOUR_BLOCKED },
};

struct packed_thread {
	uint32_t number;      /* as in FIELD_THREAD */
	uint32_t name_number; /* as in FIELD_NAME */
	uint64_t end;
};

struct packer {
	const struct zoomable *zoomable;
	size_t trace;
	const struct query *query;
	const struct timeline *timeline;
	const struct span_density *density;
	struct observer observer;
	struct gaps stretches;
	bool is_whole;

	struct gzip_text *stream;
	GString *text, *fields[FIELDS];
	size_t spans;
	uint64_t end;
	struct packed_thread *by_index;
	GPtrArray *threads, *names;
	struct idmap name_numbers, interrupts; /* by an interned name, and by an interrupt */
	struct worst_waits waits;
};

static uint32_t
thread_number(struct packer *packer, const struct thread *thread)
{
	if (!thread)
		return 0;
	if (!packer->by_index[thread->index].number) {
		g_ptr_array_add(packer->threads, (void *)thread);
		packer->by_index[thread->index].number = packer->threads->len;
	}
	return packer->by_index[thread->index].number;
}

static uint32_t
name_number(struct packer *packer, const char *name)
{
	const uint64_t key = (uintptr_t)name;

	if (!idmap_get(&packer->name_numbers, key)) {
		g_ptr_array_add(packer->names, (void *)name);
		idmap_set(&packer->name_numbers, key, GUINT_TO_POINTER(packer->names->len));
	}
	return GPOINTER_TO_UINT(idmap_get(&packer->name_numbers, key));
}

static uint32_t
interrupt_number(struct packer *packer, const struct interrupt *interrupt)
{
	const uint64_t key = interrupt_value(*interrupt);

	if (!idmap_get(&packer->interrupts, key))
		idmap_set(&packer->interrupts, key,
			  GUINT_TO_POINTER(name_number(packer, interrupt_name(interrupt))));
	return GPOINTER_TO_UINT(idmap_get(&packer->interrupts, key));
}

static uint32_t
waker_number(struct packer *packer, const struct waker *waker)
{
	if (!waker || waker->is_interrupt || !waker->thread)
		return waker && waker->is_interrupt ? interrupt_number(packer, &waker->interrupt)
						    : 0;

	uint32_t *number = &packer->by_index[waker->thread->index].name_number;

	if (!*number)
		*number = name_number(packer, waker_name(packer->query, waker));
	return *number;
}

static void
end_chunk(struct packer *packer, const char *after)
{
	for (size_t field = 0; field < FIELDS; field++) {
		g_string_prepend(packer->fields[field], field ? ",\"" : "[\"");
		g_string_append(packer->fields[field], field + 1 < FIELDS ? "\"" : after);
		gzip_text_take(packer->stream, packer->fields[field], false);
	}
}

static void
put_span(struct packer *packer, unsigned kind, const struct thread *thread, uint16_t cpu,
	 struct range range, uint32_t name)
{
	const uint64_t begin = offset_of(packer->timeline, range.begin),
		       end = offset_of(packer->timeline, range.end);
	uint64_t *last_end = thread ? &packer->by_index[thread->index].end : NULL;

	if (end <= begin)
		return;
	append_number(packer->fields[FIELD_KIND], kind);
	append_number(packer->fields[FIELD_CPU], cpu == CPU_NONE ? 0 : cpu + 1U);
	append_number(packer->fields[FIELD_THREAD], thread_number(packer, thread));
	append_step(packer->fields[FIELD_END], packer->end, end);
	append_number(packer->fields[FIELD_LENGTH],
		      last_end && *last_end == begin ? 0 : end - begin);
	append_number(packer->fields[FIELD_NAME], name);
	packer->end = end;
	/* Time in the kernel lies within a run, and comes before it. */
	if (last_end && kind != SPAN_IN_KERNEL)
		*last_end = end;
	if (++packer->spans % SPANS_IN_A_CHUNK == 0)
		end_chunk(packer, "\"],");
}

static void
put_wait(struct packer *packer, const struct span *span, struct range range)
{
	const ticks until = CLAMP(throttled_until(span->raw, span->detail), range.begin, range.end);
	const uint16_t cpu =
		span->flags & (SPAN_MIGRATED | SPAN_RUNQUEUE_UNKNOWN) ? CPU_NONE : span->cpu;
	const uint32_t waker = waker_number(packer, span_waker(span));

	put_span(packer, KIND_THROTTLED, span->thread, cpu, (struct range){ range.begin, until },
		 waker);
	put_span(packer, STATE_RUNNABLE, span->thread, cpu, (struct range){ until, range.end },
		 until == range.begin ? waker : 0);
	if (packer->waits.limit)
		worst_waits_add(&packer->waits, span);
}

static void
on_span(void *self, const struct span *span)
{
	struct packer *packer = self;
	/* A span comes in parts if its thread moved between cgroups. */
	const struct range range = packer->query->selection.cgroups ? span->seen : span->whole;
	const bool is_run = span->raw->type == SPAN_RUN;

	if (!range_length(span->seen) || span->flags & SPAN_NESTED)
		return;
	if (span->type == STATE_RUNNABLE)
		put_wait(packer, span, range);
	else if (TYPES_OF_INTERRUPTS & TYPE(span->type))
		put_span(packer, span->type, NULL, span->cpu, range,
			 interrupt_number(packer, &span->detail->of.interrupt));
	else if (span->type == SPAN_BUSY)
		put_span(packer,
			 !span->thread_selected ? KIND_UNSELECTED
			 : is_run		? SPAN_RUN
						: SPAN_BUSY,
			 span->thread, span->cpu, range, 0);
	else if (!is_run)
		put_span(packer, span->type, span->type == SPAN_NO_DATA ? NULL : span->thread,
			 span->cpu, range, 0);
}

static bool
touches_a_stretch(void *self, struct range covered)
{
	const struct packer *packer = self;

	return packer->is_whole || gaps_overlap(&packer->stretches, covered);
}

static void
on_block(void *self, const struct span_batch *batch, ticks latest_before G_GNUC_UNUSED)
{
	struct packer *packer = self;
	struct span_list list;

	for (size_t first = 0; first < batch->count; first += SPANS_IN_A_LIST) {
		list_spans(&list, batch, first, TYPES_IN_A_PAGE | TYPE(SPAN_RUN));
		for (size_t i = 0; i < list.count; i++)
			if (touches_a_stretch(packer, list.spans[i]->whole))
				observe_one(&packer->observer, packer->query, batch,
					    (size_t)(list.spans[i] - batch->spans));
	}
}

/* Adds the stalls that lie outside the stretches, and are at most so long. */
static void
put_kept(struct packer *packer, const GArray *spans, ticks most)
{
	for (size_t i = 0; i < spans->len; i++) {
		struct kept_span kept = g_array_index(spans, struct kept_span, i);
		const struct span_batch batch = { &kept.raw, &kept.detail, 1, 1 };

		if (range_length(kept.raw.whole) && range_length(kept.raw.whole) <= most &&
		    !touches_a_stretch(packer, kept.raw.whole))
			observe_one(&packer->observer, packer->query, &batch, 0);
	}
}

static bool
put_spans(struct packer *packer, GError **err)
{
	append_literal(packer->text, "{\"spans\":[");
	gzip_text_take(packer->stream, packer->text, true);

	const bool read = span_log_read(
		packer->query->log,
		&(struct log_reader){ packer, TYPES_IN_A_PAGE | TYPE(SPAN_RUN), touches_a_stretch,
				      on_block, .backwards = false },
		err);
	const size_t limit = packer->waits.limit;

	/* A copy lacks the run queues that a reason needs. */
	packer->waits.limit = 0;
	put_kept(packer, packer->density->longest, TICKS_MAX);
	put_kept(packer, packer->density->worst, packer->density->least);
	packer->waits.limit = limit;
	end_chunk(packer, "\"]]");
	return read;
}

static void
add_part(GArray *parts, struct wait wait, struct range part)
{
	if (!range_length(part))
		return;
	wait.range = part;
	wait.queues = g_array_copy(wait.queues);
	for (guint i = wait.queues->len; i-- > 0;) {
		struct queued *queued = &g_array_index(wait.queues, struct queued, i);

		queued->range = range_clip(queued->range, part);
		if (!range_length(queued->range))
			g_array_remove_index(wait.queues, i);
	}
	g_array_append_val(parts, wait);
}

/* Returns the longest waits that there is time for, cut where their throttling ends. */
static GArray *
waits_to_explain(struct packer *packer)
{
	const GArray *worst = worst_waits_sorted(&packer->waits);
	GArray *parts = waits_new();
	double steps = 0;

	for (size_t i = 0; i < worst->len; i++) {
		const struct wait wait = g_array_index(worst, struct wait, i);
		const double more = span_density_count(packer->density, wait.range) /
				    (double)MAX(packer->timeline->cpu_count, 1);

		if (steps + more > MAX_REASON_STEPS)
			continue;
		steps += more;
		add_part(parts, wait, (struct range){ wait.range.begin, wait.throttled_until });
		add_part(parts, wait, (struct range){ wait.throttled_until, wait.range.end });
	}
	return parts;
}

static bool
append_reasons(struct packer *packer, GError **err)
{
	g_autoptr(GArray) waits = waits_to_explain(packer);
	g_autofree struct main_reason *mains =
		main_reasons_find(packer->query, (const void *)waits->data, waits->len, err);
	g_autoptr(GString) reason = g_string_new(NULL);

	append_literal(packer->text, ",\"reasons\":[");
	for (size_t i = 0; mains && i < waits->len; i++) {
		const struct wait *wait = &g_array_index(waits, struct wait, i);

		append_main_reason(g_string_truncate(reason, 0), packer->query, mains[i],
				   wait->range.end <= wait->throttled_until
					   ? mains[i].time
					   : range_length(wait->range));
		if (!reason->len)
			continue;
		append_unsigned(g_string_append_c(packer->text, '['),
				thread_number(packer, wait->thread));
		append_unsigned(g_string_append_c(packer->text, ','),
				offset_of(packer->timeline, wait->range.begin));
		append_text(packer->text, ",", reason->str, MAX_TEXT_BYTES);
		append_literal(packer->text, "],");
	}
	close_list(packer->text, "]");
	return mains;
}

static void
append_moment(struct packer *packer, const struct moment *moment)
{
	GString *out = packer->text;

	append_name(out, "{\"name\":", moment->name);
	append_times(out, ",\"times\":[", packer->timeline, moment->range);
	append_text(out, "],\"title\":", moment->title, MAX_TEXT_BYTES);
	append_text(out, ",\"answer\":", moment->answer->str, MAX_TEXT_BYTES);
	append_text(out, ",\"chain\":", moment->chain->str, MAX_TEXT_BYTES);
	append_literal(out, ",\"parts\":[");
	for (size_t i = 0; i < moment->parts->len; i++)
		append_text(out, i ? "," : "", moment->parts->pdata[i], MAX_TEXT_BYTES);
	append_literal(out, "],\"threads\":[");
	for (size_t i = 0; i < moment->threads->len; i++)
		g_string_append_printf(out, "%u,",
				       thread_number(packer, moment->threads->pdata[i]));
	close_list(out, "],\"steps\":[");
	for (size_t i = 0; i < moment->steps->len; i++) {
		const struct moment_step *step =
			&g_array_index(moment->steps, struct moment_step, i);

		append_times(out, "[", packer->timeline, step->range);
		g_string_append_printf(out, ",%u],", thread_number(packer, step->thread));
	}
	close_list(out, "]},");
}

static void
append_thread_facts(const struct packer *packer, const struct thread *thread)
{
	const struct timeline *timeline = packer->timeline;
	const struct role role = thread->index < timeline->role_count
					 ? timeline->roles[thread->index]
					 : (struct role){ .colour_index = COLOUR_OTHER };
	const char *name = query_thread_name(packer->query, thread);
	char id[ID_TEXT_SIZE];
	g_autofree char *subject = subject_text(name, query_id_text(packer->query, thread->id, id));
	const struct range life = thread_life(thread);

	append_name(packer->text, "[", name);
	append_name(packer->text, ",", id);
	append_text(packer->text, ",", subject, SIZE_MAX);
	g_string_append_printf(packer->text, ",%u,%u,%d", role.colour_index, role.row,
			       role.selected);
	append_times(packer->text, ",", timeline, range_clip(life, timeline->window));
	append_literal(packer->text, "],");
}

static void
append_threads(struct packer *packer)
{
	const struct sched *sched = packer->query->sched;
	const bool lists_all = sched_thread_count(sched) <= THREADS_LISTED;

	for (size_t i = 0; lists_all && i < sched_thread_count(sched); i++)
		if (!sched_thread(sched, i)->idle && sched_thread(sched, i)->status.seen &&
		    query_selects_thread(packer->query, sched_thread(sched, i)))
			thread_number(packer, sched_thread(sched, i));
	g_string_append_printf(packer->text, ",\"listsAll\":%d,\"threads\":[",
			       lists_all || packer->is_whole);
	for (size_t i = 0; i < packer->threads->len; i++) {
		if (packer->text->len > TEXT_AT_A_TIME)
			gzip_text_take(packer->stream, packer->text, true);
		append_thread_facts(packer, packer->threads->pdata[i]);
	}
	close_list(packer->text, "]");
}

static void
append_rest(struct packer *packer)
{
	const GPtrArray *moments = packer->zoomable->moments;
	GString *out = packer->text;

	append_literal(out, ",\"kinds\":[");
	for (size_t kind = 0; kind < KINDS; kind++) {
		append_name(out, "[", kinds[kind].of_cpu);
		append_name(out, ",", kinds[kind].of_thread);
		g_string_append_printf(out, ",%d],", kinds[kind].colour_index);
	}
	close_list(out, "],\"stretches\":[");
	for (size_t i = 0; i < packer->stretches.count; i++) {
		append_times(out, "[", packer->timeline, packer->stretches.ranges[i]);
		append_literal(out, "],");
	}
	close_list(out, "],\"moments\":[");
	for (size_t i = 0; i < moments->len; i++)
		if (((const struct moment *)moments->pdata[i])->trace == packer->trace)
			append_moment(packer, moments->pdata[i]);
	close_list(out, "]");
	append_threads(packer);
	append_literal(out, ",\"names\":[");
	for (size_t i = 0; i < packer->names->len; i++)
		append_name(out, i ? "," : "", packer->names->pdata[i]);
	append_unsigned(g_string_append(out, "],\"leastStall\":"),
			ticks_to_ns(packer->density->least, packer->timeline->hz));
	gzip_text_take(packer->stream, g_string_append_c(out, '}'), true);
}

static void
choose_stretches(struct packer *packer, double spans)
{
	const GPtrArray *moments = packer->zoomable->moments;
	g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(struct range));

	packer->is_whole = spans >= (double)packer->density->spans;
	if (packer->is_whole) {
		gaps_add(&packer->stretches, packer->timeline->window);
		return;
	}
	for (size_t i = 0; i < moments->len; i++) {
		const struct moment *moment = moments->pdata[i];

		if (moment->trace == packer->trace)
			g_array_append_val(wanted, moment->range);
	}

	g_autoptr(GArray) chosen = span_density_choose(packer->density, wanted, spans);

	for (size_t i = 0; i < chosen->len; i++)
		gaps_add(&packer->stretches, g_array_index(chosen, struct range, i));
}

static void
packer_clear(struct packer *packer)
{
	for (size_t field = 0; field < FIELDS; field++)
		g_string_free(packer->fields[field], TRUE);
	g_string_free(packer->text, TRUE);
	g_free(packer->by_index);
	g_ptr_array_unref(packer->threads);
	g_ptr_array_unref(packer->names);
	idmap_clear(&packer->name_numbers, NULL);
	idmap_clear(&packer->interrupts, NULL);
	worst_waits_clear(&packer->waits);
	gaps_clear(&packer->stretches);
}

/* Appends about so many spans. */
static bool
pack(GString *out, const struct zoomable *zoomable, size_t trace, double spans, GError **err)
{
	const struct span_density *density = zoomable->densities->pdata[trace];
	struct packer packer = {
		.zoomable = zoomable,
		.trace = trace,
		.query = density->query,
		.timeline = zoomable->timelines->pdata[trace],
		.density = density,
		.observer = { &packer, TYPES_IN_A_PAGE, .on_span = on_span },
		.stream = gzip_text_new(out),
		.text = g_string_new(NULL),
		.by_index = g_new0(struct packed_thread, sched_thread_count(density->query->sched)),
		.threads = g_ptr_array_new(),
		.names = g_ptr_array_new(),
	};

	for (size_t field = 0; field < FIELDS; field++)
		packer.fields[field] = g_string_new(NULL);
	choose_stretches(&packer, spans);
	packer.waits.limit = packer.is_whole
				     ? MAX_REASONS
				     : (size_t)CLAMP(spans / SPANS_FOR_A_REASON, 1, MAX_REASONS);

	const bool packed = put_spans(&packer, err) && append_reasons(&packer, err);

	append_rest(&packer);
	gzip_text_finish(packer.stream);
	packer_clear(&packer);
	return packed;
}

bool
append_slices(GString *out, const struct zoomable *zoomable, size_t trace, struct slices_room room,
	      bool *is_whole, GError **err)
{
	const struct span_density *density = zoomable->densities->pdata[trace];
	const size_t start = out->len;
	const double all = (double)density->spans;
	const double usual = sched_thread_count(density->query->sched) > THREADS_LISTED
				     ? CROWDED_SPAN_BYTES
				     : USUAL_SPAN_BYTES;
	double spans =
		all * LEAST_SPAN_BYTES <= (double)room.whole ? all : (double)room.part / usual;

	for (unsigned tries = 1;; tries++) {
		*is_whole = spans >= all;
		if (!pack(g_string_truncate(out, start), zoomable, trace, spans, err))
			return false;
		if (out->len - start <= (*is_whole ? room.whole : room.part) || tries > MAX_TRIES)
			return true;
		/* Some of the bytes do not shrink with the spans, so each try cuts deeper. */
		spans *= tries == MAX_TRIES
				 ? 0
				 : pow(AIM * (double)room.part / (double)(out->len - start), tries);
	}
}
