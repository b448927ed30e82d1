/* The target is what is recorded, and decides when to stop: a command, a process, or a signal. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

struct target {
	pid_t pid;			/* 0 if there is none */
	const char *program;		/* NULL unless it is a command of ours */
	int signals, exit_fd, start_fd; /* descriptors, or -1 */
	bool ignores_interrupt;		/* as a shell's background job does */
	bool asks_for_capture;		/* SIGUSR1 has come; whoever sees this clears it */
	bool is_over;
	int status; /* of a command that is over, as a shell gives it */
};

/*
 * Forks `command`, unless it is NULL, but holds it back before its exec. From here on, signals that
 * would end the program are handled only by target_check(). SIGUSR1 is too, if it `takes_usr1`.
 */
bool target_open(struct target *target, char *const *command, pid_t pid, bool takes_usr1,
		 GError **err);
/* Lets the command go, and fails unless it has really started. */
bool target_start(struct target *target, GError **err);
/* Appends each struct pollfd that wakes when there is something to check. */
void target_watch(const struct target *target, GArray *watched);
/* Passes signals on, and tells whether the target has ended. */
bool target_check(struct target *target);
/* Waits for a command to end; one that was held back never runs. */
void target_close(struct target *target);
