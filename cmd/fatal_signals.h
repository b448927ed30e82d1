/* Cleaning up when the program is killed by a signal, or runs out of memory. */
#pragma once

/* Installs handlers that remove unfinished output files before the program ends. */
void fatal_signals_prepare(void);
