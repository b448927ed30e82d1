#include <glib.h>
#include <sys/resource.h>

#include "lib/base/system.h"

unsigned
system_cpu_count(void)
{
	return g_get_num_processors();
}

void
system_spread_thread(pthread_t thread G_GNUC_UNUSED)
{
}

void
system_confine_child(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
}
