/* What is recorded, and says when to stop: a command, a running process, or only a signal. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

struct subject {
	pid_t pid;		    /* 0 if there is none */
	const char *program;	    /* NULL unless it is a command of ours */
	int signals, exit_fd, gate; /* descriptors, or -1 */
	bool ignores_interrupt;	    /* as a shell's background job does */
	bool is_over;
	int status; /* of a command that is over, as a shell gives it */
};

/*
 * Forks, but holds the command back, unless `command` is NULL. From here on, the signals that
 * would end the program are only taken by subject_check().
 */
bool subject_open(struct subject *subject, char *const *command, pid_t pid, GError **err);
/* Lets the command go, and fails unless it has really started. */
bool subject_start(struct subject *subject, GError **err);
/* Appends each struct pollfd that wakes when there is something to check. */
void subject_watch(const struct subject *subject, GArray *watched);
/* Passes signals on, and tells whether it is over. */
bool subject_check(struct subject *subject);
/* Waits for a command to end; one that was held back never runs. */
void subject_close(struct subject *subject);
