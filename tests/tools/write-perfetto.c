/*
 * usage: write-perfetto [WORD...] <SCENARIO >TRACE
 *
 * Encodes a scenario as a Perfetto trace. It shares no code with the reader. As in a real trace,
 * the file holds many events of one CPU, then of the next.
 *
 * Words:	compact		switches and wakings as compact_sched
 *		deflate, zstd	in compressed packets
 *		bundle=N	events in a bundle; 500 by default
 *		twice		a second data source records the same events
 *		kernel=RELEASE	with none, there is no system info
 *		v43		that version, whose bundles do not say what came before
 *		v44		that version, whose bundles say so in field 9
 *		no-stats	without the statistics of Perfetto's own buffer
 *		raw-clock	the events' clock is 40 s behind the boot clock
 *		track-events	marks of B|PID|NAME and E|PID as track events, as the SDK writes
 *them legacy		with that, as an old Chrome does; X|PID|NAME takes us=, its duration
 *
 * Beyond scenario.h, which has a stack that Perfetto has not, state= may be a number, and:
 *
 *	newtask child= flags=, rename pid= name=, unlisted
 *	blocked_reason pid= caller= io_wait=, binder id= to= code=
 *	drop			Perfetto drops packets before this CPU's next event
 *	tree tid= pid= name=	an entry of the process tree
 *	overwritten		the ring buffer wrote over this CPU's bundles up to here
 *	discarded		the buffer was full at the end
 *
 * A track event takes dropped=1 if Perfetto dropped some of its thread's before it, clear=1 to
 *clear the incremental state, and track= for a track that is not its thread's.
 *
 * A generic kernel's events each take sequence=, and dropped=1 if Perfetto dropped some before:
 *
 *	task_state tid= state=	state is the number of a TaskStateEnum
 *	task_rename tid= name=
 *	task_tree tid= pid= name= idle=
 */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "tests/support/bytes.h"
#include "tests/support/scenario.h"

#define BUNDLES_IN_A_TURN 8
#define PACKED_BYTES (400 * 1024)
#define RAW_CLOCK_LAG_NS 40000000000
#define GENERIC 327
#define COLUMNS 13
#define FIRST_TRACK 1000

enum value_type {
	NUMBER = 1, /* a key's value */
	COMM,	    /* the name of the thread that a key gives */
	TEXT,
	STATE,
	SYMBOL, /* the index of a key's text among the bundle's kernel symbols */
};

/* clang-format off */
#define PRIO(number, key) { number, NUMBER, "%" key }
#define WOKEN { { 1, COMM, "pid" }, { 2, NUMBER, "pid" }, PRIO(3, "pid"), \
		{ 5, NUMBER, "target" } }
#define SUSPEND(start) { { 1, TEXT, "action=machine_suspend" }, { 2, NUMBER, "val=3" }, \
			 { 3, NUMBER, "start=" start } }
#define HOTPLUG(goal, step) { { 1, NUMBER, "cpu" }, { 3, NUMBER, "step=" step }, \
			      { 4, NUMBER, "goal=" goal } }
static const struct layout {
	const char *event;
	unsigned number;
	struct field {
		unsigned number;
		enum value_type type;
		const char *key; /* may end in =DEFAULT */
	} fields[8];
} layouts[] = {
	{ "mark", 3, { { 2, TEXT, "text" } } },
	{ "switch", 4, { { 1, COMM, "task" }, { 2, NUMBER, "task" }, PRIO(3, "task"),
			 { 4, STATE, "state" }, { 5, COMM, "next" }, { 6, NUMBER, "next" },
			 PRIO(7, "next") } },
	{ "wakeup", 17, WOKEN },
	{ "waking", 20, WOKEN },
	{ "wakeup_new", 114, WOKEN },
	{ "softirq_entry", 24, { { 1, NUMBER, "vec" } } },
	{ "softirq_exit", 25, { { 1, NUMBER, "vec" } } },
	{ "irq_entry", 36, { { 1, NUMBER, "irq" }, { 2, TEXT, "name" } } },
	{ "irq_exit", 37, { { 1, NUMBER, "irq" }, { 2, NUMBER, "ret" } } },
	{ "newtask", 235, { { 1, NUMBER, "child" }, { 2, COMM, "child" }, { 3, NUMBER, "flags" } } },
	{ "rename", 236, { { 1, NUMBER, "pid" }, { 2, COMM, "pid" }, { 3, TEXT, "name" } } },
	{ "exec", 237, { { 1, TEXT, "file" }, { 2, NUMBER, "task" }, { 3, NUMBER, "old" } } },
	{ "exit", 238, { { 1, COMM, "task" }, { 2, NUMBER, "task" }, PRIO(4, "task") } },
	{ "fork", 239, { { 1, COMM, "task" }, { 2, NUMBER, "task" }, { 3, COMM, "child" },
			 { 4, NUMBER, "child" } } },
	{ "free", 240, { { 1, COMM, "pid" }, { 2, NUMBER, "pid" }, PRIO(3, "pid") } },
	{ "sys_enter", 329, { { 1, NUMBER, "id" }, { 2, NUMBER, "arg0" }, { 2, NUMBER, "arg1" } } },
	{ "sys_exit", 330, { { 1, NUMBER, "id" }, { 2, NUMBER, "ret" } } },
	{ "migrate", 491, { { 1, COMM, "pid" }, { 2, NUMBER, "pid" }, PRIO(3, "pid"),
			    { 4, NUMBER, "from" }, { 5, NUMBER, "to" } } },
	{ "attach", 67, { { 1, NUMBER, "root" }, { 3, NUMBER, "pid" }, { 7, TEXT, "path" } } },
	{ "setprio", 353, { { 1, COMM, "pid" }, { 2, NUMBER, "now" }, { 3, NUMBER, "was" },
			    { 4, NUMBER, "pid" } } },
	{ "suspend", 113, SUSPEND("1") },
	{ "resume", 113, SUSPEND("0") },
	{ "offline", 345, HOTPLUG("0", "2") },
	{ "online", 345, HOTPLUG("236", "1") },
	{ "ipi_entry", 21, { { 1, TEXT, "reason=Rescheduling interrupts" } } },
	{ "ipi_exit", 22, { { 1, TEXT, "reason=Rescheduling interrupts" } } },
	{ "vector_entry local_timer", 559, { { 1, NUMBER, "vector=236" } } },
	{ "vector_exit local_timer", 560, { { 1, NUMBER, "vector=236" } } },
	{ "vector_entry", GENERIC, { { 0 } } },
	{ "vector_exit", GENERIC, { { 0 } } },
	{ "timer_entry", 553, { { 3, SYMBOL, "function" } } },
	{ "timer_exit", 554, { { 0 } } },
	{ "blocked_reason", 18, { { 1, NUMBER, "pid" }, { 2, SYMBOL, "caller" },
				  { 3, NUMBER, "io_wait" } } },
	{ "binder", 50, { { 1, NUMBER, "id" }, { 3, NUMBER, "to" }, { 6, NUMBER, "code" } } },
	{ "unlisted", 999, { { 1, NUMBER, "number" }, { 3, TEXT, "text" } } },
	{ "lock_begin", GENERIC, { { 0 } } },
	{ "lock_end", GENERIC, { { 0 } } },
};
/* clang-format on */

struct bundle {
	GString *events;
	GString *columns[COLUMNS]; /* of compact_sched, by their numbers */
	GPtrArray *names, *symbols;
	uint64_t last_switch, last_waking;
	uint64_t previous_end, end;
	size_t count;
	bool lost, dropped;
};

struct cpu {
	struct bundle bundle;
	GString *packets; /* those not yet written */
	size_t waiting;
	uint64_t lost_count;
};

/* The incremental state of a thread's track events. */
struct track_sequence {
	GPtrArray *names;
	uint64_t latest_us;
};

struct tool {
	bool compact, deflate, zstd, twice, raw_clock;
	bool has_overwritten, has_discarded;
	size_t bundle_events;
	GString *unpacked;
	struct cpu *cpus;
	GHashTable *track_sequences; /* by tid */
};

/* This is not static, so that a leak checker always finds what it holds. */
struct tool tool;

static void
put_varint(GString *out, uint64_t value)
{
	for (; value > 127; value /= 128)
		g_string_append_c(out, (char)(value % 128 + 128));
	g_string_append_c(out, (char)value);
}

static void
put_number(GString *out, uint64_t field, uint64_t value)
{
	put_varint(out, field * 8);
	put_varint(out, value);
}

static void
put_data(GString *out, uint64_t field, const char *bytes, size_t size)
{
	put_varint(out, field * 8 + 2);
	put_varint(out, size);
	g_string_append_len(out, bytes, (gssize)size);
}

static void
put_text(GString *out, uint64_t field, const char *text)
{
	put_data(out, field, text, strlen(text));
}

/* Appends the message as a field, and empties it. */
static void
put_message(GString *out, uint64_t field, GString *message)
{
	put_data(out, field, message->str, message->len);
	g_string_truncate(message, 0);
}

static void
put_compressed(GString *out, GString *packets)
{
	size_t size = MAX(ZSTD_compressBound(packets->len), compressBound(packets->len));
	g_autofree char *bytes = g_malloc(size);
	g_autoptr(GString) packet = g_string_new(NULL);

	if (tool.zstd)
		size = ZSTD_compress(bytes, size, packets->str, packets->len, 3);
	else
		compress((Bytef *)bytes, &size, (const Bytef *)packets->str, packets->len);
	put_data(packet, tool.zstd ? 133 : 50, bytes, size);
	g_string_truncate(packets, 0);
	put_message(out, 1, packet);
}

/* Writes the packets out, compressed if asked, and empties `packets`. */
static void
emit(GString *packets, bool last)
{
	if (tool.deflate || tool.zstd) {
		g_string_append_len(tool.unpacked, packets->str, (gssize)packets->len);
		g_string_truncate(packets, 0);
		if (last || tool.unpacked->len > PACKED_BYTES)
			put_compressed(packets, tool.unpacked);
	}
	tool_write(packets->str, packets->len);
	g_string_truncate(packets, 0);
}

static void
put_packet(GString *out, unsigned field, const GString *message, unsigned sequence, bool dropped)
{
	g_autoptr(GString) packet = g_string_new(NULL);

	put_data(packet, field, message->str, message->len);
	put_number(packet, 10, sequence);
	if (dropped)
		put_number(packet, 42, 1);
	put_message(out, 1, packet);
}

static uint64_t
number_of(const struct step *step, const char *key)
{
	return (uint64_t)step_field(step, key, 0);
}

static uint64_t
state_of(const struct step *step)
{
	static const char *const by_bit[] = { "S", "D", "T", "t", "X", "Z", "P", "I", "R+" };
	const char *state = step_text(step, "state", "S");

	for (size_t bit = 0; bit < G_N_ELEMENTS(by_bit); bit++)
		if (strcmp(state, by_bit[bit]) == 0)
			return UINT64_C(1) << bit;
	return number_of(step, "state"); /* 0 for R */
}

static uint64_t
time_of(const struct step *step)
{
	return step->ns - (tool.raw_clock ? RAW_CLOCK_LAG_NS : 0);
}

static void
put_generic_field(GString *out, const char *name, uint64_t value)
{
	g_autoptr(GString) field = g_string_new(NULL);

	put_text(field, 1, name);
	put_number(field, 5, value);
	put_message(out, 2, field);
}

static void
put_lock_fields(GString *out, const struct step *step)
{
	const bool begins = step_is(step, "lock_begin");

	put_text(out, 1, begins ? "contention_begin" : "contention_end");
	put_generic_field(out, "lock_addr", number_of(step, "addr"));
	put_generic_field(out, begins ? "flags" : "ret", number_of(step, "flags"));
}

static void
put_vector_fields(GString *out, const struct step *step)
{
	g_autofree char *name =
		g_strconcat(step_text(step, "name", ""), strchr(step->event, '_'), NULL);

	put_text(out, 1, name);
	put_generic_field(out, "vector", 236);
}

static unsigned
name_index(GPtrArray *names, const char *name)
{
	unsigned index = names->len;

	if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index))
		g_ptr_array_add(names, (void *)name);
	return index;
}

static void
put_field(GString *out, struct bundle *bundle, const struct step *step, const struct field *field)
{
	g_auto(GStrv) words = g_strsplit(field->key, "=", 2);
	const char *key = words[0], *text = step_text(step, key, words[1] ? words[1] : "");

	if (field->type == COMM)
		put_text(out, field->number, step_name(step, number_of(step, key)));
	else if (field->type == TEXT)
		put_text(out, field->number, text);
	else if (field->type == SYMBOL)
		put_number(out, field->number, name_index(bundle->symbols, text) + 1);
	else if (field->type == STATE)
		put_number(out, field->number, state_of(step));
	else
		put_number(out, field->number,
			   words[1] ? (uint64_t)strtoll(text, NULL, 0) : number_of(step, key));
}

static void
add_plain(struct bundle *bundle, const struct step *step, const struct layout *layout)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	g_autoptr(GString) event = g_string_new(NULL);

	if (layout->number == GENERIC)
		(g_str_has_prefix(step->event, "lock") ? put_lock_fields
						       : put_vector_fields)(fields, step);
	for (const struct field *field = layout->fields; field->type; field++)
		put_field(fields, bundle, step, field);
	put_number(event, 1, time_of(step));
	put_number(event, 2, step->task);
	if (step_context_flags(step))
		put_number(event, 5, step_context_flags(step));
	put_message(event, layout->number, fields);
	put_message(bundle->events, 2, event);
}

static void
add_compact(struct bundle *bundle, const struct step *step)
{
	const bool is_switch = step_is(step, "switch");
	const uint64_t tid = number_of(step, is_switch ? "next" : "pid");
	uint64_t *last = is_switch ? &bundle->last_switch : &bundle->last_waking;

	put_varint(bundle->columns[is_switch ? 1 : 7], time_of(step) - *last);
	put_varint(bundle->columns[is_switch ? 2 : 9],
		   is_switch ? state_of(step) : number_of(step, "target"));
	put_varint(bundle->columns[is_switch ? 3 : 8], tid);
	put_varint(bundle->columns[is_switch ? 4 : 10],
		   number_of(step, is_switch ? "%next" : "%pid"));
	put_varint(bundle->columns[is_switch ? 6 : 11],
		   name_index(bundle->names, step_name(step, tid)));
	if (!is_switch)
		put_varint(bundle->columns[12], step_context_flags(step));
	*last = time_of(step);
}

static void
put_compact(GString *out, struct bundle *bundle)
{
	g_autoptr(GString) compact = g_string_new(NULL);

	for (size_t i = 0; i < bundle->names->len; i++)
		put_text(compact, 5, bundle->names->pdata[i]);
	for (unsigned i = 0; i < COLUMNS; i++)
		if (bundle->columns[i]->len)
			put_message(compact, i, bundle->columns[i]);
	if (compact->len)
		put_message(out, 4, compact);
	g_ptr_array_set_size(bundle->names, 0);
	bundle->last_switch = bundle->last_waking = 0;
}

/* Each bundle counts its kernel symbols anew. */
static void
put_bundle_packet(GString *out, const GString *message, const struct bundle *bundle,
		  unsigned sequence)
{
	g_autoptr(GString) packet = g_string_new(NULL);
	g_autoptr(GString) interned = g_string_new(NULL);
	g_autoptr(GString) symbol = g_string_new(NULL);

	put_data(packet, 1, message->str, message->len);
	for (unsigned i = 0; i < bundle->symbols->len; i++) {
		put_number(symbol, 1, i + 1);
		put_text(symbol, 2, bundle->symbols->pdata[i]);
		put_message(interned, 26, symbol);
	}
	if (interned->len) {
		put_number(packet, 13, 1);
		put_message(packet, 12, interned);
	}
	put_number(packet, 10, sequence);
	if (bundle->dropped)
		put_number(packet, 42, 1);
	put_message(out, 1, packet);
}

static void
end_bundle(struct cpu *cpu, unsigned number)
{
	struct bundle *bundle = &cpu->bundle;
	g_autoptr(GString) out = g_string_new(NULL);

	if (!bundle->count && !bundle->lost && !bundle->dropped)
		return;
	put_number(out, 1, number);
	put_all(out, bundle->events);
	if (bundle->lost)
		put_number(out, 3, 1);
	put_compact(out, bundle);
	if (!tool_has("v43"))
		put_number(out, tool_has("v44") ? 9 : 10, bundle->previous_end);
	bundle->previous_end = bundle->end;
	if (tool.raw_clock) {
		put_number(out, 5, 4);
		put_number(out, 6, 1);
		put_number(out, 7, 1 + RAW_CLOCK_LAG_NS);
	}
	put_bundle_packet(cpu->packets, out, bundle, 2);
	if (tool.twice)
		put_bundle_packet(cpu->packets, out, bundle, 3);
	g_ptr_array_set_size(bundle->symbols, 0);
	g_string_truncate(bundle->events, 0);
	bundle->count = 0;
	bundle->lost = bundle->dropped = false;
	if (++cpu->waiting % BUNDLES_IN_A_TURN == 0)
		emit(cpu->packets, false);
}

static void
put_tree(GString *out, const struct step *step)
{
	g_autoptr(GString) entry = g_string_new(NULL);
	g_autoptr(GString) tree = g_string_new(NULL);
	const bool is_process = number_of(step, "tid") == number_of(step, "pid");

	put_number(entry, 1, number_of(step, "tid"));
	if (step_text(step, "name", NULL))
		put_text(entry, is_process ? 3 : 2, step_text(step, "name", NULL));
	if (!is_process)
		put_number(entry, 3, number_of(step, "pid"));
	put_message(tree, is_process ? 1 : 2, entry);
	put_packet(out, 2, tree, 4, false);
}

static void
put_generic_kernel_event(const struct step *step)
{
	g_autoptr(GString) event = g_string_new(NULL);
	g_autoptr(GString) packet = g_string_new(NULL);
	g_autoptr(GString) outer = g_string_new(NULL);
	const uint64_t tid = number_of(step, "tid");

	if (step_is(step, "task_state")) {
		put_number(event, 1, step->cpu);
		put_text(event, 2, step_name(step, tid));
		put_number(event, 3, tid);
		put_number(event, 4, number_of(step, "state"));
		put_number(event, 5, number_of(step, "%tid"));
		put_message(packet, 117, event);
	} else if (step_is(step, "task_rename")) {
		put_number(event, 1, tid);
		put_text(event, 2, step_text(step, "name", ""));
		put_message(packet, 120, event);
	} else {
		put_number(event, 1, tid);
		put_number(event, 2, number_of(step, "pid"));
		put_text(event, 3, step_text(step, "name", ""));
		put_number(event, 5, number_of(step, "idle"));
		put_message(outer, 2, event);
		put_message(packet, 122, outer);
	}
	put_number(packet, 8, step->ns);
	put_number(packet, 10, 5 + number_of(step, "sequence"));
	put_number(packet, 42, number_of(step, "dropped"));
	put_message(outer, 1, packet);
	emit(outer, false);
}

static void
emit_on_sequence(GString *packet, uint64_t sequence)
{
	g_autoptr(GString) out = g_string_new(NULL);

	put_number(packet, 10, sequence);
	put_message(out, 1, packet);
	emit(out, false);
}

static void
put_clock(GString *snapshot, unsigned id, uint64_t value, bool is_incremental_us)
{
	g_autoptr(GString) clock = g_string_new(NULL);

	put_number(clock, 1, id);
	put_number(clock, 2, value);
	if (is_incremental_us) {
		put_number(clock, 3, 1);
		put_number(clock, 4, 1000);
	}
	put_message(snapshot, 1, clock);
}

/* Track events go by the monotonic clock, which is behind the boot clock. */
static void
emit_clock_snapshot(void)
{
	g_autoptr(GString) snapshot = g_string_new(NULL);
	g_autoptr(GString) packet = g_string_new(NULL);

	put_clock(snapshot, 3, 1, false);
	put_clock(snapshot, 6, 1 + RAW_CLOCK_LAG_NS, false);
	put_message(packet, 6, snapshot);
	emit_on_sequence(packet, 1);
}

/* A thread's number serves as its sequence and as its track. */
static void
emit_track_state(const struct step *step, uint64_t number, const char *pid, uint64_t us)
{
	g_autoptr(GString) packet = g_string_new(NULL);
	g_autoptr(GString) thread = g_string_new(NULL);
	g_autoptr(GString) outer = g_string_new(NULL);
	g_autoptr(GString) inner = g_string_new(NULL);

	put_number(thread, 1, strtoull(pid, NULL, 10));
	put_number(thread, 2, step->task);
	put_text(thread, 5, step_name(step, step->task));
	if (tool_has("legacy")) {
		put_number(thread, 6, us);
		put_message(packet, 44, thread);
		put_number(packet, 41, 1);
		emit_on_sequence(packet, number);
		return;
	}
	put_clock(outer, 3, us * 1000, false);
	put_clock(outer, 64, us, true);
	put_message(packet, 6, outer);
	put_number(inner, 11, number);
	put_message(outer, 11, inner);
	put_number(outer, 58, 64);
	put_message(packet, 59, outer);
	put_number(packet, 13, 1);
	emit_on_sequence(packet, number);
	put_number(outer, 1, number);
	put_message(outer, 4, thread);
	put_message(packet, 60, outer);
	emit_on_sequence(packet, number);
}

/* Returns a name's index, and interns the name in the packet if it is new. */
static unsigned
intern_name(GString *packet, GPtrArray *names, const char *name)
{
	g_autoptr(GString) entry = g_string_new(NULL);
	g_autoptr(GString) interned = g_string_new(NULL);
	const unsigned known = names->len, index = name_index(names, g_intern_string(name)) + 1;

	if (index > known) {
		put_number(entry, 1, index);
		put_text(entry, 2, name);
		put_message(interned, 2, entry);
		put_number(entry, 1, 1);
		put_text(entry, 2, "test");
		put_message(interned, 1, entry);
		put_message(packet, 12, interned);
	}
	return index;
}

static struct track_sequence *
track_sequence_of(const struct step *step, bool *is_new)
{
	struct track_sequence *sequence =
		g_hash_table_lookup(tool.track_sequences, GSIZE_TO_POINTER(step->task));

	*is_new = !sequence;
	if (!sequence) {
		sequence = g_new(struct track_sequence, 1);
		*sequence = (struct track_sequence){ .names = g_ptr_array_new() };
		g_hash_table_insert(tool.track_sequences, GSIZE_TO_POINTER(step->task), sequence);
	}
	return sequence;
}

static void
emit_track_event(const struct step *step)
{
	g_auto(GStrv) words = g_strsplit(step_text(step, "text", ""), "|", 3);
	g_autoptr(GString) packet = g_string_new(NULL);
	g_autoptr(GString) event = g_string_new(NULL);
	g_autoptr(GString) legacy = g_string_new(NULL);
	const uint64_t number = FIRST_TRACK + step->task, us = (step->ns - RAW_CLOCK_LAG_NS) / 1000;
	const bool is_legacy = tool_has("legacy");
	bool is_new;
	struct track_sequence *sequence = track_sequence_of(step, &is_new);

	if (g_strv_length(words) < 2)
		tool_die("write-perfetto: a track event needs a pid");
	if (is_new || number_of(step, "clear")) {
		emit_track_state(step, number, words[1], sequence->latest_us = us);
		g_ptr_array_set_size(sequence->names, 0);
	}
	if (words[2]) {
		put_number(is_legacy ? legacy : event, is_legacy ? 1 : 10,
			   intern_name(packet, sequence->names, words[2]));
		put_number(event, 3, 1);
	}
	if (is_legacy) {
		put_number(event, 1, us - sequence->latest_us);
		put_number(legacy, 2, (uint64_t)*words[0]);
		put_number(legacy, 3, number_of(step, "us"));
		put_message(event, 6, legacy);
	} else {
		put_number(packet, 8, us - sequence->latest_us);
		put_number(packet, 13, 2);
		put_number(event, 9, *words[0] == 'B' ? 1 : 2);
	}
	if (number_of(step, "track"))
		put_number(event, 11, number_of(step, "track"));
	sequence->latest_us = us;
	put_message(packet, 11, event);
	put_number(packet, 42, number_of(step, "dropped"));
	emit_on_sequence(packet, number);
}

static void
add_step(struct cpu *cpu, const struct step *step)
{
	struct bundle *bundle = &cpu->bundle;
	const struct layout *layout = layouts;

	if (step_is(step, "tree")) {
		put_tree(cpu->packets, step);
		return;
	}
	if (g_str_has_prefix(step->event, "task_")) {
		put_generic_kernel_event(step);
		return;
	}
	if (step_is(step, "mark") && tool_has("track-events")) {
		emit_track_event(step);
		return;
	}
	if (step_is(step, "overwritten")) {
		bundle->previous_end = time_of(step);
		tool.has_overwritten = true;
		return;
	}
	if (step_is(step, "discarded")) {
		tool.has_discarded = true;
		return;
	}
	if (step_is(step, "lost") || step_is(step, "drop")) {
		end_bundle(cpu, step->cpu);
		*(step_is(step, "lost") ? &bundle->lost : &bundle->dropped) = true;
		cpu->lost_count += number_of(step, "count");
		return;
	}
	while (!step_matches(step, layout->event))
		if (++layout == layouts + G_N_ELEMENTS(layouts))
			tool_die("write-perfetto: no such event: %s", step->event);
	if (tool.compact && (step_is(step, "switch") || step_is(step, "waking")))
		add_compact(bundle, step);
	else
		add_plain(bundle, step, layout);
	bundle->end = time_of(step);
	if (++bundle->count == tool.bundle_events)
		end_bundle(cpu, step->cpu);
}

/* The kernel's counts do not start at 0. */
static void
put_stats(GString *out, const struct cpu *cpus, unsigned count, bool at_end)
{
	g_autoptr(GString) stats = g_string_new(NULL);
	g_autoptr(GString) one = g_string_new(NULL);

	put_number(stats, 1, at_end ? 2 : 1);
	for (unsigned i = 0; i < count; i++) {
		put_number(one, 1, i);
		put_number(one, 3, 1000 + cpus[i].lost_count);
		put_message(stats, 2, one);
	}
	put_packet(out, 34, stats, 2, !at_end);
}

static void
put_buffer_stats(GString *out)
{
	g_autoptr(GString) stats = g_string_new(NULL);
	g_autoptr(GString) buffer = g_string_new(NULL);

	put_number(buffer, 3, tool.has_overwritten);
	put_number(buffer, 18, tool.has_discarded);
	put_message(stats, 1, buffer);
	put_packet(out, 35, stats, 1, false);
}

static void
put_system_info(GString *out, const char *kernel, unsigned cpus)
{
	g_autoptr(GString) info = g_string_new(NULL);
	g_autoptr(GString) utsname = g_string_new(NULL);

	put_text(utsname, 1, "Linux"); /* Perfetto misreads states without this sysname. */
	put_text(utsname, 3, kernel);
	put_text(utsname, 4, "aarch64");
	put_message(info, 1, utsname);
	put_number(info, 8, cpus);
	put_packet(out, 45, info, 1, false);
}

static struct cpu *
cpus_new(unsigned count)
{
	struct cpu *cpus = g_new0(struct cpu, count);

	for (struct cpu *cpu = cpus; cpu < cpus + count; cpu++) {
		cpu->packets = g_string_new(NULL);
		cpu->bundle.events = g_string_new(NULL);
		cpu->bundle.symbols = g_ptr_array_new();
		cpu->bundle.names = g_ptr_array_new();
		for (size_t i = 0; i < COLUMNS; i++)
			cpu->bundle.columns[i] = g_string_new(NULL);
	}
	return cpus;
}

int
main(int argc G_GNUC_UNUSED, char **argv)
{
	tool_start(argv);

	const struct scenario *scenario = scenario_read();
	const char *kernel = tool_setting("kernel=", "6.1.0-test");
	g_autoptr(GString) packets = g_string_new(NULL);

	tool.compact = tool_has("compact");
	tool.deflate = tool_has("deflate");
	tool.zstd = tool_has("zstd");
	tool.twice = tool_has("twice");
	tool.raw_clock = tool_has("raw-clock");
	tool.bundle_events = strtoul(tool_setting("bundle=", "500"), NULL, 10);
	tool.unpacked = g_string_new(NULL);
	tool.cpus = cpus_new(scenario->cpus);
	if (*kernel)
		put_system_info(packets, kernel, scenario->cpus);
	put_stats(packets, tool.cpus, scenario->cpus, false);
	emit(packets, false);
	tool.track_sequences = g_hash_table_new(NULL, NULL);
	if (tool_has("track-events"))
		emit_clock_snapshot();
	for (size_t i = 0; i < scenario->count; i++)
		add_step(&tool.cpus[scenario->steps[i].cpu], &scenario->steps[i]);
	for (unsigned i = 0; i < scenario->cpus; i++) {
		end_bundle(&tool.cpus[i], i);
		emit(tool.cpus[i].packets, false);
	}
	put_stats(packets, tool.cpus, scenario->cpus, true);
	if (!tool_has("no-stats"))
		put_buffer_stats(packets);
	emit(packets, true);
	return 0;
}
