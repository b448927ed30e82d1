/* Opening a query, and what it knows after a pass. */
#include "lib/query/pass.h"

#include "lib/base/error.h"
#include "lib/base/put.h"

static bool
set_clock(struct query *query, GError **err)
{
	const uint64_t recorded = trace_info(query->trace)->hz, given = query->filter->hz;

	if (given && recorded == NS_PER_SECOND && given != recorded &&
	    !trace_info(query->trace)->ids_are_addresses)
		return misuse(
			err, "--hz is for a trace that counts cycles; this one counts nanoseconds");
	query->hz = given ? given : recorded;
	if (!query->hz && interval_needs_frequency(&query->interval))
		return misuse(
			err,
			"-i %s: the trace counts cycles and does not say how fast; give --hz, or "
			"cycles as in -i cA:B",
			query->filter->interval_text);
	return true;
}

struct query *
query_open(const char *path, const struct filter *filter, kind_set payloads, GError **err)
{
	g_autoptr(Query) query = g_new0(struct query, 1);

	query->path = g_strdup(strcmp(path, "-") == 0 ? "standard input" : path);
	query->name = g_path_get_basename(query->path);
	query->filter = filter;
	query->interval = filter->interval;
	query->sched = sched_new();
	for (size_t i = 0; filter->idle && i < filter->idle->len; i++)
		sched_declare_idle(query->sched, g_array_index(filter->idle, task_id, i));
	query->trace = trace_open(path, payloads, err);
	if (query->trace && set_clock(query, err))
		return g_steal_pointer(&query);
	g_prefix_error(err, "%s: ", query->path);
	return NULL;
}

void
query_retire(struct query *query)
{
	trace_retire(query->trace);
	sched_free(query->sched);
	query->sched = sched_new();
}

void
query_close(struct query *query)
{
	g_clear_pointer(&query->trace, trace_close);
	sched_free(query->sched);
	g_free(query->entities_picked);
	g_free(query->name);
	g_free(query->path);
	g_free(query);
}

bool
query_is_surveyed(const struct query *query)
{
	return query->surveyed;
}

struct range
query_bounds(const struct query *query)
{
	return query->window;
}

bool
query_selects_cpu(const struct query *query, uint16_t cpu)
{
	return !query->filter->cpus || (cpu != CPU_NONE && query->filter->cpus[cpu]);
}

bool
span_ends_here(const struct span *span, const struct query *query)
{
	return span->counted || (span->open && range_holds(query->window, span->whole.end) &&
				 sched_selects_cpu(query->sched, span->cpu));
}

bool
span_is_selected(const struct span *span, const struct query *query)
{
	return span_ends_here(span, query) ||
	       (range_length(span->seen) && sched_selects_cpu(query->sched, span->cpu));
}

void
query_set_window(struct query *query, struct range window)
{
	query->interval = (struct interval){
		{ BOUND_ABSOLUTE, true, window.begin },
		{ BOUND_ABSOLUTE, true, window.end },
	};
	query->window = window;
	query->counts_stand = false;
}

void
query_want_processes(struct query *query)
{
	/* DragonFly names a thread's process only in its system calls. */
	if (trace_info(query->trace)->ids_are_addresses)
		query->also_wanted = KIND(EVENT_SYSCALL_ENTRY);
}

bool
query_check(const struct query *query, GError **err)
{
	if (trace_check(query->trace, err))
		return true;
	g_prefix_error(err, "%s: ", query->path);
	return false;
}

const char *
query_path(const struct query *query)
{
	return query->path;
}

const char *
query_name(const struct query *query)
{
	return query->name;
}

const struct filter *
query_filter(const struct query *query)
{
	return query->filter;
}

struct trace *
query_trace(const struct query *query)
{
	return query->trace;
}

uint64_t
query_hz(const struct query *query)
{
	return query->hz;
}

const struct sched *
query_sched(const struct query *query)
{
	return query->sched;
}

struct range
query_extent(const struct query *query)
{
	return (struct range){ query->extent.first, query->extent.last };
}

struct range
query_window(const struct query *query)
{
	return range_clip(query_extent(query), query->window);
}

size_t
query_cpu_count(const struct query *query)
{
	return MAX(query->slots_used, MIN(trace_info(query->trace)->cpus, MAX_CPUS));
}

bool
query_shows_cpu(const struct query *query, size_t cpu)
{
	return query->has_events[cpu] && sched_selects_cpu(query->sched, cpu);
}

bool
query_knows_busy(const struct query *query, size_t cpu)
{
	return !trace_info(query->trace)->ids_are_addresses || sched_knows_idle(query->sched, cpu);
}

const char *
query_id_text(const struct query *query, task_id id, char text[ID_TEXT_SIZE])
{
	if (trace_info(query->trace)->ids_are_addresses)
		*put_hex(put_literal(text, "0x"), id) = '\0';
	else
		*put_unsigned(text, id) = '\0';
	return text;
}

const char *
query_thread_name(const struct query *query, const struct thread *thread)
{
	const name_id name = thread->last_name ? thread->last_name : thread->name;
	char id[ID_TEXT_SIZE];

	return name ? name_text(name) : text_intern(query_id_text(query, thread->id, id));
}

bool
query_need_switches(const struct query *query, GError **err)
{
	static const kind_set switching = KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_OUT) |
					  KIND(EVENT_SWITCH_IN) | KIND(EVENT_SNAPSHOT);

	if (query->kinds & switching || trace_caps(query->sched)->has_own_exec)
		return true;
	if (trace_info(query->trace)->state_count)
		return fail(err,
			    "%s: this statemap does not say which threads ran; try `stats states`",
			    query->path);
	if (trace_info(query->trace)->ids_are_addresses)
		return fail(
			err,
			"%s: no context switches in this trace; build the kernel with KTR_CTXSW "
			"and "
			"record with `sysctl debug.ktr.ctxsw_enable=-1; ktrdump -d -o trace.evtr`",
			query->path);
	return fail(err,
		    "%s: no context switches in this trace; record them with `trace-cmd record -e "
		    "sched` or `perf sched record`",
		    query->path);
}
