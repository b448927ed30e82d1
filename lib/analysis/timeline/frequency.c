#include "lib/analysis/timeline/frequency.h"

#include "lib/analysis/timeline/builder.h"
#include "lib/base/text.h"

/* Beyond this, a row keeps only the pieces that are a column wide, so that memory is bounded. */
#define MAX_NARROW_PIECES 4096

const char *
frequency_text(double khz)
{
	const bool is_ghz = khz >= 999500;
	g_autoptr(GString) text = g_string_new(NULL);

	append_double(text, khz / (is_ghz ? KHZ_PER_GHZ : 1000), is_ghz ? "%.2f" : "%.3g");
	return text_intern(g_string_append(text, is_ghz ? " GHz" : " MHz")->str);
}

/* A column's share, over its known part, is then its mean frequency. */
static void
sum_level(struct lane *lane, const struct scale *scale, place from, place to, double level)
{
	place *steps = lane->colours > COLOUR_FREQUENCY ? lane->shares[COLOUR_FREQUENCY] : NULL;

	if (!steps) {
		steps = lane_open_colour(lane, scale, COLOUR_FREQUENCY);
		lane->known = g_new0(place, scale->columns + 1);
	}
	for (place column = from >> PLACE_BITS; column * COLUMN < to; column++) {
		const place width = MIN(to, (column + 1) * COLUMN) - MAX(from, column * COLUMN);
		const place share = (place)((double)width * level);

		lane->known[column] += width;
		steps[column] += share;
		steps[column + 1] -= share;
	}
}

void
frequency_add(void *self, const struct power_span *span)
{
	const struct builder *builder = self;
	const struct scale *scale = &builder->scale;

	if (span->kind != POWER_FREQUENCY || !builder->row_of_cpu[span->cpu])
		return;

	struct frequencies *row =
		&builder->timeline->cpus[builder->row_of_cpu[span->cpu] - 1].frequencies;
	const place from = scale_place(scale, span->seen.begin),
		    to = scale_place(scale, span->seen.end);

	row->lowest = row->known ? MIN(row->lowest, span->value) : span->value;
	row->highest = MAX(row->highest, span->value);
	row->known += range_length(span->seen);
	row->mean +=
		(span->value - row->mean) * (double)range_length(span->seen) / (double)row->known;
	builder->timeline->top_khz = MAX(builder->timeline->top_khz, span->value);
	if (to - from <
	    (lane_piece_count(&row->lane) < MAX_NARROW_PIECES ? scale->least_piece : COLUMN)) {
		sum_level(&row->lane, scale, from, to, span->value / KHZ_PER_GHZ);
		return;
	}

	struct piece *piece = lane_add_piece(&row->lane, COLOUR_FREQUENCY, from, to);

	piece->whole = span->whole;
	piece->cpu = CPU_NONE;
	piece->level = (float)(span->value / KHZ_PER_GHZ);
	piece->name = frequency_text(span->value);
}

void
frequency_share_scale(const GPtrArray *timelines)
{
	uint32_t top = 0;

	for (size_t i = 0; i < timelines->len; i++)
		top = MAX(top, ((const struct timeline *)timelines->pdata[i])->top_khz);
	for (size_t i = 0; i < timelines->len; i++)
		((struct timeline *)timelines->pdata[i])->top_khz = top;
}
