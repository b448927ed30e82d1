/* Reads the fields, message and stack of an event whose payload is one of perf's records. */
#pragma once

#include "lib/read/perf/record.h"

/* Returns the ops for an attr's samples. Its tracepoint, if it has one, must already be bound. */
struct event_ops payload_sample_ops(const struct attr *attr);

/* The payload of a SWITCH or SWITCH_CPU_WIDE record. */
struct switch_payload {
	int32_t tid;
	int32_t other_pid, other_tid; /* of next when switching out, else of prev */
	bool is_wide, is_out;
	bool has_preemption, preempted;
};

/* These ops read a struct switch_payload. */
extern const struct event_ops payload_switch_ops;
