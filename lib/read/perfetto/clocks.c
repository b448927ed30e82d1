#include "lib/read/perfetto/clocks.h"

#define FIRST_OWN_CLOCK 64
#define LAST_OWN_CLOCK 127
/* A smaller change of offset is jitter, and following it would change order and durations. */
#define MIN_STEP_NS 1000000

enum {
	SNAPSHOT_CLOCK = BYTES(1),
	CLOCK_ID = VARINT(1),
	CLOCK_VALUE = VARINT(2),
	CLOCK_IS_INCREMENTAL = VARINT(3),
	CLOCK_UNIT = VARINT(4),
};

/* From this time of a clock on, adding `offset` gives the time of its base. */
struct clock_step {
	uint64_t since, offset;
};

struct clock {
	uint32_t base; /* the boot clock, unless this is a sequence's own */
	uint64_t unit; /* in nanoseconds */
	bool is_incremental;
	uint64_t latest; /* in its units */
	GArray *steps;	 /* empty if it has been forgotten; a suspend adds one */
};

static bool
is_own(uint64_t id)
{
	return id >= FIRST_OWN_CLOCK && id <= LAST_OWN_CLOCK;
}

static uint64_t
unit_of(struct cursor reading)
{
	const uint64_t unit = wire_find(reading, CLOCK_UNIT).value;

	return unit ? unit : 1;
}

static uint64_t
time_on_base(const struct clock *clock, uint64_t ns)
{
	const struct clock_step *steps = &g_array_index(clock->steps, struct clock_step, 0);
	size_t low = 0;

	for (size_t high = clock->steps->len; high - low > 1;) {
		const size_t middle = (low + high) / 2;

		*(steps[middle].since <= ns ? &low : &high) = middle;
	}
	return ns + steps[low].offset;
}

/* A trace that relates no clock to the boot clock is taken to have only one. */
static ticks
boot_time(const struct clocks *shared, uint32_t id, uint64_t ns)
{
	const struct clock *clock = idmap_get(&shared->by_id, id);

	if (clock)
		ns = time_on_base(clock, ns);
	else if (id != PERFETTO_CLOCK_BOOT && (shared->by_id.count || id >= FIRST_OWN_CLOCK))
		return TICKS_MAX;
	return ns <= INT64_MAX ? ns : TICKS_MAX;
}

/* A clock's reading in nanoseconds. */
struct reading {
	uint32_t id;
	uint64_t ns;
};

/* Finds the reading that the others of a snapshot are related to. Its id is 0 if there is none. */
static struct reading
find_base(const struct clocks *shared, struct cursor snapshot)
{
	struct reading base = { 0 };

	for (struct cursor one; wire_next_of(&snapshot, SNAPSHOT_CLOCK, &one);) {
		const struct reading reading = { (uint32_t)wire_find(one, CLOCK_ID).value,
						 wire_find(one, CLOCK_VALUE).value * unit_of(one) };

		if (reading.id == PERFETTO_CLOCK_BOOT)
			return reading;
		if (!base.id && boot_time(shared, reading.id, reading.ns) != TICKS_MAX)
			base = reading;
	}
	return base;
}

static void
relate(struct clocks *clocks, uint32_t id, struct cursor reading, struct reading base)
{
	struct clock *clock = idmap_ensure(&clocks->by_id, id, sizeof(*clock));

	if (!clock->steps)
		clock->steps = g_array_new(FALSE, FALSE, sizeof(struct clock_step));
	clock->base = base.id;
	clock->unit = unit_of(reading);
	clock->is_incremental = is_own(id) && wire_find(reading, CLOCK_IS_INCREMENTAL).value;
	clock->latest = wire_find(reading, CLOCK_VALUE).value;

	const uint64_t ns = clock->latest * clock->unit;
	const struct clock_step step = { ns, base.ns - ns };

	if (is_own(id)) {
		g_array_set_size(clock->steps, 0);
	} else if (clock->steps->len) {
		const struct clock_step *last =
			&g_array_index(clock->steps, struct clock_step, clock->steps->len - 1);

		if (ns <= last->since ||
		    MIN(step.offset - last->offset, last->offset - step.offset) < MIN_STEP_NS)
			return;
	}
	g_array_append_val(clock->steps, step);
}

void
clocks_add_snapshot(struct clocks *shared, struct clocks *own, struct cursor snapshot)
{
	const struct reading base = find_base(shared, snapshot);
	const struct reading boot = { PERFETTO_CLOCK_BOOT, boot_time(shared, base.id, base.ns) };
	const bool knows_boot = base.id == PERFETTO_CLOCK_BOOT || shared->by_id.count;

	for (struct cursor one; base.id && wire_next_of(&snapshot, SNAPSHOT_CLOCK, &one);) {
		const uint32_t id = (uint32_t)wire_find(one, CLOCK_ID).value;

		if (is_own(id))
			relate(own, id, one, base);
		else if (id != base.id && knows_boot)
			relate(shared, id, one, boot);
	}
}

ticks
clocks_convert(const struct clocks *shared, struct clocks *own, uint32_t id, uint64_t value)
{
	struct clock *clock = idmap_get(is_own(id) ? &own->by_id : &shared->by_id, id);

	if (!is_own(id))
		return boot_time(shared, id, clock ? value * clock->unit : value);
	if (!clock || !clock->steps->len)
		return TICKS_MAX;
	if (clock->is_incremental)
		value = clock->latest += value;
	return boot_time(shared, clock->base, time_on_base(clock, value * clock->unit));
}

void
clocks_forget_incremental(struct clocks *own)
{
	for (size_t i = 0; i < own->by_id.capacity; i++) {
		const struct clock *clock = own->by_id.slots[i].value;

		if (clock && clock->is_incremental)
			g_array_set_size(clock->steps, 0);
	}
}

static void
clock_free(void *self)
{
	struct clock *clock = self;

	g_array_unref(clock->steps);
	g_free(clock);
}

void
clocks_clear(struct clocks *clocks)
{
	idmap_clear(&clocks->by_id, clock_free);
}
