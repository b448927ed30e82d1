#include "tests/support/perfetto_tracks.h"

#include <stdlib.h>

#include "tests/support/perfetto_packets.h"

#define FIRST_TRACK 1000

/* The incremental state of a thread's track events. */
struct track_sequence {
	GPtrArray *names;
	uint64_t latest_us;
};

static GHashTable *sequences; /* by tid */

static void
put_clock(GString *snapshot, unsigned id, uint64_t value, bool is_incremental_us)
{
	g_autoptr(GString) clock = g_string_new(NULL);

	pb_number(clock, 1, id);
	pb_number(clock, 2, value);
	if (is_incremental_us) {
		pb_number(clock, 3, 1);
		pb_number(clock, 4, 1000);
	}
	pb_message(snapshot, 1, clock);
}

/* Track events go by the monotonic clock. */
void
track_events_start(void)
{
	g_autoptr(GString) snapshot = g_string_new(NULL);
	g_autoptr(GString) packet = g_string_new(NULL);

	sequences = g_hash_table_new(NULL, NULL);
	put_clock(snapshot, 3, 1, false);
	put_clock(snapshot, 6, 1 + CLOCK_LAG_NS, false);
	pb_message(packet, 6, snapshot);
	packet_write(packet, 1);
}

/* A thread's number serves as its sequence and as its track. */
static void
write_track_state(const struct step *step, uint64_t number, const char *pid, uint64_t us)
{
	g_autoptr(GString) packet = g_string_new(NULL);
	g_autoptr(GString) thread = g_string_new(NULL);
	g_autoptr(GString) outer = g_string_new(NULL);
	g_autoptr(GString) inner = g_string_new(NULL);

	pb_number(thread, 1, strtoull(pid, NULL, 10));
	pb_number(thread, 2, step->task);
	pb_text(thread, 5, step_name(step, step->task));
	if (tool_has("legacy")) {
		pb_number(thread, 6, us);
		pb_message(packet, 44, thread);
		pb_number(packet, 41, 1);
		packet_write(packet, number);
		return;
	}
	put_clock(outer, 3, us * 1000, false);
	put_clock(outer, 64, us, true);
	pb_message(packet, 6, outer);
	pb_number(inner, 11, number);
	pb_message(outer, 11, inner);
	pb_number(outer, 58, 64);
	pb_message(packet, 59, outer);
	pb_number(packet, 13, 1);
	packet_write(packet, number);
	pb_number(outer, 1, number);
	pb_message(outer, 4, thread);
	pb_message(packet, 60, outer);
	packet_write(packet, number);
}

/* Returns a name's index, and interns the name in the packet if it is new. */
static unsigned
intern_name(GString *packet, GPtrArray *names, const char *name)
{
	g_autoptr(GString) entry = g_string_new(NULL);
	g_autoptr(GString) interned = g_string_new(NULL);
	const unsigned known = names->len, index = interned_index(names, g_intern_string(name)) + 1;

	if (index > known) {
		pb_number(entry, 1, index);
		pb_text(entry, 2, name);
		pb_message(interned, 2, entry);
		pb_number(entry, 1, 1);
		pb_text(entry, 2, "test");
		pb_message(interned, 1, entry);
		pb_message(packet, 12, interned);
	}
	return index;
}

static struct track_sequence *
track_sequence_of(const struct step *step, bool *is_new)
{
	struct track_sequence *sequence =
		g_hash_table_lookup(sequences, GSIZE_TO_POINTER(step->task));

	*is_new = !sequence;
	if (!sequence) {
		sequence = g_new(struct track_sequence, 1);
		*sequence = (struct track_sequence){ .names = g_ptr_array_new() };
		g_hash_table_insert(sequences, GSIZE_TO_POINTER(step->task), sequence);
	}
	return sequence;
}

void
track_event_write(const struct step *step)
{
	g_auto(GStrv) words = g_strsplit(step_text(step, "text", ""), "|", 3);
	g_autoptr(GString) packet = g_string_new(NULL);
	g_autoptr(GString) event = g_string_new(NULL);
	g_autoptr(GString) legacy = g_string_new(NULL);
	const uint64_t number = FIRST_TRACK + step->task, us = (step->ns - CLOCK_LAG_NS) / 1000;
	const bool is_legacy = tool_has("legacy");
	bool is_new;
	struct track_sequence *sequence = track_sequence_of(step, &is_new);

	if (g_strv_length(words) < 2)
		tool_die("write-perfetto: a track event needs a pid");
	if (is_new || step_unsigned(step, "clear")) {
		write_track_state(step, number, words[1], sequence->latest_us = us);
		g_ptr_array_set_size(sequence->names, 0);
	}
	if (words[2]) {
		pb_number(is_legacy ? legacy : event, is_legacy ? 1 : 10,
			  intern_name(packet, sequence->names, words[2]));
		pb_number(event, 3, 1);
	}
	if (is_legacy) {
		pb_number(event, 1, us - sequence->latest_us);
		pb_number(legacy, 2, (uint64_t)*words[0]);
		pb_number(legacy, 3, step_unsigned(step, "us"));
		pb_message(event, 6, legacy);
	} else {
		pb_number(packet, 8, us - sequence->latest_us);
		pb_number(packet, 13, 2);
		pb_number(event, 9, *words[0] == 'B' ? 1 : 2);
	}
	if (step_unsigned(step, "track"))
		pb_number(event, 11, step_unsigned(step, "track"));
	sequence->latest_us = us;
	pb_message(packet, 11, event);
	pb_number(packet, 42, step_unsigned(step, "dropped"));
	packet_write(packet, number);
}
