#include "lib/read/ctf/watchdog.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "lib/read/ctf/child.h"

#define WATCH_MICROSECONDS 10000
#define MAX_STALLED_WATCHES 300
#ifndef __has_feature
#define __has_feature(feature) 0 // NOLINT(bugprone-reserved-identifier): as in clang
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define SPARE_KIB (1024 * 1024)
#else
#define SPARE_KIB (32 * 1024)
#endif
#ifdef __APPLE__
#define MAXRSS_PER_KIB 1024
#else
#define MAXRSS_PER_KIB 1
#endif
/* The library's tree takes about 50 times the size of the metadata. */
#define METADATA_GROWTH 128

static volatile sig_atomic_t watches_left;
static long max_rss_kib;

static void
watch(int signal_number G_GNUC_UNUSED)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage); // NOLINT(bugprone-signal-handler): a bare system call
	if (watches_left-- <= 0 || usage.ru_maxrss / MAXRSS_PER_KIB > max_rss_kib)
		_exit(CHILD_DAMAGED);
}

void
watchdog_start(uint64_t metadata_size)
{
	const struct sigaction action = { .sa_handler = watch, .sa_flags = SA_RESTART };
	const struct timeval period = { .tv_usec = WATCH_MICROSECONDS };
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	max_rss_kib = usage.ru_maxrss / MAXRSS_PER_KIB + SPARE_KIB +
		      (long)(metadata_size * METADATA_GROWTH / 1024);
	watches_left = MAX_STALLED_WATCHES * (1 + (int)(metadata_size >> 20));
	sigaction(SIGPROF, &action, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){ period, period }, NULL);
}

void
watchdog_reset(void)
{
	watches_left = MAX_STALLED_WATCHES;
}
