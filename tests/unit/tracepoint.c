/* What tracepoints decode to, where no command shows it all. Records are big-endian. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "lib/read/linux/tracepoint.h"

#define FIELD(declaration, offset, size)                                                           \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define FORMAT(name, fields)                                                                       \
	"name: " name "\nID: 1\nformat:\n" FIELD("unsigned char common_flags", 2, 1)               \
		FIELD("int common_pid", 4, 4) fields "\nprint fmt: \"\"\n"
/* Id 1, in a hard interrupt, in thread 7. */
#define COMMON                                                                                     \
	"\0\1"                                                                                     \
	"\x08"                                                                                     \
	"\0"                                                                                       \
	"\0\0\0\7"
#define IRQ_ENTRY                                                                                  \
	FORMAT("irq_handler_entry", FIELD("int irq", 8, 4) FIELD("__data_loc char[] name", 12, 4))
#define DECODE(format, fields) decode(format, COMMON fields, sizeof(COMMON fields) - 1)

static struct event
decode(const char *format, const char *record, size_t size)
{
	struct trace_info info = { 0 };
	struct kernel kernel = { .big_endian = true, .long_size = 4 };
	struct tracepoint *tracepoint = tracepoint_new(&info, &kernel, "test", 1,
						       cursor_over(format, strlen(format), true));
	struct batch *batch = batch_new();
	struct event event = event_at(NULL, tracepoint->binding.kind, 0, 0);

	assert_true(tracepoint_fits(tracepoint, size));
	tracepoint_decode(tracepoint, (const uint8_t *)record, size, batch, &event);
	batch_free(batch);
	tracepoint_free(tracepoint);
	return event;
}

static void
interrupt(void **unused G_GNUC_UNUSED)
{
	const struct event event = DECODE(IRQ_ENTRY, "\0\0\0\x19"
						     "\0\5\0\x10"
						     "eth0\0");

	assert_int_equal(event.kind, EVENT_IRQ_ENTRY);
	assert_int_equal(event.flags, EVENT_IN_HARDIRQ);
	assert_int_equal(event.task, 7);
	assert_int_equal(event.number, 25);
	assert_string_equal(name_text(event.other_name), "eth0");
}

static void
name_outside_its_record(void **unused G_GNUC_UNUSED)
{
	const struct event event = DECODE(IRQ_ENTRY, "\0\0\0\x19"
						     "\0\6\0\x10"
						     "eth0\0");

	assert_int_equal(event.other_name, 0);
}

static void
system_calls(void **unused G_GNUC_UNUSED)
{
	const struct event entry =
		DECODE(FORMAT("sys_enter_futex",
			      FIELD("int __syscall_nr", 8, 4) FIELD("u32 * uaddr", 12, 4)),
		       "\0\0\0\xf0"
		       "\xb7\0\0\x10");
	const struct event done =
		DECODE(FORMAT("sys_exit", FIELD("long id", 8, 4) FIELD("long ret", 12, 4)),
		       "\0\0\0\xf0"
		       "\xff\xff\xff\xf5");

	assert_int_equal(entry.kind, EVENT_SYSCALL_ENTRY);
	assert_int_equal(entry.number, 240);
	assert_int_equal(entry.address, 0xb7000010);
	assert_string_equal(name_text(entry.other_name), "futex");
	assert_int_equal(done.kind, EVENT_SYSCALL_EXIT);
	assert_true(done.result == -11);
}

/* Some kernels give no pid. */
static void
rename_without_an_id(void **unused G_GNUC_UNUSED)
{
	const struct event event =
		DECODE(FORMAT("task_rename", FIELD("char newcomm[TASK_COMM_LEN]", 8, 4)), "work");

	assert_int_equal(event.kind, EVENT_NAME);
	assert_int_equal(event.other, 7);
	assert_string_equal(name_text(event.other_name), "work");
}

static void
missing_field(void **unused G_GNUC_UNUSED)
{
	assert_int_equal(
		DECODE(FORMAT("sched_switch", FIELD("int prev_pid", 8, 4)), "\0\0\0\7").kind,
		EVENT_OTHER);
}

static void
child_pid_is_a_process_beside_a_child_tid(void **unused G_GNUC_UNUSED)
{
	const char *const fields[] = { "child_pid", "child_tid" };
	const struct event_binding ftrace = event_bind("sched_process_fork", fields, 1);
	const struct event_binding lttng = event_bind("sched_process_fork", fields, 2);

	assert_int_equal(ftrace.fields[ROLE_OTHER], 0);
	assert_true(ftrace.fields[ROLE_NUMBER] == NO_FIELD);
	assert_int_equal(lttng.fields[ROLE_OTHER], 1);
	assert_int_equal(lttng.fields[ROLE_NUMBER], 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(interrupt),
		cmocka_unit_test(name_outside_its_record),
		cmocka_unit_test(system_calls),
		cmocka_unit_test(rename_without_an_id),
		cmocka_unit_test(missing_field),
		cmocka_unit_test(child_pid_is_a_process_beside_a_child_tid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
