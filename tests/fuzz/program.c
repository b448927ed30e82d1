#include "tests/fuzz/program.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"

/* Inputs have some tens of kilobytes. */
#define MAX_OUTPUT (32 * 1024 * 1024)

int program_main(int argc, char **argv);

/* The list of inputs lasts as long as the process, and would grow with every run. */
void protect_nothing(const void *input) __asm__("__wrap_outfile_protect");

void
protect_nothing(const void *input G_GNUC_UNUSED)
{
}

void
forbid(const char *fault)
{
	if (!fault)
		return;
	dprintf(STDERR_FILENO, "broken promise: %s\n", fault);
	abort();
}

void
program_prepare(void)
{
	sigset_t child;

	/* SIGCHLD is blocked, or libFuzzer's own thread would take it from the CTF reader. */
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &child, NULL);
	require(dup2(memfd_create("output", 0), STDOUT_FILENO) >= 0, "no room for output");
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

/* These symbols bound the compiler's coverage counters. */
extern char counters_begin[] __asm__("__start___sancov_cntrs");
extern char counters_end[] __asm__("__stop___sancov_cntrs");

/* babeltrace2 aborts on some damage, which is why it runs in a child. That is no finding. */
static void
abort_quietly(void)
{
	signal(SIGABRT, SIG_DFL);
}

/* Only whole pages can be shared, so a few counters at each end are not. */
void
program_follow_children(void)
{
	const uintptr_t page = (uintptr_t)getpagesize();
	const uintptr_t begin = ((uintptr_t)counters_begin + page - 1) / page * page;
	const uintptr_t end = (uintptr_t)counters_end / page * page;

	require(mmap((void *)begin, end - begin, PROT_READ | PROT_WRITE,
		     MAP_FIXED | MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED,
		"the counters cannot be shared");
	pthread_atfork(NULL, NULL, abort_quietly);
}

static void
make_empty(int fd)
{
	require(ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0, "a file cannot be emptied");
}

const char *
program_input(const uint8_t *bytes, size_t size)
{
	static char path[32];
	static int fd;

	if (!*path) {
		fd = memfd_create("input", 0);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	make_empty(fd);
	require(file_write(fd, bytes, size), "no room for input");
	return path;
}

static void
check_output(enum output_kind kind)
{
	const size_t length = (size_t)lseek(STDOUT_FILENO, 0, SEEK_END);

	require(length <= MAX_OUTPUT, "the output is out of proportion to the input");

	g_autofree char *bytes = g_malloc(length);

	file_read_at(STDOUT_FILENO, 0, bytes, length);
	forbid(output_fault(bytes, length, kind));
}

/* The sanitizers and the fuzzer keep the real standard error. */
static int
run_with_messages(char **argv, char **messages, size_t *length)
{
	FILE *const real = stderr;

	stderr = open_memstream(messages, length);

	const int status = program_main((int)g_strv_length(argv), argv);

	fclose(stderr);
	stderr = real;
	return status;
}

void
program_run(const char *const *words, enum output_kind output)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *messages = NULL;
	size_t length;

	g_strv_builder_add(builder, "evtranalyze");
	g_strv_builder_addv(builder, (const char **)words);

	g_auto(GStrv) argv = g_strv_builder_end(builder);

	make_empty(STDOUT_FILENO);

	const int status = run_with_messages(argv, &messages, &length);

	require(status >= 0 && status <= ERROR_LIMIT, "the status is none of the manual's");
	forbid(messages_fault(messages, length, status));
	check_output(output);
}
