#include "lib/record/target.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"

enum shell_status {
	CANNOT_RUN = 126,
	NOT_FOUND = 127,
	SIGNALLED = 128,
};

/* The signal settings that the command would have inherited without us. */
struct inheritance {
	sigset_t mask;
	struct sigaction child_action;
};

static bool
is_ignored(int signal_number)
{
	struct sigaction action;

	return sigaction(signal_number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static bool
block_signals(struct target *target, bool takes_usr1, struct inheritance *inheritance)
{
	static const int ending[] = { SIGHUP, SIGQUIT, SIGTERM };
	sigset_t handled, blocked;

	sigemptyset(&handled);
	sigaddset(&handled, SIGCHLD);
	sigaddset(&handled, SIGINT);
	if (takes_usr1)
		sigaddset(&handled, SIGUSR1);
	for (size_t i = 0; i < G_N_ELEMENTS(ending); i++)
		if (!is_ignored(ending[i]))
			sigaddset(&handled, ending[i]);
	/* A write that fails should say so, and not end us while the command runs. */
	blocked = handled;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &inheritance->mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL },
		  &inheritance->child_action);
	target->ignores_interrupt = is_ignored(SIGINT);
	target->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
	return target->signals >= 0;
}

/* Waits on the socket, then execs. An exec closes the socket; a failure sends errno through it. */
G_NORETURN static void
become_command(char *const *command, int start_fd, const struct inheritance *inheritance)
{
	char go;

	if (read(start_fd, &go, 1) == 1) {
		sigaction(SIGCHLD, &inheritance->child_action, NULL);
		sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
		execvp(command[0], command);

		const int cause = errno;

		send(start_fd, &cause, sizeof(cause), MSG_NOSIGNAL);
		_exit(cause == ENOENT ? NOT_FOUND : CANNOT_RUN);
	}
	_exit(ERROR_FAILED);
}

static bool
fork_command(struct target *target, char *const *command, const struct inheritance *inheritance)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	target->start_fd = ends[0];
	target->pid = fork();
	if (target->pid == 0) {
		close(ends[0]);
		become_command(command, ends[1], inheritance);
	}
	target->program = target->pid > 0 ? command[0] : NULL;
	close(ends[1]);
	return target->pid > 0;
}

bool
target_open(struct target *target, char *const *command, pid_t pid, bool takes_usr1, GError **err)
{
	struct inheritance inheritance;

	*target = (struct target){ .pid = pid, .signals = -1, .exit_fd = -1, .start_fd = -1 };
	if (!block_signals(target, takes_usr1, &inheritance) ||
	    (command && !fork_command(target, command, &inheritance)))
		return fail(err, "cannot start: %s", g_strerror(errno));
	if (command || !pid)
		return true;
	target->exit_fd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (target->exit_fd >= 0)
		return true;
	if (errno == EINVAL || errno == ENOENT)
		return fail(err, "%d is a thread; -p takes the id of its process", pid);
	return fail(err, "cannot record process %d: %s", pid, g_strerror(errno));
}

bool
target_start(struct target *target, GError **err)
{
	int cause;

	if (!target->program)
		return true;
	if (send(target->start_fd, "", 1, MSG_NOSIGNAL) != 1)
		return fail(err, "%s was killed before it started", target->program);
	if (read(target->start_fd, &cause, sizeof(cause)) != sizeof(cause))
		return true;
	g_set_error(err, EVTR_ERROR, cause == ENOENT ? NOT_FOUND : CANNOT_RUN, "cannot run %s: %s",
		    target->program, g_strerror(cause));
	return false;
}

void
target_watch(const struct target *target, GArray *watched)
{
	const struct pollfd fds[] = { { target->signals, POLLIN, 0 },
				      { target->exit_fd, POLLIN, 0 } };

	g_array_append_vals(watched, fds, G_N_ELEMENTS(fds));
}

static void
reap(struct target *target)
{
	int status;

	if (!target->program || waitpid(target->pid, &status, WNOHANG) != target->pid)
		return;
	target->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
	target->is_over = true;
}

static void
handle_signal(struct target *target, const struct signalfd_siginfo *info)
{
	const int number = (int)info->ssi_signo;
	const bool ignored = number == SIGINT && target->ignores_interrupt;
	/* A terminal's keys signal the whole job, so the command has had those already. */
	const bool typed = info->ssi_code == SI_KERNEL && number != SIGHUP;

	if (number == SIGCHLD)
		reap(target);
	else if (number == SIGUSR1)
		target->asks_for_capture = true;
	else if (!target->program)
		target->is_over = !(typed && ignored);
	else if (!typed)
		kill(target->pid, ignored ? SIGTERM : number);
}

bool
target_check(struct target *target)
{
	struct signalfd_siginfo info;

	while (!target->is_over && read(target->signals, &info, sizeof(info)) == sizeof(info))
		handle_signal(target, &info);
	if (target->exit_fd >= 0 && poll(&(struct pollfd){ target->exit_fd, POLLIN, 0 }, 1, 0) > 0)
		target->is_over = true;
	return target->is_over;
}

void
target_close(struct target *target)
{
	file_close(&target->start_fd);
	while (target->program && !target_check(target))
		poll(&(struct pollfd){ target->signals, POLLIN, 0 }, 1, -1);
	file_close(&target->exit_fd);
	file_close(&target->signals);
}
