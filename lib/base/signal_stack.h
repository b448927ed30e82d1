/* An alternate stack lets a signal handler run in a thread whose own stack has overflowed. */
#pragma once

#include <signal.h>

struct signal_stack {
	char bytes[64 * 1024];
};

/* Installs the stack for the rest of the thread's life, unless the thread already has one. */
static inline void
signal_stack_enter(struct signal_stack *stack)
{
	const stack_t ours = { .ss_sp = stack->bytes, .ss_size = sizeof(stack->bytes) };
	stack_t present;

	if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
		sigaltstack(&ours, NULL);
}
