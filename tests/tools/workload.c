/*
 * usage: workload WORD...
 * This program is there to be recorded. It does what the words say, in order.
 *
 *	touch=N    take N page faults, in user mode
 *	spin=MS    use MS of CPU time
 *	sleep=MS
 *	name=TEXT  rename the thread
 *	pass=N     pass a byte to a child and back N times
 *	thread[ ... ] and fork[ ... ]  do the words between in a new thread or process
 *	join       wait for those
 *	exec       do the words after this in a new image
 *	mark=PATH  make this file
 *	usage=PATH write the CPU time in ns, the page faults and the switches so far, children's too
 */
#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_THREADS 1024

static void *perform(void *words);

static void
touch(const char *value)
{
	const size_t page = (size_t)getpagesize(), pages = strtoul(value, NULL, 10);
	const size_t piece = MIN(pages, 64);
	volatile char *memory = mmap(NULL, piece * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	/* This reuses a few pages, so that they never become one huge page. */
	for (size_t i = 0; i < pages; i++) {
		memory[i % piece * page] = 1;
		if (i % piece == piece - 1)
			madvise((void *)memory, piece * page, MADV_DONTNEED);
	}
}

static long long
cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void
spin(const char *value)
{
	for (const long long end = cpu_time() + strtoll(value, NULL, 10) * 1000000;
	     cpu_time() < end;)
		continue;
}

static void
sleep_ms(const char *value)
{
	g_usleep(strtoul(value, NULL, 10) * 1000);
}

static void
rename_thread(const char *value)
{
	prctl(PR_SET_NAME, value);
}

static void
pass(const char *value)
{
	int there[2], back[2];
	char byte = 0;

	if (pipe(there) != 0 || pipe(back) != 0)
		abort();
	if (fork() == 0) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			continue;
		_exit(0);
	}
	for (unsigned long left = strtoul(value, NULL, 10); left; left--)
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			abort();
	close(there[1]);
}

static void
mark(const char *path)
{
	close(creat(path, 0666));
}

static void
write_usage(const char *path)
{
	const int whose[] = { RUSAGE_SELF, RUSAGE_CHILDREN };
	long long microseconds = 0, faults = 0, switches = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(whose); i++) {
		struct rusage usage;

		getrusage(whose[i], &usage);
		microseconds += (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000LL +
				usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
		faults += usage.ru_minflt + usage.ru_majflt;
		switches += usage.ru_nvcsw + usage.ru_nivcsw;
	}
	dprintf(creat(path, 0666), "%lld %lld %lld\n", microseconds * 1000, faults, switches);
}

static void
perform_simple(const char *word)
{
	static const struct {
		const char *prefix;
		void (*action)(const char *);
	} actions[] = {
		{ "touch=", touch },	    { "spin=", spin }, { "sleep=", sleep_ms },
		{ "name=", rename_thread }, { "pass=", pass }, { "mark=", mark },
		{ "usage=", write_usage },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
		if (g_str_has_prefix(word, actions[i].prefix)) {
			actions[i].action(word + strlen(actions[i].prefix));
			return;
		}
	}
	g_error("unknown word %s", word);
}

static char **
closing_bracket(char **word)
{
	for (int depth = 1; depth && word[1];) {
		word++;
		depth += g_str_has_suffix(*word, "[") - g_str_equal(*word, "]");
	}
	return word;
}

static void
join(const pthread_t *threads, size_t *count)
{
	while (*count)
		pthread_join(threads[--*count], NULL);
	while (wait(NULL) > 0)
		continue;
}

static void *
perform(void *words) /* NOLINT(misc-no-recursion) */
{
	pthread_t threads[MAX_THREADS];
	size_t count = 0;

	for (char **word = words; *word && !g_str_equal(*word, "]"); word++) {
		if (g_str_equal(*word, "thread[") && count < MAX_THREADS) {
			count += pthread_create(&threads[count], NULL, perform, word + 1) == 0;
			word = closing_bracket(word);
		} else if (g_str_equal(*word, "fork[")) {
			if (fork() == 0)
				_exit(perform(word + 1) != NULL);
			word = closing_bracket(word);
		} else if (g_str_equal(*word, "exec")) {
			execv("/proc/thread-self/exe", word);
			abort();
		} else if (g_str_equal(*word, "join")) {
			join(threads, &count);
		} else {
			perform_simple(*word);
		}
	}
	return NULL;
}

int
main(int argc, char **argv)
{
	/* This skips exit's handlers, which under a sanitizer start threads of their own. */
	_exit(argc < 2 || perform(argv + 1));
}
