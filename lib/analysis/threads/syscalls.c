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
	struct analysis_run run;
	struct syscall_names names;
};

static bool
begin(struct analysis_run *run, GError **err)
{
	return syscall_names_init(&((struct syscalls *)run)->names, run->query,
				  run->options.machine, err);
}

static void
on_span(void *self, const struct span *span)
{
	struct syscalls *all = self;
	const int64_t result = span->detail->of.result;
	struct agg_entry *entry = agg_map_get(
		&all->run.agg_map, subject_of(all->run.options.by, span->thread, span->cpu),
		syscall_name(&all->names, &span->detail->syscall));

	agg_entry_add(entry, span->whole, span->seen, span->counted);
	entry->own_sum += span->counted & (result < 0) & (result >= LOWEST_ERROR);
}

static void
put_row(void *self G_GNUC_UNUSED, const struct agg_entry *entry, struct table *table)
{
	table_put_name(table, name_text(entry->key));
	agg_entry_put(entry, table);
	table_put_count(table, entry->own_sum);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	static const struct agg_layout layout = { columns, G_N_ELEMENTS(columns),
						  .put_row = put_row };

	if ((query_info(run->query)->events_lack_task && !query_need_switches(run->query, err)) ||
	    !need_events(run->query, KIND(EVENT_SYSCALL_EXIT), "system calls",
			 "raw_syscalls:sys_enter and sys_exit (-e raw_syscalls)", err))
		return NULL;

	struct table *table = agg_table(run, &layout, err);

	if (table)
		note_unnamed_syscalls(table, run->query, &((struct syscalls *)run)->names);
	return table;
}

static void
clear(struct analysis_run *run)
{
	syscall_names_clear(&((struct syscalls *)run)->names);
}

const struct analysis syscalls_analysis = {
	.name = "syscalls",
	.purpose = "each system call's count, errors and time",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_SYSTEM,
	.measures = MEASURES_THREADS,
	.size = sizeof(struct syscalls),
	.begin = begin,
	.observer = { .types = TYPE(SPAN_SYSCALL), .needs = NEEDS_SYSCALLS, .on_span = on_span },
	.finish = finish,
	.clear = clear,
};
