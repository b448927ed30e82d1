/* record --flight: its options, and what it says of each capture. */
#pragma once

#include "cmd/cli.h"
#include "lib/record/flight/flight.h"

/* clang-format off */
#define FLIGHT_OPTIONS(at) \
	{ "flight", 0, "TIME", "keep only this much, in memory; write it on a trigger or SIGUSR1", \
	  set_flight, (at) + offsetof(struct flight_request, length) }, \
	{ "trigger", 0, "'KIND>TIME'", "wait, off, blocked or span over a duration, as in 'wait>20ms'", \
	  add_trigger, (at) + offsetof(struct flight_request, triggers) }, \
	{ "thread", 0, "ID|GLOB,...", "only these threads fire a trigger", \
	  add_trigger_thread, (at) + offsetof(struct flight_request, triggers) }, \
	{ "captures", 0, "N", "go on until N captures are written, to numbered files", \
	  set_positive, (at) + offsetof(struct flight_request, captures) }
/* clang-format on */

/* Takes --flight. */
bool set_flight(void *length, const struct option_spec *spec, const char *value, GError **err);
/* Takes --trigger. */
bool add_trigger(void *triggers, const struct option_spec *spec, const char *value, GError **err);
/* Takes --thread. */
bool add_trigger_thread(void *triggers, const struct option_spec *spec, const char *value,
			GError **err);

/* Checks the options against one another, and has each capture reported unless `quiet`. */
bool flight_options_settle(struct flight_request *request, bool whole_machine, bool quiet,
			   GError **err);
