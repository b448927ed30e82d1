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
 * Beyond lttng_events.h:
 *
 *	user_lost count=		losses in the user-space trace
 *	packet				starts this CPU's next packet
 *
 * Events have no flags, so in=hardirq puts a wake-up between timer_entry and timer_exit,
 * unless it follows an irq_entry.
 * A loss without a count is a missing packet, and one before a CPU's first event overwrote it.
 */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "tests/support/bytes.h"
#include "tests/support/lttng_events.h"

#define PACKET_SIZE 512
#define HEADER_SIZE (32 + 6 * 8 + 4)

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

static bool contexts, rotated, old;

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
	fill_to(packet, packet->len + 15);
	put(packet, (uint8_t)trace->domain[0], 1); /* the end of the UUID */
	put(packet, 0, 4);
	put(packet, cpu, 8);
	for (size_t i = 0; i < G_N_ELEMENTS(context); i++)
		put(packet, context[i], 8);
	put(packet, cpu, 4);
	put_all(packet, stream->events);
	fill_to(packet, PACKET_SIZE);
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
	g_autoptr(GString) name = lttng_draft(&draft, step);

	if (HEADER_SIZE + stream->events->len + LARGEST_EVENT > PACKET_SIZE)
		close_packet(trace, step->cpu, step->ns);
	put(stream->events, declare(trace, name->str, fields->str), 4);
	put(stream->events, step->ns, 8);
	if (contexts) {
		put(stream->events, step->task, 4);
		put(stream->events, step->task ? step->task + 1000 : 0, 4);
		put_char_array(stream->events, step_name(step, step->task), COMM_SIZE);
	}
	put_all(stream->events, values);
	stream->used = true;
}

static void
add_in_timer(const struct trace *trace, const struct step *step)
{
	struct step timer = *step;

	timer.event = "timer_entry";
	add_event(trace, &timer);
	add_event(trace, step);
	timer.event = "timer_exit";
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
		is_big_endian() ? "be" : "le", (unsigned)trace->domain[0], trace->domain,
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

/* Whether the scenario itself opens the interrupt that a wake-up is in. */
static bool
follows_entry(const struct scenario *scenario, const struct step *step)
{
	const struct step *first = step;

	while (first > scenario->steps && g_str_has_prefix(first[-1].event, "wak"))
		first--;
	return first > scenario->steps && (step_is(first - 1, "timer_entry") ||
					   (first == step && step_is(first - 1, "irq_entry")));
}

int
main(int argc G_GNUC_UNUSED, char **argv)
{
	const struct scenario *scenario = scenario_read();
	struct archive *archive = archive_write_new();
	static struct trace kernel, user;
	uint64_t end = 0;

	tool_start(argv);
	contexts = tool_has("contexts");
	rotated = tool_has("rotated");
	old = tool_has("old");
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
			 strcmp(step_text(step, "in", ""), "hardirq") == 0 &&
			 !follows_entry(scenario, step))
			add_in_timer(trace, step);
		else
			add_event(trace, step);
		end = MAX(end, step->ns);
	}
	archive_write_set_format_by_name(archive, tool_has("zip") ? "zip" : "gnutar");
	archive_write_open_filename(archive, NULL);
	write_trace(archive, &kernel, scenario->cpus, end);
	write_trace(archive, &user, scenario->cpus, end);
	return archive_write_free(archive) != ARCHIVE_OK;
}
