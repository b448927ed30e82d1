/* The makefile includes this first for macOS, whose <stdlib.h> takes the tag `wait` for a union. */
#pragma once

#define wait darwin_wait
#include <sys/wait.h>
#undef wait
