#include "lib/export/sqlite/span_tables.h"

#include "lib/analysis/offcpu/causes.h"
#include "lib/analysis/sections/pairing.h"
#include "lib/analysis/waits/wait_cells.h"
#include "lib/base/text.h"
#include "lib/export/sqlite/explained_waits.h"

static const char schema[] =
	"CREATE TABLE thread_states (thread INTEGER REFERENCES threads, start_ns INTEGER, "
	"duration_ns INTEGER, state TEXT, cpu INTEGER, reason TEXT, by TEXT, "
	"by_thread INTEGER REFERENCES threads, waker INTEGER REFERENCES threads, "
	"waker_interrupt TEXT);"
	"CREATE TABLE cpu_slices (cpu INTEGER, start_ns INTEGER, duration_ns INTEGER, state TEXT, "
	"thread INTEGER REFERENCES threads);"
	"CREATE TABLE interrupts (cpu INTEGER, start_ns INTEGER, duration_ns INTEGER, kind TEXT, "
	"number INTEGER, name TEXT, outermost INTEGER);"
	"CREATE TABLE spans (thread INTEGER REFERENCES threads, start_ns INTEGER, "
	"duration_ns INTEGER, name TEXT, async INTEGER, finished INTEGER)";

static const char indexes[] =
	"CREATE INDEX thread_states_by_thread ON thread_states (thread, start_ns);"
	"CREATE INDEX waits_by_duration ON thread_states (duration_ns) WHERE state = 'waiting';"
	"CREATE INDEX cpu_slices_by_time ON cpu_slices (start_ns, cpu);"
	"CREATE INDEX interrupts_by_time ON interrupts (start_ns, cpu);"
	"CREATE INDEX spans_by_thread ON spans (thread, start_ns);"
	"CREATE INDEX spans_by_name ON spans (name, duration_ns)";

/* Every table starts with the first three. */
enum {
	ROW_SUBJECT,
	ROW_START,
	ROW_DURATION,

	THREAD_STATE = ROW_DURATION + 1,
	THREAD_CPU,
	THREAD_REASON,
	THREAD_BY,
	THREAD_BY_THREAD,
	THREAD_WAKER,
	THREAD_WAKER_INTERRUPT,
	THREAD_COLUMNS,

	SLICE_STATE = ROW_DURATION + 1,
	SLICE_THREAD,
	SLICE_COLUMNS,

	IRQ_KIND = ROW_DURATION + 1,
	IRQ_NUMBER,
	IRQ_NAME,
	IRQ_OUTERMOST,
	IRQ_COLUMNS,

	SECTION_NAME = ROW_DURATION + 1,
	SECTION_IS_ASYNC,
	SECTION_IS_FINISHED,
	SECTION_COLUMNS,
};

static const char *const state_words[SPAN_TYPES] = {
	[STATE_UNKNOWN] = "unknown",   [STATE_RUNNING] = "running", [STATE_RUNNABLE] = "waiting",
	[STATE_SLEEPING] = "sleeping", [STATE_BLOCKED] = "blocked", [STATE_STOPPED] = "stopped",
	[STATE_OFF] = "off",	       [SPAN_BUSY] = "busy",	    [SPAN_IDLE] = "idle",
	[SPAN_NO_DATA] = "unknown",
};

struct span_tables {
	struct query *query;
	struct inserter *states, *slices, *interrupts, *sections;
	struct analysis_run *causes; /* it only names them */
	struct pairing *pairing;
	GArray *named;
	bool explains_waits;
	/* Safe texts, by a name's id, an interrupt's value and a reason's key. */
	struct idmap names, interrupt_texts, reason_texts;
	struct keys reasons;
};

static const char *
keep_safe(struct idmap *texts, uint64_t key, const char *text)
{
	g_autofree char *safe = text_safe(text ? text : "");
	const char *kept = text_intern(safe);

	idmap_set(texts, key, (void *)kept);
	return kept;
}

static struct cell
name_cell(struct span_tables *tables, name_id name)
{
	const char *safe = idmap_get(&tables->names, name);

	return cell_of_text(safe || !name ? safe
					  : keep_safe(&tables->names, name, name_text(name)));
}

static struct cell
interrupt_cell(struct span_tables *tables, struct interrupt interrupt)
{
	const uint64_t key = interrupt_value(interrupt);
	const char *safe = idmap_get(&tables->interrupt_texts, key);
	g_autofree char *text = safe ? NULL : interrupt_text(interrupt);

	return cell_of_text(safe ? safe : keep_safe(&tables->interrupt_texts, key, text));
}

static struct cell
by_cell(struct span_tables *tables, struct reason reason)
{
	const uint32_t key = reason_key(&tables->reasons, reason);
	const char *safe = idmap_get(&tables->reason_texts, key);

	if (!safe)
		safe = keep_safe(&tables->reason_texts, key, reason_by_text(tables->query, reason));
	return cell_of_text(*safe ? safe : NULL);
}

static struct cell
thread_cell(const struct span_tables *tables, const struct thread *thread)
{
	if (!thread || thread->idle)
		return (struct cell){ .kind = CELL_NULL };
	if (G_UNLIKELY(thread->index >= tables->named->len))
		g_array_set_size(tables->named, thread->index + 1);
	g_array_index(tables->named, bool, thread->index) = true;
	return cell_of_number(thread->index);
}

static struct cell
cpu_cell(uint16_t cpu)
{
	return (struct cell){ cpu == CPU_NONE ? CELL_NULL : CELL_UNSIGNED, .whole = cpu };
}

static struct cell *
add_row(const struct span_tables *tables, struct inserter *inserter, struct cell subject,
	struct range range)
{
	struct cell *row = inserter_add_row(inserter);
	const uint64_t start = export_ns(tables->query, range.begin);

	row[ROW_SUBJECT] = subject;
	row[ROW_START] = cell_of_number(start);
	row[ROW_DURATION] = cell_of_number(export_ns(tables->query, range.end) - start);
	return row;
}

static struct cell *
add_state(struct span_tables *tables, const struct thread *thread, struct range range,
	  unsigned state, uint16_t cpu, const struct waker *waker)
{
	struct cell *row = add_row(tables, tables->states, thread_cell(tables, thread), range);

	row[THREAD_STATE] = cell_of_text(state_words[state]);
	row[THREAD_CPU] = cpu_cell(cpu);
	if (waker && waker->is_interrupt)
		row[THREAD_WAKER_INTERRUPT] = interrupt_cell(tables, waker->interrupt);
	else if (waker)
		row[THREAD_WAKER] = thread_cell(tables, waking_thread(waker));
	return row;
}

static void
add_explained_wait(void *self, const struct explained_wait *wait)
{
	struct span_tables *tables = self;
	struct cell *row = add_state(tables, wait->thread, wait->seen, STATE_RUNNABLE, wait->cpu,
				     wait->is_woken ? &wait->waker : NULL);

	row[THREAD_REASON] = cell_of_text(reason_name(wait->reason.kind));
	row[THREAD_BY] = by_cell(tables, wait->reason);
	row[THREAD_BY_THREAD] = thread_cell(tables, reason_thread(tables->query, wait->reason));
}

/* A run or a wait of no length still counts as one. */
static bool
has_row(const struct span *span)
{
	return range_length(span->seen) ||
	       (span->counted && !range_length(span->whole) &&
		(span->type == STATE_RUNNING || span->type == STATE_RUNNABLE));
}

static void
add_thread_span(struct span_tables *tables, const struct span *span)
{
	const bool waits = span->type == STATE_RUNNABLE;

	if (!has_row(span) || (waits && tables->explains_waits && range_length(span->seen)))
		return;

	struct cell *row = add_state(tables, span->thread, span->seen, span->type,
				     span->type == STATE_UNKNOWN ? CPU_NONE : span->cpu,
				     waits ? span_waker(span) : NULL);

	if (!(TYPES_ASLEEP & TYPE(span->type)))
		return;

	const name_id cause = causes_name(tables->causes, span);

	if (strcmp(name_text(cause), bare_causes[span->type]) != 0)
		row[THREAD_REASON] = name_cell(tables, cause);
}

static void
add_slice(struct span_tables *tables, const struct span *slice)
{
	struct cell *row = add_row(tables, tables->slices, cpu_cell(slice->cpu), slice->seen);

	row[SLICE_STATE] = cell_of_text(state_words[slice->type]);
	if (slice->type == SPAN_BUSY)
		row[SLICE_THREAD] = thread_cell(tables, slice->thread);
}

static void
add_interrupt(struct span_tables *tables, const struct span *span)
{
	const struct interrupt interrupt = span->detail->of.interrupt;
	struct cell *row = add_row(tables, tables->interrupts, cpu_cell(span->cpu), span->seen);

	row[IRQ_KIND] = cell_of_text(interrupt_kind_name(interrupt.kind));
	if (interrupt.number >= 0)
		row[IRQ_NUMBER] = cell_of_number((uint64_t)interrupt.number);
	row[IRQ_NAME] = name_cell(tables, interrupt.name);
	row[IRQ_OUTERMOST] = cell_of_number((span->flags & SPAN_OUTERMOST) != 0);
}

static void
on_span(void *self, const struct span *span)
{
	struct span_tables *tables = self;

	if (TYPES_OF_THREADS & TYPE(span->type))
		add_thread_span(tables, span);
	else if (TYPES_OF_INTERRUPTS & TYPE(span->type) && span->in_selection)
		add_interrupt(tables, span);
	else if (TYPES_OF_SLICES & TYPE(span->type) && range_length(span->seen) &&
		 query_shows_cpu(tables->query, span->cpu))
		add_slice(tables, span);
}

static void
add_section(void *self, const struct marked_section *section)
{
	struct span_tables *tables = self;

	if (!section_is_selected(tables->query, section) || !section_has_range(section))
		return;

	struct cell *row = add_row(tables, tables->sections, thread_cell(tables, section->thread),
				   range_clip(section->range, query_held_bounds(tables->query)));

	row[SECTION_NAME] = inserter_copy_text(tables->sections, section->name);
	row[SECTION_IS_ASYNC] = cell_of_number(section->is_async);
	row[SECTION_IS_FINISHED] = cell_of_number(section->ending == SECTION_WHOLE);
}

static void
on_event(void *self, const struct observed_event *observed)
{
	pairing_take(((struct span_tables *)self)->pairing, observed->event, observed->task);
}

/* Waits are better listed without their reasons than not at all. */
static bool
add_waits(struct span_tables *tables, struct database *database, const struct export_job *job,
	  GError **err)
{
	const struct observer waits = { tables, TYPE(STATE_RUNNABLE), .needs = NEEDS_WAKERS,
					.on_span = on_span };
	g_autoptr(GError) obstacle = NULL;

	if (explain_waits(tables->query, add_explained_wait, tables, &obstacle))
		return true;

	g_autofree char *warning =
		g_strconcat("the waits have no reasons: ", obstacle->message, NULL);

	job->request->warn(warning);
	database_run(database, "DELETE FROM thread_states WHERE state = 'waiting'");
	tables->explains_waits = false;
	return query_run(tables->query, &waits, 1, err);
}

static bool
fill_tables(struct span_tables *tables, struct database *database, const struct export_job *job,
	    GError **err)
{
	const struct observer observer = {
		.self = tables,
		.types = TYPES_OF_THREADS | TYPES_OF_SLICES | TYPES_OF_INTERRUPTS,
		.kinds = KIND(EVENT_MARK),
		.payloads = KIND(EVENT_MARK) | tables->causes->observer.payloads,
		.scope = ANY_EVENT,
		.needs = NEEDS_EXPLAINED_WAITS | tables->causes->observer.needs,
		.log = EXPLAINED_WAITS_LOG_NEEDS,
		.on_span = on_span,
		.on_event = on_event,
	};
	g_autoptr(Pairing) pairing = tables->pairing =
		pairing_new(tables->query, (struct section_globs){ 0 }, add_section, tables);

	if (!query_run(tables->query, &observer, 1, err))
		return false;
	pairing_finish(pairing);
	return add_waits(tables, database, job, err);
}

bool
span_tables_write(struct database *database, const struct export_job *job, GArray *named,
		  GError **err)
{
	g_autoptr(AnalysisRun) causes =
		analysis_begin(&causes_analysis, job->query, &job->request->options, err);

	if (!causes)
		return false;
	database_run(database, schema);

	struct span_tables tables = {
		.query = job->query,
		.states = database_inserter(database, "thread_states", THREAD_COLUMNS),
		.slices = database_inserter(database, "cpu_slices", SLICE_COLUMNS),
		.interrupts = database_inserter(database, "interrupts", IRQ_COLUMNS),
		.sections = database_inserter(database, "spans", SECTION_COLUMNS),
		.causes = causes,
		.named = named,
		.explains_waits = true,
	};
	const bool filled = fill_tables(&tables, database, job, err);

	if (filled)
		database_run(database, indexes);
	idmap_clear(&tables.names, NULL);
	idmap_clear(&tables.interrupt_texts, NULL);
	idmap_clear(&tables.reason_texts, NULL);
	keys_clear(&tables.reasons);
	return filled;
}
