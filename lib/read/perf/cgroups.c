#include "lib/read/perf/cgroups.h"

#define MAX_PATHS (1 << 20)

struct seen_thread {
	uint64_t cgroup;       /* 0 if it is to be told again */
	uint32_t moves;	       /* that named this thread */
	uint32_t leader_moves; /* when it was told */
};

void
cgroups_add_path(struct perf_session *session, struct cursor body)
{
	const uint64_t id = cursor_u64(&body);
	const name_id path = body.overrun || session->cgroup_paths.count >= MAX_PATHS
				     ? 0
				     : name_intern(body.base + body.offset, cursor_left(&body));

	if (path)
		idmap_set(&session->cgroup_paths, id, GUINT_TO_POINTER(path));
}

void
cgroups_forget_thread(const struct idmap *seen, task_id task)
{
	struct seen_thread *thread = idmap_get(seen, task);

	if (thread)
		thread->cgroup = 0;
}

/* Decodes a sample's tracepoint early. It must have one. */
static struct event
decode(const struct perf_record *sample, struct batch *batch)
{
	const struct cursor raw = record_raw(sample);
	struct event event =
		event_at(&sample->attr->type, sample->attr->kind, sample->time, sample->cpu);

	tracepoint_decode(sample->attr->tracepoint, raw.base, raw.length, batch, &event);
	return event;
}

/* The sample is of the thread that was running, which at a switch is the one that leaves. */
static task_id
task_of(const struct perf_session *session, const struct perf_record *sample, struct batch *batch)
{
	if (G_LIKELY(!session->renumbered) || session->switches != SWITCHES_WIDE_SAMPLES)
		return task_of_tid(sample->tid);
	return sample->attr->tracepoint ? decode(sample, batch).task : TASK_NONE;
}

void
cgroups_take_sample(const struct perf_session *session, struct idmap *seen,
		    const struct perf_record *sample, struct batch *batch)
{
	/* A move may or may not take the whole process, so each of its threads is told again. */
	if (G_UNLIKELY(sample->attr->kind == EVENT_CGROUP) && sample->attr->tracepoint) {
		struct seen_thread *moved =
			idmap_ensure(seen, decode(sample, batch).cgroup.task, sizeof(*moved));

		moved->cgroup = 0;
		moved->moves++;
	}

	const task_id task = task_of(session, sample, batch);
	const uint64_t cgroup = sample_tail_of(sample, record_whole_size(sample)).cgroup;

	if (task == TASK_NONE || task == TASK_IDLE || !cgroup)
		return;

	struct seen_thread *thread = idmap_ensure(seen, task, sizeof(*thread));
	const struct seen_thread *leader = idmap_get(seen, task_of_tid(sample->pid));
	const uint32_t leader_moves = leader ? leader->moves : 0;

	if (G_LIKELY(thread->cgroup == cgroup && thread->leader_moves == leader_moves))
		return;
	thread->cgroup = cgroup;
	thread->leader_moves = leader_moves;

	struct event *event = batch_add(batch, NULL, EVENT_CGROUP, sample->time, sample->cpu);

	event->cgroup.task = task;
	event->cgroup.path = GPOINTER_TO_UINT(idmap_get(&session->cgroup_paths, cgroup));
}
