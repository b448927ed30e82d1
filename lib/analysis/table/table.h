/*
 * The result of an analysis, as rows. An analysis declares the columns and puts the cells in order;
 * sorting, comparing and every output format then work on any table.
 */
#pragma once

#include "lib/base/packed.h"
#include "lib/base/ticks.h"
#include "lib/base/wide.h"

#define TABLE_MAX_ROWS 1000000

enum column_type {
	COLUMN_TEXT,
	COLUMN_ID,	 /* text that sorts as a number */
	COLUMN_NUMBER,	 /* one that names something, such as a CPU; it is never added up */
	COLUMN_AMOUNT,	 /* a count or a value */
	COLUMN_DURATION, /* nanoseconds, or cycles without a frequency */
	COLUMN_TIME,	 /* the same, from the trace's first event */
	COLUMN_PERCENT,
	COLUMN_FLAG,
};

enum column_flags {
	COLUMN_DETAIL = 1 << 0, /* left out of tables for people, unless asked for */
	COLUMN_JOINS = 1 << 1,	/* names its row, so that two traces' rows can be matched */
	COLUMN_COMPARED =
		1 << 2,		/* if any column is, people comparing traces are shown only these */
	COLUMN_RARE = 1 << 3,	/* a detail, if it is 0 in every row */
	COLUMN_SIGNED = 1 << 4, /* a change, shown with its sign */
	COLUMN_CGROUP = 1 << 5, /* a long path in it is shortened for people */
	COLUMN_PRIORITY = 1 << 6, /* the kernel's number, which people see as DL, RT 80 or nice 0 */
	COLUMN_LIST = 1 << 7,	  /* text of words between spaces, which JSON gives as an array */
	COLUMN_WHOLE = 1 << 8,	  /* text to be copied, which is never cut short */
};

struct column {
	const char *key;     /* without the _ns or _cycles of a duration */
	const char *heading; /* for people; NULL for the key with spaces */
	enum column_type type;
	unsigned flags;
};

enum cell_kind {
	CELL_NULL, /* the trace cannot tell */
	CELL_UNSIGNED,
	CELL_SIGNED,
	CELL_REAL,
	CELL_TEXT,
};

struct cell {
	enum cell_kind kind;
	union {
		uint64_t whole;
		int64_t integer;
		double real;
		const char *text; /* any bytes */
	};
};

/* A column's cells are packed: a table may have millions, and neighbours are much alike. */
struct column_cells {
	struct packed kinds, values;
	bool was_filled; /* the column was not blank before rows were dropped */
};

typedef struct table {
	uint64_t hz;
	bool compares;	  /* two traces, so KEY stands for KEY_before, KEY_after and KEY_change */
	bool lacks_time;  /* most of its time is unknown; set only for --fail-if */
	bool lacks_waits; /* the same for its columns whose keys start with "wait" */
	GArray *columns;
	GArray *cells; /* a struct column_cells for each column */
	size_t cell_count;
	size_t rows_dropped; /* by table_keep_rows() */
	const char *sort;    /* the key that it is sorted by unless the user says otherwise */
	GPtrArray *notes;    /* sentences that people should read with it */
	GString *figure;     /* text for people that follows it, such as a histogram; may be NULL */
	GStringChunk *headings, *texts; /* of the columns, and of the cells */
} Table;

/* Makes a table with these columns and no rows. */
struct table *table_new(const struct column *columns, size_t count, uint64_t hz);
/* Frees the table. */
void table_free(struct table *table);
/* Adds a column, before the first cell is put. The key and heading are copied. */
void table_add_column(struct table *table, struct column column);
/* Adds a column `trace` to a full table, so that many traces' files can be queried together. */
void table_name_trace(struct table *table, const char *path);
/* Copies the footnotes that the table does not have already. */
void table_copy_notes(struct table *table, const struct table *from);
/* Makes a column one of those that people are shown. */
void table_reveal(struct table *table, const char *key);
/* Adds a footnote. */
void table_note(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Keeps only these rows, an array of size_t, in this order. */
void table_keep_rows(struct table *table, const GArray *rows);
/* Says whether there are rows, and all are null here, or 0 if it is rare. Dropped rows count. */
bool table_column_is_blank(const struct table *table, size_t column);

/* Puts the next cell, row by row. Text is copied. */
void table_put(struct table *table, struct cell cell);
/* Puts a copy of the text, or null for NULL. */
void table_put_text(struct table *table, const char *text);
/* Puts text that outlives the table, without copying it. */
void table_put_name(struct table *table, const char *text);
/* Puts a whole number. */
void table_put_count(struct table *table, uint64_t count);
/* Puts a duration, converted from ticks. */
void table_put_duration(struct table *table, ticks duration);
/* Puts a whole number, or null unless it is `known`. */
void table_put_count_if(struct table *table, bool known, uint64_t count);
/* Puts a duration, or null unless it is `known`. */
void table_put_duration_if(struct table *table, bool known, ticks duration);
/* Puts a mean duration, or null if `count` is 0. */
void table_put_mean(struct table *table, ticks total, uint64_t count);
/* Puts a percentage, or null if `whole` is 0. */
void table_put_percent(struct table *table, uint64_t part, uint64_t whole);

/* Counts the complete rows. */
static inline size_t
table_rows(const struct table *table)
{
	return table->cell_count / table->columns->len;
}

/* Returns a column's description. */
static inline struct column *
table_column(const struct table *table, size_t index)
{
	return &g_array_index(table->columns, struct column, index);
}

/* Returns a cell. */
static inline struct cell
table_get(const struct table *table, size_t row, size_t column)
{
	const struct column_cells *cells =
		&g_array_index(table->cells, struct column_cells, column);

	return (struct cell){ (enum cell_kind)packed_get(&cells->kinds, row),
			      .whole = packed_get(&cells->values, row) };
}

/* Gives the address of a copy of a cell, which lasts as long as the caller's block. */
#define table_cell(table, row, column) ((const struct cell[]){ table_get(table, row, column) })

/* Tells whether a column holds durations or times. */
static inline bool
column_is_time(const struct column *column)
{
	return column->type == COLUMN_DURATION || column->type == COLUMN_TIME;
}

/* Tells whether a column measures something, rather than naming it. */
static inline bool
column_is_numeric(const struct column *column)
{
	return column->type == COLUMN_AMOUNT || column->type == COLUMN_DURATION ||
	       column->type == COLUMN_PERCENT;
}

/* Returns a column's key with its unit, as in CSV and JSON. */
char *table_key(const struct table *table, size_t index);
/*
 * Finds a column by its key, with or without the unit, or by its heading. The error starts with
 * `option`, and lists the keys.
 */
bool table_find(const struct table *table, const char *key, const char *option, size_t *column,
		GError **err);
/* Finds KEY_after, the middle one of the three columns that a key stands for in a comparison. */
bool table_find_after(const struct table *table, const char *key, size_t *column);

/* Returns the number in a cell, which may be rounded if it is beyond 2^53. */
long double cell_value(const struct cell *cell);
/* Compares the numbers in two cells, exactly if both are whole. */
int cell_compare(const struct cell *a, const struct cell *b);

/* Returns the whole number in a cell. */
static inline struct wide
cell_wide(const struct cell *cell)
{
	return wide_of(cell->whole, cell->kind == CELL_SIGNED);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)
