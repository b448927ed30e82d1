#include "render/svg_path.h"

#include <math.h>
#include <stdlib.h>

#include "lib/base/put.h"

#define CURVE_POINTS 3

/* Coordinates are in units of the last decimal place. */
struct point {
	int64_t x, y;
};

struct compactor {
	GString *out;
	unsigned decimals;
	int64_t per_pixel;
	struct point at, start;
};

static struct point
rounded(const struct compactor *c, const cairo_path_data_t *data)
{
	return (struct point){ llround(data->point.x * (double)c->per_pixel),
			       llround(data->point.y * (double)c->per_pixel) };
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
compact_line(struct compactor *c, struct point to)
{
	if (to.x != c->at.x)
		put_points(c, to.y == c->at.y ? 'h' : 'l', &to, 1);
	else if (to.y != c->at.y)
		put_points(c, 'v', &to, 1);
}

static void
compact_curve(struct compactor *c, const cairo_path_data_t data[CURVE_POINTS])
{
	struct point points[CURVE_POINTS];

	for (size_t i = 0; i < CURVE_POINTS; i++)
		points[i] = rounded(c, &data[i]);
	put_points(c, 'c', points, CURVE_POINTS);
}

void
append_compact_path(GString *out, const cairo_path_t *path, unsigned decimals)
{
	struct compactor c = { .out = out,
			       .decimals = decimals,
			       .per_pixel = decimals == 1 ? 10 : 100 };

	for (int i = 0, next; i < path->num_data; i = next) {
		const cairo_path_data_t *data = &path->data[i];

		next = i + data->header.length;
		switch (data->header.type) {
		case CAIRO_PATH_MOVE_TO:
			/* cairo follows every close with a move that leads nowhere. */
			if (next == path->num_data ||
			    path->data[next].header.type == CAIRO_PATH_MOVE_TO)
				break;
			c.start = rounded(&c, data + 1);
			put_points(&c, 'm', &c.start, 1);
			break;
		case CAIRO_PATH_LINE_TO:
			compact_line(&c, rounded(&c, data + 1));
			break;
		case CAIRO_PATH_CURVE_TO:
			compact_curve(&c, data + 1);
			break;
		case CAIRO_PATH_CLOSE_PATH:
			g_string_append_c(out, 'z');
			c.at = c.start;
			break;
		}
	}
}
