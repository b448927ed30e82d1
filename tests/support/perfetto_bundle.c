#include "tests/support/perfetto_bundle.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/bytes.h"
#include "tests/support/perfetto_packets.h"

#define GENERIC 327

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
	{ "frequency", 11, { { 1, NUMBER, "state" }, { 2, NUMBER, "cpu" } } },
	{ "idle", 13, { { 1, NUMBER, "state" }, { 2, NUMBER, "cpu" } } },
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
	{ "timer_start", 551, { { 1, NUMBER, "hrtimer" }, { 3, NUMBER, "expires" },
				{ 4, NUMBER, "soft" } } },
	{ "timer_entry", 553, { { 1, NUMBER, "hrtimer" }, { 2, NUMBER, "now" },
				{ 3, SYMBOL, "function" } } },
	{ "timer_exit", 554, { { 0 } } },
	{ "blocked_reason", 18, { { 1, NUMBER, "pid" }, { 2, SYMBOL, "caller" },
				  { 3, NUMBER, "io_wait" } } },
	{ "binder", 50, { { 1, NUMBER, "id" }, { 3, NUMBER, "to" }, { 6, NUMBER, "code" } } },
	{ "unlisted", 999, { { 1, NUMBER, "number" }, { 3, TEXT, "text" } } },
	{ "lock_begin", GENERIC, { { 0 } } },
	{ "lock_end", GENERIC, { { 0 } } },
};
/* clang-format on */

void
bundle_init(struct bundle *bundle)
{
	*bundle = (struct bundle){ .events = g_string_new(NULL),
				   .names = g_ptr_array_new(),
				   .symbols = g_ptr_array_new() };
	for (size_t i = 0; i < COMPACT_COLUMNS; i++)
		bundle->columns[i] = g_string_new(NULL);
}

static uint64_t
state_of(const struct step *step)
{
	static const char *const by_bit[] = { "S", "D", "T", "t", "X", "Z", "P", "I", "R+" };
	const char *state = step_text(step, "state", "S");

	for (size_t bit = 0; bit < G_N_ELEMENTS(by_bit); bit++)
		if (strcmp(state, by_bit[bit]) == 0)
			return UINT64_C(1) << bit;
	return step_unsigned(step, "state"); /* 0 for R */
}

uint64_t
bundle_time(const struct step *step)
{
	return step->ns - (tool_has("raw-clock") ? CLOCK_LAG_NS : 0);
}

static void
put_generic_field(GString *out, const char *name, uint64_t value)
{
	g_autoptr(GString) field = g_string_new(NULL);

	pb_text(field, 1, name);
	pb_number(field, 5, value);
	pb_message(out, 2, field);
}

static void
put_lock_fields(GString *out, const struct step *step)
{
	const bool begins = step_is(step, "lock_begin");

	pb_text(out, 1, begins ? "contention_begin" : "contention_end");
	put_generic_field(out, "lock_addr", step_unsigned(step, "addr"));
	put_generic_field(out, begins ? "flags" : "ret", step_unsigned(step, "flags"));
}

static void
put_vector_fields(GString *out, const struct step *step)
{
	g_autofree char *name =
		g_strconcat(step_text(step, "name", ""), strchr(step->event, '_'), NULL);

	pb_text(out, 1, name);
	put_generic_field(out, "vector", 236);
}

static void
put_field(GString *out, struct bundle *bundle, const struct step *step, const struct field *field)
{
	g_auto(GStrv) words = g_strsplit(field->key, "=", 2);
	const char *key = words[0], *text = step_text(step, key, words[1] ? words[1] : "");

	if (field->type == COMM)
		pb_text(out, field->number, step_name(step, step_unsigned(step, key)));
	else if (field->type == TEXT)
		pb_text(out, field->number, text);
	else if (field->type == SYMBOL)
		pb_number(out, field->number, interned_index(bundle->symbols, text) + 1);
	else if (field->type == STATE)
		pb_number(out, field->number, state_of(step));
	else
		pb_number(out, field->number,
			  words[1] ? (uint64_t)strtoll(text, NULL, 0) : step_unsigned(step, key));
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
	pb_number(event, 1, bundle_time(step));
	pb_number(event, 2, step->task);
	if (step_context_flags(step))
		pb_number(event, 5, step_context_flags(step));
	pb_message(event, layout->number, fields);
	pb_message(bundle->events, 2, event);
}

static void
add_compact(struct bundle *bundle, const struct step *step)
{
	const bool is_switch = step_is(step, "switch");
	const uint64_t tid = step_unsigned(step, is_switch ? "next" : "pid");
	uint64_t *last = is_switch ? &bundle->last_switch : &bundle->last_waking;

	pb_varint(bundle->columns[is_switch ? 1 : 7], bundle_time(step) - *last);
	pb_varint(bundle->columns[is_switch ? 2 : 9],
		  is_switch ? state_of(step) : step_unsigned(step, "target"));
	pb_varint(bundle->columns[is_switch ? 3 : 8], tid);
	pb_varint(bundle->columns[is_switch ? 4 : 10],
		  step_unsigned(step, is_switch ? "%next" : "%pid"));
	pb_varint(bundle->columns[is_switch ? 6 : 11],
		  interned_index(bundle->names, step_name(step, tid)));
	if (!is_switch)
		pb_varint(bundle->columns[12], step_context_flags(step));
	*last = bundle_time(step);
}

void
bundle_add(struct bundle *bundle, const struct step *step)
{
	const struct layout *layout = layouts;

	while (!step_matches(step, layout->event))
		if (++layout == layouts + G_N_ELEMENTS(layouts))
			tool_die("write-perfetto: no such event: %s", step->event);
	if (tool_has("compact") && (step_is(step, "switch") || step_is(step, "waking")))
		add_compact(bundle, step);
	else
		add_plain(bundle, step, layout);
	bundle->end = bundle_time(step);
	bundle->count++;
}

static void
put_compact(GString *out, struct bundle *bundle)
{
	g_autoptr(GString) compact = g_string_new(NULL);

	for (size_t i = 0; i < bundle->names->len; i++)
		pb_text(compact, 5, bundle->names->pdata[i]);
	for (unsigned i = 0; i < COMPACT_COLUMNS; i++)
		if (bundle->columns[i]->len)
			pb_message(compact, i, bundle->columns[i]);
	if (compact->len)
		pb_message(out, 4, compact);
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

	pb_bytes(packet, 1, message->str, message->len);
	for (unsigned i = 0; i < bundle->symbols->len; i++) {
		pb_number(symbol, 1, i + 1);
		pb_text(symbol, 2, bundle->symbols->pdata[i]);
		pb_message(interned, 26, symbol);
	}
	if (interned->len) {
		pb_number(packet, 13, 1);
		pb_message(packet, 12, interned);
	}
	pb_number(packet, 10, sequence);
	if (bundle->dropped)
		pb_number(packet, 42, 1);
	pb_message(out, 1, packet);
}

bool
bundle_end(struct bundle *bundle, unsigned cpu, GString *packets)
{
	g_autoptr(GString) out = g_string_new(NULL);

	if (!bundle->count && !bundle->lost && !bundle->dropped)
		return false;
	pb_number(out, 1, cpu);
	put_all(out, bundle->events);
	if (bundle->lost)
		pb_number(out, 3, 1);
	put_compact(out, bundle);
	if (!tool_has("v43"))
		pb_number(out, tool_has("v44") ? 9 : 10, bundle->previous_end);
	bundle->previous_end = bundle->end;
	if (tool_has("raw-clock")) {
		pb_number(out, 5, 4);
		pb_number(out, 6, 1);
		pb_number(out, 7, 1 + CLOCK_LAG_NS);
	}
	put_bundle_packet(packets, out, bundle, 2);
	if (tool_has("twice"))
		put_bundle_packet(packets, out, bundle, 3);
	g_ptr_array_set_size(bundle->symbols, 0);
	g_string_truncate(bundle->events, 0);
	bundle->count = 0;
	bundle->lost = bundle->dropped = false;
	return true;
}
