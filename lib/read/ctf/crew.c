#include "lib/read/ctf/crew.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/error.h"

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU };

struct seat {
	pid_t child; /* 0 if it is free */
	size_t job;
	char *folder;
};

struct crew {
	const struct crew_work *work;
	struct seat seats[CREW_MAX];
	unsigned busy;
	sigset_t awaited;
	int interruption;
};

unsigned
crew_size(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
		return CREW_MAX;
	return (unsigned)MIN(CPU_COUNT(&allowed), CREW_MAX);
}

static int
remove_entry(const char *path, const struct stat *file G_GNUC_UNUSED, int type G_GNUC_UNUSED,
	     struct FTW *place G_GNUC_UNUSED)
{
	remove(path);
	return 0;
}

static void
vacate(struct crew *crew, struct seat *seat)
{
	nftw(seat->folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
	g_free(seat->folder);
	*seat = (struct seat){ 0 };
	crew->busy--;
}

/* The fatal signals stay blocked in it, so that only its parent acts on a Ctrl-C. */
static void
become_child(pid_t parent)
{
	const int nowhere = open("/dev/null", O_RDWR);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	prctl(PR_SET_DUMPABLE, 0); /* an abort leaves no core, and starts no crash reporter */
	signal(SIGXFSZ, SIG_IGN);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nowhere, fd);
}

static bool
start(struct crew *crew, size_t job, GError **err)
{
	const pid_t parent = getpid();
	unsigned number = 0;

	while (crew->seats[number].child)
		number++;

	struct seat *seat = &crew->seats[number];
	g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "evtranalyze-XXXXXX", NULL);

	if (!g_mkdtemp(folder))
		return fail(err, "temporary folder in %s: %s (TMPDIR names another folder)",
			    g_get_tmp_dir(), g_strerror(errno));
	*seat = (struct seat){ fork(), job, g_steal_pointer(&folder) };
	crew->busy++;
	if (seat->child == 0) {
		become_child(parent);
		_exit(crew->work->run(crew->work->self, job, number, seat->folder));
	}
	if (seat->child > 0)
		return true;
	error_set(err, ERROR_FAILED, "cannot start a process: %s", g_strerror(errno));
	vacate(crew, seat);
	return false;
}

static bool
await(struct crew *crew, GError **err)
{
	const int signal_number = sigwaitinfo(&crew->awaited, NULL);

	if (signal_number > 0 && signal_number != SIGCHLD) {
		crew->interruption = signal_number;
		return fail(err, "interrupted");
	}
	for (unsigned number = 0; number < CREW_MAX; number++) {
		const struct seat seat = crew->seats[number];
		int status;

		if (!seat.child || waitpid(seat.child, &status, WNOHANG) <= 0)
			continue;
		vacate(crew, &crew->seats[number]);
		if (!crew->work->ended(crew->work->self, seat.job, number,
				       WIFEXITED(status) ? WEXITSTATUS(status) : -1, err))
			return false;
	}
	return true;
}

static void
dismiss(struct crew *crew)
{
	for (struct seat *seat = crew->seats; seat < crew->seats + CREW_MAX; seat++) {
		if (!seat->child)
			continue;
		kill(seat->child, SIGKILL);
		(void)TEMP_FAILURE_RETRY(waitpid(seat->child, NULL, 0));
		vacate(crew, seat);
	}
}

static sigset_t
signals_to_await(void)
{
	sigset_t awaited;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
		struct sigaction action;

		if (sigaction(fatal_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&awaited, fatal_signals[i]);
	}
	return awaited;
}

bool
crew_run(const struct crew_work *work, size_t count, GError **err)
{
	struct crew crew = { .work = work, .awaited = signals_to_await() };
	const unsigned size = crew_size();
	struct sigaction on_child;
	sigset_t blocked;
	bool ok = true;

	/* If SIGCHLD was left ignored, children would end without a status. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &on_child);
	pthread_sigmask(SIG_BLOCK, &crew.awaited, &blocked);
	for (size_t next = 0; ok && (next < count || crew.busy);)
		ok = next < count && crew.busy < size ? start(&crew, next++, err)
						      : await(&crew, err);
	dismiss(&crew);
	if (crew.interruption)
		raise(crew.interruption);
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	sigaction(SIGCHLD, &on_child, NULL);
	return ok;
}
