#include "render/path.h"

#include <stdbool.h>
#include <stdlib.h>

#include "lib/base/put.h"
#include "lib/base/ticks.h"

#define MILLIONTHS 1000000
#define CURVE_POINTS 3

/* In units of the last decimal place. */
struct point {
	int64_t x, y;
};

struct compactor {
	GString *out;
	const char *in;
	unsigned decimals;
	int64_t per_pixel;
	struct point at, start;
};

static int64_t
take_coordinate(struct compactor *c)
{
	const uint64_t unit = MILLIONTHS / (uint64_t)c->per_pixel;
	uint64_t value = 0;

	c->in += *c->in == ' ';

	const bool negative = *c->in == '-';

	c->in += negative;
	take_decimal(&c->in, MILLIONTHS, &value);
	value = (value + unit / 2) / unit;
	return negative ? -(int64_t)value : (int64_t)value;
}

static struct point
take_point(struct compactor *c)
{
	const int64_t x = take_coordinate(c);

	return (struct point){ x, take_coordinate(c) };
}

static void
put_step(struct compactor *c, int64_t step)
{
	const uint64_t size = (uint64_t)llabs(step);
	const uint64_t whole = size / (uint64_t)c->per_pixel, part = size % (uint64_t)c->per_pixel;
	char *to = put_room(c->out, 3 * PUT_NUMBER_ROOM);

	if (step < 0)
		*to++ = '-';
	else if (g_ascii_isdigit(to[-1]))
		*to++ = ' ';
	if (whole || !part)
		to = put_unsigned(to, whole);
	if (part) {
		*to++ = '.';
		to = put_padded(to, part, c->decimals);
		to -= to[-1] == '0';
	}
	put_done(c->out, to);
}

static void
put_points(struct compactor *c, char command, const struct point *points, size_t count)
{
	g_string_append_c(c->out, command);
	for (size_t i = 0; i < count; i++) {
		if (command != 'v')
			put_step(c, points[i].x - c->at.x);
		if (command != 'h')
			put_step(c, points[i].y - c->at.y);
	}
	c->at = points[count - 1];
}

static void
compact_line(struct compactor *c)
{
	const struct point to = take_point(c);

	if (to.x != c->at.x)
		put_points(c, to.y == c->at.y ? 'h' : 'l', &to, 1);
	else if (to.y != c->at.y)
		put_points(c, 'v', &to, 1);
}

static void
compact_move(struct compactor *c)
{
	const struct point to = take_point(c);
	const char next = c->in[strspn(c->in, " ")];

	/* cairo follows every Z with a move that leads nowhere. */
	if (next && next != 'M') {
		put_points(c, 'm', &to, 1);
		c->start = to;
	}
}

static void
compact_curve(struct compactor *c)
{
	struct point points[CURVE_POINTS];

	for (size_t i = 0; i < CURVE_POINTS; i++)
		points[i] = take_point(c);
	put_points(c, 'c', points, CURVE_POINTS);
}

void
append_compact_path(GString *out, const char *path, unsigned decimals)
{
	struct compactor c = {
		.out = out, .in = path, .decimals = decimals, .per_pixel = decimals == 1 ? 10 : 100
	};

	while (*c.in) {
		const char command = *c.in++;

		if (command == 'M') {
			compact_move(&c);
		} else if (command == 'L') {
			compact_line(&c);
		} else if (command == 'C') {
			compact_curve(&c);
		} else if (command == 'Z') {
			g_string_append_c(out, 'z');
			c.at = c.start;
		}
	}
}
