/*
 * What an observer would have heard of a pass, kept for one that cannot listen until the pass is
 * over. Playing it is several times quicker than another pass. What passes a few hundred kilobytes
 * goes to a scratch file.
 */
#pragma once

#include "lib/sched/sched.h"

struct tape *tape_new(void);
void tape_free(struct tape *tape);

/*
 * Records what `player` asks for. That has slice(), span(), interrupt(), in_kernel(), briefs() and
 * event(), and looks at nothing in a thread that changes during a pass.
 */
struct observer tape_recorder(struct tape *tape, const struct observer *player);
/* False if it grew too long, found no room, or met an event whose payload the player wants. */
bool tape_is_whole(const struct tape *tape);
bool tape_play(const struct tape *tape, const struct observer *player, GError **err);
