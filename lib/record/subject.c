#include "lib/record/subject.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/error.h"

enum shell_status {
	CANNOT_RUN = 126,
	NOT_FOUND = 127,
	SIGNALLED = 128,
};

/* What the command must get back, since it would have had it without us. */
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
take_signals(struct subject *subject, struct inheritance *inheritance)
{
	static const int ending[] = { SIGHUP, SIGQUIT, SIGTERM };
	sigset_t taken, blocked;

	sigemptyset(&taken);
	sigaddset(&taken, SIGCHLD);
	sigaddset(&taken, SIGINT);
	for (size_t i = 0; i < G_N_ELEMENTS(ending); i++)
		if (!is_ignored(ending[i]))
			sigaddset(&taken, ending[i]);
	/* A write that fails should say so, and not end us while the command runs. */
	blocked = taken;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &inheritance->mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL },
		  &inheritance->child_action);
	subject->ignores_interrupt = is_ignored(SIGINT);
	subject->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	return subject->signals >= 0;
}

/* An exec closes the gate; otherwise errno goes back through it. */
G_NORETURN static void
become_command(char *const *command, int gate, const struct inheritance *inheritance)
{
	char go;

	if (read(gate, &go, 1) == 1) {
		sigaction(SIGCHLD, &inheritance->child_action, NULL);
		sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
		execvp(command[0], command);

		const int cause = errno;

		send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
		_exit(cause == ENOENT ? NOT_FOUND : CANNOT_RUN);
	}
	_exit(ERROR_FAILED);
}

static bool
fork_command(struct subject *subject, char *const *command, const struct inheritance *inheritance)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	subject->gate = ends[0];
	subject->pid = fork();
	if (subject->pid == 0) {
		close(ends[0]);
		become_command(command, ends[1], inheritance);
	}
	subject->program = subject->pid > 0 ? command[0] : NULL;
	close(ends[1]);
	return subject->pid > 0;
}

bool
subject_open(struct subject *subject, char *const *command, pid_t pid, GError **err)
{
	struct inheritance inheritance;

	*subject = (struct subject){ .pid = pid, .signals = -1, .exit_fd = -1, .gate = -1 };
	if (!take_signals(subject, &inheritance) ||
	    (command && !fork_command(subject, command, &inheritance)))
		return fail(err, "cannot start: %s", g_strerror(errno));
	if (command || !pid)
		return true;
	subject->exit_fd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (subject->exit_fd >= 0)
		return true;
	if (errno == EINVAL || errno == ENOENT)
		return fail(err, "%d is a thread; -p takes the id of its process", pid);
	return fail(err, "cannot record process %d: %s", pid, g_strerror(errno));
}

bool
subject_start(struct subject *subject, GError **err)
{
	int cause;

	if (!subject->program)
		return true;
	if (send(subject->gate, "", 1, MSG_NOSIGNAL) != 1)
		return fail(err, "%s was killed before it started", subject->program);
	if (read(subject->gate, &cause, sizeof(cause)) != sizeof(cause))
		return true;
	g_set_error(err, EVTR_ERROR, cause == ENOENT ? NOT_FOUND : CANNOT_RUN, "cannot run %s: %s",
		    subject->program, g_strerror(cause));
	return false;
}

void
subject_watch(const struct subject *subject, GArray *watched)
{
	const struct pollfd fds[] = { { subject->signals, POLLIN, 0 },
				      { subject->exit_fd, POLLIN, 0 } };

	g_array_append_vals(watched, fds, G_N_ELEMENTS(fds));
}

static void
reap(struct subject *subject)
{
	int status;

	if (!subject->program || waitpid(subject->pid, &status, WNOHANG) != subject->pid)
		return;
	subject->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
	subject->is_over = true;
}

static void
take_signal(struct subject *subject, const struct signalfd_siginfo *info)
{
	const int number = (int)info->ssi_signo;
	const bool ignored = number == SIGINT && subject->ignores_interrupt;
	/* A terminal's keys signal the whole job, so the command has had those already. */
	const bool typed = info->ssi_code == SI_KERNEL && number != SIGHUP;

	if (number == SIGCHLD)
		reap(subject);
	else if (!subject->program)
		subject->is_over = !(typed && ignored);
	else if (!typed)
		kill(subject->pid, ignored ? SIGTERM : number);
}

bool
subject_check(struct subject *subject)
{
	struct signalfd_siginfo info;

	while (!subject->is_over && read(subject->signals, &info, sizeof(info)) == sizeof(info))
		take_signal(subject, &info);
	if (subject->exit_fd >= 0 &&
	    poll(&(struct pollfd){ subject->exit_fd, POLLIN, 0 }, 1, 0) > 0)
		subject->is_over = true;
	return subject->is_over;
}

void
subject_close(struct subject *subject)
{
	if (subject->gate >= 0)
		close(subject->gate);
	while (subject->program && !subject_check(subject))
		poll(&(struct pollfd){ subject->signals, POLLIN, 0 }, 1, -1);
	if (subject->exit_fd >= 0)
		close(subject->exit_fd);
	if (subject->signals >= 0)
		close(subject->signals);
}
