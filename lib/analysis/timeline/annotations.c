#include "lib/analysis/timeline/annotations.h"

#include "lib/analysis/sections/pairing.h"
#include "lib/base/error.h"
#include "lib/base/idmap.h"
#include "lib/base/text.h"
#include "lib/trace/fields.h"

#define MAX_TEXT 120
#define MAX_NAMES_LISTED 12

/* Which rows of marks an event type goes to. */
struct type_rows {
	size_t count;
	size_t rows[];
};

struct annotations {
	const struct query *query;
	struct timeline *timeline;
	size_t mark_count; /* the row after these is for what programs wrote */
	struct idmap types;
	GPtrArray *type_names, *counter_names;
	bool *marks_met;
	struct pairing *pairing;
	struct idmap rows;     /* by the index of a thread that has one to itself */
	GArray *counted_until; /* of ticks, for each thread and counter */
	GString *text;
};

kind_set
timeline_payloads(const struct timeline_request *request)
{
	return request->marks ? KINDS_ALL : KIND(EVENT_MARK);
}

kind_set
annotations_kinds(const struct timeline_request *request)
{
	return timeline_payloads(request) | pairing_kinds(request->sections) | KIND(EVENT_EXEC) |
	       (request->counters ? KIND(EVENT_COUNTER) : 0);
}

/* One that never ended is drawn for as long as it is known to have lasted. */
static void
draw_section(void *self, const struct marked_section *section)
{
	const struct annotations *annotations = self;
	const struct scale *scale = &annotations->timeline->scale;
	const struct range seen = range_clip(section->range, annotations->timeline->window);
	struct thread_row *row = idmap_get(&annotations->rows, section->thread->index);

	if (!row || section->is_async || section->level >= SECTION_DEPTHS || !range_length(seen) ||
	    !section_has_range(section))
		return;

	const place from = scale_place(scale, seen.begin), to = scale_place(scale, seen.end);

	if (to - from >= scale->least_piece) {
		struct piece *piece =
			lane_add_piece(&row->sections[section->level], COLOUR_SECTION, from, to);

		piece->whole = section->range;
		piece->name = text_intern_printf("%.*s", MAX_TEXT - 1, section->name);
	}
}

struct annotations *
annotations_new(const struct query *query, struct timeline *timeline,
		const struct timeline_request *request)
{
	struct annotations *annotations = g_new(struct annotations, 1);
	const size_t marks = request->marks ? request->marks->len : 0;
	const size_t counters = request->counters ? request->counters->len : 0;

	*annotations = (struct annotations){
		.query = query,
		.timeline = timeline,
		.mark_count = marks,
		.type_names = g_ptr_array_new(),
		.counter_names = g_ptr_array_new(),
		.marks_met = g_new0(bool, marks),
		.pairing = pairing_new(query, request->sections, draw_section, annotations),
		.counted_until = g_array_new(FALSE, TRUE, sizeof(ticks)),
		.text = g_string_new(NULL),
	};
	timeline->mark_row_count = marks + 1;
	timeline->mark_rows = g_new0(struct mark_row, marks + 1);
	for (size_t i = 0; i < marks; i++)
		timeline->mark_rows[i].name = text_intern(request->marks->pdata[i]);
	timeline->mark_rows[marks].name = "trace markers";
	timeline->counter_count = counters;
	timeline->counters = g_new0(struct counter_row, counters);
	for (size_t i = 0; i < counters; i++) {
		timeline->counters[i].name = text_intern(request->counters->pdata[i]);
		timeline->counters[i].counts = g_new0(double, timeline->scale.columns);
	}
	return annotations;
}

void
annotations_free(struct annotations *annotations)
{
	idmap_clear(&annotations->types, g_free);
	g_ptr_array_unref(annotations->type_names);
	g_ptr_array_unref(annotations->counter_names);
	g_free(annotations->marks_met);
	pairing_free(annotations->pairing);
	idmap_clear(&annotations->rows, NULL);
	g_array_unref(annotations->counted_until);
	g_string_free(annotations->text, TRUE);
	g_free(annotations);
}

static bool
is_selected(const struct annotations *annotations, const struct event *event,
	    const struct thread *task)
{
	const struct filter *filter = annotations->query->filter;

	return event->time >= annotations->timeline->window.begin &&
	       event->time <= annotations->timeline->window.end &&
	       query_selects_cpu(annotations->query, event->cpu) &&
	       (task ? query_selects_thread_at(annotations->query, task, event->time)
		     : !filter_picks_threads(filter));
}

/* Returns an event's message or fields. The text is good until the next call. */
static const char *
event_text(struct annotations *annotations, const struct event *event)
{
	event_read_text(event, annotations->text);
	return g_strchomp(g_string_truncate(annotations->text, MAX_TEXT - 1)->str);
}

static void
add_event_mark(struct annotations *annotations, struct mark_row *row, const struct event *event)
{
	const struct mark mark = { .time = event->time, .kind = MARK_EVENT, .cpu = event->cpu };

	row->count++;
	if (marks_add(&row->marks, &annotations->timeline->scale, mark))
		g_array_index(row->marks, struct mark, row->marks->len - 1).text =
			text_intern(event_text(annotations, event));
}

static const struct type_rows *
rows_of_type(struct annotations *annotations, const struct event_type *type)
{
	struct type_rows *found = idmap_get(&annotations->types, type->index);

	if (found)
		return found;

	found = g_malloc0(sizeof(*found) + annotations->mark_count * sizeof(found->rows[0]));
	for (size_t i = 0; i < annotations->mark_count; i++) {
		if (event_type_matches(type, annotations->timeline->mark_rows[i].name)) {
			found->rows[found->count++] = i;
			annotations->marks_met[i] = true;
		}
	}
	idmap_set(&annotations->types, type->index, found);
	g_ptr_array_add(annotations->type_names, (void *)text_intern(type->name));
	return found;
}

static void
spread_count(const struct timeline *timeline, struct counter_row *row, struct range whole,
	     uint64_t count)
{
	const struct range seen = range_clip(whole, timeline->window);

	if (!range_length(seen))
		return;

	const double part =
		(double)count * (double)range_length(seen) / (double)range_length(whole);
	const place last = timeline->scale.columns * COLUMN;
	const place from = MIN(scale_place(&timeline->scale, seen.begin), last - 1);
	const place to = CLAMP(scale_place(&timeline->scale, seen.end), from + 1, last);

	row->total += (uint64_t)(part + 0.5);
	for (place at = from & ~(COLUMN - 1); at < to; at += COLUMN)
		row->counts[at >> PLACE_BITS] +=
			part * (double)(MIN(to, at + COLUMN) - MAX(from, at)) / (double)(to - from);
}

/* "cycles" finds "cycles:u (scaled)" too. */
static bool
counter_matches(const char *name, const char *asked)
{
	return g_str_has_prefix(name, asked) && strchr(": ", name[strlen(asked)]);
}

/* A count grew at some time since its thread's last one, so it is spread over all that time. */
static void
take_count(struct annotations *annotations, const struct event *event, const struct thread *task)
{
	const struct timeline *timeline = annotations->timeline;
	const char *name = name_text(event->other_name);

	if (!name || !task || event->count == COUNT_UNKNOWN)
		return;
	if (!g_ptr_array_find(annotations->counter_names, name, NULL) &&
	    annotations->counter_names->len <= UINT8_MAX)
		g_ptr_array_add(annotations->counter_names, (void *)name);

	const size_t first = task->index * timeline->counter_count;

	if (annotations->counted_until->len < first + timeline->counter_count)
		g_array_set_size(annotations->counted_until,
				 (guint)(first + timeline->counter_count));
	for (size_t i = 0; i < timeline->counter_count; i++) {
		ticks *until = &g_array_index(annotations->counted_until, ticks, first + i);

		if (!counter_matches(name, timeline->counters[i].name))
			continue;

		const ticks since = MAX(*until, task->born);

		if (query_selects_thread_at(annotations->query, task, event->time) &&
		    event->time > 0)
			spread_count(timeline, &timeline->counters[i],
				     (struct range){ MIN(since, event->time - 1), event->time },
				     event->count);
		*until = event->time;
	}
}

void
annotations_take(struct annotations *annotations, const struct event *event,
		 const struct thread *task, struct thread_row *task_row)
{
	if (task_row && task_row->threads == 1 && pairing_wants(annotations->pairing, event)) {
		idmap_set(&annotations->rows, task->index, task_row);
		pairing_take(annotations->pairing, event, task);
	}
	if (event->kind == EVENT_COUNTER)
		take_count(annotations, event, task);
	else if (event->kind == EVENT_MARK && event->type && event->mark.type == MARKER_TEXT &&
		 is_selected(annotations, event, task))
		add_event_mark(annotations,
			       &annotations->timeline->mark_rows[annotations->mark_count], event);
	else if (event->kind == EVENT_EXEC && task_row && task_row->threads == 1 &&
		 is_selected(annotations, event, task))
		marks_add(
			&task_row->marks, &annotations->timeline->scale,
			(struct mark){ .time = event->time, .kind = MARK_EXEC, .cpu = event->cpu });
	if (!annotations->mark_count || !event->type)
		return;

	const struct type_rows *rows = rows_of_type(annotations, event->type);

	for (size_t i = 0; i < rows->count && is_selected(annotations, event, task); i++)
		add_event_mark(annotations, &annotations->timeline->mark_rows[rows->rows[i]],
			       event);
}

static bool
has_counter(const struct annotations *annotations, const char *asked)
{
	for (size_t i = 0; i < annotations->counter_names->len; i++)
		if (counter_matches(annotations->counter_names->pdata[i], asked))
			return true;
	return false;
}

static bool
refuse_name(const struct annotations *annotations, const char *what, const char *asked,
	    const GPtrArray *names, GError **err)
{
	g_autoptr(GString) list = g_string_new(names->len ? "" : "none");

	for (size_t i = 0; i < names->len && i < MAX_NAMES_LISTED; i++)
		g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
	if (names->len > MAX_NAMES_LISTED)
		g_string_append_printf(list, " and %u more", names->len - MAX_NAMES_LISTED);
	return fail(err, "%s: no %s is called '%s'; it has %s", annotations->query->path, what,
		    asked, list->str);
}

bool
annotations_check(const struct annotations *annotations, GError **err)
{
	const struct timeline *timeline = annotations->timeline;

	for (size_t i = 0; i < annotations->mark_count; i++)
		if (!annotations->marks_met[i])
			return refuse_name(annotations, "event", timeline->mark_rows[i].name,
					   annotations->type_names, err);
	for (size_t i = 0; i < timeline->counter_count; i++)
		if (!has_counter(annotations, timeline->counters[i].name))
			return refuse_name(annotations, "counter", timeline->counters[i].name,
					   annotations->counter_names, err);
	return true;
}

void
annotations_finish(struct annotations *annotations)
{
	struct timeline *timeline = annotations->timeline;

	pairing_finish(annotations->pairing);
	if (!timeline->mark_rows[annotations->mark_count].count)
		timeline->mark_row_count--;
}
