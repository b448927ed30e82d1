/* What the text reader gives the model, where `show` prints only the fields. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#include "lib/query/trace.h"

struct reading {
	struct event event; /* the last */
	struct frame frames[MAX_FRAMES];
	size_t frame_count;
	char message[64];
};

static bool
take(void *self, struct batch *batch, const struct extent *extent G_GNUC_UNUSED,
     unsigned worker G_GNUC_UNUSED)
{
	struct reading *reading = self;
	g_autoptr(GString) message = g_string_new(NULL);

	if (!batch->count)
		return true;
	reading->event = batch->events[batch->count - 1];

	const struct event_ops *ops = reading->event.type->ops;

	if (ops->stack)
		reading->frame_count = ops->stack(&reading->event, reading->frames);
	if (ops->message)
		ops->message(&reading->event, message);
	g_strlcpy(reading->message, message->str, sizeof(reading->message));
	return true;
}

static struct reading
read_text(const char *text)
{
	struct reading reading = { 0 };
	const struct scan scan = { { KINDS_ALL, KINDS_ALL }, .self = &reading, .take = take };
	g_autofree char *path = NULL;

	assert_true(g_close(g_file_open_tmp(NULL, &path, NULL), NULL));
	assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));

	g_autoptr(Trace) trace = trace_open(path, KINDS_ALL, NULL);

	g_unlink(path);
	assert_non_null(trace);
	assert_true(trace_scan(trace, &scan, NULL));
	assert_true(trace_check(trace, NULL));
	return reading;
}

static struct event
read_body(const char *body)
{
	g_autofree char *text = g_strconcat("a-7 [000] 1.000000: ", body, "\n", NULL);

	return read_text(text).event;
}

static void
flags_give_the_context(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *columns;
		unsigned flags;
	} cases[] = {
		{ "[000]", 0 },
		{ "[000] dNh2", EVENT_IN_HARDIRQ },
		{ "[000] ..s1.", EVENT_IN_SOFTIRQ },
		{ "[000] d.H2.", EVENT_IN_HARDIRQ | EVENT_IN_SOFTIRQ },
		{ "[000] d.Z2.", EVENT_IN_HARDIRQ },
		{ "[000] dN.h211", EVENT_IN_HARDIRQ },
		{ "[000] DNLff", 0 },
		{ "  0dNs3.", EVENT_IN_SOFTIRQ },
		{ "  0-0x9", EVENT_IN_HARDIRQ },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = g_strdup_printf(
			"sh-7 %s 1.000000: sched_wakeup: b:8 [120] CPU:003\n", cases[i].columns);
		const struct event event = read_text(text).event;

		assert_int_equal(event.flags, cases[i].flags);
		assert_int_equal(event.target_cpu, 3);
	}
}

static void
system_calls(void **state G_GNUC_UNUSED)
{
	static const char *const entries[] = {
		"sys_enter: NR 202 (7f10, 80, 0, 0, 0, 0)",
		("sys_enter: id=202 args=ARRAY[10, 7f, 00, 00, 80, 00, 00, 00, 00, 00, 00, 00, "
		 "00, 00, 00, 00, 00, 00, 00, 00, 00, 00, 00, 00]"),
		"sys_futex(uaddr: 7f10, op: 80)",
		"sys_enter_futex: uaddr: 0x00007f10, op: 0x00000080",
		"sys_enter_futex: __syscall_nr=202 uaddr=0x7f10 op=128",
	};
	static const char *const exits[] = {
		"sys_exit: NR 202 = -11",
		"sys_exit: id=202 ret=-11",
		"sys_futex -> 0xfffffffffffffff5",
		"sys_exit_futex: 0xfffffffffffffff5",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
		const struct event event = read_body(entries[i]);

		assert_int_equal(event.kind, EVENT_SYSCALL_ENTRY);
		assert_int_equal(event.address, 0x7f10);
		assert_true(event.number == 202 || event.other_name == name_for("futex"));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(exits); i++) {
		assert_int_equal(read_body(exits[i]).kind, EVENT_SYSCALL_EXIT);
		assert_true(read_body(exits[i]).result == -11);
	}
}

static void
locks_and_interrupts(void **state G_GNUC_UNUSED)
{
	const struct event lock = read_body("contention_begin: 0xff00 (flags=SPIN|MUTEX)");
	const struct event irq = read_body("irq_handler_entry: irq=25 name=eth0 rx");

	assert_int_equal(lock.address, 0xff00);
	assert_int_equal(lock.number, LOCK_SPIN | LOCK_MUTEX);
	assert_int_equal(read_body("contention_begin: lock_addr=0xff00 flags=2").number, LOCK_READ);
	assert_int_equal(read_body("contention_end: 0xff00 (ret=0)").kind, EVENT_LOCK_END);
	assert_int_equal(irq.number, 25);
	assert_string_equal(name_text(irq.other_name), "eth0 rx");
	assert_int_equal(read_body("softirq_exit: vec=9 [action=RCU]").number, 9);
}

static void
stacks_and_markers(void **state G_GNUC_UNUSED)
{
	const struct reading stack = read_text("a-7 [000] 1.000000: <stack trace>\n => schedule\n");
	const struct reading chain =
		read_text("a 7 [000] 1.000000: sched:sched_wakeup: b:8 [1] CPU:0\n"
			  "\tffffffff81000010 [unknown] ([kernel.kallsyms])\n");
	const struct reading mark = read_text("a-7 [000] 1.000000: print: ip=f buf=B|7|x y=1\n");

	assert_int_equal(stack.event.kind, EVENT_STACK);
	assert_int_equal(stack.frame_count, 1);
	assert_string_equal(name_text(stack.frames[0].symbol), "schedule");
	assert_int_equal(chain.frame_count, 1);
	assert_int_equal(chain.frames[0].address, 0xffffffff81000010);
	assert_int_equal(mark.event.kind, EVENT_MARK);
	assert_string_equal(mark.message, "B|7|x y=1");
	assert_int_equal(mark.event.mark.type, MARKER_BEGIN);
	assert_string_equal(mark.message + mark.event.mark.name_offset, "x y=1");
	assert_int_equal(read_body("tracing_mark_write: E|7").mark.type, MARKER_END);
	assert_int_equal(read_body("tracing_mark_write: E").mark.type, MARKER_END);
	assert_int_equal(read_body("tracing_mark_write: Early").mark.type, MARKER_TEXT);
	assert_int_equal(read_body("tracing_mark_write: C|7|n|1").mark.type, MARKER_OTHER);
	assert_int_equal(read_body("tracing_mark_write: trace_event_clock_sync: t=1").mark.type,
			 MARKER_OTHER);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flags_give_the_context),
		cmocka_unit_test(system_calls),
		cmocka_unit_test(locks_and_interrupts),
		cmocka_unit_test(stacks_and_markers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
