#include "lib/analysis/waits/reason.h"

#include "lib/analysis/aggregate/cgroup_name.h"

#define KIND_BITS 3

struct reason
reason_of_throttling(const struct thread *thread, priority prio, ticks time)
{
	const name_id cgroup = thread_cgroup_at(thread, time);
	/* The root has no quota, so the thread must have left it unrecorded. */
	const bool is_named = cgroup && strcmp(name_text(cgroup), "/") != 0;

	return (struct reason){ REASON_THROTTLED, prio == PRIORITY_DEADLINE ? LIMIT_DEADLINE
						  : prio < PRIORITY_FAIR    ? LIMIT_REAL_TIME
						  : is_named ? (uint64_t)LIMIT_CGROUP + cgroup
						  : prio == PRIORITY_UNKNOWN ? LIMIT_UNKNOWN
									     : LIMIT_QUOTA };
}

const char *
reason_name(enum reason_kind kind)
{
	static const char *const names[REASON_KINDS] = {
		"throttled",	  "interrupt", "idle",	  "higher priority",
		"lower priority", "shared",    "unknown",
	};

	return names[kind];
}

const struct thread *
reason_thread(const struct query *query, struct reason reason)
{
	return reason.kind >= REASON_HIGHER && reason.by ? sched_thread(query->sched, reason.by - 1)
							 : NULL;
}

const char *
reason_by_text(const struct query *query, struct reason reason)
{
	static const char *const limits[] = { [LIMIT_QUOTA] = "CPU quota",
					      [LIMIT_REAL_TIME] = "real-time limit",
					      [LIMIT_DEADLINE] = "deadline budget" };

	if (!reason.by)
		return NULL;
	if (reason.kind == REASON_THROTTLED)
		return reason.by < LIMIT_CGROUP ? limits[reason.by]
						: name_text((name_id)(reason.by - LIMIT_CGROUP));
	if (reason.kind == REASON_IDLE)
		return text_intern_printf("idle state %u", (unsigned)reason.by - 1);
	if (reason.kind != REASON_INTERRUPT)
		return query_thread_name(query, reason_thread(query, reason));

	g_autofree char *text = interrupt_text(interrupt_of_value(reason.by));

	return text_intern(text);
}

void
append_thread(GString *out, const struct query *query, const struct thread *thread)
{
	char id[ID_TEXT_SIZE];
	const char *name = query_thread_name(query, thread);

	g_string_append(out, name);
	if (strcmp(name, query_id_text(query, thread->id, id)) != 0)
		g_string_append_printf(out, " (%s)", id);
}

static void
append_throttling(GString *out, uint64_t limit, const char *by)
{
	static const char *const limits[] = {
		[LIMIT_UNKNOWN] = "",
		[LIMIT_QUOTA] = " by a cgroup's CPU quota",
		[LIMIT_REAL_TIME] = " by the real-time limit",
		[LIMIT_DEADLINE] = " by its deadline budget",
	};

	g_autofree char *cgroup = limit < LIMIT_CGROUP ? NULL : cgroup_short_name(by);

	if (cgroup)
		g_string_append_printf(out, "throttled in cgroup %s", cgroup);
	else
		g_string_append_printf(out, "throttled%s", limits[limit]);
}

void
append_reason(GString *out, const struct query *query, struct reason reason)
{
	const struct thread *thread = reason_thread(query, reason);
	const char *by = reason_by_text(query, reason);

	if (thread) {
		g_string_append(out, reason.kind == REASON_SHARED   ? "sharing the CPU with "
				     : reason.kind == REASON_HIGHER ? "behind higher-priority "
				     : reason.kind == REASON_LOWER  ? "behind lower-priority "
								    : "behind ");
		append_thread(out, query, thread);
	} else if (reason.kind == REASON_THROTTLED) {
		append_throttling(out, reason.by, by);
	} else if (reason.kind == REASON_INTERRUPT) {
		g_string_append_printf(out, "behind %s", by ? by : "an interrupt");
	} else if (reason.kind == REASON_IDLE && !by && !(query->caps->kinds & KINDS_INTERRUPT)) {
		g_string_append(out, "on a CPU that was idle or in an untraced interrupt");
	} else if (reason.kind == REASON_IDLE) {
		g_string_append_printf(out, "on a CPU that was slow to leave %s", by ? by : "idle");
	} else {
		g_string_append(out, "for a reason that was not recorded");
	}
}

uint32_t
reason_key(struct keys *keys, struct reason reason)
{
	const uint64_t by =
		reason.kind <= REASON_INTERRUPT ? key_of_value(keys, reason.by) : reason.by;

	return (uint32_t)by << KIND_BITS | reason.kind;
}

struct reason
reason_of_key(const struct keys *keys, uint32_t key)
{
	const enum reason_kind kind = key % (1U << KIND_BITS);

	key >>= KIND_BITS;
	return (struct reason){ kind, kind <= REASON_INTERRUPT ? value_of_key(keys, key) : key };
}

void
table_put_reason(struct table *table, const struct query *query, struct reason reason)
{
	table_put_name(table, reason_name(reason.kind));
	table_put_name(table, reason_by_text(query, reason));
}
