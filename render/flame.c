#include "render/flame.h"

#include <math.h>

#include "lib/base/text.h"
#include "render/figure.h"

#define ROW_HEIGHT 16
#define PANEL_GAP 8
#define LABEL_PADDING 3
#define SWATCH_WIDTH 12
#define USUAL_BYTES 1000000
/* A box's shape, tooltip and label take about this much, beyond twice its name. */
#define BYTES_OF_BOX 260
#define MAX_NAME_BYTES 200
/* A broken chain of frame pointers can make a thin tower, which is cut this far above the rest. */
#define MAX_ROWS_OF_TOWER 12
#define TOWER_SHARE 0.025
#define KERNEL_PALENESS 0.55

struct placement {
	uint64_t begin;	   /* in its panel's time */
	uint64_t children; /* the time of those that are drawn */
	uint64_t hidden_time;
	uint32_t hidden; /* how many of its children are not */
	uint16_t row;
	uint8_t panel;
	bool is_drawn;
};

struct flame {
	const struct flame_tree *tree;
	struct figure figure;
	struct placement *places; /* for each node */
	GArray *drawn;		  /* their indexes, parents first */
	unsigned rows[FLAME_PANELS];
	struct idmap colours; /* of causes, each plus 1 */
};

static double
pixels_of(const struct flame *flame, size_t panel, uint64_t time)
{
	return (flame->figure.right - MARGIN) * (double)time /
	       (double)MAX(flame_node_total(flame_node(flame->tree, panel)), 1);
}

/* Gives each node its row, and each panel the highest row that it may draw. */
static void
assign_rows(struct flame *flame, unsigned highest[FLAME_PANELS])
{
	for (uint32_t i = 0; i < flame->tree->nodes->len; i++) {
		const struct flame_node *node = flame_node(flame->tree, i);
		struct placement *at = &flame->places[i];
		const struct placement *parent = &flame->places[node->parent];

		*at = i < FLAME_PANELS ? (struct placement){ .panel = (uint8_t)i }
				       : (struct placement){ .row = (uint16_t)(parent->row + 1),
							     .panel = parent->panel };
		if (pixels_of(flame, at->panel, flame_node_total(node)) >=
		    TOWER_SHARE * flame->figure.right)
			highest[at->panel] =
				MAX(highest[at->panel], at->row + (unsigned)MAX_ROWS_OF_TOWER);
	}
}

/* Chooses the nodes that are at least so wide, and returns about how many bytes they take. */
static size_t
choose_nodes(struct flame *flame, double least_width)
{
	unsigned highest[FLAME_PANELS] = { 0 };
	size_t bytes = 0;

	assign_rows(flame, highest);
	g_array_set_size(flame->drawn, 0);
	for (uint32_t i = 0; i < flame->tree->nodes->len; i++) {
		const struct flame_node *node = flame_node(flame->tree, i);
		struct placement *at = &flame->places[i], *parent = &flame->places[node->parent];

		at->is_drawn = at->row <= highest[at->panel] &&
			       pixels_of(flame, at->panel, flame_node_total(node)) >= least_width;
		if (at->is_drawn) {
			g_array_append_val(flame->drawn, i);
			bytes += BYTES_OF_BOX +
				 2 * strnlen(name_text(node->step.name), MAX_NAME_BYTES);
		} else {
			bytes += parent->is_drawn && !parent->hidden++ ? BYTES_OF_BOX : 0;
			parent->hidden_time += flame_node_total(node);
		}
	}
	return bytes;
}

static int
compare_nodes(const void *left, const void *right, void *tree)
{
	const uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct flame_node *a = flame_node(tree, i), *b = flame_node(tree, j);

	if (i < FLAME_PANELS || j < FLAME_PANELS)
		return (i > j) - (i < j);
	return a->parent != b->parent ? (a->parent > b->parent) - (a->parent < b->parent)
				      : strcmp(name_text(a->step.name), name_text(b->step.name));
}

/* Siblings go by name, so that two pictures of one program look alike. */
static void
lay_out(struct flame *flame, size_t max_bytes)
{
	double least_width = 1;

	while (choose_nodes(flame, least_width) > max_bytes)
		least_width *= 1.5;
	g_array_sort_with_data(flame->drawn, compare_nodes, (void *)flame->tree);
	for (guint i = 0; i < flame->drawn->len; i++) {
		const uint32_t index = g_array_index(flame->drawn, uint32_t, i);
		const struct flame_node *node = flame_node(flame->tree, index);
		struct placement *at = &flame->places[index],
				 *parent = &flame->places[node->parent];

		flame->rows[at->panel] = MAX(flame->rows[at->panel], at->row + 1U);
		if (index < FLAME_PANELS)
			continue;
		at->begin = parent->begin + parent->children;
		parent->children += flame_node_total(node);
	}
}

static uint32_t
colour_of_reason(const struct theme *theme, enum reason_kind reason)
{
	static const struct {
		enum colour_index towards;
		double part;
	} tints[REASON_KINDS] = {
		[REASON_THROTTLED] = { COLOUR_THROTTLED, 1 },
		[REASON_INTERRUPT] = { COLOUR_SOFTIRQ, 1 },
		[REASON_IDLE] = { COLOUR_KERNEL, 0.45 },
		[REASON_HIGHER] = { COLOUR_BLOCKED, 0.9 },
		[REASON_LOWER] = { COLOUR_HARDIRQ, 0.4 },
		[REASON_UNKNOWN] = { COLOUR_UNKNOWN, 0.5 },
	};

	return colour_mix(theme->colours[COLOUR_RUNNABLE], theme->colours[tints[reason].towards],
			  tints[reason].part);
}

static void
add_legend_entry(struct flame *flame, uint32_t colour, const char *text)
{
	canvas_fill_box(flame->figure.canvas, legend_add(&flame->figure, SWATCH_WIDTH, text),
			colour);
}

/* Gives the causes their colours as it goes. */
static void
draw_legend_of_causes(struct flame *flame)
{
	const struct theme *theme = flame->figure.theme;
	size_t sleeps = 0;

	for (guint i = 0; i < flame->tree->causes->len; i++) {
		const struct flame_cause *cause =
			&g_array_index(flame->tree->causes, struct flame_cause, i);

		if (cause->reason == REASON_KINDS && sleeps++ >= THREAD_COLOURS)
			continue;

		const uint32_t colour = cause->reason == REASON_KINDS
						? theme->colours[sleeps - 1]
						: colour_of_reason(theme, cause->reason);
		g_autofree char *time = duration_text(cause->time, flame->tree->hz);
		g_autofree char *text = g_strdup_printf("%s %s", name_text(cause->name), time);

		idmap_set(&flame->colours, cause->name, GUINT_TO_POINTER(colour + 1));
		add_legend_entry(flame, colour, text);
	}
	add_legend_entry(flame, theme->colours[COLOUR_OTHER],
			 sleeps > THREAD_COLOURS ? "mixed, or another cause" : "mixed");
}

/* `change` runs from -1, for time that has gone, to 1, for time that is new. */
static uint32_t
colour_of_change(const struct theme *theme, double change)
{
	return colour_mix(theme->colours[COLOUR_SECTION],
			  theme->colours[change > 0 ? COLOUR_BLOCKED : 0], fabs(change));
}

static void
draw_legend_of_changes(struct flame *flame)
{
	static const struct {
		double change;
		const char *text;
	} entries[] = { { -1, "gone" },
			{ -1.0 / 3, "halved" },
			{ 0, "unchanged" },
			{ 1.0 / 3, "doubled" },
			{ 1, "new" } };

	for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
		add_legend_entry(flame, colour_of_change(flame->figure.theme, entries[i].change),
				 entries[i].text);
}

static bool
has_main_cause(const struct flame_node *node)
{
	return node->cause_time > flame_node_total(node) / 3 * 2;
}

static uint32_t
colour_of_node(const struct flame *flame, const struct flame_node *node)
{
	const struct theme *theme = flame->figure.theme;

	if (flame->tree->traces > 1)
		return colour_of_change(theme, ((double)node->time[1] - (double)node->time[0]) /
						       (double)flame_node_total(node));

	const void *own = has_main_cause(node) ? idmap_get(&flame->colours, node->cause) : NULL;

	return colour_mix(own ? GPOINTER_TO_UINT(own) - 1 : theme->colours[COLOUR_OTHER],
			  theme->background, node->step.kind == STEP_KERNEL ? KERNEL_PALENESS : 0);
}

static void
append_times(GString *out, const struct flame_tree *tree, const struct flame_node *node)
{
	const uint64_t before = node->time[0], after = node->time[1];

	append_duration(out, before, tree->hz);
	if (tree->traces == 1)
		return;
	g_string_append(out, " → ");
	append_duration(out, after, tree->hz);
	g_string_append(out, after < before ? " (-" : " (+");
	append_duration(out, MAX(before, after) - MIN(before, after), tree->hz);
	g_string_append(out, ")");
}

static void
append_share(GString *out, uint64_t part, uint64_t whole)
{
	append_double(out, 100 * (double)part / (double)whole, "%.1f");
	g_string_append(out, "%");
}

/* The tooltip is the name, and then the facts. */
static void
draw_box(struct flame *flame, struct box box, uint32_t colour, const char *name, const char *facts)
{
	const size_t length = text_length_within(name, MAX_NAME_BYTES);
	g_autofree char *shown =
		g_strdup_printf("%.*s%s", (int)length, name, name[length] ? "…" : "");
	g_autofree char *tooltip = g_strconcat(shown, SEPARATOR, facts, NULL);

	box.width -= box.width > 3 ? 1 : 0;
	canvas_box(flame->figure.canvas, box);
	canvas_fill(flame->figure.canvas, colour, tooltip);
	canvas_label(flame->figure.canvas,
		     (struct pen){ BODY_FONT, colour_for_text_on(colour), ANCHOR_START },
		     box.x + LABEL_PADDING, box.y + box.height / 2, box.width - 2 * LABEL_PADDING,
		     shown);
}

static void
draw_node(struct flame *flame, uint32_t index, double bottom)
{
	const struct flame_tree *tree = flame->tree;
	const struct flame_node *node = flame_node(tree, index);
	const struct placement *at = &flame->places[index];
	const uint64_t total = flame_node_total(node);
	const struct box box = { MARGIN + pixels_of(flame, at->panel, at->begin),
				 bottom - (at->row + 1) * ROW_HEIGHT,
				 pixels_of(flame, at->panel, total), ROW_HEIGHT - 1 };
	g_autoptr(GString) facts = g_string_new(NULL);

	append_times(facts, tree, node);
	if (tree->traces == 1) {
		g_string_append(facts, ", ");
		append_share(facts, total, flame_node_total(flame_node(tree, at->panel)));
	}
	if (has_main_cause(node))
		g_string_append_printf(facts, SEPARATOR "%s%.60s",
				       node->cause_time < total ? "mostly " : "",
				       name_text(node->cause));
	draw_box(flame, box, colour_of_node(flame, node), name_text(node->step.name), facts->str);
}

/* Children that are too narrow or too high share a box, lest their time pass for the parent's. */
static void
draw_hidden_children(struct flame *flame, const struct placement *at, double bottom)
{
	const struct box box = { MARGIN + pixels_of(flame, at->panel, at->begin + at->children),
				 bottom - (at->row + 2) * ROW_HEIGHT,
				 pixels_of(flame, at->panel, at->hidden_time), ROW_HEIGHT - 1 };

	if (box.width < 2)
		return;

	g_autofree char *name = g_strdup_printf("%u not drawn", at->hidden);
	g_autofree char *time = duration_text(at->hidden_time, flame->tree->hz);

	draw_box(flame, box, flame->figure.theme->grid, name, time);
}

static void
draw_panel(struct flame *flame, enum flame_panel panel)
{
	static const char *const headings[] = {
		[PANEL_HELD_UP] = "Held up, or waiting for input: ",
		[PANEL_IDLE] = "Probably idle, or asleep for no known cause: ",
	};
	g_autoptr(GString) heading = g_string_new(headings[panel]);

	if (!flame->rows[panel])
		return;
	append_times(heading, flame->tree, flame_node(flame->tree, panel));
	flame->figure.y += PANEL_GAP;
	figure_title(&flame->figure, PANEL_FONT, heading->str);
	flame->figure.y += (flame->rows[panel] + 1) * ROW_HEIGHT;
	for (guint i = 0; i < flame->drawn->len; i++) {
		const uint32_t index = g_array_index(flame->drawn, uint32_t, i);

		if (flame->places[index].panel != panel)
			continue;
		draw_node(flame, index, flame->figure.y);
		draw_hidden_children(flame, &flame->places[index], flame->figure.y);
	}
}

GString *
flame_draw(const struct flame_tree *tree, const struct style *style, const GPtrArray *notes,
	   GError **err)
{
	const char *facts = tree->traces == 1
				    ? "Width is time off the CPU, summed over threads" SEPARATOR
				      "callers are below" SEPARATOR
				      "the kernel's frames are paler" SEPARATOR
				      "each panel has its own scale"
				    : "Width is time off the CPU in both traces together" SEPARATOR
				      "colour is the change" SEPARATOR "callers are below" SEPARATOR
				      "each panel has its own scale";
	g_autofree struct placement *places = g_new(struct placement, tree->nodes->len);
	g_autoptr(GArray) drawn = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct flame flame = { tree, figure_new(style), places, drawn, { 0 }, { 0 } };
	g_autoptr(Canvas) canvas = flame.figure.canvas;

	lay_out(&flame, style->max_bytes ? style->max_bytes : USUAL_BYTES);
	figure_title(&flame.figure, TITLE_FONT, style->title);
	figure_facts(&flame.figure, facts, flame.figure.theme->quiet_text);
	legend_begin(&flame.figure, MARGIN);
	(tree->traces == 1 ? draw_legend_of_causes : draw_legend_of_changes)(&flame);
	legend_end(&flame.figure);
	for (enum flame_panel panel = 0; panel < FLAME_PANELS; panel++)
		draw_panel(&flame, panel);
	flame.figure.y += PANEL_GAP;
	for (guint i = 0; notes && i < notes->len; i++)
		figure_title(&flame.figure, BODY_FONT, notes->pdata[i]);
	idmap_clear(&flame.colours, NULL);
	return canvas_finish(canvas, flame.figure.y + PANEL_GAP, style->title, facts, err);
}
