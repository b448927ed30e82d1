#include "lib/record/machine.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/read/linux/task_state.h"
#include "lib/trace/batch.h"
#include "lib/trace/cpu_list.h"

/* The kernel's PROC_PID_INIT_INO. */
#define FIRST_PID_NAMESPACE 0xeffffffc
/* In /proc/PID/stat, counting from the state. */
#define PROCESSOR_FIELD 36

static pid_t
number_of(const char *text)
{
	return (pid_t)g_ascii_strtoll(text, NULL, 10);
}

/* Reads a list such as "0-3,8". Without sysfs, it takes every CPU that the C library knows. */
static struct cpu_mask
read_cpu_list(const char *path)
{
	struct cpu_mask mask = { 0 };
	g_autofree char *list = NULL;

	if (!g_file_get_contents(path, &list, NULL, NULL))
		list = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);

	size_t cpu, end;

	for (const char *at = list; cpu_list_next(&at, &cpu, &end);) {
		for (; cpu < end; cpu++) {
			mask.has[cpu] = true;
			mask.end = (uint32_t)cpu + 1;
		}
	}
	return mask;
}

struct cpu_mask
machine_online_cpus(void)
{
	return read_cpu_list("/sys/devices/system/cpu/online");
}

uint32_t
machine_cpus(void)
{
	return read_cpu_list("/sys/devices/system/cpu/present").end;
}

bool
machine_ids_are_global(void)
{
	struct stat space;

	return stat("/proc/self/ns/pid", &space) != 0 || space.st_ino == FIRST_PID_NAMESPACE;
}

static bool
read_thread(struct proc_thread *thread)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/stat", thread->pid, thread->tid);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return false;

	/* The name is in brackets, and may hold anything. */
	const char *open = strchr(text, '('), *close = strrchr(text, ')');
	g_auto(GStrv) fields =
		open && close > open && close[1] ? g_strsplit(close + 2, " ", -1) : NULL;

	if (!fields || g_strv_length(fields) <= PROCESSOR_FIELD)
		return false;
	thread->name = name_intern(open + 1, (size_t)(close - open - 1));
	thread->state = prev_state_from_letters(fields[0], 1);
	thread->cpu = (unsigned)number_of(fields[PROCESSOR_FIELD]);
	return true;
}

static void
add_threads(GArray *threads, pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *entry; folder && (entry = g_dir_read_name(folder));) {
		struct proc_thread thread = { .tid = number_of(entry), .pid = pid };

		if (read_thread(&thread) && thread.state != PREV_DEAD)
			g_array_append_val(threads, thread);
	}
}

GArray *
machine_threads(pid_t pid)
{
	GArray *threads = g_array_new(FALSE, FALSE, sizeof(struct proc_thread));
	g_autoptr(GDir) folder = pid ? NULL : g_dir_open("/proc", 0, NULL);

	if (pid)
		add_threads(threads, pid);
	for (const char *entry; folder && (entry = g_dir_read_name(folder));)
		if (number_of(entry) > 0)
			add_threads(threads, number_of(entry));
	return threads;
}

name_id
machine_thread_name(pid_t tid)
{
	struct proc_thread thread = { .tid = tid, .pid = tid };

	return read_thread(&thread) ? thread.name : 0;
}

void
machine_force_switch(unsigned cpu)
{
	cpu_set_t usual, only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_getaffinity(0, sizeof(usual), &usual) == 0 &&
	    sched_setaffinity(0, sizeof(only), &only) == 0)
		sched_setaffinity(0, sizeof(usual), &usual);
}
