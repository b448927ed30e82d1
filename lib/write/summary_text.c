#include "lib/write/summary_text.h"

#include <inttypes.h>

#include "lib/analysis/caveats.h"
#include "lib/base/put.h"
#include "lib/base/text.h"

static void
append_length(GString *out, struct tally tally, uint64_t hz)
{
	const ticks length = tally.last - tally.first;
	char *to = put_room(out, 2 * PUT_NUMBER_ROOM);

	if (hz)
		to = put_literal(put_thousandths(to, MIN((double)length / (double)hz, 0x1p63)),
				 " secs\n");
	else
		to = put_literal(put_unsigned(to, length), " cycles\n");
	put_done(out, to);
}

/* Appends the counts of events, as DragonFly's tool prints them. */
static void
append_counts(GString *out, const struct query *query)
{
	const bool *selected = query->filter->cpus;
	const struct tally all = query_tally(query);
	size_t cpus = 0;

	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++) {
		const struct tally tally = query->tallies[cpu];

		if (selected && !selected[cpu])
			continue;
		g_string_append_printf(out, "CPU %zu: %" PRIu64 " events in ", cpu, tally.events);
		append_length(out, tally, query->hz);
		cpus++;
	}
	g_string_append_printf(out, "Total: %" PRIu64 " events on %zu cpus in ", all.events, cpus);
	append_length(out, all, query->hz);
}

static void
append_line(GString *out, const char *label, const char *text)
{
	g_string_append_printf(out, "%-10s", label);
	append_safe(out, text, strlen(text));
	g_string_append_c(out, '\n');
}

static void
append_count(GString *out, const char *label, uint64_t count)
{
	g_autoptr(GString) text = g_string_new(NULL);

	append_grouped(text, count);
	append_line(out, label, text->str);
}

static void
append_system(GString *out, const struct trace_info *info)
{
	const char *const parts[] = { info->host, info->kernel, info->machine };
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		if (parts[i])
			g_string_append_printf(text, "%s%s", text->len ? " " : "", parts[i]);
	if (text->len)
		append_line(out, "System:", text->str);
}

static void
append_timestamp(GString *out, ticks time, uint64_t hz)
{
	const uint64_t ns = ticks_to_ns(time, hz);

	if (hz)
		g_string_append_printf(out, "%" PRIu64 ".%09" PRIu64, ns / NS_PER_SECOND,
				       ns % NS_PER_SECOND);
	else
		append_unsigned(out, time);
}

static void
append_span(GString *out, const struct query *query)
{
	const struct range window = query_window(query);
	const uint64_t hz = query->hz;

	append_literal(out, "Span:     ");
	append_duration(out, range_length(window), hz);
	append_literal(out, ", from ");
	append_timestamp(out, window.begin, hz);
	append_literal(out, " to ");
	append_timestamp(out, window.end, hz);
	g_string_append(out, hz ? " s\n" : " (the frequency is unknown; --hz gives it)\n");
}

static void
append_entities(GString *out, const struct trace_info *info)
{
	if (info->title)
		append_line(out, "Title:", info->title);
	append_count(out, "Entities:", info->entity_count);
	append_count(out, "States:", info->state_count);
}

void
summary_append_text(GString *out, const struct query *query, const struct table *table)
{
	const struct trace_info *info = query->info;
	const struct summary summary = summary_of(query);
	g_autofree char *format = summary_format_text(query);
	g_autofree char *lost = lost_text(query);
	g_autofree char *unknown = summary_unknown_text(query);

	append_counts(out, query);
	append_line(out, "Format:", format);
	append_system(out, info);
	append_span(out, query);
	if (info->state_count)
		append_entities(out, info);
	if (summary.threads || !info->state_count)
		append_count(out, "Threads:", summary.threads);
	append_count(out, "Switches:", query->switches);
	append_line(out, "Lost:", lost ? lost : "nothing recorded as lost");
	if (summary.cpus)
		append_line(out, "Unknown:", unknown);
	for (size_t i = 0; i < table->notes->len; i++)
		append_line(out, "Note:", g_ptr_array_index(table->notes, i));
}
