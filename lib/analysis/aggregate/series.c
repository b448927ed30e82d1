#include "lib/analysis/aggregate/series.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/wide.h"

#define POINTS_IN_MEMORY (128 * 1024)
#define POINTS_AT_A_TIME 8192
#define DIGIT_BITS 16
#define SIGN_BIT (UINT64_C(1) << 63)

struct series {
	struct point *recent;
	size_t recent_count;
	int fd;
	uint64_t spilled;
	uint64_t first, differing; /* the bits in which any value differs from the first */
	GError *error;
};

struct series *
series_new(void)
{
	struct series *series = g_new0(struct series, 1);

	series->recent = g_new(struct point, POINTS_IN_MEMORY);
	series->fd = -1;
	return series;
}

void
series_clear(struct series *series)
{
	if (series->fd >= 0)
		close(series->fd);
	g_clear_error(&series->error);
	*series = (struct series){ .recent = series->recent, .fd = -1 };
}

void
series_free(struct series *series)
{
	series_clear(series);
	g_free(series->recent);
	g_free(series);
}

static void
spill(struct series *series)
{
	if (series->fd < 0 && !series->error)
		series->fd = scratch_open(&series->error);
	if (!series->error)
		scratch_write(series->fd, series->recent,
			      series->recent_count * sizeof(struct point), &series->error);
	series->spilled += series->recent_count;
	series->recent_count = 0;
}

void
series_add(struct series *series, ticks time, uint64_t value)
{
	if (series->recent_count == POINTS_IN_MEMORY)
		spill(series);
	if (!series_count(series))
		series->first = value;
	series->differing |= value ^ series->first;
	series->recent[series->recent_count++] = (struct point){ time, value };
}

uint64_t
series_count(const struct series *series)
{
	return series->spilled + series->recent_count;
}

bool
series_each(struct series *series, points_func on_points, void *self, GError **err)
{
	g_autofree struct point *points = g_new(struct point, POINTS_AT_A_TIME);
	const uint64_t on_file = series->spilled / POINTS_AT_A_TIME;
	const size_t size = POINTS_AT_A_TIME * sizeof(*points);

	if (series->error)
		return fail(err, "%s", series->error->message);
	for (uint64_t piece = 0; piece < on_file; piece++) {
		if (!scratch_read(series->fd, piece * size, points, size, err))
			return false;
		on_points(self, points, POINTS_AT_A_TIME);
	}
	on_points(self, series->recent, series->recent_count);
	return true;
}

/* One round of a radix selection counts the next digit of the values with the known prefix. */
struct round {
	uint64_t flip, known_mask, known;
	unsigned shift;
	uint64_t counts[1 << DIGIT_BITS];
};

static void
count_digits(void *self, const struct point *points, size_t count)
{
	struct round *round = self;

	for (size_t i = 0; i < count; i++) {
		const uint64_t value = points[i].value ^ round->flip;

		round->counts[(uint16_t)(value >> round->shift)] +=
			(value & round->known_mask) == round->known;
	}
}

/* Adds to `sum` the value that has `rank` others before it. */
static bool
add_ranked(struct series *series, uint64_t rank, bool is_signed, struct wide *sum, GError **err)
{
	g_autofree struct round *round = g_new0(struct round, 1);

	round->flip = is_signed ? SIGN_BIT : 0;
	for (round->shift = 64; round->shift > 0;) {
		round->shift -= DIGIT_BITS;

		uint64_t digit = (uint16_t)((series->first ^ round->flip) >> round->shift);

		if ((uint16_t)(series->differing >> round->shift)) {
			memset(round->counts, 0, sizeof(round->counts));
			if (!series_each(series, count_digits, round, err))
				return false;
			for (digit = 0; rank >= round->counts[digit]; digit++)
				rank -= round->counts[digit];
		}
		round->known |= digit << round->shift;
		round->known_mask |= (uint64_t)UINT16_MAX << round->shift;
	}
	*sum = wide_add(*sum, wide_of(round->known ^ round->flip, is_signed));
	return true;
}

bool
series_middles(struct series *series, bool is_signed, struct wide *sum, GError **err)
{
	const uint64_t count = series_count(series);

	*sum = (struct wide){ 0 };
	return !count || (add_ranked(series, (count - 1) / 2, is_signed, sum, err) &&
			  add_ranked(series, count / 2, is_signed, sum, err));
}
