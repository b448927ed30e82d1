#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "cmd/record_flight.h"
#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/record/recorder.h"

#define USUAL_COUNTERS "page-faults,context-switches,cpu-migrations"
#define SHORTEST_TICK (NS_PER_SECOND / 1000)
#define LONGEST_TICK (NS_PER_SECOND * 1000 * 1000)
#define LARGEST_BUFFER_KIB (1024 * 1024)

struct settings {
	struct record_request request;
	GPtrArray *sets;
	const char *period;
	unsigned pid, buffer_kib;
	bool no_heading, cpu_time, list, quiet;
};

#define AT(member) offsetof(struct settings, member)

static const struct option_spec options[] = {
	{ "output", 'o', "PATH", "the trace; trace.evtr is the default", set_text,
	  AT(request.path) },
	{ "pid", 'p', "PID", "record this running process, until it ends or Ctrl-C", set_positive,
	  AT(pid) },
	{ "all", 'a', NULL, "record the whole machine; needs root or CAP_PERFMON", set_flag,
	  AT(request.whole_machine) },
	{ "no-wakeups", 0, NULL, "leave out root's extras: wake-ups, interrupts, timers, markers",
	  set_flag, AT(request.switches_only) },
	{ "syscalls", 0, NULL, "record system calls too; needs root", set_flag,
	  AT(request.syscalls) },
	{ "stacks", 'g', NULL, "record kernel and user stacks, with their names; needs root",
	  set_flag, AT(request.stacks) },
	FLIGHT_OPTIONS(AT(request.flight)),
	{ "count", 'c', "EVENT,...",
	  "count these for each thread; sets from a repeated -c take turns", add_text, AT(sets) },
	{ "list", 0, NULL, "show the counters that work here", set_flag, AT(list) },
	{ "tick", 'T', "SECS", "print a table of the counters this often; 0 for no ticks", set_text,
	  AT(period) },
	{ "ticks", 'N', "COUNT", "print the table, and stop recording after this many ticks",
	  set_positive, AT(request.tick_limit) },
	{ "no-heading", 'n', NULL, "leave out the table's heading", set_flag, AT(no_heading) },
	{ "cpu-time", 't', NULL, "add time on the CPU to the table", set_flag, AT(cpu_time) },
	{ "table", 0, "PATH", "write the table here, and not to standard error", set_text,
	  AT(request.table_path) },
	{ "buffer", 'm', "KIB", "the kernel's buffer for each CPU; raise it if records are lost",
	  set_positive, AT(buffer_kib) },
	{ "quiet", 'q', NULL, "say nothing at the end, unless records were lost", set_flag,
	  AT(quiet) },
	{ 0 },
};

static bool
list_counters(GError **err)
{
	g_autoptr(GString) text = g_string_new(NULL);

	return perf_check(err) && counter_list_available(text, err) && cli_print(text, err);
}

static bool
parse_period(const char *text, ticks *period, GError **err)
{
	const char *rest = text;
	const bool parsed = (take_decimal(&rest, NS_PER_SECOND, period) && !*rest) ||
			    duration_parse(text, period);

	return (parsed && (!*period || (*period >= SHORTEST_TICK && *period <= LONGEST_TICK))) ||
	       misuse(err, "-T takes seconds, from 0.001 to 1000000, or 0; not \"%s\"", text);
}

static bool
settle_table(struct settings *settings, GError **err)
{
	struct record_request *request = &settings->request;

	request->has_table = settings->period || request->tick_limit || request->table_path ||
			     settings->no_heading || settings->cpu_time;
	request->has_heading = request->has_table && !settings->no_heading;
	if (request->has_table &&
	    !parse_period(settings->period ? settings->period : "1", &request->tick_period, err))
		return false;
	return request->tick_period || !request->tick_limit ||
	       misuse(err, "-N counts ticks, and with -T 0 there are none");
}

static bool
is_one_path(const char *one, const char *other)
{
	g_autofree char *first = g_canonicalize_filename(one, NULL);
	g_autofree char *second = g_canonicalize_filename(other, NULL);

	return strcmp(first, second) == 0 && strcmp(first, "/dev/null") != 0;
}

static bool
spares_command(const char *path, char *const *command, GError **err)
{
	if (path && command && strchr(*command, '/') && is_one_path(path, *command))
		return misuse(err, "%s is the command, and will not be overwritten", path);
	return true;
}

static bool
check_outputs(const struct record_request *request, char *const *command, GError **err)
{
	const bool trace_is_standard = strcmp(request->path, "-") == 0;

	if (command && (trace_is_standard || g_strcmp0(request->table_path, "-") == 0))
		return misuse(err, "standard output is the command's own; give a path");
	if (trace_is_standard && isatty(STDOUT_FILENO))
		return misuse(err, "-o - writes a binary trace, and standard output is a terminal");
	if (request->table_path && is_one_path(request->path, request->table_path))
		return misuse(err, "the trace and the table cannot both be %s", request->path);
	return spares_command(request->path, command, err) &&
	       spares_command(request->table_path, command, err);
}

static bool
check_target(const struct settings *settings, char *const *command, GError **err)
{
	if (command && settings->pid)
		return misuse(err, "record takes a command or -p PID, and not both");
	if (settings->request.syscalls && settings->request.switches_only)
		return misuse(err, "--syscalls needs the tracepoints that --no-wakeups leaves out");
	if (command || settings->pid)
		return true;
	if (!settings->request.whole_machine)
		return misuse(err, "record needs a command, -p PID or -a, as in:\n"
				   "  evtranalyze record -- make -j8");
	return !(settings->sets || settings->request.has_table) ||
	       misuse(err, "counters follow a command or -p PID; give one beside -a");
}

static bool
settle_buffer(struct settings *settings, GError **err)
{
	if (settings->buffer_kib > LARGEST_BUFFER_KIB)
		return misuse(err, "--buffer takes at most %d KiB", LARGEST_BUFFER_KIB);
	if (settings->buffer_kib)
		settings->request.ring_size = (size_t)1024
					      << g_bit_storage(settings->buffer_kib - 1);
	return true;
}

static bool
choose_counters(struct settings *settings, GError **err)
{
	struct counter_list *counter_list = &settings->request.counter_list;

	for (size_t i = 0; settings->sets && i < settings->sets->len; i++)
		if (!counter_list_add_set(counter_list, g_ptr_array_index(settings->sets, i), err))
			return false;
	if (!settings->sets && settings->request.has_table &&
	    !counter_list_add_set(counter_list, USUAL_COUNTERS, err))
		return false;
	if (settings->cpu_time)
		counter_list_add_cpu_time(counter_list);
	return true;
}

static void
print_omissions(const struct record_request *request, const struct record_result *result)
{
	static const char extras[] =
		"wake-ups, sleep states, interrupts, timers, power states and markers";

	if (!request->switches_only && !result->has_wakeups)
		cli_note(geteuid()
				 ? "as root, this would also record %s"
				 : "%s need tracefs at /sys/kernel/tracing, outside any container",
			 extras);
	if (result->lacking)
		cli_note("this kernel has no tracepoints for %s", result->lacking);
	if (result->no_markers)
		cli_note("markers are missing, as %s", result->no_markers);
	if (result->lacks_kallsyms)
		cli_note("the kernel's functions have no names, as /proc/kallsyms hides their "
			 "addresses; see kernel.kptr_restrict");
}

static void
print_result(const struct settings *settings, const struct record_result *result)
{
	g_autoptr(GString) count = g_string_new(NULL);
	g_autoptr(GString) path = g_string_new(NULL);

	if (result->lost || result->lost_more)
		cli_note("%s%.0" PRIu64
			 "%srecords were lost, and the trace says where; try a larger "
			 "--buffer",
			 result->lost && result->lost_more ? "over " : "", result->lost,
			 result->lost ? " " : "");
	if (result->missed_cpu)
		cli_note("a CPU went offline or came online, and the trace says where its records "
			 "are missing");
	if (settings->quiet)
		return;
	/* Standard error may be the table's, for a script to read; and a pipe cannot be drawn. */
	if (settings->request.has_table && !settings->request.table_path)
		return;
	print_omissions(&settings->request, result);
	if (settings->request.flight.length ||
	    !g_file_test(settings->request.path, G_FILE_TEST_IS_REGULAR))
		return;
	append_grouped(count, result->events);
	append_shell_word(path, settings->request.path);
	cli_note("recorded %s events; draw them with: evtranalyze -f %s svg", count->str,
		 path->str);
}

/* A command outlives a recording that fails, so the failure is printed without waiting for it. */
static bool
record_target(struct invocation *run, const struct settings *settings, char *const *command,
	      GError **err)
{
	g_autoptr(GError) failure = NULL;
	struct record_result result = { 0 };
	struct target target;
	const bool opened = target_open(&target, command, (pid_t)settings->pid,
					settings->request.flight.length, err);

	if (opened && record(&settings->request, &target, &result, &failure))
		print_result(settings, &result);
	else if (opened)
		cli_note("%s", failure->message);
	target_close(&target);
	run->status = failure ? failure->code : target.status;
	return opened;
}

static bool
run_record(struct invocation *run, GError **err)
{
	struct settings settings = { .request.path = "trace.evtr" };
	const bool parsed = cli_parse(run, &settings, err);
	g_autoptr(GPtrArray) sets G_GNUC_UNUSED = settings.sets;
	__attribute__((cleanup(filter_clear))) struct filter threads G_GNUC_UNUSED =
		settings.request.flight.triggers.threads;

	if (!parsed)
		return false;
	if (settings.list)
		return list_counters(err);

	char *const *command =
		run->operands->len ? run->argv + run->argc - run->operands->len : NULL;

	return settle_table(&settings, err) && settle_buffer(&settings, err) &&
	       check_target(&settings, command, err) &&
	       flight_options_settle(&settings.request.flight, settings.request.whole_machine,
				     settings.quiet, err) &&
	       check_outputs(&settings.request, command, err) && perf_check(err) &&
	       choose_counters(&settings, err) && record_target(run, &settings, command, err);
}

const struct command record_command = {
	.name = "record",
	.operands = "(-- COMMAND... | -p PID | -a)",
	.purpose = "trace a command's threads and counters, as an ordinary user",
	.examples = "evtranalyze record -o build.evtr -- make -j8\n"
		    "evtranalyze record -c page-faults,context-switches -T 0.5 -p 1234\n"
		    "sudo evtranalyze record -a -- sleep 5\n"
		    "sudo evtranalyze record -a --flight 5s --trigger 'wait>20ms'",
	.options = options,
	.max_operands = UINT_MAX,
	.run = run_record,
};
