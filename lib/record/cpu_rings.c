#include "lib/record/cpu_rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"

static void
close_rings(struct cpu_rings *all)
{
	for (size_t cpu = 0; cpu < all->count; cpu++) {
		ring_clear(&all->rings[cpu]);
		file_close(&all->owners[cpu]);
	}
}

/* The rings belong to disabled events of our own, so that they outlast every thread. */
static bool
open_rings(struct cpu_rings *all, size_t size, bool prompt)
{
	struct perf_event_attr attr = perf_attr_dummy();

	attr.disabled = true;
	attr.watermark = true;
	attr.wakeup_watermark = prompt ? 1 : (uint32_t)(size / 4);
	for (size_t cpu = 0; cpu < all->count; cpu++) {
		all->owners[cpu] = perf_open(&attr, 0, (int)cpu);
		if (all->owners[cpu] < 0 || !ring_map(&all->rings[cpu], all->owners[cpu], size))
			return false;
	}
	return true;
}

bool
cpu_rings_open(struct cpu_rings *all, size_t cpus, size_t size, bool prompt, GError **err)
{
	const size_t page_size = (size_t)getpagesize();

	*all = (struct cpu_rings){ cpus, g_new0(struct ring, cpus), g_new(int, cpus),
				   g_array_new(FALSE, FALSE, sizeof(int)) };
	for (size_t cpu = 0; cpu < cpus; cpu++)
		all->owners[cpu] = -1;
	for (size = MAX(size, page_size); !open_rings(all, size, prompt); size /= 2) {
		if (errno != EPERM && errno != ENOMEM)
			return perf_fail(err, "make the kernel's buffers");
		if (size == page_size)
			return fail(err, "no more memory may be locked for the kernel's buffers; "
					 "raise the limit with ulimit -l");
		close_rings(all);
	}
	return true;
}

void
cpu_rings_clear(struct cpu_rings *all)
{
	for (size_t i = 0; all->events && i < all->events->len; i++)
		close(g_array_index(all->events, int, i));
	close_rings(all);
	g_clear_pointer(&all->events, g_array_unref);
	g_free(all->rings);
	g_free(all->owners);
	*all = (struct cpu_rings){ 0 };
}

bool
cpu_rings_attach(struct cpu_rings *all, const struct perf_event_attr *attr, pid_t tid, GError **err)
{
	for (size_t cpu = 0; cpu < all->count; cpu++) {
		const int fd = perf_open(attr, tid, (int)cpu);

		if (fd < 0 && errno == ESRCH)
			continue;
		if (fd < 0 && (errno == EACCES || errno == EPERM))
			return fail(err,
				    "may not record thread %d, which is another user's or is "
				    "privileged",
				    tid);
		if (fd >= 0)
			g_array_append_val(all->events, fd);
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, all->owners[cpu]) != 0)
			return perf_fail(err, "start recording");
	}
	return true;
}

void
cpu_rings_watch(const struct cpu_rings *all, GArray *watched)
{
	for (size_t cpu = 0; cpu < all->count; cpu++)
		g_array_append_vals(watched, &(struct pollfd){ all->owners[cpu], POLLIN, 0 }, 1);
}
