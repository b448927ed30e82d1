#include "lib/analysis/threads/housekeeping.h"

#include "lib/base/text.h"

#define KTHREADD 2

bool
is_housekeeping_name(const char *name)
{
	/* clang-format off */
	static const char *const globs[] = {
		/* Linux */
		"kworker/*", "ksoftirqd/*", "ktimers/*", "ktimersoftd/*", "migration/*", "cpuhp/*", "watchdog/*",
		"watchdogd", "idle_inject/*", "irq/*", "irq_work/*", "rcu_*", "rcu?/*", "rcuo*/*", "napi/*", "jbd2/*",
		"xfsaild/*", "kthreadd", "kswapd*", "kcompactd*", "khugepaged", "khungtaskd", "ksmd",
		"kauditd", "kdamond.*", "kdevtmpfs", "oom_reaper", "psimon", "sugov:*", "cfinteractive", "mmcqd/*", "card?-crtc*", "crtc_*",
		"kgsl_worker*", "rtc_commit*", "scsi_eh_*", "f2fs_*", "btrfs-*", "usb-storage",
		/* Recorders */
		"trace-cmd", "perf", "perf-exec", "perf[0-9]", "lttng*", "evtranalyze", "perfetto", "traced", "traced_probes*",
		"tracebox", "atrace", "ktrdump",
	};
	/* clang-format on */

	for (size_t i = 0; i < G_N_ELEMENTS(globs); i++)
		if (*globs[i] == *name && text_matches(globs[i], name))
			return true;
	return false;
}

bool
is_housekeeping(const struct thread *thread)
{
	const name_id name = thread->last_name ? thread->last_name : thread->name;
	const struct thread *parent = thread->parent;

	return (name && is_housekeeping_name(name_text(name))) ||
	       (parent && parent->id == KTHREADD &&
		g_strcmp0(name_text(parent->name), "kthreadd") == 0);
}
