#include "lib/base/ticks.h"

#include <inttypes.h>
#include <string.h>

#include "lib/base/put.h"
#include "lib/base/wide.h"

static uint64_t
rescale(uint64_t value, uint64_t times, uint64_t over)
{
	if (times == over || !times || !over)
		return value;

	const struct wide result =
		wide_divide(wide_add(wide_multiply(value, times), wide_of(over / 2, false)), over);

	return result.high ? UINT64_MAX : result.low;
}

uint64_t
ticks_to_ns(ticks time, uint64_t hz)
{
	return rescale(time, NS_PER_SECOND, hz);
}

ticks
ticks_from_ns(uint64_t ns, uint64_t hz)
{
	return rescale(ns, hz, NS_PER_SECOND);
}

const char *
ticks_unit(uint64_t hz)
{
	return hz ? "ns" : "cycles";
}

const char *
duration_unit(size_t thousands, bool is_time)
{
	static const char *const times[DURATION_UNITS] = { "ns", "µs", "ms", "s" };
	static const char *const cycles[DURATION_UNITS] = { "cycles", "kcycles", "Mcycles",
							    "Gcycles" };

	return (is_time ? times : cycles)[thousands];
}

void
append_duration(GString *out, ticks duration, uint64_t hz)
{
	static const uint64_t powers_of_ten[] = { 1, 10, 100 };
	const uint64_t value = ticks_to_ns(duration, hz);
	size_t unit = 0;
	uint64_t scale = 1;

	while (unit + 1 < DURATION_UNITS && rescale(value, 1, scale) >= 1000) {
		scale *= 1000;
		unit++;
	}

	unsigned decimals = unit ? 2 : 0;

	while (decimals && rescale(value, powers_of_ten[decimals], scale) >= 1000)
		decimals--;

	const uint64_t shown = rescale(value, powers_of_ten[decimals], scale);

	append_grouped(out, shown / powers_of_ten[decimals]);
	if (decimals)
		g_string_append_printf(out, ".%0*" PRIu64, (int)decimals,
				       shown % powers_of_ten[decimals]);
	g_string_append_c(out, ' ');
	g_string_append(out, duration_unit(unit, hz));
}

char *
duration_text(ticks duration, uint64_t hz)
{
	GString *out = g_string_new(NULL);

	append_duration(out, duration, hz);
	return g_string_free(out, FALSE);
}

bool
take_decimal(const char **text, uint64_t scale, uint64_t *value)
{
	const char *at = *text;
	struct wide total = { 0 };

	if (!g_ascii_isdigit(at[*at == '.']))
		return false;
	for (; g_ascii_isdigit(*at); at++) {
		total = wide_add(wide_multiply(total.low, 10),
				 wide_multiply((uint64_t)(*at - '0'), scale));
		if (total.high)
			return false;
	}
	if (*at == '.') {
		for (at++; g_ascii_isdigit(*at); at++) {
			scale /= 10;
			total = wide_add(total, wide_multiply((uint64_t)(*at - '0'), scale));
		}
	}
	*text = at;
	*value = total.low;
	return !total.high;
}

bool
duration_parse(const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 },	   { "us", 1000 },	   { "µs", 1000 },
		{ "ms", 1000000 }, { "s", NS_PER_SECOND },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		const char *at = text;

		if (take_decimal(&at, units[i].ns, ns) && strcmp(at, units[i].name) == 0)
			return true;
	}
	return false;
}
