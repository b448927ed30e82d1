/*
 * Perfetto's own protobuf. The trace's events become ftrace events, so that Perfetto, and this
 * program when it reads the file, draw their conclusions from the same evidence.
 *
 * The first pass finds what is in force at the window's start, which no event inside it tells. The
 * second writes the events.
 */
#include "lib/base/error.h"
#include "lib/export/perfetto/parts.h"
#include "lib/read/linux/release.h"
#include "lib/read/perfetto/stand_in.h"
#include "lib/read/perfetto/types.h"

/* Perfetto refuses a trace that has a higher CPU. */
#define PERFETTO_CPUS 1024

#define KINDS_LEFT_OUT                                                                             \
	(KIND(EVENT_NAME) | KIND(EVENT_SNAPSHOT) | KIND(EVENT_COUNTER) | KIND(EVENT_STACK) |       \
	 KIND(EVENT_EVTR_ASSIGN) | KIND(EVENT_ENTITY_STATE))

static void
forget_start(void *self)
{
	struct perfetto_export *export = self;

	g_array_set_size(export->threads, 0);
	memset(export->cpus, 0, sizeof(export->cpus));
}

static void
note_span(void *self, const struct span *span)
{
	struct perfetto_export *export = self;
	const struct range window = export->query->selection.window;

	if (span->whole.end < window.begin || span->whole.begin >= window.end)
		return;
	if (TYPES_OF_THREADS & TYPE(span->type)) {
		if (span->whole.begin < window.begin)
			exported(export, span->thread)->first_state = span->type;
		return;
	}

	struct exported_cpu *cpu = span->cpu == CPU_NONE ? NULL : &export->cpus[span->cpu];

	if (cpu && !cpu->has_first_slice) {
		cpu->has_first_slice = true;
		cpu->first_thread = span->thread;
		cpu->first_since = MAX(span->whole.begin, window.begin);
		cpu->first_prio = span->raw->prio;
	}
}

static void
note_frequency(void *self, const struct observed_event *observed)
{
	struct perfetto_export *export = self;
	const struct event *event = observed->event;

	if (event->time < export->query->selection.window.begin && event->power.cpu < MAX_CPUS)
		export->cpus[event->power.cpu].first_khz = event->power.state;
}

static bool
survey(struct perfetto_export *export, GError **err)
{
	struct query *query = export->query;
	const struct observer observer = {
		.self = export,
		.types = TYPES_OFF_CPU | TYPE(SPAN_BUSY) | TYPE(SPAN_IDLE),
		.kinds = KIND(EVENT_CPU_FREQUENCY),
		.scope = ANY_PLACE | ANY_EVENT,
		.needs = NEEDS_PROCESSES,
		.start = forget_start,
		.on_span = note_span,
		.on_event = note_frequency,
	};

	if (!query_run(query, &observer, 1, err) || !export_need_switches_or_markers(query, err))
		return false;
	for (size_t i = 0; i < sched_thread_count(query->sched); i++) {
		const struct thread *thread = sched_thread(query->sched, i);

		exported(export, thread)->pid = thread->pid;
		exported(export, thread)->is_listed = query_lists_thread(query, thread);
	}
	export->is_cut = query->selection.threads || query->selection.cpus ||
			 query_window(query).begin > query_extent(query).begin ||
			 query->caps->kinds & KIND(EVENT_SNAPSHOT);
	return true;
}

static bool
choose_cpus(struct perfetto_export *export, const struct export_request *request, GError **err)
{
	const struct query *query = export->query;
	size_t highest = 0;
	bool has_switched = false;

	export->usual_cpu = CPU_NONE;
	for (uint16_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct exported_cpu *entry = &export->cpus[cpu];

		export->has_cpu[cpu] = query->has_events[cpu];
		if (!query->has_events[cpu] || !keeps_thread_on(export, entry->first_thread, cpu))
			entry->first_thread = NULL;
		if (query_shows_cpu(query, cpu))
			export->usual_cpu = MIN(export->usual_cpu, cpu);
		has_switched |= sched_has_switched(query->sched, cpu);
		highest = query->has_events[cpu] ? cpu : highest;
	}
	if (highest >= PERFETTO_CPUS)
		request->warn("Perfetto opens no trace of more than 1,024 CPUs");
	if (export->usual_cpu == CPU_NONE)
		export->usual_cpu = 0;
	return has_switched || !query_need_switches(query, NULL) ||
	       fail(err,
		    "%s: its switches have no CPU numbers, which Perfetto's need; export chrome "
		    "shows the threads without them",
		    query->path);
}

/* Perfetto reads a state by the kernel's version, and takes an unknown kernel for 4.4. */
static void
choose_states(struct perfetto_export *export)
{
	const char *kernel = export->query->info->kernel;

	export->has_new_states = release_is_since(kernel, 4, 14);
	export->preempted_state = export->has_new_states	   ? 0x100
				  : release_is_since(kernel, 4, 8) ? 0x1000
								   : 0x800;
}

static void
write_system_info(const struct perfetto_export *export)
{
	const struct trace_info *info = export->query->info;

	if (info->kernel || info->machine) {
		proto_text(export->inner, UTSNAME_SYSTEM, info->foreign_syscalls ? NULL : "Linux");
		proto_text(export->inner, UTSNAME_RELEASE, info->kernel);
		proto_text(export->inner, UTSNAME_MACHINE, info->machine);
		proto_move(export->fields, SYSTEM_UTSNAME, export->inner);
	}
	proto_text(export->fields, SYSTEM_WRITER, EXPORT_WRITER VERSION);
	/* That most CPUs have no events would make a cut trace seem partial. */
	if (info->cpus && (!export->is_cut || export->query->caps->partial))
		proto_number(export->fields, SYSTEM_CPUS, info->cpus);
	bundles_write_packet(export->bundles, 0, PACKET_SYSTEM_INFO, export->fields);
}

static void
write_first_states(struct perfetto_export *export, ticks begin)
{
	static const uint8_t left_as[LIVE_STATES] = {
		[STATE_RUNNABLE] = PREV_PREEMPTED, [STATE_SLEEPING] = PREV_SLEEPING,
		[STATE_BLOCKED] = PREV_BLOCKED,	   [STATE_STOPPED] = PREV_STOPPED,
		[STATE_OFF] = PREV_VOLUNTARY,
	};
	const struct ftrace_head head = head_at(export, export->usual_cpu, begin);

	for (size_t i = 0; i < sched_thread_count(export->query->sched); i++) {
		const struct thread *thread = sched_thread(export->query->sched, i);
		struct exported_thread *entry = exported(export, thread);

		if (!entry->is_listed || !entry->first_state)
			continue;
		entry->last_ns = head.ns;
		entry->last_cpu = head.cpu;
		write_thread_state(export, head, thread, left_as[entry->first_state]);
		write_cgroup(export, head, thread, begin);
	}
}

/* An event that is left out may be a CPU's first or last, and how long it was recorded matters. */
static void
write_start(struct perfetto_export *export)
{
	const struct query *query = export->query;
	const ticks begin = query_window(query).begin;

	if (!export->has_cpu[export->usual_cpu])
		return;
	write_edge(export, export->usual_cpu, begin, "evtranalyze_begin");
	write_first_states(export, begin);
	for (uint16_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (export->cpus[cpu].first_khz && selects_cpu(&query->selection, cpu))
			write_power(export, head_at(export, export->usual_cpu, begin),
				    TYPE_CPU_FREQUENCY, cpu, export->cpus[cpu].first_khz);
	}
}

static void
write_ends(struct perfetto_export *export)
{
	const struct query *query = export->query;
	const struct range window = query_window(query);
	const ticks end =
		query->info->kernel_end ? MIN(window.end, query->info->kernel_end) : window.end;

	for (uint16_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		const bool is_cut_short = window.end < query_extent(query).end;

		if (export->has_cpu[cpu] && selects_cpu(&query->selection, cpu))
			write_edge(export, cpu,
				   is_cut_short || cpu == export->usual_cpu
					   ? end
					   : MAX(query->tallies[cpu].last, window.begin),
				   "evtranalyze_end");
	}
}

__attribute__((flatten)) static void
on_event(void *self, const struct observed_event *observed)
{
	struct perfetto_export *export = self;
	const struct event *event = observed->event;

	if (!(event->flags & EVENT_TIMELESS) &&
	    range_holds(export->query->selection.window, event->time) &&
	    (export->has_cpu[export->usual_cpu] || event->kind == EVENT_MARK))
		write_event(export, observed);
}

static bool
write_events(struct perfetto_export *export, struct export_job *job, GError **err)
{
	const struct observer observer = {
		.self = export,
		.kinds = KINDS_ALL & ~KINDS_LEFT_OUT,
		.payloads = KIND(EVENT_MARK),
		.scope = ANY_EVENT,
		.on_event = on_event,
	};
	g_autoptr(Bundles) bundles = export->bundles =
		bundles_new(job, export->has_cpu, export->query->info->never_overwritten);

	choose_states(export);
	write_system_info(export);
	write_start(export);
	if (!query_run(export->query, &observer, 1, err))
		return false;
	write_ends(export);
	bundles_finish(bundles);
	return true;
}

static bool
write_perfetto(struct export_job *job, GError **err)
{
	g_autofree struct perfetto_export *export = g_new0(struct perfetto_export, 1);
	g_autoptr(GArray) threads = g_array_new(FALSE, TRUE, sizeof(struct exported_thread));
	g_autoptr(GString) fields = g_string_new(NULL);
	g_autoptr(GString) inner = g_string_new(NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	export->query = job->query;
	export->threads = threads;
	export->fields = fields;
	export->inner = inner;
	export->text = text;
	export->not_recorded = name_for("(not recorded)");
	export->local_timer = name_for("local_timer");
	return survey(export, err) && choose_cpus(export, job->request, err) &&
	       write_events(export, job, err);
}

const struct export_format perfetto_format = {
	.name = "perfetto",
	.purpose = "Perfetto's own protobuf, which fills its scheduler views and SQL tables",
	.binary = true,
	.payloads = KIND(EVENT_MARK),
	.write = write_perfetto,
};
