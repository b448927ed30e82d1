#include "lib/analysis/meanwhile.h"

#include "lib/analysis/worst_waits.h"

/* A point's value is a holder above a CPU's number. */
#define HOLDER_SHIFT 16

/* A wait, among those in the order of their starts. */
struct suspect {
	struct range range;
	ticks latest_end; /* of this one and all before it */
	uint32_t rank;
	uint16_t cpu;
};

struct inquiry {
	GArray *suspects;
	size_t begun;	     /* how many of them start before the slice in hand ends */
	ticks *slice_starts; /* for each CPU */
	struct meanwhile *found;
};

void
meanwhile_log(struct series *log, const struct slice *slice)
{
	const uint64_t holder = slice->thread ? FIRST_THREAD + (uint64_t)slice->thread->index
				: slice->state == CPU_IDLE ? HOLDER_IDLE
							   : HOLDER_UNKNOWN;

	series_add(log, slice->whole.end, holder << HOLDER_SHIFT | slice->cpu);
}

static void
examine_slice(struct inquiry *inquiry, struct range slice, uint16_t cpu, uint32_t holder)
{
	const struct suspect *suspects = &g_array_index(inquiry->suspects, struct suspect, 0);

	while (inquiry->begun < inquiry->suspects->len &&
	       suspects[inquiry->begun].range.begin < slice.end)
		inquiry->begun++;
	for (size_t i = inquiry->begun; i > 0 && suspects[i - 1].latest_end > slice.begin; i--) {
		const struct suspect *suspect = &suspects[i - 1];
		const bool own = suspect->cpu == cpu;
		const ticks shared = own || holder == HOLDER_IDLE
					     ? range_length(range_clip(slice, suspect->range))
					     : 0;

		if (shared)
			ledger_account(own ? &inquiry->found->held : &inquiry->found->idle,
				       suspect->rank, own ? holder : cpu)
				->total += shared;
	}
}

static void
examine_slices(void *self, const struct point *points, size_t count)
{
	struct inquiry *inquiry = self;

	for (size_t i = 0; i < count; i++) {
		const uint16_t cpu = (uint16_t)points[i].value;
		const uint32_t holder = (uint32_t)(points[i].value >> HOLDER_SHIFT);

		examine_slice(inquiry, (struct range){ inquiry->slice_starts[cpu], points[i].time },
			      cpu, holder);
		inquiry->slice_starts[cpu] = points[i].time;
	}
}

static int
compare_starts(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;

	return (a->range.begin > b->range.begin) - (a->range.begin < b->range.begin);
}

static GArray *
line_up(const GArray *waits)
{
	GArray *suspects = g_array_new(FALSE, FALSE, sizeof(struct suspect));
	ticks latest_end = 0;

	for (uint32_t rank = 0; rank < waits->len; rank++) {
		const struct wait *wait = &g_array_index(waits, struct wait, rank);

		g_array_append_vals(suspects, &(struct suspect){ wait->range, 0, rank, wait->cpu },
				    1);
	}
	g_array_sort(suspects, compare_starts);
	for (size_t i = 0; i < suspects->len; i++) {
		struct suspect *suspect = &g_array_index(suspects, struct suspect, i);

		suspect->latest_end = latest_end = MAX(latest_end, suspect->range.end);
	}
	return suspects;
}

static int
compare_rank_then_longest(const void *left, const void *right)
{
	const struct account *a = left, *b = right;

	if (a->subject != b->subject)
		return a->subject < b->subject ? -1 : 1;
	return (a->total < b->total) - (a->total > b->total);
}

static bool
put_in_order(struct ledger *ledger, const struct query *query, GError **err)
{
	if (ledger->accounts)
		g_array_sort(ledger->accounts, compare_rank_then_longest);
	return ledger_check(ledger, query, err);
}

bool
meanwhile_find(struct meanwhile *found, const struct query *query, const GArray *waits,
	       struct series *log, GError **err)
{
	g_autoptr(GArray) suspects = line_up(waits);
	g_autofree ticks *slice_starts = g_new0(ticks, MAX_CPUS);
	struct inquiry inquiry = { .suspects = suspects,
				   .slice_starts = slice_starts,
				   .found = found };

	return series_each(log, examine_slices, &inquiry, err) &&
	       put_in_order(&found->held, query, err) && put_in_order(&found->idle, query, err);
}

void
meanwhile_clear(struct meanwhile *found)
{
	ledger_clear(&found->held);
	ledger_clear(&found->idle);
}
