/* How many threads ran at once, and where one ran nearly alone. */
#pragma once

#include "lib/analysis/analysis.h"

#define SERIAL_STRETCHES 5

/* All of the window on one side of a stretch. */
struct surroundings {
	ticks known;	     /* the time for which the number of running threads is known */
	ticks idle;	     /* the part of that in which none ran */
	double mean_running; /* over the known time; 0 if there is none */
};

/*
 * A time that starts and ends with one thread running alone, as it does for at least four fifths
 * of it. None of it is unknown.
 */
struct serial_stretch {
	struct range range;
	const struct thread *thread;
	ticks alone;
	struct surroundings before, after;
};

struct serial_stretches {
	struct serial_stretch longest[SERIAL_STRETCHES]; /* the longest first */
	size_t count;
};

/* Returns the longest stretches of a finished run of parallelism_analysis. */
const struct serial_stretches *parallelism_serial_stretches(const struct analysis_run *run);
