/* Ending well when the program is stopped from outside, or runs out of memory. */
#pragma once

void last_words_prepare(void);
