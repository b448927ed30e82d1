/* Ending well when the program is stopped from outside, or runs out of memory. */
#pragma once

void fatal_signals_prepare(void);
