#include "tests/support/perf_records.h"

#include "tests/support/bytes.h"

#define FIRST_FOREIGN_TID 100
#define MICROSECOND UINT64_C(1000)

enum {
	IP = 0x1,
	TID = 0x2,
	TIME = 0x4,
	READ = 0x10,
	CALLCHAIN = 0x20,
	ID = 0x40,
	CPU = 0x80,
	PERIOD = 0x100,
	RAW = 0x400,
	REGS_USER = 0x1000,
	STACK_USER = 0x2000,
	IDENTIFIER = 0x10000,
	CGROUP = 0x200000
};

enum {
	LOST = 2,
	COMM = 3,
	EXIT = 4,
	FORK = 7,
	SAMPLE = 9,
	MMAP2 = 10,
	LOST_SAMPLES = 13,
	SWITCH = 14,
	SWITCH_CPU_WIDE = 15,
	CGROUP_PATH = 19,
	CALLCHAIN_DEFERRED = 22
};

enum {
	SOFTWARE = 1,
	TRACEPOINT = 2,
	PAGE_FAULTS = 2,
	DUMMY = 9,
	FORMAT_TIMES_ID_GROUP_LOST = 0x1f,
	MISC_EXEC = 0x2000,
	MISC_OUT = 0x2000,
	MISC_PREEMPT = 0x4000
};

/* A stamp says when, where and in which thread a record was written. */
struct stamp {
	uint64_t ns, tid;
	int64_t pid;
	unsigned cpu;
};

static struct perf_attr *
attr_at(const struct perf_writer *writer, size_t index)
{
	return &g_array_index(writer->attrs, struct perf_attr, index);
}

uint64_t
perf_id(size_t attr, unsigned cpu)
{
	return (attr + 1) * 10000 + cpu;
}

static void
add_attr(struct perf_writer *writer, struct perf_attr attr)
{
	const bool lacks_cpu = tool_has("no-cpu") && !writer->attrs->len;

	attr.sample_type |= IP | TID | TIME | (tool_has("id") ? ID : IDENTIFIER);
	attr.sample_type |= lacks_cpu ? 0 : CPU;
	g_array_append_val(writer->attrs, attr);
}

static void
open_tracepoint(struct perf_writer *writer, const struct step *step, uint64_t config)
{
	const bool reads = tool_has("counters") && step_is(step, "switch");

	for (size_t i = 0; i < writer->attrs->len; i++)
		if (attr_at(writer, i)->type == TRACEPOINT && attr_at(writer, i)->config == config)
			return;
	for (int copies = tool_has("twice") ? 2 : 1; copies; copies--)
		add_attr(writer, (struct perf_attr){
					 TRACEPOINT, config,
					 PERIOD | (tool_has("no-raw") ? 0U : RAW) |
						 (tool_has("callchain") ? CALLCHAIN : 0U) |
						 (tool_has("cgroups") ? CGROUP : 0U) |
						 (tool_has("dwarf") ? REGS_USER | STACK_USER : 0U) |
						 (reads ? READ : 0U),
					 reads ? FORMAT_TIMES_ID_GROUP_LOST : 0,
					 g_strconcat("sched:sched_", step->event, NULL) });
}

/* Returns the raw record of a step that is a sample, or else NULL. */
static GString *
raw_of(const struct perf_writer *writer, const struct step *step)
{
	g_autoptr(GString) raw = g_string_new(NULL);

	if (tool_has("no-samples") || (tool_has("callchain") && step_is(step, "stack")) ||
	    !kernel_put_record(&writer->kernel, raw, step))
		return NULL;
	return g_steal_pointer(&raw);
}

void
perf_writer_init(struct perf_writer *writer)
{
	const struct scenario *scenario = scenario_read();

	*writer = (struct perf_writer){
		.kernel = test_kernel_for(scenario),
		.attrs = g_array_new(FALSE, FALSE, sizeof(struct perf_attr)),
		.queues = g_new(GPtrArray *, scenario->cpus),
		.epilogue = g_string_new(NULL),
		.lost = g_new0(uint64_t, scenario->cpus),
		.faults = g_new0(uint64_t, scenario->cpus),
	};
	for (unsigned cpu = 0; cpu < scenario->cpus; cpu++)
		writer->queues[cpu] = g_ptr_array_new();
	add_attr(writer, (struct perf_attr){ SOFTWARE, DUMMY, 0, 0, g_strdup("dummy") });
	if (tool_has("counters"))
		add_attr(writer,
			 (struct perf_attr){ SOFTWARE, PAGE_FAULTS, READ,
					     FORMAT_TIMES_ID_GROUP_LOST, g_strdup("page-faults") });
	for (size_t i = 0; i < scenario->count; i++) {
		g_autoptr(GString) raw = raw_of(writer, &scenario->steps[i]);

		if (raw)
			open_tracepoint(writer, &scenario->steps[i], number_at(raw->str, 2));
	}
}

void
perf_put_record(GString *out, uint32_t type, unsigned misc, const GString *body)
{
	const size_t padding = -body->len % 8;

	put(out, type, 4);
	put(out, misc, 2);
	put(out, 8 + body->len + padding, 2);
	put_all(out, body);
	put(out, 0, padding);
}

static void
put_thread(GString *out, int64_t pid, uint64_t tid)
{
	put(out, (uint64_t)pid, 4);
	put(out, tid && tool_has("namespace") ? tid + 1000 : tid, 4);
}

static void
put_cpu(GString *out, unsigned cpu)
{
	put(out, cpu, 4);
	put(out, 0, 4);
}

/* Ends any record but a sample. What perf makes up has no time, and no id either. */
static void
put_sample_id(const struct perf_writer *writer, GString *body, struct stamp stamp)
{
	const uint64_t type = attr_at(writer, 0)->sample_type;
	const uint64_t id = stamp.ns ? perf_id(0, stamp.cpu) : 0;

	align(body, 8);
	put_thread(body, stamp.pid, stamp.tid);
	put(body, stamp.ns, 8);
	if (type & ID)
		put(body, id, 8);
	if (type & CPU)
		put_cpu(body, stamp.cpu);
	if (type & IDENTIFIER)
		put(body, id, 8);
}

static void
queue_as_is(struct perf_writer *writer, unsigned cpu, uint32_t type, unsigned misc,
	    const GString *body)
{
	GString *record = g_string_new(NULL);

	perf_put_record(record, type, misc, body);
	g_ptr_array_add(writer->queues[cpu], record);
}

static void
queue_loss(struct perf_writer *writer, struct stamp stamp)
{
	g_autoptr(GString) body = g_string_new(NULL);

	stamp.ns += tool_has("late-loss") ? MICROSECOND : 0;
	put(body, perf_id(0, stamp.cpu), 8);
	put(body, writer->lost[stamp.cpu], 8);
	put_sample_id(writer, body, stamp);
	queue_as_is(writer, stamp.cpu, LOST, 0, body);
	writer->lost[stamp.cpu] = 0;
}

static bool
is_recorded(uint64_t tid)
{
	return !(tool_has("own") || tool_has("own-records")) || (tid && tid < FIRST_FOREIGN_TID);
}

static void
queue(struct perf_writer *writer, struct stamp stamp, uint32_t type, unsigned misc, GString *body)
{
	if (!is_recorded(stamp.tid))
		return;
	if (writer->lost[stamp.cpu])
		queue_loss(writer, stamp);
	if (type != SAMPLE)
		put_sample_id(writer, body, stamp);
	queue_as_is(writer, stamp.cpu, type, misc, body);
}

static void
put_comm(GString *body, int64_t pid, uint64_t tid, const char *name)
{
	put_thread(body, pid, tid);
	g_string_append_printf(body, "%.15s%c", name, '\0');
}

void
perf_put_names(const struct perf_writer *writer, GString *out)
{
	const struct scenario *scenario = writer->kernel.scenario;
	g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);

	for (size_t i = scenario->count; i-- > 0;) {
		const struct step *step = &scenario->steps[i];

		if (!step->task || !is_recorded(step->task) ||
		    !g_hash_table_add(listed, GSIZE_TO_POINTER(step->task)))
			continue;

		g_autoptr(GString) body = g_string_new(NULL);

		put_comm(body, step_number(step, "process", -1), step->task,
			 step_name(step, step->task));
		put_sample_id(writer, body, (struct stamp){ 0 });
		perf_put_record(out, COMM, 0, body);
	}
}

static void
put_group(const struct perf_writer *writer, GString *body, size_t leader, struct stamp stamp)
{
	const uint64_t words[] = {
		2,
		stamp.ns,
		stamp.ns, /* how many, and for how long enabled and running */
		stamp.ns,
		perf_id(leader, stamp.cpu),
		0,
		writer->faults[stamp.cpu],
		perf_id(1, stamp.cpu),
		0,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		put(body, words[i], 8);
}

/* Appends the number of a step's user frames plus `more`, then `before`, and then the frames. */
static void
put_user_frames(GString *body, const struct step *step, size_t more, const GString *before)
{
	g_auto(GStrv) addresses = g_strsplit(step_text(step, "user", "0x401000"), ",", -1);

	put(body, g_strv_length(addresses) + more, 8);
	if (before)
		put_all(body, before);
	put(body, (uint64_t)-512, 8);
	for (char **address = addresses; *address; address++)
		put(body, g_ascii_strtoull(*address, NULL, 0), 8);
}

static uint64_t
cookie_of(const struct perf_writer *writer, size_t index)
{
	return (uint64_t)(2 * index + 1) << 32 | writer->kernel.scenario->steps[index].cpu;
}

/* The kernel's frames are those of the `stack` that follows. */
static void
put_callchain(const struct perf_writer *writer, GString *body, size_t index)
{
	const struct scenario *scenario = writer->kernel.scenario;
	const size_t width = writer->kernel.long_size, first = 8 + width;
	g_autoptr(GString) stack = g_string_new(NULL);

	if (index + 1 < scenario->count && step_is(&scenario->steps[index + 1], "stack"))
		kernel_put_record(&writer->kernel, stack, &scenario->steps[index + 1]);

	const size_t frames = stack->len > first ? (stack->len - first) / width : 0;
	g_autoptr(GString) kernel = g_string_new(NULL);

	put(kernel, (uint64_t)-128, 8);
	for (size_t i = 0; i < frames; i++)
		put(kernel, number_at(stack->str + first + i * width, width), 8);
	if (!tool_has("deferred")) {
		put_user_frames(body, &scenario->steps[index], frames + 2, kernel);
		return;
	}
	put(body, frames + 3, 8);
	put_all(body, kernel);
	put(body, (uint64_t)-640, 8);
	put(body, cookie_of(writer, index), 8);
}

/* A kernel thread has no user registers or stack. Here, that is each thread with an even tid. */
static void
put_user_state(GString *body, uint64_t tid)
{
	enum {
		ABI_64 = 2,
		STACK_BYTES = 16
	};

	put(body, tid % 2 ? ABI_64 : 0, 8);
	for (uint64_t mask = PERF_USER_REGISTERS; tid % 2 && mask; mask &= mask - 1)
		put(body, mask, 8);
	put(body, tid % 2 ? STACK_BYTES : 0, 8);
	if (tid % 2) {
		fill_to(body, body->len + STACK_BYTES);
		put(body, STACK_BYTES, 8);
	}
}

/* Gives the path just before each sample that has its id. */
static void
put_cgroup(struct perf_writer *writer, GString *body, const struct step *step, struct stamp stamp)
{
	const char *path = step_text(step, "cgroup", "/");
	g_autoptr(GString) record = g_string_new(NULL);

	put(body, g_quark_from_string(path), 8);
	put(record, g_quark_from_string(path), 8);
	put_string(record, path);
	queue(writer, stamp, CGROUP_PATH, 0, record);
}

static void
queue_sample(struct perf_writer *writer, size_t index, struct stamp stamp, size_t attr,
	     const GString *raw)
{
	const uint64_t type = attr_at(writer, attr)->sample_type;
	g_autoptr(GString) body = g_string_new(NULL);

	if (type & IDENTIFIER)
		put(body, perf_id(attr, stamp.cpu), 8);
	put(body, 0xc0de, 8);
	put_thread(body, stamp.pid, stamp.tid);
	put(body, stamp.ns, 8);
	if (type & ID)
		put(body, perf_id(attr, stamp.cpu), 8);
	put_cpu(body, stamp.cpu);
	put(body, 1, 8);
	if (type & READ)
		put_group(writer, body, attr, stamp);
	if (type & CALLCHAIN)
		put_callchain(writer, body, index);
	if (type & RAW) {
		put(body, raw->len | 4, 4); /* with its size, it fills whole words */
		put_all(body, raw);
		align(body, 8);
	}
	if (type & REGS_USER)
		put_user_state(body, stamp.tid);
	if (type & CGROUP)
		put_cgroup(writer, body, &writer->kernel.scenario->steps[index], stamp);
	queue(writer, stamp, SAMPLE, 0, body);
	if (!tool_has("deferred"))
		return;
	put(g_string_truncate(body, 0), cookie_of(writer, index), 8);
	put_user_frames(body, &writer->kernel.scenario->steps[index], 1, NULL);
	queue(writer, stamp, CALLCHAIN_DEFERRED, 0, body);
}

static void
queue_switch_records(struct perf_writer *writer, const struct step *step, struct stamp stamp)
{
	const bool wide = tool_has("wide-records");
	const bool preempted = step_text(step, "state", "S")[0] == 'R' && !tool_has("unmarked");
	const uint64_t tids[] = { stamp.tid, (uint64_t)step_number(step, "next", 0) };
	const unsigned out = MISC_OUT | (preempted ? MISC_PREEMPT : 0U);

	for (size_t half = 0; half < 2; half++) {
		g_autoptr(GString) body = g_string_new(NULL);

		stamp.ns += MICROSECOND;
		stamp.tid = tids[half];
		stamp.pid = half ? -1 : stamp.pid;
		if (wide)
			put_thread(body, -1, tids[!half]);
		queue(writer, stamp, wide ? SWITCH_CPU_WIDE : SWITCH, half ? 0 : out, body);
	}
}

static void
queue_task_record(struct perf_writer *writer, const struct step *step, struct stamp stamp)
{
	g_autoptr(GString) body = g_string_new(NULL);

	put(body, (uint64_t)step_number(step, "child_process", stamp.pid), 4);
	put(body, (uint64_t)stamp.pid, 4);
	put(body, (uint64_t)step_number(step, "child", (int64_t)stamp.tid), 4);
	put(body, stamp.tid, 4);
	put(body, stamp.ns, 8);
	queue(writer, stamp, step_is(step, "born") ? FORK : EXIT, 0, body);
}

static void
queue_mmap(struct perf_writer *writer, const struct step *step, struct stamp stamp)
{
	enum {
		HAS_BUILD_ID = 1 << 14,
		READ_AND_EXECUTE = 5,
		PRIVATE = 2
	};
	g_autoptr(GString) body = g_string_new(NULL);
	const char *id = step_text(step, "id", "");
	const size_t size = strlen(id) / 2;

	put_thread(body, stamp.pid, stamp.tid);
	put(body, (uint64_t)step_number(step, "start", 0), 8);
	put(body, (uint64_t)step_number(step, "size", 4096), 8);
	put(body, (uint64_t)step_number(step, "offset", 0), 8);
	put(body, size, 1);
	put(body, 0, 3);
	for (size_t i = 0; i < 20; i++)
		put(body,
		    i < size ? (uint64_t)(g_ascii_xdigit_value(id[2 * i]) * 16 +
					  g_ascii_xdigit_value(id[2 * i + 1]))
			     : 0,
		    1);
	put(body, READ_AND_EXECUTE, 4);
	put(body, PRIVATE, 4);
	g_string_append_printf(body, "%s%c", step_text(step, "path", "//anon"), '\0');
	queue(writer, stamp, MMAP2, size ? HAS_BUILD_ID : 0, body);
}

static void
queue_other(struct perf_writer *writer, const struct step *step, struct stamp stamp)
{
	g_autoptr(GString) body = g_string_new(NULL);

	if (step_is(step, "lost")) {
		writer->lost[step->cpu] += (uint64_t)step_number(step, "count", 1);
	} else if (step_is(step, "lost_in_all")) {
		put(body, (uint64_t)step_number(step, "count", 1), 8);
		put_sample_id(writer, body, (struct stamp){ 0 });
		perf_put_record(writer->epilogue, LOST_SAMPLES, 0, body);
	} else if (step_is(step, "mmap")) {
		queue_mmap(writer, step, stamp);
	} else if (step_is(step, "comm")) {
		put_comm(body, stamp.pid, stamp.tid, step_text(step, "name", ""));
		queue(writer, stamp, COMM, step_number(step, "exec", 0) ? MISC_EXEC : 0, body);
	} else if (step_is(step, "born") || step_is(step, "died")) {
		queue_task_record(writer, step, stamp);
	}
}

void
perf_queue_step(struct perf_writer *writer, size_t index)
{
	const struct step *step = &writer->kernel.scenario->steps[index];
	const struct stamp stamp = { step->ns, step->task, step_number(step, "process", -1),
				     step->cpu };
	g_autoptr(GString) raw = raw_of(writer, step);

	writer->faults[step->cpu] += (uint64_t)step_number(step, "faults", 0);
	for (size_t i = 0; raw && i < writer->attrs->len; i++)
		if (attr_at(writer, i)->type == TRACEPOINT &&
		    attr_at(writer, i)->config == number_at(raw->str, 2))
			queue_sample(writer, index, stamp, i, raw);
	if (step_is(step, "switch") && (tool_has("wide-records") || tool_has("own-records")))
		queue_switch_records(writer, step, stamp);
	else if (!raw)
		queue_other(writer, step, stamp);
}
