#include "lib/read/linux/task_state.h"

#include <stdlib.h>
#include <string.h>

#include "lib/read/linux/release.h"

#define NEW_LETTERS "SDTtXZPI"
#define OLD_LETTERS "SDTtZXxKWPNn"
#define NEW_PREEMPTED 0x100
#define ANY_PREEMPTED (NEW_PREEMPTED | 0x400 | 0x800 | 0x1000)
/* Alone, these are P and I in new kernels, but x, K and P in old ones. */
#define AMBIGUOUS_BITS (0x40 | 0x80 | 0x200)

static void
use_preempted_bit(struct state_layout *layout, uint64_t preempted)
{
	layout->preempted = preempted;
	memcpy(layout->letters, preempted == NEW_PREEMPTED ? NEW_LETTERS : OLD_LETTERS,
	       (size_t)__builtin_ctzll(preempted));
}

/* Returns the bit in `prev_state & 1024 ? "+"`, or 0 if that is not a plain number. */
static uint64_t
printed_preempted_bit(const char *format)
{
	const char *at = strstr(format, " ? \"+\"");

	while (at && at > format && g_ascii_isalnum(at[-1]))
		at--;
	return at ? state_clue(strtoull(at, NULL, 0)) : 0;
}

/* The letters are listed as `{ 0x00000002, "D" }`, and the preempted bit is above them. */
static bool
use_print_format(struct state_layout *layout, const char *format)
{
	uint64_t highest = 0;

	for (const char *at = format; (at = strchr(at, '{')); at++) {
		char *rest;
		const uint64_t bit = state_clue(strtoull(at + 1, &rest, 0));

		rest += strspn(rest, ", ");
		if (!bit || bit >> STATE_BITS || rest[0] != '"' || !g_ascii_isalpha(rest[1]))
			continue;
		layout->letters[__builtin_ctzll(bit)] = rest[1];
		highest = MAX(highest, bit);
	}
	if (highest)
		layout->preempted = MAX(highest * 2, printed_preempted_bit(format));
	return highest != 0;
}

static bool
use_kernel_version(struct state_layout *layout, const char *kernel)
{
	static const struct {
		unsigned long major, minor;
		uint64_t preempted;
	} since[] = {
		{ 4, 14, NEW_PREEMPTED }, { 4, 8, 0x1000 }, { 4, 2, 0x800 },
		{ 3, 9, 0x400 },	  { 2, 6, 0x200 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(since); i++) {
		if (release_is_since(kernel, since[i].major, since[i].minor)) {
			use_preempted_bit(layout, since[i].preempted);
			return true;
		}
	}
	return false;
}

static void
use_values_seen(struct state_layout *layout, uint64_t seen)
{
	if (seen & ANY_PREEMPTED)
		use_preempted_bit(layout, UINT64_C(1) << (g_bit_storage(seen & ANY_PREEMPTED) - 1));
	else /* only old kernels set two bits at once */
		memcpy(layout->letters, OLD_LETTERS, sizeof(OLD_LETTERS));
}

void
state_layout_init(struct state_layout *layout, struct state_evidence evidence)
{
	*layout = (struct state_layout){ 0 };
	if (!(evidence.print_format && use_print_format(layout, evidence.print_format)) &&
	    !use_kernel_version(layout, evidence.kernel))
		use_values_seen(layout, evidence.seen);
	for (size_t state = 0; state < sizeof(layout->common); state++)
		layout->common[state] = (uint8_t)prev_state_from_number_slowly(layout, state);
}

/* Returns the bit of `state` that marks a preemption, or 0. */
static uint64_t
preempted_bit(const struct state_layout *layout, uint64_t state)
{
	/* Early 4.14 kernels record 0x1000, though their print format tests 0x100. */
	if (state > layout->preempted && state_clue(state) & ANY_PREEMPTED)
		return state;
	return state & layout->preempted;
}

size_t
state_spell(const struct state_layout *layout, uint64_t state, char text[STATE_TEXT_SIZE])
{
	const uint64_t preempted = preempted_bit(layout, state);
	size_t length = 0;

	state &= ~preempted;
	if (state >> STATE_BITS || (!layout->preempted && state_clue(state) & AMBIGUOUS_BITS))
		return 0;
	if (!state)
		text[length++] = 'R';
	for (; state; state &= state - 1) {
		const char letter = layout->letters[__builtin_ctzll(state)];

		if (!letter)
			return 0;
		if (length)
			text[length++] = '|';
		text[length++] = letter;
	}
	if (preempted)
		text[length++] = '+';
	text[length] = '\0';
	return length;
}

void
field_state(struct field_list *list, const char *name, const struct state_layout *layout,
	    uint64_t state)
{
	char letters[STATE_TEXT_SIZE];
	const size_t length = state_spell(layout, state, letters);

	if (length)
		field_text(list, name, letters, length);
	else
		field_hex(list, name, state);
}

static bool
has_any(const char *letters, size_t length, const char *wanted)
{
	for (; *wanted; wanted++)
		if (memchr(letters, *wanted, length))
			return true;
	return false;
}

static bool
is_spelt(const char *letters, size_t length, const char *spelling)
{
	return length == strlen(spelling) && memcmp(letters, spelling, length) == 0;
}

enum prev_state
prev_state_from_letters(const char *letters, size_t length)
{
	/* Early 4.14 kernels record a state's index and not its bit. Only they give these. */
	if (is_spelt(letters, length, "S|D"))
		return PREV_STOPPED;
	if (is_spelt(letters, length, "S|T") || is_spelt(letters, length, "D|T"))
		return PREV_DEAD;
	if (is_spelt(letters, length, "S|D|T"))
		return PREV_SLEEPING;
	if (has_any(letters, length, "R+"))
		return PREV_PREEMPTED;
	if (has_any(letters, length, "xXZ"))
		return is_spelt(letters, length, "X") ? PREV_REAPED : PREV_DEAD;
	if (has_any(letters, length, "Tt"))
		return is_spelt(letters, length, "t") ? PREV_TRACED : PREV_STOPPED;
	/*
	 * This test precedes that for W, which kernels up to 3.8 print for the K of a killable
	 * wait.
	 */
	if (has_any(letters, length, "D"))
		return has_any(letters, length, "N") ? PREV_SLEEPING : PREV_BLOCKED;
	if (has_any(letters, length, "IP"))
		return *letters == 'P' ? PREV_PARKED : PREV_IDLE;
	return has_any(letters, length, "SW") ? PREV_SLEEPING : PREV_VOLUNTARY;
}

enum prev_state
prev_state_from_number_slowly(const struct state_layout *layout, uint64_t state)
{
	char text[STATE_TEXT_SIZE] = "";

	return prev_state_from_letters(text, state_spell(layout, state, text));
}
