/*
 * Writes a scenario as a tar of an LTTng session, with a stream for each CPU in packets of 512
 * bytes. It shares no code with the reader.
 *
 * Words:	zip		a zip in place of the tar
 *		big-endian
 *		contexts	each event has the tid, pid (tid + 1000) and procname of its task
 *		rotated		each packet is in a chunk of its own, as after `lttng rotate`
 *		old		LTTng 2.5 on Linux 3.10: its system calls, and preempted is 1024
 *
 * Beyond scenario.h:
 *
 *	dump pid= tgid= status= queue=	a thread in the state dump
 *	call name= arg0=, return name= ret=	with compat=1 for a 32-bit program
 *	signal sig= pid=
 *	sample				has a field of every sort
 *	user text=			in a user-space trace beside the kernel's
 *	user_lost count=		its losses
 *	packet				starts this CPU's next packet
 *
 * Events have no flags, so in=hardirq puts a wake-up between hrtimer_entry and hrtimer_exit.
 * A loss without a count is a missing packet, and one before a CPU's first event overwrote it.
 */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "tests/support/scenario.h"

#define PACKET_SIZE 512
#define HEADER_SIZE (32 + 6 * 8 + 4)
#define LARGEST_EVENT 160
#define COMM_SIZE 16

struct stream {
	GPtrArray *packets;
	GString *events; /* of the open packet */
	uint64_t begin, sequence, discarded;
	bool used;
};

struct trace {
	const char *domain, *folder;
	GString *declarations;
	GHashTable *ids;
	struct stream *streams;
};

static bool big_endian, contexts, rotated, old;

/* The event in hand: its fields' declarations, and their values. */
struct draft {
	GString *fields, *values;
};

static void
put(GString *out, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		g_string_append_c(out, (char)(value >> 8 * (big_endian ? size - 1 - i : i)));
}

static void
put_padded(GString *out, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		g_string_append_c(out, i < strlen(text) && i + 1 < size ? text[i] : '\0');
}

static void
number(const struct draft *draft, const char *name, int64_t value)
{
	g_string_append_printf(draft->fields, "s32 _%s; ", name);
	put(draft->values, (uint64_t)value, 4);
}

static void
wide(const struct draft *draft, const char *type, const char *name, int64_t value)
{
	g_string_append_printf(draft->fields, "%s _%s; ", type, name);
	put(draft->values, (uint64_t)value, 8);
}

static void
text(const struct draft *draft, const char *name, const char *value)
{
	g_string_append_printf(draft->fields, "string _%s; ", name);
	put_padded(draft->values, value, MIN(strlen(value) + 1, LARGEST_EVENT / 2));
}

static void
thread(const struct draft *draft, const char *prefix, const struct step *step, int64_t tid)
{
	g_string_append_printf(draft->fields, "letter _%scomm[16]; s32 _%stid; ", prefix, prefix);
	put_padded(draft->values, step_name(step, (uint64_t)tid), COMM_SIZE);
	put(draft->values, (uint64_t)tid, 4);
}

static int64_t
state_number(const char *state)
{
	static const char letters[] = "SDTtXZPI";

	if (state[0] == 'R')
		return state[1] != '+' ? 0 : old ? 1024 : 256;
	if (!strchr(letters, state[0]))
		tool_die("no state is called %s", state);
	return 1 << (strchr(letters, state[0]) - letters);
}

static const char *
draft_scheduling(const struct draft *draft, const struct step *step)
{
	const int64_t task = (int64_t)step->task, pid = step_number(step, "pid", task);

	if (step_is(step, "switch")) {
		thread(draft, "prev_", step, step_number(step, "prev", 0));
		wide(draft, "s64", "prev_state", state_number(step_text(step, "state", "S")));
		thread(draft, "next_", step, step_number(step, "next", 0));
		return "sched_switch";
	}
	if (step_is(step, "waking") || step_is(step, "wakeup") || step_is(step, "wakeup_new")) {
		thread(draft, "", step, pid);
		number(draft, "target_cpu", step_number(step, "target", step->cpu));
		return "sched_%s";
	}
	if (step_is(step, "migrate")) {
		thread(draft, "", step, pid);
		number(draft, "dest_cpu", step_number(step, "to", 0));
		return "sched_migrate_task";
	}
	if (step_is(step, "fork")) {
		const int64_t child = step_number(step, "child", 0);

		thread(draft, "parent_", step, task);
		number(draft, "parent_pid", task);
		thread(draft, "child_", step, child);
		number(draft, "child_pid", step_number(step, "tgid", child));
	} else if (step_is(step, "exec")) {
		text(draft, "filename", step_text(step, "file", "/bin/true"));
		number(draft, "tid", pid);
		number(draft, "old_tid", step_number(step, "old", pid));
	} else if (step_is(step, "exit") || step_is(step, "free")) {
		thread(draft, "", step, pid);
	} else {
		return NULL;
	}
	return "sched_process_%s";
}

static const char *
draft_interrupt(const struct draft *draft, const struct step *step)
{
	if (g_str_has_prefix(step->event, "softirq_")) {
		number(draft, "vec", step_number(step, "vec", 0));
		return old ? "%s" : "irq_%s";
	}
	if (g_str_has_prefix(step->event, "hrtimer_"))
		return step_is(step, "hrtimer_entry") ? "timer_hrtimer_expire_entry"
						      : "timer_hrtimer_expire_exit";
	if (!g_str_has_prefix(step->event, "irq_"))
		return NULL;
	number(draft, "irq", step_number(step, "irq", 0));
	if (step_is(step, "irq_exit"))
		return "irq_handler_exit";
	text(draft, "name", step_text(step, "name", "irq"));
	return "irq_handler_entry";
}

static const char *
draft_call(const struct draft *draft, const struct step *step)
{
	static char name[100];
	const bool entry = step_is(step, "call") || step_is(step, "sys_enter");
	const bool named = step_is(step, "call") || step_is(step, "return");
	const char *stem = old ? "sys" : entry ? "syscall_entry" : "syscall_exit";

	if (!named && !entry && !step_is(step, "sys_exit"))
		return NULL;
	if (!named)
		number(draft, "id", step_number(step, "id", 0));
	if (entry)
		wide(draft, "x64", named ? "fd" : "args[1]", step_number(step, "arg0", 0));
	else
		wide(draft, "s64", "ret", step_number(step, "ret", 0));
	g_snprintf(name, sizeof(name), "%s%s_%s", step_number(step, "compat", 0) ? "compat_" : "",
		   stem, step_text(step, "name", "unknown"));
	return old && !entry ? "exit_syscall" : name;
}

static void
draft_sample(const struct draft *draft)
{
	number(draft, "negative", -5);
	wide(draft, "x64", "address", -1);
	wide(draft, "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }", "real",
	     0x3ff8000000000000); /* 1.5 */
	text(draft, "words", "a \"b\"\n");
	g_string_append(draft->fields,
			"u8 _n; u8 _list[_n]; struct { u8 _a; u8 _b[1]; } _pairs[2]; "
			"enum : u8 { _x, _y } _tag; "
			"variant <_tag> { string _x; u8 _y; } _choice; u8 _last; ");
	g_string_append(draft->values, "\2\7\10\1\2\3\4\1\11\12");
}

static const char *
draft_other(const struct draft *draft, const struct step *step)
{
	const int64_t pid = step_number(step, "pid", 0);

	if (step_is(step, "dump")) {
		number(draft, "tid", pid);
		number(draft, "pid", step_number(step, "tgid", pid));
		text(draft, "name", step_name(step, (uint64_t)pid));
		number(draft, "status", step_number(step, "status", 5));
		number(draft, "cpu", step_number(step, "queue", 0));
		return "lttng_statedump_process_state";
	}
	if (step_is(step, "signal")) {
		number(draft, "sig", step_number(step, "sig", 0));
		number(draft, "pid", pid);
		return "signal_generate";
	}
	if (step_is(step, "lock_begin") || step_is(step, "lock_end")) {
		wide(draft, "x64", "lock_addr", step_number(step, "addr", 0));
		number(draft, "flags", step_number(step, "flags", 0));
		return step_is(step, "lock_begin") ? "contention_begin" : "contention_end";
	}
	if (step_is(step, "user")) {
		text(draft, "msg", step_text(step, "text", ""));
		return "lttng_ust_tracef:event";
	}
	if (!step_is(step, "sample"))
		tool_die("LTTng has no event like %s", step->event);
	draft_sample(draft);
	return "sample";
}

static void
close_packet(const struct trace *trace, unsigned cpu, uint64_t now)
{
	struct stream *stream = &trace->streams[cpu];
	GString *packet = g_string_new(NULL);
	const uint64_t context[] = {
		stream->begin,
		now,
		(HEADER_SIZE + stream->events->len) * 8,
		PACKET_SIZE * 8,
		stream->sequence++,
		stream->discarded,
	};

	put(packet, 0xc1fc1fc1, 4);
	put_padded(packet, "", 15);
	put(packet, (uint8_t)trace->domain[0], 1); /* the end of the UUID */
	put(packet, 0, 4);
	put(packet, cpu, 8);
	for (size_t i = 0; i < G_N_ELEMENTS(context); i++)
		put(packet, context[i], 8);
	put(packet, cpu, 4);
	g_string_append_len(packet, stream->events->str, (gssize)stream->events->len);
	put_padded(packet, "", PACKET_SIZE - packet->len);
	g_ptr_array_add(stream->packets, g_string_free_to_bytes(packet));
	g_string_truncate(stream->events, 0);
	stream->begin = now;
}

static void
add_loss(const struct trace *trace, const struct step *step)
{
	struct stream *stream = &trace->streams[step->cpu];
	const uint64_t count = (uint64_t)step_number(step, "count", 0);

	if (!stream->used) {
		stream->begin = step->ns;
		return;
	}
	if (!stream->packets->len) /* the library gives no count for a first packet */
		close_packet(trace, step->cpu, step->ns);
	stream->discarded += count;
	close_packet(trace, step->cpu, step->ns);
	stream->sequence += !count;
}

static uint64_t
declare(const struct trace *trace, const char *name, const char *fields)
{
	if (!g_hash_table_contains(trace->ids, name)) {
		const unsigned id = g_hash_table_size(trace->ids);

		g_string_append_printf(trace->declarations,
				       "event { name = \"%s\"; id = %u; stream_id = 0;\n"
				       "\tfields := struct { %s}; };\n",
				       name, id, fields);
		g_hash_table_insert(trace->ids, g_strdup(name), GUINT_TO_POINTER(id));
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(trace->ids, name));
}

static void
add_event(const struct trace *trace, const struct step *step)
{
	struct stream *stream = &trace->streams[step->cpu];
	g_autoptr(GString) fields = g_string_new(NULL);
	g_autoptr(GString) values = g_string_new(NULL);
	const struct draft draft = { fields, values };
	const char *pattern = draft_scheduling(&draft, step);

	pattern = pattern ? pattern : draft_interrupt(&draft, step);
	pattern = pattern ? pattern : draft_call(&draft, step);

	g_autoptr(GString) name = g_string_new(pattern ? pattern : draft_other(&draft, step));

	g_string_replace(name, "%s", step->event, 1);
	if (HEADER_SIZE + stream->events->len + LARGEST_EVENT > PACKET_SIZE)
		close_packet(trace, step->cpu, step->ns);
	put(stream->events, declare(trace, name->str, fields->str), 4);
	put(stream->events, step->ns, 8);
	if (contexts) {
		put(stream->events, step->task, 4);
		put(stream->events, step->task ? step->task + 1000 : 0, 4);
		put_padded(stream->events, step_name(step, step->task), COMM_SIZE);
	}
	g_string_append_len(stream->events, values->str, (gssize)values->len);
	stream->used = true;
}

static void
add_in_timer(const struct trace *trace, const struct step *step)
{
	struct step timer = *step;

	timer.event = "hrtimer_entry";
	add_event(trace, &timer);
	add_event(trace, step);
	timer.event = "hrtimer_exit";
	add_event(trace, &timer);
}

static char *
metadata_of(const struct trace *trace)
{
	return g_strdup_printf(
		"/* CTF 1.8 */\n"
		"typealias integer { size = 8; align = 8; } := u8;\n"
		"typealias integer { size = 8; align = 8; encoding = UTF8; } := letter;\n"
		"typealias integer { size = 32; align = 8; } := u32;\n"
		"typealias integer { size = 32; align = 8; signed = true; } := s32;\n"
		"typealias integer { size = 64; align = 8; } := u64;\n"
		"typealias integer { size = 64; align = 8; signed = true; } := s64;\n"
		"typealias integer { size = 64; align = 8; base = 16; } := x64;\n"
		"trace { major = 1; minor = 8; byte_order = %s;\n"
		"\tuuid = \"00000000-0000-0000-0000-0000000000%02x\";\n"
		"\tpacket.header := struct {\n"
		"\t\tu32 magic; u8 uuid[16]; u32 stream_id; u64 stream_instance_id; }; };\n"
		"env { hostname = \"testbox\"; domain = \"%s\"; kernel_release = \"%s\";\n"
		"\ttracer_name = \"lttng-%s\"; tracer_major = 2; tracer_minor = %d; };\n"
		"clock { name = monotonic; freq = 1000000000; offset = 1700000000000000000; };\n"
		"typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := "
		"time;\n"
		"stream { id = 0; event.header := struct { u32 id; time timestamp; };\n"
		"\tpacket.context := struct { time timestamp_begin; time timestamp_end;\n"
		"\t\tu64 content_size; u64 packet_size; u64 packet_seq_num;\n"
		"\t\tu64 events_discarded; u32 cpu_id; };\n%s};\n%s",
		big_endian ? "be" : "le", (unsigned)trace->domain[0], trace->domain,
		old ? "3.10.0" : "6.1.0", trace->domain[0] == 'u' ? "ust" : "modules", old ? 5 : 13,
		contexts ? "\tevent.context := struct { s32 _tid; s32 _pid; letter _procname[16]; "
			   "};\n"
			 : "",
		trace->declarations->str);
}

static void
add_file(struct archive *archive, const struct trace *trace, unsigned chunk, const char *name,
	 const void *bytes, size_t size)
{
	g_autofree char *rotation =
		g_strdup_printf("archives/20240101T000000+0000-20240101T000001+0000-%u/", chunk);
	g_autofree char *path =
		g_strconcat("session/", rotated ? rotation : "", trace->folder, name, NULL);
	struct archive_entry *entry = archive_entry_new();

	archive_entry_set_pathname(entry, path);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, (la_int64_t)size);
	archive_entry_set_mtime(entry, 1700000000, 0);
	if (archive_write_header(archive, entry) != ARCHIVE_OK ||
	    archive_write_data(archive, bytes, size) != (la_ssize_t)size)
		tool_die("%s", archive_error_string(archive));
	archive_entry_free(entry);
}

/* Returns the number of chunks. */
static unsigned
write_stream(struct archive *archive, const struct trace *trace, unsigned cpu)
{
	const GPtrArray *packets = trace->streams[cpu].packets;
	g_autofree char *name = g_strdup_printf("channel0_%u", cpu);
	g_autoptr(GString) file = g_string_new(NULL);
	unsigned chunks = 0;

	for (unsigned i = 0; i < packets->len; i++) {
		g_string_append_len(file, g_bytes_get_data(packets->pdata[i], NULL), PACKET_SIZE);
		if (rotated || i + 1 == packets->len) {
			add_file(archive, trace, chunks++, name, file->str, file->len);
			g_string_truncate(file, 0);
		}
	}
	return chunks;
}

static void
write_trace(struct archive *archive, const struct trace *trace, unsigned cpus, uint64_t end)
{
	g_autofree char *metadata = metadata_of(trace);
	unsigned chunks = 0;

	for (unsigned cpu = 0; cpu < cpus && g_hash_table_size(trace->ids); cpu++) {
		close_packet(trace, cpu, end);

		const unsigned written = write_stream(archive, trace, cpu);

		chunks = MAX(chunks, written);
	}
	for (unsigned chunk = 0; chunk < chunks; chunk++)
		add_file(archive, trace, chunk, "metadata", metadata, strlen(metadata));
}

static struct trace
trace_new(const char *domain, const char *folder, unsigned cpus)
{
	const struct trace trace = { domain, folder, g_string_new(NULL),
				     g_hash_table_new(g_str_hash, g_str_equal),
				     g_new0(struct stream, cpus) };

	for (unsigned cpu = 0; cpu < cpus; cpu++)
		trace.streams[cpu] = (struct stream){ .packets = g_ptr_array_new(),
						      .events = g_string_new(NULL),
						      .begin = 1 };
	return trace;
}

int
main(int argc G_GNUC_UNUSED, char **argv)
{
	const struct scenario *scenario = scenario_read();
	struct archive *archive = archive_write_new();
	static struct trace kernel, user;
	uint64_t end = 0;

	big_endian = tool_has_word(argv, "big-endian");
	contexts = tool_has_word(argv, "contexts");
	rotated = tool_has_word(argv, "rotated");
	old = tool_has_word(argv, "old");
	kernel = trace_new("kernel", "kernel/", scenario->cpus);
	user = trace_new("ust", "ust/uid/1000/64-bit/", scenario->cpus);
	for (const struct step *step = scenario->steps; step < scenario->steps + scenario->count;
	     step++) {
		const struct trace *trace = g_str_has_prefix(step->event, "user") ? &user : &kernel;

		if (g_str_has_suffix(step->event, "lost"))
			add_loss(trace, step);
		else if (step_is(step, "packet"))
			close_packet(trace, step->cpu, step->ns);
		else if (g_str_has_prefix(step->event, "wak") &&
			 strcmp(step_text(step, "in", ""), "hardirq") == 0)
			add_in_timer(trace, step);
		else
			add_event(trace, step);
		end = MAX(end, step->ns);
	}
	archive_write_set_format_by_name(archive, tool_has_word(argv, "zip") ? "zip" : "gnutar");
	archive_write_open_filename(archive, NULL);
	write_trace(archive, &kernel, scenario->cpus, end);
	write_trace(archive, &user, scenario->cpus, end);
	return archive_write_free(archive) != ARCHIVE_OK;
}
