/* Time in each interrupt handler, soft interrupt, interrupt vector and timer callback. */
#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"

static const struct column columns[] = {
	{ "kind", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "number", NULL, COLUMN_NUMBER, 0 },
	{ "name", NULL, COLUMN_TEXT, COLUMN_JOINS },
	AGG_ENTRY_COLUMNS,
};

static void
on_span(void *self, const struct span *span)
{
	struct analysis_run *run = self;
	const uint32_t key = key_of_value(&run->keys, interrupt_value(span->detail->of.interrupt));

	agg_entry_add(analysis_entry(run, NULL, span->cpu, key),
		      (struct range){ span->whole.end - span->detail->of.length, span->whole.end },
		      span->seen, span->counted);
}

static void
put_row(void *self, const struct agg_entry *entry, struct table *table)
{
	const struct analysis_run *run = self;
	const struct interrupt interrupt = interrupt_of_value(value_of_key(&run->keys, entry->key));

	table_put_text(table, interrupt_kind_name(interrupt.kind));
	table_put_count_if(table, interrupt.number >= 0, (uint64_t)interrupt.number);
	table_put_text(table, name_text(interrupt.name));
	agg_entry_put(entry, table);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	static const struct agg_layout layout = { columns, G_N_ELEMENTS(columns),
						  .put_row = put_row };

	if (!need_events(run->query, KINDS_INTERRUPT, "interrupts",
			 "the irq events, and for timers and IPIs irq_vectors or ipi, and "
			 "timer:hrtimer_expire_* (-e irq -e irq_vectors -e 'hrtimer_expire_*')",
			 err))
		return NULL;

	struct table *table = agg_table(run, &layout, err);

	if (table && filter_picks_threads(run->query->filter))
		table_note(table, "An interrupt is no thread's, so --thread, --pid and --cgroup "
				  "leave out none.");
	return table;
}

const struct analysis irqs_analysis = {
	.name = "irqs",
	.purpose = "time in each interrupt, soft interrupt and timer callback",
	.groupings = GROUPING(BY_SYSTEM) | GROUPING(BY_CPU),
	.usual_grouping = BY_SYSTEM,
	.cut = { "an interrupt", NULL },
	.observer = { .types = TYPES_OF_INTERRUPTS,
		      .starts_at = KINDS_INTERRUPT | KIND(EVENT_SNAPSHOT),
		      .needs = NEEDS_INTERRUPTS,
		      .on_span = on_span },
	.finish = finish,
};
