/* How often each system call was made, how often it failed, and how long it took. */
#include "lib/analysis/caveats.h"
#include "lib/analysis/sums.h"
#include "lib/analysis/syscall_names.h"

/* A result below this is an address, not an error. */
#define LOWEST_ERROR (-4095)

static const struct column columns[] = {
	{ "syscall", NULL, COLUMN_TEXT, COLUMN_JOINS },
	ACCOUNT_COLUMNS,
	{ "errors", NULL, COLUMN_AMOUNT, 0 },
};

struct syscalls {
	struct ledger ledger;
	struct syscall_names *names;
	enum grouping by;
};

static void
hear(void *self, const struct syscall_span *span)
{
	struct syscalls *all = self;
	struct account *account =
		ledger_account(&all->ledger, subject_of(all->by, span->thread, span->cpu),
			       syscall_name(all->names, span->call));

	account_add(account, span->whole, span->seen, span->counted);
	account->extra += span->counted & (span->result < 0) & (span->result >= LOWEST_ERROR);
}

static void
put_row(void *self G_GNUC_UNUSED, const struct account *account, struct table *table)
{
	table_put_name(table, name_text(account->key));
	account_put(account, table);
	table_put_count(table, account->extra);
}

static struct table *
answer(struct query *query, const struct asking *asking, GError **err)
{
	static const struct ledger_layout layout = { columns, G_N_ELEMENTS(columns),
						     NULL,    put_row,
						     NULL,    NULL };
	g_auto(SyscallNames) names = { 0 };
	struct syscalls all = { .names = &names, .by = asking->by };
	const struct observer observer = { .self = &all, .start = ledger_clear, .syscall = hear };
	struct table *table = NULL;

	if (syscall_names_init(&names, query, asking->machine, err) &&
	    query_run(query, &observer, err) &&
	    (!trace_info(query_trace(query))->ids_are_addresses ||
	     query_need_switches(query, err)) &&
	    need_events(query, KIND(EVENT_SYSCALL_EXIT), "system calls",
			"raw_syscalls:sys_enter and sys_exit (-e raw_syscalls)", err))
		table = ledger_table(&all.ledger, query, asking, &layout, err);
	if (table)
		note_unnamed_syscalls(table, query, &names);
	ledger_clear(&all.ledger);
	return table;
}

const struct question syscalls_question = {
	.name = "syscalls",
	.purpose = "each system call's count, errors and time",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_SYSTEM,
	.measures = MEASURES_THREADS,
	.answer = answer,
};
