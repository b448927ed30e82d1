/* A thread goes by its last name in every event, and is described where it first appears. */
#include "lib/analysis/sections/pairing.h"
#include "lib/export/perfetto/parts.h"
#include "lib/read/perfetto/types.h"

enum track_event_type {
	TRACK_SLICE_BEGIN = 1,
	TRACK_SLICE_END,
	TRACK_INSTANT,
};

bool
keeps_thread_on(const struct perfetto_export *export, const struct thread *thread, uint16_t cpu)
{
	const struct query *query = export->query;

	if (!thread)
		return false;
	if (thread->idle)
		return !query->selection.threads && selects_cpu(&query->selection, cpu);
	/* A thread brings its state with it, so those of the chosen CPUs are kept on all. */
	return query->selection.cpus ? exported(export, thread)->is_listed
				     : selects_thread(&query->selection, thread->index);
}

static inline bool
keeps_id(const struct perfetto_export *export, const struct thread *thread)
{
	return !export->query->info->ids_are_addresses && thread->id <= INT32_MAX &&
	       (thread->id < FIRST_MADE_UP_ID || thread->id > FIRST_MADE_UP_ID + MAX_THREADS);
}

int32_t
tid_of(const struct perfetto_export *export, const struct thread *thread, uint16_t cpu)
{
	if (!thread)
		return -1 - cpu;
	if (thread->idle)
		return 0;
	return keeps_id(export, thread) ? (int32_t)thread->id
					: FIRST_MADE_UP_ID + (int32_t)thread->index;
}

/* A thread that has neither a name nor its own id goes by that id. */
static name_id
comm_of(const struct perfetto_export *export, const struct thread *thread)
{
	if (G_LIKELY(thread->last_name) || keeps_id(export, thread))
		return thread->last_name;
	return name_for(query_thread_name(export->query, thread));
}

static void
append_process(const struct perfetto_export *export, const struct process *process)
{
	const struct thread *parent = process->leader ? process->leader->parent : NULL;

	if (!process->command_line && !process->leader)
		return;
	proto_number(export->inner, TREE_PROCESS_PID, process->pid);
	if (parent && parent->pid > 0 && parent->pid != process->pid)
		proto_number(export->inner, TREE_PROCESS_PARENT, parent->pid);
	proto_text(export->inner, TREE_PROCESS_ARGUMENT,
		   name_text(process->command_line ? process->command_line
						   : process->leader->last_name));
	if (!process->command_line)
		proto_number(export->inner, TREE_PROCESS_HAS_ONLY_COMM, true);
	proto_move(export->text, TREE_PROCESS, export->inner);
}

/* It is dated after the event, which may be the fork that passes the tid on to this thread. */
static void
describe(struct perfetto_export *export, struct ftrace_head head, const struct thread *thread)
{
	const int32_t pid = exported(export, thread)->pid;
	const struct process *process = sched_process(export->query->sched, thread);

	if (pid <= 0)
		return;
	g_string_truncate(export->text, 0);
	proto_number(export->inner, TREE_THREAD_TID, tid_of(export, thread, head.cpu));
	proto_text(export->inner, TREE_THREAD_NAME, name_text(comm_of(export, thread)));
	proto_number(export->inner, TREE_THREAD_PID, pid);
	proto_move(export->text, TREE_THREAD, export->inner);
	if (process)
		append_process(export, process);
	bundles_write_packet(export->bundles, head.ns + 1, PACKET_PROCESS_TREE, export->text);
}

struct ftrace_task
task_of(struct perfetto_export *export, struct ftrace_head head, const struct thread *thread,
	priority prio)
{
	if (thread && !thread->idle && G_UNLIKELY(!exported(export, thread)->is_described)) {
		exported(export, thread)->is_described = true;
		describe(export, head, thread);
	}
	return (struct ftrace_task){ tid_of(export, thread, head.cpu),
				     prio == PRIORITY_UNKNOWN ? FTRACE_NO_PRIO : prio - 1,
				     thread ? comm_of(export, thread) : export->not_recorded };
}

void
write_cgroup(struct perfetto_export *export, struct ftrace_head head, const struct thread *thread,
	     ticks time)
{
	const name_id path = thread && thread->cgroups ? thread_cgroup_at(thread, time) : 0;

	if (!path || path == exported(export, thread)->cgroup)
		return;
	exported(export, thread)->cgroup = path;
	proto_number(export->fields, VARINT(1), 0);
	proto_number(export->fields, VARINT(3), tid_of(export, thread, head.cpu));
	proto_text(export->fields, BYTES(7), name_text(path));
	head.tid = 0;
	bundles_add(export->bundles, head, TYPE_CGROUP_ATTACH, export->fields);
}

static void
describe_track(struct perfetto_export *export, uint64_t ns, const struct thread *thread)
{
	const int32_t tid =
		task_of(export, (struct ftrace_head){ .ns = ns }, thread, PRIORITY_UNKNOWN).tid;

	proto_number(export->inner, THREAD_PID, thread->pid > 0 ? thread->pid : tid);
	proto_number(export->inner, THREAD_TID, tid);
	proto_number(export->fields, TRACK_UUID, thread->index + 1);
	proto_move(export->fields, TRACK_THREAD, export->inner);
	bundles_write_packet(export->bundles, ns, PACKET_TRACK_DESCRIPTOR, export->fields);
	exported(export, thread)->has_track = true;
}

void
write_track_event(struct perfetto_export *export, uint64_t ns, const struct thread *thread,
		  const struct event *event)
{
	const enum track_event_type type = event->mark.type == MARKER_BEGIN ? TRACK_SLICE_BEGIN
					   : event->mark.type == MARKER_END ? TRACK_SLICE_END
									    : TRACK_INSTANT;

	if (!exported(export, thread)->has_track)
		describe_track(export, ns, thread);
	event_read_text(event, export->text);

	const char *text = export->text->str;
	const char *bar = g_str_has_prefix(text, "I|") ? strchr(text + 2, '|') : NULL;

	proto_number(export->fields, TRACK_EVENT_TYPE, type);
	proto_number(export->fields, TRACK_EVENT_TRACK, thread->index + 1);
	if (type == TRACK_SLICE_BEGIN)
		proto_text(export->fields, TRACK_EVENT_NAME,
			   text + MIN(event->mark.name_offset, export->text->len));
	else if (type == TRACK_INSTANT)
		proto_text(export->fields, TRACK_EVENT_NAME, bar ? bar + 1 : text);
	bundles_write_packet(export->bundles, ns, PACKET_TRACK_EVENT, export->fields);
}
