#include "lib/analysis/findings/load_bins.h"

#include <string.h>

G_GNUC_NO_INLINE void
load_spread(struct load *load, struct range range, bool waits)
{
	for (; (range.end - load->begin) >> load->shift >= LOAD_BINS; load->shift++) {
		for (size_t i = 0; i < LOAD_BINS / 2; i++)
			load->bins[i] = (struct load_bin){
				load->bins[2 * i].running + load->bins[2 * i + 1].running,
				load->bins[2 * i].waiting + load->bins[2 * i + 1].waiting
			};
		memset(load->bins + LOAD_BINS / 2, 0, sizeof(load->bins) / 2);
	}
	while (range.begin < range.end) {
		const size_t bin = (range.begin - load->begin) >> load->shift;
		const ticks left = ((ticks)1 << load->shift) -
				   ((range.begin - load->begin) & (((ticks)1 << load->shift) - 1));
		const ticks time = MIN(range_length(range), left);

		*(waits ? &load->bins[bin].waiting : &load->bins[bin].running) += time;
		range.begin += time;
	}
}

struct range
load_bin_range(const struct load *load, size_t bin, ticks end)
{
	const ticks length = end - load->begin, offset = (ticks)bin << load->shift;

	if (length >> load->shift < bin)
		return (struct range){ end, end };
	return (struct range){ load->begin + offset,
			       load->begin + offset +
				       MIN(length - offset, (ticks)1 << load->shift) };
}
