#include "lib/read/perf/session.h"

#include <inttypes.h>

#include "lib/base/error.h"

/* Further gaps are dropped. The model still sees where a CPU's chain of switches breaks. */
#define MAX_GAPS (4 * MAX_CPUS)

void
session_damage(struct perf_session *session, const struct data_file *file, uint64_t offset,
	       const char *cause)
{
	if (!session->damage_count++)
		session->damage =
			text_intern_printf("%soffset %" PRIu64 ": %s", file->prefix, offset, cause);
}

void
session_add_gap(struct perf_session *session, ticks time, uint16_t cpu)
{
	const struct gap gap = { time, cpu, true };

	if (session->gaps->len < MAX_GAPS)
		g_array_append_val(session->gaps, gap);
}

void
perf_session_free(struct perf_session *session)
{
	runs_clear(&session->runs);
	attrs_clear(&session->attrs);
	idmap_clear(&session->cgroup_paths, NULL);
	user_stacks_clear(&session->user_stacks);
	g_clear_pointer(&session->guessed_switch, tracepoint_free);
	tracing_data_free(session->tracing);
	g_ptr_array_unref(session->files);
	g_ptr_array_unref(session->kept);
	g_array_unref(session->gaps);
	g_free(session);
}

/* Returns the N of a part that is named data.N, or -1. */
static int64_t
part_number(const struct member_file *member)
{
	const char *digits = strchr(member_name(member), '.');
	guint64 number;

	return digits && (digits[1] != '0' || !digits[2]) &&
			       g_ascii_string_to_unsigned(digits + 1, 10, 0, UINT32_MAX, &number,
							  NULL)
		       ? (int64_t)number
		       : -1;
}

static int
compare_parts(const void *left, const void *right)
{
	const int64_t a = part_number(*(const struct member_file *const *)left),
		      b = part_number(*(const struct member_file *const *)right);

	return (a > b) - (a < b);
}

/* `perf record --threads` writes data.0, data.1 and so on, and leaves some of them empty. */
static bool
prescan_parts(struct perf_session *session, const struct members *parts, GError **err)
{
	g_autoptr(GPtrArray) numbered = g_ptr_array_new();
	int64_t expected = 0;

	for (size_t i = 0; i < parts->list->len; i++)
		if (part_number(members_at(parts, i)) >= 0)
			g_ptr_array_add(numbered, parts->list->pdata[i]);
	g_ptr_array_sort(numbered, compare_parts);
	for (size_t i = 0; i < numbered->len; i++) {
		const struct member_file *member = numbered->pdata[i];

		if (part_number(member) != expected && !session->damage_count++)
			session->damage =
				text_intern_printf("data.%" PRId64 " is missing", expected);
		expected = part_number(member) + 1;
		if (!member->size)
			continue;

		struct data_file *part = data_file_open(parts, member, err);

		if (!part)
			return false;
		g_ptr_array_add(session->files, part);
		if (!prescan_records(session, part, 0, part->size, err))
			return false;
	}
	return true;
}

/* Buffers are written one after another, so each CPU's records stop at a time of their own. */
static void
add_gaps_at_cut(struct perf_session *session)
{
	const struct record_stats *stats = &session->stats;

	for (uint16_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (stats->last[cpu] && stats->last[cpu] < stats->extent.end - 1)
			session_add_gap(session, stats->last[cpu], cpu);
		else if (!stats->last[cpu] && stats->opened[cpu])
			session_add_gap(session, stats->extent.end - 1, cpu);
	}
}

/* The file does not say whether a buffer wrapped, so each is taken to begin at its first event. */
static bool
add_gaps_at_start(struct perf_session *session)
{
	const size_t before = session->gaps->len;

	for (uint16_t cpu = 0; cpu <= MAX_CPUS; cpu++) {
		const ticks until = session->stats.overwritten_until[cpu];
		const struct gap gap = { until - 1, cpu < MAX_CPUS ? cpu : CPU_NONE, false };

		if (until)
			g_array_append_val(session->gaps, gap);
	}
	return session->gaps->len > before;
}

static bool
finish_open(struct perf_session *session, GError **err)
{
	const struct record_stats *stats = &session->stats;

	if (!session->attrs.list->len)
		return fail(err, "%s",
			    session->damage ? session->damage : "it describes no events");
	if (stats->off_cpu_totals && !range_length(stats->extent))
		return fail(err, "it holds only the totals of `perf record --off-cpu`, which have "
				 "no times; record with `perf sched record`");
	if (stats->untimed && !range_length(stats->extent))
		return fail(err, "its samples have no times; record with `perf record -T`");
	if (stats->untimed)
		session->info->notice =
			stats->untimed == stats->off_cpu_totals
				? "the totals of --off-cpu have no time, and are left out"
				: "samples that have no time are left out";
	if (session->cut && range_length(stats->extent))
		add_gaps_at_cut(session);

	const bool write_backward = add_gaps_at_start(session);

	g_array_sort(session->gaps, ticks_compare);
	session->info->hz = NS_PER_SECOND;
	trace_info_add_trait(session->info, session->simpleperf, "simpleperf");
	trace_info_add_trait(session->info, session->piped, "pipe mode");
	trace_info_add_trait(session->info, session->is_directory, "directory");
	trace_info_add_trait(session->info, session->compressed, "zstd");
	types_bind(session);
	/* simpleperf drops samples in a buffer of its own, and leaves no record where. */
	session->info->never_overwritten = !write_backward && !session->damage &&
					   !session->simpleperf &&
					   (session->switches == SWITCHES_WIDE_SAMPLES ||
					    session->switches == SWITCHES_WIDE_RECORDS);
	return runs_seal(&session->runs, err);
}

static bool
read_all(struct perf_session *session, struct input *input, GError **err)
{
	const struct members *parts = input_parts(input);
	struct data_file *file =
		parts ? data_file_open(parts, members_at(parts, 0), err) : data_file_new(input, "");
	uint64_t begin, end;

	if (!file)
		return false;
	g_ptr_array_add(session->files, file);
	if (!header_read(session, file, &begin, &end, err))
		return false;
	if (session->is_directory && !parts)
		return fail(err, "this is only the header that `perf record --threads` writes; "
				 "name the directory that holds it");
	runs_init(&session->runs, &session->attrs);
	return prescan_records(session, file, begin, end, err) &&
	       (!parts || prescan_parts(session, parts, err)) && finish_open(session, err);
}

struct perf_session *
perf_session_open(struct input *input, struct trace_info *info, GError **err)
{
	struct perf_session *session = g_new0(struct perf_session, 1);

	session->info = info;
	session->user_stacks = (struct user_stacks){ .symbolizer = info->symbolizer, .info = info };
	session->files = g_ptr_array_new_with_free_func(data_file_free);
	session->kept = g_ptr_array_new_with_free_func(g_free);
	session->tracing = tracing_data_new(info);
	session->gaps = g_array_new(FALSE, FALSE, sizeof(struct gap));
	if (read_all(session, input, err))
		return session;
	perf_session_free(session);
	return NULL;
}
