/* Time in each interrupt handler, soft interrupt, interrupt vector and timer callback. */
#include "lib/analysis/aggregate/keys.h"
#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"

static const struct column columns[] = {
	{ "kind", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "number", NULL, COLUMN_NUMBER, 0 },
	{ "name", NULL, COLUMN_TEXT, COLUMN_JOINS },
	AGG_ENTRY_COLUMNS,
};

struct irqs {
	struct agg_map agg_map;
	struct keys *keys;
	enum grouping by;
};

static void
hear(void *self, const struct interrupt_span *span)
{
	struct irqs *irqs = self;
	const uint32_t key = key_of_value(irqs->keys, interrupt_value(span->interrupt));

	agg_entry_add(agg_map_agg_entry(&irqs->agg_map, subject_of(irqs->by, NULL, span->cpu), key),
		      (struct range){ span->whole.end - span->length, span->whole.end }, span->seen,
		      span->counted);
}

static void
put_row(void *self, const struct agg_entry *agg_entry, struct table *table)
{
	const struct interrupt interrupt = interrupt_of_value(value_of_key(self, agg_entry->key));

	table_put_text(table, interrupt_kind_name(interrupt.kind));
	table_put_count_if(table, interrupt.number >= 0, (uint64_t)interrupt.number);
	table_put_text(table, name_text(interrupt.name));
	agg_entry_put(agg_entry, table);
}

static struct table *
answer(struct query *query, const struct analysis_options *options, GError **err)
{
	g_auto(Keys) keys = { 0 };
	struct irqs irqs = { .keys = &keys, .by = options->by };
	const struct observer observer = { .self = &irqs,
					   .start = agg_map_clear,
					   .interrupt = hear };
	const struct agg_map_layout layout = { columns, G_N_ELEMENTS(columns), &keys, put_row, NULL,
					       NULL };
	struct table *table = NULL;

	if (query_run(query, &observer, err) &&
	    need_events(query, KINDS_INTERRUPT, "interrupts",
			"the irq events, and for timers and IPIs irq_vectors or ipi, and "
			"timer:hrtimer_expire_* (-e irq -e irq_vectors -e 'hrtimer_expire_*')",
			err))
		table = agg_map_table(&irqs.agg_map, query, options, &layout, err);
	if (table && filter_picks_threads(query_filter(query)))
		table_note(table,
			   "An interrupt is no thread's, so --thread and --pid leave out none.");
	agg_map_clear(&irqs.agg_map);
	return table;
}

const struct analysis irqs_analysis = {
	.name = "irqs",
	.purpose = "time in each interrupt, soft interrupt and timer callback",
	.groupings = GROUPING(BY_SYSTEM) | GROUPING(BY_CPU),
	.usual_grouping = BY_SYSTEM,
	.answer = answer,
};
