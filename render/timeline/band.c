/*
 * Cells are painted one colour at a time, each as the outline of its layer of the stack. Heights
 * are whole tenths of a pixel. A cell's rounding error is carried to the next cell of that colour,
 * so a thin layer keeps its area too.
 */
#include "render/timeline/band.h"

#include <math.h>

#include "lib/base/names.h"
#include "render/timeline/grid.h"
#include "render/timeline/text.h"

#define TENTHS 10.0
#define LABEL_INSET 4
#define LEAST_LABELLED_HEIGHT 12
#define LEAST_SEPARATED_WIDTH 4
#define WIDE_PIECE 32
#define LEAST_CUT_LABEL 56
/* Pieces of one thread that are closer than this share a label. */
#define UNBROKEN_GAP 0.5
#define HAIRLINE 0.6
/* A cell with less paint than this, in square pixels, cannot be seen. */
#define LEAST_SEEN_AREA 0.7
#define SUBPIXEL_HEIGHT 2

struct cell {
	double from, to;
	long foot, top; /* of the current layer, in tenths from the band's base */
	double area;	/* of all layers so far, before rounding */
};

struct painting {
	struct draw_context *context;
	struct canvas *canvas;
	const struct band *band;
	struct grid grid;
	struct cell *cells;
};

static double
x_of(const struct draw_context *context, place at)
{
	return round(context_x_of_place(context, at) * TENTHS) / TENTHS;
}

static double
y_of(const struct band *band, double height)
{
	return band->hangs ? band->box.y + height : band->box.y + band->box.height - height;
}

double
band_depth(const struct band *band, unsigned colour_index)
{
	if (colour_index == COLOUR_UNKNOWN && band->low_unknown)
		return ceil(band->box.height / 3);
	return band->box.height * (colour_index == COLOUR_BLOCKED ? BLOCKED_DEPTH : 1);
}

static struct box
box_of(const struct painting *painting, const struct piece *piece)
{
	const struct band *band = painting->band;
	const double x = x_of(painting->context, piece->from),
		     depth = band_depth(band, piece->colour_index) *
			     (piece->level > 0 ? piece->level / band->full : 1);

	return (struct box){ x, MIN(y_of(band, 0), y_of(band, depth)),
			     x_of(painting->context, piece->to) - x, depth };
}

static void
place_cells(struct painting *painting)
{
	const struct grid *grid = &painting->grid;
	const place end = painting->context->timeline->scale.columns * COLUMN;

	painting->cells = g_new0(struct cell, grid->cells);
	for (size_t i = 0; i < grid->cells; i++) {
		const place from = (place)i * grid->cell_width;
		const bool whole = painting->band->overlaps;

		painting->cells[i].from =
			x_of(painting->context, whole ? from : grid->free_from[i]);
		painting->cells[i].to =
			x_of(painting->context,
			     whole ? MIN(from + grid->cell_width, end) : grid->free_to[i]);
	}
}

static void
stack_layer(struct painting *painting, unsigned colour_index)
{
	const struct band *band = painting->band;
	const struct grid *grid = &painting->grid;
	const double cell_area = (context_x_of_place(painting->context, grid->cell_width) -
				  painting->context->left) *
				 band_depth(band, colour_index) / (band->full > 0 ? band->full : 1);
	const long ceiling = lround(band->box.height * TENTHS);
	double carry = 0;

	for (size_t i = 0; i < grid->cells; i++) {
		struct cell *cell = &painting->cells[i];
		const double width = cell->to - cell->from,
			     area = grid->shares[colour_index][i] * cell_area;

		cell->foot = cell->top;
		if (area <= 0 || width <= 0)
			continue;

		const long wanted = lround((area + carry) / width * TENTHS);
		const long height = MAX(wanted, 0);

		/* Only rounding is carried over: a full cell's excess would be painted too late. */
		carry += area - (double)height * width / TENTHS;
		cell->top = MIN(cell->foot + height, ceiling);
		if (colour_index != COLOUR_UNKNOWN)
			cell->area += area;
	}
}

/* Adds an outline along the tops of cells `first` to `last`, and back along their feet. */
static void
trace_stretch(const struct painting *painting, size_t first, size_t last)
{
	const struct cell *cells = painting->cells;
	const struct band *band = painting->band;
	struct canvas *canvas = painting->canvas;

	canvas_move(canvas, cells[first].from, y_of(band, (double)cells[first].top / TENTHS));
	for (size_t i = first; i <= last; i++) {
		const long next = i < last ? cells[i + 1].top : cells[i].foot;

		if (next != cells[i].top) {
			canvas_line(canvas, cells[i].to, y_of(band, (double)cells[i].top / TENTHS));
			canvas_line(canvas, cells[i].to, y_of(band, (double)next / TENTHS));
		}
	}
	for (size_t i = last; i > first; i--) {
		if (cells[i - 1].foot != cells[i].foot) {
			canvas_line(canvas, cells[i].from,
				    y_of(band, (double)cells[i].foot / TENTHS));
			canvas_line(canvas, cells[i].from,
				    y_of(band, (double)cells[i - 1].foot / TENTHS));
		}
	}
	canvas_line(canvas, cells[first].from, y_of(band, (double)cells[first].foot / TENTHS));
	canvas_close(canvas);
}

/* Adds the current layer's outline, and returns whether it is large enough to see. */
static bool
trace_layer(const struct painting *painting)
{
	const struct cell *cells = painting->cells;
	long thickest = 0;

	for (size_t first = 0; first < painting->grid.cells; first++) {
		size_t last = first;

		if (cells[first].top == cells[first].foot)
			continue;
		while (last + 1 < painting->grid.cells && cells[last + 1].from == cells[last].to &&
		       cells[last + 1].top != cells[last + 1].foot)
			last++;
		trace_stretch(painting, first, last);
		first = last;
	}
	for (size_t i = 0; i < painting->grid.cells; i++)
		thickest = MAX(thickest, cells[i].top - cells[i].foot);
	return (double)thickest / TENTHS >= LEAST_SEEN_AREA;
}

/* Paints a colour as one path, since separate shapes show a seam where they meet. */
static void
paint_colour(struct painting *painting, unsigned colour_index)
{
	const struct lane *lane = painting->band->lane;
	struct draw_context *context = painting->context;
	bool visible = false;

	if (painting->grid.shares[colour_index]) {
		stack_layer(painting, colour_index);
		visible = trace_layer(painting);
	}
	for (size_t i = 0; i < lane_piece_count(lane); i++) {
		const struct piece *piece = lane_piece(lane, i);

		if (piece->colour_index == colour_index && grid_keeps(&painting->grid, piece)) {
			canvas_box(painting->canvas, box_of(painting, piece));
			visible = true;
		}
	}

	g_autofree char *tooltip =
		colour_text(context->timeline, colour_index, painting->band->subject);

	canvas_paint(painting->canvas, context_paint(context, colour_index), tooltip);
	if (visible && colour_index < COLOUR_STATE)
		context->colours |= 1U << colour_index;
}

static bool
is_continued(const struct piece *left, const struct piece *right)
{
	return left->colour_index == right->colour_index && left->name == right->name &&
	       left->id == right->id && left->colour_index != COLOUR_SECTION;
}

static void
label_box(const struct painting *painting, const struct piece *piece, struct box box)
{
	const struct pen pen = { { .size = box.height >= 16 ? 11 : 10 },
				 colour_for_text_on(
					 context_colour(painting->context, piece->colour_index)),
				 ANCHOR_START };
	const double room = box.width - 1.5 * LABEL_INSET;

	/* A name is left out if only its first few letters would fit. */
	if (piece->name && room > 0 &&
	    (room >= LEAST_CUT_LABEL || room >= font_width(pen.font, piece->name)))
		canvas_label(painting->canvas, pen, box.x + LABEL_INSET, box.y + box.height / 2,
			     room, piece->name);
}

static void
label_pieces(const struct painting *painting)
{
	const struct lane *lane = painting->band->lane;

	if (painting->band->box.height < LEAST_LABELLED_HEIGHT)
		return;
	for (size_t i = 0; i < lane_piece_count(lane);) {
		const struct piece *first = lane_piece(lane, i);
		struct box box = box_of(painting, first);

		for (i++; i < lane_piece_count(lane) && is_continued(first, lane_piece(lane, i));
		     i++) {
			const struct box next = box_of(painting, lane_piece(lane, i));

			if (next.x - box.x - box.width >= UNBROKEN_GAP)
				break;
			box.width = next.x + next.width - box.x;
		}
		label_box(painting, first, box);
	}
}

/* Puts each tooltip on a transparent box over its piece. */
static void
add_tooltips(const struct painting *painting)
{
	const struct band *band = painting->band;

	for (size_t i = 0; i < lane_piece_count(band->lane); i++) {
		const struct piece *piece = lane_piece(band->lane, i);
		const struct box box = box_of(painting, piece);

		if (box.width < painting->context->detail.tooltip_width)
			continue;

		g_autofree char *tooltip =
			piece_text(painting->context->timeline, piece, band->subject);

		canvas_box(painting->canvas, box);
		canvas_paint(painting->canvas, (struct paint){ .transparency = 1 }, tooltip);
	}
}

/*
 * A hairline between pieces keeps them apart where their colours do not, as in grey print. It takes
 * from their area, so a colour whose area is a thread's time gets it only on wide pieces.
 */
static void
separate_neighbours(const struct painting *painting)
{
	const struct lane *lane = painting->band->lane;

	for (size_t i = 1; i < lane_piece_count(lane); i++) {
		const struct piece *left = lane_piece(lane, i - 1), *right = lane_piece(lane, i);
		const struct box before = box_of(painting, left), after = box_of(painting, right);
		const bool alike = left->colour_index == right->colour_index &&
				   left->colour_index >= THREAD_COLOURS;

		if (!is_continued(left, right) &&
		    fabs(after.x - before.x - before.width) < HAIRLINE &&
		    MIN(before.width, after.width) >= (alike ? LEAST_SEPARATED_WIDTH : WIDE_PIECE))
			canvas_box(painting->canvas, (struct box){ after.x - HAIRLINE / 2, after.y,
								   HAIRLINE, after.height });
	}
	canvas_fill(painting->canvas, painting->context->figure.theme->background, NULL);
}

/*
 * Marks cells whose time is too little to see. The colour is neutral, so that no thread's area is
 * more than its time.
 */
static void
mark_subpixel_cells(const struct painting *painting)
{
	const struct band *band = painting->band;
	const double height = MIN(SUBPIXEL_HEIGHT, band->box.height / 3);
	const double y = MIN(y_of(band, 0), y_of(band, height));

	for (size_t i = 0; i < painting->grid.cells; i++) {
		const struct cell *cell = &painting->cells[i];
		const double from = cell->from;
		size_t end = i;

		for (; end < painting->grid.cells && cell->area > 0 &&
		       cell->area < LEAST_SEEN_AREA && cell->to - cell->from > 1 - 1 / TENTHS;
		     cell++)
			end++;
		if (end > i) {
			canvas_box(painting->canvas,
				   (struct box){ from, y, cell[-1].to - from, height });
			painting->context->features |= FEATURE_SUBPIXEL;
			i = end;
		}
	}
	canvas_fill(painting->canvas, painting->context->figure.theme->rule,
		    "too brief to draw; zoom in with -i");
}

void
band_paint(struct draw_context *context, const struct band *band)
{
	struct painting painting = { .context = context,
				     .canvas = context->figure.canvas,
				     .band = band };

	context->row->bands[context->row->band_count] = *band;
	context->row->bands[context->row->band_count++].subject = text_intern(band->subject);
	if (lane_is_empty(band->lane))
		return;
	grid_init(&painting.grid, band->lane, context->timeline->scale.columns,
		  band->coarse ? context->detail.coarse_merge : context->detail.merge);
	place_cells(&painting);
	if (band->shows_subpixel) {
		/* The marks go underneath, so the layers are first stacked only to measure them. */
		for (unsigned colour_index = 0; colour_index < band->lane->colours; colour_index++)
			if (painting.grid.shares[colour_index])
				stack_layer(&painting, colour_index);
		mark_subpixel_cells(&painting);
		for (size_t i = 0; i < painting.grid.cells; i++)
			painting.cells[i].top = 0;
	}
	for (unsigned colour_index = 0; colour_index < band->lane->colours; colour_index++)
		paint_colour(&painting, colour_index);
	if (band->labelled) {
		separate_neighbours(&painting);
		label_pieces(&painting);
	}
	add_tooltips(&painting);
	g_free(painting.cells);
	grid_clear(&painting.grid);
}
