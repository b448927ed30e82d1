/* Whatever event is stored as one of our own probes comes back the same. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/evtr/event_writer.h"
#include "lib/evtr/vocabulary.h"
#include "lib/query/trace.h"

#define EVENTS 20000
#define CPUS 600 /* more than a byte holds */

static bool
write_to_fd(void *fd, const void *bytes, size_t size, GError **err G_GNUC_UNUSED)
{
	return file_write(*(int *)fd, bytes, size);
}

static uint64_t
any_id(GRand *rand)
{
	const uint64_t ids[] = { TASK_NONE, 0, 7, UINT32_MAX, UINT64_C(0xffff800012345678) };

	return ids[g_rand_int(rand) % G_N_ELEMENTS(ids)];
}

static int32_t
any_number(GRand *rand)
{
	return g_rand_boolean(rand) ? -1 : g_rand_int_range(rand, 0, INT32_MAX);
}

static name_id
any_name(GRand *rand)
{
	const char *const names[] = { NULL, "cc1", "a b=%s", "\xff\n" };

	return name_for(names[g_rand_int(rand) % G_N_ELEMENTS(names)]);
}

static struct event
any_event(GRand *rand, ticks time)
{
	const enum event_kind kind =
		(enum event_kind)g_rand_int_range(rand, EVENT_SWITCH, EVENT_COUNTER + 1);
	const uint16_t cpu = (uint16_t)g_rand_int_range(rand, 0, CPUS);
	const struct verb *verb = &verbs[kind];
	struct event event = event_at(NULL, kind, time, cpu % 3 == 1 || !time ? CPU_NONE : cpu);

	event.flags = (uint8_t)(g_rand_int(rand) & ~(unsigned)EVENT_TIMELESS);
	event.task = any_id(rand);
	event.pid = any_number(rand);
	event.task_name = any_name(rand);
	event.other = verb->keys[MEMBER_OTHER] ? any_id(rand) : TASK_NONE;
	event.other_name = verb->keys[MEMBER_OTHER_NAME] ? any_name(rand) : 0;
	event.number = verb->keys[MEMBER_NUMBER] ? any_number(rand) : -1;
	if (kind == EVENT_TIMER_ENTRY && event.timer.id >= 0)
		event.timer.now = g_rand_int(rand);
	if (verb->has_prev_state)
		event.sw.prev_state = (uint8_t)g_rand_int_range(rand, PREV_UNKNOWN, PREV_DEAD + 1);
	if (verb->keys[MEMBER_TASK_PRIO])
		event.task_prio = priority_of_number(g_rand_int_range(rand, -2, 140));
	if (verb->keys[MEMBER_OTHER_PRIO])
		event.other_prio = priority_of_number(g_rand_int_range(rand, -2, 140));
	return event;
}

static void
start(void *found)
{
	g_array_set_size(found, 0);
}

static bool
take(void *found, struct batch *batch, const struct extent *extent G_GNUC_UNUSED,
     unsigned worker G_GNUC_UNUSED)
{
	g_array_append_vals(found, batch->events, (unsigned)batch->count);
	return true;
}

static void
events_come_back_the_same(void **state G_GNUC_UNUSED)
{
	const struct trace_info info = { .cpus = CPUS, .hz = 2400000000, .kernel = "6.1 x" };
	g_autofree struct event *written = g_new(struct event, EVENTS);
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct event));
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autofree char *path = NULL;
	int fd = g_file_open_tmp(NULL, &path, NULL);
	g_autoptr(EvtrEvents) events = evtr_events_new(&info, write_to_fd, &fd);

	for (size_t i = 0; i < EVENTS; i++) {
		written[i] = any_event(rand, i);
		evtr_events_write(events, &written[i]);
	}
	assert_true(evtr_events_flush(events, NULL));

	g_autoptr(Trace) trace = trace_open(path, 0, NULL);
	const struct scan scan = { { KINDS_ALL, 0 }, .self = found, .start = start, .take = take };

	close(fd);
	unlink(path);
	assert_true(trace && trace_scan(trace, &scan, NULL) && trace_check(trace, NULL));
	assert_int_equal(trace_info(trace)->hz, info.hz);
	assert_false(trace_info(trace)->ids_are_addresses);
	assert_null(trace_info(trace)->host);
	assert_string_equal(trace_info(trace)->kernel, info.kernel);
	assert_int_equal(found->len, 1 + EVENTS);
	for (size_t i = 0; i < EVENTS; i++) {
		const struct event *event = &g_array_index(found, struct event, 1 + i);

		assert_int_equal(event->time, i);
		assert_memory_equal(&event->cpu, &written[i].cpu,
				    sizeof(*event) - offsetof(struct event, cpu));
	}
}

static bool
discard(void *self G_GNUC_UNUSED, const void *bytes G_GNUC_UNUSED, size_t size G_GNUC_UNUSED,
	GError **err G_GNUC_UNUSED)
{
	return true;
}

static void
limits_are_refused(void **state G_GNUC_UNUSED)
{
	g_autoptr(EvtrWriter) writer = evtr_writer_new(1, 0, discard, NULL);

	for (unsigned i = 1; i <= EVTR_MAX_ID + 2; i++) {
		g_autofree char *name = g_strdup_printf("%u", i);

		evtr_write_string(writer, EVTR_PATHS, name);
		assert_int_equal(evtr_writer_flush(writer, NULL), i <= EVTR_MAX_ID);
	}
}

static bool
append(void *stream, const void *bytes, size_t size, GError **err G_GNUC_UNUSED)
{
	return g_string_append_len(stream, bytes, (gssize)size);
}

#define TASK " tid=%u pid=%d comm=%s"
#define OF_THREAD TASK " thread=%u name=%s"

/* The reader and the writer share their words, so a round trip would not notice a change. */
static void
words_are_those_of_the_manual(void **state G_GNUC_UNUSED)
{
	static const char *const formats[] = {
		"switch" TASK
		" next=%u next_comm=%s prio=%d next_prio=%d leave=untold flags=hardirq",
		"switch_out" TASK " prio=%d leave=voluntary flags=softirq",
		"switch_in" TASK " prio=%d flags=timeless",
		"waking" OF_THREAD " target_cpu=%d prio=%d flags=new",
		"wakeup" OF_THREAD " target_cpu=%d prio=%d flags=same_process",
		"fork" OF_THREAD " process=%d flags=hint",
		"exec" TASK " old_tid=%u name=%s flags=idle",
		"exit" OF_THREAD " flags=own",
		"free" OF_THREAD,
		"gone" OF_THREAD,
		"name" OF_THREAD " process=%d",
		"state" OF_THREAD " leave=block",
		"lost" TASK " count=%llu",
		"stated" TASK " time=%llu that=%s details=%d",
		"suspend" TASK,
		"resume" TASK,
		"cpu_offline" TASK " number=%d",
		"cpu_online" TASK " number=%d",
		"migrate" OF_THREAD " target_cpu=%d orig_cpu=%d",
		"vector_entry" TASK " name=%s",
		"vector_exit" TASK " name=%s",
		"timer_entry" TASK " address=%p name=%s",
		"timer_exit" TASK,
		"irq_entry" TASK " name=%s number=%d",
		"irq_exit" TASK " name=%s number=%d",
		"softirq_entry" TASK " name=%s number=%d",
		"softirq_exit" TASK " name=%s number=%d",
		"syscall_entry" TASK " argument=%p name=%s number=%d",
		"syscall_exit" TASK " result=%lld name=%s number=%d",
		"lock_begin" TASK " address=%p type=%d",
		"lock_end" TASK " address=%p type=%d",
		"counter" TASK " count=%llu name=%s",
		[EVENT_PRIORITY - EVENT_SWITCH] = "pi_setprio" OF_THREAD " old_prio=%d prio=%d",
		[EVENT_CGROUP - EVENT_SWITCH] = "cgroup" TASK " thread=%u path=%s",
		[EVENT_BLOCKED_REASON - EVENT_SWITCH] =
			"blocked_reason" TASK " thread=%u caller=%s io_wait=%d",
		[EVENT_TIMER_START - EVENT_SWITCH] =
			"timer_start" TASK " timer=%d softexpires=%llu slack=%u",
		[EVENT_AFFINITY - EVENT_SWITCH] = "affinity" TASK " thread=%u cpus=%s",
		[EVENT_CPU_MAX - EVENT_SWITCH] = "cpu_max" TASK " quota=%llu path=%s period=%d",
		[EVENT_CPU_FREQUENCY - EVENT_SWITCH] = "cpu_frequency" TASK " cpu_id=%llu state=%d",
		[EVENT_CPU_IDLE - EVENT_SWITCH] = "cpu_idle" TASK " cpu_id=%llu state=%d",
	};
	g_autoptr(GString) stream = g_string_new(NULL);
	g_autoptr(EvtrEvents) events = evtr_events_new(&(struct trace_info){ 0 }, append, stream);

	for (unsigned i = 0; i < G_N_ELEMENTS(formats); i++) {
		struct event event = event_at(NULL, EVENT_SWITCH + i, 1, 0);

		event.task = event.other = 1;
		event.pid = 1;
		event.task_name = event.other_name = name_for("name");
		event.number = 0;
		event.sw.prev_state = (uint8_t)(i % (PREV_DEAD + 1));
		if (event.kind == EVENT_TIMER_ENTRY)
			event.timer.id = -1; /* so that it has an address */
		event.flags = (uint8_t)(UINT64_C(1) << i);
		g_string_truncate(stream, 0);
		evtr_events_write(events, &event);
		assert_true(evtr_events_flush(events, NULL));
		if (formats[i] &&
		    !memmem(stream->str, stream->len, formats[i], strlen(formats[i]) + 1))
			fail_msg("no format \"%s\"", formats[i]);
	}
	assert_string_equal(prev_state_words[PREV_STOPPED], "stop");
	assert_string_equal(prev_state_words[PREV_DEAD], "dead");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_come_back_the_same),
		cmocka_unit_test(words_are_those_of_the_manual),
		cmocka_unit_test(limits_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
