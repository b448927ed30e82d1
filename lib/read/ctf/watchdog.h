/*
 * Damage can make the library loop without end, or allocate whatever a length field says. This ends
 * such a child as CHILD_DAMAGED. It counts the child's CPU time, so a busy machine is no matter.
 */
#pragma once

#include <stdint.h>

void watchdog_start(uint64_t metadata_size);
void watchdog_note_progress(void);
