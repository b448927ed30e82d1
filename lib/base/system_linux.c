#include <glib.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "lib/base/system.h"

unsigned
system_cpu_count(void)
{
	cpu_set_t allowed;

	/* GLib heeds the affinity only from 2.78 on. */
	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
								    : g_get_num_processors();
}

/* Otherwise Linux may keep two threads that take turns on one CPU for the whole of a short run. */
void
system_spread_thread(pthread_t thread)
{
	const int here = sched_getcpu();
	cpu_set_t allowed;

	if (here < 0 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
		return;

	cpu_set_t others = allowed;

	CPU_CLR((size_t)here, &others);
	if (pthread_setaffinity_np(thread, sizeof(others), &others) == 0)
		pthread_setaffinity_np(thread, sizeof(allowed), &allowed);
}

void
system_confine_child(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_DUMPABLE, 0); /* unlike a limit, this also stops a crash reporter */
}
