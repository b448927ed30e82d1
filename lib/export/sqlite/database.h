/* Fills a new SQLite database. A failure is kept, and database_finish() reports it. */
#pragma once

#include "lib/analysis/table/table.h"

typedef struct database Database;

/* Opens an empty file as a database, which has no journal: the caller replaces it atomically. */
struct database *database_open(const char *path, GError **err);
/* Closes the database, and frees its inserters. */
void database_free(struct database *database);

/* Runs statements that return no rows, after inserting the rows that are held. */
void database_run(struct database *database, const char *sql);
/* Makes the inserter of a table that exists, and has this many columns. */
struct inserter *database_inserter(struct database *database, const char *table, size_t columns);
/* Creates a table with the columns of `table`, after those that `first` declares if not NULL. */
void database_create_like(struct database *database, const char *name, const char *first,
			  const struct table *table);
/* Commits, or fails with the first fault. */
bool database_finish(struct database *database, GError **err);

/* Returns the cells of a new row, all null. Their texts are safe, and outlive the database. */
struct cell *inserter_add_row(struct inserter *inserter);
/* Returns a cell of the last row that holds a safe copy of any text, or null for NULL. */
struct cell inserter_copy_text(struct inserter *inserter, const char *text);
/* Fills in cells of the last row from a row of a table. */
void inserter_copy_cells(struct inserter *inserter, struct cell *cells, const struct table *table,
			 size_t row);

/* Returns a cell that holds a number. */
static inline struct cell
cell_of_number(uint64_t number)
{
	return (struct cell){ CELL_UNSIGNED, .whole = number };
}

/* Returns a cell that holds a text, or null for NULL. */
static inline struct cell
cell_of_text(const char *text)
{
	return (struct cell){ text ? CELL_TEXT : CELL_NULL, .text = text };
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_free)
