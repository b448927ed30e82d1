#include "lib/export/perfetto/bundles.h"

#include "lib/analysis/aggregate/keys.h"
#include "lib/read/perfetto/compact.h"
#include "lib/read/perfetto/stand_in.h"

#define SEQUENCE 1
/* A bundle holds BUNDLE_EVENTS, or fewer if all CPUs' bundles together would pass HELD_EVENTS. */
#define BUNDLE_EVENTS 2048
#define HELD_EVENTS 262144

/* The fields of CompactSched, by enum compact_column. */
static const uint8_t switch_keys[] = { BYTES(1), BYTES(2), BYTES(3), BYTES(4), BYTES(6), 0 };
static const uint8_t waking_keys[] = {
	BYTES(7), BYTES(9), BYTES(8), BYTES(10), BYTES(11), BYTES(12)
};

struct rows {
	GString *columns[COMPACT_COLUMNS];
	uint64_t last_ns;
};

struct bundle {
	GString *fields; /* all but compact_sched */
	struct rows switches, wakings;
	struct keys comms;
	unsigned events;
	/* The rest lasts from one of a CPU's bundles to the next. */
	uint64_t last_ns, lost;
	struct ftrace_task curr;
	bool has_events, knows_curr;
	/* Readers do not keep a compact switch in order with other events of the same time. */
	bool holds_switch;
	struct ftrace_head held_head;
	struct ftrace_switch held;
};

struct bundles {
	struct export_job *job;
	struct bundle *of_cpu[MAX_CPUS];
	unsigned capacity; /* of a bundle, in events */
	struct keys symbols;
	GString *new_symbols; /* an InternedData for the next bundle */
	GString *packet, *message, *fields;
	bool has_packets;
};

static void
end_packet(struct bundles *bundles)
{
	proto_number(bundles->packet, PACKET_SEQUENCE, SEQUENCE);
	proto_number(bundles->packet, PACKET_SEQUENCE_FLAGS,
		     bundles->has_packets ? SEQ_NEEDS_INCREMENTAL_STATE
					  : SEQ_INCREMENTAL_STATE_CLEARED);
	bundles->has_packets = true;
	proto_move(bundles->job->out, TRACE_PACKET, bundles->packet);
	export_drain(bundles->job);
}

void
bundles_write_packet(struct bundles *bundles, uint64_t ns, unsigned key, GString *message)
{
	proto_number(bundles->packet, PACKET_TIME, (int64_t)ns);
	proto_move(bundles->packet, key, message);
	end_packet(bundles);
}

static void
move_rows(GString *compact, struct rows *rows, const uint8_t keys[COMPACT_COLUMNS])
{
	for (size_t i = 0; i < COMPACT_COLUMNS; i++)
		if (rows->columns[i]->len)
			proto_move(compact, keys[i], rows->columns[i]);
	rows->last_ns = 0;
}

static void
flush(struct bundles *bundles, uint16_t cpu)
{
	struct bundle *bundle = bundles->of_cpu[cpu];
	GString *compact = bundles->message;

	for (uint32_t i = 0; i < keys_count(&bundle->comms); i++) {
		const char *comm = name_text((name_id)value_of_key(&bundle->comms, i));

		proto_text(compact, COMPACT_NAME_TABLE, comm ? comm : "");
	}
	move_rows(compact, &bundle->switches, switch_keys);
	move_rows(compact, &bundle->wakings, waking_keys);
	if (compact->len)
		proto_move(bundle->fields, BUNDLE_COMPACT, compact);
	if (bundle->fields->len > 0) {
		proto_number(bundles->message, BUNDLE_CPU, cpu);
		append_string(bundles->message, bundle->fields);
		proto_move(bundles->packet, PACKET_BUNDLE, bundles->message);
		if (bundles->new_symbols->len)
			proto_move(bundles->packet, PACKET_INTERNED_DATA, bundles->new_symbols);
		end_packet(bundles);
	}
	g_string_truncate(bundle->fields, 0);
	keys_clear(&bundle->comms);
	bundle->events = 0;
}

static void
append_event(struct bundles *bundles, struct ftrace_head head, unsigned type, GString *fields)
{
	GString *event = bundles->message;

	proto_number(event, FTRACE_TIME, (int64_t)head.ns);
	proto_number(event, FTRACE_TID, (uint32_t)head.tid);
	proto_move(event, BYTES(type), fields);
	if (head.common_flags)
		proto_number(event, FTRACE_FLAGS, head.common_flags);
	proto_move(bundles->of_cpu[head.cpu]->fields, BUNDLE_EVENT, event);
}

static void
append_task(GString *fields, unsigned first_number, struct ftrace_task task)
{
	proto_text(fields, BYTES(first_number), name_text(task.comm));
	proto_number(fields, VARINT(first_number + 1), task.tid);
	proto_number(fields, VARINT(first_number + 2), task.prio);
}

static void
append_plain_switch(struct bundles *bundles, struct ftrace_head head,
		    const struct ftrace_switch *sw)
{
	append_task(bundles->fields, 1, sw->prev);
	proto_number(bundles->fields, SWITCH_PREV_STATE, sw->prev_state);
	append_task(bundles->fields, SWITCH_NEXT_COMM >> 3, sw->next);
	append_event(bundles, head, TYPE_SWITCH, bundles->fields);
}

static void
append_row(struct bundle *bundle, struct rows *rows, uint64_t ns, struct ftrace_task task,
	   int64_t detail)
{
	proto_packed(rows->columns[COMPACT_TIME], (int64_t)(ns - rows->last_ns));
	proto_packed(rows->columns[COMPACT_DETAIL], detail);
	proto_packed(rows->columns[COMPACT_TID], task.tid);
	proto_packed(rows->columns[COMPACT_PRIO], task.prio);
	proto_packed(rows->columns[COMPACT_NAME], key_of_value(&bundle->comms, task.comm));
	rows->last_ns = ns;
}

static void
release_switch(struct bundles *bundles, struct bundle *bundle, bool is_tied)
{
	if (bundle->holds_switch && is_tied)
		append_plain_switch(bundles, bundle->held_head, &bundle->held);
	else if (bundle->holds_switch)
		append_row(bundle, &bundle->switches, bundle->held_head.ns, bundle->held.next,
			   bundle->held.prev_state);
	bundle->holds_switch = false;
}

bool
bundles_is_running(const struct bundles *bundles, uint16_t cpu, int32_t tid)
{
	return bundles->of_cpu[cpu]->knows_curr && bundles->of_cpu[cpu]->curr.tid == tid;
}

void
bundles_forget_running(struct bundles *bundles, uint16_t cpu)
{
	bundles->of_cpu[cpu]->knows_curr = false;
}

/* Makes way for an event, and tells whether it may be compact. */
static bool
begin_event(struct bundles *bundles, struct ftrace_head head)
{
	struct bundle *bundle = bundles->of_cpu[head.cpu];
	const bool is_tied = bundle->has_events && bundle->last_ns == head.ns;

	release_switch(bundles, bundle, is_tied);
	/* A plain event's text is much longer than a row. */
	if (bundle->events >= bundles->capacity || bundle->fields->len > 32 * bundles->capacity)
		flush(bundles, head.cpu);
	bundle->events++;
	bundle->has_events = true;
	bundle->last_ns = head.ns;
	return !is_tied && head.tid >= 0 && bundles_is_running(bundles, head.cpu, head.tid);
}

void
bundles_add(struct bundles *bundles, struct ftrace_head head, unsigned type, GString *fields)
{
	begin_event(bundles, head);
	append_event(bundles, head, type, fields);
}

void
bundles_add_switch(struct bundles *bundles, struct ftrace_head head, const struct ftrace_switch *sw)
{
	struct bundle *bundle = bundles->of_cpu[head.cpu];

	bundle->holds_switch = begin_event(bundles, head) && sw->prev.prio == bundle->curr.prio &&
			       sw->next.tid >= 0 && !(sw->prev_state >> STAND_IN_SHIFT);
	bundle->held_head = head;
	bundle->held = *sw;
	bundle->curr = sw->next;
	bundle->knows_curr = true;
	if (!bundle->holds_switch)
		append_plain_switch(bundles, head, sw);
}

void
bundles_add_wakeup(struct bundles *bundles, struct ftrace_head head, unsigned type,
		   struct ftrace_task wakee, int16_t target_cpu)
{
	struct bundle *bundle = bundles->of_cpu[head.cpu];

	if (begin_event(bundles, head) && type == TYPE_WAKING && target_cpu >= 0) {
		append_row(bundle, &bundle->wakings, head.ns, wakee, target_cpu);
		proto_packed(bundle->wakings.columns[COMPACT_FLAGS], head.common_flags);
		return;
	}
	append_task(bundles->fields, 1, wakee);
	if (target_cpu >= 0)
		proto_number(bundles->fields, WAKING_TARGET_CPU, target_cpu);
	append_event(bundles, head, type, bundles->fields);
}

void
bundles_add_loss(struct bundles *bundles, uint16_t cpu, uint64_t count)
{
	struct bundle *bundle = bundles->of_cpu[cpu];

	release_switch(bundles, bundle, false);
	if (bundle->events || !bundle->fields->len) {
		flush(bundles, cpu);
		proto_number(bundle->fields, BUNDLE_LOST, true);
	}
	bundle->knows_curr = false;
	bundle->lost += count == COUNT_UNKNOWN ? 0 : count;
}

uint32_t
bundles_intern_symbol(struct bundles *bundles, name_id function)
{
	const size_t known = keys_count(&bundles->symbols);
	const uint32_t index = key_of_value(&bundles->symbols, function) + 1;

	if (index > known) {
		proto_number(bundles->message, STRING_INDEX, index);
		proto_text(bundles->message, STRING_TEXT, name_text(function));
		proto_move(bundles->new_symbols, INTERNED_KERNEL_SYMBOL, bundles->message);
	}
	return index;
}

/* Perfetto takes the kernel's counts at the start from those at the end. */
static void
write_stats(struct bundles *bundles, unsigned phase)
{
	proto_number(bundles->message, STATS_PHASE, phase);
	for (uint16_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!bundles->of_cpu[cpu])
			continue;
		proto_number(bundles->fields, CPU_NUMBER, cpu);
		proto_number(bundles->fields, CPU_OVERRUN,
			     phase == PHASE_END ? (int64_t)bundles->of_cpu[cpu]->lost : 0);
		proto_move(bundles->message, STATS_CPU, bundles->fields);
	}
	proto_move(bundles->packet, PACKET_FTRACE_STATS, bundles->message);
	end_packet(bundles);
}

void
bundles_finish(struct bundles *bundles)
{
	for (uint16_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!bundles->of_cpu[cpu])
			continue;
		release_switch(bundles, bundles->of_cpu[cpu], false);
		flush(bundles, cpu);
	}
	write_stats(bundles, PHASE_START);
	write_stats(bundles, PHASE_END);
}

static struct bundle *
bundle_new(void)
{
	struct bundle *bundle = g_new0(struct bundle, 1);

	bundle->fields = g_string_new(NULL);
	for (size_t i = 0; i < COMPACT_COLUMNS; i++) {
		bundle->switches.columns[i] = g_string_new(NULL);
		bundle->wakings.columns[i] = g_string_new(NULL);
	}
	return bundle;
}

/* Readers merge events of one time in the order of the CPUs' first bundles, or of their numbers. */
static void
write_first_bundle(struct bundles *bundles, uint16_t cpu, bool never_overwritten)
{
	proto_number(bundles->message, BUNDLE_CPU, cpu);
	if (never_overwritten)
		proto_number(bundles->message, BUNDLE_PREVIOUS_END, 0);
	proto_move(bundles->packet, PACKET_BUNDLE, bundles->message);
	end_packet(bundles);
}

struct bundles *
bundles_new(struct export_job *job, const bool cpus[MAX_CPUS], bool never_overwritten)
{
	struct bundles *bundles = g_new0(struct bundles, 1);
	unsigned count = 0;

	bundles->job = job;
	bundles->new_symbols = g_string_new(NULL);
	bundles->packet = g_string_new(NULL);
	bundles->message = g_string_new(NULL);
	bundles->fields = g_string_new(NULL);
	for (uint16_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!cpus[cpu])
			continue;
		bundles->of_cpu[cpu] = bundle_new();
		write_first_bundle(bundles, cpu, never_overwritten);
		count++;
	}
	bundles->capacity = MIN(HELD_EVENTS / MAX(count, 1), BUNDLE_EVENTS);
	return bundles;
}

static void
bundle_free(struct bundle *bundle)
{
	g_string_free(bundle->fields, TRUE);
	for (size_t i = 0; i < COMPACT_COLUMNS; i++) {
		g_string_free(bundle->switches.columns[i], TRUE);
		g_string_free(bundle->wakings.columns[i], TRUE);
	}
	keys_clear(&bundle->comms);
	g_free(bundle);
}

void
bundles_free(struct bundles *bundles)
{
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
		g_clear_pointer(&bundles->of_cpu[cpu], bundle_free);
	keys_clear(&bundles->symbols);
	g_string_free(bundles->new_symbols, TRUE);
	g_string_free(bundles->packet, TRUE);
	g_string_free(bundles->message, TRUE);
	g_string_free(bundles->fields, TRUE);
	g_free(bundles);
}
