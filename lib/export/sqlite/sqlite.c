/* A database for questions that no table answers. The first pass gives what `stats` would print. */
#include "lib/analysis/offcpu/causes.h"
#include "lib/analysis/overview/overview.h"
#include "lib/analysis/overview/summary.h"
#include "lib/base/error.h"
#include "lib/export/sqlite/span_tables.h"

/* It rises when a table or a column goes, or changes its meaning. */
#define SCHEMA_VERSION "1"

/* The columns that a thread has even if the filter leaves it out, as groups_table() has them. */
enum {
	THREAD_KEY,
	THREAD_ID,
	THREAD_NAME_COLUMN,
	THREAD_PID_COLUMN,
};

static void
write_trace(struct database *database, const struct query *query)
{
	g_autoptr(Table) summary = summary_table(query);

	database_create_like(database, "trace", "name TEXT", summary);

	struct inserter *inserter = database_inserter(database, "trace", 1 + summary->columns->len);
	struct cell *row = inserter_add_row(inserter);

	row[0] = inserter_copy_text(inserter, query->name);
	inserter_copy_cells(inserter, row + 1, summary, 0);
}

static void
write_findings(struct database *database, const struct table *findings)
{
	struct inserter *inserter = database_inserter(database, "findings", findings->columns->len);

	database_create_like(database, "findings", NULL, findings);
	for (size_t row = 0; row < table_rows(findings); row++)
		inserter_copy_cells(inserter, inserter_add_row(inserter), findings, row);
}

static void
write_notes(struct database *database, const GPtrArray *notes)
{
	struct inserter *inserter = database_inserter(database, "notes", 1);

	database_run(database, "CREATE TABLE notes (text TEXT)");
	for (size_t i = 0; i < notes->len; i++) {
		struct cell *row = inserter_add_row(inserter);

		*row = inserter_copy_text(inserter, notes->pdata[i]);
	}
}

/* The table has a row for each of these groups, in their order. */
static struct inserter *
write_listed_threads(struct database *database, const struct table *threads,
		     const struct groups *groups)
{
	struct inserter *inserter =
		database_inserter(database, "threads", 1 + threads->columns->len);

	database_create_like(database, "threads", "thread INTEGER PRIMARY KEY", threads);
	for (uint32_t i = 0; i < table_rows(threads); i++) {
		struct cell *row = inserter_add_row(inserter);

		row[THREAD_KEY] = cell_of_number(group_first_member(groups, i));
		inserter_copy_cells(inserter, row + 1, threads, i);
	}
	return inserter;
}

/* A waker, a holder or the writer of a marker may have no figures of its own. */
static void
write_other_threads(struct inserter *inserter, const struct groups *groups, const GArray *named)
{
	const struct query *query = groups->query;
	char id[ID_TEXT_SIZE];

	for (size_t i = 0; i < named->len; i++) {
		if (!g_array_index(named, bool, i) || group_of(groups, i) != NO_GROUP)
			continue;

		const struct thread *thread = sched_thread(query->sched, i);
		struct cell *row = inserter_add_row(inserter);

		row[THREAD_KEY] = cell_of_number(i);
		row[THREAD_ID] = inserter_copy_text(inserter, query_id_text(query, thread->id, id));
		row[THREAD_NAME_COLUMN] =
			inserter_copy_text(inserter, query_thread_name(query, thread));
		if (thread->pid != PID_NONE)
			row[THREAD_PID_COLUMN] = cell_of_number((uint64_t)thread->pid);
	}
}

/* Returns the inserter of the threads. */
static struct inserter *
write_overview(struct database *database, const struct export_job *job, struct groups **groups,
	       GError **err)
{
	struct query *query = job->query;
	struct analysis_options options = job->request->options;
	g_autoptr(GPtrArray) runs = analysis_runs_new();

	options.top = 1;
	options.shown = &(struct view_request){ .columns = "all" };

	g_autoptr(Overview) overview = overview_begin(runs, query, options, err);

	if (!overview || !analysis_runs_observe(runs, query, NULL, err) ||
	    !query_need_switches(query, err) ||
	    !overview_finish(overview, job->request->program, err) ||
	    !(*groups = groups_new(query, BY_THREAD, NULL, err)))
		return NULL;
	write_trace(database, query);
	write_findings(database, overview->findings);
	write_notes(database, overview->tables[OVERVIEW_THREADS]->notes);
	return write_listed_threads(database, overview->tables[OVERVIEW_THREADS], *groups);
}

static bool
write_sqlite(struct export_job *job, GError **err)
{
	const char *path = outfile_temporary_path(job->file);

	if (!path)
		return misuse(err, "a database must be a file of its own; give -o PATH");

	g_autoptr(Database) database = database_open(path, err);
	g_autoptr(Groups) groups = NULL;
	g_autoptr(GArray) named = g_array_new(FALSE, TRUE, sizeof(bool));
	struct inserter *threads = database ? write_overview(database, job, &groups, err) : NULL;

	if (!threads || !span_tables_write(database, job, named, err))
		return false;
	write_other_threads(threads, groups, named);
	database_run(database, "CREATE INDEX threads_by_name ON threads (name);"
			       "PRAGMA user_version = " SCHEMA_VERSION);
	if (database_finish(database, err))
		return true;
	g_prefix_error(err, "cannot write %s: ", job->request->path);
	return false;
}

const struct export_format sqlite_format = {
	.name = "sqlite",
	.purpose = "a database of threads, their states, slices, interrupts, spans and findings",
	.needs_file = true,
	.has_causes = true,
	.payloads = KINDS_WITH_STACKS | KIND(EVENT_MARK),
	.write = write_sqlite,
};
