/* Which cgroup a thread is in. The first pass gathers each thread's memberships. */
#include "lib/sched/model.h"

name_id
thread_cgroup_at(const struct thread *thread, ticks time)
{
	for (guint i = thread->cgroups ? thread->cgroups->len : 0; i > 0; i--) {
		const struct membership *last =
			&g_array_index(thread->cgroups, struct membership, i - 1);

		if (last->since <= time)
			return last->path;
	}
	return 0;
}

void
handle_cgroup(struct sched *sched, const struct event *event)
{
	struct thread *thread = thread_lookup(sched, event->cgroup.task, event->cpu);
	const struct membership membership = { event->time, event->cgroup.path };

	if (!thread || sched->caps.is_complete || event->cgroup.root > 0)
		return;
	if (!thread->cgroups)
		thread->cgroups = g_array_new(FALSE, FALSE, sizeof(membership));
	g_array_append_val(thread->cgroups, membership);
}
