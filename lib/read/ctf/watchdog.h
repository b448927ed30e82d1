/*
 * Damage can make the library loop without end, or allocate whatever a length field says. The
 * watchdog ends such a child as CHILD_DAMAGED. It counts CPU time, so a busy machine cannot trip
 * it.
 */
#pragma once

#include <stdint.h>

/* Starts the timer. The limits on time and memory grow with the size of the metadata. */
void watchdog_start(uint64_t metadata_size);
/* Restarts the countdown, after the library has made progress. */
void watchdog_reset(void);
