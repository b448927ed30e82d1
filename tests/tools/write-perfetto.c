/*
 * usage: write-perfetto [WORD...] <SCENARIO >TRACE
 *
 * Encodes a scenario as a Perfetto trace. It shares no code with the reader. As in a real trace,
 * the file holds many events of one CPU, then of the next.
 *
 *	compact		switches and wakings as compact_sched
 *	deflate, zstd	in compressed packets
 *	bundle=N	events in a bundle; 500 by default
 *	twice		a second data source records the same events
 *	kernel=RELEASE	with none, there is no system info
 *	v43		that version, whose bundles do not say what came before
 *	v44		that version, whose bundles say so in field 9
 *	no-stats	without the statistics of Perfetto's own buffer
 *	raw-clock	the events' clock is 40 s behind the boot clock
 *	track-events	marks of B|PID|NAME and E|PID as track events, as the SDK writes them
 *	legacy		with that, as an old Chrome does; X|PID|NAME takes us=, its duration
 *
 * It knows the events of scenario.h but for stack. A state= may be a number. It also knows:
 *
 *	newtask child= flags=, rename pid= name=, unlisted
 *	blocked_reason pid= caller= io_wait=, binder id= to= code=
 *	drop			Perfetto drops packets before this CPU's next event
 *	tree tid= pid= name=	an entry of the process tree
 *	overwritten		the ring buffer wrote over this CPU's bundles up to here
 *	discarded		the buffer was full at the end
 *
 * A track event takes dropped=1 if Perfetto dropped some of its thread's before it, clear=1
 * to clear the incremental state, and track= for a track that is not its thread's.
 *
 * A generic kernel's events each take sequence=, and dropped=1 if Perfetto dropped some before:
 *
 *	task_state tid= state=	state is the number of a TaskStateEnum
 *	task_rename tid= name=
 *	task_tree tid= pid= name= idle=
 */
#include <stdlib.h>

#include "tests/support/perfetto_bundle.h"
#include "tests/support/perfetto_packets.h"
#include "tests/support/perfetto_tracks.h"

#define BUNDLES_IN_A_TURN 8

struct cpu {
	struct bundle bundle;
	GString *packets; /* those not yet written */
	size_t waiting;
	uint64_t lost_count;
};

struct tool {
	bool has_overwritten, has_discarded;
	size_t bundle_events;
	struct cpu *cpus;
};

/* This is not static, so that a leak checker always finds what it holds. */
struct tool tool;

static void
end_bundle(struct cpu *cpu, unsigned number)
{
	if (bundle_end(&cpu->bundle, number, cpu->packets) &&
	    ++cpu->waiting % BUNDLES_IN_A_TURN == 0)
		packets_write(cpu->packets, false);
}

static void
put_tree(GString *out, const struct step *step)
{
	g_autoptr(GString) entry = g_string_new(NULL);
	g_autoptr(GString) tree = g_string_new(NULL);
	const bool is_process = step_unsigned(step, "tid") == step_unsigned(step, "pid");

	pb_number(entry, 1, step_unsigned(step, "tid"));
	if (step_text(step, "name", NULL))
		pb_text(entry, is_process ? 3 : 2, step_text(step, "name", NULL));
	if (!is_process)
		pb_number(entry, 3, step_unsigned(step, "pid"));
	pb_message(tree, is_process ? 1 : 2, entry);
	packet_put(out, 2, tree, 4, false);
}

static void
write_generic_kernel_event(const struct step *step)
{
	g_autoptr(GString) event = g_string_new(NULL);
	g_autoptr(GString) packet = g_string_new(NULL);
	g_autoptr(GString) outer = g_string_new(NULL);
	const uint64_t tid = step_unsigned(step, "tid");

	if (step_is(step, "task_state")) {
		pb_number(event, 1, step->cpu);
		pb_text(event, 2, step_name(step, tid));
		pb_number(event, 3, tid);
		pb_number(event, 4, step_unsigned(step, "state"));
		pb_number(event, 5, step_unsigned(step, "%tid"));
		pb_message(packet, 117, event);
	} else if (step_is(step, "task_rename")) {
		pb_number(event, 1, tid);
		pb_text(event, 2, step_text(step, "name", ""));
		pb_message(packet, 120, event);
	} else {
		pb_number(event, 1, tid);
		pb_number(event, 2, step_unsigned(step, "pid"));
		pb_text(event, 3, step_text(step, "name", ""));
		pb_number(event, 5, step_unsigned(step, "idle"));
		pb_message(outer, 2, event);
		pb_message(packet, 122, outer);
	}
	pb_number(packet, 8, step->ns);
	pb_number(packet, 10, 5 + step_unsigned(step, "sequence"));
	pb_number(packet, 42, step_unsigned(step, "dropped"));
	pb_message(outer, 1, packet);
	packets_write(outer, false);
}

static void
add_step(struct cpu *cpu, const struct step *step)
{
	struct bundle *bundle = &cpu->bundle;

	if (step_is(step, "tree")) {
		put_tree(cpu->packets, step);
	} else if (g_str_has_prefix(step->event, "task_")) {
		write_generic_kernel_event(step);
	} else if (step_is(step, "mark") && tool_has("track-events")) {
		track_event_write(step);
	} else if (step_is(step, "overwritten")) {
		bundle->previous_end = bundle_time(step);
		tool.has_overwritten = true;
	} else if (step_is(step, "discarded")) {
		tool.has_discarded = true;
	} else if (step_is(step, "lost") || step_is(step, "drop")) {
		end_bundle(cpu, step->cpu);
		*(step_is(step, "lost") ? &bundle->lost : &bundle->dropped) = true;
		cpu->lost_count += step_unsigned(step, "count");
	} else {
		bundle_add(bundle, step);
		if (bundle->count == tool.bundle_events)
			end_bundle(cpu, step->cpu);
	}
}

/* The kernel's counts do not start at 0. */
static void
put_stats(GString *out, const struct cpu *cpus, unsigned count, bool at_end)
{
	g_autoptr(GString) stats = g_string_new(NULL);
	g_autoptr(GString) one = g_string_new(NULL);

	pb_number(stats, 1, at_end ? 2 : 1);
	for (unsigned i = 0; i < count; i++) {
		pb_number(one, 1, i);
		pb_number(one, 3, 1000 + cpus[i].lost_count);
		pb_message(stats, 2, one);
	}
	packet_put(out, 34, stats, 2, !at_end);
}

static void
put_buffer_stats(GString *out)
{
	g_autoptr(GString) stats = g_string_new(NULL);
	g_autoptr(GString) buffer = g_string_new(NULL);

	pb_number(buffer, 3, tool.has_overwritten);
	pb_number(buffer, 18, tool.has_discarded);
	pb_message(stats, 1, buffer);
	packet_put(out, 35, stats, 1, false);
}

static void
put_system_info(GString *out, const char *kernel, unsigned cpus)
{
	g_autoptr(GString) info = g_string_new(NULL);
	g_autoptr(GString) utsname = g_string_new(NULL);

	pb_text(utsname, 1, "Linux"); /* Perfetto misreads states without this sysname. */
	pb_text(utsname, 3, kernel);
	pb_text(utsname, 4, "aarch64");
	pb_message(info, 1, utsname);
	pb_number(info, 8, cpus);
	packet_put(out, 45, info, 1, false);
}

int
main(int argc G_GNUC_UNUSED, char **argv)
{
	tool_start(argv);

	const struct scenario *scenario = scenario_read();
	const char *kernel = tool_setting("kernel=", "6.1.0-test");
	g_autoptr(GString) packets = g_string_new(NULL);

	tool.bundle_events = strtoul(tool_setting("bundle=", "500"), NULL, 10);
	tool.cpus = g_new0(struct cpu, scenario->cpus);
	for (unsigned i = 0; i < scenario->cpus; i++) {
		tool.cpus[i].packets = g_string_new(NULL);
		bundle_init(&tool.cpus[i].bundle);
	}
	if (*kernel)
		put_system_info(packets, kernel, scenario->cpus);
	put_stats(packets, tool.cpus, scenario->cpus, false);
	packets_write(packets, false);
	if (tool_has("track-events"))
		track_events_start();
	for (size_t i = 0; i < scenario->count; i++)
		add_step(&tool.cpus[scenario->steps[i].cpu], &scenario->steps[i]);
	for (unsigned i = 0; i < scenario->cpus; i++) {
		end_bundle(&tool.cpus[i], i);
		packets_write(tool.cpus[i].packets, false);
	}
	put_stats(packets, tool.cpus, scenario->cpus, true);
	if (!tool_has("no-stats"))
		put_buffer_stats(packets);
	packets_write(packets, true);
	return 0;
}
