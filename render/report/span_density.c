#include "render/report/span_density.h"

#include "render/report/moment.h"

#define SPANS_IN_A_STEP 1024
#define LONGEST_STALLS 2000
/* A wanted range gets this margin first, and a moment's usual one if there is room. */
#define NARROW_MARGIN_DIVISOR 32
/* Stretches that meet, or reach the window's edge, leave some room for another round. */
#define WIDENINGS 4
/* A smaller part of a range would show too little to be worth having. */
#define LEAST_SPANS_IN_A_PART 2000

struct count {
	ticks time;
	uint64_t spans;
};

static void
start(void *self)
{
	struct span_density *density = self;

	g_array_set_size(density->counts, 0);
	g_array_set_size(density->longest, 0);
	g_array_set_size(density->worst, 0);
	g_array_set_size(density->worst, THREADS_LISTED);
	density->spans = density->latest = density->least = 0;
}

static ticks
length_at(const GArray *spans, size_t index)
{
	return range_length(g_array_index(spans, struct kept_span, index).raw.whole);
}

static int
compare_lengths(const void *left, const void *right)
{
	const ticks a = range_length(((const struct kept_span *)left)->raw.whole),
		    b = range_length(((const struct kept_span *)right)->raw.whole);

	return (a < b) - (a > b);
}

/* Sorting only when there are twice too many keeps the cost of each span small. */
static void
drop_shorter(struct span_density *density)
{
	guint kept = LONGEST_STALLS;

	g_array_sort(density->longest, compare_lengths);
	density->least = length_at(density->longest, kept);
	while (kept && length_at(density->longest, kept - 1) == density->least)
		kept--;
	g_array_set_size(density->longest, kept);
}

G_GNUC_NO_INLINE static void
keep_stall(struct span_density *density, const struct raw_span *span,
	   const struct span_detail *detail)
{
	const struct kept_span kept = { *span, *detail };

	if (span->type == STATE_RUNNABLE && span->thread < THREADS_LISTED &&
	    range_length(span->whole) > length_at(density->worst, span->thread))
		g_array_index(density->worst, struct kept_span, span->thread) = kept;
	if (range_length(span->whole) > density->least &&
	    g_array_append_val(density->longest, kept)->len == 2 * LONGEST_STALLS)
		drop_shorter(density);
}

static inline bool
is_selected(const struct selection *selection, const struct raw_span *span)
{
	return selects_place(selection, span->whole, span->cpu) &&
	       (!((TYPES_OF_THREADS | TYPE(SPAN_IN_KERNEL)) & TYPE(span->type)) ||
		selects_thread(selection, span->thread));
}

static void
on_batch(void *self, const struct observer *observer G_GNUC_UNUSED, const struct span_batch *batch)
{
	struct span_density *density = self;
	const struct selection selection = density->query->selection;
	const struct range unclipped = unclipped_part(&selection);
	const GArray *counts = density->counts;
	uint64_t spans = density->spans;
	ticks latest = density->latest;

	for (size_t i = 0; i < batch->count; i++) {
		const struct raw_span *span = &batch->spans[i];

		if (!lies_within(span->whole, unclipped) && !is_selected(&selection, span))
			continue;

		/* Types cannot be predicted, so only what is rare takes a branch. */
		const ticks length =
			range_length(span->whole) * (TYPES_OF_STALLS >> span->type & 1);
		const ticks worst =
			length_at(density->worst, MIN(span->thread, THREADS_LISTED - 1));

		spans += (TYPES_IN_A_PAGE | TYPE(SPAN_RUN)) >> span->type & 1;
		latest = MAX(latest, span->whole.end);
		if (G_UNLIKELY(length > MIN(density->least, worst)))
			keep_stall(density, span, &batch->details[i]);
	}
	density->spans = spans;
	density->latest = latest;
	if (spans >=
	    SPANS_IN_A_STEP +
		    (counts->len ? g_array_index(counts, struct count, counts->len - 1).spans : 0))
		g_array_append_vals(density->counts, &(struct count){ latest, spans }, 1);
}

struct span_density *
span_density_new(const struct query *query, struct observer *observer)
{
	struct span_density *density = g_new(struct span_density, 1);

	*density = (struct span_density){
		query, g_array_new(FALSE, FALSE, sizeof(struct count)),
		.longest = g_array_new(FALSE, FALSE, sizeof(struct kept_span)),
		.worst = g_array_new(FALSE, TRUE, sizeof(struct kept_span))
	};
	observer->self = density;
	observer->start = start;
	observer->on_batch = on_batch;
	return density;
}

void
span_density_free(void *self)
{
	struct span_density *density = self;

	if (!density)
		return;
	g_array_unref(density->counts);
	g_array_unref(density->longest);
	g_array_unref(density->worst);
	g_free(density);
}

/* Returns a count, where the first is at the window's start and the last at its end. */
static struct count
count_at(const struct span_density *density, size_t index)
{
	const struct range window = query_window(density->query);

	if (!index || index > density->counts->len)
		return index ? (struct count){ window.end, density->spans + 1 }
			     : (struct count){ window.begin, 0 };

	const struct count count = g_array_index(density->counts, struct count, index - 1);

	return (struct count){ CLAMP(count.time, window.begin, window.end), count.spans };
}

/* Returns the index of the last count that is before both of these, or else of the first. */
static size_t
count_before(const struct span_density *density, ticks time, double spans)
{
	size_t low = 0, high = density->counts->len + 1;

	while (high - low > 1) {
		const struct count middle = count_at(density, (low + high) / 2);

		*(middle.time < time && (double)middle.spans < spans ? &low : &high) =
			(low + high) / 2;
	}
	return low;
}

static double
spans_by(const struct span_density *density, ticks time)
{
	const size_t index = count_before(density, time, G_MAXDOUBLE);
	const struct count a = count_at(density, index), b = count_at(density, index + 1);

	return (double)a.spans + (double)(b.spans - a.spans) *
					 (double)(CLAMP(time, a.time, b.time) - a.time) /
					 (double)MAX(b.time - a.time, 1);
}

/* Returns the time that is so many spans later, or earlier, within the window. */
static ticks
moved_by(const struct span_density *density, ticks time, double more)
{
	const double spans = spans_by(density, time) + more;
	const size_t index = count_before(density, TICKS_MAX, spans);
	const struct count a = count_at(density, index), b = count_at(density, index + 1);
	const double part = (spans - (double)a.spans) / (double)(b.spans - a.spans);
	const ticks moved =
		part >= 1 ? b.time : a.time + (ticks)(MAX(part, 0) * (double)(b.time - a.time));

	return more > 0 ? MAX(moved, time) : MIN(moved, time);
}

double
span_density_count(const struct span_density *density, struct range range)
{
	return spans_by(density, range.end) - spans_by(density, range.begin);
}

/* Sorts the stretches, joins those that meet, and returns how many spans they hold. */
static double
join(const struct span_density *density, GArray *stretches)
{
	struct range *all = (void *)stretches->data;
	guint kept = 0;
	double spans = 0;

	g_array_sort(stretches, ticks_compare);
	for (guint i = 0; i < stretches->len; i++) {
		if (kept && all[i].begin <= all[kept - 1].end)
			all[kept - 1].end = MAX(all[kept - 1].end, all[i].end);
		else if (range_length(all[i]))
			all[kept++] = all[i];
	}
	g_array_set_size(stretches, kept);
	for (guint i = 0; i < kept; i++)
		spans += span_density_count(density, all[i]);
	return spans;
}

static bool
add_if_it_fits(const struct span_density *density, GArray *stretches, struct range range,
	       unsigned margin_divisor, double spans)
{
	g_autoptr(GArray) tried = g_array_copy(stretches);

	range = range_clip(range_widen(range, margin_divisor), query_window(density->query));
	if (join(density, g_array_append_val(tried, range)) > spans)
		return false;
	join(density, g_array_append_val(stretches, range));
	return true;
}

GArray *
span_density_choose(const struct span_density *density, const GArray *wanted, double spans)
{
	GArray *stretches = g_array_new(FALSE, FALSE, sizeof(struct range));
	g_autoptr(GArray) cut = g_array_new(FALSE, FALSE, sizeof(struct range));

	for (guint i = 0; i < wanted->len; i++) {
		const struct range range = g_array_index(wanted, struct range, i);

		if (!add_if_it_fits(density, stretches, range, NARROW_MARGIN_DIVISOR, spans))
			g_array_append_val(cut, range);
	}
	for (guint i = 0; i < wanted->len; i++)
		add_if_it_fits(density, stretches, g_array_index(wanted, struct range, i),
			       MARGIN_DIVISOR, spans);

	const double rest = MAX(spans - join(density, stretches), 0);

	g_array_set_size(cut, (guint)MIN(cut->len, rest / LEAST_SPANS_IN_A_PART));
	for (guint i = 0; i < cut->len; i++) {
		struct range range = range_clip(g_array_index(cut, struct range, i),
						query_window(density->query));

		range.begin = moved_by(density, range.end, -rest / cut->len);
		g_array_append_val(stretches, range);
	}
	for (unsigned round = 0; round < WIDENINGS; round++) {
		const double left = spans - join(density, stretches);

		for (guint i = 0; left > 0 && i < stretches->len; i++) {
			struct range *range = &g_array_index(stretches, struct range, i);

			range->begin = moved_by(density, range->begin, -left / 2 / stretches->len);
			range->end = moved_by(density, range->end, left / 2 / stretches->len);
		}
	}
	join(density, stretches);
	return stretches;
}
