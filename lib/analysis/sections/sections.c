/* The sections of each name: how long they took, and what their threads did meanwhile. */
#include "lib/analysis/sections/sections.h"

#include <inttypes.h>

#include "lib/analysis/aggregate/distribution.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/sections/fold_numbers.h"
#include "lib/analysis/sections/pairing.h"
#include "lib/analysis/sections/pending_times.h"
#include "lib/base/error.h"
#include "lib/base/text.h"

/* Any more names share one row. */
#define MAX_NAMES 10000

static const struct column columns[] = {
	{ "name", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "count", NULL, COLUMN_AMOUNT, COLUMN_COMPARED },
	{ "total", NULL, COLUMN_DURATION, 0 },
	{ "p50", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "p99", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "max", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "run", "running", COLUMN_DURATION, 0 },
	{ "wait", "waiting", COLUMN_DURATION, 0 },
	{ "sleep", "asleep", COLUMN_DURATION, 0 },
	{ "blocked", NULL, COLUMN_DURATION, COLUMN_RARE },
	{ "off", NULL, COLUMN_DURATION, COLUMN_RARE },
	{ "unknown", NULL, COLUMN_DURATION, COLUMN_RARE },
	{ "nested", NULL, COLUMN_AMOUNT, COLUMN_DETAIL },
	{ "unfinished", NULL, COLUMN_AMOUNT, COLUMN_RARE },
	{ "cut", "cut by a loss", COLUMN_AMOUNT, COLUMN_RARE },
	{ "longest", NULL, COLUMN_TEXT, COLUMN_DETAIL },
};

struct row {
	struct section_group group;
	struct distribution lengths;
	ticks total, time_in[LIVE_STATES]; /* inside the window */
	ticks longest_outlasting;	   /* of those that the window or the trace ends in */
	uint64_t nested, unfinished, cut;
};

struct sections {
	struct analysis_run run;
	struct pairing *pairing;
	GPtrArray *rows;
	GHashTable *by_name;
	struct pending_times *pending;
	struct row *last_row;
	GArray *candidates;	       /* of struct found_section, to choose from */
	ticks least;		       /* no shorter section can still be chosen */
	ticks longest_in_a_thread;     /* selected or not */
	bool has_events, has_sections; /* in all of the trace */
};

static struct row *
row_for(struct sections *sections, const char *name)
{
	char folded[MAX_SECTION_NAME + 1];

	fold_numbers(name, folded);
	if (sections->last_row && strcmp(sections->last_row->group.name, folded) == 0)
		return sections->last_row;

	struct row *row = sections->last_row = g_hash_table_lookup(sections->by_name, folded);

	if (row || sections->rows->len > MAX_NAMES)
		return row ? row : sections->rows->pdata[MAX_NAMES];
	row = g_new0(struct row, 1);
	if (sections->rows->len < MAX_NAMES)
		g_hash_table_insert(sections->by_name, row->group.name = g_strdup(folded), row);
	g_ptr_array_add(sections->rows, row);
	return row;
}

static void
row_free(void *self)
{
	struct row *row = self;

	for (size_t i = 0; i < LONGEST_OF_A_NAME; i++)
		g_free(row->group.longest[i].name);
	distribution_clear(&row->lengths);
	g_free(row->group.name);
	g_free(row);
}

static struct found_section
found_new(const struct marked_section *section, const struct row *row)
{
	return (struct found_section){ section->range,
				       section->thread,
				       g_strdup(section->name),
				       section->is_async,
				       row->group.name ? &row->group : NULL,
				       section->ender };
}

static void
found_clear(void *found)
{
	g_free(((struct found_section *)found)->name);
}

/* In a tie, the one that ended first stays first. */
static void
rank_in_row(struct row *row, const struct marked_section *section)
{
	struct found_section *longest = row->group.longest;
	size_t rank = MIN(row->group.count, LONGEST_OF_A_NAME);

	while (rank && range_length(longest[rank - 1].range) < range_length(section->range))
		rank--;
	if (rank == LONGEST_OF_A_NAME)
		return;
	found_clear(&longest[LONGEST_OF_A_NAME - 1]);
	memmove(longest + rank + 1, longest + rank,
		(LONGEST_OF_A_NAME - 1 - rank) * sizeof(*longest));
	longest[rank] = found_new(section, row);
}

static guint
rank_asked(const struct sections *sections)
{
	return MAX(sections->run.options.sections.rank, 1);
}

static int
compare_lengths(const void *left, const void *right)
{
	const ticks a = range_length(((const struct found_section *)left)->range),
		    b = range_length(((const struct found_section *)right)->range);

	return (a < b) - (a > b);
}

static void
keep_longest(struct sections *sections)
{
	const guint rank = rank_asked(sections);

	g_array_sort(sections->candidates, compare_lengths);
	if (sections->candidates->len < rank)
		return;
	g_array_set_size(sections->candidates, rank);
	/* In a tie, the one that ended first stays. */
	sections->least =
		range_length(
			g_array_index(sections->candidates, struct found_section, rank - 1).range) +
		1;
}

static void
add_candidate(struct sections *sections, const struct marked_section *section,
	      const struct row *row)
{
	const char *glob = sections->run.options.sections.name;

	if (range_length(section->range) < sections->least ||
	    (glob && strcmp(glob, section->name) != 0 && g_strcmp0(glob, row->group.name) != 0 &&
	     !text_matches(glob, section->name)))
		return;

	const struct found_section found = found_new(section, row);

	if (g_array_append_val(sections->candidates, found)->len / 2 >= rank_asked(sections))
		keep_longest(sections);
}

static void
add_times(struct sections *sections, struct row *row, const struct marked_section *section)
{
	const struct range bounds = query_held_bounds(sections->run.query),
			   pending = range_clip(section->pending, bounds);

	row->total += range_length(range_clip(section->range, bounds));
	for (size_t state = 0; state < LIVE_STATES; state++)
		row->time_in[state] += section->time_in[state];
	if (range_length(pending))
		pending_times_add(sections->pending, row->time_in, section->thread->index, pending);
}

static void
on_section(void *self, const struct marked_section *section)
{
	struct sections *sections = self;
	const bool is_whole = section->ending == SECTION_WHOLE;

	sections->has_sections = true;
	if (!section->is_async)
		sections->longest_in_a_thread =
			MAX(sections->longest_in_a_thread, section->ending == SECTION_FORGOTTEN
								   ? TICKS_MAX
								   : range_length(section->range));
	if (!section_is_selected(sections->run.query, section))
		return;

	struct row *row = row_for(sections, section->name);

	row->cut += section->ending == SECTION_CUT;
	row->unfinished += !is_whole && section->ending != SECTION_CUT;
	if (is_whole && !sections->run.options.sections.lengths_only)
		add_times(sections, row, section);
	if (is_whole && section->range.end < query_held_bounds(sections->run.query).end) {
		rank_in_row(row, section);
		add_candidate(sections, section, row);
		distribution_add(&row->lengths, range_length(section->range));
		row->group.count++;
		row->nested += section->level > 0;
	} else if (section->ending != SECTION_CUT) {
		row->longest_outlasting =
			MAX(row->longest_outlasting, range_length(section->range));
	}
}

static void
on_span(void *self, const struct span *span)
{
	struct sections *sections = self;

	pairing_take_span(sections->pairing, span);
	pending_times_take_span(sections->pending, span);
}

static void
on_event(void *self, const struct observed_event *observed)
{
	pairing_take(((struct sections *)self)->pairing, observed->event, observed->task);
}

/* Most traces have no sections, and their spans need not be looked at. */
static void
on_batch(void *self, const struct observer *observer, const struct span_batch *batch)
{
	struct sections *sections = self;
	struct observer plain = *observer;

	for (size_t i = 0; !sections->has_events && i < batch->count; i++)
		sections->has_events = batch->spans[i].type == SPAN_EVENT &&
				       pairing_wants(sections->pairing, batch->details[i].of.event);
	plain.on_batch = NULL;
	if (sections->has_events)
		observe_batch(&plain, sections->run.query, batch);
}

static void
clear(struct analysis_run *run)
{
	struct sections *sections = (struct sections *)run;

	if (!sections->pairing)
		return;
	pairing_free(sections->pairing);
	g_ptr_array_unref(sections->rows);
	g_hash_table_unref(sections->by_name);
	pending_times_free(sections->pending);
	g_array_unref(sections->candidates);
}

static void
start(void *self)
{
	struct sections *sections = self;
	struct analysis_run *run = self;

	clear(run);
	sections->pairing = pairing_new(run->query, run->options.sections.globs, on_section, self);
	sections->rows = g_ptr_array_new_with_free_func(row_free);
	sections->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	sections->pending = pending_times_new();
	sections->candidates = g_array_new(FALSE, FALSE, sizeof(struct found_section));
	g_array_set_clear_func(sections->candidates, found_clear);
	sections->last_row = NULL;
	sections->least = sections->longest_in_a_thread = 0;
	sections->has_events = sections->has_sections = false;
}

static void
put_states(struct table *table, const struct trace_caps *caps, const struct row *row)
{
	const ticks *time = row->time_in;
	ticks known = 0;

	for (size_t state = STATE_RUNNING; state < LIVE_STATES; state++)
		known += time[state];
	table_put_duration_if(table, known, time[STATE_RUNNING]);
	table_put_duration_if(table, known && has_waits(caps), time[STATE_RUNNABLE]);
	table_put_duration_if(table, known && caps->has_sleep, time[STATE_SLEEPING]);
	table_put_duration_if(table, known && caps->has_sleep, time[STATE_BLOCKED]);
	table_put_duration_if(table, known, time[STATE_OFF] + time[STATE_STOPPED]);
	table_put_duration_if(table, known, row->total - MIN(known, row->total));
}

static void
put_row(struct table *table, const struct analysis_run *run, struct row *row)
{
	const uint64_t count = row->group.count;
	/* A limit must catch a section that hangs. */
	const ticks outlasting = run->options.has_limits ? row->longest_outlasting : 0;

	row->group.lengths = &row->lengths;
	row->group.median = distribution_percentile(&row->lengths, 500);
	table_put_text(table, row->group.name ? row->group.name : "(other names)");
	table_put_count(table, count);
	table_put_duration_if(table, count || row->total, row->total);
	table_put_duration_if(table, count, row->group.median);
	table_put_duration_if(table, count, distribution_percentile(&row->lengths, 990));
	table_put_duration_if(table, count || outlasting, MAX(row->lengths.max, outlasting));
	put_states(table, run->query->caps, row);
	table_put_count(table, row->nested);
	table_put_count(table, row->unfinished);
	table_put_count(table, row->cut);
	table_put_text(table, row->group.longest[0].name);
}

static bool
need_sections(const struct sections *sections, GError **err)
{
	const struct query *query = sections->run.query;
	const char *begin = sections->run.options.sections.globs.begin;

	if (sections->has_sections)
		return true;
	if (begin)
		return fail(err,
			    "%s: --begin '%s' begins no span; it takes an event's name, as in "
			    "`stats events`, or all of a marker's text, as in 'start *'",
			    query->path, begin);
	if (query->caps->kinds & KIND(EVENT_MARK))
		return fail(err,
			    "%s: no marker in this trace says that it begins a span; choose those "
			    "that do with --begin GLOB --end GLOB",
			    query->path);
	return fail(err,
		    "%s: no spans in this trace; have the program write B|PID|NAME and E|PID to "
		    "trace_marker, or choose two events with --begin GLOB --end GLOB",
		    query->path);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	struct sections *sections = (struct sections *)run;
	const uint64_t stray_ends = pairing_stray_ends(sections->pairing);

	pairing_finish(sections->pairing);
	keep_longest(sections);
	/* A report has the table only if there is something in it, or it was asked for. */
	if ((!run->options.in_report || run->options.sections.globs.begin) &&
	    !need_sections(sections, err))
		return NULL;

	struct table *table = table_new(columns, G_N_ELEMENTS(columns), run->query->hz);

	for (size_t i = 0; i < sections->rows->len; i++)
		put_row(table, run, sections->rows->pdata[i]);
	table->sort = "total";
	if (stray_ends)
		table_note(table, "%" PRIu64 " end%s no beginning in the trace.", stray_ends,
			   stray_ends == 1 ? " has" : "s have");
	if (sections->rows->len > MAX_NAMES)
		table_note(table, "The names after the first 10,000 share the row (other names).");
	note_gaps(table, run->query);
	return table;
}

GPtrArray *
sections_groups(const struct analysis_run *run)
{
	const GPtrArray *rows = ((const struct sections *)run)->rows;
	GPtrArray *groups = g_ptr_array_new();

	for (size_t i = 0; i < rows->len; i++) {
		struct row *row = rows->pdata[i];

		if (row->group.name && row->group.count)
			g_ptr_array_add(groups, &row->group);
	}
	return groups;
}

ticks
sections_longest_in_a_thread(const struct analysis_run *run)
{
	return ((const struct sections *)run)->longest_in_a_thread;
}

const struct found_section *
sections_chosen(const struct analysis_run *run, GError **err)
{
	const struct sections *sections = (const struct sections *)run;
	const guint rank = rank_asked(sections), count = sections->candidates->len;
	const char *path = run->query->path, *name = run->options.sections.name;

	if (count >= rank)
		return &g_array_index(sections->candidates, struct found_section, rank - 1);
	if (count)
		error_set(err, ERROR_FAILED,
			  "%s: --worst=%u asks for more spans than the %u that there are", path,
			  rank, count);
	else
		error_set(err, ERROR_FAILED,
			  "%s: no whole span is called '%s'; `stats spans` lists the names", path,
			  name ? name : "*");
	return NULL;
}

static bool
begin(struct analysis_run *run, GError **err G_GNUC_UNUSED)
{
	run->observer.kinds = pairing_kinds(run->options.sections.globs);
	run->observer.starts_at = run->options.sections.globs.begin ? 0 : KIND(EVENT_MARK);
	run->observer.types = run->options.sections.lengths_only ? 0 : TYPES_OF_THREADS;
	return true;
}

const struct analysis sections_analysis = {
	.name = "spans",
	.purpose = "how long a program's own spans took, and what their threads did",
	.cut = { "a span", NULL },
	.size = sizeof(struct sections),
	.begin = begin,
	.observer = { .payloads = KIND(EVENT_MARK),
		      .scope = ANY_PLACE | ANY_EVENT,
		      .start = start,
		      .on_span = on_span,
		      .on_event = on_event,
		      .on_batch = on_batch },
	.finish = finish,
	.clear = clear,
};
