/*
 * usage: write-evtr <SCENARIO >FILE
 *	  write-evtr [classic|current] [i386] [nofreq|mixedfreq] [oversized] [nameless] <SCENARIO
 *
 * Encodes a scenario byte by byte from evtr(5), with one cycle to the nanosecond. It shares no code
 * with the reader. With no word, it writes evtranalyze's own probes. That form also knows:
 *
 *	affinity pid= cpus=		the CPUs that a thread is found to be allowed on
 *	cpu_max path= quota= period=	a cgroup's limit in microseconds, or without a quota none
 *
 * With any word, it writes DragonFly's probes, by default the classic ones. Thread N then lives at
 * the address 0xc4000000 + N, and CPU N's idle thread, which is named unless the word `nameless` is
 * given, at 0xc0000000 + N. Beside switch and free, that form knows:
 *
 *	name pid=			announces the thread's present name
 *	probe format= args=A,B,...	each argument is b:, h:, i:, l: (a word) or q: and an
 *					integer, f: or d: and a real number, or s: and a string
 *	block				fills the rest of the 16 KiB block with zeros
 */
#include <stdlib.h>
#include <string.h>

#include "tests/support/bytes.h"
#include "tests/support/scenario.h"

#define BLOCK 16384
#define NO_CPU 255

struct encoder {
	GString *out, *data;
	GPtrArray *formats, *strings;
	bool own, current, oversized;
	unsigned word;
};

static void
add_double(GString *to, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	put(to, bits, 8);
}

/* Pads with zeros to a multiple, and always adds at least one. */
static void
pad_to(GString *to, unsigned multiple)
{
	align(g_string_append_c(to, '\0'), multiple);
}

static void
begin_record(const struct encoder *encoder, unsigned type, size_t size)
{
	if (encoder->out->len % BLOCK + size > BLOCK)
		pad_to(encoder->out, BLOCK);
	put(encoder->out, type, 1);
}

/* Returns the text's id. A new text is given the next id, and 0 is returned. */
static unsigned
known_id(GPtrArray *texts, const char *text)
{
	unsigned index;

	if (g_ptr_array_find_with_equal_func(texts, text, g_str_equal, &index))
		return index + 1;
	g_ptr_array_add(texts, g_strdup(text));
	return 0;
}

static void
define_string(const struct encoder *encoder, unsigned space, unsigned id, const char *text)
{
	begin_record(encoder, 2, 17 + strlen(text));
	put(encoder->out, 0, 8);
	put(encoder->out, space, 2);
	put(encoder->out, id, 4);
	put(encoder->out, strlen(text), 2);
	g_string_append(encoder->out, text);
	pad_to(encoder->out, 8);
}

static void
add_string_argument(const struct encoder *encoder, const char *text)
{
	if (!known_id(encoder->strings, text))
		define_string(encoder, 3, encoder->strings->len, text);
	put(encoder->data, known_id(encoder->strings, text), encoder->word);
}

static unsigned
format_id(const struct encoder *encoder, const char *text)
{
	if (*text && !known_id(encoder->formats, text)) {
		begin_record(encoder, 3, 13 + strlen(text));
		put(encoder->out, 0, 8);
		put(encoder->out, encoder->formats->len, 2);
		put(encoder->out, strlen(text) << 8, 2);
		g_string_append(encoder->out, text);
		pad_to(encoder->out, 8);
	}
	return *text ? known_id(encoder->formats, text) : 0;
}

static void
fire(const struct encoder *encoder, const struct step *step, const char *format)
{
	const unsigned id = format_id(encoder, format);

	if (encoder->oversized && strchr(format, '%') && !g_str_has_prefix(format, "sw "))
		put(encoder->data, UINT64_MAX, 8);
	begin_record(encoder, 1, 24 + encoder->data->len);
	put(encoder->out, step->ns, 8);
	put(encoder->out, !encoder->own, 8); /* the file; no callers, and no function */
	put(encoder->out, encoder->own ? 0 : 42, 2);
	put(encoder->out, id, 2);
	put(encoder->out, encoder->data->len, 2);
	put(encoder->out, step->cpu, 1);
	put_all(encoder->out, encoder->data);
	pad_to(encoder->out, 8);
	g_string_truncate(encoder->data, 0);
}

static void
add_thread(const struct encoder *encoder, const struct step *step, const char *key)
{
	const uint64_t tid = (uint64_t)step_number(step, key, 0);

	put(encoder->data, tid ? 0xc4000000 + tid : 0xc0000000 + step->cpu, encoder->word);
}

static void
name_thread(const struct encoder *encoder, const struct step *step, const char *name)
{
	add_thread(encoder, step, "pid");
	add_string_argument(encoder, name);
	fire(encoder, step, encoder->current ? "#threads[%p].name = %s" : "new_td %p %s");
}

static void
add_argument(const struct encoder *encoder, const char *word)
{
	static const char integers[] = "bhiq";
	const char *integer = strchr(integers, word[0]);
	g_autofree char *text = g_strcompress(word + 2);
	const float single = strtof(text, NULL);
	uint32_t bits;

	memcpy(&bits, &single, sizeof(bits));
	if (word[0] == 's')
		add_string_argument(encoder, text);
	else if (word[0] == 'd')
		add_double(encoder->data, strtod(text, NULL));
	else if (word[0] == 'f')
		put(encoder->data, bits, 4);
	else
		put(encoder->data, strtoull(text, NULL, 0),
		    integer ? 1U << (integer - integers) : encoder->word);
}

static void
encode_switch(const struct encoder *encoder, const struct step *step)
{
	const bool preempted = *step_text(step, "state", "S") == 'R';

	if (encoder->current)
		put(encoder->data, step->cpu, 4);
	else
		add_thread(encoder, step, "prev");
	add_thread(encoder, step, "next");
	fire(encoder, step,
	     encoder->current ? "#cpu[%d].td = %p"
	     : preempted      ? "pre %p > %p"
			      : "sw  %p > %p");
}

static void
encode(const struct encoder *encoder, const struct step *step)
{
	if (step_is(step, "switch")) {
		encode_switch(encoder, step);
	} else if (step_is(step, "name")) {
		name_thread(encoder, step, step_name(step, (uint64_t)step_number(step, "pid", 0)));
	} else if (step_is(step, "free")) {
		add_thread(encoder, step, "pid");
		fire(encoder, step, encoder->current ? "#threads[%p].name = <dead>" : "dead_td %p");
	} else if (step_is(step, "block")) {
		pad_to(encoder->out, BLOCK);
	} else if (step_is(step, "probe")) {
		g_auto(GStrv) arguments = g_strsplit(step_text(step, "args", ""), ",", 0);
		g_autofree char *format = g_strcompress(step_text(step, "format", ""));

		for (char **argument = arguments; *argument; argument++)
			add_argument(encoder, *argument);
		fire(encoder, step, format);
	} else {
		tool_die("write-evtr: evtr has no %s", step->event);
	}
}

/*
 * Each step has a verb and pairs. A pair KEY=T:FIELD takes its argument from that field of the
 * step, as T says: u and d are integers of 4 bytes and q of 8, c is that thread's name, s is text,
 * and v is the name of that soft interrupt. A q or s that the step lacks is left out.
 */
static const struct {
	const char *event, *probe;
} own_probes[] = {
	{ "switch", "switch next=u:next next_comm=c:next prio=d:%task next_prio=d:%next" },
	{ "waking", "waking thread=u:pid name=c:pid target_cpu=d:target prio=d:%pid" },
	{ "wakeup", "wakeup thread=u:pid name=c:pid target_cpu=d:target prio=d:%pid" },
	{ "wakeup_new", "wakeup thread=u:pid name=c:pid target_cpu=d:target prio=d:%pid" },
	{ "fork", "fork thread=u:child name=c:child" },
	{ "exec", "exec old_tid=u:old" },
	{ "exit", "exit thread=u:task name=c:task" },
	{ "free", "free thread=u:pid name=c:pid" },
	{ "migrate", "migrate thread=u:pid name=c:pid target_cpu=d:to orig_cpu=d:from" },
	{ "setprio", "pi_setprio thread=u:pid name=c:pid old_prio=d:was prio=d:now" },
	{ "frequency", "cpu_frequency cpu_id=q:cpu state=d:state" },
	{ "idle", "cpu_idle cpu_id=q:cpu state=d:state" },
	{ "lost", "lost count=q:count" },
	{ "irq_entry", "irq_entry name=s:name number=d:irq" },
	{ "irq_exit", "irq_exit number=d:irq" },
	{ "softirq_entry", "softirq_entry name=v:vec number=d:vec" },
	{ "softirq_exit", "softirq_exit name=v:vec number=d:vec" },
	{ "vector_entry", "vector_entry name=s:name" },
	{ "vector_exit", "vector_exit name=s:name" },
	{ "timer_entry", "timer_entry name=s:function timer=o:hrtimer now=q:now" },
	{ "timer_start", "timer_start timer=o:hrtimer softexpires=q:soft" },
	{ "timer_exit", "timer_exit" },
	{ "suspend", "suspend" },
	{ "resume", "resume" },
	{ "offline", "cpu_offline number=d:cpu" },
	{ "online", "cpu_online number=d:cpu" },
	{ "sys_enter", "syscall_entry argument=q:arg0 number=d:id" },
	{ "sys_exit", "syscall_exit result=q:ret number=d:id" },
	{ "lock_begin", "lock_begin address=q:addr type=d:flags" },
	{ "lock_end", "lock_end address=q:addr" },
	{ "stack", "stack" },
	{ "mark", "mark" },
	{ "attach", "cgroup thread=u:pid path=s:path" },
	{ "blocked_reason", "blocked_reason thread=u:pid caller=s:function io_wait=d:iowait" },
	{ "affinity", "affinity thread=u:pid cpus=s:cpus" },
	{ "cpu_max", "cpu_max quota=q:quota path=s:path period=d:period" },
};

static void
add_own_pair(const struct encoder *encoder, const struct step *step, const char *pair,
	     GString *format)
{
	static const char *const softirqs[] = { "HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
						"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU" };
	const char *equals = strchr(pair, '='), *field = equals + 3;
	const char type = equals[1], *text = step_text(step, field, NULL);
	const uint64_t value = (uint64_t)step_field(step, field, 0);

	if ((!text && strchr("oqs", type)) || (type == 'v' && value >= G_N_ELEMENTS(softirqs)))
		return;
	g_string_append_printf(format, " %.*s=", (int)(equals - pair), pair);
	if (strchr("udoq", type)) {
		g_string_append(format, type == 'q' ? "%lld" : type == 'u' ? "%u" : "%d");
		put(encoder->data, value, type == 'q' ? 8 : 4);
		return;
	}
	g_string_append(format, "%s");
	add_string_argument(encoder, type == 'c'   ? step_name(step, value)
				     : type == 'v' ? softirqs[value]
						   : step_text(step, field, ""));
}

static const char *
leave_word(const struct step *step)
{
	static const char letters[] = "RSIDTXZ";
	static const char *const words[] = { "preempted", "sleep", "sleep", "block",
					     "stop",	  "dead",  "dead" };
	const char *state = step_text(step, "state", "S"), *letter = strchr(letters, *state);

	if (!*state || !letter)
		tool_die("write-evtr: no such state: %s", state);
	return words[letter - letters];
}

/* A frame is the kernel's, whose module is 0, and has a function. */
static void
add_tail(const struct encoder *encoder, const struct step *step, GString *format)
{
	if (step_is(step, "mark")) {
		g_string_append(format, " tail=text");
		g_string_append(encoder->data, step_text(step, "text", ""));
	} else if (step_is(step, "stack")) {
		g_auto(GStrv) frames = step_frames(step);

		g_string_append(format, " tail=stack");
		for (char **frame = frames; *frame; frame++) {
			put(encoder->data, 0, 4);
			add_string_argument(encoder, *frame);
			g_string_truncate(encoder->data, encoder->data->len - 4);
		}
	}
}

static void
encode_own(const struct encoder *encoder, const struct step *step)
{
	const char *context = step_text(step, "in", NULL);
	size_t index = 0;

	while (index < G_N_ELEMENTS(own_probes) && !step_is(step, own_probes[index].event))
		index++;
	if (index == G_N_ELEMENTS(own_probes))
		tool_die("write-evtr: evtr has no %s", step->event);

	g_auto(GStrv) words = g_strsplit(own_probes[index].probe, " ", -1);
	g_autoptr(GString) format = g_string_new(words[0]);

	if (!step_is(step, "lost"))
		add_own_pair(encoder, step, "tid=u:task", format);
	if (step_is(step, "switch")) {
		add_own_pair(encoder, step, "comm=c:task", format);
		g_string_append_printf(format, " leave=%s", leave_word(step));
	}
	for (char **pair = words + 1; *pair; pair++)
		add_own_pair(encoder, step, *pair, format);
	if (step_is(step, "timer_start")) {
		g_string_append(format, " slack=%u");
		put(encoder->data,
		    (uint64_t)MAX(step_number(step, "expires", 0) - step_number(step, "soft", 0),
				  0),
		    4);
	}
	add_tail(encoder, step, format);
	if (step_is(step, "wakeup_new"))
		g_string_append_printf(format, " flags=new%s%s", context ? "," : "",
				       context ? context : "");
	else if (context)
		g_string_append_printf(format, " flags=%s", context);
	fire(encoder, step, format->str);
}

static void
encode_heading(const struct encoder *encoder, const struct scenario *scenario)
{
	begin_record(encoder, 4, 3);
	put(encoder->out, scenario->cpus, 2);
	pad_to(encoder->out, 8);
	for (unsigned cpu = 0; cpu < scenario->cpus && !tool_has("nofreq"); cpu++) {
		begin_record(encoder, 5, 10);
		add_double(encoder->out, cpu && tool_has("mixedfreq") ? 2e9 : 1e9);
		put(encoder->out, cpu, 1);
		pad_to(encoder->out, 8);
	}
	if (encoder->own) {
		add_string_argument(encoder, "6.1.0-test");
		fire(encoder, &(struct step){ .cpu = NO_CPU },
		     "evtranalyze version=1 ids=tids kernel=%s");
		return;
	}
	define_string(encoder, 1, 1, "/usr/src/sys/kern/test.c");
	for (unsigned cpu = 0; cpu < scenario->cpus && !tool_has("nameless"); cpu++) {
		g_autofree char *name = g_strdup_printf("idle_%u", cpu);

		name_thread(
			encoder,
			&(struct step){ scenario->steps[0].ns, cpu, .words = (char *[]){ NULL } },
			name);
	}
}

int
main(int argc, char **argv)
{
	tool_start(argv);

	const struct scenario *scenario = scenario_read();
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GString) data = g_string_new(NULL);
	g_autoptr(GPtrArray) formats = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
	const struct encoder encoder = {
		.out = out,
		.data = data,
		.formats = formats,
		.strings = strings,
		.own = argc == 1,
		.current = tool_has("current"),
		.oversized = tool_has("oversized"),
		.word = tool_has("i386") ? 4 : 8,
	};

	if (encoder.own && scenario->cpus > NO_CPU)
		tool_die("write-evtr: version 1 has at most %d CPUs", NO_CPU);
	encode_heading(&encoder, scenario);
	for (size_t i = 0; i < scenario->count; i++)
		(encoder.own ? encode_own : encode)(&encoder, &scenario->steps[i]);
	tool_write(out->str, out->len);
	return 0;
}
