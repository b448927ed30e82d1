/* How often each system call was made, how often it failed, and how long it took. */
#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"

/* A result below this is an address, not an error. */
#define LOWEST_ERROR (-4095)

static const struct column columns[] = {
	{ "syscall", NULL, COLUMN_TEXT, COLUMN_JOINS },
	AGG_ENTRY_COLUMNS,
	{ "errors", NULL, COLUMN_AMOUNT, 0 },
};

static void
on_span(void *self, const struct span *span)
{
	struct analysis_run *run = self;
	const int64_t result = span->detail->of.result;
	const name_id name = syscall_name(&run->syscalls, &span->detail->syscall);
	struct agg_entry *entry = analysis_entry(run, span->thread, span->cpu, name);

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

	if ((run->query->info->events_lack_task && !query_need_switches(run->query, err)) ||
	    !need_events(run->query, KIND(EVENT_SYSCALL_EXIT), "system calls",
			 "raw_syscalls:sys_enter and sys_exit (-e raw_syscalls)", err))
		return NULL;
	return agg_table(run, &layout, err);
}

const struct analysis syscalls_analysis = {
	.name = "syscalls",
	.purpose = "each system call's count, errors and time",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_SYSTEM,
	.measures = MEASURES_THREADS,
	.names_syscalls = true,
	.cut = { "a call", NULL },
	.observer = { .types = TYPE(SPAN_SYSCALL),
		      .starts_at = KINDS_SYSCALL | KIND(EVENT_SNAPSHOT),
		      .needs = NEEDS_SYSCALLS,
		      .on_span = on_span },
	.finish = finish,
};
