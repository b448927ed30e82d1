/*
 * An external merge sort, in about 10 MB. A record is any struct that begins with a uint64_t, its
 * key. Records come back in the order of their keys, and those with equal keys in the order in
 * which they were added. To sort by a wider key, sort by each part, the least significant first.
 *
 * Records gather in a chunk. A full chunk is sorted and written to a scratch file as a run, or as
 * more of the last run if it follows on. Reading merges the runs. One chunk needs no file.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

typedef struct extsort Extsort;

/*
 * Makes a sort for records of `record_size` bytes. If records may be longer, `size_of` reads the
 * size of one from those first bytes; otherwise it is NULL.
 */
struct extsort *extsort_new(size_t record_size, size_t (*size_of)(const void *record));
/* Frees the sort and its scratch file. */
void extsort_free(struct extsort *sort);

/* Returns room for one more record, which the caller fills before any other call. */
void *extsort_reserve(struct extsort *sort, size_t size);

/* Adds a copy of a record. */
static inline void
extsort_add(struct extsort *sort, const void *record, size_t size)
{
	memcpy(extsort_reserve(sort, size), record, size);
}

/* Goes to the first record. No record may be added afterwards. */
void extsort_rewind(struct extsort *sort);
/* Returns the current record, which lasts until the sort moves on, or NULL after the last. */
const void *extsort_peek(const struct extsort *sort);
/* Moves on from the current record. */
void extsort_advance(struct extsort *sort);

/* Fails if the scratch file has failed, in which case records are missing. */
bool extsort_check(const struct extsort *sort, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Extsort, extsort_free)
