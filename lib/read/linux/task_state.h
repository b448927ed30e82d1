/*
 * Decodes sched_switch's prev_state. Its bits have moved between kernels:
 *
 *	              1  2  4  8  10 20 40 80 100 200 400 800 1000
 *	4.14 on       S  D  T  t  X  Z  P  I  +
 *	4.8 to 4.13   S  D  T  t  Z  X  x  K  W   P   N   n   +
 *	4.2 to 4.7    S  D  T  t  Z  X  x  K  W   P   N   +
 *	3.9 to 4.1    S  D  T  t  Z  X  x  K  W   P   +
 *	before        S  D  T  t  Z  X  x  K  W   +
 *
 * So a number is first spelt in letters, by the best evidence of its layout, and the letters are
 * then read in one way, whether they came from a number or from a line of text.
 */
#pragma once

#include "lib/trace/event.h"
#include "lib/trace/fields.h"

#define STATE_BITS 16
/* This leaves room for every letter, the bars between them, "+" and a NUL. */
#define STATE_TEXT_SIZE (2 * STATE_BITS + 2)

struct state_layout {
	char letters[STATE_BITS]; /* for each bit; 0 if it has none */
	uint64_t preempted;	  /* 0 if the layout is unknown */
	uint8_t common[256];	  /* the enum prev_state of the lowest values */
};

/* This is what a trace shows of its layout, best first. Any member may be NULL or 0. */
struct state_evidence {
	const char *print_format; /* sched_switch's print fmt */
	const char *kernel;	  /* "6.1.0-47-amd64" */
	uint64_t seen;		  /* state_clue() of every prev_state in the trace, ORed */
};

/* Returns the state if it is a single bit, which is evidence of the layout, and otherwise 0. */
static inline uint64_t
state_clue(uint64_t state)
{
	return state & (state - 1) ? 0 : state;
}

/* Chooses the layout that the evidence supports. */
void state_layout_init(struct state_layout *layout, struct state_evidence evidence);

/* Spells a state as the kernel does, as in "D|K" or "R+". Returns the length, or 0 if ambiguous. */
size_t state_spell(const struct state_layout *layout, uint64_t state, char text[STATE_TEXT_SIZE]);

/* Writes a state as a field: in letters, or in hex if those would be ambiguous. */
void field_state(struct field_list *list, const char *name, const struct state_layout *layout,
		 uint64_t state);

/* Converts a state's letters. Those that are not understood give PREV_VOLUNTARY. */
enum prev_state prev_state_from_letters(const char *letters, size_t length);

/* Converts a state's number by spelling it. Call prev_state_from_number() instead. */
enum prev_state prev_state_from_number_slowly(const struct state_layout *layout, uint64_t state);

/* Converts a state's number, through a table for the common values. */
static inline enum prev_state
prev_state_from_number(const struct state_layout *layout, uint64_t state)
{
	if (G_LIKELY(state < sizeof(layout->common)))
		return layout->common[state];
	return state == layout->preempted ? PREV_PREEMPTED
					  : prev_state_from_number_slowly(layout, state);
}
