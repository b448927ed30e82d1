/* Records a command, a process or the whole machine as an evtr trace. See evtranalyze-record(1). */
#pragma once

#include "lib/record/counter_list.h"
#include "lib/record/flight/flight.h"
#include "lib/record/target.h"

struct record_request {
	const char *path;
	bool whole_machine;
	bool switches_only; /* even if tracepoints could be had */
	bool syscalls, stacks;
	size_t ring_size; /* a power of two, or 0 for the default */
	struct counter_list counter_list;
	struct flight_request flight;

	bool has_table, has_heading;
	const char *table_path; /* NULL for standard error */
	ticks tick_period;	/* 0 for no ticks */
	unsigned tick_limit;	/* 0 for none */
};

struct record_result {
	uint64_t events, lost;
	bool lost_more;	 /* more were lost than could be counted */
	bool missed_cpu; /* a CPU went unrecorded for a while, because of hotplug */
	bool has_wakeups;
	bool lacks_kallsyms;	/* so stacks and timers have no kernel functions */
	const char *lacking;	/* what this kernel has no tracepoints for; or NULL */
	const char *no_markers; /* why markers are not recorded; or NULL */
};

/* Starts the target, and records until it ends, the ticks or captures run out, or it fails. */
bool record(const struct record_request *request, struct target *target,
	    struct record_result *result, GError **err);
