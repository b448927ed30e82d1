#include "lib/analysis/aggregate/distribution.h"

/* A longer list would be slow to sort, and little smaller than the counts. */
#define MAX_LIST 4096

static uint16_t
bucket_of(ticks value)
{
	const int shift = 63 - BUCKET_BITS - __builtin_clzll(value | 1 << BUCKET_BITS);

	return (uint16_t)(((ticks)shift << BUCKET_BITS) + (value >> shift));
}

static ticks
middle_of(unsigned bucket)
{
	const unsigned shift = MAX(bucket >> BUCKET_BITS, 1) - 1;

	return ((ticks)(bucket - (shift << BUCKET_BITS)) << shift) + (UINT64_C(1) << shift) / 2;
}

static void
switch_to_counts(struct distribution *distribution)
{
	distribution->counts = g_new0(uint64_t, BUCKET_COUNT);
	for (size_t i = 0; i < distribution->count; i++)
		distribution->counts[distribution->list[i]]++;
	g_clear_pointer(&distribution->list, g_free);
}

static void
add_bucket(struct distribution *distribution, uint16_t bucket)
{
	if (!distribution->counts && distribution->count == MAX_LIST)
		switch_to_counts(distribution);
	if (distribution->counts) {
		distribution->counts[bucket]++;
		distribution->count++;
		return;
	}
	if (distribution->count == distribution->capacity) {
		distribution->capacity = MAX(2 * distribution->capacity, 8);
		distribution->list = g_renew(uint16_t, distribution->list, distribution->capacity);
	}
	distribution->list[distribution->count++] = bucket;
	distribution->sorted = false;
}

static void
widen(struct distribution *distribution, ticks total, ticks min, ticks max)
{
	distribution->total += total;
	distribution->min = distribution->count ? MIN(distribution->min, min) : min;
	distribution->max = MAX(distribution->max, max);
}

void
distribution_add(struct distribution *distribution, ticks value)
{
	widen(distribution, value, value, value);
	add_bucket(distribution, bucket_of(value));
}

void
distribution_add_all(struct distribution *distribution, const struct distribution *other)
{
	if (!other->count)
		return;
	widen(distribution, other->total, other->min, other->max);
	for (size_t i = 0; other->list && i < other->count; i++)
		add_bucket(distribution, other->list[i]);
	if (!other->counts)
		return;
	if (!distribution->counts)
		switch_to_counts(distribution);
	for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++)
		distribution->counts[bucket] += other->counts[bucket];
	distribution->count += other->count;
}

void
distribution_clear(struct distribution *distribution)
{
	g_free(distribution->list);
	g_free(distribution->counts);
	*distribution = (struct distribution){ 0 };
}

/* Sorts by each half of a bucket's twelve bits in turn; qsort() would take most of the time. */
static void
sort_list(struct distribution *distribution)
{
	uint16_t spare[MAX_LIST], *from = distribution->list, *to = spare;

	for (unsigned shift = 0; shift <= BUCKET_BITS; shift += BUCKET_BITS) {
		uint16_t starts[(1 << BUCKET_BITS) + 1] = { 0 };
		const unsigned mask = (1 << BUCKET_BITS) - 1;

		for (size_t i = 0; i < distribution->count; i++)
			starts[((unsigned)from[i] >> shift & mask) + 1]++;
		for (size_t digit = 1; digit <= mask; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < distribution->count; i++)
			to[starts[(unsigned)from[i] >> shift & mask]++] = from[i];
		to = from;
		from = spare;
	}
	distribution->sorted = true;
}

ticks
distribution_percentile(struct distribution *distribution, unsigned thousandths)
{
	uint64_t rank = (distribution->count * thousandths + 999) / 1000;
	unsigned bucket = 0;

	if (rank <= 1 || rank == distribution->count)
		return rank <= 1 ? distribution->min : distribution->max;
	if (distribution->list && !distribution->sorted)
		sort_list(distribution);
	if (distribution->list)
		bucket = distribution->list[rank - 1];
	else
		for (; rank > distribution->counts[bucket]; bucket++)
			rank -= distribution->counts[bucket];
	return CLAMP(middle_of(bucket), distribution->min, distribution->max);
}

static ticks
excess_of(unsigned bucket, ticks least, ticks base)
{
	return bucket >= bucket_of(least) ? middle_of(bucket) - MIN(base, middle_of(bucket)) : 0;
}

ticks
distribution_excess(const struct distribution *distribution, ticks least, ticks base)
{
	ticks excess = 0;

	for (size_t i = 0; distribution->list && i < distribution->count; i++)
		excess += excess_of(distribution->list[i], least, base);
	for (unsigned bucket = 0; distribution->counts && bucket < BUCKET_COUNT; bucket++)
		excess += distribution->counts[bucket] * excess_of(bucket, least, base);
	return excess;
}
