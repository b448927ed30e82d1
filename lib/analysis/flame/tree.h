/* The paths of one profile, or of two, merged from their threads inwards. */
#pragma once

#include "lib/analysis/flame/profile.h"

#define MAX_FLAME_TRACES 2

/* Each has a tree and a scale of its own, so that idle threads cannot crowd out the rest. */
enum flame_panel {
	PANEL_HELD_UP,
	PANEL_IDLE,
	FLAME_PANELS
};

struct flame_node {
	uint64_t time[MAX_FLAME_TRACES]; /* in nanoseconds, or else in cycles */
	uint64_t cause_time;		 /* how much of that has `cause` */
	name_id cause;			 /* of its longest path */
	uint32_t parent;		 /* an index below its own; a root is its own parent */
	struct path_step step;
};

struct flame_cause {
	uint64_t time;
	name_id name;
	enum reason_kind reason; /* REASON_KINDS for a sleep */
	bool holds_up;		 /* some of it is in PANEL_HELD_UP */
};

typedef struct flame_tree {
	GArray *nodes;	/* the first are the roots of the panels */
	GArray *causes; /* those that hold up first, and then the longest */
	size_t traces;
	uint64_t hz; /* NS_PER_SECOND, or 0 */
} FlameTree;

/* Merges the entries of finished runs. */
struct flame_tree *flame_tree_new(struct analysis_run *const *profiles, size_t count);
/* Frees a tree. */
void flame_tree_free(struct flame_tree *tree);

/* Returns a node by its index. */
static inline struct flame_node *
flame_node(const struct flame_tree *tree, size_t index)
{
	return &g_array_index(tree->nodes, struct flame_node, index);
}

/* Returns a node's time in all the traces. */
static inline uint64_t
flame_node_total(const struct flame_node *node)
{
	return node->time[0] + node->time[1];
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlameTree, flame_tree_free)
