#include "lib/read/tracedat/time_shift.h"

#include "lib/base/ticks.h"
#include "lib/base/wide.h"
#include "lib/trace/event.h"

#define FLAG_INTERPOLATE 1

/* From `time` on, the host's clock is the guest's * scaling / 2^fraction_bits + offset. */
struct clock_sample {
	ticks time; /* first, for ticks_compare() */
	uint64_t scaling, fraction_bits;
	int64_t offset;
};

static GArray *
read_samples(struct cursor *value)
{
	GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct clock_sample));
	const uint64_t size = (uint64_t)cursor_u32(value) * sizeof(uint64_t);
	struct cursor times = cursor_part(value, size), offsets = cursor_part(value, size);
	struct cursor scalings = cursor_part(value, size);

	while (!value->overrun && cursor_left(&times)) {
		const struct clock_sample sample = { .time = cursor_u64(&times),
						     .offset = (int64_t)cursor_u64(&offsets),
						     .scaling = cursor_u64(&scalings) };

		g_array_append_val(samples, sample);
	}
	return samples;
}

bool
time_shift_read(struct time_shift *shift, struct cursor value)
{
	time_shift_clear(shift);
	cursor_u64(&value); /* the id of the host's trace */
	shift->interpolates = cursor_u32(&value) & FLAG_INTERPOLATE;
	shift->cpus = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	const uint32_t cpus = cursor_u32(&value);

	while (shift->cpus->len < MIN(cpus, MAX_CPUS) && !value.overrun)
		g_ptr_array_add(shift->cpus, read_samples(&value));

	/* Older versions of trace-cmd end the option before the fractions. */
	const bool has_fractions = cursor_left(&value);
	bool sound = cpus <= MAX_CPUS;

	for (size_t cpu = 0; cpu < shift->cpus->len; cpu++) {
		GArray *samples = shift->cpus->pdata[cpu];

		for (size_t i = 0; has_fractions && i < samples->len; i++) {
			const uint64_t bits = cursor_u64(&value);

			g_array_index(samples, struct clock_sample, i).fraction_bits = bits;
			sound &= bits < 64;
		}
		g_array_sort(samples, ticks_compare);
	}
	if (!sound || value.overrun)
		time_shift_clear(shift);
	return shift->cpus;
}

void
time_shift_clear(struct time_shift *shift)
{
	g_clear_pointer(&shift->cpus, g_ptr_array_unref);
}

/* Of two samples or more, it returns the first of the two that are around a time or nearest. */
static const struct clock_sample *
find_pair(const GArray *samples, uint64_t time)
{
	const struct clock_sample *first = (const struct clock_sample *)samples->data;

	for (size_t pairs = samples->len - 1; pairs > 1; pairs -= pairs / 2)
		if (first[pairs / 2].time <= time)
			first += pairs / 2;
	return first;
}

/* It rounds as trace-cmd does, so that both give the same nanosecond. */
static uint64_t
drift_at(const struct clock_sample pair[2], uint64_t time)
{
	const uint64_t period = pair[1].time - pair[0].time;
	const uint64_t elapsed = time - pair[0].time;
	const uint64_t drift = (uint64_t)pair[1].offset - (uint64_t)pair[0].offset;
	const bool is_before = elapsed > INT64_MAX, falls = drift > INT64_MAX;
	const struct wide product = wide_negate_if(
		wide_multiply(is_before ? -elapsed : elapsed, falls ? -drift : drift),
		is_before != falls);
	const struct wide sum = wide_add(product, wide_of(period / 2, false));
	const bool negative = wide_is_negative(sum);

	return period ? wide_negate_if(wide_divide(wide_negate_if(sum, negative), period), negative)
				.low
		      : 0;
}

uint64_t
time_shift_apply(const struct time_shift *shift, uint16_t cpu, uint64_t time)
{
	const GArray *samples = cpu < shift->cpus->len ? shift->cpus->pdata[cpu] : NULL;

	if (!samples || !samples->len)
		return time;
	if (samples->len == 1) /* trace-cmd does not scale by a lone sample */
		return time + (uint64_t)g_array_index(samples, struct clock_sample, 0).offset;

	const struct clock_sample *pair = find_pair(samples, time);

	return wide_shift(wide_multiply(time, pair->scaling), (unsigned)pair->fraction_bits) +
	       (uint64_t)pair->offset + (shift->interpolates ? drift_at(pair, time) : 0);
}
