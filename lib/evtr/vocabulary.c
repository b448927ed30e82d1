#include "lib/evtr/vocabulary.h"

#define TASK "tid", "pid", "comm"

/* clang-format off */
const struct verb verbs[EVENT_KIND_COUNT] = {
	[EVENT_SWITCH] =	{ "switch",	   { TASK, "next", "next_comm", [MEMBER_TASK_PRIO] = "prio", "next_prio" }, .has_prev_state = true },
	[EVENT_SWITCH_OUT] =	{ "switch_out",	   { TASK, [MEMBER_TASK_PRIO] = "prio" }, .has_prev_state = true },
	[EVENT_SWITCH_IN] =	{ "switch_in",	   { TASK, [MEMBER_OTHER_PRIO] = "prio" }, .other = OTHER_THREAD },
	[EVENT_WAKING] =	{ "waking",	   { TASK, "thread", "name", NULL, "target_cpu", [MEMBER_OTHER_PRIO] = "prio" }, .other = OTHER_THREAD },
	[EVENT_WAKEUP] =	{ "wakeup",	   { TASK, "thread", "name", NULL, "target_cpu", [MEMBER_OTHER_PRIO] = "prio" }, .other = OTHER_THREAD },
	[EVENT_FORK] =		{ "fork",	   { TASK, "thread", "name", "process" }, .other = OTHER_THREAD },
	[EVENT_EXEC] =		{ "exec",	   { TASK, "old_tid", "name" }, .other = OTHER_THREAD },
	[EVENT_EXIT] =		{ "exit",	   { TASK, "thread", "name" }, .other = OTHER_THREAD },
	[EVENT_FREE] =		{ "free",	   { TASK, "thread", "name" }, .other = OTHER_THREAD },
	[EVENT_GONE] =		{ "gone",	   { TASK, "thread", "name" }, .other = OTHER_THREAD },
	[EVENT_NAME] =		{ "name",	   { TASK, "thread", "name", "process" }, .other = OTHER_THREAD },
	[EVENT_STATEDUMP] =		{ "state",	   { TASK, "thread", "name" }, .has_prev_state = true },
	[EVENT_LOST] =		{ "lost",	   { TASK, "count" }, .other = OTHER_COUNT },
	[EVENT_SNAPSHOT] =	{ "stated",	   { TASK, "time", "that", "details" }, .other = OTHER_COUNT },
	[EVENT_MIGRATE] =	{ "migrate",	   { TASK, "thread", "name", NULL, "target_cpu", "orig_cpu" }, .other = OTHER_THREAD },
	[EVENT_SUSPEND] =	{ "suspend",	   { TASK }, .other = OTHER_THREAD },
	[EVENT_RESUME] =	{ "resume",	   { TASK }, .other = OTHER_THREAD },
	[EVENT_CPU_OFFLINE] =	{ "cpu_offline",   { TASK, NULL, NULL, "number" }, .other = OTHER_THREAD },
	[EVENT_CPU_ONLINE] =	{ "cpu_online",	   { TASK, NULL, NULL, "number" }, .other = OTHER_THREAD },
	[EVENT_VECTOR_ENTRY] =	{ "vector_entry",  { TASK, NULL, "name" }, .other = OTHER_THREAD },
	[EVENT_VECTOR_EXIT] =	{ "vector_exit",   { TASK, NULL, "name" }, .other = OTHER_THREAD },
	[EVENT_TIMER_ENTRY] =	{ "timer_entry",   { TASK, "address", "name", "timer", [MEMBER_TIMER_TIME] = "now" }, .other = OTHER_ADDRESS },
	[EVENT_TIMER_START] =	{ "timer_start",   { TASK, NULL, NULL, "timer", [MEMBER_TIMER_TIME] = "softexpires", "slack" }, .other = OTHER_COUNT },
	[EVENT_TIMER_EXIT] =	{ "timer_exit",	   { TASK }, .other = OTHER_THREAD },
	[EVENT_IRQ_ENTRY] =	{ "irq_entry",	   { TASK, NULL, "name", "number" }, .other = OTHER_THREAD },
	[EVENT_IRQ_EXIT] =	{ "irq_exit",	   { TASK, NULL, "name", "number" }, .other = OTHER_THREAD },
	[EVENT_SOFTIRQ_ENTRY] = { "softirq_entry", { TASK, NULL, "name", "number" }, .other = OTHER_THREAD },
	[EVENT_SOFTIRQ_EXIT] =	{ "softirq_exit",  { TASK, NULL, "name", "number" }, .other = OTHER_THREAD },
	[EVENT_SYSCALL_ENTRY] = { "syscall_entry", { TASK, "argument", "name", "number" }, .other = OTHER_ADDRESS },
	[EVENT_SYSCALL_EXIT] =	{ "syscall_exit",  { TASK, "result", "name", "number" }, .other = OTHER_RESULT },
	[EVENT_LOCK_BEGIN] =	{ "lock_begin",	   { TASK, "address", NULL, "type" }, .other = OTHER_ADDRESS },
	[EVENT_LOCK_END] =	{ "lock_end",	   { TASK, "address", NULL, "type" }, .other = OTHER_ADDRESS },
	[EVENT_COUNTER] =	{ "counter",	   { TASK, "count", "name" }, .other = OTHER_COUNT },
	[EVENT_PRIORITY] =	{ "pi_setprio",	   { TASK, "thread", "name", [MEMBER_TASK_PRIO] = "old_prio", "prio" }, .other = OTHER_THREAD },
	[EVENT_CPU_FREQUENCY] =	{ "cpu_frequency", { TASK, "cpu_id", NULL, "state" }, .other = OTHER_COUNT },
	[EVENT_CPU_IDLE] =	{ "cpu_idle",	   { TASK, "cpu_id", NULL, "state" }, .other = OTHER_COUNT },
	[EVENT_STACK] =		{ "stack",	   { TASK }, .other = OTHER_THREAD },
	[EVENT_MARK] =		{ "mark",	   { TASK }, .other = OTHER_THREAD },
	[EVENT_CGROUP] =	{ "cgroup",	   { TASK, "thread", "path" }, .other = OTHER_THREAD },
	[EVENT_AFFINITY] =	{ "affinity",	   { TASK, "thread", "cpus" }, .other = OTHER_THREAD },
	[EVENT_CPU_MAX] =	{ "cpu_max",	   { TASK, "quota", "path", "period" }, .other = OTHER_COUNT },
	[EVENT_BLOCKED_REASON] = { "blocked_reason", { TASK, "thread", "caller", "io_wait" }, .other = OTHER_THREAD },
};
/* clang-format on */

const char *const prev_state_words[] = {
	[PREV_UNKNOWN] = "untold", [PREV_VOLUNTARY] = "voluntary", [PREV_PREEMPTED] = "preempted",
	[PREV_SLEEPING] = "sleep", [PREV_BLOCKED] = "block",	   [PREV_STOPPED] = "stop",
	[PREV_DEAD] = "dead",
};

const char *const flag_words[] = {
	"hardirq", "softirq", "timeless", "new",	  "same_process",
	"hint",	   "idle",    "own",	  "command_line",
};

_Static_assert(EVENT_TIMELESS == 1 << 2 && EVENT_COMMAND_LINE == 1 << 8,
	       "flag_words follows enum event_flags");
