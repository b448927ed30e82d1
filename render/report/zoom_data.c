/*
 * This packs what the page needs to redraw the timeline at any zoom: each band that the picture was
 * painted from, with its lane at a finer grain. Lanes are nearly all of the bytes, so they are
 * strings of numbers (json.h):
 *
 *	pieces	for each: the step to its start from the end of the one before, its length, and
 *		its place in the panel's tags
 *	shares	for each cell: NOTHING, or SOMETHING plus its share in STEPS; or REPEAT and a count
 *
 * What rounding takes from one cell goes to the next, so area stays time. A band with a `source`
 * can also be drawn from what slices.c packs, and has no lane here if that is the whole trace.
 */
#include "render/report/html.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/text.h"
#include "render/report/json.h"
#include "render/timeline/band.h"
#include "render/timeline/grid.h"
#include "render/timeline/text.h"

#define STEPS 60
#define FEWEST_CELLS 100

enum token {
	REPEAT,
	NOTHING,
	SOMETHING
};

struct packing {
	GString *out;
	const struct zoomable *zoomable;
	unsigned merge; /* this many columns are one cell */
	bool exact;	/* every piece is kept, however narrow, in a band without a source */
	const bool *has_all_slices; /* for each timeline */
	size_t max_bytes;
	const struct timeline *timeline; /* the one being packed */
	GHashTable *tag_numbers;	 /* each distinct tag's index */
	GString *tags;
};

static void
append_box(GString *out, const char *before, struct box box)
{
	g_string_append(out, before);
	append_real(out, "[", box.x);
	append_real(out, ",", box.y);
	append_real(out, ",", box.width);
	append_real(out, ",", box.height);
	g_string_append_c(out, ']');
}

static guint
hash_tag(const void *key)
{
	const struct piece *piece = key;

	return g_direct_hash(piece->name) * 31 + g_direct_hash(piece->id) +
	       piece->colour_index * 257U + piece->cpu;
}

static gboolean
is_same_tag(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return a->name == b->name && a->id == b->id && a->colour_index == b->colour_index &&
	       a->cpu == b->cpu;
}

static size_t
tag_of(struct packing *packing, const struct piece *piece)
{
	size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(packing->tag_numbers, piece));

	if (number)
		return number - 1;

	g_autofree char *subject = colour_is_wait(piece->colour_index) ? g_strdup(piece->id)
				   : piece->name ? subject_text(piece->name, piece->id)
						 : NULL;

	number = g_hash_table_size(packing->tag_numbers);
	g_hash_table_insert(packing->tag_numbers, (void *)piece, GSIZE_TO_POINTER(number + 1));
	g_string_append_printf(packing->tags, "[%u,%d", piece->colour_index,
			       piece->cpu == CPU_NONE ? -1 : piece->cpu);
	append_name(packing->tags, ",", piece->name);
	append_text(packing->tags, ",", subject, SIZE_MAX);
	if (piece->level > 0)
		append_double(g_string_append_c(packing->tags, ','), piece->level, "%.4g");
	append_literal(packing->tags, "],");
	return number;
}

static void
append_pieces(struct packing *packing, const struct lane *lane, const struct grid *grid, bool exact)
{
	uint64_t end = 0;

	append_literal(packing->out, ",\"pieces\":\"");
	for (size_t i = 0; i < lane_piece_count(lane); i++) {
		const struct piece *piece = lane_piece(lane, i);
		const uint64_t begin = offset_of(packing->timeline, piece->whole.begin);

		if (!exact && !grid_keeps(grid, piece))
			continue;
		append_step(packing->out, end, begin);
		end = offset_of(packing->timeline, piece->whole.end);
		append_number(packing->out, end - begin);
		append_number(packing->out, tag_of(packing, piece));
	}
	g_string_append_c(packing->out, '"');
}

static void
append_run(GString *out, uint64_t token, size_t count)
{
	append_number(out, token);
	if (count > 3) {
		append_number(out, REPEAT);
		append_number(out, count - 1);
		return;
	}
	while (--count)
		append_number(out, token);
}

static void
append_shares(GString *out, const double *shares, size_t cells)
{
	uint64_t last = NOTHING;
	size_t count = 0;
	double carry = 0;

	for (size_t i = 0; i < cells; i++) {
		uint64_t token = NOTHING;

		if (shares[i] > 0) {
			const double steps = MAX(floor(shares[i] * STEPS + carry + 0.5), 0);

			carry += shares[i] * STEPS - steps;
			token = SOMETHING + (uint64_t)steps;
		}
		if (token != last && count) {
			append_run(out, last, count);
			count = 0;
		}
		last = token;
		count++;
	}
	if (last != NOTHING)
		append_run(out, last, count);
}

/* Returns whether any cell has a share. `shares` may be NULL. */
static bool
has_any(const double *shares, size_t cells)
{
	for (size_t i = 0; shares && i < cells; i++)
		if (shares[i] > 0)
			return true;
	return false;
}

static void
append_lane(struct packing *packing, const struct lane *lane, bool exact)
{
	struct lane summed = *lane;
	struct grid grid;

	if (exact)
		summed.pieces = NULL;
	grid_init(&grid, &summed, packing->timeline->scale.columns, packing->merge);
	append_pieces(packing, lane, &grid, exact);
	append_literal(packing->out, ",\"shares\":{");
	for (unsigned colour_index = 0; colour_index < grid.colours; colour_index++) {
		if (!has_any(grid.shares[colour_index], grid.cells))
			continue;
		g_string_append_printf(packing->out, "\"%u\":\"", colour_index);
		append_shares(packing->out, grid.shares[colour_index], grid.cells);
		append_literal(packing->out, "\",");
	}
	close_list(packing->out, "}");
	grid_clear(&grid);
}

static const struct row_layout *
place_of(const struct packing *packing, enum picture_size size, size_t row)
{
	return &g_array_index(packing->zoomable->places[size], struct row_layout, row);
}

/* Returns which of a trace's spans a band shows, or NULL if slices.c does not pack them. */
static const char *
source_of(const struct timeline *timeline, const struct row_layout *where, const struct lane *lane)
{
	if (where->kind == ROW_CPU)
		return lane == &timeline->cpus[where->index].slices	  ? "slices"
		       : lane == &timeline->cpus[where->index].interrupts ? "interrupts"
									  : NULL;
	if (where->kind == ROW_THREAD)
		return lane == &timeline->rows[where->index].running  ? "running"
		       : lane == &timeline->rows[where->index].kernel ? "kernel"
		       : lane == &timeline->rows[where->index].stalls ? "stalls"
								      : NULL;
	return lane == &timeline->all_cpus ? "slices" : lane == &timeline->queue ? "waits" : NULL;
}

static void
append_band(struct packing *packing, size_t row, size_t index)
{
	const struct row_layout *where = place_of(packing, PICTURE_WIDE, row);
	const struct band *band = &where->bands[index];
	const char *source = source_of(packing->timeline, where, band->lane);
	GString *out = packing->out;

	g_string_append_printf(out,
			       "{\"hangs\":%d,\"overlaps\":%d,\"labelled\":%d,\"showsSubpixel\":%d",
			       band->hangs, band->overlaps, band->labelled, band->shows_subpixel);
	append_real(out, ",\"full\":", band->full > 0 ? band->full : 1);
	append_box(out, ",\"boxes\":[", band->box);
	append_box(out, ",", place_of(packing, PICTURE_NARROW, row)->bands[index].box);
	append_literal(out, "],\"depths\":{");
	for (unsigned colour_index = 0; colour_index < band->lane->colours; colour_index++) {
		if (band_depth(band, colour_index) < band->box.height) {
			g_string_append_printf(out, "\"%u\"", colour_index);
			append_real(out, ":", band_depth(band, colour_index) / band->box.height);
			g_string_append_c(out, ',');
		}
	}
	close_list(out, "}");
	append_name(out, ",\"source\":", source);
	if (source && packing->has_all_slices[where->timeline])
		append_literal(out, ",\"pieces\":\"\",\"shares\":{}");
	else
		append_lane(packing, band->lane, packing->exact && !source);
	append_literal(out, "},");
}

static void
append_thread_facts(const struct packing *packing, const struct thread_row *row)
{
	const struct timeline *timeline = packing->timeline;
	g_autofree char *subject = subject_text(row->name, row->id);

	append_text(packing->out, "{\"kind\":\"thread\",\"name\":", subject, SIZE_MAX);
	append_times(packing->out, ",\"life\":[", timeline, row->life);
	g_string_append_printf(packing->out, "],\"threads\":%u", row->threads);
}

static void
append_row_facts(const struct packing *packing, const struct row_layout *where)
{
	const struct timeline *timeline = packing->timeline;

	if (where->kind == ROW_THREAD)
		append_thread_facts(packing, &timeline->rows[where->index]);
	else if (where->kind == ROW_CPU)
		g_string_append_printf(
			packing->out, "{\"kind\":\"cpu\",\"name\":\"CPU %u\",\"cpu\":%u",
			timeline->cpus[where->index].cpu, timeline->cpus[where->index].cpu);
	else if (where->kind == ROW_ENTITY)
		append_name(packing->out,
			    "{\"kind\":\"entity\",\"name\":", where->bands[0].subject);
	else if (where->kind == ROW_ALL_CPUS)
		append_literal(packing->out, "{\"kind\":\"cpus\",\"name\":\"All CPUs\"");
	else
		append_literal(packing->out, "{\"kind\":\"queue\",\"name\":\"Threads\"");
}

static void
append_row(struct packing *packing, size_t row)
{
	const struct row_layout *wide = place_of(packing, PICTURE_WIDE, row);
	const struct row_layout *narrow = place_of(packing, PICTURE_NARROW, row);

	append_row_facts(packing, wide);
	append_box(packing->out, ",\"whole\":[", wide->whole);
	append_box(packing->out, ",", narrow->whole);
	append_box(packing->out, "],\"main\":[", wide->main);
	append_box(packing->out, ",", narrow->main);
	append_literal(packing->out, "],\"bands\":[");
	for (size_t i = 0; i < wide->band_count; i++)
		if (!lane_is_empty(wide->bands[i].lane))
			append_band(packing, row, i);
	close_list(packing->out, "]},");
}

static const char *
role_of(unsigned colour_index)
{
	return colour_index < THREAD_COLOURS	  ? "thread"
	       : colour_index == COLOUR_OTHER	  ? "other"
	       : colour_index == COLOUR_UNKNOWN	  ? "unknown"
	       : colour_is_wait(colour_index)	  ? "waiting"
	       : colour_index == COLOUR_BLOCKED	  ? "blocked"
	       : colour_index == COLOUR_KERNEL	  ? "kernel"
	       : colour_index == COLOUR_FREQUENCY ? "frequency"
	       : colour_index >= COLOUR_STATE	  ? "state"
						  : "";
}

static void
append_palette(const struct packing *packing)
{
	const struct timeline *timeline = packing->timeline;
	const struct draw_context context = { .figure.theme = theme_get(THEME_LIGHT),
					      .timeline = timeline };

	append_literal(packing->out, ",\"palette\":[");
	for (unsigned colour_index = 0; colour_index < COLOUR_STATE + timeline->state_count;
	     colour_index++) {
		const struct paint paint = context_paint(&context, colour_index);
		g_autofree char *name = colour_text(timeline, colour_index, NULL);

		g_string_append_printf(
			packing->out, "{\"role\":\"%s\",\"colour\":\"#%06x\",\"text\":\"#%06x\"",
			role_of(colour_index), paint.colour, colour_for_text_on(paint.colour));
		append_real(packing->out, ",\"opacity\":", 1 - paint.transparency);
		append_text(packing->out, ",\"name\":", name, 2 * (size_t)MAX_NAME_BYTES);
		append_literal(packing->out, "},");
	}
	close_list(packing->out, "]");
}

/* `origin` is text, since it may have more digits than a script's numbers. */
static void
append_panel_facts(const struct packing *packing, size_t index)
{
	const struct timeline *timeline = packing->timeline;
	const uint64_t length = ticks_to_ns(timeline->length, timeline->hz);

	append_text(packing->out, "{\"command\":", packing->zoomable->commands->pdata[index],
		    SIZE_MAX);
	g_string_append_printf(packing->out,
			       ",\"origin\":\"%" PRIu64 "\",\"begin\":%" PRIu64 ",\"end\":%" PRIu64
			       ",\"length\":%" PRIu64 ",\"hasWakeups\":%d",
			       timeline->origin, offset_of(timeline, timeline->window.begin),
			       offset_of(timeline, timeline->window.end), MAX(length, 1),
			       timeline->has_wakeups);
	append_real(packing->out, ",\"cells\":", (double)timeline->scale.columns / packing->merge);
	append_real(packing->out, ",\"trace\":", (double)index);
	append_palette(packing);
}

static size_t
packed_size(const struct packing *packing)
{
	return packing->out->len + packing->tags->len;
}

static void
append_panel(struct packing *packing, size_t index)
{
	const size_t rows = packing->zoomable->places[PICTURE_WIDE]->len;
	size_t row = 0;

	while (row < rows && place_of(packing, PICTURE_WIDE, row)->timeline != index)
		row++;
	if (row == rows)
		return;
	packing->timeline = packing->zoomable->timelines->pdata[index];
	append_panel_facts(packing, index);
	append_box(packing->out, ",\"axis\":[", place_of(packing, PICTURE_WIDE, row)->axis);
	append_box(packing->out, ",", place_of(packing, PICTURE_NARROW, row)->axis);
	append_literal(packing->out, "],\"rows\":[");
	for (; row < rows && place_of(packing, PICTURE_WIDE, row)->timeline == index &&
	       packed_size(packing) <= packing->max_bytes;
	     row++)
		append_row(packing, row);
	close_list(packing->out, "],\"tags\":[");
	append_string(packing->out, packing->tags);
	close_list(packing->out, "]},");
	g_hash_table_remove_all(packing->tag_numbers);
	g_string_truncate(packing->tags, 0);
}

/* Writes the JSON. Returns false, perhaps before the end, if it is too large. */
static bool
pack(struct packing *packing)
{
	const struct timeline *first = packing->zoomable->timelines->pdata[0];
	const struct theme *theme = theme_get(THEME_LIGHT);

	g_string_printf(packing->out,
			"{\"digits\":\"%s\",\"lastDigits\":%d,\"steps\":%d,\"isTime\":%d,"
			"\"picksCpus\":%d,\"theme\":{\"font\":\"" FONT_FAMILIES "\","
			"\"background\":\"#%06x\",\"well\":\"#%06x\",\"grid\":\"#%06x\","
			"\"rule\":\"#%06x\",\"text\":\"#%06x\",\"quiet\":\"#%06x\"},\"panels\":[",
			DIGITS, LAST_DIGITS, STEPS, first->hz != 0, packing->zoomable->picks_cpus,
			theme->background, theme->well, theme->grid, theme->rule, theme->text,
			theme->quiet_text);
	for (size_t i = 0; i < packing->zoomable->timelines->len; i++)
		append_panel(packing, i);
	close_list(packing->out, "]}");
	return packing->out->len <= packing->max_bytes;
}

GString *
zoom_data(const struct zoomable *zoomable, const bool *has_all_slices, size_t max_bytes)
{
	const struct timeline *first = zoomable->timelines->pdata[0];
	g_autoptr(GHashTable) tag_numbers = g_hash_table_new(hash_tag, is_same_tag);
	g_autoptr(GString) tags = g_string_new(NULL);
	struct packing packing = {
		.out = g_string_new(NULL),
		.zoomable = zoomable,
		.merge = 1,
		.exact = zoomable->keeps_all,
		.has_all_slices = has_all_slices,
		.max_bytes = max_bytes,
		.tag_numbers = tag_numbers,
		.tags = tags,
	};

	while (!pack(&packing)) {
		if (packing.exact)
			packing.exact = false;
		else
			packing.merge += (packing.merge + 1) / 2;
		if (first->scale.columns / packing.merge < FEWEST_CELLS)
			packing.max_bytes = SIZE_MAX;
	}
	return packing.out;
}
