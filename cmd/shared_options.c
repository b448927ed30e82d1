#include "cmd/shared_options.h"

#define FILTER_SETTER(name, function)                                                              \
	static bool name(void *filter, const struct option_spec *spec G_GNUC_UNUSED,               \
			 const char *value, GError **err)                                          \
	{                                                                                          \
		return function(filter, value, err);                                               \
	}

FILTER_SETTER(set_interval, filter_set_interval)
FILTER_SETTER(add_cpus, filter_add_cpus)
FILTER_SETTER(add_thread, filter_add_thread)
FILTER_SETTER(add_pids, filter_add_pids)
FILTER_SETTER(add_cgroup, filter_add_cgroup)
FILTER_SETTER(set_hz, filter_set_hz)
FILTER_SETTER(add_idle, filter_add_idle)

const struct option_spec filter_options[] = {
	{ "interval", 'i', "INTERVAL",
	  "1.5ms:20ms, 2s:+10ms, -20ms:, 1234.50:1234.75, A:B, cA:B or mA:B", set_interval, 0 },
	{ "cpu", 0, "LIST", "only these CPUs, as in 0,2-5", add_cpus, 0 },
	{ "thread", 0, "ID|GLOB", "only these threads; may be repeated", add_thread, 0 },
	{ "pid", 0, "PID,...", "only the threads of these processes", add_pids, 0 },
	{ "cgroup", 0, "GLOB", "only threads' time in these cgroups; may be repeated", add_cgroup,
	  0 },
	{ "hz", 0, "FREQUENCY", "of a trace that counts cycles, as in 2.4GHz", set_hz, 0 },
	{ "idle", 0, "ID,...", "the idle threads, in an evtr trace that does not name them",
	  add_idle, 0 },
	{ 0 },
};

const struct option_spec trace_options[] = {
	{ "file", 'f', "TRACE", "the trace, in any format, perhaps compressed; - is standard input",
	  add_text, offsetof(struct invocation, paths) },
	{ "debug", 'D', "FLAGS", "say on standard error how the trace was read; any FLAGS will do",
	  set_text, offsetof(struct invocation, debug) },
	{ 0 },
};

const struct option_spec program_options[] = {
	{ "help", 'h', NULL, "this text; after a command, that command's", set_flag,
	  offsetof(struct invocation, wants_help) },
	{ "version", 0, NULL, "the version", set_flag, offsetof(struct invocation, wants_version) },
	{ 0 },
};
