/* How often each system call was made, how often it failed, and how long it took. */
#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/threads/syscall_names.h"

/* A result below this is an address, not an error. */
#define LOWEST_ERROR (-4095)

static const struct column columns[] = {
	{ "syscall", NULL, COLUMN_TEXT, COLUMN_JOINS },
	AGG_ENTRY_COLUMNS,
	{ "errors", NULL, COLUMN_AMOUNT, 0 },
};

struct syscalls {
	struct agg_map agg_map;
	struct syscall_names *names;
	enum grouping by;
};

static void
hear(void *self, const struct syscall_span *span)
{
	struct syscalls *all = self;
	struct agg_entry *agg_entry =
		agg_map_agg_entry(&all->agg_map, subject_of(all->by, span->thread, span->cpu),
				  syscall_name(all->names, span->call));

	agg_entry_add(agg_entry, span->whole, span->seen, span->counted);
	agg_entry->extra += span->counted & (span->result < 0) & (span->result >= LOWEST_ERROR);
}

static void
put_row(void *self G_GNUC_UNUSED, const struct agg_entry *agg_entry, struct table *table)
{
	table_put_name(table, name_text(agg_entry->key));
	agg_entry_put(agg_entry, table);
	table_put_count(table, agg_entry->extra);
}

static struct table *
answer(struct query *query, const struct analysis_options *options, GError **err)
{
	static const struct agg_map_layout layout = { columns, G_N_ELEMENTS(columns),
						      NULL,    put_row,
						      NULL,    NULL };
	g_auto(SyscallNames) names = { 0 };
	struct syscalls all = { .names = &names, .by = options->by };
	const struct observer observer = { .self = &all, .start = agg_map_clear, .syscall = hear };
	struct table *table = NULL;

	if (syscall_names_init(&names, query, options->machine, err) &&
	    query_run(query, &observer, err) &&
	    (!trace_info(query_trace(query))->ids_are_addresses ||
	     query_need_switches(query, err)) &&
	    need_events(query, KIND(EVENT_SYSCALL_EXIT), "system calls",
			"raw_syscalls:sys_enter and sys_exit (-e raw_syscalls)", err))
		table = agg_map_table(&all.agg_map, query, options, &layout, err);
	if (table)
		note_unnamed_syscalls(table, query, &names);
	agg_map_clear(&all.agg_map);
	return table;
}

const struct analysis syscalls_analysis = {
	.name = "syscalls",
	.purpose = "each system call's count, errors and time",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_SYSTEM,
	.measures = MEASURES_THREADS,
	.answer = answer,
};
