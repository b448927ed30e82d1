/*
 * A few child processes at a time, each with an empty folder under TMPDIR. While they work,
 * the signals that would end the program are held: one that comes stops the children, and is let
 * through once the folders are gone. No other thread may be running.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* With this many, all processes together stay within 100 MB. */
#define CREW_MAX 4

struct crew_work {
	void *self;
	/* In a child, whose exit status it gives. `seat` is below the crew's size. */
	int (*run)(void *self, size_t job, unsigned seat, const char *folder);
	/* In the parent. The status is -1 if a signal ended the child. False stops the work. */
	bool (*ended)(void *self, size_t job, unsigned seat, int status, GError **);
};

unsigned crew_size(void);
/* Does jobs 0 to count - 1. No child and no folder is left when it returns. */
bool crew_run(const struct crew_work *work, size_t count, GError **err);
