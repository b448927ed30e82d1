#include "lib/evtr/event_writer.h"

#include "lib/base/idmap.h"
#include "lib/evtr/vocabulary.h"
#include "lib/symbols/module.h"

/* This holds any stack, and the most that trace_marker takes. */
#define MAX_TAIL (MAX_FRAMES * 16)

enum spelling {
	SPELL_ABSENT,
	SPELL_SIGNED,
	SPELL_UNSIGNED,
	SPELL_LONG_SIGNED,
	SPELL_LONG_UNSIGNED,
	SPELL_ADDRESS,
	SPELL_STRING,
};

#define SPELLING_BITS 3

static const struct {
	const char *text;
	uint8_t size;
} conversions[] = {
	[SPELL_SIGNED] = { "%d", 4 },	     [SPELL_UNSIGNED] = { "%u", 4 },
	[SPELL_LONG_SIGNED] = { "%lld", 8 }, [SPELL_LONG_UNSIGNED] = { "%llu", 8 },
	[SPELL_ADDRESS] = { "%p", 8 },	     [SPELL_STRING] = { "%s", 8 },
};

struct argument {
	enum spelling spelling;
	uint64_t value;
};

struct evtr_events {
	struct evtr_writer *writer;
	uint32_t cpus;
	bool ids_are_addresses;
	struct idmap formats, strings, modules; /* ids, by shape, name_id and module_id */
};

static void
write_heading(struct evtr_writer *writer, const struct trace_info *info)
{
	const char *const facts[][2] = { { "host", info->host },
					 { "kernel", info->kernel },
					 { "machine", info->machine } };
	const bool has_high_cpus = info->cpus > EVTR_NO_CPU;
	g_autoptr(GString) format = g_string_new(HEADING_PREFIX);
	uint64_t data[G_N_ELEMENTS(facts)];
	size_t count = 0;

	g_string_append_printf(format, "%d ids=%s",
			       has_high_cpus ? HIGH_CPUS_VERSION : FIRST_VERSION,
			       info->ids_are_addresses ? ADDRESS_IDS : "tids");
	if (!info->cpus)
		g_string_append(format, " cpus=" NO_CPUS);
	if (has_high_cpus)
		g_string_append_printf(format, " cpus=%u", info->cpus);
	for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
		if (!facts[i][1])
			continue;
		g_string_append_printf(format, " %s=%%s", facts[i][0]);
		data[count++] =
			GUINT64_TO_LE(evtr_write_string(writer, EVTR_ARGUMENTS, facts[i][1]));
	}
	evtr_write_probe(writer, &(struct evtr_probe){
					 .cpu = EVTR_NO_CPU,
					 .format = evtr_write_format(writer, format->str),
					 .data = data,
					 .data_size = (uint16_t)(count * sizeof(*data)),
				 });
}

struct evtr_events *
evtr_events_new(const struct trace_info *info, evtr_sink sink, void *self)
{
	struct evtr_events *events = g_new0(struct evtr_events, 1);

	events->cpus = MAX(info->cpus, 1);
	events->ids_are_addresses = info->ids_are_addresses;
	events->writer = evtr_writer_new(events->cpus, info->hz, sink, self);
	write_heading(events->writer, info);
	return events;
}

void
evtr_events_free(struct evtr_events *events)
{
	evtr_writer_free(events->writer);
	idmap_clear(&events->formats, NULL);
	idmap_clear(&events->strings, NULL);
	idmap_clear(&events->modules, NULL);
	g_free(events);
}

static struct argument
thread_argument(const struct evtr_events *events, task_id id)
{
	const bool wide = events->ids_are_addresses || id > UINT32_MAX;

	return (struct argument){ id == TASK_NONE ? SPELL_ABSENT
				  : wide	  ? SPELL_ADDRESS
						  : SPELL_UNSIGNED,
				  id };
}

static struct argument
number_argument(int32_t number)
{
	return (struct argument){ number == -1 ? SPELL_ABSENT : SPELL_SIGNED, (uint32_t)number };
}

static struct argument
priority_argument(priority prio)
{
	return (struct argument){ prio == PRIORITY_UNKNOWN ? SPELL_ABSENT : SPELL_SIGNED,
				  (uint32_t)(prio - 1) };
}

static struct argument
name_argument(struct evtr_events *events, name_id name)
{
	if (!name)
		return (struct argument){ SPELL_ABSENT, 0 };

	unsigned id = GPOINTER_TO_UINT(idmap_get(&events->strings, name));

	if (!id) {
		id = evtr_write_string(events->writer, EVTR_ARGUMENTS, name_text(name));
		if (id)
			idmap_set(&events->strings, name, GUINT_TO_POINTER(id));
	}
	return (struct argument){ SPELL_STRING, id };
}

static bool
has_timer(const struct event *event)
{
	return verbs[event->kind].keys[MEMBER_TIMER_TIME] && timer_has_times(event);
}

static struct argument
other_argument(const struct evtr_events *events, const struct event *event)
{
	const enum other_use use = verbs[event->kind].other;

	/* A timer's time has taken the place of its callback's address. */
	if (has_timer(event))
		return (struct argument){ SPELL_ABSENT, 0 };
	if (use == OTHER_RESULT)
		return (struct argument){ SPELL_LONG_SIGNED, event->other };
	if (use == OTHER_THREAD || event->other == TASK_NONE)
		return thread_argument(events, event->other);
	return (struct argument){ use == OTHER_COUNT ? SPELL_LONG_UNSIGNED : SPELL_ADDRESS,
				  event->other };
}

static bool
has_tail(const struct event *event)
{
	return !event->type && event->payload;
}

static uint32_t
stored_module(struct evtr_events *events, module_id module)
{
	if (module == MODULE_KERNEL || module == MODULE_UNKNOWN)
		return module == MODULE_KERNEL ? STORED_KERNEL : STORED_NO_MODULE;

	uint32_t id = GPOINTER_TO_UINT(idmap_get(&events->modules, module));

	if (!id && (id = evtr_write_string(events->writer, EVTR_ARGUMENTS, module_name(module))))
		idmap_set(&events->modules, module, GUINT_TO_POINTER(id));
	return id;
}

/* Returns its size. */
G_GNUC_NO_INLINE static size_t
put_tail(struct evtr_events *events, const struct event *event, char tail[MAX_TAIL])
{
	size_t size = 0;

	if (event->kind == EVENT_MARK) {
		size = MIN(event_size(event), MAX_TAIL);
		memcpy(tail, event->payload, size);
		return size;
	}

	const struct frame *frames = (const void *)event->payload;

	for (size_t i = 0; i < MIN(event_size(event) / sizeof(*frames), MAX_FRAMES); i++) {
		const uint64_t function = name_argument(events, frames[i].symbol).value;
		const uint64_t words[] = {
			GUINT64_TO_LE(stored_module(events, frames[i].module) | function << 32),
			GUINT64_TO_LE(frames[i].address),
		};

		memcpy(tail + size, words, sizeof(words));
		size += function ? sizeof(*words) : sizeof(words);
	}
	return size;
}

static uint16_t
define_format(struct evtr_events *events, const struct event *event,
	      const struct argument arguments[MEMBER_COUNT])
{
	const struct verb *verb = &verbs[event->kind];
	g_autoptr(GString) text = g_string_new(event->flags & EVENT_OUTSIDE ? OUTSIDE_PREFIX : "");
	const char *separator = " flags=";

	g_string_append(text, verb->name);
	for (size_t i = 0; i < MEMBER_COUNT; i++)
		if (arguments[i].spelling != SPELL_ABSENT)
			g_string_append_printf(text, " %s=%s", verb->keys[i],
					       conversions[arguments[i].spelling].text);
	if (verb->has_prev_state)
		g_string_append_printf(text, " leave=%s",
				       prev_state_words[prev_state_general(event->sw.prev_state)]);
	for (size_t bit = 0; bit < G_N_ELEMENTS(flag_words); bit++) {
		if (event->flags >> bit & 1) {
			g_string_append(g_string_append(text, separator), flag_words[bit]);
			separator = ",";
		}
	}
	if (has_tail(event))
		g_string_append_printf(text, " " TAIL_KEY "=%s",
				       event->kind == EVENT_MARK ? TAIL_TEXT : TAIL_STACK);
	return evtr_write_format(events->writer, text->str);
}

static uint16_t
format_of(struct evtr_events *events, const struct event *event,
	  const struct argument arguments[MEMBER_COUNT])
{
	uint64_t shape = (uint64_t)event->flags << 12 | (uint64_t)event->kind << 5 |
			 (uint64_t)has_tail(event) << 4 |
			 (verbs[event->kind].has_prev_state ? (uint8_t)event->sw.prev_state : 0);

#pragma GCC unroll 12
	for (size_t i = 0; i < MEMBER_COUNT; i++)
		shape = shape << SPELLING_BITS | arguments[i].spelling;

	unsigned id = GPOINTER_TO_UINT(idmap_get(&events->formats, shape));

	if (!id) {
		id = define_format(events, event, arguments);
		if (id)
			idmap_set(&events->formats, shape, GUINT_TO_POINTER(id));
	}
	return (uint16_t)id;
}

void
evtr_events_write(struct evtr_events *events, const struct event *event)
{
	const struct verb *verb = &verbs[event->kind];

	if (!verb->name)
		return;
	if (event->cpu != CPU_NONE && event->cpu >= events->cpus) {
		evtr_writer_refuse(events->writer,
				   "an event is on a CPU that the trace does not declare");
		return;
	}

	struct argument arguments[MEMBER_COUNT];
	char data[MEMBER_COUNT * sizeof(uint64_t) + MAX_TAIL];
	size_t size = 0;

	arguments[MEMBER_TASK] = thread_argument(events, event->task);
	arguments[MEMBER_PID] = number_argument(event->pid);
	arguments[MEMBER_OTHER] = other_argument(events, event);
	arguments[MEMBER_NUMBER] = number_argument(verb->keys[MEMBER_NUMBER] ? event->number : -1);
	arguments[MEMBER_TARGET_CPU] =
		number_argument(verb->keys[MEMBER_TARGET_CPU] ? event->target_cpu : -1);
	arguments[MEMBER_ORIG_CPU] = number_argument(event->orig_cpu);
	arguments[MEMBER_TASK_PRIO] = priority_argument(event->task_prio);
	arguments[MEMBER_OTHER_PRIO] = priority_argument(event->other_prio);
	arguments[MEMBER_TASK_NAME] = name_argument(events, event->task_name);
	arguments[MEMBER_OTHER_NAME] =
		name_argument(events, verb->keys[MEMBER_OTHER_NAME] ? event->other_name : 0);
	arguments[MEMBER_TIMER_TIME] =
		(struct argument){ has_timer(event) ? SPELL_LONG_UNSIGNED : SPELL_ABSENT,
				   event->timer.now };
	arguments[MEMBER_SLACK] =
		(struct argument){ event->timer.slack ? SPELL_UNSIGNED : SPELL_ABSENT,
				   event->timer.slack };
#pragma GCC unroll 12
	for (size_t i = 0; i < MEMBER_COUNT; i++) {
		const uint64_t value = GUINT64_TO_LE(arguments[i].value);

		arguments[i].spelling = verb->keys[i] ? arguments[i].spelling : SPELL_ABSENT;
		memcpy(data + size, &value, sizeof(value));
		size += conversions[arguments[i].spelling].size;
	}
	if (has_tail(event))
		size += put_tail(events, event, data + size);
	evtr_write_probe(events->writer,
			 &(struct evtr_probe){
				 .time = event->time,
				 .cpu = (uint8_t)MIN(event->cpu, EVTR_NO_CPU),
				 .high_cpu = event->cpu >= EVTR_NO_CPU && event->cpu != CPU_NONE
						     ? event->cpu
						     : 0,
				 .format = format_of(events, event, arguments),
				 .data = data,
				 .data_size = (uint16_t)size,
			 });
}

void
evtr_events_take(void *events, const struct event *event)
{
	evtr_events_write(events, event);
}

void
evtr_events_end(struct evtr_events *events, ticks time)
{
	evtr_write_probe(events->writer, &(struct evtr_probe){ .time = time,
							       .cpu = EVTR_NO_CPU,
							       .format = evtr_write_format(
								       events->writer, "end") });
}

bool
evtr_events_flush(struct evtr_events *events, GError **err)
{
	return evtr_writer_flush(events->writer, err);
}
