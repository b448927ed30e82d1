/* Time in each interrupt handler, soft interrupt, interrupt vector and timer callback. */
#include "lib/analysis/caveats.h"
#include "lib/analysis/keys.h"
#include "lib/analysis/sums.h"

static const struct column columns[] = {
	{ "kind", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "number", NULL, COLUMN_NUMBER, 0 },
	{ "name", NULL, COLUMN_TEXT, COLUMN_JOINS },
	ACCOUNT_COLUMNS,
};

struct irqs {
	struct ledger ledger;
	struct keys *keys;
	enum grouping by;
};

static void
hear(void *self, const struct interrupt_span *span)
{
	struct irqs *irqs = self;
	const uint32_t key = key_of_value(irqs->keys, interrupt_value(span->interrupt));

	account_add(ledger_account(&irqs->ledger, subject_of(irqs->by, NULL, span->cpu), key),
		    (struct range){ span->whole.end - span->length, span->whole.end }, span->seen,
		    span->counted);
}

static void
put_row(void *self, const struct account *account, struct table *table)
{
	const struct interrupt interrupt = interrupt_of_value(value_of_key(self, account->key));

	table_put_text(table, interrupt_kind_name(interrupt.kind));
	table_put_count_if(table, interrupt.number >= 0, (uint64_t)interrupt.number);
	table_put_text(table, name_text(interrupt.name));
	account_put(account, table);
}

static struct table *
answer(struct query *query, const struct asking *asking, GError **err)
{
	g_auto(Keys) keys = { 0 };
	struct irqs irqs = { .keys = &keys, .by = asking->by };
	const struct observer observer = { .self = &irqs,
					   .start = ledger_clear,
					   .interrupt = hear };
	const struct ledger_layout layout = { columns, G_N_ELEMENTS(columns), &keys, put_row, NULL,
					      NULL };
	struct table *table = NULL;

	if (query_run(query, &observer, err) &&
	    need_events(query, KINDS_INTERRUPT, "interrupts",
			"the irq events, and for timers and IPIs irq_vectors or ipi, and "
			"timer:hrtimer_expire_* (-e irq -e irq_vectors -e 'hrtimer_expire_*')",
			err))
		table = ledger_table(&irqs.ledger, query, asking, &layout, err);
	if (table && filter_picks_threads(query_filter(query)))
		table_note(table,
			   "An interrupt is no thread's, so --thread and --pid leave out none.");
	ledger_clear(&irqs.ledger);
	return table;
}

const struct question irqs_question = {
	.name = "irqs",
	.purpose = "time in each interrupt, soft interrupt and timer callback",
	.groupings = GROUPING(BY_SYSTEM) | GROUPING(BY_CPU),
	.usual_grouping = BY_SYSTEM,
	.answer = answer,
};
