/*
 * Decoded records, to be read back in time order; those of one time keep their order. It does the
 * job of lib/trace/store.h in an eighth of the space, before it is known what events they make.
 */
#pragma once

#include "lib/base/radix.h"

struct spool *spool_new(void);
void spool_free(struct spool *spool);

/* The time is below TICKS_MAX. */
void spool_add(struct spool *spool, struct timed item);
/* After the last spool_add(). */
void spool_seal(struct spool *spool);

void spool_rewind(struct spool *spool);
bool spool_next(struct spool *spool, struct timed *item);

/* Why its scratch file failed, after which items are missing; or NULL. */
const GError *spool_fault(const struct spool *spool);
