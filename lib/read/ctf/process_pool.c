#include "lib/read/ctf/process_pool.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/system.h"

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU };

struct slot {
	pid_t child; /* 0 if the slot is free */
	size_t job;
	char *folder;
};

struct process_pool {
	const struct process_pool_work *work;
	struct slot slots[PROCESS_POOL_MAX];
	unsigned busy;
	sigset_t awaited;
	int interruption;
};

unsigned
process_pool_size(void)
{
	return MIN(system_cpu_count(), PROCESS_POOL_MAX);
}

static int
remove_entry(const char *path, const struct stat *file G_GNUC_UNUSED, int type G_GNUC_UNUSED,
	     struct FTW *place G_GNUC_UNUSED)
{
	remove(path);
	return 0;
}

static void
release_slot(struct process_pool *pool, struct slot *slot)
{
	nftw(slot->folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
	g_free(slot->folder);
	*slot = (struct slot){ 0 };
	pool->busy--;
}

/* Sets up a new child. Fatal signals stay blocked, so that only the parent acts on a Ctrl-C. */
static void
become_child(pid_t parent)
{
	const int nowhere = open("/dev/null", O_RDWR);

	system_confine_child();
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	signal(SIGXFSZ, SIG_IGN);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nowhere, fd);
}

static bool
start(struct process_pool *pool, size_t job, GError **err)
{
	const pid_t parent = getpid();
	unsigned number = 0;

	while (pool->slots[number].child)
		number++;

	struct slot *slot = &pool->slots[number];
	g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "evtranalyze-XXXXXX", NULL);

	if (!g_mkdtemp(folder))
		return fail(err, "temporary folder in %s: %s (TMPDIR names another folder)",
			    g_get_tmp_dir(), g_strerror(errno));
	*slot = (struct slot){ fork(), job, g_steal_pointer(&folder) };
	pool->busy++;
	if (slot->child == 0) {
		become_child(parent);
		_exit(pool->work->run(pool->work->self, job, number, slot->folder));
	}
	if (slot->child > 0)
		return true;
	error_set(err, ERROR_FAILED, "cannot start a process: %s", g_strerror(errno));
	release_slot(pool, slot);
	return false;
}

static bool
wait_for_child(struct process_pool *pool, GError **err)
{
	int signal_number;

	if (sigwait(&pool->awaited, &signal_number) == 0 && signal_number != SIGCHLD) {
		pool->interruption = signal_number;
		return fail(err, "interrupted");
	}
	for (unsigned number = 0; number < PROCESS_POOL_MAX; number++) {
		const struct slot slot = pool->slots[number];
		int status;

		if (!slot.child || waitpid(slot.child, &status, WNOHANG) <= 0)
			continue;
		release_slot(pool, &pool->slots[number]);
		if (!pool->work->ended(pool->work->self, slot.job, number,
				       WIFEXITED(status) ? WEXITSTATUS(status) : -1, err))
			return false;
	}
	return true;
}

static void
kill_children(struct process_pool *pool)
{
	for (struct slot *slot = pool->slots; slot < pool->slots + PROCESS_POOL_MAX; slot++) {
		if (!slot->child)
			continue;
		kill(slot->child, SIGKILL);
		while (waitpid(slot->child, NULL, 0) < 0 && errno == EINTR)
			continue;
		release_slot(pool, slot);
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

static void
do_nothing(int signal_number G_GNUC_UNUSED)
{
}

bool
process_pool_run(const struct process_pool_work *work, size_t count, GError **err)
{
	struct process_pool pool = { .work = work, .awaited = signals_to_await() };
	const unsigned size = process_pool_size();
	struct sigaction on_child;
	sigset_t blocked;
	bool ok = true;

	/* An ignored SIGCHLD leaves children no status, and BSD drops one that has no handler. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = do_nothing }, &on_child);
	pthread_sigmask(SIG_BLOCK, &pool.awaited, &blocked);
	for (size_t next = 0; ok && (next < count || pool.busy);)
		ok = next < count && pool.busy < size ? start(&pool, next++, err)
						      : wait_for_child(&pool, err);
	kill_children(&pool);
	if (pool.interruption)
		raise(pool.interruption);
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	sigaction(SIGCHLD, &on_child, NULL);
	return ok;
}
