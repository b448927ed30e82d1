#include "lib/export/sqlite/database.h"

#include <sqlite3.h>

#include "lib/base/lazy_dlopen.h"
#include "lib/base/text.h"

/* clang-format off */
#define FUNCTIONS(each) \
	each(sqlite3_open_v2) \
	each(sqlite3_close) \
	each(sqlite3_errmsg) \
	each(sqlite3_exec) \
	each(sqlite3_prepare_v2) \
	each(sqlite3_bind_null) \
	each(sqlite3_bind_int64) \
	each(sqlite3_bind_double) \
	each(sqlite3_bind_text) \
	each(sqlite3_step) \
	each(sqlite3_reset) \
	each(sqlite3_finalize)
/* clang-format on */

LAZY_LIBRARY(LIBRARY_FILE("libsqlite3", 0), FUNCTIONS)

/* A statement of many rows is twice as quick. Before 3.32, one could have 999 parameters. */
#define CELLS_AT_A_TIME 960

struct inserter {
	struct database *database;
	const char *table;
	size_t columns, capacity, rows;
	sqlite3_stmt *statement; /* for `capacity` rows */
	GStringChunk *texts;	 /* of the rows that are held */
	GString *scratch;
	struct cell cells[CELLS_AT_A_TIME];
};

struct database {
	sqlite3 *connection;
	GPtrArray *inserters;
	GError *fault;
};

static bool
check(struct database *database, int result, int expected)
{
	if (G_UNLIKELY(result != expected) && !database->fault)
		error_set(&database->fault, ERROR_FAILED, "%s",
			  lazy.sqlite3_errmsg(database->connection));
	return !database->fault;
}

static sqlite3_stmt *
prepare_insert(const struct inserter *inserter, size_t rows)
{
	g_autoptr(GString) sql = g_string_new(NULL);
	sqlite3_stmt *statement = NULL;

	g_string_printf(sql, "INSERT INTO %s VALUES ", inserter->table);
	for (size_t i = 0; i < rows * inserter->columns; i++)
		g_string_append(sql, i % inserter->columns ? ",?" : i ? "),(?" : "(?");
	g_string_append_c(sql, ')');
	check(inserter->database,
	      lazy.sqlite3_prepare_v2(inserter->database->connection, sql->str, -1, &statement,
				      NULL),
	      SQLITE_OK);
	return statement;
}

static inline void
bind_cell(sqlite3_stmt *statement, int parameter, const struct cell *cell)
{
	if (cell->kind == CELL_NULL)
		lazy.sqlite3_bind_null(statement, parameter);
	else if (cell->kind == CELL_TEXT)
		lazy.sqlite3_bind_text(statement, parameter, cell->text, -1, SQLITE_STATIC);
	else if (cell->kind == CELL_REAL)
		lazy.sqlite3_bind_double(statement, parameter, cell->real);
	else if (G_UNLIKELY(cell->kind == CELL_UNSIGNED && cell->whole > INT64_MAX))
		lazy.sqlite3_bind_double(statement, parameter, (double)cell->whole);
	else
		lazy.sqlite3_bind_int64(statement, parameter, cell->integer);
}

static void
flush(struct inserter *inserter)
{
	const bool is_full = inserter->rows == inserter->capacity;

	if (!inserter->rows)
		return;
	if (is_full && !inserter->statement)
		inserter->statement = prepare_insert(inserter, inserter->capacity);

	sqlite3_stmt *statement =
		is_full ? inserter->statement : prepare_insert(inserter, inserter->rows);

	if (!inserter->database->fault) {
		for (size_t i = 0; i < inserter->rows * inserter->columns; i++)
			bind_cell(statement, (int)i + 1, &inserter->cells[i]);
		check(inserter->database, lazy.sqlite3_step(statement), SQLITE_DONE);
	}
	(is_full ? lazy.sqlite3_reset : lazy.sqlite3_finalize)(statement);
	g_string_chunk_clear(inserter->texts);
	inserter->rows = 0;
}

struct cell *
inserter_add_row(struct inserter *inserter)
{
	if (inserter->rows == inserter->capacity)
		flush(inserter);
	return memset(inserter->cells + inserter->rows++ * inserter->columns, 0,
		      inserter->columns * sizeof(struct cell));
}

struct cell
inserter_copy_text(struct inserter *inserter, const char *text)
{
	if (!text)
		return cell_of_text(NULL);
	append_safe(g_string_truncate(inserter->scratch, 0), text, strlen(text));
	return cell_of_text(g_string_chunk_insert(inserter->texts, inserter->scratch->str));
}

void
inserter_copy_cells(struct inserter *inserter, struct cell *cells, const struct table *table,
		    size_t row)
{
	for (size_t i = 0; i < table->columns->len; i++) {
		cells[i] = table_get(table, row, i);
		if (cells[i].kind == CELL_TEXT)
			cells[i] = inserter_copy_text(inserter, cells[i].text);
	}
}

struct inserter *
database_inserter(struct database *database, const char *table, size_t columns)
{
	struct inserter *inserter = g_new(struct inserter, 1);

	*inserter = (struct inserter){ database,
				       table,
				       columns,
				       CELLS_AT_A_TIME / columns,
				       .texts = g_string_chunk_new(4096),
				       .scratch = g_string_new(NULL) };
	g_ptr_array_add(database->inserters, inserter);
	return inserter;
}

static void
inserter_free(void *self)
{
	struct inserter *inserter = self;

	lazy.sqlite3_finalize(inserter->statement);
	g_string_chunk_free(inserter->texts);
	g_string_free(inserter->scratch, TRUE);
	g_free(inserter);
}

void
database_run(struct database *database, const char *sql)
{
	for (size_t i = 0; i < database->inserters->len; i++)
		flush(database->inserters->pdata[i]);
	if (!database->fault)
		check(database, lazy.sqlite3_exec(database->connection, sql, NULL, NULL, NULL),
		      SQLITE_OK);
}

/* An id is a number, or else an address, which SQLite keeps as text in such a column. */
static const char *
declared_type(const struct column *column)
{
	return column->type == COLUMN_TEXT	? "TEXT"
	       : column->type == COLUMN_PERCENT ? "REAL"
						: "INTEGER";
}

void
database_create_like(struct database *database, const char *name, const char *first,
		     const struct table *table)
{
	g_autoptr(GString) sql = g_string_new(NULL);

	g_string_printf(sql, "CREATE TABLE %s (%s", name, first ? first : "");
	for (size_t i = 0; i < table->columns->len; i++) {
		g_autofree char *key = table_key(table, i);

		g_string_append_printf(sql, "%s%s %s", first || i ? ", " : "", key,
				       declared_type(table_column(table, i)));
	}
	database_run(database, g_string_append_c(sql, ')')->str);
}

struct database *
database_open(const char *path, GError **err)
{
	if (!lazy_load(err))
		return NULL;

	struct database *database = g_new0(struct database, 1);
	/* SQLite takes a name that starts with "file:" for a URI. */
	g_autofree char *plain = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);

	database->inserters = g_ptr_array_new_with_free_func(inserter_free);
	check(database,
	      lazy.sqlite3_open_v2(plain, &database->connection,
				   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL),
	      SQLITE_OK);
	/* The cache's size is also that of the sort which makes an index. */
	database_run(database, "PRAGMA page_size = 16384; PRAGMA cache_size = -2048;"
			       "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
			       "PRAGMA temp_store = FILE; PRAGMA threads = 1; BEGIN");
	return database;
}

bool
database_finish(struct database *database, GError **err)
{
	database_run(database, "COMMIT");
	return !database->fault || fail(err, "%s", database->fault->message);
}

void
database_free(struct database *database)
{
	g_ptr_array_unref(database->inserters);
	lazy.sqlite3_close(database->connection);
	g_clear_error(&database->fault);
	g_free(database);
}
