/* What Linux does better than POSIX can. The build takes system_linux.c or system_posix.c. */
#pragma once

#include <pthread.h>

/* Counts the CPUs that this process may use. */
unsigned system_cpu_count(void);
/* Sends a new thread to another CPU than the caller's, from which it is free to move. */
void system_spread_thread(pthread_t thread);
/* Makes a child process leave no core if it aborts, and die with its parent where that can be. */
void system_confine_child(void);
