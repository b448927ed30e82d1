/* What `show` and the analyses can ask of an event whose payload is one of perf's records. */
#pragma once

#include "lib/read/perf/record.h"

/* For the samples of an attr that has its tracepoint. The payload is record->size bytes. */
struct event_ops payload_sample_ops(const struct attr *attr);

/* The payload of a SWITCH or SWITCH_CPU_WIDE record. */
struct switch_payload {
	int32_t tid;
	int32_t other_pid, other_tid; /* of the thread that comes, or that left */
	bool is_wide, is_out;
	bool has_preemption, preempted;
};

extern const struct event_ops payload_switch_ops;
