/*
 * perf writes the tracepoints' formats last, so a file that was cut short or never finished has
 * none. sched_switch can still be recognised by its layout, which has not changed since Linux 3.1:
 *
 *	common[8] prev_comm[16] prev_pid prev_prio prev_state next_comm[16] next_pid next_prio
 *
 * Every sample of an event must have it, with prev_pid the same as common_pid. The wake-ups cannot
 * be distinguished in this way, and stay undecoded.
 */
#include "lib/read/perf/session.h"

/* With perf's padding. */
#define RAW_SIZE_32_BIT 60
#define RAW_SIZE_64_BIT 68

static unsigned
long_size_of(size_t raw_size)
{
	return raw_size == RAW_SIZE_32_BIT ? 4 : 8;
}

/* Parses a comm, a pid and a prio. Returns the pid, or -1 if the bytes cannot be those. */
static int32_t
parse_thread(struct cursor *c)
{
	const uint8_t *name = cursor_take(c, COMM_SIZE);
	const int32_t id = (int32_t)cursor_u32(c), prio = (int32_t)cursor_u32(c);

	return name && memchr(name, 0, COMM_SIZE) && priority_of_number(prio) != PRIORITY_UNKNOWN
		       ? id
		       : -1;
}

void
guess_count_sample(struct sample_stats *stats, struct cursor raw)
{
	if (raw.length != RAW_SIZE_32_BIT && raw.length != RAW_SIZE_64_BIT)
		return;
	cursor_u32(&raw); /* its type and flags */

	const int32_t common_pid = (int32_t)cursor_u32(&raw), previous = parse_thread(&raw);
	const uint64_t state = cursor_unsigned(&raw, long_size_of(raw.length));
	const int32_t next = parse_thread(&raw);

	if (previous >= 0 && previous == common_pid && next >= 0 && next != previous) {
		stats->switch_shaped++;
		stats->switch_size = (uint32_t)raw.length;
		stats->state_clues |= state_clue(state);
	}
}

static char *
format_text(unsigned long_size)
{
	return g_strdup_printf("name: sched_switch\nID: 0\nformat:\n"
			       "field:unsigned char common_flags; offset:2; size:1; signed:0;\n"
			       "field:int common_pid; offset:4; size:4; signed:1;\n"
			       "field:char prev_comm[16]; offset:8; size:16; signed:1;\n"
			       "field:pid_t prev_pid; offset:24; size:4; signed:1;\n"
			       "field:int prev_prio; offset:28; size:4; signed:1;\n"
			       "field:long prev_state; offset:32; size:%u; signed:1;\n"
			       "field:char next_comm[16]; offset:%u; size:16; signed:1;\n"
			       "field:pid_t next_pid; offset:%u; size:4; signed:1;\n"
			       "field:int next_prio; offset:%u; size:4; signed:1;\n"
			       "\nprint fmt: \"\"\n",
			       long_size, 32 + long_size, 48 + long_size, 52 + long_size);
}

const struct tracepoint *
guess_sched_switch(struct perf_session *session, const struct attr *attr)
{
	const struct sample_stats *stats = &attr->stats;
	struct kernel *kernel = &session->tracing->kernel;

	if (session->guessed_switch || !stats->all || stats->switch_shaped != stats->all)
		return NULL;
	kernel->long_size = long_size_of(stats->switch_size);

	g_autofree char *text = format_text(kernel->long_size);

	session->guessed_switch = tracepoint_new(session->info, kernel, "sched", 0,
						 cursor_over(text, strlen(text), false));
	if (session->guessed_switch->states)
		state_layout_init(session->guessed_switch->states,
				  (struct state_evidence){ .kernel = session->info->kernel,
							   .seen = stats->state_clues });
	return session->guessed_switch;
}
