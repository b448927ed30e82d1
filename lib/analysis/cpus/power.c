/* How long each CPU spent at each frequency, and in each idle state. */
#include "lib/analysis/analysis.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/cpus/power_states.h"
#include "lib/base/error.h"

#define KINDS_POWER (KIND(EVENT_CPU_FREQUENCY) | KIND(EVENT_CPU_IDLE))
/* These take about 40 MB. Only a damaged trace has so many. */
#define MAX_ROWS 500000

static const struct column columns[] = {
	{ "cpu", NULL, COLUMN_NUMBER, COLUMN_JOINS },
	{ "kind", NULL, COLUMN_TEXT, COLUMN_JOINS },
	{ "value", "kHz or state", COLUMN_NUMBER, COLUMN_JOINS },
	{ "time", NULL, COLUMN_DURATION, COLUMN_COMPARED },
	{ "share_percent", "share", COLUMN_PERCENT, COLUMN_COMPARED },
};

struct residency {
	uint64_t key; /* the CPU, the kind and the value, so that it gives the order of the rows */
	ticks time;
};

struct power {
	struct analysis_run run;
	struct power_states states;
	struct idmap residencies;
};

static void
add_span(void *self, const struct power_span *span)
{
	struct power *power = self;
	const uint64_t key = ((uint64_t)span->cpu * POWER_KINDS + span->kind) << 32 | span->value;

	if (power->residencies.count > MAX_ROWS)
		return;

	struct residency *residency = idmap_ensure(&power->residencies, key, sizeof(*residency));

	residency->key = key;
	residency->time += range_length(span->seen);
}

static void
on_event(void *self, const struct observed_event *observed)
{
	power_states_take(&((struct power *)self)->states, observed->event);
}

static void
on_span(void *self, const struct span *span)
{
	power_states_take_slice(&((struct power *)self)->states, span);
}

static void
clear(struct analysis_run *run)
{
	struct power *power = (struct power *)run;

	power_states_clear(&power->states);
	idmap_clear(&power->residencies, g_free);
}

static void
start(void *self)
{
	struct power *power = self;

	clear(self);
	power->states = (struct power_states){ power->run.query, add_span, power, NULL };
}

static GArray *
sorted_residencies(const struct idmap *residencies)
{
	GArray *sorted = g_array_new(FALSE, FALSE, sizeof(struct residency));

	for (size_t i = 0; i < residencies->capacity; i++)
		if (residencies->slots[i].value)
			g_array_append_vals(sorted, residencies->slots[i].value, 1);
	g_array_sort(sorted, ticks_compare);
	return sorted;
}

static void
add_notes(struct table *table, const struct query *query)
{
	if (query->caps->kinds & KIND(EVENT_CPU_FREQUENCY))
		table_note(table, "Shares are of the whole interval. A CPU's frequency is unknown "
				  "until an event sets it, and goes on while the CPU is idle.");
	if (filter_picks_threads(query->filter))
		table_note(table,
			   "A CPU's state is no thread's, so --thread and --pid leave out none.");
	note_gaps(table, query);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	struct power *power = (struct power *)run;
	const struct query *query = run->query;

	if (!need_events(query, KINDS_POWER, "CPU frequencies or idle states",
			 "power:cpu_frequency and power:cpu_idle", err))
		return NULL;
	power_states_finish(&power->states);
	if (power->residencies.count > MAX_ROWS) {
		fail(err, "%s: more than %d frequencies and idle states", query->path, MAX_ROWS);
		return NULL;
	}
	if (!power->residencies.count && run->options.has_limits) {
		fail(err, "%s: no CPU's state is known here, so the limit cannot be checked",
		     query->path);
		return NULL;
	}

	g_autoptr(GArray) sorted = sorted_residencies(&power->residencies);
	struct table *table = table_new(columns, G_N_ELEMENTS(columns), query->hz);

	for (size_t i = 0; i < sorted->len; i++) {
		const struct residency *row = &g_array_index(sorted, struct residency, i);
		const uint64_t cpu_and_kind = row->key >> 32;

		table_put_count(table, cpu_and_kind / POWER_KINDS);
		table_put_name(table,
			       cpu_and_kind % POWER_KINDS == POWER_IDLE ? "idle" : "frequency");
		table_put_count(table, (uint32_t)row->key);
		table_put_duration(table, row->time);
		table_put_percent(table, row->time, range_length(query_window(query)));
	}
	add_notes(table, query);
	return table;
}

const struct analysis power_analysis = {
	.name = "power",
	.purpose = "each CPU's time at each frequency and in each idle state",
	.size = sizeof(struct power),
	.observer = { .types = TYPE(SPAN_BUSY),
		      .kinds = KINDS_POWER | KINDS_HOTPLUG,
		      .scope = ANY_EVENT | ANY_PLACE,
		      .on_span = on_span,
		      .start = start,
		      .on_event = on_event },
	.finish = finish,
	.clear = clear,
};
