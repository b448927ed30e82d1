#include "lib/record/machine.h"

#include <errno.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/analysis/threads/thread_cpus.h"
#include "lib/read/linux/task_state.h"
#include "lib/trace/batch.h"
#include "lib/trace/cpu_list.h"

/* The kernel's PROC_PID_INIT_INO. */
#define FIRST_PID_NAMESPACE 0xeffffffc
/* In /proc/PID/stat, counting from the state. */
#define PRIORITY_FIELD 15
#define PROCESSOR_FIELD 36

/* The C library's own set has room for only 1,024 CPUs. */
typedef cpu_set_t wide_cpu_set[MAX_CPUS / CPU_SETSIZE];

char *
machine_read(const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	g_autofree char *path = g_strdup_vprintf(path_format, args);
	va_end(args);

	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : NULL;
}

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
	g_autofree char *list = machine_read("%s", path);

	if (!list)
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

/* A driver without a table of frequencies leaves them to the hardware, which reports no change. */
int32_t
machine_frequency(unsigned cpu)
{
	g_autofree char *table = machine_read(
		"/sys/devices/system/cpu/cpu%u/cpufreq/scaling_available_frequencies", cpu);
	g_autofree char *khz =
		table ? machine_read("/sys/devices/system/cpu/cpu%u/cpufreq/scaling_cur_freq", cpu)
		      : NULL;

	return khz ? number_of(khz) : 0;
}

/* Only a PMU of some of the cores has a file `cpus`; that of an uncore one is `cpumask`. */
size_t
machine_core_pmus(const char *folder, uint32_t types[MAX_CORE_PMUS])
{
	g_autoptr(GDir) pmus = g_dir_open(folder, 0, NULL);
	size_t count = 0;

	for (const char *name; pmus && count < MAX_CORE_PMUS && (name = g_dir_read_name(pmus));) {
		g_autofree char *cpus = machine_read("%s/%s/cpus", folder, name);
		g_autofree char *type =
			cpus && *cpus ? machine_read("%s/%s/type", folder, name) : NULL;

		if (type)
			types[count++] = (uint32_t)number_of(type);
	}
	return count;
}

static bool
read_thread(struct proc_thread *thread)
{
	g_autofree char *text = machine_read("/proc/%d/task/%d/stat", thread->pid, thread->tid);

	if (!text)
		return false;

	/* The name is in brackets, and may hold anything. */
	const char *open = strchr(text, '('), *close = strrchr(text, ')');
	g_auto(GStrv) fields =
		open && close > open && close[1] ? g_strsplit(close + 2, " ", -1) : NULL;

	if (!fields || g_strv_length(fields) <= PROCESSOR_FIELD)
		return false;
	thread->name = name_intern(open + 1, (size_t)(close - open - 1));
	thread->state = prev_state_from_letters(fields[0], 1);
	/* The file gives the kernel's number less MAX_RT_PRIO. */
	thread->prio = priority_of_number(number_of(fields[PRIORITY_FIELD]) + MAX_RT_PRIO);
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

bool
machine_thread_is_alive(pid_t tid)
{
	struct proc_thread thread = { .tid = tid, .pid = tid };

	return read_thread(&thread) && prev_state_general((int32_t)thread.state) != PREV_DEAD;
}

priority
machine_thread_priority(pid_t tid)
{
	struct proc_thread thread = { .tid = tid, .pid = tid };

	return read_thread(&thread) ? thread.prio : PRIORITY_UNKNOWN;
}

name_id
machine_thread_affinity(pid_t tid)
{
	wide_cpu_set allowed;
	struct cpu_set set = { 0 };

	if (sched_getaffinity(tid, sizeof(allowed), allowed) != 0)
		return 0;
	for (size_t cpu = 0, left = (size_t)CPU_COUNT_S(sizeof(allowed), allowed); left; cpu++) {
		if (CPU_ISSET_S(cpu, sizeof(allowed), allowed)) {
			cpu_set_add(&set, cpu);
			left--;
		}
	}

	g_autofree char *list = cpu_set_text(&set);

	return name_for(list);
}

void
machine_force_switch(unsigned cpu)
{
	wide_cpu_set usual, only = { 0 };

	CPU_SET_S(cpu, sizeof(only), only);
	if (sched_getaffinity(0, sizeof(usual), usual) == 0 &&
	    sched_setaffinity(0, sizeof(only), only) == 0)
		sched_setaffinity(0, sizeof(usual), usual);
}

bool
machine_thread_is_gone(task_id tid)
{
	return sched_getscheduler((pid_t)tid) < 0 && errno == ESRCH;
}
