/* Writes a scenario's marks as Perfetto's track events. Each thread has a sequence and a track. */
#pragma once

#include "tests/support/scenario.h"

/* Writes the snapshot that ties their clock to the boot clock. Call it first. */
void track_events_start(void);
/* Writes one mark. */
void track_event_write(const struct step *step);
