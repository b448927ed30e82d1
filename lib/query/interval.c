#include "lib/query/interval.h"

#include <inttypes.h>
#include <string.h>

#include "lib/base/error.h"

#define NS_PER_MS UINT64_C(1000000)

/* What a number without a unit means; it is the same at both ends. */
enum bare_number {
	BARE_TICKS,
	BARE_SECONDS,
	BARE_MILLISECONDS,
	BARE_ZERO_ONLY, /* beside a unit, 5 in 5:10ms could mean anything */
};

static bool
is_bare(const char *text)
{
	return !text[strspn(text, "0123456789.")];
}

static bool
parse_bare(const char *text, enum bare_number meaning, struct bound *bound)
{
	const uint64_t scale = meaning == BARE_TICKS	      ? 1
			       : meaning == BARE_MILLISECONDS ? NS_PER_MS
							      : NS_PER_SECOND;

	bound->in_ticks = meaning == BARE_TICKS;
	if (bound->in_ticks && strchr(text, '.'))
		return false;
	return take_decimal(&text, scale, &bound->value) && !*text &&
	       (meaning != BARE_ZERO_ONLY || bound->value == 0);
}

static bool
parse_bound(const char *text, enum bare_number meaning, struct bound *bound)
{
	if (!*text)
		return true;
	if (*text == '+' || *text == '-')
		bound->kind = *text++ == '+' ? BOUND_LENGTH : BOUND_FROM_LAST;
	else if (is_bare(text) && (meaning == BARE_TICKS || meaning == BARE_SECONDS))
		bound->kind = BOUND_ABSOLUTE;
	else
		bound->kind = BOUND_FROM_FIRST;
	return is_bare(text) ? parse_bare(text, meaning, bound)
			     : duration_parse(text, &bound->value);
}

static enum bare_number
guess_meaning(const char *begin, const char *end)
{
	const bool end_is_point = *end != '+' && *end != '-';

	if (!is_bare(begin + (*begin == '-')) || (end_is_point && !is_bare(end)))
		return BARE_ZERO_ONLY;
	/* 0:+10ms surely means the trace's first 10 ms, not those after boot. */
	if (strcmp(begin, "0") == 0 && !end_is_point && !is_bare(end + 1))
		return BARE_ZERO_ONLY;
	if (strchr(begin, '.') || (is_bare(end + !end_is_point) && strchr(end, '.')))
		return BARE_SECONDS;
	return BARE_TICKS;
}

static bool
is_backwards(const struct interval *interval)
{
	const struct bound *begin = &interval->begin, *end = &interval->end;

	if (end->kind == BOUND_LENGTH)
		return end->value == 0;
	if (begin->kind != end->kind || begin->kind == BOUND_OPEN)
		return false;
	return begin->kind == BOUND_FROM_LAST ? begin->value <= end->value
					      : begin->value >= end->value;
}

bool
interval_parse(const char *text, struct interval *interval, GError **err)
{
	const bool prefixed = *text == 'c' || *text == 'm';
	g_autoptr(GString) compact = g_string_new(text + prefixed);

	g_string_replace(compact, " ", "", 0);

	/* perf writes a comma between the ends. */
	g_auto(GStrv) ends = g_strsplit_set(compact->str, ":,", 0);
	bool valid = g_strv_length(ends) == 2;

	*interval = (struct interval){ 0 };
	if (valid) {
		const enum bare_number meaning = !prefixed	? guess_meaning(ends[0], ends[1])
						 : *text == 'c' ? BARE_TICKS
								: BARE_MILLISECONDS;

		valid = parse_bound(ends[0], meaning, &interval->begin) &&
			parse_bound(ends[1], meaning, &interval->end) &&
			interval->begin.kind != BOUND_LENGTH;
	}
	if (!valid)
		return misuse(err,
			      "-i %s: not an interval; write 1.5ms:20ms, 2s:+10ms, -20ms:, "
			      "1234.50:1234.75 (absolute seconds) or A:B (timestamps)",
			      text);
	return !is_backwards(interval) || misuse(err, "-i %s: it must end after it starts", text);
}

bool
interval_is_whole(const struct interval *interval)
{
	return interval->begin.kind == BOUND_OPEN && interval->end.kind == BOUND_OPEN;
}

static bool
needs_frequency(const struct bound *bound)
{
	return !bound->in_ticks && bound->value != 0;
}

bool
interval_needs_frequency(const struct interval *interval)
{
	return needs_frequency(&interval->begin) || needs_frequency(&interval->end);
}

bool
interval_needs_last(const struct interval *interval)
{
	return interval->begin.kind == BOUND_FROM_LAST || interval->end.kind == BOUND_FROM_LAST;
}

static ticks
bound_ticks(const struct bound *bound, uint64_t hz)
{
	return bound->in_ticks ? bound->value : ticks_from_ns(bound->value, hz);
}

/* `from` is the first event, or the start of an interval that has a length. */
static ticks
resolve(const struct bound *bound, ticks from, ticks last, uint64_t hz)
{
	const ticks value = bound_ticks(bound, hz);

	if (bound->kind == BOUND_ABSOLUTE)
		return value;
	if (bound->kind == BOUND_FROM_LAST)
		return last - MIN(value, last);
	return from + MIN(value, TICKS_MAX - from);
}

struct range
interval_resolve(const struct interval *interval, ticks first, ticks last, uint64_t hz)
{
	const bool open_begin = interval->begin.kind == BOUND_OPEN;
	const ticks begin = resolve(&interval->begin, first, last, hz);
	const ticks from = interval->end.kind == BOUND_LENGTH ? begin : first;
	const ticks end = interval->end.kind == BOUND_OPEN
				  ? TICKS_MAX
				  : resolve(&interval->end, from, last, hz);

	return (struct range){ open_begin ? 0 : begin, open_begin ? end : MAX(begin, end) };
}

static void
append_offset(GString *out, uint64_t ns)
{
	const bool seconds = ns >= NS_PER_SECOND;
	const uint64_t unit = seconds ? NS_PER_SECOND : NS_PER_MS;

	g_string_append_printf(out, "%" PRIu64 ".%0*" PRIu64, ns / unit, seconds ? 9 : 6,
			       ns % unit);
	while (out->str[out->len - 1] == '0')
		g_string_truncate(out, out->len - 1);
	if (out->str[out->len - 1] == '.')
		g_string_truncate(out, out->len - 1);
	g_string_append(out, seconds ? "s" : "ms");
}

char *
interval_spell_absolute(struct range range, uint64_t hz)
{
	if (hz != NS_PER_SECOND)
		return g_strdup_printf("c%" PRIu64 ":%" PRIu64, range.begin, range.end);
	return g_strdup_printf("%" PRIu64 ".%09" PRIu64 ":%" PRIu64 ".%09" PRIu64, range.begin / hz,
			       range.begin % hz, range.end / hz, range.end % hz);
}

char *
interval_spell(struct range range, ticks first, uint64_t hz)
{
	if (!hz)
		return interval_spell_absolute(range, hz);

	GString *out = g_string_new(NULL);

	append_offset(out, ticks_to_ns(MAX(range.begin, first) - first, hz));
	g_string_append_c(out, ':');
	append_offset(out, ticks_to_ns(MAX(range.end, first) - first, hz));
	return g_string_free(out, FALSE);
}
